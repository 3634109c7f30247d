"""Rate errors on real speech rich in consonant clusters: the Czech dialogue of Fish Fillets NG.

usage: python -m benchmarks.czech GAME_DATA [MODEL...]

Debian's fillets-ng-data and fillets-ng-data-cs put GAME_DATA in /usr/share/games/fillets-ng.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

import soundfile

from benchmarks.rate_errors import compare_methods

_MIN_SECONDS = 3
_MAX_SECONDS = 10
_LINE = re.compile(r'dialogId\("([\w-]+)".*\s*dialogStr\("(.*)"\)')
_IRREGULAR_SPELLING = re.compile(r"[\d%\\wWqQ]|ee|oo|[A-Z]{2}|(\w)\1\1")
_VOWELS = "aeiouyáéěíóúůý"
_CONSONANT = rf"[^\W{_VOWELS}]"
_NUCLEUS = re.compile(rf"[aeo]u|[{_VOWELS}]|(?<={_CONSONANT})(?<![rl])[rl](?![{_VOWELS}])")


def count_syllables(text: str) -> int:
    """Vowels, diphthongs, and each r or l that has no vowel beside it."""
    return len(_NUCLEUS.findall(text.lower()))


def iterate_sentences(root: Path) -> Iterator[tuple[Path, int]]:
    for script in sorted(root.glob("script/*/dialogs_cs.lua")):
        for name, text in _LINE.findall(script.read_text(encoding="utf-8")):
            audio = root / "sound" / script.parent.name / "cs" / f"{name}.ogg"
            usable = (
                audio.exists() and count_syllables(text) and not _IRREGULAR_SPELLING.search(text)
            )
            if usable and _MIN_SECONDS <= soundfile.info(audio).duration <= _MAX_SECONDS:
                yield audio, count_syllables(text)


def main(root: str, *models: str) -> None:
    files, reference = zip(*dict(iterate_sentences(Path(root))).items(), strict=True)
    compare_methods(files, reference, models)


if __name__ == "__main__":
    main(*sys.argv[1:])
