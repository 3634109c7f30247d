"""The readers of the corpora that the network trains on."""

import json

import pytest

from helpers import make_silence, save_audio, write_file
from local import read_corpus
from speakrate.errors import SpeakrateError


def read_utterances(name, root, **options):
    return read_corpus(name, root, options)[0]


@pytest.fixture
def calls(tmp_path):
    turns = [
        ("agent", 1000, 1000, "hello"),
        ("agent", 2100, 900, "uh there"),
        ("caller", 3500, 500, "hi"),
        ("agent", 10_000, 500, "[noise]"),
        ("agent", 12_000, 500, "my <unk>"),
        ("agent", 14_500, 900, "bye"),
        ("agent", 17_000, 500, "late"),
    ]
    keys = ("speaker_role", "start_ms", "duration_ms", "human_transcript")
    rows = [dict(zip(keys, turn, strict=True)) | {"offset_ms": 0} for turn in turns]
    write_file(tmp_path / "data/transcript/c.json", json.dumps(rows))
    speakers = {"agent": {"speaker_id": 1}, "caller": {"speaker_id": 2}}
    write_file(tmp_path / "data/metadata/c.json", json.dumps(speakers))
    for role in speakers:
        save_audio(tmp_path / f"data/audio/{role}/c.wav", make_silence(15))
    return tmp_path


def test_harper_valley_turns_are_padded_merged_and_filtered(calls):
    utterances = read_utterances("harper_valley", calls)
    assert [(u.speaker, u.text) for u in utterances] == [
        ("1", "hello uh there"),
        ("1", "bye"),
        ("2", "hi"),
    ]
    assert [time for u in utterances for time in u.span] == pytest.approx(
        [0.8, 3.2, 14.3, 15, 3.3, 4.2]
    )


def test_harper_valley_silence_has_no_turn_of_either_side(calls):
    (silence,) = read_utterances("harper_valley", calls, part="silence", exclude_speakers=[1])
    assert silence.speaker == "2"
    assert silence.span == pytest.approx((4.6, 8.6))


def test_a_damaged_harper_valley_transcript_is_named(calls):
    write_file(calls / "data/transcript/c.json", "[{}]")
    with pytest.raises(SpeakrateError, match=r"c\.json.*start_ms"):
        read_utterances("harper_valley", calls)


def test_ljspeech_takes_the_normalised_text_of_files_that_exist(tmp_path):
    write_file(tmp_path / "metadata.csv", "a|Dr. Who|Doctor Who\n\nb|absent\n")
    save_audio(tmp_path / "wavs/a.flac", make_silence(0.1))
    assert [(u.id, u.text) for u in read_utterances("ljspeech", tmp_path)] == [("a", "Doctor Who")]
    write_file(tmp_path / "metadata.csv", "a,Doctor Who\n")
    with pytest.raises(SpeakrateError, match=r"ID\|TEXT"):
        read_utterances("ljspeech", tmp_path)


def test_fongbe_limits_each_speaker(tmp_path):
    write_file(tmp_path / "data/train/text", "a1 xo\na2 gbla\nb1 nu mi\n")
    for name in ("a1", "a2", "b1"):
        save_audio(tmp_path / f"data/train/wav/{name[0]}/{name}.wav", make_silence(0.1))
    utterances = read_utterances("fongbe", tmp_path, per_speaker=1)
    assert [(u.speaker, u.text) for u in utterances] == [("a", "xo"), ("b", "nu mi")]


def test_words_are_named_by_their_files(tmp_path):
    for name in ("cmn-一半", "cmn-一_也_"):
        save_audio(tmp_path / f"hsk/{name}.wav", make_silence(0.1))
    assert [u.text for u in read_utterances("words", tmp_path, prefix="cmn-")] == ["一半"]


def test_esc10_leaves_out_the_non_commercial_clips(tmp_path):
    table = "filename,category,esc10\na.wav,dog,True\nb.wav,laughing,False\n"
    write_file(tmp_path / "meta/esc50.csv", table)
    assert [u.id for u in read_utterances("esc10", tmp_path)] == ["a"]


def test_impulse_responses_are_truncated(tmp_path):
    save_audio(tmp_path / "a hall.wav", make_silence(5))
    save_audio(tmp_path / "booth.wav", make_silence(0.5))
    assert [u.span for u in read_utterances("impulse_responses", tmp_path)] == [(0, 3), (0, 0.5)]
