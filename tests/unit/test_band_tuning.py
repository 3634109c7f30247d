"""Sampling by rate, and tuning against planted optima."""

import numpy as np
import pandas as pd
import pytest

from helpers import parse_rows
from speakrate.compensation.band_tuning import (
    SETTINGS,
    RescoredSample,
    find_best_setting,
    tune_by_band,
)
from speakrate.compensation.rescoring import Weights
from speakrate.compensation.sampling import (
    find_fast_threshold,
    sample_by_percentile,
    sample_by_syllable_rate,
)
from speakrate.compensation.trials import Trial, Variant, combine_settings
from speakrate.errors import SpeakrateError
from speakrate.formats.datadir import Utterance
from speakrate.reports.rate_bands import BASELINE, BLIND, write_band_comparison

LEXICON = {"a": [("AH0",)], "sofa": [("S", "OW1", "F", "AH0")]}
OPTIMA = {"slow": Weights(9, 12), "medium": Weights(7, 3), "fast": Weights(5, -6)}


def make_sample(groups, speaker_prefix):
    """100 words an utterance, whose errors grow with the distance from its group's optimum."""
    rates = {"slow": 3.0, "medium": 4.0, "fast": 5.0}
    rows = [
        {"group": group, "speaker": f"{speaker_prefix}{i}", "true_rate": rates[group] + i / 100}
        for group in groups
        for i in range(4)
    ]
    table = pd.DataFrame(rows).assign(words=100, speech_rate=lambda rows: rows["true_rate"] - 0.5)
    errors = np.zeros((len(table), len(SETTINGS), 3), int)
    for index, group in enumerate(table["group"]):
        errors[index, :, 0] = 20 + (((np.array(SETTINGS) - OPTIMA[group]) / (1, 3)) ** 2).sum(1)
    return RescoredSample(table, errors)


def test_each_band_gets_its_own_optimum():
    sample = make_sample(OPTIMA, "tune")
    assert SETTINGS[find_best_setting(sample.errors)] == OPTIMA["medium"]
    assert [SETTINGS[i] for i in tune_by_band(sample, "speech_rate").settings] == [*OPTIMA.values()]
    fixed = tune_by_band(sample, "true_rate", language_weight=7)
    assert [SETTINGS[i] for i in fixed.settings] == [(7, 12), (7, 3), (7, -6)]


def test_a_tie_goes_to_the_setting_nearest_the_default():
    assert SETTINGS[find_best_setting(np.ones((1, len(SETTINGS), 3), int))] == (9, 0)


def test_an_empty_band_gets_the_overall_optimum():
    sample = make_sample(["fast"], "tune")
    sample.utterances["speech_rate"] = 0.0
    assert {SETTINGS[i] for i in tune_by_band(sample, "speech_rate").settings} == {OPTIMA["fast"]}


@pytest.mark.parametrize("test_prefix", ["test", "tune"])
def test_the_report_shows_a_planted_gain(tmp_path, test_prefix):
    test = make_sample(["fast", "slow"], test_prefix)
    test.utterances["speech_rate"] += np.where(test.utterances["group"] == "fast", 0.2, -0.2)
    names = {"tune_corpus": "a", "test_corpus": "b", "model": "hybrid", "note": ""}
    write_band_comparison(tmp_path, tune=make_sample(OPTIMA, "tune"), test=test, **names)
    rows = {row["system"]: row for row in parse_rows((tmp_path / "results.tsv").read_text())}
    assert (rows[BASELINE]["fast"], rows[BLIND]["fast"], rows[BLIND]["slow"]) == (
        "33.0",
        "20.0",
        "20.0",
    )
    report = (tmp_path / "results.md").read_text()
    assert "-39.4 [-39.4, -39.4]" in report
    assert ("not held out" in report) == (test_prefix == "tune")


def make_utterances():
    texts = ["a sofa"] * 6 + ["a unicorn", ""]
    return [Utterance(f"00{i}", "s", "", text, duration=i + 1) for i, text in enumerate(texts)]


def test_the_extremes_are_the_fastest_and_slowest_known_words():
    sample = sample_by_syllable_rate(make_utterances(), LEXICON, 3, extremes=True)
    assert dict(sample["group"]) == {"000": "fast", "001": "fast", "005": "slow", "004": "slow"}
    assert list(sample["true_rate"]) == [3, 1.5, 0.5, 0.6]
    assert len(sample_by_syllable_rate(make_utterances(), LEXICON, 4, extremes=False)) == 2


@pytest.mark.parametrize(("word_count", "extremes"), [(7, True), (13, False)])
def test_too_small_a_corpus_is_refused(word_count, extremes):
    with pytest.raises(SpeakrateError, match=f"has 12 words .* of {word_count}"):
        sample_by_syllable_rate(make_utterances(), LEXICON, word_count, extremes=extremes)


def test_rate_groups_divide_at_the_threshold():
    percentiles = {"000": 0.7, "001": 0.9, "002": 0.6, "003": 0.2}
    minutes = {"fast": 0.01, "normal": None}
    groups = sample_by_percentile(make_utterances(), percentiles, minutes, fastest_first=True)
    assert dict(groups["group"]) == {"001": "fast", "002": "normal", "003": "normal"}
    assert find_fast_threshold(np.linspace(0, 0.5, 11)) == pytest.approx(0.35)


def test_a_combined_system_takes_the_best_of_conflicting_gains(tmp_path):
    groups = pd.DataFrame({"group": "fast", "text": "a b c d"}, pd.Index(["001"], name="utt"))

    def make_trial(hypothesis, **settings):
        Trial.score(Variant(settings), groups, {"001": hypothesis}).save(tmp_path)
        return Trial.load(tmp_path)

    trials = [
        make_trial("a b c d", means="fast"),
        make_trial("a b c", mixtures="all"),
        make_trial("a b c", lw=0.7),
        make_trial("a b c d", lw=0.85),
        make_trial("a b", compounds=True),
    ]
    assert list(trials[0].table.index) == ["001"]
    assert combine_settings(make_trial("a b"), trials, "fast") == {"means": "fast", "lw": 0.85}
