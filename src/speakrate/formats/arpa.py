"""Back-off n-gram language models in ARPA format."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

LOG_ZERO = -99.0
"""The format's conventional value for the logarithm of zero."""


class Ngrams(NamedTuple):
    """The n-grams of one order, with base-10 logarithms."""

    word_ids: np.ndarray
    """`(n-grams, n)` indices into the vocabulary, in spoken order."""
    log_probabilities: np.ndarray
    backoff_weights: np.ndarray


def write_ngrams(
    path: Path, vocabulary: Sequence[str], orders: Sequence[Ngrams], *, decimals: int = 7
) -> None:
    """Write `orders`, unigrams first. The highest order's `backoff_weights` are ignored."""
    words = np.array(vocabulary, object)
    number_format = f"%.{decimals}f"
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.write("\\data\\\n")
        for order, ngrams in enumerate(orders, start=1):
            file.write(f"ngram {order}={len(ngrams.word_ids)}\n")
        for order, ngrams in enumerate(orders, start=1):
            field_formats = [number_format, " ".join(["%s"] * order)]
            columns = [ngrams.log_probabilities.tolist(), *words[ngrams.word_ids.T]]
            if order < len(orders):
                field_formats.append(number_format)
                columns.append(ngrams.backoff_weights.tolist())
            line_format = "\t".join(field_formats) + "\n"
            file.write(f"\n\\{order}-grams:\n")
            file.writelines(line_format % row for row in zip(*columns, strict=True))
        file.write("\n\\end\\\n")
