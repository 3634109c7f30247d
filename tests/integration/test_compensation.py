"""PocketSphinx loads each modified model, and the modification has its intended effect."""

from dataclasses import replace

import numpy as np
import pytest
from pocketsphinx import NGramModel

from helpers import CLIPS, load_speech
from speakrate.asr.lexicon import split_words
from speakrate.asr.word_recognizer import WordRecognizer
from speakrate.compensation import compounds, dictionaries
from speakrate.compensation.adaptation import (
    AdaptationStatistics,
    align_with_features,
    compute_displacement,
)
from speakrate.compensation.phone_sets import add_fast_phones, build_fast_pronunciations
from speakrate.compensation.rescoring import DEFAULT_WEIGHTS, Weights, rescore_lattice
from speakrate.compensation.sphinx_model import load_packaged_model
from speakrate.compensation.tempo import compute_frame_rate
from speakrate.compensation.word_lattices import MAX_ACTIVE_HMMS, decode_lattice
from speakrate.measures.word_errors import find_frequent_deletions

TEXT = CLIPS[0].with_suffix(".txt").read_text()
MODEL = load_packaged_model()


@pytest.fixture(scope="module")
def dictionary():
    """Small, so that recognizers load quickly."""
    full = dictionaries.load_packaged_dictionary()
    return {
        word: full[word] for word in [*split_words(TEXT), "of", "the", "sofa", "method", "about"]
    }


@pytest.fixture(scope="module")
def statistics():
    alignment, features = align_with_features(load_speech(), TEXT)
    total = AdaptationStatistics.create_empty()
    total.accumulate(features, (state for states in alignment.states.values() for state in states))
    return total


@pytest.fixture
def recognize_clip(tmp_path_factory, dictionary):
    """The words and the acoustic score of the clip."""

    def recognize_clip(model=None, words=dictionary, frame_rate=100):
        directory = tmp_path_factory.mktemp("variant")
        dictionaries.write_dictionary(directory / "dict", words)
        options = {"dict": str(directory / "dict"), "bestpath": False, "compallsen": True}
        if model:
            model.save(directory / "hmm")
            options["hmm"] = str(directory / "hmm")
        recognizer = WordRecognizer(**options)
        text = recognizer.recognize(load_speech(), frame_rate)
        return text, np.log(recognizer.decoder.hyp().score), recognizer.decoder.n_frames()

    return recognize_clip


def test_a_saved_copy_is_the_packaged_model(recognize_clip):
    text, score, frames = recognize_clip()
    assert recognize_clip(MODEL) == (text, pytest.approx(score, rel=1e-3), frames)


def test_adapting_to_a_clip_makes_it_likelier(recognize_clip, statistics):
    frames = statistics.transition_counts.sum()
    np.testing.assert_allclose(statistics.moments[..., -1].sum(axis=(0, 2)), frames)
    assert (
        compute_displacement(MODEL, MODEL.means)
        == 0
        < compute_displacement(MODEL, statistics.estimate_means(MODEL))
        < 0.1
    )
    before = recognize_clip()[1]
    assert recognize_clip(replace(MODEL, means=statistics.estimate_means(MODEL)))[1] > before
    adapted = statistics.estimate_mixtures(MODEL)
    assert recognize_clip(adapted)[1] > recognize_clip(replace(MODEL, means=adapted.means))[1]
    assert recognize_clip(replace(MODEL, weight_codes=adapted.weight_codes))[1] > before
    np.testing.assert_allclose(statistics.occupancies.sum(axis=(1, 2)), frames)
    assert (
        recognize_clip(replace(MODEL, transitions=statistics.estimate_transitions(MODEL)))[1]
        > before
    )
    assert recognize_clip(replace(MODEL, transitions=(MODEL.transitions > 0) / 2))[1] != before


def test_fast_phones_are_copies_until_they_are_adapted(recognize_clip, statistics, dictionary):
    fast = build_fast_pronunciations(dictionary, MODEL.phones, dictionary)
    text, score, _ = recognize_clip()
    copied = recognize_clip(add_fast_phones(MODEL, AdaptationStatistics.create_empty()), fast)
    assert copied[:2] == (text, pytest.approx(score, rel=0.02))
    adapted = recognize_clip(add_fast_phones(MODEL, statistics), fast)
    assert adapted[0] == text and adapted[1] > copied[1]


def test_the_frame_rate_follows_the_blind_rate(recognize_clip):
    assert [compute_frame_rate(rate, 5, 1) for rate in (0, 5, 6, 9)] == [100, 100, 120, 140]
    assert recognize_clip(frame_rate=125)[2] == pytest.approx(1.25 * recognize_clip()[2], abs=3)


def test_the_schwa_rules(dictionary, tmp_path):
    first, second = (dictionaries.drop_schwas(dictionary, rule) for rule in (1, 2))
    assert first["method"] == second["method"] == [("M", "EH", "TH", "D")]
    assert (second["sofa"], second["about"]) == (dictionary["sofa"], dictionary["about"])
    dictionaries.write_dictionary(
        tmp_path / "dict", dictionaries.merge_dictionaries(dictionary, second)
    )
    assert (
        WordRecognizer(dict=str(tmp_path / "dict")).decoder.lookup_word("method(2)") == "M EH TH D"
    )
    homophones = {"two": [("T", "UW")], "to": [("T", "UW"), ("T", "AH")], "a": [("AH",)]}
    assert dictionaries.compute_confusability(homophones, ["a", "to"]) == (2 / 3, 1 / 2)


def test_a_compound_is_as_likely_as_its_words(dictionary, tmp_path):
    pairs = compounds.find_frequent_pairs([["of", "the", "method"]] * 2, dictionary)
    assert pairs == [("of", "the")]
    compounds.write_language_model(tmp_path / "lm.bin", pairs)
    dictionaries.write_dictionary(
        tmp_path / "dict", dictionary | compounds.build_compound_dictionary(pairs, dictionary)
    )
    decoder = WordRecognizer(lm=str(tmp_path / "lm.bin"), dict=str(tmp_path / "dict")).decoder
    new = NGramModel.readfile(str(tmp_path / "lm.bin"))
    old = dictionaries.get_packaged_language_model()
    assert decoder.get_lm().prob(["of_the"]) == new.prob(["of_the"])
    assert decoder.lookup_word("of_the(2)") == "AH DH AH"
    for ngram, original_ngrams in [
        (["of_the", "one"], [["of", "one"], ["the", "of", "one"]]),
        (["world", "of_the"], [["world", "the", "of"]]),
        (["you", "do", "how"], [["you", "do", "how"]]),
        (["zebra", "sofa", "the"], [["zebra", "sofa", "the"]]),
    ]:
        assert new.prob(ngram) == pytest.approx(sum(map(old.prob, original_ngrams)), rel=0.005)


def test_frequent_deletions_exceed_the_average_rate():
    assert find_frequent_deletions(
        [(list("abc"), list("bc")), (list("bcbcbcb"), list("bcbcbc"))]
    ) == ["a"]


def test_rescoring_reproduces_the_decoders_last_pass():
    samples = load_speech()
    settings = [DEFAULT_WEIGHTS, Weights(9.5, 500)]
    default, penalized = rescore_lattice(decode_lattice(samples), settings)
    assert " ".join(default) == WordRecognizer(maxhmmpf=MAX_ACTIVE_HMMS).recognize(samples)
    assert len(penalized) < len(default)
