"""Kaldi's CTM: `UTTERANCE CHANNEL START DURATION LABEL [CONFIDENCE]`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, groupby
from pathlib import Path

from speakrate.errors import SpeakrateError
from speakrate.formats.text import parse_number, read_numbered_lines, write_lines
from speakrate.segments import Segment

_MIN_FIELD_COUNT = 5
_MAX_FIELD_COUNT = 8  # NIST's CTM adds a confidence, a token type and a speaker.


def read_ctm_channels(path: Path) -> dict[str, dict[str, list[Segment]]]:
    """Sorted segments by utterance or recording, then by channel."""
    segments: dict[str, dict[str, list[Segment]]] = defaultdict(lambda: defaultdict(list))
    for location, line in read_numbered_lines(path):
        if not line.startswith(";;"):
            key, channel, segment = _parse_line(location, line)
            segments[key][channel].append(segment)
    return {
        key: {channel: sorted(channels[channel]) for channel in sorted(channels)}
        for key, channels in segments.items()
    }


def read_ctm(path: Path) -> dict[str, list[Segment]]:
    """Sorted segments by utterance, for files with one channel an utterance."""
    return {
        key: sorted(chain.from_iterable(channels.values()))
        for key, channels in read_ctm_channels(path).items()
    }


class StoredCtm(Mapping[str, list[Segment]]):
    """A file that `write_ctm` wrote, left on disk: in memory it would take 20 MB an hour."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._byte_ranges = {}
        offset = 0
        with path.open("rb") as file:
            for key, lines in groupby(file, lambda line: line[: line.find(b" ")]):
                size = sum(map(len, lines))
                self._byte_ranges[key.decode()] = offset, size
                offset += size

    def __getitem__(self, key: str) -> list[Segment]:
        offset, size = self._byte_ranges[key]
        with self._path.open("rb") as file:
            file.seek(offset)
            lines = file.read(size).decode().splitlines()
        return sorted(_parse_line(str(self._path), line)[2] for line in lines)

    def __contains__(self, key: object) -> bool:
        return key in self._byte_ranges

    def __iter__(self) -> Iterator[str]:
        return iter(self._byte_ranges)

    def __len__(self) -> int:
        return len(self._byte_ranges)


def _parse_line(location: str, line: str) -> tuple[str, str, Segment]:
    fields = line.split()
    if not _MIN_FIELD_COUNT <= len(fields) <= _MAX_FIELD_COUNT:
        raise SpeakrateError(
            f"{location}: not a CTM line. Write UTTERANCE CHANNEL START DURATION LABEL."
        )
    start = parse_number(fields[2], location)
    duration = parse_number(fields[3], location)
    if start < 0 or duration < 0:
        raise SpeakrateError(
            f"{location}: start and duration must be at least 0, got {start} and {duration}. "
            "Correct the line."
        )
    return fields[0], fields[1], Segment(start, round(start + duration, 9), fields[4])


def write_ctm(path: Path, alignments: Iterable[tuple[str, Iterable[Segment]]]) -> None:
    write_lines(
        path,
        (
            f"{key} 1 {start:.7f} {end - start:.7f} {label}"
            for key, segments in alignments
            for start, end, label in segments
        ),
    )
