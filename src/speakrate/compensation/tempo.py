"""Frame rate normalisation by a blind rate."""

import numpy as np

from speakrate.segments import FRAMES_PER_SECOND

_MAX_FRAME_RATE = 140


def compute_frame_rate(rate: float, normal_rate: float, strength: float) -> int:
    """More frames for faster speech; at `strength` 1, the same number for every syllable."""
    frame_rate = FRAMES_PER_SECOND * (rate / normal_rate) ** strength
    return round(np.clip(frame_rate, FRAMES_PER_SECOND, _MAX_FRAME_RATE))
