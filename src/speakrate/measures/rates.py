"""Rates, pauses and rhythm of spans of speech. docs/measures.md defines each."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any

import numpy as np

from speakrate.measures.rhythm import measure_rhythm
from speakrate.measures.spans import TIME_TOLERANCE
from speakrate.measures.timeline import SpanStatistics

MIN_RATE_DURATION = 0.25
"""Seconds. A shorter span cannot hold a syllable of usual length, so it has no rates."""
MIN_RATE_PHONATION = 0.1
"""Seconds. Less speech than this has no rate of its own."""


@dataclass(frozen=True, kw_only=True)
class Measures:
    """Times are seconds and rates are syllables a second. None means undefined."""

    duration: float | None = None
    syllables: int | None = None
    speech_rate: float | None = None
    trimmed_rate: float | None = None
    articulation_rate: float | None = None
    onset: float | None = None
    offset: float | None = None
    phonation_time: float | None = None
    mean_syllable_duration: float | None = None
    pauses: int | None = None
    pause_mean: float | None = None
    pause_total: float | None = None
    mean_run_length: float | None = None
    percent_v: float | None = None
    delta_c: float | None = None
    varco_v: float | None = None
    npvi_v: float | None = None
    confidence: float | None = None
    syllables_low: int | None = None
    syllables_high: int | None = None
    filled_pauses: int | None = None
    pruned_rate: float | None = None
    background_syllables: int | None = None
    pause_median: float | None = None
    pause_sd: float | None = None
    pauses_per_minute: float | None = None
    syllable_interval_cv: float | None = None
    turns: int | None = None
    talk_share: float | None = None
    response_latency: float | None = None
    overlap_time: float | None = None


def compute_measures(spans: Sequence[SpanStatistics]) -> Measures:
    """The measures of one span, or of several disjoint spans pooled."""
    syllable_count = sum(span.syllable_count for span in spans)
    duration = sum(span.duration for span in spans)
    runs = [run for span in spans for run in span.runs.tolist()]
    phonation_time = float(sum(end - start for start, end in runs))
    pauses = [end - start for span in spans for start, end in span.pauses.tolist()]
    pause_total = float(sum(pauses))
    turn_time = phonation_time + pause_total
    filled_pauses = _sum_defined([span.filled_pause_count for span in spans])
    has_rate = duration >= MIN_RATE_DURATION - TIME_TOLERANCE
    has_speech_rate = has_rate and phonation_time >= MIN_RATE_PHONATION - TIME_TOLERANCE
    has_edges = len(spans) == 1 and bool(runs)
    rhythm = measure_rhythm(
        np.concatenate([span.segment_kinds for span in spans]),
        np.concatenate([span.segment_durations for span in spans]),
    )
    return Measures(
        duration=duration,
        syllables=syllable_count,
        speech_rate=syllable_count / duration if has_rate else None,
        trimmed_rate=syllable_count / turn_time if has_speech_rate else None,
        articulation_rate=syllable_count / phonation_time if has_speech_rate else None,
        onset=runs[0][0] if has_edges else None,
        offset=runs[-1][1] if has_edges else None,
        phonation_time=phonation_time,
        mean_syllable_duration=_divide(phonation_time, syllable_count) if has_speech_rate else None,
        pauses=len(pauses),
        pause_mean=_divide(pause_total, len(pauses)),
        pause_total=pause_total,
        mean_run_length=_divide(syllable_count, len(runs)),
        filled_pauses=filled_pauses,
        pruned_rate=(
            (syllable_count - filled_pauses) / duration
            if has_rate and filled_pauses is not None
            else None
        ),
        background_syllables=sum(span.background_count for span in spans),
        pause_median=median(pauses) if pauses else None,
        pause_sd=_compute_deviation(pauses),
        pauses_per_minute=60 * len(pauses) / turn_time if has_speech_rate else None,
        syllable_interval_cv=_compute_interval_cv(spans),
        **rhythm._asdict(),
        **_measure_uncertainty(spans, syllable_count),
        **_measure_conversation(spans, phonation_time),
    )


def _compute_interval_cv(spans: Sequence[SpanStatistics]) -> float | None:
    intervals = [value for span in spans for value in span.syllable_intervals.tolist()]
    deviation = _compute_deviation(intervals)
    return None if deviation is None else _divide(deviation * len(intervals), sum(intervals))


def _measure_uncertainty(spans: Sequence[SpanStatistics], syllable_count: int) -> dict[str, Any]:
    """Undefined if any span lacks probabilities, as one with corrected marks does."""
    known = [span.error_probabilities for span in spans if span.error_probabilities is not None]
    if len(known) < len(spans):
        return {}
    errors = np.concatenate(known)
    measures: dict[str, Any] = {}
    if syllable_count:
        measures["confidence"] = max(1 - float(errors.sum()) / syllable_count, 0.0)
    if (model := spans[0].count_error_model) is not None:
        low, high = model.compute_interval(syllable_count, float(errors @ (1 - errors)))
        measures |= {"syllables_low": low, "syllables_high": high}
    return measures


def _measure_conversation(spans: Sequence[SpanStatistics], phonation_time: float) -> dict[str, Any]:
    """Undefined if any span is from a recording with one speaker."""
    parts = [span.conversation for span in spans if span.conversation is not None]
    if len(parts) < len(spans):
        return {}
    latencies = np.concatenate([part.latencies for part in parts])
    responses = latencies[~np.isnan(latencies)].tolist()
    total_talk_time = sum(part.total_talk_time for part in parts)
    return {
        "turns": len(latencies),
        "talk_share": _divide(phonation_time, total_talk_time),
        "response_latency": median(responses) if responses else None,
        "overlap_time": sum(part.overlap_time for part in parts),
    }


def _compute_deviation(values: Sequence[float]) -> float | None:
    """The sample standard deviation."""
    if len(values) < 2:
        return None
    return math.dist(values, [sum(values) / len(values)] * len(values)) / math.sqrt(len(values) - 1)


def _sum_defined(counts: Sequence[int | None]) -> int | None:
    return None if None in counts else sum(count or 0 for count in counts)


def _divide(numerator: float, denominator: float) -> float | None:
    return numerator / denominator if denominator > TIME_TOLERANCE else None
