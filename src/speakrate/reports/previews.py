"""What the report's editor needs of one recording: its marks, its TextGrid and its audio."""

import json
import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from speakrate.estimation.inputs import Source
from speakrate.estimation.tiers import get_tier_prefix, make_tiers
from speakrate.estimation.tracks import Track
from speakrate.formats.textgrid import PointTier, Tier
from speakrate.measures.spans import is_inside, merge_spans
from speakrate.reports.audio import AudioLimits, encode_audio, encode_base64
from speakrate.reports.doubtful import PROBABILITY_STEPS, quantize_probabilities
from speakrate.speakers.attribution import group_by_speaker

_EDITABLE_TIERS = ("nuclei", "pauses", "turns")  # The page writes these from its own marks.


@dataclass(frozen=True)
class PreviewBuilder:
    """Runs in the worker that analysed the recording, and returns JSON data."""

    limits: AudioLimits

    def __call__(self, source: Source, tracks: list[Track]) -> dict[str, Any]:
        marks = {
            "tracks": [_encode_track(track) for track in tracks],
            "tiers": [_encode_tier(tier) for tier in make_tiers(tracks)],
        }
        audio = [
            encode_audio(
                track.channel,
                self.limits,
                track_count=len(tracks),
                has_speech=len(track.timeline.nuclei) > 0,
            )
            for track in tracks
        ]
        compressed = zlib.compress(json.dumps(marks, separators=(",", ":")).encode(), level=1)
        probabilities = np.concatenate([_select_candidates(track)[1] for track in tracks])
        return {
            "duration": tracks[0].channel.recording.duration,
            # A TextGrid of --corrections brings its own options.
            "options": {
                "model": str(tracks[0].options.model),
                "min_pause": tracks[0].options.min_pause,
                "keep_background": tracks[0].options.keep_background,
            },
            "error_steps": quantize_probabilities(probabilities).tolist(),
            "detail": {"marks": encode_base64(compressed), "audio": audio},
        }


def _encode_track(track: Track) -> dict[str, Any]:
    timeline = track.timeline
    is_filled_pause = timeline.is_filled_pause
    times, probabilities = _select_candidates(track)
    rounded = quantize_probabilities(probabilities) / PROBABILITY_STEPS
    intervals = group_by_speaker(track.intervals)
    return {
        "channel": track.number,
        "channel_index": track.channel.index,
        "min_pause": track.options.min_pause,
        "tier_prefix": get_tier_prefix(track),
        "nuclei": timeline.nuclei.tolist(),
        "nucleus_speakers": list(track.nucleus_speakers),
        "is_filled_pause": None if is_filled_pause is None else is_filled_pause.tolist(),
        "runs": timeline.runs.tolist(),
        "intervals": [(speaker, spans.tolist()) for speaker, spans in intervals.items()],
        "background": timeline.background.tolist(),
        "candidates": np.column_stack([times, rounded]).tolist(),
    }


def _select_candidates(track: Track) -> np.ndarray:
    """`(2, candidates)`: the time and error probability of those that can change a row."""
    candidates = track.timeline.candidates
    if candidates is None:
        return np.zeros((2, 0))
    if not track.intervals:
        return candidates
    return candidates[:, is_inside(candidates[0], merge_spans([i[:2] for i in track.intervals]))]


def _encode_tier(tier: Tier) -> dict[str, Any]:
    return {
        "name": tier.name,
        "is_point_tier": isinstance(tier, PointTier),
        "entries": None if tier.name.endswith(_EDITABLE_TIERS) else tier[1],
    }
