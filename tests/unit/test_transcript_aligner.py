"""Transcripts in any language to phones, and their alignment by a network's scores."""

# ruff: noqa: RUF001

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import CLIPS, RATE, find_program, load_speech, write_file
from speakrate.asr.aligner import load_aligner
from speakrate.detectors.registry import get_detector
from speakrate.errors import SpeakrateError
from speakrate.training.alignment_graph import START, AlignmentGraph
from speakrate.training.ipa import convert_ipa_phone, convert_phonemic_spelling, is_vowel
from speakrate.training.phonemizer import Phonemizer, Word, read_multilingual_lexicon, tokenize
from speakrate.training.transcript_aligner import TranscriptAligner, align_words

CLASS_INDEX = {"V": 0, "S": 2, "F": 3, "N": 4, "G": 5, "P": 6}


def make_logits(classes):
    """Ten frames for each class letter, and a nucleus in the middle of each `V`."""
    indices = np.repeat([CLASS_INDEX[letter] for letter in classes], 10)
    nuclei = np.where((indices == 0) & (np.arange(len(indices)) % 10 == 5), 6, -12)
    return np.column_stack([8 * np.eye(7)[indices], nuclei]).astype(np.float32)


def align_phones(pronunciations, classes, **options):
    words = [Word("w", [tuple(v.split()) for v in word.split("|")]) for word in pronunciations]
    return align_words(words, make_logits(classes), **options)


def list_labels(alignment):
    return " ".join(phone.label for phone in alignment.phones)


@pytest.mark.parametrize(
    ("ipa", "expected"),
    [
        ("ˈaɪ", "AY1"),
        ("ɐ̃ʊ̃", "AH0"),
        ("ˌyː", "IY1"),
        ("ã", "AA0"),
        ("n̩", "AH0 N"),
        ("əl", "AH0 L"),
        ("t͡ʃ", "CH"),
        ("dʒ", "JH"),
        ("kʰ", "K"),
        ("ç", "SH"),
        ("u̯", "W"),
        ("ʲ", ""),
    ],
)
def test_an_ipa_phone_becomes_its_nearest_arpabet(ipa, expected):
    assert " ".join(convert_ipa_phone(ipa)) == expected


def test_phonemic_spelling_merges_double_letters_and_reads_y_by_context():
    assert " ".join(convert_phonemic_spelling("yɔɔvọ")) == "Y AO1 V OW0"
    assert " ".join(convert_phonemic_spelling("ryba")) == "R IY1 B AA0"


def test_tokens_keep_their_combining_marks():
    assert tokenize("[noise] „नहीं“, L’été İki!") == ["नहीं", "l'été", "iki"]


@pytest.mark.parametrize(
    ("language", "text", "syllable_count"),
    [
        ("de", "Wir haben zwölf Lappen.", 6),
        ("es", "El perro corre, y yo también.", 9),
        ("fr-fr", "Les amis de Paris", 6),
        ("ru", "в большом городе", 5),
        ("en", "the zorblatt is 7", 6),
    ],
)
def test_espeak_gives_the_known_syllable_count(language, text, syllable_count):
    find_program("espeak-ng")
    words = Phonemizer(language).phonemize(text)
    assert sum(is_vowel(p) for word in words for p in word.pronunciations[0]) == syllable_count


def test_an_unknown_language_is_refused():
    find_program("espeak-ng")
    with pytest.raises(SpeakrateError, match="no language 'zzz'"):
        Phonemizer("zzz")


def test_a_lexicon_takes_ipa_arpabet_and_probabilities(tmp_path):
    text = '# comment\n<unk>\tspn\nÇay\t0.99\t0.1\ttʃ a j\n\n"çay(2)"\t"CH AY1"\n'
    words = Phonemizer(None, write_file(tmp_path / "a.dict", text)).phonemize("ÇAY ve")
    assert words == [Word("çay", [("CH", "AA0", "Y"), ("CH", "AY1")]), Word("ve", [])]


@pytest.mark.parametrize("line", ["word", "word W ER D", "word w @ d", "word,w a d", "word;w a d"])
def test_a_bad_lexicon_line_is_named(line, tmp_path):
    with pytest.raises(SpeakrateError, match=r"a\.dict.*2"):
        read_multilingual_lexicon(write_file(tmp_path / "a.dict", f"a a\n{line}\n"))


def test_phones_words_and_pauses_get_their_times():
    alignment = align_phones(["S IY1", "M AA1 T K"], "PFVPNVSP")
    assert list_labels(alignment) == "SIL S IY1 SIL M AA1 T K SIL"
    assert [p.end for p in alignment.phones] == [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.65, 0.7, 0.8]
    assert [(word.start, word.end) for word in alignment.words] == [(0.1, 0.3), (0.4, 0.7)]


def test_the_pronunciation_that_was_spoken_is_selected():
    alignment = align_phones(["EH1 V ER0 IY0|EH1 V R IY0"], "VFGV")
    assert list_labels(alignment) == "EH1 V R IY0"


@pytest.mark.parametrize(
    ("pronunciation", "classes", "expected"),
    [
        ("S AH0 P OW1 Z", "FSVF", "S P OW1 Z"),
        ("T IY0 AA1 S", "SVF", "T AA1 S"),
        ("L AA1 P AH0 N", "GVSN", "L AA1 P AH0 N"),
    ],
)
def test_an_absent_vowel_is_skipped_unless_a_consonant_carries_its_syllable(
    pronunciation, classes, expected
):
    alignment = align_phones([pronunciation], classes)
    assert list_labels(alignment) == expected
    assert alignment.syllable_count == 2
    assert list_labels(align_phones([pronunciation], classes, force_vowels=True)) == pronunciation


@pytest.mark.parametrize(
    ("classes", "message"),
    [
        ("SVSVSVSVSVSV", "2 syllables and the audio 6"),
        ("PPPP", "and the audio 0"),
    ],
)
def test_another_utterances_transcript_is_rejected(classes, message):
    with pytest.raises(SpeakrateError, match=message):
        align_phones(["T AA1", "T AA1"], classes)


def test_speech_that_the_transcript_lacks_is_rejected():
    with pytest.raises(SpeakrateError, match="contradicts the transcript"):
        align_phones(["AA1", "AA1"], "VFFFFV")


def test_a_transcript_longer_than_its_audio_is_rejected():
    with pytest.raises(SpeakrateError, match="do not fit in 10 frames"):
        align_phones(["S T R EH1 NG K TH S"], "V")


@given(st.integers(0, 9999), st.integers(1, 5))
def test_viterbi_agrees_with_brute_force(seed, frame_count):
    random = np.random.default_rng(seed)
    graph = AlignmentGraph()
    for state in range(4):
        frontier = [(s, -random.random()) for s in range(START, state) if random.random() < 0.6]
        graph.add_state(state % 3, frontier, self_loop=state != 1)
    scores = random.normal(size=(frame_count, 3))
    final = {2: -0.5, 3: 0.0}

    def score_path(path):
        arcs = zip((START, *path), path, strict=False)
        weight = sum(dict(graph.arcs[target]).get(source, -np.inf) for source, target in arcs)
        emissions = sum(scores[frame, state % 3] for frame, state in enumerate(path))
        return weight + emissions + final.get(path[-1], -np.inf)

    expected = max(map(score_path, product(range(4), repeat=frame_count)))
    path = graph.find_best_path(scores, list(final.items()))
    assert (-np.inf if path is None else score_path(path)) == pytest.approx(expected)


def test_word_times_agree_with_pocketsphinx():
    model = get_detector("hybrid")
    aligner = TranscriptAligner(model, "en")
    differences = []
    for index, path in enumerate(CLIPS[:4]):
        samples = load_speech(index)
        text = path.with_suffix(".txt").read_text()
        assert model.frontend.filterbank.sample_rate == RATE
        actual = aligner.align(model.frontend.filterbank(samples), text).words
        expected = load_aligner(None).align(samples, text).words
        differences += [a.middle - b.middle for a, b in zip(actual, expected, strict=True)]
    assert np.median(np.abs(differences)) < 0.015
    assert np.abs(differences).max() < 0.1
