"""Model directories: `model.json`, `bigram.arpa` and arrays. docs/models.md has the format."""

import json
import math
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from speakrate.acoustic.encoder import PROJECTED_SIZE, Encoder, EncoderNetwork
from speakrate.acoustic.encoder_files import locate_encoder_weights
from speakrate.acoustic.gmm import Gmm
from speakrate.acoustic.network import Architecture, Layer, Network
from speakrate.detectors.candidates import Threshold
from speakrate.detectors.count_errors import CountErrorModel
from speakrate.detectors.gmm import AcousticModel, GmmRecognizer
from speakrate.detectors.hybrid import HybridRecognizer
from speakrate.errors import SpeakrateError
from speakrate.features.frontend import MelFrontend, PlpFrontend
from speakrate.formats.text import read_text
from speakrate.hmm.bigram import read_arpa, write_arpa
from speakrate.hmm.classes import ClassSet
from speakrate.hmm.decoder import Topology

FORMAT = 4
_MAX_ARRAY_BYTES = 1 << 30
_LIMITS: dict[str, tuple[float, float]] = {
    "rate": (8000, 48_000),
    "bands": (2, 256),
    "reach": (1, 100_000),
    "channels": (1, 4096),
    "layers": (1, 64),
    "widening": (0, 1.0),
    **dict.fromkeys(("before", "coarse", "after", "deep"), (1, 1000)),
    **dict.fromkeys(("low", "high"), (0, 24_000.0)),
    **dict.fromkeys(("floor", "speech_range"), (0, 200.0)),
    **dict.fromkeys(("level", "relief", "filled_pause_threshold"), (0, 1.0)),
    **dict.fromkeys(("caution", *CountErrorModel._fields), (0, 100.0)),
}

Recognizer = GmmRecognizer | HybridRecognizer


def save_model(directory: Path, model: Recognizer) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    description = {
        "format": FORMAT,
        "classes": asdict(model.classes),
        "grammar_scale": model.grammar_scale,
    }
    if isinstance(model, GmmRecognizer):
        description |= _save_gmm(directory, model)
    else:
        description |= _save_hybrid(directory, model)
    write_arpa(directory / "bigram.arpa", model.bigram, model.classes.names)
    text = json.dumps(description, indent=1) + "\n"
    (directory / "model.json").write_text(text, encoding="utf-8")


def load_model(directory: Path) -> Recognizer:
    try:
        description = json.loads(read_text(directory / "model.json"))
        if description["format"] > FORMAT:
            raise SpeakrateError(
                f"{directory}: the model has format {description['format']}, and this release "
                f"reads up to {FORMAT}. Upgrade speakrate."
            )
        _check_limits(description)
        classes = _parse_classes(description["classes"])
        grammar_scale = description["grammar_scale"]
        if not 0 <= grammar_scale < math.inf:
            raise ValueError(
                f"model.json: grammar_scale must be finite and at least 0, got {grammar_scale}"
            )
        bigram = read_arpa(directory / "bigram.arpa", classes.names)
        if description["kind"] != "gmm":
            return _load_hybrid(directory, description, classes, bigram)
        bands = tuple(
            _load_acoustic_model(directory, PlpFrontend(**settings), len(classes.names))
            for settings in description["frontends"]
        )
        return GmmRecognizer(classes, bigram, grammar_scale, bands)
    except (
        OSError,
        EOFError,
        ValueError,
        LookupError,
        TypeError,
        zipfile.BadZipFile,
        zlib.error,
        RuntimeError,  # What zipfile and json raise for some damage.
    ) as error:
        message = f"{directory}: the model is damaged ({error}). Copy it again."
        raise SpeakrateError(message) from None


def _save_gmm(directory: Path, model: GmmRecognizer) -> dict[str, Any]:
    for band in model.bands:
        arrays: dict[str, Any] = asdict(band.gmm) | {"self_loops": band.topology.self_loops}
        np.savez(directory / f"gmm{band.frontend.rate}.npz", **arrays)
    return {"kind": "gmm", "frontends": [asdict(band.frontend) for band in model.bands]}


def _save_hybrid(directory: Path, model: HybridRecognizer) -> dict[str, Any]:
    arrays = export_network_arrays(model.network)
    arrays["self_loops"] = model.topology.self_loops
    description: dict[str, Any] = {"kind": "hybrid"}
    if isinstance(model.network, EncoderNetwork):
        encoder = model.network.encoder
        arrays["projection"] = model.network.projection
        description["kind"] = "encoder"
        description["encoder"] = {"source": encoder.source, "layers": list(encoder.layers)}
    np.savez(directory / "network.npz", **arrays)
    return description | {
        "frontend": asdict(model.frontend),
        "shape": asdict(model.network.architecture),
        "threshold": model.threshold._asdict(),
        "filled_pause_threshold": model.filled_pause_threshold,
        "count_error": model.count_error_model and model.count_error_model._asdict(),
    }


def export_network_arrays(network: Network) -> dict[str, Any]:
    """The contents of `network.npz`, which `make_network` reads."""
    arrays = {"bias": network.bias}
    for index, layer in enumerate(network.layers):
        arrays[f"scale{index}"] = layer.scale
        arrays[f"shift{index}"] = layer.shift
        arrays[f"weights{index}"] = layer.weights.astype(np.float16)
    return arrays


def _parse_classes(section: dict[str, Any]) -> ClassSet:
    classes = ClassSet(tuple(section["names"]), tuple(section["vowels"]), section["pause"])
    for name in (classes.pause, *classes.vowels):
        if name not in classes.names:
            raise ValueError(f"model.json: the vowel or pause '{name}' is not in classes.names")
    return classes


def _load_hybrid(
    directory: Path, description: dict[str, Any], classes: ClassSet, bigram: np.ndarray
) -> HybridRecognizer:
    if description["format"] < 3:
        description["threshold"]["caution"] = 0
    if description["format"] < 4:
        description |= {"filled_pause_threshold": None, "count_error": None}
    frontend = MelFrontend(**description["frontend"])
    filled_pause_threshold = description["filled_pause_threshold"]
    count_error = description["count_error"]
    output_count = len(classes.names) + (1 if filled_pause_threshold is None else 2)
    arrays = _read_arrays(directory / "network.npz")
    architecture = Architecture(**description["shape"])
    if description["kind"] == "encoder":
        head = make_network(arrays, architecture, frontend.bands + PROJECTED_SIZE, output_count)
        network: Network = _attach_encoder(head, arrays, description["encoder"], frontend)
    else:
        network = make_network(arrays, architecture, frontend.bands, output_count)
    return HybridRecognizer(
        classes,
        bigram,
        description["grammar_scale"],
        frontend,
        network,
        _make_topology(arrays, len(classes.names)),
        Threshold(*(float(description["threshold"][key]) for key in Threshold._fields)),
        None if filled_pause_threshold is None else float(filled_pause_threshold),
        None
        if count_error is None
        else CountErrorModel(*(float(count_error[key]) for key in CountErrorModel._fields)),
    )


def _attach_encoder(
    head: Network, arrays: Mapping[str, np.ndarray], section: dict[str, Any], frontend: MelFrontend
) -> EncoderNetwork:
    if not section["layers"]:
        raise ValueError("model.json: encoder.layers is empty")
    row_count = len(arrays["projection"])
    projection = _get_checked_array(arrays, "projection", row_count, 2 * PROJECTED_SIZE)
    encoder = Encoder(section["source"], tuple(section["layers"]), frontend)
    locate_encoder_weights(encoder.source)  # One download or one error, before any worker starts.
    return EncoderNetwork(head.architecture, head.layers, head.bias, encoder, projection)


def _check_limits(settings: Any, name: str = "") -> None:
    """Sizes are allocated, so each setting must be within `_LIMITS`."""
    if isinstance(settings, dict):
        for key, value in settings.items():
            _check_limits(value, key)
    elif isinstance(settings, list):
        for value in settings:
            _check_limits(value, name)
    elif name in _LIMITS and (name, settings) != ("filled_pause_threshold", None):
        minimum, maximum = _LIMITS[name]
        if not isinstance(settings, int | type(maximum)) or not minimum <= settings <= maximum:
            raise ValueError(f"'{name}' is {settings}, and must be from {minimum} to {maximum}")


def _read_arrays(path: Path) -> dict[str, np.ndarray]:
    with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
        if sum(entry.file_size for entry in archive.zip.infolist()) > _MAX_ARRAY_BYTES:
            raise ValueError(f"{path.name} unpacks to more than 1 GiB")
        try:
            return dict(archive)
        except MemoryError:
            raise ValueError(f"{path.name} declares an array larger than its data") from None


def _get_checked_array(arrays: Mapping[str, np.ndarray], name: str, *shape: int) -> np.ndarray:
    """The kernels do no bounds checking, so each shape is checked here."""
    if arrays[name].shape != shape or not np.isfinite(arrays[name]).all():
        raise ValueError(f"'{name}' is not {shape} finite numbers")
    return np.ascontiguousarray(arrays[name], np.float32)


def _make_topology(arrays: Mapping[str, np.ndarray], units: int) -> Topology:
    self_loops = _get_checked_array(arrays, "self_loops", units, arrays["self_loops"].shape[1])
    if not 0 < self_loops.min() <= self_loops.max() < 1:
        raise ValueError("'self_loops' are not probabilities")
    return Topology(self_loops)


def _load_acoustic_model(directory: Path, frontend: PlpFrontend, units: int) -> AcousticModel:
    arrays = _read_arrays(directory / f"gmm{frontend.rate}.npz")
    topology = _make_topology(arrays, units)
    weights = _get_checked_array(
        arrays, "weights", *topology.self_loops.shape, arrays["weights"].shape[2]
    )
    moments = [
        _get_checked_array(arrays, n, *weights.shape, frontend.size) for n in ("means", "variances")
    ]
    return AcousticModel(frontend, Gmm(weights, *moments), topology)


def make_network(
    arrays: Mapping[str, np.ndarray], architecture: Architecture, bands: int, outputs: int
) -> Network:
    layers = [
        Layer(
            _get_checked_array(arrays, f"scale{index}", inputs),
            _get_checked_array(arrays, f"shift{index}", inputs),
            _get_checked_array(arrays, f"weights{index}", inputs * (3 if dilation else 1), width),
            dilation,
        )
        for index, (inputs, width, dilation) in enumerate(
            architecture.list_layer_sizes(bands, outputs)
        )
    ]
    return Network(architecture, layers, _get_checked_array(arrays, "bias", outputs))
