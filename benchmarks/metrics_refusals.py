"""How often `metrics` refuses a good input, or accepts a bad one, on sampled evaluation sets."""

import argparse
import random
from collections.abc import Iterator
from pathlib import Path

from speakrate.asr.speech_alignment import align_speech
from speakrate.audio.files import index_audio_by_stem, open_recording
from speakrate.audio.recording import Channel
from speakrate.errors import SpeakrateError
from speakrate.formats.tables import read_rows

ENGLISH_SETS = (
    "timit",
    "timit_noisy",
    "timit_telephone",
    "accented",
    "conversation",
    "spontaneous",
)
OTHER_SETS = ("german", "languages", "mandarin")
MIN_SYLLABLES = 6
MAX_SECONDS = 8.0
SEED = 0

Row = dict[str, str]


def is_refused(audio: Path, transcript: str) -> bool:
    try:
        align_speech(Channel(open_recording(audio)), transcript, None, 1)
    except SpeakrateError:
        return True
    return False


def find_other_sentence(row: Row, rows: list[Row]) -> str:
    """The hardest case for a syllable count: the nearest in syllables, with few shared words."""
    words = set(row["text"].split())
    others = [other for other in rows if len(words & set(other["text"].split())) <= len(words) / 4]
    return min(others, key=lambda other: abs(int(other["syllables"]) - int(row["syllables"])))[
        "text"
    ]


def make_transcripts(check: str, name: str, row: Row, rows: list[Row]) -> Iterator[tuple[str, str]]:
    if check == "language":
        yield "no transcript", ""
        return
    words = row["text"].split()
    yield "own transcript", row["text"]
    yield "first half", " ".join(words[: len(words) // 2])
    if name in ENGLISH_SETS:
        yield "other sentence", find_other_sentence(row, rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, help="holds SET/reference.tsv and SET/audio/")
    parser.add_argument("check", choices=("transcript", "language"))
    parser.add_argument("--sets", nargs="+", default=(*ENGLISH_SETS, *OTHER_SETS))
    parser.add_argument("--count", type=int, default=10, help="utterances from each set")
    arguments = parser.parse_args()
    for name in arguments.sets:
        directory = arguments.directory / name
        audio = index_audio_by_stem(directory / "audio")
        rows = [
            row
            for row in read_rows(directory / "reference.tsv", ["utt", "text"])
            if int(row["syllables"]) >= MIN_SYLLABLES and float(row["duration"]) <= MAX_SECONDS
        ]
        random.Random(SEED).shuffle(rows)
        refusals: dict[str, list[bool]] = {}
        for row in rows[: arguments.count]:
            for case, transcript in make_transcripts(arguments.check, name, row, rows):
                refused = is_refused(audio[row["utt"].lower()], transcript)
                refusals.setdefault(case, []).append(refused)
        for case, outcomes in refusals.items():
            print(f"{name}, {case}: {sum(outcomes)} of {len(outcomes)} refused", flush=True)


if __name__ == "__main__":
    main()
