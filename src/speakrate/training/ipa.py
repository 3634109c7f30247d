"""IPA phones to the nearest ARPAbet phones, so that one class table serves every language."""

# ruff: noqa: RUF001

import re
import unicodedata
from functools import cache

_VOWELS = {
    "AA": "aɑɒɶ",
    "AE": "æ",
    "AH": "əʌɐɘɜɞɤ",
    "AO": "ɔ",
    "EH": "ɛε",
    "ER": "ɚɝøœɵ",
    "EY": "e",
    "IH": "ɪɨᵻɯʏ",
    "IY": "iy",
    "OW": "o",
    "UH": "ʊᵿ",
    "UW": "uʉ",
}
_CONSONANTS = {
    "B": "bɓʙ",
    "CH": "cʧʦʨ",
    "D": "dɖɗ",
    "DH": "ð",
    "F": "fɸΦ",
    "G": "gɡɢɠ",
    "HH": "hɦħxχɣʕ",
    "JH": "ɟʄʤʣʥ",
    "K": "kq",
    "L": "lɫɭʎʟɺ",
    "M": "mɱ",
    "N": "nɲɳ",
    "NG": "ŋɴ",
    "P": "p",
    "R": "rɾɹɻɽʀʁ",
    "S": "s",
    "SH": "ʃʂɕçɬɧ",
    "T": "tʈʔǀǁǂǃʘ",
    "TH": "θ",
    "V": "vβ",
    "W": "wʋɥɰʍ",
    "Y": "jʝ",
    "Z": "z",
    "ZH": "ʒʐʑɮ",
}
_DIPHTHONGS = {
    ("AA", "IH"): "AY",
    ("AA", "IY"): "AY",
    ("AA", "UH"): "AW",
    ("AA", "UW"): "AW",
    ("AO", "IH"): "OY",
    ("OW", "IY"): "OY",
}
_AFFRICATES = {"T": "CH", "D": "JH"}
_SIBILANTS = {"S", "SH", "Z", "ZH"}
_PHONE_OF = {
    symbol: phone for phone, symbols in (_VOWELS | _CONSONANTS).items() for symbol in symbols
}
_STRESS_MARK = re.compile("[ˈˌ]")
_SYLLABIC_MARK = re.compile("[\u0329\u030d]")
_NON_SYLLABIC_MARK = "\u032f"
_LETTER_TO_IPA = {"c": "ʧ", "ñ": "ŋ", "š": "ʃ", "ž": "ʒ", "ř": "ʃ", "ł": "w", "đ": "d"}


@cache
def convert_ipa_phone(ipa: str) -> tuple[str, ...]:
    """The ARPAbet phones of one IPA phone, with at most one vowel. Unknown symbols give none.

    A diphthong is one vowel, and a syllabic consonant is a schwa and that consonant. A vowel gets
    stress 1 if `ipa` has a stress mark, and 0 otherwise.
    """
    symbols = (s if s in _PHONE_OF else unicodedata.normalize("NFD", s)[0] for s in ipa)
    phones = [_PHONE_OF[symbol] for symbol in symbols if symbol in _PHONE_OF]
    indices = [index for index, phone in enumerate(phones) if phone in _VOWELS]
    stress = "1" if _STRESS_MARK.search(ipa) else "0"
    if len(phones) == len(indices) == 1 and _NON_SYLLABIC_MARK in ipa:
        return ("W",) if phones[0] in ("OW", "UH", "UW") else ("Y",)
    if indices:
        first = phones[indices[0]]
        vowel = _DIPHTHONGS.get((first, phones[indices[-1]]), first)
        return (*phones[: indices[0]], vowel + stress, *phones[indices[-1] + 1 :][:1])
    if phones and _SYLLABIC_MARK.search(ipa):
        return "AH" + stress, phones[0]
    if len(phones) > 1 and phones[0] in _AFFRICATES and phones[1] in _SIBILANTS:
        return (_AFFRICATES[phones[0]],)
    return tuple(phones[:1])


def convert_phonemic_spelling(word: str) -> tuple[str, ...]:
    """The ARPAbet phones of a word in a Latin alphabet with one letter for each phone.

    A doubled letter is one phone, and `y` is a glide beside a vowel. The first vowel is stressed.
    """
    letters = [_LETTER_TO_IPA.get(letter, letter) for letter in word]
    pairs = [(letter, phone) for letter in letters for phone in convert_ipa_phone(letter)]
    phones: list[str] = []
    for index, (letter, phone) in enumerate(pairs):
        neighbours = pairs[max(index - 1, 0) : index + 2]
        if letter == "y" and sum(is_vowel(neighbour) for _, neighbour in neighbours) > 1:
            phone = "Y"
        if phones[-1:] != [phone]:
            phones.append(phone)
    return tuple(" ".join(phones).replace("0", "1", 1).split())


def is_vowel(phone: str) -> bool:
    """Whether a stress-marked ARPAbet phone is a vowel."""
    return phone[-1].isdigit()
