"""Whether a transcript is English, and about how many syllables it has, from its spelling."""

import re
import unicodedata
from collections.abc import Sequence

from speakrate.asr.letter_to_sound import guess_phones
from speakrate.asr.lexicon import Lexicon, split_words

# Frequent English words that are rare in other languages: `a`, `in`, `is` and `die` are not here.
_ENGLISH_FUNCTION_WORDS = frozenset(
    "the and of that it you with this are have has had not but they she his from what there "  # noqa: SIM905
    "were would which your their been when about it's i'm don't that's can like".split()
)
_MIN_COVERAGE = 0.9
_MIN_COVERAGE_WITH_FUNCTION_WORDS = 0.5
_MIN_FUNCTION_WORD_FRACTION = 0.08

_VOWEL_GROUP = re.compile("[aeiouyæøœəɛɔıɨʉ]+|[аеиоуыэюяіїєәөүұӑӗ]|[αεηιουω]+")  # noqa: RUF001
_SYLLABLES_PER_LETTER = {
    **dict.fromkeys(("CJK", "HANGUL", "HIRAGANA", "KATAKANA"), 1.0),
    **dict.fromkeys(("DEVANAGARI", "BENGALI", "GURMUKHI", "GUJARATI", "ORIYA", "ETHIOPIC"), 0.75),
    **dict.fromkeys(("TAMIL", "TELUGU", "KANNADA", "MALAYALAM", "SINHALA", "THAANA"), 0.75),
    "ARABIC": 0.6,
    "HEBREW": 0.55,
    "DIGIT": 1.5,
}
_DEFAULT_SYLLABLES_PER_LETTER = 0.42
_ALPHABETS = ("LATIN", "CYRILLIC", "GREEK")


def is_english(words: Sequence[str], lexicon: Lexicon) -> bool:
    """Judged by the fraction of letters that are in words of the lexicon.

    CMUdict has many short foreign words, and lacks many names, so function words lower the limit.
    """
    tokens = [token for token in split_words(" ".join(words)) if not token.isdigit()]
    if not tokens:
        return True
    coverage = sum(len(token) for token in tokens if token in lexicon) / sum(map(len, tokens))
    function_word_count = sum(token in _ENGLISH_FUNCTION_WORDS for token in tokens)
    if function_word_count >= _MIN_FUNCTION_WORD_FRACTION * len(tokens):
        return coverage >= _MIN_COVERAGE_WITH_FUNCTION_WORDS
    return coverage >= _MIN_COVERAGE


def count_english_syllables(word: str, lexicon: Lexicon) -> int:
    """Vowels in the first pronunciation of a word from `split_words`, or in a guessed one."""
    phones = lexicon[word][0] if word in lexicon else guess_phones(word)
    return sum(phone[0] in "AEIOU" for phone in phones)


def estimate_syllables(word: str) -> float:
    """A language-independent estimate: vowel groups, or a fixed number a letter of the script."""
    letters = [letter for letter in word.lower() if letter.isalnum()]
    script = unicodedata.name(letters[0], "").partition(" ")[0]
    if script not in _ALPHABETS:
        return len(letters) * _SYLLABLES_PER_LETTER.get(script, _DEFAULT_SYLLABLES_PER_LETTER)
    decomposed = unicodedata.normalize("NFD", "".join(letters).replace("й", "j"))
    base_letters = "".join(letter for letter in decomposed if not unicodedata.combining(letter))
    return len(_VOWEL_GROUP.findall(base_letters))
