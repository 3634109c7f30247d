"""Microphones, band limits, codecs and packet loss, simulated on mel power."""

import numpy as np

from speakrate.features.activity import compute_loudness
from speakrate.features.spectrum import Filterbank
from speakrate.training.augmentation.gains import sample_gain_curve, sample_power_ratio

_NARROWBAND_HERTZ = 4000
_RESAMPLED_PROBABILITY = 0.25  # Nothing at all is left above `_NARROWBAND_HERTZ`.
_TELEPHONE_PROBABILITY = 0.3
_LOW_PASS_PROBABILITY = 0.36
_TELEPHONE_HIGH_PASS_PROBABILITY = 0.2
_WIDEBAND_HIGH_PASS_PROBABILITY = 0.15
_LOW_PASS_ORDERS = 16, 40, 80
_HIGH_PASS_ORDERS = 4, 8, 16
_TILT_DEVIATION = 0.5
_COLOURATION_KNOTS = 9
_COMPANDER_PROBABILITY = 0.5
_PACKET_FRAMES = 2, 2, 2, 3, 4, 6
_CONCEALMENT_PROBABILITY = 0.25
_MAX_NARROWBAND_SHARE = 1e-4  # Of the power, above `_EMPTY_HERTZ`.
_EMPTY_HERTZ = 4600
_EXTENSION_REFERENCE_HERTZ = 2400, 3500

# Ranges of uniform distributions.
_TELEPHONE_CUTOFF_HERTZ = 3300, _NARROWBAND_HERTZ
_WIDEBAND_CUTOFF_HERTZ = _NARROWBAND_HERTZ, 7500
_HIGH_PASS_HERTZ = 100, 380
_COLOURATION_DB = 0, 5
_QUANTISATION_EXPONENT = 0, 0.7
_COMPANDER_EXPONENT = -0.4, 0.4
_GATE_DB = -55, -30
_PACKET_LOSS_RATE = 0.02, 0.16
_EXTENSION_EXPONENT = -6, -1


class ChannelSimulator:
    def __init__(self, bank: Filterbank, white: np.ndarray) -> None:
        """`white` is the mel power of white noise of variance 1."""
        self._bank = bank
        self._white = white
        self._hertz = np.fft.rfftfreq(bank.fft_size, 1 / bank.sample_rate) + 1
        self._band_widths = bank.weights.sum(axis=0)
        self._bin_shares = bank.weights / self._band_widths
        self.deemphasis = self._band_widths / white
        """Multiplies mel power into the power before pre-emphasis, in which SNRs are stated."""

    def sample_response(self, random: np.random.Generator) -> np.ndarray:
        """The power gain of each band: a microphone's colouration, and perhaps band limits."""
        response = np.ones(len(self._hertz))
        selector = random.random()  # One draw, so that a telephone gets both of its limits.
        if selector < _LOW_PASS_PROBABILITY:
            is_telephone = selector < _TELEPHONE_PROBABILITY
            cutoffs = _TELEPHONE_CUTOFF_HERTZ if is_telephone else _WIDEBAND_CUTOFF_HERTZ
            order = random.choice(_LOW_PASS_ORDERS)
            response /= 1 + (self._hertz / random.uniform(*cutoffs)) ** order
        if selector < _RESAMPLED_PROBABILITY:
            response[self._hertz >= _NARROWBAND_HERTZ] = 0
        if not _TELEPHONE_HIGH_PASS_PROBABILITY <= selector <= 1 - _WIDEBAND_HIGH_PASS_PROBABILITY:
            order = random.choice(_HIGH_PASS_ORDERS)
            response /= 1 + (random.uniform(*_HIGH_PASS_HERTZ) / self._hertz) ** order
        tilt = (self._bank.centres / 1000) ** random.normal(0, _TILT_DEVIATION)
        decibels = random.uniform(*_COLOURATION_DB)
        colouration = sample_gain_curve(random, len(tilt), _COLOURATION_KNOTS, decibels)
        return (response @ self._bin_shares * tilt * colouration).astype(np.float32)

    def apply_codec(
        self, random: np.random.Generator, power: np.ndarray, noise: np.ndarray
    ) -> np.ndarray:
        """Quantisation, then gain control or a noise gate. `noise` is a ripple of mean 1."""
        power = power * noise ** random.uniform(*_QUANTISATION_EXPONENT)
        if random.random() < _COMPANDER_PROBABILITY:
            loudness = compute_loudness(power)
            level = loudness[:, None] / loudness.max() + 1e-3
            return power * level ** random.uniform(*_COMPANDER_EXPONENT)
        gate = power.max() * sample_power_ratio(random, _GATE_DB)
        return power * power / (power + gate + 1e-20)

    def drop_packets(self, random: np.random.Generator, power: np.ndarray) -> np.ndarray:
        """Random packets become silence, or at times repeat the previous packet."""
        packet_frames = int(random.choice(_PACKET_FRAMES))
        packet_count = len(power) // packet_frames + 4
        is_received = random.random(packet_count) > random.uniform(*_PACKET_LOSS_RATE)
        if random.random() < _CONCEALMENT_PROBABILITY:
            is_lost = ~np.repeat(is_received, packet_frames)[: len(power), None]
            return np.where(is_lost, np.roll(power, packet_frames, axis=0), power)
        packet_samples = packet_frames * self._bank.hop
        mask = np.repeat(is_received, packet_samples)[random.integers(packet_samples) :]
        return self.apply_sample_mask(random, power, mask)

    def apply_sample_mask(
        self, random: np.random.Generator, power: np.ndarray, mask: np.ndarray
    ) -> np.ndarray:
        """Zero the samples where `mask`, which starts with the first frame's window, is False.

        A frame keeps the share of its window that is left. Each edge of a gap is a step, which
        pre-emphasis turns into an impulse with a flat spectrum.
        """
        weights = self._bank.window**2
        windows = np.lib.stride_tricks.sliding_window_view(mask, len(weights))
        windows = windows[:: self._bank.hop][: len(power)]
        kept = windows.astype(np.float32) @ weights / weights.sum()
        edges = (windows[:, 1:] != windows[:, :-1]).astype(np.float32) @ weights[1:]
        variances = power @ self.deemphasis / self._band_widths.sum()
        steps = variances * edges * random.chisquare(1, len(power))
        return (power * kept[:, None] + steps[:, None] * self._band_widths).astype(np.float32)

    def extend_bandwidth(self, random: np.random.Generator, power: np.ndarray) -> np.ndarray:
        """Continue a narrowband utterance's spectrum upwards. Any other is returned unchanged.

        The network would otherwise tie what it learns from telephone calls to their bandwidth.
        """
        centres = self._bank.centres
        totals = power.sum(axis=0)
        if totals[centres > _EMPTY_HERTZ].sum() >= _MAX_NARROWBAND_SHARE * totals.sum():
            return power
        first, last = np.searchsorted(centres, _EXTENSION_REFERENCE_HERTZ)
        density = (power[:, first:last] / self._white[first:last]).mean(axis=1, keepdims=True)
        slope = (centres[last:] / centres[last - 1]) ** random.uniform(*_EXTENSION_EXPONENT)
        ripple = random.gamma(6, 1 / 6, (len(power), len(slope)))
        extended = power.copy()
        extended[:, last:] += density * ripple * (self._white[last:] * slope)
        return extended
