"""Decoded segments to runs of speech, and the segments inside runs."""

import numpy as np

from speakrate.kernel import kernel
from speakrate.measures.rhythm import PAUSE
from speakrate.measures.spans import TIME_TOLERANCE
from speakrate.segments import FRAMES_PER_SECOND

_NUCLEUS_HALF_WIDTH = 0.02  # Seconds around a nucleus that are speech, whatever their class.


@kernel
def find_runs(
    bounds: np.ndarray, is_sounding: np.ndarray, nuclei: np.ndarray, min_pause: float
) -> np.ndarray:
    """Join sounds less than `min_pause` seconds apart. A sound with no nucleus is not speech."""
    runs = np.empty((len(nuclei), 2))
    run_count = segment = nucleus = 0
    start = 0.0
    end = -np.inf
    has_nucleus = False
    while True:
        while segment < len(is_sounding) and not is_sounding[segment]:
            segment += 1
        next_sound = bounds[segment] / FRAMES_PER_SECOND if segment < len(is_sounding) else np.inf
        next_nucleus = nuclei[nucleus] - _NUCLEUS_HALF_WIDTH if nucleus < len(nuclei) else np.inf
        onset = max(min(next_sound, next_nucleus), 0.0)
        if onset - end > max(min_pause - TIME_TOLERANCE, TIME_TOLERANCE):
            if has_nucleus:
                runs[run_count, 0] = start
                runs[run_count, 1] = end
                run_count += 1
            start = onset
            has_nucleus = False
        if onset == np.inf:
            return runs[:run_count]
        if next_sound < next_nucleus:
            segment += 1
            end = max(end, bounds[segment] / FRAMES_PER_SECOND)
        else:
            end = max(end, nuclei[nucleus] + _NUCLEUS_HALF_WIDTH)
            has_nucleus = True
            nucleus += 1


@kernel
def collect_segments(
    runs: np.ndarray, bounds: np.ndarray, segment_kinds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The kind and duration of each segment in `runs`, with a `PAUSE` after each run."""
    kinds = [np.int8(PAUSE)]
    durations = [0.0]
    for start, end in runs:
        segment = max(np.searchsorted(bounds, start * FRAMES_PER_SECOND) - 1, 0)
        while segment < len(segment_kinds) and bounds[segment] < end * FRAMES_PER_SECOND:
            segment_start = max(bounds[segment] / FRAMES_PER_SECOND, start)
            segment_end = min(bounds[segment + 1] / FRAMES_PER_SECOND, end)
            if segment_end - segment_start > TIME_TOLERANCE:
                kinds.append(segment_kinds[segment])
                durations.append(segment_end - segment_start)
            segment += 1
        kinds.append(np.int8(PAUSE))
        durations.append(0.0)
    return np.array(kinds), np.array(durations)
