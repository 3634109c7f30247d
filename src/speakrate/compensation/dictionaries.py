"""PocketSphinx's dictionary, and the thesis's modifications of it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from pocketsphinx import NGramModel

from speakrate.asr.lexicon import Lexicon, Pronunciation, load_lexicon, parse_dictionary
from speakrate.compensation.sphinx_model import PACKAGED_DIRECTORY
from speakrate.compensation.trigrams import PACKAGED_LANGUAGE_MODEL
from speakrate.formats.text import read_text, write_lines

SCHWA = "AH0"
_DENTALS = ("T", "D", "TH", "DH")
_LOG_ZERO = -500_000_000  # PocketSphinx scores an out-of-vocabulary word below this.


@cache
def get_packaged_language_model() -> NGramModel:
    return NGramModel.readfile(str(PACKAGED_LANGUAGE_MODEL))


def load_packaged_dictionary() -> Lexicon:
    """The entries in the language model's vocabulary; the recognizer can output no others."""
    model = get_packaged_language_model()
    dictionary = parse_dictionary(read_text(PACKAGED_DIRECTORY / "cmudict-en-us.dict").splitlines())
    return {word: dictionary[word] for word in dictionary if model.prob([word]) > _LOG_ZERO}


def write_dictionary(path: Path, dictionary: Lexicon) -> None:
    def format_entries() -> Iterator[str]:
        for word, pronunciations in dictionary.items():
            for number, phones in enumerate(dict.fromkeys(pronunciations), start=1):
                yield " ".join([f"{word}({number})" if number > 1 else word, *phones])

    write_lines(path, format_entries())


def merge_dictionaries(first: Lexicon, second: Lexicon) -> Lexicon:
    return {word: first.get(word, []) + second.get(word, []) for word in first | second}


def drop_schwas(dictionary: Lexicon, rule: int) -> Lexicon:
    """Rule 1 drops a schwa before a dental consonant, and rule 2 every word-internal schwa."""
    lexicon = load_lexicon()

    def apply_rule(word: str, phones: Pronunciation) -> Pronunciation:
        matches = (p for p in lexicon.get(word, []) if tuple(q.rstrip("012") for q in p) == phones)
        stressed = next(matches, phones)
        return tuple(
            phone
            for i, phone in enumerate(phones)
            if stressed[i] != SCHWA
            or i == len(phones) - 1
            or (phones[i + 1] not in _DENTALS if rule == 1 else i == 0)
        )

    return {word: [apply_rule(word, phones) for phones in dictionary[word]] for word in dictionary}


def compute_confusability(dictionary: Lexicon, tokens: Sequence[str]) -> tuple[float, float]:
    """The fraction of words that have a homophone: in the dictionary, and among `tokens`."""
    counts = Counter(phones for entry in dictionary.values() for phones in set(entry))
    homophones = {word for word in dictionary if any(counts[p] > 1 for p in dictionary[word])}
    token_count = sum(word in homophones for word in tokens)
    return len(homophones) / len(dictionary), token_count / len(tokens)
