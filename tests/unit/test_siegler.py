"""Siegler's metrics."""

import math
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import f_oneway

from helpers import write_file
from speakrate.measures.durations import DurationModel
from speakrate.measures.siegler import (
    AlignedUtterance,
    compute_scatter_ratio,
    fit_modified_exponential,
)
from speakrate.segments import Segment


def make_segments(text):
    """From segments like `AH0:7`, in frames."""
    segments = []
    start = 0
    for label, frames in (part.split(":") for part in text.split()):
        end = start + int(frames)
        segments.append(Segment(start / 100, end / 100, label))
        start = end
    return segments


LENGTHS = st.lists(st.integers(1, 9), min_size=1, max_size=4)
MODEL = DurationModel.fit(make_segments("S:4 S:6 S:8 S:10 AH0:3 AH0:5 AH1:10 AH1:12 SIL:50"))
PHONES = make_segments("SIL:20 S:4 AH0:3 S:8 AH1:10 SIL:30 AH0:5 S:6 AH0:4 SIL:10")
WORDS = [
    Segment(0.2, 0.27, "a"),
    Segment(0.27, 0.45, "b"),
    Segment(0.75, 0.8, "c"),
    Segment(0.8, 0.9, "d"),
]


@given(
    LENGTHS,
    LENGTHS,
    st.lists(st.tuples(st.sampled_from("AB"), st.integers(1, 12)), min_size=1, max_size=4),
)
def test_the_convolution_agrees_with_brute_force(a, b, spoken):
    observed = {"A": a, "B": b}
    model = DurationModel.fit(
        make_segments(" ".join(f"{p}:{n}" for p in observed for n in observed[p]))
    )
    frame_count = sum(frames for _, frames in spoken)
    totals = np.array(
        [sum(choice) for choice in product(*(observed[phone] for phone, _ in spoken))]
    )
    actual = model.compute_percentile(
        make_segments(" ".join(f"{phone}:{frames}" for phone, frames in spoken))
    )
    assert actual == pytest.approx(
        (totals > frame_count).mean() + (totals == frame_count).mean() / 2
    )


def test_a_worked_example():
    utterance = AlignedUtterance(1.0, PHONES, WORDS)
    assert (utterance.word_rate, utterance.phone_rate) == (240, pytest.approx(7 / 0.4))
    assert utterance.compute_percentiles(MODEL, 1) == [
        7 / 8,
        3 / 4,
        3 / 8,
        3 / 4,
        1 / 4,
        5 / 8,
        1 / 2,
    ]
    assert len(utterance.compute_percentiles(MODEL, 3)) == 5, "windows pass over the pause"
    assert [(word.label, value) for word, value in utterance.compute_word_percentiles(MODEL)] == [
        ("b", 0.5)
    ]
    assert MODEL.compute_percentile(make_segments("AH:7")) == 0.5, (
        "an unmarked vowel takes all stresses"
    )
    assert MODEL.compute_percentile(make_segments("S:900")) == 0


@pytest.mark.parametrize("shape", [-3, 0.5, 4])
def test_the_exponential_fit_recovers_its_parameter(shape):
    quantiles = (np.arange(2000) + 0.5) / 2000
    sample = np.log1p(quantiles * math.expm1(shape)) / shape
    assert fit_modified_exponential(sample) == pytest.approx(shape, abs=1e-3)


def test_the_scatter_ratio_agrees_with_an_analysis_of_variance():
    groups = [np.random.default_rng(n).normal(n, 2, 5 + n) for n in range(3)]
    ratio = compute_scatter_ratio(np.concatenate(groups), np.repeat(range(3), [5, 6, 7]))
    assert ratio == pytest.approx(f_oneway(*groups).statistic * 2 / 15)


def test_a_phone_without_a_histogram_ends_a_window():
    utterance = AlignedUtterance(1.0, make_segments("S:4 S:4 DX:2 S:4 S:4 S:4"), None)
    assert len(utterance.compute_percentiles(MODEL, 2)) == 1 + 2


def test_format_1_histograms_ignore_letter_case(tmp_path):
    path = write_file(
        tmp_path / "old.json", '{"format": 1, "counts": {"S": [0, 1, 1], "ʃ": [0, 1]}}'
    )
    model = DurationModel.load(path)
    assert model.compute_percentile(make_segments("s:1")) == 0.75
    assert model.compute_percentile(make_segments("ʃ:1")) == 0.5


def test_new_histograms_keep_sampa_phones_apart(tmp_path):
    DurationModel.fit(make_segments("s:3 S:9 2:5 1:20")).save(tmp_path / "new.json")
    model = DurationModel.load(tmp_path / "new.json")
    assert [model.compute_percentile(make_segments(p)) for p in ("s:5", "S:5", "2:5")] == [
        0,
        1,
        0.5,
    ]
