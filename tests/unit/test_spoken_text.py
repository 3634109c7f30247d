"""The words of transcripts as people write them."""

import pytest

from speakrate import SpeakrateError
from speakrate.asr.lexicon import load_lexicon
from speakrate.asr.spelling import estimate_syllables, is_english
from speakrate.formats.spoken_text import check_word_spacing, parse_transcript, split_spoken_words


@pytest.mark.parametrize(
    "text",
    [
        "Speaker 1: ran away at night",
        "speaker 1: ran away\nspeaker 1: at night",
        "SPEAKER_00: ran away at night",
        "[SPEAKER_00] ran away at night",
        "[Ann]: ran away at night",
        "*ANN:\tran away at night .",
        "**Ann:** ran away at night",
        ">> Dr. Ann van Lee: ran away at night",
        "Interviewer:\nran away at night",
        "Speaker 1\nran away at night",
        "Ann Lee  0:03\nran away at night",
        "Ann (00:03): ran away at night",
        "Ann [00:00:03]: ran away at night",
        "Ann: 00:03 ran away at night",
        "[00:00:01] Ann: ran away at night",
        "00:00:01 ran away\r\n00:00:02.500 at night",
        "0:01\nran away\n0:03\nat night",
        "[00:00.000 --> 00:02.000]  ran away at night",
        "[0.00s -> 2.00s] ran away at night",
        "ran away #00:00:01-5# at night 00:00:03",
        "1\n00:00:00,000 --> 00:00:01,000\nran away\n\n2\n00:00:01,000 --> 00:00:02,000\nat night",
        "WEBVTT\n\n00:00.000 --> 00:02.000\n<i>ran away</i> at night",
        "0.000000\t2.500000\tran away at night",
        "0 46797 ran away at night",
        "ran away (laughs) at [door slams] night *sighs* {NS} <cough> ((unclear))",
        "ran away (inaudible 00:12) at night (.) ♪",
        "- ran away—at... night",
        "Interview with Ann, 3 May\n\nAnn: ran away\nAnn: at night",
    ],
)
def test_labels_times_and_annotations_are_not_words(text):
    assert [word.text for word in parse_transcript(text)] == ["ran", "away", "at", "night"]


@pytest.mark.parametrize(
    ("text", "expected_count"),
    [
        ("He said: go home", 4),
        ("We left\nat 10:30 and then\nListen: nothing\nhappened", 9),
        ("We left at 10:30", 4),
        ("a well-known 3.5 don't", 4),
        ("it was (as I have told you many times before) late", 11),
        ("मैं हिन्दी बोलता हूँ ।", 4),
        ("Привет , мир !", 2),
    ],
)
def test_spoken_words_are_kept(text, expected_count):
    assert len(parse_transcript(text)) == expected_count


def test_words_carry_their_speaker():
    words = parse_transcript("Speaker 1: a b\nc Speaker 2: d\nAnn: e")
    assert [word.speaker for word in words] == [*["Speaker 1"] * 3, "Speaker 2", "Ann"]


def test_text_without_word_spacing_is_refused():
    check_word_spacing(split_spoken_words("其中 有 两个 是 内因 的 指标"))
    for text in ("其中有两个是内因的指标", "ฉันชอบกินข้าวผัดมาก"):
        with pytest.raises(SpeakrateError, match="no spaces"):
            check_word_spacing(split_spoken_words(text))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ran away on a black night", True),
        ("the letter of Serafima Aleksandrovna was there in 1990", True),
        ("der Lappen liegt auf dem Eisschrank", False),
        ("las hojas secas danzan con las bolsas", False),
        ("мы идём домой", False),
    ],
)
def test_english_is_told_from_other_languages(text, expected):
    assert is_english(text.split(), load_lexicon()) == expected


def test_syllables_are_estimated_from_spelling():
    words = ["Eisschrank", "plástico", "домой", "καλημέρα", "안녕하세요"]
    assert list(map(estimate_syllables, words)) == [2, 3, 2, 4, 5]
