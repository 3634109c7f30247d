from dataclasses import replace

import numpy as np
import pytest

from helpers import write_file
from speakrate.formats.kaldi_archive import write_archive
from speakrate.hmm.bigram import read_arpa
from speakrate.hmm.classes import Labels
from speakrate.training import gmm_trainer
from speakrate.training.corpus_labels import train_class_bigram
from speakrate.training.examples import list_entries, write_labels
from speakrate.training.gmm_trainer import GmmSettings, reestimate_model, train_gmm
from speakrate.training.statistics import Statistics

SETTINGS = GmmSettings(
    states=2,
    mixtures=2,
    method="baum-welch",
    passes_per_split=4,
    final_passes=12,
    slack=4,
    variance_floor=0.01,
    least_frames=20,
)
MEANS = np.array([[0.0, 10], [20, 30]])


@pytest.fixture
def entries(tmp_path):
    """Drawn from a known model, and labelled up to two frames wrongly."""
    random = np.random.default_rng(0)
    features = {}
    labels = {}
    for index in range(150):
        units = np.arange(10) % 2
        lengths = random.geometric(0.2, (10, 2))
        first = np.repeat(MEANS[units].ravel(), lengths.ravel())
        noise = random.normal(size=(len(first), 2))
        second = random.choice([-3.0, 3.0], len(first))
        features[f"u{index}"] = (np.stack([first, second], axis=1) + noise).astype(np.float32)
        bounds = np.append(0, lengths.sum(axis=1).cumsum())
        bounds[1:-1] += random.integers(-1, 1, 9)
        labels[f"u{index}"] = Labels(units, bounds)
    write_archive(tmp_path / "feats", features.items())
    write_labels(tmp_path, labels)
    return list_entries(tmp_path, tmp_path, features)


@pytest.mark.parametrize("method", ["baum-welch", "viterbi"])
def test_training_recovers_a_known_model(entries, tmp_path, method):
    settings = replace(SETTINGS, method=method, variance_floor=0.001, final_passes=60)
    gmm, topology, history = train_gmm(entries, 2, settings, checkpoint=tmp_path / "c.npz", jobs=1)
    np.testing.assert_allclose(gmm.means[..., 0], np.repeat(MEANS[..., None], 2, -1), atol=0.1)
    np.testing.assert_allclose(np.sort(gmm.means[..., 1]), np.tile([-3, 3], (2, 2, 1)), atol=0.1)
    np.testing.assert_allclose(gmm.variances, 1, atol=0.12)
    np.testing.assert_allclose(topology.self_loops, 0.8, atol=0.02)
    assert (np.diff(history[4:]) > -1e-4).all(), "EM never lowers the likelihood"


def test_cores_and_interruptions_do_not_change_the_model(entries, tmp_path, monkeypatch):
    uninterrupted = train_gmm(entries, 2, SETTINGS, checkpoint=tmp_path / "a.npz", jobs=1)
    passes = []
    run_pass = gmm_trainer.run_pass

    def fail_seventh_pass(*arguments, **options):
        passes.append(1)
        if len(passes) == 7:
            raise KeyboardInterrupt
        return run_pass(*arguments, **options)

    monkeypatch.setattr(gmm_trainer, "run_pass", fail_seventh_pass)
    with pytest.raises(KeyboardInterrupt):
        train_gmm(entries, 2, SETTINGS, checkpoint=tmp_path / "b.npz", jobs=2)
    resumed = train_gmm(entries, 2, SETTINGS, checkpoint=tmp_path / "b.npz", jobs=2)
    assert len(passes) == len(SETTINGS.schedule) + 2
    np.testing.assert_array_equal(resumed[0].means, uninterrupted[0].means)
    assert resumed[2] == uninterrupted[2]


def test_low_occupancy_components_are_replaced_and_variances_floored():
    def make_moments(count, mean, variance):
        return [count * mean, count * (variance + mean**2), count]

    occupied = [make_moments(1000, 5, 0), make_moments(2, 900, 1)]
    unseen = [make_moments(0, 0, 0)] * 2
    statistics = Statistics(np.array([[occupied], [unseen]], float), np.array([100, 0]))
    gmm, _ = reestimate_model(statistics, 2, SETTINGS)
    overall_variance = np.var([5] * 1000 + [900] * 2)
    np.testing.assert_allclose(gmm.variances[0].ravel(), 0.01 * overall_variance, rtol=1e-3)
    assert gmm.means[0].mean() == pytest.approx(5)
    assert gmm.weights.ravel().tolist() == [0.5, 0.5, 1, 0]
    assert np.isfinite(gmm.compute_log_likelihoods(np.zeros((1, 1), np.float32))).all()


def test_the_vowel_bonus_is_added_to_transitions_into_vowels(tmp_path):
    write_file(tmp_path / "classes.yaml", "{vowels: V, pause: P, classes: {V: AA1, P: SIL}}")
    write_file(tmp_path / "train", "a\n")
    write_labels(tmp_path, {"a": Labels(np.array([1, 0, 1]), np.arange(4))})
    train_class_bigram([tmp_path], tmp_path / "a.arpa", vowel_bonus=np.log(10))
    expected = [[10 / 4, 2 / 4, 1 / 4], [20 / 5, 1 / 5, 2 / 5], [10 / 4, 2 / 4, 1 / 4]]
    np.testing.assert_allclose(np.exp(read_arpa(tmp_path / "a.arpa", "VP")), expected, rtol=1e-3)
