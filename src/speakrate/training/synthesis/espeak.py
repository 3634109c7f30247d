"""Nonsense words of several languages, spoken by eSpeak NG, with its own phone times."""

import ctypes
from collections.abc import Iterator
from typing import Any

import numpy as np
import soxr

from speakrate.segments import SILENCE, Segment
from speakrate.training.espeak_library import load_espeak
from speakrate.training.synthesis.nonsense import choose_token, make_words
from speakrate.training.synthesis.sounds import RATE

_PINYIN = """
ba bai bian biao bu cai chang cheng chi chu ci da dao de di dian dong dui er fa fang fen gao ge
gong guan guo hai he hou hua huang hui ji jia jiang jin jing jiu ju kai ke lai le li liang liu
lu ma mei men mian ming na neng ni nian nv pin qi qian qing qu quan ran ren ri ru san shang shen
shi shuo si suo ta tian tong wai wan wei wen wo wu xi xia xiang xiao xin xue ya yan yang yao ye
yi yin ying yong you yu yuan yue yun zai zhe zheng zhi zhong zhu zi zui zuo
"""
_VOICES = "m1 m2 m3 m4 m5 m6 m7 f1 f2 f3 f4 f5 klatt klatt2 klatt3 croak whisper"
_NEAREST_PHONE = {
    "AA1": "aeiouyæɐɑɒɔəɘɚɛɜɤɨɪɯɵʉʊʌʏøœ",  # noqa: RUF001
    "N": "mnŋɲɳ",
    "L": "lrjwɫɭʎɾɹɻɥʋ",  # noqa: RUF001
    "T": "pbtdkgɡcɟʈɖʔ",  # noqa: RUF001
}
_PHONEME_EVENT = 7
_UTF8_WITH_PAUSE = 0x1001
_SPEED = 1
_PITCH = 3
_PITCH_RANGE = 4


class _Event(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_int) for name in ("type", "id", "position", "length", "ms", "sample")),
        ("user_data", ctypes.c_void_p),
        ("name", ctypes.c_char * 8),
    )


def speak_nonsense(random: np.random.Generator) -> Iterator[tuple[np.ndarray, list[Segment]]]:
    """Endless utterances. One is dropped unless it has exactly its text's vowel count."""
    library, sample_rate = load_espeak()
    blocks: list[np.ndarray] = []
    events_by_time: list[tuple[float, str]] = []

    @ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_int, ctypes.POINTER(_Event))
    def receive_samples(wave: int | None, count: int, events: Any) -> int:
        blocks.append(np.frombuffer(ctypes.string_at(wave, 2 * count) if wave else b"", np.int16))
        for event in events:
            if not event.type:
                break
            if event.type == _PHONEME_EVENT:
                events_by_time.append((event.ms / 1000, event.name.decode(errors="ignore")))
        return 0

    library.espeak_SetSynthCallback(receive_samples)
    while True:
        language, text, syllables = _make_text(random)
        library.espeak_SetVoiceByName(f"{language}+{random.choice(_VOICES.split())}".encode())
        for parameter, low, high in ((_SPEED, 90, 260), (_PITCH, 25, 80), (_PITCH_RANGE, 20, 90)):
            library.espeak_SetParameter(parameter, int(random.integers(low, high)), 0)
        blocks.clear()
        events_by_time.clear()
        data = text.encode()
        library.espeak_Synth(
            data, ctypes.c_size_t(len(data) + 1), 0, 0, 0, _UTF8_WITH_PAUSE, None, None
        )
        samples = soxr.resample(
            np.concatenate(blocks).astype(np.float32) / 40000, sample_rate, RATE
        )
        ends = [time for time, _ in events_by_time[1:]] + [len(samples) / RATE]
        phones = [
            Segment(a, b, _convert_to_arpabet(ipa))
            for (a, ipa), b in zip(events_by_time, ends, strict=True)
            if b > a
        ]
        if sum(phone.label == "AA1" for phone in phones) == syllables:
            yield samples, _end_vowels_at_closures(samples, phones)


def _end_vowels_at_closures(samples: np.ndarray, phones: list[Segment]) -> list[Segment]:
    """eSpeak dates a stop by its burst, which leaves the closure in the vowel before it."""
    for i, (start, end, label) in enumerate(phones[:-1]):
        magnitudes = np.abs(samples[round(start * RATE) : round(end * RATE)])
        if label == "AA1" and magnitudes.any():
            end = start + (np.flatnonzero(magnitudes > 0.2 * magnitudes.max())[-1] + 1) / RATE
            phones[i] = phones[i]._replace(end=end)
            phones[i + 1] = phones[i + 1]._replace(start=end)
    return phones


def _convert_to_arpabet(ipa: str) -> str:
    """An ARPAbet phone of the same broad class."""
    if not ipa or ipa[0] in "_(":
        return SILENCE
    if "\u0329" in ipa or any(symbol in _NEAREST_PHONE["AA1"] for symbol in ipa):
        return "AA1"
    return next((phone for phone, symbols in _NEAREST_PHONE.items() if ipa[0] in symbols), "S")


def _make_text(random: np.random.Generator) -> tuple[str, str, int]:
    """A language, a text, and its syllables."""
    language = choose_token(random, "pl pl pl cs cs de es it fi pinyin pinyin drill")
    count = int(random.choice([1, 1, 3, 5, 7, 8]))
    if language == "drill":
        word = choose_token(random, "pataka pataka papapa tatata kakaka badaga")
        return (
            choose_token(random, "it es fi id"),
            choose_token(random, "_ -").replace("_", " ").join([word] * count),
            3 * count,
        )
    if language == "pinyin":
        words = [
            choose_token(random, _PINYIN) + choose_token(random, "1 2 3 4")
            for _ in range(2 * count)
        ]
        return "cmn-latn-pinyin", " ".join(words), len(words)
    return language, *make_words(random, language, count)
