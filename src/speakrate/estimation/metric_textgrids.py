"""The TextGrids of `metrics --textgrid`: the words, phones and percentiles behind each row."""

from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from speakrate import __version__
from speakrate.errors import SpeakrateError
from speakrate.estimation.aligned import AlignmentResult
from speakrate.estimation.inputs import Source
from speakrate.estimation.metric_tasks import Task
from speakrate.estimation.metrics import Settings
from speakrate.estimation.textgrids import assign_textgrids
from speakrate.formats.text import write_atomically
from speakrate.formats.textgrid import IntervalTier, write_textgrid
from speakrate.segments import SILENCE, Segment


class TextGridWriter:
    """A task's TextGrid is `NAME.TextGrid`, or `NAME/ID.TextGrid` for each of its utterances."""

    def __init__(self, tasks: Sequence[Task], directory: Path, *, overwrite: bool) -> None:
        sources = [Source(task.file, task.file, task.relative) for task in tasks]
        self._paths = [s.textgrid for s in assign_textgrids(sources, directory) if s.textgrid]
        self._overwrite = overwrite

    def list_paths(self) -> list[Path]:
        """Every path that may be replaced. Utterance ids are not known before the work."""
        existing = [
            file for path in self._paths for file in path.with_suffix("").glob("*.TextGrid")
        ]
        return self._paths + existing

    def refuse_existing(self) -> None:
        if not self._overwrite and (path := next(filter(Path.exists, self.list_paths()), None)):
            raise SpeakrateError(
                f"{path} exists and may hold corrections. Choose another directory, or pass "
                "--overwrite."
            )

    def write(self, task_index: int, result: AlignmentResult, settings: Settings) -> None:
        if result.end <= 0:
            return
        path = self._paths[task_index]
        if result.entry:
            path = path.with_suffix("") / f"{quote(result.entry, safe=' ')}.TextGrid"
        with write_atomically(path) as temporary:
            write_textgrid(temporary, result.end, _make_tiers(result, settings))


def _make_tiers(result: AlignmentResult, settings: Settings) -> list[IntervalTier]:
    tiers = []
    for speaker, aligned in result.speakers.items():
        prefix = f"{speaker} - " if speaker else ""
        segments_by_tier = {}
        if aligned.words is not None:
            segments_by_tier["words"] = aligned.words
        if aligned.phones:
            segments_by_tier["phones"] = [p for p in aligned.phones if p.label != SILENCE]
            segments_by_tier["duration percentile"] = [
                Segment(start, end, f"{percentile:.3f}")
                for start, end, percentile in settings.compute_local_percentiles(aligned)
            ]
        tiers += [
            IntervalTier(prefix + name, _remove_overlaps(segments))
            for name, segments in segments_by_tier.items()
        ]
    description = (
        f"model={settings.get_model_name(result.source)} version={__version__} "
        f"window={settings.window}"
    )
    return [*tiers, IntervalTier("settings", [Segment(0.0, result.end, description)])]


def _remove_overlaps(segments: Sequence[Segment]) -> list[Segment]:
    """Subtitles overlap or have no duration, and times may be negative; a tier allows none."""
    disjoint: list[Segment] = []
    for start, end, label in segments:
        start = max(start, disjoint[-1].end if disjoint else 0.0)
        if end > start:
            disjoint.append(Segment(start, end, label))
        elif disjoint:
            disjoint[-1] = disjoint[-1]._replace(label=f"{disjoint[-1].label} {label}")
    return disjoint
