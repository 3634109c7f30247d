"""The hybrid's examples, targets, losses and trainer."""

import multiprocessing
from itertools import islice, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import RATE, find_program
from speakrate.acoustic.network import Architecture
from speakrate.errors import SpeakrateError
from speakrate.hmm.classes import ClassSet, Labels
from speakrate.training.augmentation.tempo import FRAMES, TempoPerturber
from speakrate.training.synthesis import festival
from speakrate.training.targets import NO_VOWEL, STRAY_PREFERENCE, make_nucleus_targets

ARCHITECTURE = Architecture(8, [1, 2], [1, 3], [1], [2], 0.5)


@pytest.mark.parametrize(
    "architecture",
    [ARCHITECTURE, Architecture(8, [1, 2], [1, 3], [1]), Architecture(7, [], [], [], [1], 0.3)],
)
def test_numpy_runs_the_network_as_pytorch_does(architecture):
    torch = pytest.importorskip("torch")
    from speakrate.training.torch_network import TrainableNetwork

    torch.manual_seed(0)
    network, features = TrainableNetwork(architecture, 5, 4), torch.rand(3, 208, 5)
    for _ in range(20):
        network(features)  # Moves the normalisation's statistics from their defaults.
    exported = network.export_network()
    whole = exported(features[0].numpy())
    np.testing.assert_allclose(whole, network.eval()(features)[0].detach(), atol=2e-3)
    part = exported(features[0, 104 - architecture.context : 112 + architecture.context].numpy())
    np.testing.assert_allclose(part[architecture.context :][:8], whole[104:112], atol=2e-3)
    fewer = exported.select_outputs([0, 2, -1])(features[0].numpy())
    np.testing.assert_allclose(fewer, whole[:, [0, 2, 3]], atol=2e-3)


def test_an_exported_network_can_be_trained_again():
    torch = pytest.importorskip("torch")
    from speakrate.training.torch_network import TrainableNetwork

    torch.manual_seed(0)
    first, second = TrainableNetwork(ARCHITECTURE, 5, 4), TrainableNetwork(ARCHITECTURE, 5, 4)
    features = torch.rand(16, 208, 5)
    for parameter in first.parameters():
        parameter.data += 0.1 * torch.randn_like(parameter)
    second.load_weights(first.export_network(), features)
    assert all(module.training for module in second.modules())
    expected = first.eval()(features).detach()
    np.testing.assert_allclose(second(features).detach(), expected, atol=0.01)


def test_the_nucleus_loss_agrees_with_brute_force():
    torch = pytest.importorskip("torch")
    from speakrate.training.losses import compute_nucleus_loss

    logits, preference = np.random.default_rng(0).normal(size=6), np.linspace(0.2, 1, 6)
    owner, posteriors = np.array([0, 0, NO_VOWEL, 1, 1, 1]), 1 / (1 + np.exp(-logits))
    expected = sum(
        np.prod(np.where(is_nucleus, posteriors * preference, 1 - posteriors))
        for is_nucleus in product([False, True], repeat=6)
        if owner[list(is_nucleus)].tolist() == [0, 1]
    )
    loss = compute_nucleus_loss(
        *(torch.tensor(array[None]) for array in (logits, owner, preference))
    )
    assert loss.item() == pytest.approx(-np.log(expected))


def test_training_resumes_to_the_same_network_on_one_core_or_two(tmp_path, monkeypatch):
    pytest.importorskip("torch")
    from speakrate.training import network_trainer, training_loop
    from speakrate.training.batches import Batch

    monkeypatch.setattr(training_loop, "_STEPS_PER_CHECKPOINT", {"cpu": 20, "cuda": 20})

    def run_training(name, threads, last_step=80, fails_at=None):
        drawn = multiprocessing.Value("i", 0)  # Batches may be drawn in another process.

        def make_batch(random, size):
            drawn.value += 1
            if drawn.value == fails_at:
                raise InterruptedError
            units = random.integers(2, size=(size, 16))
            features = np.eye(2, dtype=np.float32)[units]
            return Batch(
                features, units, units, units, np.full_like(units, NO_VOWEL), features[..., 0]
            )

        schedule = training_loop.Schedule(80, 4, 0.02, 0)
        options = {"checkpoint": tmp_path / name, "threads": threads, "last_step": last_step}
        trained = network_trainer.train_network(
            make_batch, ARCHITECTURE, 2, (2, 2), schedule, **options
        )
        return *trained, drawn.value

    uninterrupted, losses, _ = run_training("a", 1)
    assert run_training("b", 2, last_step=13)[2] == 13
    with pytest.raises(InterruptedError):
        run_training("b", 2, fails_at=37)
    resumed, _, draws = run_training("b", 2)
    assert draws == 40 and losses[-1] < losses[0] / 2
    np.testing.assert_array_equal(resumed.layers[2].weights, uninterrupted.layers[2].weights)


@given(st.integers(0, 10_000))
def test_tempo_perturbation_keeps_power_and_labels_synchronous(seed):
    random, classes = np.random.default_rng(seed), ClassSet(("V", "S", "P"), ("V",), "P")
    labels = Labels(np.array([2, *[1, 0] * 30, 2]), np.cumsum([0, *random.integers(8, 16, 62)]))
    power = np.eye(3, dtype=np.float32)[labels.by_frame]
    clip = TempoPerturber(classes, ("S",), ("V",) * (seed % 2)).make_clip(
        random, lambda: (power, labels), 3
    )
    is_audible = clip.power[:, :2].max(axis=1) > 1e-3
    assert len(clip.units) == FRAMES and np.isfinite(clip.power).all()
    assert (clip.power.argmax(axis=1) == clip.units)[is_audible].mean() > 0.9
    owner, _ = make_nucleus_targets(clip.vowels, clip.power[:, 0])
    assert (owner[clip.units == 0] != NO_VOWEL).all()


@given(st.integers(0, 10_000))
def test_an_unperturbed_clip_has_whole_vowels_and_the_sources_own_frames(seed):
    random, classes = np.random.default_rng(seed), ClassSet(("V", "S", "P"), ("V",), "P")
    units = np.array([2, *[1, 0] * random.integers(1, 40), 2])
    labels = Labels(units, np.cumsum([0, *np.where(units == 0, 13, 7)]))
    power = np.eye(3, dtype=np.float32)[labels.by_frame]
    clip = TempoPerturber(classes, ("S",), ("V",)).make_clip(
        random, lambda: (power, labels), 3, perturbed=False
    )
    np.testing.assert_array_equal(clip.power[:, :2], np.eye(3)[clip.units][:, :2])
    edges = np.flatnonzero(np.diff(clip.units == 0)).reshape(-1, 2) + 1
    np.testing.assert_array_equal(clip.vowels, edges)
    assert len(edges) and (np.diff(edges) == 13).all()


def test_a_nucleus_is_preferred_where_its_vowel_is_loud():
    sonority = np.zeros(100)
    sonority[22:27] = sonority[60:69] = 1  # The first label begins with 120 ms of closure.
    owner, preference = make_nucleus_targets(np.array([[10.0, 27], [60, 69]]), sonority)
    assert [np.where(owner == vowel, preference, 0).argmax() for vowel in (0, 1)] == [24, 64]
    assert (owner[:5] == NO_VOWEL).all() and (owner[32:55] == NO_VOWEL).all()


def test_a_nucleus_is_preferred_early_in_a_vowel_before_a_hiatus():
    vowels = np.array([[10.0, 30], [30, 41], [60, 81]])
    owner, preference = make_nucleus_targets(vowels, np.ones(100))
    frames = [np.where(owner == vowel, preference, 0).argmax() for vowel in range(3)]
    assert frames == [15, 35, 70]


def test_the_placement_loss_is_a_cross_entropy_within_each_vowel():
    torch = pytest.importorskip("torch")
    from speakrate.training.losses import compute_placement_loss

    logits, owner = np.log([1, 3, 9, 2, 2]), np.array([0, 0, NO_VOWEL, 1, 1])
    preference = np.array([0.2, 0.6, 1, 0.5, 0]) + STRAY_PREFERENCE
    loss = compute_placement_loss(
        *(torch.tensor(array[None]) for array in (logits, owner, preference))
    )
    assert loss.item() == pytest.approx(-0.25 * np.log(0.25) - 0.75 * np.log(0.75) - np.log(0.5))


def test_festival_labels_its_vowels_where_they_are_loud():
    find_program("festival")
    for samples, phones in islice(festival.speak_words(np.random.default_rng(0)), 8):
        levels = {"AH0": [], "AH1": [], "T": [0], "N": [], "L": [], "S": [], "SIL": []}
        for start, end, label in phones:
            levels[label].append(np.median(np.abs(samples[int(start * RATE) : int(end * RATE)])))
        assert phones[-1].end == pytest.approx(len(samples) / RATE, abs=0.05)
        assert np.mean(levels["AH0"] + levels["AH1"]) > 2 * np.mean(levels["T"] + levels["SIL"])


def test_a_missing_voice_names_its_package(monkeypatch):
    find_program("festival")
    monkeypatch.setattr(festival, "_VOICES", {"nobody": ("it", "festvox-nobody", 1)})
    with pytest.raises(SpeakrateError, match="apt-get install festival festvox-nobody"):
        next(festival.speak_words(np.random.default_rng(0)))
