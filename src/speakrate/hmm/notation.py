"""Reduces a phone label with diacritics, in IPA or SAMPA, to a phone that a class table lists."""

import re
import unicodedata
from collections.abc import Callable, Container
from dataclasses import dataclass
from typing import NamedTuple

from speakrate.segments import SILENCE

_MAX_SYMBOLS = 4  # A triphthong with a coda. A longer label is a word, such as `noise`.
_IPA_LETTER_CATEGORIES = ("Ll", "Lu", "Lo")
_IPA_MODIFIER_CATEGORIES = ("Mn", "Lm", "Sk", "Nd", "No")
_IPA_ASCII_MODIFIERS = ":'."
_SAMPA_TOKEN = re.compile(r"(?P<letter>[A-Za-z0-9@{}&?]\\?)|_.|[:~\"%'=`.\\-]")


class _Symbol(NamedTuple):
    letter: str
    modifiers: list[str]


_Token = tuple[str, bool]
"""A letter or a modifier, and whether it is a letter."""


def normalize_phone(phone: str) -> str:
    """One spelling for canonically equivalent labels, such as `ã` in one code point or two."""
    return unicodedata.normalize("NFC", phone)


def _tokenize_ipa(phone: str) -> list[_Token] | None:
    tokens = []
    # The cedilla of ç is part of the letter, not a diacritic.
    for character in unicodedata.normalize("NFD", phone).replace("c\u0327", "\u00e7"):
        category = unicodedata.category(character)
        is_letter = category in _IPA_LETTER_CATEGORIES
        is_modifier = category in _IPA_MODIFIER_CATEGORIES or character in _IPA_ASCII_MODIFIERS
        if not (is_letter or is_modifier):
            return None
        tokens.append((character, is_letter))
    return tokens


def _tokenize_sampa(phone: str) -> list[_Token] | None:
    tokens = [(match[0], bool(match["letter"])) for match in _SAMPA_TOKEN.finditer(phone)]
    return tokens if "".join(text for text, _ in tokens) == phone else None


@dataclass(frozen=True)
class Notation:
    tokenize: Callable[[str], list[_Token] | None]
    schwa: str
    stress_marks: tuple[str, ...]
    """Primary stress first."""
    syllabic_marks: tuple[str, ...]
    nonsyllabic_marks: tuple[str, ...]

    def find_base_phone(
        self, phone: str, listed_phones: Container[str], vowels: Container[str]
    ) -> str | None:
        """The member of `listed_phones` that decides the class of `phone`, or None.

        That is the first syllabic symbol, or else the first symbol. A syllabic consonant counts as
        schwa, and a non-syllabic vowel as `j`.
        """
        symbols = _group_tokens(self.tokenize(phone) or [])
        if not 0 < len(symbols) <= _MAX_SYMBOLS:
            return None
        if any(symbol.letter not in listed_phones for symbol in symbols):
            return None
        for letter, modifiers in symbols:
            if letter in vowels and not any(mark in modifiers for mark in self.nonsyllabic_marks):
                nucleus = letter
            elif any(mark in modifiers for mark in self.syllabic_marks):
                nucleus = self.schwa
            else:
                continue
            is_stressed = any(mark in phone for mark in self.stress_marks)
            stressed_nucleus = self.stress_marks[0] + nucleus
            return (
                stressed_nucleus if is_stressed and stressed_nucleus in listed_phones else nucleus
            )
        if any(mark.isdigit() for symbol in symbols for mark in symbol.modifiers):
            return None  # A tone or stress number marks a nucleus of another notation: pinyin's v3.
        return "j" if symbols[0].letter in vowels else symbols[0].letter


def _group_tokens(tokens: list[_Token]) -> list[_Symbol]:
    """A modifier belongs to the preceding letter, or to the first letter if none precedes it."""
    symbols: list[_Symbol] = []
    modifiers: list[str] = []
    for text, is_letter in tokens:
        if is_letter:
            modifiers = [] if symbols else modifiers
            symbols.append(_Symbol(text, modifiers))
        else:
            modifiers.append(text)
    return symbols


NOTATIONS = {
    "ipa": Notation(
        _tokenize_ipa,
        schwa="\u0259",
        stress_marks=("\u02c8", "\u02cc"),
        syllabic_marks=("\u0329", "\u030d"),
        nonsyllabic_marks=("\u032f", "\u0311"),
    ),
    "sampa": Notation(
        _tokenize_sampa,
        schwa="@",
        stress_marks=('"', "%"),
        syllabic_marks=("=", "_="),
        nonsyllabic_marks=("_^",),
    ),
}

# TIMIT marks no stress, so only its reduced vowels and syllabic consonants count as unstressed.
TIMIT_TO_ARPABET = {
    **{vowel: f"{vowel.upper()}1" for vowel in ("aa", "ae", "ah", "ao", "aw", "ay", "eh", "er")},
    **{vowel: f"{vowel.upper()}1" for vowel in ("ey", "ih", "iy", "ow", "oy", "uh", "uw")},
    **dict.fromkeys(("ax", "ax-h", "el", "em", "en", "eng"), "AH0"),
    **{f"{stop}cl": stop.upper() for stop in "bdgptk"},
    **dict.fromkeys(("h#", "pau", "epi"), SILENCE),
    "ux": "UW1",
    "ix": "IH0",
    "axr": "ER0",
    "dx": "D",
    "nx": "N",
    "hv": "HH",
    "q": "T",
    "tq": "T",
}
"""The phones of TIMIT and Buckeye whose CMUdict spelling is not just their upper case."""
