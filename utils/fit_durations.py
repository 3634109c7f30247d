"""Fit the shipped duration histograms to PocketSphinx's alignments of LibriSpeech subsets."""

import argparse
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from speakrate.asr.aligner import SAMPLE_RATE, load_aligner
from speakrate.audio.files import open_recording
from speakrate.audio.recording import Channel
from speakrate.errors import SpeakrateError
from speakrate.formats.transcripts import find_transcripts
from speakrate.measures.durations import DurationModel
from speakrate.segments import Segment


def align_recordings(recordings: list[Path], counts: Counter[str]) -> Iterator[Segment]:
    for path, transcript in find_transcripts(recordings).items():
        samples = Channel(open_recording(path)).samples(SAMPLE_RATE)
        try:
            yield from load_aligner(None).align(samples, transcript).phones
        except SpeakrateError:
            counts["failed"] += 1
        else:
            counts.update(aligned=1, seconds=round(len(samples) / SAMPLE_RATE))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("subsets", nargs="+", type=Path, help="directories of FLAC files")
    parser.add_argument("--stride", type=int, default=6, help="use every Nth utterance")
    parser.add_argument("--output", type=Path, required=True)
    arguments = parser.parse_args()
    recordings = [
        path
        for subset in arguments.subsets
        for path in sorted(subset.rglob("*.flac"))[:: arguments.stride]
    ]
    counts: Counter[str] = Counter()
    DurationModel.fit(align_recordings(recordings, counts)).save(arguments.output)
    print(dict(counts))


if __name__ == "__main__":
    main()
