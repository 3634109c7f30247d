"""What an estimate gives."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, fields, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from speakrate.measures.pooling import find_pooled_spans, summarize_pooled
from speakrate.measures.rates import Measures, compute_measures
from speakrate.measures.timeline import Timeline

if TYPE_CHECKING:
    import pandas as pd

OK = "ok"
ESTIMATED, UNEDITED, CORRECTED = "estimated", "unedited", "corrected"
MEASURES = [measure.name for measure in fields(Measures)]
COUNT_COLUMNS = ["channel", *(m.name for m in fields(Measures) if m.type == int | None)]
LOCATION_COLUMNS = ["file", "channel", "speaker", "label", "start", "end"]
NUCLEUS_COLUMNS = ["file", "time", "channel", "speaker", "filled_pause", "model", "version"]
PAUSE_COLUMNS = ["file", "channel", "speaker", "start", "end", "duration", "model", "version"]


@dataclass(frozen=True, kw_only=True)
class Estimate(Measures):
    """One row: a recording, one speaker's channel of it, an interval or a window."""

    file: str | None = None
    channel: int | None = None
    """Counted from 1; None unless the channels hold different speakers."""
    speaker: str | None = None
    label: str | None = None
    start: float | None = None
    end: float | None = None
    model: str | None = None
    version: str | None = None
    marks: str | None = field(default=None, compare=False)
    """`estimated`; or, from a TextGrid of `corrections`, `unedited` or `corrected`."""
    status: str = OK
    nuclei: np.ndarray = field(default_factory=lambda: np.zeros(0), repr=False, compare=False)
    """Each syllable's time in the recording, in seconds."""
    is_filled_pause: np.ndarray | None = field(default=None, repr=False, compare=False)
    """For each of `nuclei`; None if the model does not mark filled pauses."""
    pause_times: np.ndarray = field(
        default_factory=lambda: np.zeros((0, 2)), repr=False, compare=False
    )
    """`(pauses, 2)`: each pause's start and end, in seconds."""
    local_name: bool = field(default=False, repr=False, compare=False)
    """Whether `speaker` names a person only within this file."""
    is_named: bool = field(default=False, repr=False, compare=False)
    """Whether `speaker` is from intervals or a channel, and not the file's directory."""
    timeline: Timeline | None = field(default=None, repr=False, compare=False)
    """All of the speaker's speech in the recording, which that speaker's rows share."""

    def to_dict(self) -> dict[str, Any]:
        return {column: getattr(self, column) for column in _ALL_COLUMNS}


class Estimates(list[Estimate]):
    """A list of rows, in the order of the input."""

    def to_dataframe(self) -> "pd.DataFrame":
        import pandas as pd

        corrections = any(row.marks in (UNEDITED, CORRECTED) for row in self)
        names = get_columns(intervals=True, windows=False, corrections=corrections)
        frame = pd.DataFrame([row.to_dict() for row in self], columns=names)
        real = dict.fromkeys(["start", "end", *MEASURES], float)
        return frame.astype(real | dict.fromkeys(COUNT_COLUMNS, "Int64"))

    def by_speaker(self, *, across_files: bool = False) -> "Estimates":
        """One row for each speaker's pooled speech, and then the rows that failed."""
        return pool_by_speaker(self, across_files)

    def list_pauses(self) -> "pd.DataFrame":
        """Every pause once, as `--pauses` writes them."""
        import pandas as pd

        return pd.DataFrame(list(make_pause_rows(self)), columns=PAUSE_COLUMNS)


def get_columns(*, intervals: bool, windows: bool, corrections: bool = False) -> list[str]:
    """Those of a table with a row for each recording, interval or window."""
    location = ["file", "channel", *(["start", "end"] if windows else [])]
    provenance = ["model", "version", *(["marks"] if corrections else [])]
    return [*(LOCATION_COLUMNS if intervals else location), *MEASURES, *provenance, "status"]


def get_speaker_columns(*, corrections: bool = False) -> list[str]:
    names = get_columns(intervals=False, windows=False, corrections=corrections)
    return ["speaker", *(name for name in names if name not in ("channel", "onset", "offset"))]


_ALL_COLUMNS = get_columns(intervals=True, windows=False, corrections=True)


def make_nucleus_rows(rows: list[Estimate]) -> Iterator[dict[str, Any]]:
    """Each nucleus of one recording once, though its windows and intervals may overlap."""
    nuclei = {}
    for row in rows:
        flags = row.is_filled_pause
        marks = [None] * len(row.nuclei) if flags is None else flags.astype(int).tolist()
        common = _describe_origin(row)
        for time, mark in zip(row.nuclei.tolist(), marks, strict=True):
            nuclei[row.channel or 0, time, common["speaker"] or ""] = common | {
                "time": time,
                "filled_pause": mark,
            }
    return (nuclei[key] for key in sorted(nuclei))


def make_pause_rows(rows: Iterable[Estimate]) -> Iterator[dict[str, Any]]:
    """The pauses that pooling counts, also those between a speaker's intervals, in time order."""
    by_file: dict[str | None, list[dict[str, Any]]] = defaultdict(list)
    for timeline, own in _group_by_timeline(rows).items():
        for span in find_pooled_spans(timeline, _get_spans(own)):
            by_file[own[0].file] += [
                _describe_origin(own[0]) | {"start": start, "end": end, "duration": end - start}
                for start, end in timeline.get_pauses(span).tolist()
            ]
    for pauses in by_file.values():
        yield from sorted(pauses, key=lambda pause: pause["start"])


def pool_by_speaker(rows: Iterable[Estimate], across_files: bool) -> Estimates:
    groups = defaultdict(list)
    failed = []
    for row in rows:
        if row.timeline is None:
            failed.append(row)
        else:
            file = row.file if row.local_name and not across_files else None
            groups[row.speaker, file].append(row)
    return Estimates([*(_pool_rows(own, *key) for key, own in groups.items()), *failed])


def _pool_rows(rows: list[Estimate], speaker: str | None, file: str | None) -> Estimate:
    statistics = [
        part
        for timeline, own in _group_by_timeline(rows).items()
        for part in summarize_pooled(timeline, _get_spans(own))
    ]
    provenance: dict[str, Any] = {
        name: ", ".join(sorted({getattr(row, name) for row in rows}))
        for name in ("model", "version", "marks")
    }
    measures = replace(compute_measures(statistics), onset=None, offset=None)
    return Estimate(speaker=speaker, file=file, **provenance, **vars(measures))


def _group_by_timeline(rows: Iterable[Estimate]) -> dict[Timeline, list[Estimate]]:
    groups = defaultdict(list)
    for row in rows:
        if row.timeline is not None:
            groups[row.timeline].append(row)
    return groups


def _get_spans(rows: list[Estimate]) -> np.ndarray:
    return np.array([(row.start, row.end) for row in rows], float)


def _describe_origin(row: Estimate) -> dict[str, Any]:
    return {
        "file": row.file,
        "channel": row.channel,
        "speaker": row.speaker if row.is_named else None,
        "model": row.model,
        "version": row.version,
    }
