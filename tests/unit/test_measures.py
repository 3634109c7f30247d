from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from speakrate.detectors.count_errors import CountErrorModel
from speakrate.measures import spans
from speakrate.measures.pooling import summarize_pooled
from speakrate.measures.rates import compute_measures
from timelines import make_timeline, measure_span

WORKED = "P100 C10 V10 C5 C15 V30 P10 V20 P30 C30 V20 P50 C20 P50"
SEGMENTS = st.lists(st.tuples(st.sampled_from("VCP"), st.integers(2, 60)), min_size=1, max_size=30)
SPANS = st.lists(st.tuples(st.integers(0, 40), st.integers(1, 9)), max_size=8).map(
    lambda pairs: np.array([(start, start + length) for start, length in pairs], float).reshape(
        -1, 2
    )
)


def test_worked_example():
    actual = measure_span(make_timeline(WORKED), (0, 4))
    expected = {
        "syllables": 4,
        "speech_rate": 1,
        "onset": 1,
        "offset": 2.8,  # The last sound has no syllable, so it is not speech.
        "trimmed_rate": 4 / 1.8,
        "phonation_time": 1.5,
        "articulation_rate": 4 / 1.5,
        "mean_syllable_duration": 1.5 / 4,
        "pauses": 1,
        "pause_mean": 0.3,
        "pause_total": 0.3,
        "mean_run_length": 2,
        "percent_v": 100 * 0.8 / 1.4,
        "delta_c": 0.1,
        "varco_v": 100 * np.std([1, 3, 2, 2], ddof=1) / 2,
        "npvi_v": 100,
    }
    assert {name: getattr(actual, name) for name in expected} == pytest.approx(expected)


def test_pause_statistics():
    actual = measure_span(make_timeline("P50 V20 P30 V20 P40 V20 P110 V60 P50"), (0, 4))
    assert actual.pause_median == pytest.approx(0.4)
    assert actual.pause_sd == pytest.approx(np.std([0.3, 0.4, 1.1], ddof=1))
    assert actual.pauses_per_minute == pytest.approx(60)  # Three in a turn of three seconds.


def test_syllable_intervals_do_not_span_a_pause():
    regular = make_timeline("V10 C10 V10 C10 V10 P90 V10 C10 V10")
    assert measure_span(regular, (0, 2)).syllable_interval_cv == pytest.approx(0, abs=1e-9)
    irregular = make_timeline("V10 C10 V10 C30 V10 P90 V10 C20 V10")
    assert measure_span(irregular, (0, 2)).syllable_interval_cv == pytest.approx(0.1 / 0.3)


def test_filled_pauses_count_as_syllables_but_not_in_the_pruned_rate():
    timeline = replace(make_timeline(WORKED), is_filled_pause=np.array([0, 1, 0, 0], bool))
    actual = measure_span(timeline, (0, 4))
    assert (actual.syllables, actual.filled_pauses, actual.pruned_rate) == (4, 1, 0.75)
    assert measure_span(make_timeline(WORKED), (0, 4)).pruned_rate is None


def test_confidence_and_interval_come_from_the_candidates_in_the_span():
    timeline = replace(
        make_timeline(WORKED),
        candidates=np.array([[1.15, 1.55, 3.9], [0.5, 0.5, 0.4]]),
        count_error_model=CountErrorModel(8, 0, 0, 0),
    )
    actual = measure_span(timeline, (0, 3))
    assert (actual.confidence, actual.syllables_low, actual.syllables_high) == (0.75, 2, 6)


@pytest.mark.parametrize(("min_pause", "pause_count"), [(0, 2), (0.1, 2), (0.11, 1), (0.31, 0)])
def test_minimum_pause(min_pause, pause_count):
    assert measure_span(make_timeline(WORKED, min_pause), (0, 4)).pauses == pause_count


def test_undefined_values_are_none():
    silent = measure_span(make_timeline("P100"), (0, 1))
    assert (silent.syllables, silent.speech_rate, silent.pauses) == (0, 0, 0)
    assert silent.trimmed_rate is silent.articulation_rate is silent.onset is None
    word = measure_span(make_timeline("P40 V20 P40"), (0, 1))
    assert word.pause_mean is word.pause_sd is word.delta_c is word.npvi_v is word.turns is None


def test_a_span_too_short_for_a_rate_has_none():
    clip = measure_span(make_timeline("V3"), (0, 0.03))
    assert clip.syllables == 1
    assert clip.speech_rate is clip.trimmed_rate is clip.articulation_rate is None
    click = measure_span(make_timeline("P50 V4 P46"), (0, 1))
    assert (click.speech_rate, click.articulation_rate) == (1, None)


@given(SEGMENTS, st.lists(st.floats(0, 1), max_size=5))
def test_parts_add_up_to_the_whole(segments, cuts):
    timeline = make_timeline(" ".join(f"{name}{frames}" for name, frames in segments))
    duration = sum(frames for _, frames in segments) / 100
    edges = np.array([0, *sorted(cuts), 1]) * duration
    whole = measure_span(timeline, (0, duration))
    summed = compute_measures([timeline.summarize(span) for span in pairwise(edges)])
    assert summed.syllables == whole.syllables == sum(name == "V" for name, _ in segments)
    assert summed.phonation_time == pytest.approx(whole.phonation_time, abs=1e-4)
    if whole.trimmed_rate:
        assert whole.speech_rate <= whole.trimmed_rate + 1e-9 <= whole.articulation_rate + 2e-9
    overlapping = np.column_stack([edges[:-1], np.minimum(edges[1:] + 0.5, duration)])
    assert compute_measures(summarize_pooled(timeline, overlapping)) == whole


@given(SPANS, SPANS)
def test_span_operations_agree_with_brute_force(first, second):
    times = np.arange(50) + 0.5

    def count_covering(array):
        return ((array[:, :1] < times) & (times < array[:, 1:])).sum(axis=0)

    in_first = count_covering(first) > 0
    in_second = count_covering(second) > 0
    merged = [spans.merge_spans(first), spans.merge_spans(second)]
    assert (spans.is_inside(times, merged[0]) == in_first).all()
    assert (count_covering(spans.intersect_spans(*merged)) == (in_first & in_second)).all()
    assert (count_covering(spans.subtract_spans(*merged)) == (in_first & ~in_second)).all()
    assert (count_covering(spans.find_overlaps(first)) == (count_covering(first) > 1)).all()
    covered = spans.measure_coverage(spans.compute_coverage(first), (10, 30))
    assert covered == count_covering(first)[10:30].sum()
