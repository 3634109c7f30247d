"""`speakrate.metrics`: Siegler's rates, from alignments, subtitles, transcripts or audio alone."""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, fields
from itertools import chain
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any

from speakrate import __version__
from speakrate.defaults import DEFAULT_MODEL, PHONES_IN_WINDOW
from speakrate.errors import SpeakrateError
from speakrate.estimation.aligned import AlignmentResult, find_speaker_error, run_tasks
from speakrate.estimation.metric_tasks import find_tasks
from speakrate.estimation.results import OK
from speakrate.measures.durations import SHIPPED, DurationModel
from speakrate.measures.siegler import AlignedUtterance, Window, WindowPercentile

if TYPE_CHECKING:
    import pandas as pd

PathLike = str | os.PathLike[str]

MAX_WINDOW_PHONES = 50
SHIPPED_HISTOGRAMS_NAME = "librispeech"
_MIN_HISTOGRAM_COVERAGE = 0.9
"""Below this fraction of phones, the histograms are of another phone set."""


@dataclass(frozen=True)
class RateMetrics:
    """One utterance, or one speaker in it. None means undefined."""

    file: str
    utterance: str | None = None
    """Its id, its speaker's name, or both, in a file that holds several."""
    duration: float | None = None
    word_rate: float | None = None
    phone_rate: float | None = None
    duration_percentile: float | None = None
    source: str | None = None
    """`alignment`, `transcript` or `hypothesis`."""
    status: str = OK
    model: str | None = None
    """The histograms, followed for audio by the aligner and the syllable model."""
    version: str = __version__

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


COLUMNS = [column.name for column in fields(RateMetrics)]


class RateMetricsList(list[RateMetrics]):
    def to_dataframe(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame([row.to_dict() for row in self], columns=COLUMNS)


@dataclass(frozen=True)
class Settings:
    histograms: DurationModel
    histograms_name: str
    window: Window

    @classmethod
    def load(cls, window: Window, durations: PathLike | None) -> "Settings":
        if window != "word" and window not in range(1, MAX_WINDOW_PHONES + 1):
            raise SpeakrateError(
                f"window must be 1 to {MAX_WINDOW_PHONES} phones or 'word', got '{window}'."
            )
        name = os.fspath(durations) if durations else SHIPPED_HISTOGRAMS_NAME
        return cls(DurationModel.load(Path(durations or SHIPPED)), name, window)

    def get_model_name(self, source: str | None) -> str:
        if source in ("transcript", "hypothesis"):
            return f"{self.histograms_name}+pocketsphinx+{DEFAULT_MODEL}"
        return self.histograms_name

    def find_unseen_phones(self, aligned: AlignedUtterance) -> list[str]:
        """The label of each phone that has no histogram."""
        return [phone.label for phone in aligned.known_phones if phone.label not in self.histograms]

    def compute_local_percentiles(self, aligned: AlignedUtterance) -> list[WindowPercentile]:
        max_unseen_count = (1 - _MIN_HISTOGRAM_COVERAGE) * len(aligned.known_phones)
        if len(self.find_unseen_phones(aligned)) > max_unseen_count:
            return []
        return list(aligned.compute_local_percentiles(self.histograms, self.window))


class Notes:
    """Why figures are missing from rows that are `ok`. Each reason is given once in a run."""

    def __init__(self) -> None:
        self.messages: dict[str, None] = {}
        self.unseen_phones: dict[str, None] = {}

    def format_messages(self) -> list[str]:
        messages = list(self.messages)
        if self.unseen_phones:
            examples = ", ".join(f"'{phone}'" for phone in list(self.unseen_phones)[:5])
            messages.append(
                f"There are no duration histograms for phones such as {examples}, so the duration "
                "percentile is empty or leaves them out. Fit histograms for your phone set with "
                "--fit-durations FILE.json."
            )
        return messages


def metrics(
    paths: PathLike | Iterable[PathLike],
    *,
    window: Window = PHONES_IN_WINDOW,
    durations: PathLike | None = None,
    lexicon: PathLike | None = None,
    tiers: str | Sequence[str] = (),
    jobs: int | None = None,
) -> RateMetricsList:
    """Word rate, phone rate and phone duration percentile. See `speakrate metrics --help`."""
    settings = Settings.load(window, durations)
    path_list = [paths] if isinstance(paths, str | os.PathLike) else paths
    tasks = find_tasks(map(Path, path_list), [tiers] if isinstance(tiers, str) else tiers)
    results = chain.from_iterable(run_tasks(tasks, Path(lexicon) if lexicon else None, jobs))
    notes = Notes()
    rows = RateMetricsList(row for result in results for row in make_rows(result, settings, notes))
    for message in notes.format_messages():
        logging.getLogger(__name__).warning(message)
    return rows


def make_rows(result: AlignmentResult, settings: Settings, notes: Notes) -> Iterator[RateMetrics]:
    file = result.file
    source = result.source
    model = settings.get_model_name(source)
    if result.error:
        status = result.error.removeprefix(f"{file}: ")
        yield RateMetrics(file, result.entry, source=source, status=status, model=model)
    if result.note:
        notes.messages[result.note] = None
    for speaker, aligned in result.speakers.items():
        name = "-".join(filter(None, (result.entry, speaker))) or None
        if error := find_speaker_error(result, aligned):
            yield RateMetrics(file, name, source=source, status=error, model=model)
            continue
        notes.unseen_phones |= dict.fromkeys(settings.find_unseen_phones(aligned))
        percentiles = [local.percentile for local in settings.compute_local_percentiles(aligned)]
        yield RateMetrics(
            file,
            name,
            duration=aligned.duration,
            word_rate=aligned.word_rate,
            phone_rate=aligned.phone_rate,
            duration_percentile=fmean(percentiles) if percentiles else None,
            source=source,
            model=model,
        )
