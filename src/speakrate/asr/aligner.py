"""Forced alignment of English words to phones with PocketSphinx."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from speakrate.asr.installation import create_decoder
from speakrate.asr.letter_to_sound import guess_phones
from speakrate.asr.lexicon import Lexicon, Pronunciation, load_lexicon, split_words
from speakrate.errors import SpeakrateError
from speakrate.segments import FRAMES_PER_SECOND, SILENCE, UNKNOWN_SPEECH, Segment

if TYPE_CHECKING:
    from pocketsphinx import Decoder

SAMPLE_RATE = 16000
MAX_UTTERANCE_SECONDS = 120.0
"""The second pass needs memory in proportion to the square of the duration."""
WIDE_BEAMS = {"beam": 1e-150, "wbeam": 1e-120, "pbeam": 1e-150}
ALIGNMENT_OPTIONS = {"lm": None, "dict": None, "bestpath": False}

# PocketSphinx's time of a frame is the start of its 25.6 ms window, so the boundary between two
# frames' centres is this much later than the time that it reports.
_BOUNDARY_DELAY = (0.025625 - 0.01) / 2
_RETRY_PADDING_SECONDS = 0.2
_PADDING_NOISE_LEVEL = 3
_PCM_PEAK = 20000


class State(NamedTuple):
    phone: str
    position: int
    senone: int
    first: int
    frames: int


@dataclass(frozen=True)
class WordAlignment:
    words: list[Segment]
    phones: list[Segment]
    unknown_words: list[str]
    states: dict[Segment, list[State]]
    """Of each known word, in PocketSphinx's own frames."""


class _DecodedWord(NamedTuple):
    name: str
    phone_spans: list[tuple[int, int]]
    states: list[State]


class Aligner:
    """Aligns one utterance at a time; a result never depends on the utterances before it."""

    def __init__(self, lexicon: Lexicon, **options: Any) -> None:
        self._lexicon = lexicon
        self._stressed: dict[str, Pronunciation | None] = {}
        options |= ALIGNMENT_OPTIONS
        self._decoder = create_decoder(**options)
        self._wide_decoder = create_decoder(**options, **WIDE_BEAMS)

    def align(self, samples: np.ndarray, transcript: str) -> WordAlignment:
        """Words and stress-marked phones of 16 kHz samples; an unknown word is one `SPN`."""
        words = split_words(transcript)
        duration = len(samples) / SAMPLE_RATE
        if not words:
            raise SpeakrateError("the transcript has no words")
        if not samples.any():
            raise SpeakrateError("the audio is silent")
        check_duration(duration)
        for word in words:
            if word not in self._stressed:
                self._stressed |= add_word(word, self._lexicon, self._decoder, self._wide_decoder)
        pcm = convert_to_pcm(samples)
        attempts = (self._decoder, 0.0), (self._wide_decoder, _RETRY_PADDING_SECONDS)
        for decoder, padding in attempts:
            if (decoded := _run_both_passes(decoder, pad_pcm(pcm, padding), words)) is not None:
                return self._convert_to_segments(decoded, _BOUNDARY_DELAY - padding, duration)
        raise SpeakrateError("the words do not fit the audio, even with wider beams")

    def _convert_to_segments(
        self, decoded: list[_DecodedWord], offset: float, duration: float
    ) -> WordAlignment:
        def make_segment(first_frame: int, end_frame: int, label: str) -> Segment:
            start = max(first_frame / FRAMES_PER_SECOND + offset, 0.0) if first_frame else 0.0
            return Segment(start, min(end_frame / FRAMES_PER_SECOND + offset, duration), label)

        words = []
        phones = []
        unknown_words = []
        states = {}
        for name, phone_spans, word_states in decoded:
            word_span = phone_spans[0][0], phone_spans[-1][1]
            if name not in self._stressed:
                phones.append(make_segment(*word_span, SILENCE))
                continue
            words.append(make_segment(*word_span, name.partition("(")[0]))
            if (stressed := self._stressed[name]) is None:
                unknown_words.append(name)
                phones.append(make_segment(*word_span, UNKNOWN_SPEECH))
            else:
                states[words[-1]] = word_states
                pairs = zip(phone_spans, stressed, strict=True)
                phones += [make_segment(*span, phone) for span, phone in pairs]
        phones = [phone for phone in phones if phone.duration > 0]
        return WordAlignment(words, phones, unknown_words, states)


@lru_cache(maxsize=1)
def load_aligner(user_lexicon: Path | None) -> Aligner:
    return Aligner(load_lexicon(user_lexicon))


def add_word(word: str, lexicon: Lexicon, *decoders: "Decoder") -> dict[str, Pronunciation | None]:
    """Add a word's variants to decoders. Returns their stress-marked phones, None if guessed."""
    variants: dict[Pronunciation, Pronunciation | None] = {}
    for pronunciation in lexicon.get(word, []):
        variants.setdefault(tuple(phone.rstrip("012") for phone in pronunciation), pronunciation)
    added = {}
    for index, (phones, stressed) in enumerate((variants or {guess_phones(word): None}).items()):
        name = f"{word}({index + 1})" if index else word
        added[name] = stressed
        for decoder in decoders:
            decoder.add_word(name, " ".join(phones), False)
    return added


def check_duration(duration: float) -> None:
    if duration > MAX_UTTERANCE_SECONDS:
        raise SpeakrateError(
            f"longer than {MAX_UTTERANCE_SECONDS:.0f} s; cut it up with a `segments` file"
        )


def convert_to_pcm(samples: np.ndarray) -> np.ndarray:
    return (samples * (_PCM_PEAK / np.abs(samples).max())).astype(np.int16)


def pad_pcm(pcm: np.ndarray, seconds: float) -> np.ndarray:
    """Add low-level noise at both ends, for utterances that are trimmed into their words."""
    noise = np.random.default_rng(0).normal(0, _PADDING_NOISE_LEVEL, round(seconds * SAMPLE_RATE))
    return np.concatenate([noise, pcm, noise]).astype(np.int16)


def decode_utterance(decoder: "Decoder", pcm: np.ndarray) -> None:
    decoder.reinit_feat()  # Resets the noise estimate of earlier audio.
    decoder.start_utt()
    decoder.process_raw(pcm.tobytes(), full_utt=True)
    decoder.end_utt()


def _run_both_passes(
    decoder: "Decoder", pcm: np.ndarray, words: list[str]
) -> list[_DecodedWord] | None:
    """The first pass aligns words, and the second their phones and states."""
    try:
        decoder.set_align_text(" ".join(words))
        decode_utterance(decoder, pcm)
        hypothesis = decoder.hyp()
        if hypothesis is None or hypothesis.hypstr.split() != words:
            return None
        decoder.set_alignment()
        decode_utterance(decoder, pcm)
    except RuntimeError:
        return None
    return [
        _DecodedWord(
            word.name,
            [(phone.start, phone.start + phone.duration) for phone in word],
            [
                State(phone.name, position, int(state.name), state.start, state.duration)
                for phone in word
                for position, state in enumerate(phone)
            ],
        )
        for word in decoder.get_alignment()
    ]
