"""PocketSphinx's packaged trigram model as arrays. Its own ARPA writer crashes on this file."""

import struct
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from pocketsphinx import Config, LogMath, NGramModel

from speakrate.compensation.sphinx_model import PACKAGED_DIRECTORY
from speakrate.formats.arpa import Ngrams, write_ngrams

LOG10_UNIT = np.log10(1.0001)
"""Converts PocketSphinx's logarithms, whose base is 1.0001, to base 10."""
PACKAGED_LANGUAGE_MODEL = PACKAGED_DIRECTORY / "en-us.lm.bin"
_MAGIC = b"Trie Language Model\3"
_CODE_BITS = 16
_UNIGRAM = np.dtype([("log_probability", "<f4"), ("backoff", "<f4"), ("next", "<u4")])


def read_packaged_trigrams() -> tuple[list[str], list[Ngrams]]:
    """The file is a bit-packed trie, from each n-gram's last word backwards."""
    data = PACKAGED_LANGUAGE_MODEL.read_bytes()
    word_count, bigram_count, trigram_count = struct.unpack_from("<3I", data, len(_MAGIC))
    offset = len(_MAGIC) + 16
    codebooks = np.frombuffer(data, "<f4", 3 << _CODE_BITS, offset).reshape(3, -1)
    offset += codebooks.nbytes
    unigrams = np.frombuffer(data, _UNIGRAM, word_count + 1, offset)
    offset += unigrams.nbytes
    word_bits = word_count.bit_length()
    offset, (previous_words, backoff_codes, bigram_codes, trigram_offsets) = _unpack_records(
        data, offset, bigram_count, [word_bits, _CODE_BITS, _CODE_BITS, trigram_count.bit_length()]
    )
    offset, (first_words, trigram_codes) = _unpack_records(
        data, offset, trigram_count, [word_bits, _CODE_BITS]
    )
    vocabulary = data[offset + 4 :].decode().split("\0")[:word_count]
    bigram_count = unigrams["next"][-1]  # The header's count is slightly too high.
    last_words = np.repeat(np.arange(word_count), np.diff(unigrams["next"]))
    bigrams = np.column_stack([previous_words[:bigram_count], last_words])
    suffixes = np.repeat(bigrams, np.diff(trigram_offsets[: bigram_count + 1]), axis=0)
    orders = [
        (
            np.arange(word_count)[:, None],
            unigrams["log_probability"][:-1],
            unigrams["backoff"][:-1],
        ),
        (
            bigrams,
            codebooks[0][bigram_codes[:bigram_count]],
            codebooks[1][backoff_codes[:bigram_count]],
        ),
        (
            np.column_stack([first_words[: len(suffixes)], suffixes]),
            codebooks[2][trigram_codes[: len(suffixes)]],
            np.zeros(len(suffixes)),
        ),
    ]
    return vocabulary, [
        Ngrams(words, log_probabilities * LOG10_UNIT, backoffs * LOG10_UNIT)
        for words, log_probabilities, backoffs in orders
    ]


def write_trigrams(path: Path, vocabulary: Sequence[str], orders: Sequence[Ngrams]) -> None:
    """Write PocketSphinx's binary format, by way of a temporary ARPA file."""
    arpa = path.with_suffix(".arpa")
    write_ngrams(arpa, vocabulary, orders, decimals=4)
    log_math = LogMath()  # NGramModel holds no reference to it.
    model = NGramModel(Config(lw=1.0, wip=1.0), log_math, str(arpa))
    model.write(str(path), NGramModel.str_to_type("bin"))
    arpa.unlink()


def _unpack_records(
    data: bytes, offset: int, count: int, widths: list[int]
) -> tuple[int, list[np.ndarray]]:
    """The offset after `count + 1` bit-packed records, and each of their fields."""
    size = ((count + 1) * sum(widths) + 7) // 8 + 8
    unaligned_integers: np.ndarray = np.ndarray(size - 7, "<i8", data, offset, (1,))
    bit_offsets = np.arange(count + 1) * sum(widths)
    fields = []
    for width in widths:
        fields.append(unaligned_integers[bit_offsets >> 3] >> (bit_offsets & 7) & (1 << width) - 1)
        bit_offsets += width
    return offset + size, fields
