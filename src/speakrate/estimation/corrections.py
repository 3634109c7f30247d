"""Marks from an edited TextGrid, in place of the detected ones."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from speakrate.detectors.registry import BASELINES, SHIPPED_MODELS
from speakrate.errors import SpeakrateError
from speakrate.estimation.options import Options
from speakrate.estimation.results import CORRECTED, UNEDITED
from speakrate.estimation.tiers import FILLED_PAUSE_MARK, SETTINGS_TIER, get_tier_prefix
from speakrate.estimation.tracks import Track
from speakrate.formats.textgrid import IntervalTier, PointTier, TextGrid, read_textgrid
from speakrate.measures.runs import find_runs
from speakrate.measures.spans import (
    TIME_TOLERANCE,
    count_inside,
    is_inside,
    merge_spans,
    subtract_spans,
)
from speakrate.segments import FRAMES_PER_SECOND, Segment
from speakrate.speakers.attribution import attribute_nuclei, group_by_speaker

MIN_NUCLEUS_DISTANCE = 0.01
ADDED_RUN_HALF_WIDTH = 0.1
"""Seconds of speech on each side of a nucleus that was added outside every turn."""

_EDIT_TOLERANCE = 0.0006  # Seconds. Rounding to milliseconds is no edit.
_MAX_DURATION_DIFFERENCE = 0.1
_MIN_SPEECH_AGREEMENT = 0.7
_MIN_CLASS_AGREEMENT = 0.6
_NEGLIGIBLE_FRAMES = 30

TierType = TypeVar("TierType", IntervalTier, PointTier)


@dataclass(frozen=True)
class Corrections:
    path: Path
    textgrid: TextGrid
    settings: dict[str, Any]

    def update_options(self, options: Options) -> Options:
        """The options that the TextGrid was made with. It never chooses a model directory."""
        names = ["min_pause", "keep_background"]
        if self.settings.get("model") in SHIPPED_MODELS + BASELINES:
            names.append("model")
        return replace(options, **{n: self.settings[n] for n in names if n in self.settings})

    def apply(self, tracks: list[Track]) -> list[Track]:
        """The detected `tracks` with this TextGrid's nuclei, filled pauses and runs."""
        duration = tracks[0].channel.recording.duration
        if abs(self.textgrid.end - duration) > _MAX_DURATION_DIFFERENCE:
            raise self._make_error(
                f"it ends at {self.textgrid.end:.2f} s and the recording at {duration:.2f} s, so "
                "it is another recording's. Use this recording's TextGrid."
            )
        return [self._correct_track(track, duration) for track in tracks]

    def _correct_track(self, track: Track, duration: float) -> Track:
        prefix = get_tier_prefix(track)
        if not _match_classes(self._get_tier(f"{prefix}classes", IntervalTier).intervals, track):
            raise self._make_error(
                f"its tier '{prefix}classes' does not fit the audio, so it is another recording's "
                "or another model's. Use this recording's TextGrid, and the --model that made it."
            )
        points = self._get_tier(f"{prefix}nuclei", PointTier).points
        nuclei = np.array([point.time for point in points], float)
        known_speakers = {interval.speaker for interval in track.intervals}
        marks = [_parse_mark(point.mark, known_speakers) for point in points]
        is_filled_pause = np.array([flag for _, flag in marks], bool)
        pauses = self._get_spans(f"{prefix}pauses")
        runs = _build_runs(nuclei, self._get_turns(track, nuclei), pauses, track, duration)
        speakers = [speaker for speaker, _ in marks]
        track = replace(track, nucleus_speakers=speakers)
        timeline = track.timeline
        detected_flags = timeline.is_filled_pause
        if detected_flags is None:
            detected_flags = np.zeros(len(timeline.nuclei), bool)
        if (
            _are_close(nuclei, timeline.nuclei)
            and _are_close(runs, timeline.runs)
            and np.array_equal(is_filled_pause, detected_flags)
        ):
            spans = group_by_speaker(track.intervals)
            detected = attribute_nuclei(timeline.nuclei, spans)
            is_reassigned = attribute_nuclei(timeline.nuclei, spans, speakers) != detected
            return replace(track, marks=CORRECTED if is_reassigned else UNEDITED)
        self._check_nuclei(nuclei, pauses, duration)
        has_filled_pauses = timeline.is_filled_pause is not None or is_filled_pause.any()
        timeline = replace(
            timeline,
            nuclei=nuclei,
            is_filled_pause=is_filled_pause if has_filled_pauses else None,
            runs=runs,
            is_pause=np.ones(max(len(runs) - 1, 0), bool),
            candidates=None,
            background=timeline.background[~is_inside(timeline.background, runs)],
        )
        version = self.settings.get("version", track.version)
        return replace(track, timeline=timeline, marks=CORRECTED, version=version)

    def _get_turns(self, track: Track, nuclei: np.ndarray) -> np.ndarray:
        """Without their tier, one turn from the first run to the last."""
        name = f"{get_tier_prefix(track)}turns"
        if any(tier.name.strip().lower() == name for tier in self.textgrid.tiers):
            return self._get_spans(name)
        labels = track.detection.labels
        is_sounding = labels.units != track.detection.classes.pause_index
        runs = find_runs(labels.bounds, is_sounding, nuclei, float(track.options.min_pause))
        return merge_spans(runs, max_gap=np.inf)

    def _get_spans(self, name: str) -> np.ndarray:
        intervals = self._get_tier(name, IntervalTier).intervals
        return merge_spans([interval[:2] for interval in intervals if interval.label.strip()])

    def _get_tier(self, name: str, tier_type: type[TierType]) -> TierType:
        tiers = [tier for tier in self.textgrid.tiers if tier.name.strip().lower() == name]
        if len(tiers) != 1 or not isinstance(tiers[0], tier_type):
            kind = "point" if tier_type is PointTier else "interval"
            found = ", ".join(f"'{tier.name}'" for tier in self.textgrid.tiers) or "none"
            raise self._make_error(
                f"expected one {kind} tier named '{name}'; its tiers are {found}. Edit the "
                "TextGrid that --textgrid writes for this recording, and keep its tiers."
            )
        return tiers[0]

    def _check_nuclei(self, nuclei: np.ndarray, pauses: np.ndarray, duration: float) -> None:
        checks = [
            ((nuclei < 0) | (nuclei >= duration), "is outside the recording. Remove it."),
            (is_inside(nuclei, pauses), "is inside a pause. Shorten the pause, or remove either."),
            (
                np.diff(nuclei, prepend=-1) < MIN_NUCLEUS_DISTANCE - TIME_TOLERANCE,
                f"is less than {MIN_NUCLEUS_DISTANCE} s after another. Remove one.",
            ),
        ]
        for is_invalid, cause in checks:
            if is_invalid.any():
                raise self._make_error(f"the nucleus at {nuclei[is_invalid][0]:.3f} s {cause}")

    def _make_error(self, cause: str) -> SpeakrateError:
        return SpeakrateError(f"{self.path}: {cause}")


def read_corrections(path: Path) -> Corrections:
    textgrid = read_textgrid(path)
    labels = [
        interval.label
        for tier in textgrid.tiers
        if tier.name == SETTINGS_TIER and isinstance(tier, IntervalTier)
        for interval in tier.intervals
    ]
    try:
        # A boundary added on all tiers splits the label.
        settings = json.loads("".join(labels) or "{}")
        Options(min_pause=float(settings.get("min_pause", 0)))
    except (ValueError, TypeError, AttributeError, SpeakrateError):
        raise SpeakrateError(
            f"{path}: the label of its tier '{SETTINGS_TIER}' was changed. Remove that tier."
        ) from None
    return Corrections(path, textgrid, settings)


def _parse_mark(mark: str, known_speakers: set[str]) -> tuple[str, bool]:
    """The speaker that a nucleus's mark names, and whether it marks a filled pause."""
    mark = mark.strip()
    if mark not in known_speakers:
        lowered = mark.lower()
        if lowered.endswith(FILLED_PAUSE_MARK):
            return mark[: -len(FILLED_PAUSE_MARK)].rstrip(), True
        if lowered.split()[-1:] == ["fp"]:
            return mark[: -len("fp")].rstrip(), True
    return mark, False


def _build_runs(
    nuclei: np.ndarray, turns: np.ndarray, pauses: np.ndarray, track: Track, duration: float
) -> np.ndarray:
    added = nuclei[~is_inside(nuclei, turns), None] + [-ADDED_RUN_HALF_WIDTH, ADDED_RUN_HALF_WIDTH]
    if len(added):
        max_gap = max(track.options.min_pause - _EDIT_TOLERANCE, 0)
        turns = merge_spans(np.r_[turns, added], max_gap=max_gap)
    runs = subtract_spans(turns, pauses).clip(0, duration)
    return runs[count_inside(nuclei, runs) > 0]


def _are_close(first: np.ndarray, second: np.ndarray) -> bool:
    return first.shape == second.shape and bool((np.abs(first - second) < _EDIT_TOLERANCE).all())


def _match_classes(segments: Sequence[Segment], track: Track) -> bool:
    """Whether `segments` were decoded from this track's audio, in whatever format it was stored."""
    classes = track.detection.classes
    # Models disagree about stress, so the vowels are one class here.
    codes = np.where(classes.is_vowel, len(classes.names), np.arange(len(classes.names)))
    code_by_name = dict(zip(classes.names, codes.tolist(), strict=True)) | {"": classes.pause_index}
    detected = codes[track.detection.labels.by_frame]
    stored = np.full(len(detected), classes.pause_index)
    for start, end, label in segments:
        first, stop = (max(round(time * FRAMES_PER_SECOND), 0) for time in (start, end))
        stored[first:stop] = code_by_name.get(label.strip(), -1)
    is_speech = np.array([detected, stored]) != classes.pause_index
    fewer, more = sorted(is_speech.sum(axis=1))
    common = is_speech.all(axis=0)
    if not fewer:
        return more < _NEGLIGIBLE_FRAMES
    return bool(
        common.sum() >= _MIN_SPEECH_AGREEMENT * fewer
        and (detected == stored)[common].mean() >= _MIN_CLASS_AGREEMENT
    )
