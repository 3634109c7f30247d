"""Files of turns: every format gives the same intervals, and each goes to its own recording."""

import json
from pathlib import Path

import numpy as np
import pytest

from helpers import write_file
from speakrate.errors import SpeakrateError
from speakrate.estimation.inputs import attach_intervals, find_sources
from speakrate.formats.tables import read_rows
from speakrate.formats.textgrid import write_textgrid
from speakrate.formats.turns import read_turns
from speakrate.segments import Segment

EXPECTED = [(1.25, 3.5, "Ann", "good morning"), (61.0, 64.125, "Ben", "hello")]
EAF = """<?xml version="1.0" encoding="UTF-8"?>
<ANNOTATION_DOCUMENT><HEADER/><TIME_ORDER>
<TIME_SLOT TIME_SLOT_ID="t1" TIME_VALUE="1250"/><TIME_SLOT TIME_SLOT_ID="t2"/>
<TIME_SLOT TIME_SLOT_ID="t3" TIME_VALUE="3500"/><TIME_SLOT TIME_SLOT_ID="t4" TIME_VALUE="61000"/>
<TIME_SLOT TIME_SLOT_ID="t5" TIME_VALUE="64125"/></TIME_ORDER>
<TIER TIER_ID="tx@A" PARTICIPANT="Ann">
<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a1" TIME_SLOT_REF1="t1" TIME_SLOT_REF2="t2">
<ANNOTATION_VALUE>good</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION>
<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a2" TIME_SLOT_REF1="t2" TIME_SLOT_REF2="t3">
<ANNOTATION_VALUE>morning</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION></TIER>
<TIER TIER_ID="tx@B" PARTICIPANT="Ben">
<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a3" TIME_SLOT_REF1="t4" TIME_SLOT_REF2="t5">
<ANNOTATION_VALUE>hello</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION></TIER>
<TIER TIER_ID="ft@B" PARTICIPANT="Ben" PARENT_REF="tx@B">
<ANNOTATION><REF_ANNOTATION ANNOTATION_ID="a4" ANNOTATION_REF="a3">
<ANNOTATION_VALUE>salut</ANNOTATION_VALUE></REF_ANNOTATION></ANNOTATION></TIER>
</ANNOTATION_DOCUMENT>"""
SEGMENTS = [{"start": a, "end": b, "speaker": c, "text": f" {d}"} for a, b, c, d in EXPECTED]
FILES = {
    "zoom.vtt": "WEBVTT\n\n1\n00:00:01.250 --> 00:00:03.500\nAnn: good morning\n\n"
    "2\n00:01:01.000 --> 00:01:04.125\nBen: hello\n",
    "teams.vtt": "WEBVTT\n\nNOTE a comment\n\n5f1c/12-0\n00:01.250 --> 00:03.500 align:start\n"
    "<v Ann>good\n<i>morning</i></v>\n\n00:10.000 --> 00:20.000\n[Music]\n\n"
    "5f1c/13-0\n01:01.000 --> 01:04.125\n<v.loud Ben>hello</v>\n",
    "old_teams.vtt": "WEBVTT\n\n0:0:1.250 --> 0:0:3.500\n<v Ann>good morning</v>\n\n"
    "0:1:1.0 --> 0:1:4.125\n<v Ben>hello</v>\n",
    "whisperx.srt": "1\n00:00:01,250 --> 00:00:03,500\n[Ann]: good morning\n\n"
    "2\n00:01:01,000 --> 00:01:04,125\n[Ben]: hello\n",
    "whisperx.json": json.dumps({"segments": SEGMENTS}),
    "whisperx.tsv": "start\tend\ttext\n1250\t3500\t[Ann]: good morning\n"
    "61000\t64125\t[Ben]: hello\n",
    "a.eaf": EAF,
    "elan.txt": "tx@A\tAnn\t00:00:01.250\t1.25\t00:00:03.500\t3.5\t00:00:02.250\t2.25\t"
    "good morning\ntx@B\tBen\t00:01:01.000\t61.0\t00:01:04.125\t64.125\t00:00:03.125\t3.125\t"
    "hello\n",
    "elan_ms.txt": "Ann\t\t1250\t3500\tgood morning\nBen\t\t61000\t64125\thello\n",
    "elan_wide.txt": "Begin Time - msec\tEnd Time - msec\tAnn\tBen\n"
    "1250\t3500\tgood morning\t\n61000\t64125\t\thello\n",
    "a.cha": "@UTF8\n@Begin\n*Ann:\t&=laughs good (.)\n\tmorning [!] +... \x151250_3500\x15\n"
    '%com:\ta note\n*Ann:\tuntimed .\n*Ben:\thello@i xxx . \x15%snd:"a"_61000_64125\x15\n@End\n',
    "a.stm": ";; comment\na 1 Ann 1.25 3.5 <o,f0,female> good morning\n"
    "a 1 inter_segment_gap 3.5 61 <o,,unknown> ignore_time_segment_in_scoring\n"
    "a 1 Ben 61 64.125 hello\n",
    "clock.csv": "Title\n\nSpeaker Name,Start Time,End Time,Transcript\n"
    'Ann,0:01.25,00:00:03.500,good morning\nBen,1:01,"00:01:04,125",hello\n',
    "commas.csv": "speaker;start;end;text\nAnn;1,250;3,500;good morning\nBen;61;64,125;hello\n",
    "commas.txt": "speaker\tstart\tend\ttext\nAnn\t1,25\t3,5\tgood morning\n"
    "Ben\t61\t64,125\thello\n",
    "units.csv": "spk,start_ms,Duration (s),words\nAnn,1250,2.25,good morning\n"
    "Ben,61000,3.125,hello\n",
    "praat.tsv": "tmin\ttier\ttext\ttmax\n1.25\tAnn\tgood morning\t3.5\n61\tBen\thello\t64.125\n",
}


def read_tuples(path, *options):
    (turns,) = read_turns(path, *options).values()
    return [(*turn[:3], turn.text) for turn in turns]


def attach_turns(audio_paths, path, tiers=(), labels_are_speakers=False):
    return attach_intervals(find_sources(audio_paths), path, tiers, labels_are_speakers)


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_turns(tmp_path, name):
    assert read_tuples(write_file(tmp_path / name, FILES[name])) == EXPECTED
    (tmp_path / name).write_bytes(("\ufeff" + FILES[name].replace("\n", "\r\n")).encode())
    assert read_tuples(tmp_path / name) == EXPECTED
    if name != "a.stm":
        assert read_tuples(write_file(tmp_path / "renamed.txt", FILES[name])) == EXPECTED


@pytest.mark.parametrize("name", FILES)
def test_mutated_files_raise_only_speakrate_errors(tmp_path, name):
    random = np.random.default_rng(0)
    mutations = ["", "\n", "\t", " ", "-", ":", ",", '"', "9" * 400, "nan", "<", "[", "\0"]
    for _ in range(60):
        offset = random.integers(len(FILES[name]))
        end = offset + random.choice([0, 1, 4, 999])
        text = FILES[name][:offset] + mutations[random.integers(len(mutations))] + FILES[name][end:]
        try:
            turns = read_tuples(write_file(tmp_path / name, text))
        except SpeakrateError as error:
            assert name in str(error)
        else:
            assert all(0 <= start <= end for start, end, *_ in turns)


def test_word_times(tmp_path):
    words = [{"word": " in", "start": 1.25, "end": 2}, {"word": "1999"}]
    whisper = write_file(tmp_path / "a.json", json.dumps([SEGMENTS[0] | {"words": words}]))
    assert read_turns(whisper)[""][0].words == ((1.25, 2, "in"), (2, 2, "1999"))
    chat = "*A:\t&-uh <I go> [/] (be)cause . \x150_900\x15\n"
    chat += "%wor:\tI \x150_400\x15 go \x15400_900\x15 ."
    (turn,) = read_turns(write_file(tmp_path / "a.cha", chat))[""]
    assert turn.text == "uh I go cause"
    assert turn.words == ((0, 0.4, "I"), (0.4, 0.9, "go"))


def test_audacity_labels(tmp_path):
    text = "1,250000\t3,500000\tAnn\n\\\t100.0\t900.0\n5.0\t5.0\tcough\n61.0\t64.125\tann\n"
    path = write_file(tmp_path / "a.txt", text)
    assert read_tuples(path) == [(1.25, 3.5, "", "Ann"), (61, 64.125, "", "ann")]
    assert read_tuples(path, (), True) == [(1.25, 3.5, "Ann", ""), (61, 64.125, "Ann", "")]


def test_whisper_tsv_has_unquoted_cells_and_milliseconds(tmp_path):
    path = write_file(tmp_path / "a.tsv", 'start\tend\ttext\n0\t2000\t"Go\n2000\t3000\taway"\n')
    assert read_tuples(path) == [(0, 2, "", '"Go'), (2, 3, "", 'away"')]
    write_file(path, "start\tend\ttext\n0\t120\tstory\n")
    assert read_tuples(path) == [(0, 120, "", "story")]


@pytest.mark.parametrize(
    ("cues", "speakers"),
    [
        (["He said: go", "and we went"], ["", ""]),
        (["one", "Note: two", "three"], ["", "", ""]),
        (["Dr Smith: a", "b", "c", "Dr Jones: d"], ["Dr Smith"] * 3 + ["Dr Jones"]),
        (["ann: a: b", "ben: c"], ["ann", "ben"]),
        (["<v Ann>a</v>\n<v Ben>b</v>"], ["Ann", "Ben"]),
    ],
)
def test_speakers_in_subtitles(tmp_path, cues, speakers):
    text = "".join(f"\n00:0{n}.000 --> 00:0{n}.900\n{cue}\n" for n, cue in enumerate(cues))
    turns = read_tuples(write_file(tmp_path / "a.vtt", f"WEBVTT\n{text}"))
    assert [turn[2] for turn in turns] == speakers


def test_rolling_captions_give_each_word_once(tmp_path):
    cues = ["a<00:00:00.500><c> b</c>", "a b", "a b\nc<00:00:02.500><c> d</c>"]
    text = "".join(f"\n00:0{n}.000 --> 00:0{n + 1}.000\n{cue}\n" for n, cue in enumerate(cues))
    turns = read_tuples(write_file(tmp_path / "a.vtt", f"WEBVTT\n{text}"))
    assert turns == [(0, 1, "", "a b"), (2, 3, "", "c d")]


def test_rttm_names_with_spaces_and_letter_case(tmp_path):
    names = ["Dr Smith <NA>", "Dr Jones <NA> <NA>", "dr smith 0.9 <NA>", "Speaker 2 <NA> <NA>", "7"]
    text = "".join(f"SPEAKER my talk 1 1 0 1 <NA> <NA> {name}\n" for name in names)
    turns = read_turns(write_file(tmp_path / "a.rttm", text))["my talk 1"]
    assert [turn.speaker for turn in turns] == [
        "Dr Smith",
        "Dr Jones",
        "Dr Smith",
        "Speaker 2",
        "7",
    ]


def test_elan_tiers_and_time_origins(tmp_path):
    path = write_file(tmp_path / "a.eaf", EAF)
    assert read_tuples(path, ["FT@B"]) == [(61, 64.125, "Ben", "salut")]
    media = '<MEDIA_DESCRIPTOR MEDIA_URL="file:///C:/my%20talk.{}" TIME_ORIGIN="{}"/>'
    header = f"<HEADER>{media.format('wav', 0)}{media.format('mp4', 2000)}</HEADER>"
    write_file(path, EAF.replace("<HEADER/>", header))
    starts = [
        attach_turns([f"my talk.{end}"], path)[0].intervals[0].start for end in ("wav", "mp4")
    ]
    assert starts == [1.25, 3.25]
    write_file(path, EAF.replace(' PARENT_REF="tx@B"', ""))
    with pytest.raises(SpeakrateError, match=r"--tier.*tx@A, tx@B, ft@B"):
        read_turns(path)


def test_an_interval_before_time_zero_is_clipped_or_refused(tmp_path):
    text = 'File type = "ooTextFile"\n"TextGrid" -2 3 <exists> 1 "IntervalTier" "A" -2 3 2\n'
    path = write_file(tmp_path / "a.TextGrid", text + '-2 -0.5 "" -0.5 3 "x"')
    assert read_tuples(path, ["A"]) == [(0, 3, "A", "x")]
    with pytest.raises(SpeakrateError, match="before the audio begins"):
        read_turns(write_file(path, text + '-2 -0.5 "x" -0.5 3 ""'), ["A"])


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.txt", "Good morning, and welcome.\n", "not a known format"),
        ("a.docx", "PK\3\4", "not a known format"),
        ("a.tsv", "speaker\tstart\tend\nA\t0\t1,250\n", "'1,250' is not a plain number"),
        ("a.csv", "speaker,start,end\nTotal,1,2\n", "no speaker"),
        ("a.csv", "speaker,start,end\nA,2,1\n", "from 2.0 to 1.0"),
        ("a.csv", "speaker,start,end\nA,0,00:00:01:12\n", "not a time"),
        ("a.cha", "@Begin\n*A:\thello .\n@End\n", "no utterance has a time bullet"),
        ("a.json", '{"text": "hello"}', "segments"),
        ("a.srt", FILES["whisperx.srt"].replace("00:01:04,125", "soon"), "a.srt"),
        ("a.vtt", FILES["zoom.vtt"].replace("01.000 -->", "01.000 ->"), "a.vtt"),
    ],
)
def test_unusable_files_are_refused_with_the_cause(tmp_path, name, text, cause):
    with pytest.raises(SpeakrateError, match=cause):
        read_turns(write_file(tmp_path / name, text))


@pytest.mark.parametrize("name", ["clock.csv", "zoom.vtt", "a.stm"])
def test_an_option_that_would_be_ignored_is_an_error(tmp_path, name):
    path = write_file(tmp_path / name, FILES[name])
    with pytest.raises(SpeakrateError, match="Remove --tier"):
        attach_turns(["a.wav"], path, tiers=["Ann"])
    for intervals in (path, None):
        with pytest.raises(SpeakrateError, match="--labels-are-speakers"):
            attach_turns(["a.wav"], intervals, labels_are_speakers=True)


def test_a_file_column_selects_each_recordings_rows(tmp_path):
    rows = ["x/talk.wav,1,9", "y\\talk.wav,2,9", "Other.WAV,3,9", "other,4,9", "v1.2,5,9"]
    path = write_file(tmp_path / "a.csv", "\n".join(["file,start,end", *rows]))
    sources = attach_turns(["d/x/talk.wav", "d/y/talk.wav", "other.wav", "v1.2.wav", "z.wav"], path)
    starts = [[turn.start for turn in source.intervals or ()] for source in sources]
    assert starts == [[1], [2], [3, 4], [5], []]
    assert "no intervals for 'z'" in sources[-1].error
    assert all(source.input_files == (str(path),) for source in sources)
    assert all(source.error for source in attach_turns(["x/other.wav", "y/other.wav"], path))


def test_one_rttm_id_goes_with_one_recording_only(tmp_path):
    path = write_file(tmp_path / "a.rttm", "SPEAKER waveform 1 0 1 <NA> <NA> A <NA> <NA>\n")
    assert attach_turns(["a.wav"], path)[0].intervals[0].speaker == "A"
    assert [bool(source.error) for source in attach_turns(["a.wav", "b.wav"], path)] == [True] * 2
    assert [bool(s.error) for s in attach_turns(["a.wav", "b.wav"], tmp_path)] == [False, True]


def test_a_directory_of_whisperx_output_gives_the_file_with_speakers(tmp_path):
    write_file(tmp_path / "a.tsv", "start\tend\ttext\n0\t2000\thello\n")
    write_file(tmp_path / "a.json", FILES["whisperx.json"])
    write_file(tmp_path / "a.txt", "hello")
    (source,) = attach_turns(["a.wav"], tmp_path)
    assert [turn.speaker for turn in source.intervals] == ["Ann", "Ben"]
    assert [Path(name).name for name in source.input_files] == ["a.tsv", "a.json", "a.txt"]


def test_the_textgrid_beside_a_recording_is_an_input_file(tmp_path):
    write_textgrid(tmp_path / "a.TextGrid", 2, [("Ann", [Segment(0, 1, "x")])])
    for tier in ("Ann", "absent"):
        (source,) = attach_turns([tmp_path / "a.wav"], None, [tier])
        assert source.input_files == (str(tmp_path / "a.TextGrid"),)


def test_five_column_segments_give_a_source_for_each_channel(tmp_path):
    write_file(tmp_path / "wav.scp", "call a.wav\n")
    segments = write_file(tmp_path / "segments", "u call 0 1 0\nv call 1 2 1\nw call 2 3 0\n")
    sources = find_sources([tmp_path])
    assert [(source.channel, len(source.intervals)) for source in sources] == [(0, 2), (1, 1)]
    assert str(segments) in sources[0].input_files
    assert len(read_turns(segments.rename(tmp_path / "turns.txt"))["call"]) == 3


@pytest.mark.parametrize(
    "text",
    [
        'file,text\na,"x, y"\n',
        "\ufeffA title\n\nFILE;Text\n;\na;x, y\n",
        "file\ttext\r\n a \tx, y\t\r\nfile\ttext\r\n",
    ],
)
def test_tables_as_people_save_them(tmp_path, text):
    rows = read_rows(write_file(tmp_path / "table", text), ["file", "text"])
    assert rows == [{"file": "a", "text": "x, y"}]
