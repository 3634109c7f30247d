"""Phone units, and labels realigned by a network's scores."""

from itertools import combinations, product
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from speakrate.hmm.classes import IGNORED, Labels, read_class_table
from speakrate.training.phone_units import split_classes
from speakrate.training.realignment import _find_best_starts, realign_labels

BROAD = read_class_table(Path(__file__).parents[2] / "config/classes/broad.yaml")
UNITS = split_classes(BROAD)


def parse_labels(text):
    """From pairs of a phone and its frames."""
    words = text.split()
    units = [UNITS.table.unit_of[phone] for phone in words[::2]]
    return Labels(np.array(units, np.int32), np.cumsum([0, *map(int, words[1::2])]))


def make_logits(text):
    """The logits of a network that is certain of these phones."""
    units = parse_labels(text).by_frame
    classes = np.eye(len(BROAD.classes.names))[UNITS.class_of[units]]
    return 12 * np.hstack([classes, np.eye(UNITS.phone_count)[UNITS.get_phones(units)]])


def test_every_phone_keeps_its_class():
    unit_of = UNITS.table.unit_of
    assert {phone: UNITS.class_of[unit] for phone, unit in unit_of.items()} == BROAD.unit_of
    assert (
        UNITS.phone_count == 2 * 15 + 24 + 1 and unit_of["AA1"] == unit_of["AA2"] != unit_of["AA0"]
    )
    assert UNITS.list_members(["N"]) == ("N", "N M", "N N", "N NG")
    assert UNITS.get_phones(np.array([IGNORED, 0, 6, 7])).tolist() == [IGNORED] * 3 + [0]


@pytest.mark.parametrize(
    "recognised",
    [
        "SIL 30 S 9 IY1 14 M 6 IY0 11 SIL 10",
        "S 9 IY1 14 SIL 30 M 6 IY0 21",  # A pause is deleted, and another inserted.
        "SIL 5 S 3 IY1 3 M 3 IY0 3 SIL 63",
    ],
)
def test_misaligned_labels_move_to_where_the_phones_are_recognised(recognised):
    realigned = realign_labels(
        parse_labels("SIL 3 S 3 IY1 40 M 3 IY0 3 SIL 28"), make_logits(recognised), UNITS
    )
    assert realigned.units.tolist() == parse_labels(recognised).units.tolist()
    assert realigned.bounds.tolist() == parse_labels(recognised).bounds.tolist()


def test_labels_stay_where_the_posteriors_are_flat():
    given = parse_labels("SIL 10 S 20 IY1 20 M 20 IY0 20 SIL 10")
    logits = 0 * make_logits("SIL 100")
    logits[:, BROAD.classes.pause_index] = np.repeat([3, -3, 3], [10, 80, 10])
    realigned = realign_labels(given, logits, UNITS)
    assert realigned.bounds.tolist() == given.bounds.tolist()


def test_a_mispronounced_phone_is_aligned_by_its_class():
    realigned = realign_labels(parse_labels("S 20 IY1 5 M 5"), make_logits("F 6 AA1 17 N 7"), UNITS)
    assert realigned.bounds.tolist() == [0, 6, 23, 30]


def test_an_unknown_word_takes_the_speech_that_is_left():
    recognised = make_logits("S 8 IY1 12 T 10 AA1 20 M 10 SIL 10")
    realigned = realign_labels(parse_labels("S 3 IY1 3 SPN 3 M 3 SIL 58"), recognised, UNITS)
    assert realigned.bounds.tolist() == [0, 8, 20, 50, 60, 70] and realigned.units[2] == IGNORED


def test_a_word_that_the_transcript_lacks_is_not_labelled_as_silence():
    recognised = make_logits("S 8 IY1 12 SIL 40 AA1 20 SIL 40")
    realigned = realign_labels(parse_labels("S 8 IY1 12 SIL 100"), recognised, UNITS)
    assert (realigned.by_frame[60:80] == IGNORED).all()
    assert realigned.by_frame[:20].tolist() == parse_labels("S 8 IY1 12").by_frame.tolist()


@pytest.mark.parametrize("text", ["SIL 20", "S 2 IY1 3"])
def test_labels_that_cannot_be_realigned_are_kept(text):
    given = parse_labels(text)
    assert realign_labels(given, make_logits(text), UNITS) is given


@given(st.integers(0, 10_000), st.integers(1, 3), st.integers(9, 15))
def test_the_best_path_agrees_with_brute_force(seed, phones, frames):
    random = np.random.default_rng(seed)
    scores, entry = random.normal(size=(frames, 2 * phones + 1)), -random.random(2 * phones + 1)

    def score_path(segments, starts):
        units = np.repeat(segments, np.diff([*starts, frames]))
        return scores[np.arange(frames), units].sum() + entry[segments].sum()

    best = max(
        score_path(segments, [0, *cuts])
        for pauses in product([False, True], repeat=phones + 1)
        for segments in [[k for k in range(len(entry)) if k % 2 or pauses[k // 2]]]
        for cuts in combinations(range(3, frames - 2), len(segments) - 1)
        if (np.diff(cuts) >= 3).all()
    )
    starts = _find_best_starts(scores, entry)
    assert score_path(np.flatnonzero(starts >= 0), starts[starts >= 0]) == pytest.approx(best)
