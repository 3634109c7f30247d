"""Readers of other aligners' files."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import get_shared_path, write_file
from speakrate import SpeakrateError
from speakrate.formats.alignments import ImportedAlignments, read_alignment_file
from speakrate.formats.ctm import StoredCtm, read_ctm, write_ctm
from speakrate.formats.datadir import Utterance
from speakrate.formats.mlf import read_mlf, write_mlf
from speakrate.formats.textgrid import write_textgrid
from speakrate.segments import Segment

PHONES = [Segment(0, 0.1, "SIL"), Segment(0.1, 0.2, "HH"), Segment(0.2, 0.5, "AY1")]
EQUIVALENT_FILES = {
    "a.TextGrid": 'File type = "ooTextFile short"\n"TextGrid"\n\n0\n0.5\n<exists>\n1\n'
    '"IntervalTier"\n"phone"\n0\n0.5\n3\n0\n0.1\n"sp"\n0.1\n0.2\n"HH"\n'
    '0.2\n0.5\n"AY1"\n',
    "a.mlf": '#!MLF!#\n"*/a.rec"\n0 1000000 sil -1.0\n1000000 2000000 sil-hh+ay1 -2.5 HI\n'
    "2000000 5000000 AY1\n5000000 5000000 sp\n.\n",
    "a.ctm": "a 1 0.00 0.10 SIL\na 1 0.10 0.10 HH_B\na 1 0.20 0.30 AY1_E 0.9\n",
}


@pytest.mark.parametrize("name", EQUIVALENT_FILES)
def test_each_format_gives_the_same_phones(tmp_path, name):
    phones, words = read_alignment_file(write_file(tmp_path / name, EQUIVALENT_FILES[name]))["a"][
        ""
    ]
    assert phones == PHONES
    assert words is None if name == "a.TextGrid" else [word[:2] for word in words] == [(0.1, 0.5)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_speakers_tier_is_cropped_to_the_utterance(tmp_path, encoding):
    path = tmp_path / "talk.TextGrid"
    tiers = [("Zoë B - phone", PHONES[1:]), ("Al - phones", [Segment(0.6, 0.9, "spn")])]
    write_textgrid(path, 1, tiers)
    path.write_text(path.read_text(encoding="utf-8"), encoding=encoding, newline="\r\n")
    imported = ImportedAlignments(tmp_path)
    phones = imported.find_alignment(Utterance("x", "Al", "talk.wav", span=(0.5, 1))).phones
    assert [(round(start, 6), round(end, 6), label) for start, end, label in phones] == [
        (0, 0.1, "SIL"),
        (0.1, 0.4, "SPN"),
        (0.4, 0.5, "SIL"),
    ]
    with pytest.raises(SpeakrateError, match="Zoë B, Al"):
        imported.find_alignment(Utterance("x", "Cy", "talk.wav"))


def test_a_ctm_channel_is_matched_to_the_utterances_channel(tmp_path):
    write_file(tmp_path / "phones.ctm", "call A 0 0.1 AA1\ncall B 0 0.2 IY1\n")
    write_file(tmp_path / "words.ctm", "call A 0 0.3 hello\ncall B 0 0.3 there\n")
    utterance = Utterance("x", "Al", "call.wav", channel=1)
    assert ImportedAlignments(tmp_path).find_alignment(utterance).phones == [(0, 0.2, "IY1")]


@pytest.mark.parametrize(
    ("labels", "duration", "has_phones"),
    [
        ("k ae t", 0.3, True),
        ("t͡ʃ a: kʰ aI", 0.1, True),
        ("zh ang1 x iao3", 0.08, True),
        ("17 4 102", 0.1, True),
        ("it is a cat on the mat", 0.2, False),
        ("THE CAT SAT", 0.1, False),
        ("我 们 是", 0.1, False),
    ],
)
def test_word_ctm_is_told_from_phone_ctm(tmp_path, labels, duration, has_phones):
    lines = [f"a 1 {i * duration} {duration} {label}\n" for i, label in enumerate(labels.split())]
    phones, words = read_alignment_file(write_file(tmp_path / "a.ctm", "".join(lines)))["a"][""]
    assert len(phones if has_phones else words) == len(lines)
    assert not (words if has_phones else phones)


def test_other_projects_files():
    fave = read_alignment_file(get_shared_path("formats/textgrid/fave/fave_test.TextGrid"))
    phones = fave["fave_test"]["Gary Salvi"].phones
    assert [phone.label for phone in phones[:4]] == ["AE", "S", "P", "ER"]
    with pytest.raises(SpeakrateError, match="has no times"):
        read_mlf(get_shared_path("formats/htk/voxforge/howto/interim_files/aligned.mlf"))


@given(st.lists(st.tuples(st.integers(1, 500), st.sampled_from(["AA1", "S", "ʃ"])), min_size=1))
def test_ctm_and_mlf_round_trips(tmp_path_factory, phones):
    edges = np.cumsum([0, *(length for length, _ in phones)]) / 1000
    segments = [Segment(edges[i], edges[i + 1], label) for i, (_, label) in enumerate(phones)]
    path = tmp_path_factory.mktemp("round_trip") / "file"
    for writer, reader in ((write_ctm, read_ctm), (write_mlf, read_mlf)):
        writer(path, [("a.b", segments)])
        assert reader(path) == {"a.b": segments}
    write_ctm(path, [("é", segments), ("none", []), ("a", segments[:1])])
    assert dict(StoredCtm(path)) == read_ctm(path)
