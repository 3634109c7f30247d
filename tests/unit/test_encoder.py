"""The pretrained encoder's layers, its windows, its errors and its training clips."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from speakrate.acoustic import encoder_files
from speakrate.acoustic.encoder import Encoder
from speakrate.audio.recording import Channel
from speakrate.detectors.registry import locate_model
from speakrate.detectors.store import load_model, save_model
from speakrate.errors import SpeakrateError
from speakrate.features.frontend import MelFrontend
from speakrate.hmm.classes import IGNORED
from speakrate.training.encoded_examples import CLIP_FRAMES, draw_clips
from speakrate.training.hybrid_trainer import _prepare_initial_network
from speakrate.training.targets import NO_VOWEL
from whisper_fixtures import BAND_COUNT, HIDDEN_WIDTH, WIDTH, write_random_checkpoint

FRONTEND = MelFrontend(16000, 40, 60, 7600)


@pytest.fixture(autouse=True)
def clear_location_cache():
    encoder_files.locate_encoder_weights.cache_clear()


def make_features(frame_count):
    return np.random.default_rng(0).uniform(0, 3, (frame_count, FRONTEND.bands)).astype(np.float32)


def copy_large_model(directory, **encoder_settings):
    shutil.copytree(locate_model("large"), directory)
    description = json.loads((directory / "model.json").read_text())
    description["encoder"] |= encoder_settings
    (directory / "model.json").write_text(json.dumps(description))
    return directory


def run_reference_layers(tensors, log_mel):
    """The outputs of both layers, from PyTorch's own Transformer layer."""
    import torch
    from torch.nn import functional

    values = torch.from_numpy(log_mel).T
    for name, stride in (("conv1", 1), ("conv2", 2)):
        parameters = tensors[f"{name}.weight"], tensors[f"{name}.bias"]
        values = functional.gelu(functional.conv1d(values, *parameters, stride, padding=1))
    values = values.T + tensors["embed_positions.weight"][: values.shape[1]]
    names = {"linear1": "fc1", "linear2": "fc2", "self_attn.out_proj": "self_attn.out_proj"}
    names |= {"norm1": "self_attn_layer_norm", "norm2": "final_layer_norm"}
    outputs = []
    for prefix in ("layers.0", "layers.1"):
        state = {}
        for kind in ("weight", "bias"):
            state |= {f"{a}.{kind}": tensors[f"{prefix}.{b}.{kind}"] for a, b in names.items()}
            keys = [f"{prefix}.self_attn.{name}_proj.{kind}" for name in "qkv"]
            parts = [tensors.get(key, torch.zeros(WIDTH)) for key in keys]
            state[f"self_attn.in_proj_{kind}"] = torch.cat(parts)
        layer = torch.nn.TransformerEncoderLayer(
            WIDTH, WIDTH // 64, HIDDEN_WIDTH, dropout=0, activation="gelu", norm_first=True
        )
        layer.load_state_dict(state)
        values = layer(values).detach()
        outputs.append(functional.layer_norm(values, (WIDTH,)))
    return torch.cat(outputs, dim=1).numpy()


@pytest.mark.parametrize(("allows_int8", "tolerance"), [(False, 1e-3), (True, 0.05)])
def test_the_layers_match_pytorch_transformer_layers(tmp_path, monkeypatch, allows_int8, tolerance):
    tensors = write_random_checkpoint(tmp_path)
    from speakrate.acoustic import whisper

    if not allows_int8:
        monkeypatch.setattr(whisper, "_INT8_ENGINES", ())
    log_mel = np.random.default_rng(0).normal(size=(120, BAND_COUNT)).astype(np.float32)
    actual = whisper.WhisperLayers(tmp_path / "model.safetensors", (1, 2))(log_mel)
    assert np.sqrt(np.mean((actual - run_reference_layers(tensors, log_mel)) ** 2)) < tolerance


@pytest.mark.parametrize("frame_count", [2, 1100, 1102, 4100])
def test_windows_cover_every_frame_without_padding(tmp_path, frame_count):
    write_random_checkpoint(tmp_path)
    encoded = Encoder(str(tmp_path), (2,), FRONTEND)(make_features(frame_count))
    assert encoded.shape == (frame_count // 2, WIDTH)
    assert np.isfinite(encoded).all()


def test_white_noise_has_a_flat_whisper_spectrum():
    power = FRONTEND.filterbank(np.random.default_rng(1).normal(size=160_000))
    features = FRONTEND.normalise_power(np.tile(power.mean(axis=0), (10, 1)))
    log_mel = Encoder("unused", (1,), FRONTEND).convert_features(features, BAND_COUNT)
    assert np.ptp(log_mel) < 0.03


@pytest.mark.parametrize("is_truncated", [False, True])
def test_a_checkpoint_without_the_layers_is_refused(tmp_path, is_truncated):
    write_random_checkpoint(tmp_path)
    if is_truncated:
        (tmp_path / "model.safetensors").write_bytes(b"truncated")
    with pytest.raises(SpeakrateError, match="not a Whisper checkpoint with 3 encoder layers"):
        Encoder(str(tmp_path), (3,), FRONTEND)(make_features(10))


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(encoder_files, "find_spec", lambda name: None)
    with pytest.raises(SpeakrateError, match=r'needs torch.*pip install "\.\[large\]"'):
        load_model(locate_model("large"))


def test_a_failed_download_gives_the_command_for_another_machine(monkeypatch):
    pytest.importorskip("torch")
    hub = pytest.importorskip("huggingface_hub")

    def fail_download(*arguments, **options):
        raise ConnectionError

    monkeypatch.setattr(hub, "try_to_load_from_cache", lambda *arguments, **options: None)
    monkeypatch.setattr(hub, "hf_hub_download", fail_download)
    with pytest.raises(SpeakrateError, match=r"hf download openai/whisper-base .* --revision e379"):
        load_model(locate_model("large"))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"layers": []}, "encoder.layers is empty"),
        ({"layers": [0]}, "'layers' is 0"),
        ({"source": "absent"}, "model.safetensors does not exist"),
        ({"layers": [1, 2]}, "takes 1024 encoder outputs, but .* gives 256"),
    ],
)
def test_invalid_encoder_settings_are_refused(tmp_path, settings, message):
    write_random_checkpoint(tmp_path)
    directory = copy_large_model(tmp_path / "model", **{"source": str(tmp_path)} | settings)
    with pytest.raises(SpeakrateError, match=message):
        load_model(directory).detect(Channel.from_array(np.sin(np.arange(8000.0)), 16000))


def test_a_saved_model_gives_the_same_logits(tmp_path):
    write_random_checkpoint(tmp_path)
    model = load_model(copy_large_model(tmp_path / "model", source=str(tmp_path), layers=[2]))
    network = replace(model.network, projection=model.network.projection[-WIDTH - 1 :])
    save_model(tmp_path / "saved", replace(model, network=network))
    features = make_features(80)
    assert np.array_equal(load_model(tmp_path / "saved").network(features), network(features))


def test_an_encoder_model_is_refused_as_the_initial_model(tmp_path):
    write_random_checkpoint(tmp_path)
    model = load_model(copy_large_model(tmp_path / "model", source=str(tmp_path)))
    with pytest.raises(SpeakrateError, match="`initial_model` is not a hybrid model"):
        _prepare_initial_network(model, None, FRONTEND)


def test_a_clip_renumbers_its_vowels_and_unlabels_those_that_it_cuts():
    names = "classes", "phones", "filled_pauses", "owner", "preference"
    fields = [("encoded", "f2", 4), ("features", "f4", (2, 3)), *((n, "i8", 2) for n in names)]
    shard = np.zeros(CLIP_FRAMES // 2, fields)
    shard["owner"] = NO_VOWEL
    for start, vowel in ((0, 700), (50, 701), (90, 702), (195, 703)):
        shard["owner"][start : start + 5] = vowel
    encoded, batch = draw_clips([shard], np.random.default_rng(0), 1)
    assert encoded.shape == (1, CLIP_FRAMES // 2, 4)
    assert batch.owner[0, [0, 100, 180, -1]].tolist() == [NO_VOWEL, 0, 1, NO_VOWEL]
    assert batch.classes[0, [0, 100, 180, -1]].tolist() == [IGNORED, 0, 0, IGNORED]
