"""TextGrids, against real Praat."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import find_program, get_shared_path, run_command, write_file
from speakrate.errors import SpeakrateError
from speakrate.formats.textgrid import (
    IntervalTier,
    Point,
    PointTier,
    TextGrid,
    read_interval_tiers,
    read_textgrid,
    write_textgrid,
)
from speakrate.segments import Segment

FRAGMENTS = ["a", " ", '"', "\n", "!", "é", "ʃ", "😀", "item [1]:", "xmin = 3", "<exists>", "-2"]
LABELS = st.lists(st.sampled_from(FRAGMENTS), max_size=4).map("".join)
TIMES = st.floats(1e-7, 99) | st.sampled_from([6.25e-05, 0.1 + 0.2])
ENTRIES = st.dictionaries(TIMES, LABELS, max_size=5)
NAMES = LABELS.filter(lambda name: "\n" not in name)  # Praat cannot read such a name back.
TIERS = st.lists(st.tuples(st.booleans(), NAMES, ENTRIES), min_size=1, max_size=3)
DURATION = 100.0
SAVE_COMMANDS = ["text", "short text", "chronological text", "binary"]
ENCODINGS = ["UTF-8", "UTF-16", "try ISO Latin-1, then UTF-16", "try ASCII, then UTF-16"]
SHORT_FORM = (
    'File type = "ooTextFile"\nObject class = "TextGrid"\n0 2 <exists> 1\n'
    '"IntervalTier" "A" 0 2 2\n0 1 "x"\n1 2 ""\n'
)


def make_tier(is_point_tier, name, entries):
    times = sorted(entries)
    if is_point_tier:
        return PointTier(name, [Point(time, entries[time]) for time in times])
    labels = [*(entries[time] for time in times), ""]
    return IntervalTier(name, list(map(Segment, [0, *times], [*times, DURATION], labels)))


def run_praat(directory, lines):
    script = write_file(directory / "script.praat", "\n".join(lines) + "\n")
    run_command(find_program("praat_nogui"), "--no-pref-files", "--run", script)


@settings(max_examples=12)
@given(TIERS, st.sampled_from(ENCODINGS))
def test_tiers_round_trip_through_every_form_that_praat_saves(tmp_path_factory, tiers, encoding):
    directory = tmp_path_factory.mktemp("praat")
    expected = TextGrid(0, DURATION, [make_tier(*tier) for tier in tiers])
    write_textgrid(directory / "written", DURATION, expected.tiers)
    saves = [f'Save as {form} file: "{form}"' for form in SAVE_COMMANDS]
    preferences = f'Text writing preferences: "{encoding}"'
    run_praat(directory, [preferences, 'Read from file: "written"', *saves])
    for name in ("written", *SAVE_COMMANDS):
        actual = read_textgrid(directory / name)
        assert actual == expected
        assert list(map(type, actual.tiers)) == list(map(type, expected.tiers))


def test_negative_times_and_latin_1_from_praat(tmp_path):
    commands = [
        'Text writing preferences: "try ISO Latin-1, then UTF-16"',
        'Create TextGrid: -2, 1, "words marks", "marks"',
        "Insert boundary: 1, -0.5",
        'Set interval text: 1, 2, "café"',
        'Insert point: 2, -6.25e-05, "p"',
    ]
    run_praat(tmp_path, commands + [f'Save as {form} file: "{form}"' for form in SAVE_COMMANDS])
    assert b"caf\xe9" in (tmp_path / "text").read_bytes()
    for name in SAVE_COMMANDS:
        assert read_textgrid(tmp_path / name).tiers == [
            ("words", [(-2, -0.5, ""), (-0.5, 1, "café")]),
            ("marks", [(-6.25e-05, "p")]),
        ]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n", "\r\n"),
        ("\n", "\r"),
        ("\n", ' ! 3 "comment"\n'),
        ('"ooTextFile"\nObject class = ', '"ooTextFile short"\n'),
        ('0 1 "x"', 'xmin=-0 xmax=2/2 text=" x "'),
        ('0 1 "x"\n1 2 ""', '1 2 ""\n0 1 "x"'),
    ],
)
def test_forms_that_other_programs_write(tmp_path, old, new):
    (tmp_path / "a").write_bytes(SHORT_FORM.replace(old, new).encode())
    assert read_interval_tiers(tmp_path / "a") == [("A", [(0, 1, "x"), (1, 2, "")])]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("0 2 2", "0 2 3", "truncated"),
        ("0 2 2", "0 2 1", "line 6: expected the end"),
        ("0 1 ", "0 1,5 ", "line 5: expected a number"),
        ('"x"', '"say "x" twice"', "line 5"),
        ('"TextGrid"', '"Collection"', "object class is 'Collection'"),
    ],
)
def test_a_malformed_textgrid_is_refused_with_the_cause(tmp_path, old, new, cause):
    with pytest.raises(SpeakrateError, match=cause):
        read_textgrid(write_file(tmp_path / "a", SHORT_FORM.replace(old, new)))


def test_gaps_are_filled_and_overlaps_refused(tmp_path):
    write_textgrid(tmp_path / "a", 3, [("A", [Segment(1, 2, "x"), Segment(2, 2, "empty")])])
    assert read_interval_tiers(tmp_path / "a") == [("A", [(0, 1, ""), (1, 2, "x"), (2, 3, "")])]
    with pytest.raises(ValueError, match="outside"):
        write_textgrid(tmp_path / "a", 3, [("A", [Segment(0, 2, "x"), Segment(1, 3, "y")])])


def test_textgrids_from_other_projects_equal_what_praat_reads(tmp_path):
    paths = sorted(get_shared_path("formats").rglob("*.TextGrid"))
    commands = [
        f'Read from file: "{path}"\nSave as binary file: "{index}"'
        for index, path in enumerate(paths)
    ]
    run_praat(tmp_path, commands)
    assert paths
    for index, path in enumerate(paths):
        expected = read_textgrid(tmp_path / str(index)).tiers
        for actual_tier, expected_tier in zip(read_textgrid(path).tiers, expected, strict=True):
            # Praat adds an unlabelled interval to a tier that has none.
            is_filled = not actual_tier[1] and [entry[-1] for entry in expected_tier[1]] == [""]
            assert actual_tier == expected_tier or is_filled
