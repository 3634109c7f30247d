"""Sounds that hold no syllables: noise, tones, clicks, noise bursts, music and laughter."""

import numpy as np
from scipy import signal

RATE = 16000


def make_sound(random: np.random.Generator, seconds: float) -> np.ndarray:
    """One kind of sound, picked at random."""
    kinds = [make_noise] * 5 + [make_beeps, make_music, make_laughter] * 2
    kinds += [make_clicks, make_noise_bursts, make_sweeps]
    samples = kinds[random.integers(len(kinds))](random, round(seconds * RATE))
    return (0.5 * samples / (np.abs(samples).max() + 1e-9)).astype(np.float32)


def make_noise(random: np.random.Generator, length: int) -> np.ndarray:
    """Steady noise of some colour, at times with mains hum."""
    hertz = np.fft.rfftfreq(length, 1 / RATE) + 20
    ripple = np.interp(np.log(hertz), np.linspace(3, 9, 10), random.normal(0, 0.7, 10))
    shape = hertz ** random.uniform(-1.2, 0.3) * np.exp(ripple * random.integers(2))
    samples = np.fft.irfft(np.fft.rfft(random.normal(size=length)) * shape, length)
    if random.random() < 0.3:
        hum = _make_tone(random, np.full(length, random.choice([50, 60, 100, 120])))
        samples += hum * samples.std() * 10 ** random.uniform(-0.5, 1.5)
    return samples


def make_beeps(random: np.random.Generator, length: int) -> np.ndarray:
    """Single and dual tones, as alarms and telephones make them."""
    samples = np.zeros(length)
    start = int(random.integers(RATE // 4))
    on, off = (RATE * 10 ** random.uniform([-1.3, -1.3], [0.2, 0])).astype(int)
    repeats = random.random() < 0.6
    voices = random.choice([1, 1, 2])
    seed = random.integers(1 << 30)
    while start < length:
        generator = np.random.default_rng(seed) if repeats else random
        pitches = np.exp(generator.uniform(np.log(100), np.log(3500), voices))
        beep = sum(_make_tone(generator, np.full(on, pitch)) for pitch in pitches)
        _add_at(
            samples, start, beep * signal.windows.tukey(on, generator.choice([0, 0, 0.1, 0.5, 1]))
        )
        start += on + off
    return samples


def make_sweeps(random: np.random.Generator, length: int) -> np.ndarray:
    """Sirens, whistles, and tones whose loudness pulses."""
    times = np.arange(length) / RATE
    modulation = signal.sawtooth(
        2 * np.pi * random.uniform(0.1, 5) * times, random.choice([0.5, 1])
    )
    pitch = np.exp(random.uniform(np.log(200), np.log(2500)) + random.uniform(0, 0.8) * modulation)
    pulse = 1 + random.choice([0, 0.5, 1]) * np.sin(2 * np.pi * random.uniform(1, 8) * times)
    return _make_tone(random, pitch, pure=0.8) * pulse


def make_clicks(random: np.random.Generator, length: int) -> np.ndarray:
    """Ticks, knocks and claps."""
    samples = np.zeros(length)
    start = 0
    gap = RATE * random.uniform(0.08, 0.8)
    decay = RATE * 10 ** random.uniform(-4, -1.5)
    while (start := start + int(gap * random.uniform(0.6, 1.4))) < length:
        click = make_noise(random, 2048) * np.exp(-np.arange(2048) / decay)
        _add_at(samples, start, click / np.abs(click).max() * random.uniform(0.3, 1))
    return samples


def make_noise_bursts(random: np.random.Generator, length: int) -> np.ndarray:
    """Bursts of filtered noise, like breaths or rustling."""
    samples = np.zeros(length)
    start = 0
    while start < length:
        size = int(RATE * random.uniform(0.15, 1.2))
        low = np.exp(random.uniform(4.5, 7.6))
        band = signal.butter(2, [low, min(low * random.uniform(2, 12), 7500)], "band", fs=RATE)
        burst = signal.lfilter(*band, random.normal(size=size))
        _add_at(samples, start, burst * signal.windows.tukey(size, random.uniform(0, 1)))
        start += size + int(RATE * random.uniform(0.1, 1))
    return samples


def make_music(random: np.random.Generator, length: int) -> np.ndarray:
    """Up to four instruments, plucked or held, on one beat, at times with drums."""
    samples = np.zeros(length)
    beat = int(RATE * random.uniform(0.11, 0.4))
    for _ in range(random.integers(1, 5)):
        timbre = random.integers(1 << 30)
        centre = random.integers(40, 80)
        start = 0
        attack, decay = 10 ** random.uniform([-2.7, -1], [-1, 0.7])
        vibrato = random.choice([0, 0, 0.01])
        gain = random.uniform(0.3, 1)
        while start < length:
            size = beat * random.choice([1, 1, 2, 2, 4])
            times = np.arange(int(size * random.uniform(0.6, 1.3))) / RATE
            pitch = 440 * 2 ** ((centre + random.integers(-7, 8) - 69) / 12)
            note = _make_tone(
                np.random.default_rng(timbre), pitch * (1 + vibrato * np.sin(35 * times)), 0.1
            )
            envelope = np.minimum(times / attack, 1) * np.exp(-times / decay)
            _add_at(samples, start, gain * note * envelope * np.minimum(times[::-1] / 0.02, 1))
            start += size
    if random.random() < 0.5:
        samples += make_clicks(random, length) * random.uniform(0.5, 3)
    if random.random() < 0.35:  # An overdriven amplifier.
        samples = np.tanh(samples / samples.std() * random.uniform(1, 6))
    return samples


def make_laughter(random: np.random.Generator, length: int) -> np.ndarray:
    """Bouts of short, breathy pulses that fade, through a fixed vocal tract."""
    source = np.zeros(length)
    start = random.integers(RATE // 4)
    voicing = random.choice([0, 0.5, 2, 6])
    pitch = random.uniform(180, 480)
    while start < length:
        period = RATE / random.uniform(4, 6.5)
        fade = random.uniform(0.65, 0.95)
        for index in range(random.integers(2, 7)):
            size = int(RATE * random.uniform(0.04, 0.09))
            contour = (
                pitch * random.uniform(0.8, 1.2) * np.linspace(1, random.uniform(0.7, 1), size)
            )
            pulse = voicing * random.random() * _make_tone(random, contour, 0) + random.normal(
                size=size
            )
            exhale = random.normal(size=int(period)) * random.uniform(0.02, 0.25)
            exhale[:size] += pulse * signal.windows.tukey(size, 0.8)
            _add_at(source, int(start), fade**index * exhale)
            start += int(period * random.uniform(0.9, 1.15))
        start += int(RATE * random.uniform(0.3, 1))
    formants = random.uniform([550, 1150, 2300, 3400], [1000, 1800, 3000, 4200])
    bands = (
        signal.iirpeak(formant, formant / random.uniform(120, 350), RATE) for formant in formants
    )
    return np.sum(
        [signal.lfilter(*band, source) * random.uniform(0.3, 1) for band in bands], axis=0
    )


def _make_tone(random: np.random.Generator, pitch: np.ndarray, pure: float = 0.6) -> np.ndarray:
    """A sine, with probability `pure`; else a wave with a random series of harmonics."""
    numbers = np.arange(1, 41)
    strengths = numbers ** -random.uniform(0.7, 2.5) * np.exp(
        random.normal(0, 0.6, 40) * random.integers(2)
    )
    strengths[1::2] *= random.choice([0, 1, 1])
    strengths[1:] *= (random.random() > pure) * (numbers[1:] * pitch.max() < RATE / 2)
    cycle = np.fft.irfft(np.append(0, -1j * strengths), 2048)
    phase = np.cumsum(pitch / RATE) % 1 * 2048
    return np.interp(phase, np.arange(2049), np.append(cycle, cycle[0])) / cycle.std()


def _add_at(samples: np.ndarray, start: int, sound: np.ndarray) -> None:
    samples[start : start + len(sound)] += sound[: max(len(samples) - start, 0)]
