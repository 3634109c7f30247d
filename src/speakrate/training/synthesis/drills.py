"""Clinical speech tasks from a source-filter model: repeated syllables and sustained vowels."""

import numpy as np
from scipy import signal

from speakrate.segments import Segment
from speakrate.training.synthesis.sounds import RATE

_FORMANTS = {
    "AA1": (730, 1090, 2440),
    "AH1": (640, 1190, 2390),
    "AE1": (660, 1720, 2410),
    "EH1": (530, 1840, 2480),
    "IY1": (280, 2290, 3010),
    "AO1": (520, 850, 2410),
    "UW1": (310, 870, 2240),
}
_BURST_BANDS = {"P": (400, 1500), "T": (3000, 6500), "K": (1400, 3000)}


def make_drill(random: np.random.Generator) -> tuple[np.ndarray, list[Segment]]:
    """About four seconds of one task by one voice, with its phones."""
    vowel = str(random.choice([*_FORMANTS, "AA1", "AA1", "AH1"]))
    formants = np.array([*_FORMANTS[vowel], 3500, 4500]) * random.uniform(0.88, 1.25)
    formants *= random.uniform(0.92, 1.08, 5)
    pitch = np.exp(random.uniform(np.log(80), np.log(300)))
    voice_seed = random.integers(1 << 30)
    sustained = random.random() < 0.35
    period = random.uniform(0.6, 4) if sustained else 1 / random.uniform(1.5, 9)
    stops = ["P", "T", "K"] if random.random() < 0.6 else [str(random.choice(list(_BURST_BANDS)))]
    vowel_share = random.uniform(0.4, 0.75)
    burst_level = 10 ** random.uniform(-1.7, -0.2)
    pieces = [np.zeros(RATE // 5)]
    phones = []
    start = 0.2
    for index in range(max(int(4 / period), 1)):
        length = int(RATE * period * random.uniform(0.95, 1.05))
        voiced = int(length * vowel_share)
        stop = stops[index % len(stops)]
        consonant = np.zeros(length - voiced)
        if not sustained:
            size = min(int(RATE * random.uniform(0.008, 0.04)), len(consonant))
            band = signal.butter(2, _BURST_BANDS[stop], "band", fs=RATE)
            burst = signal.lfilter(*band, random.normal(size=size))
            consonant[-size:] = burst_level * burst / burst.std() * np.linspace(1, 0.3, size)
        pieces += [
            consonant,
            _synthesise_vowel(np.random.default_rng(voice_seed), random, formants, pitch, voiced),
        ]
        onset = start + len(consonant) / RATE
        end = start + length / RATE
        if not sustained:
            phones.append(Segment(max(start, onset - 0.1), onset, stop))
        phones.append(Segment(onset, end, vowel))
        start = end
    samples = np.concatenate([*pieces, np.zeros(RATE // 5)])
    return (0.5 * samples / np.abs(samples).max()).astype(np.float32), phones


def _synthesise_vowel(
    voice: np.random.Generator,
    random: np.random.Generator,
    formants: np.ndarray,
    pitch: float,
    length: int,
) -> np.ndarray:
    """`voice` draws what a speaker keeps the same, and `random` what differs each time."""
    times = np.arange(length) / RATE

    def sample_drift(depth: float) -> np.ndarray:
        knots = random.normal(0, depth * voice.choice([0, 0.3, 1]), int(times[-1] * 8) + 2)
        return np.exp(np.interp(times * 8, np.arange(len(knots)), knots))

    contour = pitch * sample_drift(0.03) * (1 - voice.choice([0, 0.1]) * times / times[-1])
    contour *= 1 + voice.choice([0, 0, 0.02]) * np.sin(2 * np.pi * 5.5 * times)
    source = np.diff(np.floor(np.cumsum(contour / RATE)), prepend=-1)
    source = source - source.mean() + random.normal(0, voice.choice([0, 0.005, 0.03]), length)
    source = signal.lfilter([1], [1, -voice.uniform(0, 0.95)], source)
    for formant in formants[: voice.integers(3, 6)]:
        radius = np.exp(-np.pi * (voice.uniform(50, 130) + 0.02 * formant) / RATE)
        poles = [1, -2 * radius * np.cos(2 * np.pi * formant / RATE), radius**2]
        source = signal.lfilter([sum(poles)], poles, source)
    ramps = min(voice.choice([0.02, 0.05, 0.1, 0.25]) / times[-1], 1)
    return source / source.std() * sample_drift(0.15) * signal.windows.tukey(length, ramps)
