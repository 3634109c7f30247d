"""de Jong & Wempe's (2009) syllable nuclei method, from its description, on Praat's own engine."""

import sys
from pathlib import Path

import numpy as np
import parselmouth
import soundfile
from parselmouth.praat import call

SILENCE_DB = -25.0
DIP_DB = 2.0
PAUSE_SECONDS = 0.3


def detect_praat_nuclei(samples: np.ndarray, sample_rate: int) -> list[float]:
    """Voiced intensity peaks, in sounding intervals, that a dip separates from the next peak."""
    sound = parselmouth.Sound(samples.astype(np.float64), sample_rate)
    intensity = sound.to_intensity(50)
    levels = intensity.values[0]
    times = intensity.xs()
    threshold = max(np.quantile(levels, 0.99) + SILENCE_DB, levels.min())
    grid = call(
        intensity, "To TextGrid (silences)", threshold - levels.max(), PAUSE_SECONDS, 0.1, "", "on"
    )
    pitch = sound.to_pitch_ac(0.02, 30, 4, False, 0.03, 0.25, 0.01, 0.35, 0.25, 450)
    interior = levels[1:-1]
    peaks = 1 + np.flatnonzero(
        (interior > levels[:-2]) & (interior >= levels[2:]) & (interior > threshold)
    )
    nuclei = []
    for peak, next_peak in zip(peaks, [*peaks[1:], len(levels)], strict=False):
        time = float(times[peak])
        if levels[peak] - levels[peak:next_peak].min() > DIP_DB:
            interval = call(grid, "Get interval at time", 1, time)
            sounding = call(grid, "Get label of interval", 1, interval)
            if sounding and not np.isnan(pitch.get_value_at_time(time)):
                nuclei.append(time)
    return nuclei


if __name__ == "__main__":  # Counts the syllables of each file in a Kaldi data directory.
    for line in Path(sys.argv[1], "wav.scp").read_text(encoding="utf-8").splitlines():
        key, path = line.split(maxsplit=1)
        print(key, len(detect_praat_nuclei(*soundfile.read(path))))
