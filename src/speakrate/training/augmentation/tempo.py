"""Training clips cut from labelled speech, at another tempo, slurred or spliced."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from speakrate.hmm.classes import ClassSet, Labels
from speakrate.training.augmentation.splicing import Splicer
from speakrate.training.statistics import Example

FRAMES = 400
"""The length of a clip."""

_EDGE_FRAMES = 6
_MIN_PIECE_FRAMES = 40
_MIN_POWER = 1e-12
_GRAIN_FRAMES = 7  # What an overlap-add tempo changer copies unchanged.
_GRAIN_JITTER = 0.7
_GRAIN_CROSSFADE = 0.3

_ISOLATED_WORD_PROBABILITY = 0.12
_DRAWL_PROBABILITY = 0.05
_OVERLAP_ADD_PROBABILITY = 0.22
_WIDE_TEMPO_PROBABILITY = 0.3
_ELASTIC_VOWEL_PROBABILITY = 0.6
_SLUR_PROBABILITY = 0.25
_NEAREST_FRAME_PROBABILITY = 0.3
_PAUSE_GAIN_PROBABILITY = 0.2
_SUSTAINED_VOWEL_PROBABILITY = 0.012
_SUSTAINED_CONSONANT_PROBABILITY = 0.004
_SLOW_SUSTAIN_FACTOR = 6  # Sustained sounds are this much likelier in slow speech.

# Ranges of uniform distributions; a tempo above 1 is faster.
_LEADING_FRAMES = _EDGE_FRAMES, 14
_GAP_FRAMES = 8, 40
_WORD_LEADING_FRAMES = _EDGE_FRAMES, 60
_WORD_GAP_FRAMES = 25, 110
_MAX_PAUSE_FRAMES = 20, 90
_OUTER_PAUSE_FRAMES = 3, 50
_WORD_TEMPO = 0.5, 1.05
_DRAWL_TEMPO = 0.22, 0.6
_OVERLAP_ADD_LOG_TEMPO = -0.9, 0.95
_WIDE_LOG_TEMPO = -0.9, 0.7
_SUSTAINED_VOWEL_LOG_STRETCH = 0.6, 3.6
_SUSTAINED_CONSONANT_LOG_STRETCH = 0.6, 1.2
_SYLLABIC_NASAL_STRETCH = 1.1, 1.9
_NASAL_RELEASE_STRETCH = 0.5, 1.1
_WEAK_VOWEL_LOG_GAIN = -2.3, 0
_SLUR_BLUR_FRAMES = 1, 3
_SLUR_BLUR_SHARE = 0.3, 0.8
_TREMOR_FRAMES = 4, 40  # Between the knots of a sustained sound's fluctuations.
_TREMOR_DEPTH = 0, 0.6  # In log power, and in half-lengths of the source segment.

_USUAL_LOG_TEMPO = 0.1, 0.15  # Mean and standard deviation.
_LOG_DURATION_DEVIATION = 0.12
_VOWEL_ELASTICITY = 1.15  # Speakers change the length of vowels more than that of consonants.
_CONSONANT_ELASTICITY = 0.85
_MIN_SLURRED_WEAK_VOWEL = 0.4
_MIN_SLURRED_CONSONANT = 0.65
_MAX_SLURRED_STRETCH = 1.05
_MIN_SLURRED_FRAMES = 2
_FADE_SMOOTHING_FRAMES = 1.5
_SUSTAINED_LINEAR_SHARE = 0.4  # The middle of the source segment that a sustained sound spans.
_PAUSE_GAINS = 0, 3, 10, 30  # Digital silence, or loud breaths.


@dataclass
class Clip:
    """Mel power, with the network's targets."""

    power: np.ndarray
    units: np.ndarray
    vowels: np.ndarray
    """`(nuclei, 2)`: the start and end frame of each vowel or syllabic nasal."""
    drawled: bool = False
    """Slower than any read speech."""


class _Style(NamedTuple):
    """How one piece of a clip is perturbed."""

    tempo: float
    is_slow: bool
    overlap_add: bool
    slurred: bool


@dataclass(frozen=True)
class TempoPerturber:
    classes: ClassSet
    obstruents: tuple[str, ...]
    weak_vowels: tuple[str, ...]
    nasals: tuple[str, ...] = ()

    def make_clip(
        self,
        random: np.random.Generator,
        draw_example: Callable[[], Example],
        bands: int,
        *,
        perturbed: bool = True,
    ) -> Clip:
        """Pieces of the utterances that `draw_example` returns, with silence between them.

        Unless `perturbed`, each piece is an excerpt with its frames unchanged.
        """
        power = np.zeros((FRAMES, bands), np.float32)
        units = np.full(FRAMES, self.classes.pause_index)
        spans: list[np.ndarray] = []
        isolated = perturbed and random.random() < _ISOLATED_WORD_PROBABILITY
        drawled = perturbed and random.random() < _DRAWL_PROBABILITY
        start = int(random.integers(*(_WORD_LEADING_FRAMES if isolated else _LEADING_FRAMES)))
        while (max_frames := FRAMES - _EDGE_FRAMES - start) > _MIN_PIECE_FRAMES:
            if perturbed:
                style = _sample_style(random, isolated, drawled)
                piece = self._make_piece(random, draw_example(), style, max_frames, isolated)
            else:
                piece = self._cut_excerpt(random, draw_example(), max_frames)
            end = start + len(piece.units)
            power[start:end] = piece.power
            units[start:end] = piece.units
            spans.append(piece.vowels + start)
            start = end + int(random.integers(*(_WORD_GAP_FRAMES if isolated else _GAP_FRAMES)))
        return Clip(power, units, np.concatenate(spans), drawled)

    def _cut_excerpt(self, random: np.random.Generator, example: Example, max_frames: int) -> Clip:
        """At most `max_frames` frames, with no vowel cut and little of the outer pauses."""
        source, labels = example
        frame_units = labels.by_frame
        speech = np.flatnonzero(frame_units != self.classes.pause_index)
        start, stop = 0, len(source)
        if len(speech):
            start = max(speech[0] - random.integers(*_OUTER_PAUSE_FRAMES), start)
            stop = min(speech[-1] + 1 + random.integers(*_OUTER_PAUSE_FRAMES), stop)
        if (excess := stop - start - max_frames) > 0:
            # The overhang draws an utterance's two ends about as often as its middle.
            overhang = max_frames // 2
            start += int(np.clip(random.integers(-overhang, excess + overhang), 0, excess))
            stop = start + max_frames
        is_vowel = np.append(self.classes.is_vowel, False)[labels.units]
        vowels = np.column_stack([labels.bounds[:-1], labels.bounds[1:]])[is_vowel]
        is_inside = (start <= vowels[:, 0]) & (vowels[:, 1] <= stop)
        power = source[start:stop] / (source.sum(axis=1).max() + _MIN_POWER)
        units = frame_units[start:stop]
        for first, last in (vowels[~is_inside] - start).clip(0):
            power[first:last] = 0
            units[first:last] = self.classes.pause_index
        return Clip(power, units, (vowels[is_inside] - start).astype(float))

    def _make_piece(
        self,
        random: np.random.Generator,
        example: Example,
        style: _Style,
        max_frames: int,
        isolated: bool,
    ) -> Clip:
        """At most `max_frames` frames of whole segments."""
        source, labels = example
        splicer = Splicer(labels.units, self.classes, self.obstruents)
        segment_count = max_frames * style.tempo * len(labels.units) / labels.bounds[-1]
        order = splicer.select_segments(random, isolated, int(segment_count))
        order, is_syllabic = splicer.make_nasals_syllabic(
            random, order, self.weak_vowels, self.nasals
        )
        units = labels.units[order]
        is_weak = self.classes.match_names(self.weak_vowels, units)
        is_pause = units == self.classes.pause_index
        style = style._replace(slurred=style.slurred and bool(is_weak.any()))

        lengths = np.diff(labels.bounds)[order]
        stretches = _sample_stretches(random, style, splicer.is_vowel[order], is_weak, lengths)
        stretches *= _sample_syllabic_stretches(random, is_syllabic)
        sustain = _sample_sustain(random, style, splicer.is_vowel[order])
        durations = lengths * stretches * sustain
        durations[is_pause] = np.minimum(durations[is_pause], random.uniform(*_MAX_PAUSE_FRAMES))
        edges = np.append(0, np.cumsum(np.minimum(durations, max_frames - 1)))
        edges = edges[: np.searchsorted(edges, max_frames, side="right")]

        power, segments = _render(random, example, order, edges, style, sustain > 1, is_weak)
        power /= source.sum(axis=1).max() + _MIN_POWER
        if random.random() < _PAUSE_GAIN_PROBABILITY:
            power[is_pause[segments]] *= random.choice(_PAUSE_GAINS)
        nuclei = np.flatnonzero((splicer.is_vowel[order] | is_syllabic)[: len(edges) - 1])
        spans = np.stack([edges[nuclei], edges[nuclei + 1]], axis=1)
        for row, nucleus in enumerate(nuclei if style.overlap_add else ()):
            if len(frames := np.flatnonzero(segments == nucleus)):
                spans[row] = frames[0], frames[-1] + 1
        return Clip(power, units[segments], spans)


def _sample_style(random: np.random.Generator, isolated: bool, drawled: bool) -> _Style:
    if isolated or drawled:
        tempo = random.uniform(*(_DRAWL_TEMPO if drawled else _WORD_TEMPO))
        return _Style(tempo, is_slow=True, overlap_add=False, slurred=False)
    overlap_add = random.random() < _OVERLAP_ADD_PROBABILITY
    if overlap_add:
        log_tempo = random.uniform(*_OVERLAP_ADD_LOG_TEMPO)
    elif random.random() < _WIDE_TEMPO_PROBABILITY:
        log_tempo = random.uniform(*_WIDE_LOG_TEMPO)
    else:
        log_tempo = random.normal(*_USUAL_LOG_TEMPO)
    slurred = random.random() < _SLUR_PROBABILITY
    return _Style(float(np.exp(log_tempo)), False, overlap_add, slurred)


def _sample_stretches(
    random: np.random.Generator,
    style: _Style,
    is_vowel: np.ndarray,
    is_weak: np.ndarray,
    lengths: np.ndarray,
) -> np.ndarray:
    """The factor by which each segment's length changes."""
    stretches = np.exp(random.normal(0, _LOG_DURATION_DEVIATION, len(lengths)))
    if not style.overlap_add and random.random() < _ELASTIC_VOWEL_PROBABILITY:
        stretches /= style.tempo ** np.where(is_vowel, _VOWEL_ELASTICITY, _CONSONANT_ELASTICITY)
    else:
        stretches /= style.tempo
    if style.slurred:
        lowest = np.where(is_vowel, 1, _MIN_SLURRED_CONSONANT)
        lowest[is_weak] = _MIN_SLURRED_WEAK_VOWEL
        floor = np.minimum(_MIN_SLURRED_FRAMES / lengths, 1)
        stretches *= np.maximum(random.uniform(lowest, _MAX_SLURRED_STRETCH), floor)
    return stretches


def _sample_syllabic_stretches(random: np.random.Generator, is_syllabic: np.ndarray) -> np.ndarray:
    """A syllabic nasal is longer than a coda, and the consonant released into it is shorter."""
    stretches = np.ones(len(is_syllabic))
    for index in np.flatnonzero(is_syllabic):
        stretches[index] = random.uniform(*_SYLLABIC_NASAL_STRETCH)
        stretches[index - 1] = random.uniform(*_NASAL_RELEASE_STRETCH)
    return stretches


def _sample_sustain(random: np.random.Generator, style: _Style, is_vowel: np.ndarray) -> np.ndarray:
    """Each segment's extra stretch: 1, except for the few that are sustained."""
    probability = np.where(is_vowel, _SUSTAINED_VOWEL_PROBABILITY, _SUSTAINED_CONSONANT_PROBABILITY)
    if style.is_slow:
        probability *= _SLOW_SUSTAIN_FACTOR
    sustain = np.ones(len(is_vowel))
    for index in np.flatnonzero(random.random(len(is_vowel)) < probability):
        if is_vowel[index]:
            sustain[index] = np.exp(random.uniform(*_SUSTAINED_VOWEL_LOG_STRETCH))
        else:
            sustain[index] = np.exp(random.uniform(*_SUSTAINED_CONSONANT_LOG_STRETCH))
    return sustain


def _render(
    random: np.random.Generator,
    example: Example,
    order: np.ndarray,
    edges: np.ndarray,
    style: _Style,
    is_sustained: np.ndarray,
    is_weak: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Mel power with segment `order[k]` from frame `edges[k]` on, and each frame's `k`."""
    source, labels = example
    times = np.arange(max(int(edges[-1]), 1)) + 0.5
    if style.overlap_add:
        grains = ((times + random.integers(_GRAIN_FRAMES)) // _GRAIN_FRAMES).astype(int)
        times = _map_grain_times(random, times, grains, style.tempo)
    positions = np.interp(times, edges, np.arange(len(edges))).clip(0, len(edges) - 1 - 1e-6)
    segments = positions.astype(int)
    frames, log_gains = _locate_frames(random, labels, order, edges, positions, is_sustained)
    nearest = style.overlap_add or random.random() < _NEAREST_FRAME_PROBABILITY
    log_power = _interpolate_log_power(source, frames.round() if nearest else frames)
    log_power += log_gains[:, None]
    if style.slurred:
        fades = random.uniform(*_WEAK_VOWEL_LOG_GAIN, len(is_weak)) * is_weak
        log_power = _slur(random, log_power, fades[segments], style.tempo)
    power = np.exp(log_power)
    if style.overlap_add:
        joins = 1 + np.flatnonzero(np.diff(grains))
        crossfade = _GRAIN_CROSSFADE * (power[joins] - power[joins - 1])
        power[joins] -= crossfade
        power[joins - 1] += crossfade
    return power, segments


def _map_grain_times(
    random: np.random.Generator, times: np.ndarray, grains: np.ndarray, tempo: float
) -> np.ndarray:
    """Within a grain the source plays at its own speed, and only the grains' spacing changes."""
    middles = np.bincount(grains, times) / np.bincount(grains)
    centres = middles + random.uniform(-_GRAIN_JITTER, _GRAIN_JITTER, len(middles)) / tempo
    return centres[grains] + (times - middles[grains]) / tempo


def _locate_frames(
    random: np.random.Generator,
    labels: Labels,
    order: np.ndarray,
    edges: np.ndarray,
    positions: np.ndarray,
    is_sustained: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Each output frame's fractional source frame and log gain.

    `positions` runs from k to k + 1 through the kth segment. A sustained sound keeps the speed of
    its edges, and between them fluctuates in level and quality as a real one does.
    """
    segments = positions.astype(int)
    lengths = np.diff(labels.bounds)[order[segments]]
    offsets = 2 * (positions % 1) - 1
    log_gains = np.zeros(len(positions), np.float32)
    if is_sustained[segments].any():
        stretches = np.where(is_sustained[segments], np.diff(edges)[segments] / lengths, 1)
        edge_weights = np.abs(offsets) ** np.maximum(stretches - 1, 0)
        offsets *= _SUSTAINED_LINEAR_SHARE + (1 - _SUSTAINED_LINEAR_SHARE) * edge_weights
        offsets += (1 - edge_weights) * _sample_tremor(random, len(offsets)) / 2
        log_gains += (1 - edge_weights) * _sample_tremor(random, len(offsets))
    starts = labels.bounds[order[segments]]
    return starts + (offsets.clip(-1, 1) + 1) / 2 * lengths - 0.5, log_gains


def _sample_tremor(random: np.random.Generator, frame_count: int) -> np.ndarray:
    knots = np.arange(0, frame_count + _TREMOR_FRAMES[1], random.uniform(*_TREMOR_FRAMES))
    values = random.normal(0, random.uniform(*_TREMOR_DEPTH), len(knots))
    return np.interp(np.arange(frame_count), knots, values)


def _interpolate_log_power(source: np.ndarray, frames: np.ndarray) -> np.ndarray:
    lower = np.floor(frames).astype(int)
    weights = (frames - lower).astype(np.float32)[:, None]
    before = np.log(source.take(lower, axis=0, mode="clip") + _MIN_POWER)
    after = np.log(source.take(lower + 1, axis=0, mode="clip") + _MIN_POWER)
    return before + weights * (after - before)


def _slur(
    random: np.random.Generator, log_power: np.ndarray, fades: np.ndarray, tempo: float
) -> np.ndarray:
    """Log power as in casual speech: weak vowels are attenuated, and sounds overlap."""
    smoothed_fades = gaussian_filter1d(fades.astype(np.float32), _FADE_SMOOTHING_FRAMES / tempo)
    log_power = log_power + smoothed_fades[:, None]
    blurred = gaussian_filter1d(log_power, random.uniform(*_SLUR_BLUR_FRAMES) / tempo, axis=0)
    return log_power + random.uniform(*_SLUR_BLUR_SHARE) * (blurred - log_power)
