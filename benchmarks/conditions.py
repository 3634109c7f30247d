"""Rate errors on read speech in simulated rooms, babble, noise and packet loss, on the waveform.

usage: python -m benchmarks.conditions LIBRISPEECH_SUBSET [MODEL...]
"""

import sys
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
from scipy.signal import butter, fftconvolve, sosfilt

import speakrate
from benchmarks.praat_method import detect_praat_nuclei
from local import librispeech
from speakrate.asr.lexicon import count_syllables, load_lexicon

SAMPLE_RATE = 16_000
_PRAAT = "Praat method"
_PACKET_SAMPLES = 320
_BABBLE_VOICES = 5


def simulate_conditions(
    random: np.random.Generator, speech: np.ndarray, others: list[np.ndarray]
) -> Iterator[tuple[str, np.ndarray]]:
    def mix_at_snr(sound: np.ndarray, decibels: float) -> np.ndarray:
        return speech + sound[: len(speech)] * speech.std() / sound.std() / 10 ** (decibels / 20)

    def make_tail(rt60: float) -> np.ndarray:
        times = np.arange(int(rt60 * SAMPLE_RATE)) / SAMPLE_RATE
        response = random.normal(size=len(times)) * 1e-3 ** (times / rt60) * (times > 0.015)
        return fftconvolve(speech, response)[: len(speech)]

    indices = random.choice(len(others), _BABBLE_VOICES, replace=False)
    voices = [others[index] / others[index].std() for index in indices]
    babble = [np.resize(np.roll(v, random.integers(len(v))), len(speech)) for v in voices]
    yield "As recorded", speech
    yield "Room: 0.5 s, as loud as the voice", mix_at_snr(make_tail(0.5), 0)
    yield "Hall: 1.5 s, 4 dB down", mix_at_snr(make_tail(1.5), 4)
    yield "Echo: 150 ms, 12 dB down", mix_at_snr(np.pad(speech, (SAMPLE_RATE * 150 // 1000, 0)), 12)
    yield "Five other voices, 15 dB down", mix_at_snr(np.sum(babble, axis=0), 15)
    yield "White noise, as loud as the voice", mix_at_snr(random.normal(size=len(speech)), 0)
    low_pass = butter(1, 400, fs=SAMPLE_RATE, output="sos")
    noise = sosfilt(low_pass, random.normal(size=len(speech)))
    yield "Noise that falls above 400 Hz, 5 dB up", mix_at_snr(noise, -5)
    is_received = random.random(len(speech) // _PACKET_SAMPLES + 1) > 0.1
    yield (
        "A tenth of 20 ms packets lost",
        speech * is_received.repeat(_PACKET_SAMPLES)[: len(speech)],
    )


def _count_nuclei(model: str, samples: np.ndarray) -> int:
    if model == _PRAAT:
        return len(detect_praat_nuclei(samples, SAMPLE_RATE))
    return len(speakrate.estimate(samples, SAMPLE_RATE, model=model)[0].nuclei)


def main(root: str, *models: str) -> None:
    warnings.filterwarnings("ignore", "The loudest and softest part")  # Praat, in loud noise.
    clips = [
        (utterance.speaker, soundfile.read(utterance.audio)[0], count)
        for utterance in librispeech.read(Path(root), {})
        if (count := count_syllables(utterance.text, load_lexicon()))
    ]
    random = np.random.default_rng(0)
    rows = []
    for speaker, speech, reference in clips:
        others = [samples for other, samples, _ in clips if other != speaker]
        for condition, samples in simulate_conditions(random, speech, others):
            for model in [*(models or ["hybrid"]), _PRAAT]:
                count = _count_nuclei(model, samples / np.abs(samples).max())
                rows.append((condition, model, (count - reference) * SAMPLE_RATE / len(speech)))
    errors = pd.DataFrame(rows, columns=["condition", "model", "error"])
    grouped = errors.groupby(["condition", "model"], sort=False)["error"]
    print(f"{len(clips)} sentences, {len({speaker for speaker, *_ in clips})} speakers")
    print(grouped.agg(RMSE=lambda e: (e**2).mean() ** 0.5, bias="mean").round(3).to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])
