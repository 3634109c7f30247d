"""`speakrate metrics` on audio, and the aligner."""

import shutil
import sys

import numpy as np
import pytest

import speakrate
from helpers import CLIPS, RATE, load_speech, make_silence, save_audio, write_file
from speakrate import SpeakrateError
from speakrate.asr.aligner import load_aligner
from speakrate.asr.fit_checks import check_omitted_passages
from speakrate.asr.lexicon import count_syllables, load_lexicon
from speakrate.asr.pieces import MAX_PIECE_SECONDS, MAX_UNDIVIDED_SECONDS, split_at_pauses
from speakrate.asr.speech_alignment import align_speech
from speakrate.audio.recording import Channel
from speakrate.measures.spans import subtract_spans

pytest.importorskip("pocketsphinx")

TEXTS = [clip.with_suffix(".txt").read_text().strip().lower() for clip in CLIPS]
WORDS = TEXTS[1].split()


def measure_transcript(directory, text, name="talk.txt"):
    shutil.copy(CLIPS[1], directory / "talk.opus")
    write_file(directory / name, text)
    return speakrate.metrics(directory / "talk.opus")


def test_the_aligner_gives_stress_and_uses_a_user_lexicon(tmp_path):
    aligner = load_aligner(None)
    plain = aligner.align(load_speech(), TEXTS[0])
    vowel_count = sum(phone.label[-1].isdigit() for phone in plain.phones)
    assert abs(vowel_count - count_syllables(TEXTS[0], load_lexicon())) <= 1
    word = max((word.label for word in plain.words), key=len)
    misspelled = TEXTS[0].replace(word, word + word[-1] * 2)
    guessed = aligner.align(load_speech(), misspelled)
    assert set(guessed.unknown_words) == {word + word[-1] * 2}
    starts = [[word.start for word in alignment.words] for alignment in (plain, guessed)]
    np.testing.assert_allclose(*starts, atol=0.06, err_msg="an unknown word moved its neighbours")
    entries = [
        f"{guessed.unknown_words[0]} {' '.join(phones)}\n" for phones in load_lexicon()[word]
    ]
    extended = load_aligner(write_file(tmp_path / "lexicon", "".join(entries)))
    assert extended.align(load_speech(), misspelled).phones == plain.phones
    with pytest.raises(SpeakrateError, match="wider beams"):
        aligner.align(load_speech()[:8000], TEXTS[0])


def test_a_transcript_and_audio_alone_give_similar_metrics(tmp_path):
    shutil.copy(CLIPS[1], tmp_path / "alone.opus")
    save_audio(tmp_path / "silent.wav", make_silence(1))
    shutil.copy(CLIPS[1], tmp_path / "unreadable.opus")
    (tmp_path / "unreadable.txt").write_bytes(b"\x80\x00\xfe")
    measure_transcript(tmp_path, f"[00:01] Speaker 1: {TEXTS[1]} (laughs)", "talk.opus.txt")
    alone, silent, transcribed, unreadable = speakrate.metrics(tmp_path, jobs=1)
    assert (transcribed.source, alone.source) == ("transcript", "hypothesis")
    assert transcribed.word_rate == pytest.approx(60 * len(WORDS) / transcribed.duration)
    assert alone.phone_rate == pytest.approx(transcribed.phone_rate, rel=0.15)
    assert alone.duration_percentile == pytest.approx(transcribed.duration_percentile, abs=0.1)
    assert (silent.word_rate, silent.phone_rate) == (0, None)
    assert "unreadable.txt" in unreadable.status


@pytest.mark.parametrize(
    "words",
    [WORDS[: len(WORDS) // 2], WORDS * 2, WORDS[::-1], ["привет", "мир"]],
    ids=["half", "double", "reversed", "not_english"],
)
def test_a_transcript_that_does_not_fit_is_refused(tmp_path, words):
    (row,) = measure_transcript(tmp_path, " ".join(words))
    assert row.status.startswith("the transcript does not fit")
    assert row.word_rate is None


def test_speech_that_is_not_english_is_refused(tmp_path):
    """Time-reversed speech has a human voice and syllables, and no English words."""
    save_audio(tmp_path / "reversed.wav", load_speech(1)[::-1])
    (row,) = speakrate.metrics(tmp_path)
    assert row.status.startswith("the speech is not recognizable as English")


def test_a_transcript_in_another_language_gives_the_word_rate(tmp_path, caplog):
    word_count = count_syllables(TEXTS[1], load_lexicon()) // 2
    (row,) = measure_transcript(tmp_path, "слово " * word_count)
    assert (row.status, row.phone_rate) == ("ok", None)
    assert row.word_rate == pytest.approx(60 * word_count / row.duration)
    assert "not English" in caplog.text


def test_without_pocketsphinx_the_word_rate_works(tmp_path, monkeypatch, caplog):
    monkeypatch.setitem(sys.modules, "pocketsphinx", None)
    (row,) = measure_transcript(tmp_path, TEXTS[1])
    assert row.word_rate == pytest.approx(60 * len(WORDS) / row.duration)
    assert "pip install" in caplog.text
    (tmp_path / "talk.txt").unlink()
    assert "pip install" in speakrate.metrics(tmp_path)[0].status


def test_a_long_dialogue_is_aligned_piece_by_piece():
    """Each word must land in the clip that it came from, across cuts and a long silence."""
    parts = []
    clip_spans = []
    lines = []
    time = 0.0
    while time < MAX_UNDIVIDED_SECONDS + 10:
        index = len(lines) % len(CLIPS)
        samples = load_speech(index)
        parts += [samples, make_silence(8 if not lines else 0.1)]
        clip_spans += [(time, time + len(samples) / RATE)] * len(TEXTS[index].split())
        lines.append(f"{'AB'[len(lines) % 2]}: {TEXTS[index]}")
        time = sum(map(len, parts)) / RATE
    channel = Channel.from_array(np.concatenate(parts), RATE)
    speakers, note = align_speech(channel, "\n".join(lines), None, 1)
    assert (sorted(speakers), note) == (["A", "B"], None)
    words = sorted(speakers["A"].words + speakers["B"].words)
    for word, (start, end) in zip(words, clip_spans, strict=True):
        assert start < word.middle < end


def test_an_omitted_passage_is_refused_and_scattered_syllables_are_not():
    nuclei = np.arange(200) + 0.5
    spans = np.column_stack([nuclei - 0.4, nuclei + 0.4])
    check_omitted_passages(spans[np.arange(200) % 10 > 0], nuclei)
    with pytest.raises(SpeakrateError, match="20 of 200 syllables, such as those from 180 to 200"):
        check_omitted_passages(spans[:180], nuclei)


@pytest.mark.parametrize("seed", range(20))
def test_pieces_are_bounded_and_cover_the_speech(seed):
    lengths = np.random.default_rng(seed).lognormal(0, 1.5, 60)
    runs = np.cumsum(lengths).reshape(-1, 2)
    pieces = np.array(split_at_pauses(runs, runs[-1, 1] + MAX_UNDIVIDED_SECONDS))
    assert (np.diff(pieces.ravel()) >= 0).all()
    assert np.diff(pieces).max() <= MAX_PIECE_SECONDS + 1e-9
    assert not len(subtract_spans(runs, pieces))
