"""Approximate pronunciations of out-of-vocabulary words, from letter-to-sound rules."""

import re
import unicodedata

# Graphemes and their ARPAbet phones. The longest grapheme that matches is used.
_RULES = {
    "tion": "SH AH N",
    "igh": "AY",
    "ch": "CH",
    "sh": "SH",
    "th": "TH",
    "ph": "F",
    "ng": "NG",
    "ck": "K",
    "qu": "K W",
    "wh": "W",
    "ee": "IY",
    "ea": "IY",
    "ie": "IY",
    "oo": "UW",
    "ou": "AW",
    "ow": "OW",
    "oa": "OW",
    "ai": "EY",
    "ay": "EY",
    "ei": "EY",
    "ey": "IY",
    "oi": "OY",
    "oy": "OY",
    "au": "AO",
    "aw": "AO",
    "er": "ER",
    "ir": "ER",
    "ur": "ER",
    "a": "AE",
    "b": "B",
    "c": "K",
    "d": "D",
    "e": "EH",
    "f": "F",
    "g": "G",
    "h": "HH",
    "i": "IH",
    "j": "JH",
    "k": "K",
    "l": "L",
    "m": "M",
    "n": "N",
    "o": "AA",
    "p": "P",
    "q": "K",
    "r": "R",
    "s": "S",
    "t": "T",
    "u": "AH",
    "v": "V",
    "w": "W",
    "x": "K S",
    "y": "IY",
    "z": "Z",
    # A number is read digit by digit, which has about the length of its usual reading.
    "0": "OW",
    "1": "W AH N",
    "2": "T UW",
    "3": "TH R IY",
    "4": "F AO R",
    "5": "F AY V",
    "6": "S IH K S",
    "7": "S EH V AH N",
    "8": "EY T",
    "9": "N AY N",
}
_GRAPHEME = re.compile("|".join(sorted(_RULES, key=len, reverse=True)))
_DOUBLE_CONSONANT = re.compile(r"([^aeiou\d])\1")
_SILENT_FINAL_E = re.compile(r"([aeiouy][^aeiou]+)e([sd]?)$")
_DEFAULT_PRONUNCIATION = ("AH",)


def guess_phones(word: str) -> tuple[str, ...]:
    """Unstressed ARPAbet phones of a lower-case word, accurate enough to align its neighbours."""
    letters = re.sub(r"[^a-z0-9]", "", unicodedata.normalize("NFKD", word))
    letters = _DOUBLE_CONSONANT.sub(r"\1", letters)
    letters = _SILENT_FINAL_E.sub(r"\1\2", letters)
    phones = [
        phone for grapheme in _GRAPHEME.findall(letters) for phone in _RULES[grapheme].split()
    ]
    return tuple(phones) or _DEFAULT_PRONUNCIATION
