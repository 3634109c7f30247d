"""The classifier that tells English from other languages, its trainer, and the decision."""

from dataclasses import replace

import numpy as np
import pytest

import speakrate
from helpers import CLIPS, RATE, get_shared_path, load_speech
from speakrate.acoustic.network import Architecture
from speakrate.asr.english_classifier import EnglishClassifier, load_english_classifier
from speakrate.asr.fit_checks import FitStatistics
from speakrate.asr.language_check import LanguageStatistics, check_language
from speakrate.audio.files import open_recording
from speakrate.audio.recording import Channel
from speakrate.detectors.registry import get_detector
from speakrate.errors import SpeakrateError


def compute_mean_log_odds(channel):
    nuclei = get_detector("hybrid").detect(channel).nuclei
    return load_english_classifier().compute_log_odds(channel, nuclei).mean()


def make_statistics(log_odds, nucleus_count):
    frame_count = 20 * nucleus_count
    fit = FitStatistics(-5 * frame_count, frame_count, nucleus_count, nucleus_count // 4)
    return LanguageStatistics(fit, 0.5 * frame_count, nucleus_count, log_odds * nucleus_count)


def test_english_is_still_english_in_noise():
    speech = np.concatenate([load_speech(index) for index in range(len(CLIPS))])
    noise = np.random.default_rng(0).normal(0, speech.std() / 3, len(speech)).astype(np.float32)
    assert compute_mean_log_odds(Channel.from_array(speech + noise, RATE)) > 0


@pytest.mark.parametrize(
    ("name", "sign"), [("call_sides", 1), ("timit_noisy", 1), ("languages", -1), ("mandarin", -1)]
)
def test_real_speech_is_classified(name, sign):
    paths = sorted(get_shared_path(f"eval/{name}/audio").iterdir())
    channels = [Channel(open_recording(path)) for path in paths[:: len(paths) // 10]]
    assert sign * np.median(list(map(compute_mean_log_odds, channels))) > 1


def test_pieces_are_weighted_by_their_syllables():
    total = make_statistics(6, 40) + make_statistics(-2, 120)
    assert total.features == pytest.approx((0, 5, 0.25, 0.5))


@pytest.mark.parametrize(
    ("log_odds", "nucleus_count", "is_complete", "is_refused"),
    [
        (-8, 6, True, True),
        (-8, 5, True, False),
        (-8, 299, False, False),
        (-8, 300, False, True),
        (8, 300, True, False),
    ],
)
def test_a_refusal_needs_enough_syllables(log_odds, nucleus_count, is_complete, is_refused):
    statistics = make_statistics(log_odds, nucleus_count)
    try:
        check_language(statistics, is_complete=is_complete)
    except SpeakrateError as error:
        assert is_refused and "not recognizable as English" in str(error)
    else:
        assert not is_refused


def test_the_trainer_learns_to_tell_speech_from_its_inverted_spectrum(tmp_path):
    pytest.importorskip("torch").manual_seed(0)
    from speakrate.training.language_trainer import LanguageCorpus, train_language_network
    from speakrate.training.torch_network import TrainableNetwork
    from speakrate.training.training_loop import Schedule

    model = get_detector("hybrid")

    def make_channel(index, is_inverted):
        samples = load_speech(index)
        signs = np.resize(np.float32([1, -1 if is_inverted else 1]), len(samples))
        return Channel.from_array(samples * signs, RATE)

    def make_corpus(is_english):
        examples = [
            (
                model.frontend.compute_stored_features(make_channel(index, not is_english)),
                model.detect(make_channel(index, False)).labels,
            )
            for index in range(1, 4)
        ]
        return LanguageCorpus(examples, is_english)

    small_network = TrainableNetwork(Architecture(8, [1], [1], []), 40, 1).export_network()
    network = train_language_network(
        [make_corpus(True), make_corpus(False)],
        replace(model, network=small_network),
        Schedule(40, 8, 0.03, 0),
        checkpoint=tmp_path / "network.pt",
        threads=1,
    )
    EnglishClassifier(model.frontend, network).save(tmp_path)
    classifier = load_english_classifier(tmp_path)
    nuclei = speakrate.estimate(CLIPS[0])[0].nuclei
    upright, inverted = (
        classifier.compute_log_odds(make_channel(0, is_inverted), nuclei).mean()
        for is_inverted in (False, True)
    )
    assert upright > inverted + 1
