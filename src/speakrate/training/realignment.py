"""Aligns an utterance's phones again, with the network that is being trained.

A forced aligner often misaligns children's, accented and noisy speech. A network trained on
those labels learns to delete clear syllables, and to insert others in silence.
"""

import numpy as np
from scipy.special import softmax

from speakrate.hmm.classes import IGNORED, Labels
from speakrate.kernel import kernel
from speakrate.training.phone_units import PhoneUnits

_MIN_FRAMES = 3
_NEW_PAUSE_WEIGHT = -12.0  # The log probability of a pause where the labels had none.
_SUBSTITUTION_PROBABILITY = 0.2  # Of a phone by any other of its class.
_PHONE_SCALE = 0.35  # The network is more accurate on classes than on phones.
# The given labels keep this probability, so they stay where the posteriors are flat.
_GIVEN_LABEL_FLOOR = 0.05
_UNKNOWN_PHONE_PROBABILITY = 0.1
_POSTERIOR_FLOOR = 1e-5
_CONTRADICTION_POSTERIOR = 0.05
_MAX_CONTRADICTED_FRAMES = 11


def realign_labels(labels: Labels, logits: np.ndarray, units: PhoneUnits) -> Labels:
    """The same phones at the times that `logits` favour: class scores, then phone scores.

    Pauses may be inserted and deleted. A segment that the network contradicts, such as a pause
    that holds a repeated word, becomes `IGNORED`.
    """
    count = len(units.broad.names)
    pause = units.broad.pause_index
    classes = softmax(logits[:, :count], axis=1)
    phones = softmax(logits[:, count : count + units.phone_count], axis=1)
    spoken = np.flatnonzero(labels.units != pause)
    if not len(spoken) or len(logits) < _MIN_FRAMES * len(spoken):
        return labels
    sequence = np.full(2 * len(spoken) + 1, pause, np.int32)
    sequence[1::2] = labels.units[spoken]
    entry = np.zeros(len(sequence))
    entry[2:-1:2] = np.where(np.diff(spoken) > 1, 0, _NEW_PAUSE_WEIGHT)
    scores = _compute_unit_scores(classes, phones, units).take(sequence, axis=1)
    is_spoken = labels.units != pause
    given = np.repeat(2 * np.cumsum(is_spoken) - is_spoken, np.diff(labels.bounds))
    on_path = np.arange(len(scores)), given
    scores[on_path] = np.logaddexp(scores[on_path], np.log(_GIVEN_LABEL_FLOOR))
    starts = _find_best_starts(scores, entry)
    present = starts >= 0
    realigned = Labels(sequence[present], np.append(starts[present], len(logits)).astype(np.int32))
    is_reliable = _count_contradicted_frames(realigned, classes, units) <= _MAX_CONTRADICTED_FRAMES
    return Labels(
        np.where(is_reliable, realigned.units, IGNORED).astype(np.int32), realigned.bounds
    )


def _compute_unit_scores(classes: np.ndarray, phones: np.ndarray, units: PhoneUnits) -> np.ndarray:
    """`(frames, units + 1)` log probabilities. The last is of unknown speech."""
    class_of = units.class_of[classes.shape[1] : -1]
    is_same_class = (class_of[:, None] == class_of).astype(np.float32)
    within_class = (1 - _SUBSTITUTION_PROBABILITY) * phones / (phones @ is_same_class + 1e-9)
    by_phone = (
        classes[:, class_of]
        * (within_class + _SUBSTITUTION_PROBABILITY / is_same_class.sum(axis=0)) ** _PHONE_SCALE
    )
    unknown = _UNKNOWN_PHONE_PROBABILITY * (1 - classes[:, [units.broad.pause_index]])
    return np.log(np.hstack([classes, by_phone, unknown]) + _POSTERIOR_FLOOR)


def _count_contradicted_frames(
    labels: Labels, classes: np.ndarray, units: PhoneUnits
) -> np.ndarray:
    """By segment, the frames whose posteriors favour another kind: consonant, vowel or pause."""
    kind = units.broad.is_vowel.astype(int)
    kind[units.broad.pause_index] = 2
    same_kind = kind[units.class_of[labels.by_frame], None] == kind
    return np.add.reduceat(
        (classes * same_kind).sum(axis=1) < _CONTRADICTION_POSTERIOR, labels.bounds[:-1]
    )


@kernel
def _find_best_starts(scores: np.ndarray, entry: np.ndarray) -> np.ndarray:
    """Each segment's first frame on the best path. Even ones may be skipped, and then give -1."""
    frames, count = scores.shape
    # `best[t, k]`: segment k ends just before frame t. `backpointers`: the distance to its
    # predecessor, if it began `_MIN_FRAMES` earlier, and otherwise zero.
    history_length = _MIN_FRAMES + 1
    best = np.full((history_length, count), -np.inf)
    backpointers = np.zeros((frames + 1, count), np.int8)
    for t in range(_MIN_FRAMES, frames + 1):
        entry_scores = scores[t - _MIN_FRAMES : t].sum(axis=0)
        current = best[t % history_length]
        previous = best[(t - 1) % history_length]
        earlier = best[(t + 1) % history_length]
        for k in range(count):
            step = 2 if k % 2 and k > 1 and earlier[k - 2] > earlier[k - 1] else 1
            before = earlier[k - step] if k else -np.inf
            if t == _MIN_FRAMES and k < 2:
                before = 0.0
            enter = before + entry[k] + entry_scores[k]
            stay = previous[k] + scores[t - 1, k]
            current[k] = max(enter, stay)
            backpointers[t, k] = step if enter > stay else 0
    starts = np.full(count, -1)
    t = frames
    k = count - 2 + np.argmax(best[frames % history_length, -2:])
    while t:
        back = backpointers[t, k]
        t -= _MIN_FRAMES if back else 1
        starts[k] = t
        k -= back
    return starts
