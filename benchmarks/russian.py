"""Rate errors on one speaker's Russian telephone prompts, regressed on phonetic contexts.

usage: python -m benchmarks.russian SCRIPT SOUNDS [MODEL...]

Debian's asterisk-core-sounds-ru has SCRIPT, which is core-sounds-ru.txt.gz in its documentation.
asterisk-core-sounds-ru-wav puts SOUNDS in /usr/share/asterisk/sounds/ru.
"""

import gzip
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.rate_errors import compare_methods

_MIN_SECONDS = 2
_MAX_SECONDS = 10
_IRREGULAR_SPELLING = re.compile(r"[\da-z#*\[]")
_VOWELS = "аеёиоуыэюя"
_CONTEXTS = {
    "syllable": f"[{_VOWELS}]",
    "pair of vowel letters": f"[{_VOWELS}](?= ?[{_VOWELS}])",
    "voiced start of a phrase": r"(?:^|[.,!?] )\W*[бвгджзлмнр]",
    "pair of consonants": rf"[^\W{_VOWELS}ъь](?=[ъь]? ?[^\W{_VOWELS}ъь])",
}


def iterate_prompts(script: Path, sounds: Path) -> Iterator[tuple[Path, str]]:
    with gzip.open(script, "rt", encoding="utf-8") as lines:
        for line in lines:
            name, _, text = line.partition(": ")
            audio = sounds / f"{name}.wav"
            text = text.lower()
            usable = text and audio.exists() and not _IRREGULAR_SPELLING.search(text)
            if usable and _MIN_SECONDS <= soundfile.info(audio).duration <= _MAX_SECONDS:
                yield audio, text


def main(script: str, sounds: str, *models: str) -> None:
    texts = dict(iterate_prompts(Path(script), Path(sounds)))
    counts = np.array([[len(re.findall(p, t)) for p in _CONTEXTS.values()] for t in texts.values()])
    for name, errors in compare_methods(list(texts), counts[:, 0].tolist(), models).items():
        print(f"\n{name}: syllables added for each, by least squares, with standard errors")
        effects, residual, *_ = np.linalg.lstsq(counts, errors)
        variances = residual / (len(errors) - len(effects)) * np.linalg.inv(counts.T @ counts)
        for context, effect, variance in zip(_CONTEXTS, effects, variances.diagonal(), strict=True):
            print(f"  {context:26} {effect:+.2f} ± {variance**0.5:.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
