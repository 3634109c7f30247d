"""Forced alignment in any language, from a hybrid model's broad classes and nuclei.

Spelling has vowels that nobody says. Aligning all of them teaches a network to insert syllables in
clusters, and skipping them freely teaches it nothing about weak ones. So the cost of skipping a
vowel depends on its context.
"""

from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from speakrate.detectors.candidates import compute_posteriors, find_candidates
from speakrate.detectors.detection import Detector
from speakrate.detectors.hybrid import HybridRecognizer, run_padded
from speakrate.errors import SpeakrateError
from speakrate.segments import FRAMES_PER_SECOND, SILENCE, UNKNOWN_SPEECH, Segment
from speakrate.training.alignment_graph import START, AlignmentGraph, Frontier
from speakrate.training.ipa import is_vowel
from speakrate.training.phonemizer import Phonemizer, Word

MAX_UTTERANCE_SECONDS = 60.0
"""Memory grows with the square of the duration."""

_CLASS_NAMES = ("V1", "V0", "S", "F", "N", "G", "P")
_V1, _V0, _STOP, _FRICATIVE, _NASAL, _GLIDE, _PAUSE, _UNKNOWN, _NUCLEUS = range(9)
_COLUMN_OF = {
    **dict.fromkeys(("B", "CH", "D", "G", "JH", "K", "P", "T"), _STOP),
    **dict.fromkeys(("DH", "F", "HH", "S", "SH", "TH", "V", "Z", "ZH"), _FRICATIVE),
    **dict.fromkeys(("M", "N", "NG"), _NASAL),
    **dict.fromkeys(("L", "R", "W", "Y"), _GLIDE),
    SILENCE: _PAUSE,
    UNKNOWN_SPEECH: _UNKNOWN,
}
_STATES_PER_PHONE = 3
# The weight with which each expected class (a row) accepts each recognised class (a column).
_CONFUSIONS = np.array(
    [
        [1.0, 0.5, 0.0, 0.0, 0.0, 0.02, 0.0],
        [0.5, 1.0, 0.0, 0.0, 0.0, 0.02, 0.0],
        [0.0, 0.0, 1.0, 0.1, 0.03, 0.03, 0.03],
        [0.0, 0.0, 0.1, 1.0, 0.03, 0.05, 0.01],
        [0.01, 0.01, 0.03, 0.03, 1.0, 0.1, 0.0],
        [0.02, 0.02, 0.05, 0.05, 0.1, 1.0, 0.0],
        [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0],
        [0.3, 0.3, 0.3, 0.3, 0.3, 0.3, 0.0],
    ],
    np.float32,
)
_POSTERIOR_FLOOR = 0.004
_NUCLEUS_POSTERIOR_RANGE = 0.007, 0.97

# Log weights.
_PAUSE_WEIGHT = -4.0
_SKIP_IN_HIATUS = -4.0
_SKIP_UNSTRESSED = -11.0
_SKIP_STRESSED = -15.0
_SKIP_FORCED = -25.0

# An utterance is rejected if its nuclei or its frames contradict the transcript too often.
_CONFIDENT_NUCLEUS = 0.5
_TOLERATED_NUCLEUS_ERRORS = 1.5
_MAX_MISSING_SHARE = 0.4  # Generous, since weak syllables are what the network has to learn.
_MAX_EXTRA_SHARE = 0.2
_MIN_ALIGNED_VOWEL_SHARE = 0.5
_CONTRADICTED_SCORE = np.log(0.012)
_MAX_CONTRADICTED_SHARE = 0.2


@dataclass(frozen=True)
class TranscriptAlignment:
    words: list[Segment]
    phones: list[Segment]
    """Stress-marked ARPAbet. An unknown word is one `SPN`."""
    unknown_words: list[str]
    syllable_count: int
    """The vowels of the transcript, skipped ones included."""


class _Phone(NamedTuple):
    label: str
    word_index: int | None


class TranscriptAligner:
    def __init__(
        self,
        model: Detector,
        language: str | None,
        lexicon: Path | None = None,
        *,
        force_vowels: bool = False,
    ) -> None:
        if not isinstance(model, HybridRecognizer) or model.classes.names != _CLASS_NAMES:
            raise SpeakrateError(
                f"`aligner_model` must be a hybrid model with the classes {' '.join(_CLASS_NAMES)}."
                " Use `hybrid`, or a model trained with config/classes/broad.yaml."
            )
        self.frontend = model.frontend
        self._network = model.network
        self._force_vowels = force_vowels
        self._phonemizer = Phonemizer(language, lexicon)

    def align(self, power: np.ndarray, transcript: str) -> TranscriptAlignment:
        """`power` is `(frames, bands)`, from `frontend.compute_stored_features`."""
        if (seconds := len(power) / FRAMES_PER_SECOND) > MAX_UTTERANCE_SECONDS:
            raise SpeakrateError(
                f"it lasts {seconds:.0f} s, and the limit is {MAX_UTTERANCE_SECONDS:.0f} s. "
                "Divide it into shorter utterances"
            )
        if not power.any():
            raise SpeakrateError("the audio is silent")
        logits = run_padded(self._network, self.frontend.normalise_power(power))
        words = self._phonemizer.phonemize(transcript)
        return align_words(words, logits, force_vowels=self._force_vowels)


def align_words(
    words: list[Word], logits: np.ndarray, *, force_vowels: bool = False
) -> TranscriptAlignment:
    """Align `words` to a network's `(frames, outputs)` logits: seven classes, then the nucleus."""
    if not any(word.pronunciations for word in words):
        raise SpeakrateError("the transcript has no known words")
    if _STATES_PER_PHONE * len(words) > len(logits):
        raise SpeakrateError(f"{len(words)} words do not fit in {len(logits)} frames")
    scores, nucleus_frames = _compute_scores(logits)
    graph, phones, final = _build_graph(words, force_vowels)
    path = graph.find_best_path(scores, final)
    if path is None:
        raise SpeakrateError(f"the transcript's phones do not fit in {len(logits)} frames")
    columns = np.array(graph.columns)[path]
    syllable_count = sum(sum(map(is_vowel, w.pronunciations[0])) for w in words if w.pronunciations)
    _check_agreement(scores, columns, nucleus_frames, syllable_count)

    indices, starts = np.unique(path // _STATES_PER_PHONE, return_index=True)
    aligned = [phones[index] for index in indices]
    bounds = _divide_runs(np.append(starts, len(path)), columns[starts])
    times = (bounds / FRAMES_PER_SECOND).tolist()
    segments = [Segment(times[i], times[i + 1], p.label) for i, p in enumerate(aligned)]
    word_segments = []
    for word_index, group in groupby(range(len(aligned)), lambda i: aligned[i].word_index):
        if word_index is not None:
            members = [segments[index] for index in group]
            word_segments.append(Segment(members[0].start, members[-1].end, words[word_index].text))
    unknown_words = [word.text for word in words if not word.pronunciations]
    return TranscriptAlignment(word_segments, segments, unknown_words, syllable_count)


def _compute_scores(logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`(frames, 9)` log scores, and the frames of the confident nuclei."""
    class_posteriors = softmax(logits[:, : len(_CLASS_NAMES)], axis=1)
    class_scores = np.log(class_posteriors @ _CONFUSIONS.T + _POSTERIOR_FLOOR)
    times, posteriors = find_candidates(
        compute_posteriors(logits, np.arange(len(_CLASS_NAMES)) <= _V0)
    )
    frames = (times * FRAMES_PER_SECOND).astype(int).clip(0, len(logits) - 1)
    # A candidate covers three frames, too few for the nucleus states of two vowels to share it.
    nuclei = np.zeros(len(logits))
    for offset in (-1, 0, 1):
        np.maximum.at(nuclei, (frames + offset).clip(0, len(logits) - 1), posteriors)
    nuclei = nuclei.clip(*_NUCLEUS_POSTERIOR_RANGE)
    nucleus_scores = np.log(nuclei / (1 - nuclei)) + class_scores[:, [_V1, _V0]].max(axis=1)
    return np.column_stack([class_scores, nucleus_scores]), frames[posteriors > _CONFIDENT_NUCLEUS]


def _build_graph(
    words: list[Word], force_vowels: bool
) -> tuple[AlignmentGraph, list[_Phone], Frontier]:
    """State `s` belongs to phone `s // _STATES_PER_PHONE`."""
    graph = AlignmentGraph()
    phones: list[_Phone] = []

    def add_phone(phone: _Phone, frontier: Frontier) -> Frontier:
        phones.append(phone)
        column = _get_column(phone.label)
        middle = _NUCLEUS if is_vowel(phone.label) else column
        frontier = graph.add_state(column, frontier, self_loop=True)
        frontier = graph.add_state(middle, frontier, self_loop=False)
        return graph.add_state(column, frontier, self_loop=True)

    def add_optional_pause(frontier: Frontier, weight: float) -> Frontier:
        return frontier + add_phone(_Phone(SILENCE, None), _add_weight(frontier, weight))

    variants = [word.pronunciations or [(UNKNOWN_SPEECH,)] for word in words]
    frontier = add_optional_pause([(START, 0.0)], 0.0)
    for index, pronunciations in enumerate(variants):
        is_last = index == len(words) - 1
        previous = variants[index - 1][0][-1] if index else SILENCE
        following = SILENCE if is_last else variants[index + 1][0][0]
        word_ends: Frontier = []
        for pronunciation in pronunciations:
            current = frontier
            for position, label in enumerate(pronunciation):
                skipped = []
                if is_vowel(label):
                    weight = _get_skip_weight(pronunciation, position, previous, following)
                    skipped = _add_weight(current, _SKIP_FORCED if force_vowels else weight)
                current = add_phone(_Phone(label, index), current) + skipped
            word_ends += current
        frontier = add_optional_pause(_prune(word_ends), 0.0 if is_last else _PAUSE_WEIGHT)
    return graph, phones, frontier


def _get_column(phone: str) -> int:
    if is_vowel(phone):
        return _V0 if phone.endswith("0") else _V1
    return _COLUMN_OF[phone]


def _get_skip_weight(word: tuple[str, ...], position: int, previous: str, following: str) -> float:
    """For the vowel at `position`. `previous` and `following` are the phones around the word."""
    left, _, right = (previous, *word, following)[position : position + 3]
    if is_vowel(left) or is_vowel(right):
        return _SKIP_IN_HIATUS
    coda = word[position + 1 : position + 3]
    if coda and _get_column(coda[0]) in (_NASAL, _GLIDE) and not is_vowel(coda[-1]):
        return _SKIP_FORCED  # As in "button": the syllable outlasts its vowel.
    return _SKIP_UNSTRESSED if word[position].endswith("0") else _SKIP_STRESSED


def _add_weight(frontier: Frontier, weight: float) -> Frontier:
    return [(state, total + weight) for state, total in frontier]


def _prune(frontier: Frontier) -> Frontier:
    """One arc from each state, and none that skips many vowels in a row."""
    best = dict(sorted(frontier))
    return [arc for arc in best.items() if arc[1] >= _SKIP_FORCED]


def _check_agreement(
    scores: np.ndarray, columns: np.ndarray, nucleus_frames: np.ndarray, syllable_count: int
) -> None:
    if (columns == _UNKNOWN).any():  # Nuclei in unknown words have no vowel to match.
        nucleus_frames = nucleus_frames[columns[nucleus_frames] != _UNKNOWN]
    aligned_frames = np.flatnonzero(columns == _NUCLEUS)
    matched = (np.abs(nucleus_frames[:, None] - aligned_frames) <= 1).any(axis=1).sum()
    missing = syllable_count - matched - _MAX_MISSING_SHARE * syllable_count
    extra = len(nucleus_frames) - matched - _MAX_EXTRA_SHARE * syllable_count
    is_mostly_skipped = len(aligned_frames) < _MIN_ALIGNED_VOWEL_SHARE * syllable_count
    if is_mostly_skipped or max(missing, extra) > _TOLERATED_NUCLEUS_ERRORS:
        raise SpeakrateError(
            f"the transcript has {syllable_count} syllables and the audio {len(nucleus_frames)}, "
            f"of which only {matched} match"
        )
    is_contradicted = scores[np.arange(len(columns)), columns] < _CONTRADICTED_SCORE
    share = is_contradicted.sum() / max((columns != _PAUSE).sum(), 1)
    if share > _MAX_CONTRADICTED_SHARE:
        raise SpeakrateError(f"the audio contradicts the transcript in {share:.0%} of the speech")


def _divide_runs(bounds: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Adjacent phones of one class share their frames equally: the scores cannot separate them."""
    is_class_boundary = np.concatenate([[True], np.diff(columns) != 0, [True]])
    indices = np.flatnonzero(is_class_boundary)
    return np.interp(np.arange(len(bounds)), indices, bounds[indices]).round()
