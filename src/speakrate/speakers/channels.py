"""Which channels of a recording hold different speakers, and which syllables are theirs."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from speakrate.audio.recording import Channel, Recording
from speakrate.defaults import DEFAULT_MODEL
from speakrate.detectors.detection import Detection, Detector
from speakrate.detectors.registry import get_detector
from speakrate.measures.spans import find_nearest, is_inside
from speakrate.segments import FRAMES_PER_SECOND
from speakrate.speakers.activity import cache_samples, find_distinct_channels
from speakrate.speakers.background import (
    estimate_speech_level,
    find_background,
    measure_nucleus_levels,
)
from speakrate.speakers.levels import MeteredChannel, gather_levels

_CONTRAST_HALF_WINDOW = 6  # Level frames: a syllable with its consonants.
_MAX_STRAY_ERROR = 0.15  # A channel needs one nucleus with a lower error probability than this.
_MIN_OWN_SHARE = 0.03
_ENOUGH_OWN_SYLLABLES = 30
_CLOSE_SPEAKER_DB = 4
_UNUSED_DB = 45


@dataclass(frozen=True)
class Voice:
    """A channel that is taken as one speaker, with only that speaker's speech."""

    channel: Channel
    detection: Detection
    levels: np.ndarray
    background: np.ndarray
    """The times of syllables that were left out as background speech."""


def find_voices(recording: Recording, detector: Detector, index: int | None = None) -> list[Voice]:
    """A voice for each speaker's channel, without crosstalk; or only for channel `index`.

    There is always at least one. Channels are never mixed, so phase cannot matter.
    """
    if recording.channels == 1:
        indices = [0]
    elif index is not None:
        indices = [index]
    else:
        recording = cache_samples(recording)
        indices = find_distinct_channels(recording)
    channels = [MeteredChannel(recording, number, by_band=len(indices) > 1) for number in indices]
    voices = [
        Voice(Channel(recording, c.index), detector.detect(c), c.levels, np.zeros(0))
        for c in channels
    ]
    if len(voices) == 1:
        return voices
    return _separate_speakers(voices, [channel.band_levels for channel in channels])


def find_speaker_channels(recording: Recording) -> list[int]:
    """The index of each speaker's channel, running the default model only if that is in doubt."""
    indices = find_distinct_channels(recording) if recording.channels > 1 else [0]
    if len(indices) == 1:
        return indices
    return [voice.channel.index for voice in find_voices(recording, get_detector(DEFAULT_MODEL))]


def remove_background(voice: Voice, protected: np.ndarray | None = None) -> Voice:
    """The voice without its background speech, except inside the sorted spans `protected`."""
    nuclei = voice.detection.nuclei
    is_background = find_background(nuclei, voice.levels)
    if protected is not None:
        is_background &= ~is_inside(nuclei, protected)
    if not is_background.any():
        return voice
    detection = select_nuclei(voice.detection, ~is_background)
    return replace(voice, detection=detection, background=nuclei[is_background])


def _separate_speakers(voices: list[Voice], band_levels: list[np.ndarray]) -> list[Voice]:
    from speakrate.speakers.crosstalk import Dominance, Microphone, compare_microphones

    @cache
    def compare_pair(first: int, second: int) -> tuple[Dominance, Dominance]:
        return compare_microphones(
            *(Microphone(band_levels[i], voices[i].detection.nuclei) for i in (first, second))
        )

    def compare_with(index: int, others: list[int]) -> list[Dominance]:
        return [
            compare_pair(*sorted((index, other)))[index > other]
            for other in others
            if other != index
        ]

    speakers: list[int] = []
    for index in _rank_by_clarity(voices):
        if all(dominance.has_two_speakers for dominance in compare_with(index, speakers)):
            speakers.append(index)
    for index in speakers[::-1]:
        dominant = [dominance.is_dominant for dominance in compare_with(index, speakers)]
        if dominant and not _has_own_speaker(voices[index], np.all(dominant, axis=0)):
            speakers.remove(index)
    if len(speakers) == 1:
        return [voices[speakers[0]]]
    separated = []
    for index in sorted(speakers):
        is_own = np.all([dominance.is_own for dominance in compare_with(index, speakers)], axis=0)
        detection = select_nuclei(voices[index].detection, is_own)
        separated.append(replace(voices[index], detection=detection))
    return separated


def _rank_by_clarity(voices: list[Voice]) -> list[int]:
    """The voices with speech, the least noisy and reverberant first; else the fullest one."""
    speech_levels = {
        index: estimate_speech_level(measure_nucleus_levels(voice.detection.nuclei, voice.levels))
        for index, voice in enumerate(voices)
        if len(voice.levels) and _has_speech(voice.detection)
    }
    if not speech_levels:
        return [max(range(len(voices)), key=lambda index: len(voices[index].detection.nuclei))]
    lowest = max(speech_levels.values()) - _UNUSED_DB

    def measure_contrast(index: int) -> float:
        voice = voices[index]
        levels = gather_levels(voice.levels, voice.detection.nuclei, _CONTRAST_HALF_WINDOW)
        return float(np.ptp(levels, axis=1).mean())

    audible = [index for index, level in speech_levels.items() if level > lowest]
    return sorted(audible, key=measure_contrast, reverse=True)


def _has_speech(detection: Detection) -> bool:
    """Music and tones give no nuclei, or only doubtful ones."""
    if detection.error_probabilities is None or not len(detection.nuclei):
        return bool(len(detection.nuclei))
    times, errors = detection.error_probabilities
    return bool(errors[find_nearest(detection.nuclei, times)].min() < _MAX_STRAY_ERROR)


def _has_own_speaker(voice: Voice, is_dominant: np.ndarray) -> bool:
    """A room microphone dominates only at a few stray nuclei, no louder than its others."""
    own_count = int(is_dominant.sum())
    if own_count >= min(_MIN_OWN_SHARE * len(is_dominant), _ENOUGH_OWN_SYLLABLES):
        return True
    levels = measure_nucleus_levels(voice.detection.nuclei, voice.levels)
    leak_level = np.median(levels[~is_dominant])
    return own_count > 1 and bool(np.median(levels[is_dominant]) > leak_level + _CLOSE_SPEAKER_DB)


def select_nuclei(detection: Detection, is_kept: np.ndarray) -> Detection:
    """Each segment and each candidate goes with its nearest nucleus."""
    labels = detection.labels
    midpoints = (labels.bounds[:-1] + labels.bounds[1:]) / (2 * FRAMES_PER_SECOND)
    units = labels.units.copy()
    units[~is_kept[find_nearest(midpoints, detection.nuclei)]] = detection.classes.pause_index
    candidates = detection.error_probabilities
    if candidates is not None:
        candidates = candidates.compress(is_kept[find_nearest(candidates[0], detection.nuclei)], 1)
    is_filled_pause = detection.is_filled_pause
    return replace(
        detection,
        nuclei=detection.nuclei[is_kept],
        labels=replace(labels, units=units),
        error_probabilities=candidates,
        is_filled_pause=None if is_filled_pause is None else is_filled_pause[is_kept],
    )
