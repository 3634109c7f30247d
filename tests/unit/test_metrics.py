"""`speakrate metrics` on alignments and timed text."""

import json

import pytest

import speakrate
from cli_runner import invoke_cli
from helpers import parse_rows, write_file
from speakrate.formats.textgrid import read_interval_tiers, write_textgrid
from speakrate.measures.durations import DurationModel
from speakrate.measures.turn_durations import compute_turn_durations
from speakrate.segments import Segment

ARPABET = ("K", "AE1", "T")


def make_words(start, count):
    """200 words a minute."""
    return [
        Segment(start + 0.3 * index, start + 0.3 * (index + 1), "cat") for index in range(count)
    ]


def make_phones(words, labels=ARPABET):
    """10 phones a second."""
    return [
        Segment(word.start + 0.1 * index, word.start + 0.1 * (index + 1), label)
        for word in words
        for index, label in enumerate(labels)
    ]


def write_alignment(path, labels=ARPABET):
    words = make_words(0, 10)
    write_textgrid(path, 3, [("words", words), ("phones", make_phones(words, labels))])
    return path


def get_rates(path, **options):
    rows = speakrate.metrics(path, jobs=1, **options)
    assert {row.status for row in rows} == {"ok"}
    return {
        row.utterance: tuple(rate and round(rate, 3) for rate in (row.word_rate, row.phone_rate))
        for row in rows
    }


def test_each_speaker_is_measured_over_their_own_turns(tmp_path):
    speakers = {"Ann": make_words(0, 10) + make_words(6, 20), "Ben": make_words(3, 10)}
    tiers = [(f"{name} - words", words) for name, words in speakers.items()]
    write_textgrid(tmp_path / "words.TextGrid", 15, tiers)
    assert get_rates(tmp_path / "words.TextGrid") == {"Ann": (200, None), "Ben": (200, None)}
    tiers += [(f"{name} - phones", make_phones(words)) for name, words in speakers.items()]
    write_textgrid(tmp_path / "both.TextGrid", 15, tiers)
    assert get_rates(tmp_path / "both.TextGrid") == {"Ann": (200, 10), "Ben": (200, 10)}


def test_a_turn_includes_its_pauses_but_not_long_silences():
    ann = [Segment(start, start + 1, "") for start in (0, 2, 5, 20)]
    assert compute_turn_durations({"Ann": ann, "Ben": [Segment(3.5, 4.5, "")], "Cy": []}) == {
        "Ann": 3 + 1 + 1,
        "Ben": 1,
        "Cy": 0,
    }


def test_pauses_and_annotations_in_a_word_tier_are_not_words(tmp_path):
    labels = ["hello", "sp", "(laughs)", "<unk>", "[noise]", "<p:>", "two words", "<eps>"]
    words = [Segment(index, index + 1, label) for index, label in enumerate(labels)]
    write_textgrid(tmp_path / "a.TextGrid", 8, [("Word", words)])
    assert get_rates(tmp_path) == {None: (60 * 4 / 8, None)}


def test_ctm_channels_are_kept_apart(tmp_path):
    write_file(tmp_path / "a.ctm", "call A 0 0.5 hello\ncall B 0.2 0.3 yes\ncall A 0.5 0.5 there\n")
    assert get_rates(tmp_path) == {"call-A": (120, None), "call-B": (200, None)}


TIMED_TEXTS = {
    "a.srt": "1\n00:00:00,000 --> 00:00:01,000\nAnn: eins zwei (lacht)\n\n"
    "2\n00:00:02,000 --> 00:00:04,000\nBen: drei vier fünf\n",
    "a.vtt": "WEBVTT\n\n00:00.000 --> 00:01.000\n<v Ann>one two\n\n00:01.000 --> 00:02.000\n"
    "[music]\n\n00:02.000 --> 00:04.000\n<v Ben>three <i>four</i> five\n",
    "a.json": json.dumps(
        {
            "segments": [
                {"start": 0, "end": 1, "text": " one two", "speaker": "Ann"},
                {"start": 2, "end": 4, "text": " three, four - five.", "speaker": "Ben"},
            ]
        }
    ),
    "a.cha": "@UTF8\n@Begin\n*Ann:\tone two &=laughs . \x150_1000\x15\n"
    "*Ben:\tthree (.) four five ? \x152000_4000\x15\n@End\n",
    "a.eaf": "<ANNOTATION_DOCUMENT><TIME_ORDER>"
    + "".join(f'<TIME_SLOT TIME_SLOT_ID="t{n}" TIME_VALUE="{n}000"/>' for n in range(5))
    + "</TIME_ORDER>"
    + "".join(
        f'<TIER TIER_ID="{name}" PARTICIPANT="{name}"><ANNOTATION><ALIGNABLE_ANNOTATION '
        f'ANNOTATION_ID="{name}" TIME_SLOT_REF1="t{start}" TIME_SLOT_REF2="t{end}">'
        f"<ANNOTATION_VALUE>{text}</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION></TIER>"
        for name, start, end, text in (("Ann", 0, 1, "one two"), ("Ben", 2, 4, "three four five"))
    )
    + "</ANNOTATION_DOCUMENT>",
}


@pytest.mark.parametrize("name", TIMED_TEXTS)
def test_timed_text_gives_word_rates_by_speaker(tmp_path, name):
    write_file(tmp_path / name, TIMED_TEXTS[name])
    write_file(tmp_path / "settings.json", "{}")
    assert get_rates(tmp_path) == {"Ann": (120, None), "Ben": (90, None)}


def test_a_named_tier_of_utterances_gives_a_word_rate(tmp_path):
    write_textgrid(tmp_path / "a.TextGrid", 9, [("Ann", [Segment(1, 3, "one two three")])])
    assert "no word or phone tier" in speakrate.metrics(tmp_path)[0].status
    assert get_rates(tmp_path, tiers="Ann") == {"Ann": (90, None)}


def test_webmaus_pauses_are_not_phones(tmp_path):
    words = make_words(1, 10)
    phones = [Segment(0, 1, "<p:>"), *make_phones(words, "k{t"), Segment(4, 6, "<p:>")]
    tiers = [("ORT-MAU", words), ("KAN-MAU", words), ("MAU", phones)]
    write_textgrid(tmp_path / "a.TextGrid", 6, tiers)
    assert get_rates(tmp_path) == {None: (100, 10)}


def test_a_phone_set_without_histograms_gets_one_note_and_can_be_fitted(tmp_path):
    for name in "ab":
        write_alignment(tmp_path / f"{name}.TextGrid", ("kʰ", "æ", "t"))
    result = invoke_cli("metrics", tmp_path, "-j", 1)
    assert (result.status, result.stderr.count("--fit-durations")) == (0, 1)
    row = parse_rows(result.stdout)[0]
    assert (row["phone_rate"], row["duration_percentile"], row["status"]) == ("10.0", "", "ok")
    histograms = tmp_path / "ipa.json"
    result = invoke_cli("metrics", tmp_path, "--fit-durations", histograms, "-j", 1)
    row = parse_rows(result.stdout)[0]
    assert (row["duration_percentile"], row["model"], result.stderr) == ("0.5", str(histograms), "")
    assert set(DurationModel.load(histograms).counts) == {"kʰ", "æ", "t"}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.mlf", '#!MLF!#\n"*/u1.rec"\n.\n'),
        ("a.mlf", "#!MLF!#\n"),
        ("a.ctm", "u1 1 0 2 sil\n"),
        ("a.ctm", ""),
        ("a.vtt", "WEBVTT\n\n00:00.000 --> 00:01.000\n[music]\n"),
        ("a.TextGrid", None),
    ],
)
def test_an_empty_alignment_is_not_ok(tmp_path, name, text):
    if text is None:
        write_textgrid(tmp_path / name, 2, [("words", []), ("phones", [])])
    else:
        write_file(tmp_path / name, text)
    (row,) = speakrate.metrics(tmp_path)
    assert row.status.startswith("empty")
    assert (row.word_rate, row.model, row.version) == (None, "librispeech", speakrate.__version__)


def test_textgrids_hold_the_percentiles_and_replace_nothing(tmp_path):
    source = write_alignment(tmp_path / "a.TextGrid")
    arguments = ("metrics", source, "--textgrid", tmp_path / "out")
    (row,) = parse_rows(invoke_cli(*arguments).stdout)
    tiers = dict(read_interval_tiers(tmp_path / "out/a.TextGrid"))
    percentiles = [float(label) for *_, label in tiers["duration percentile"] if label]
    assert len(percentiles) == 30 - 2
    assert sum(percentiles) / 28 == pytest.approx(float(row["duration_percentile"]), abs=1e-3)
    assert get_rates(tmp_path / "out") == {None: (200, 10)}
    assert "--overwrite" in invoke_cli(*arguments).stderr
    assert invoke_cli(*arguments, "--overwrite").status == 0
    refusal = invoke_cli("metrics", source, "--textgrid", tmp_path, "--overwrite")
    assert "would replace the input" in refusal.stderr


def test_each_ctm_entry_gets_a_textgrid_inside_the_directory(tmp_path):
    source = write_file(tmp_path / "all.ctm", "u1 1 0 0.5 hello\nset/u2 1 0 0.5 there\n")
    invoke_cli("metrics", source, "--textgrid", tmp_path / "out")
    names = sorted(path.name for path in (tmp_path / "out/all").iterdir())
    assert names == ["set%2Fu2.TextGrid", "u1.TextGrid"]


@pytest.mark.parametrize("output", ["talk.txt", "lexicon.txt", "data/text"])
def test_the_output_does_not_replace_an_input(tmp_path, output):
    write_file(tmp_path / "data/wav.scp", f"talk {tmp_path / 'talk.wav'}\n")
    path = write_file(tmp_path / output, "talk T AO1 K\n")
    inputs = (tmp_path / "talk.wav", tmp_path / "data", "--lexicon", tmp_path / "lexicon.txt")
    assert "would replace the input" in invoke_cli("metrics", *inputs, "-o", path).stderr
    assert path.read_text() == "talk T AO1 K\n"


def test_a_mistyped_path_does_not_replace_a_table(tmp_path):
    table = write_file(tmp_path / "rates.tsv", "earlier results\n")
    assert invoke_cli("metrics", tmp_path / "typo.TextGrid", "-o", table).status == 1
    assert table.read_text() == "earlier results\n"
