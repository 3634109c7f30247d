"""The page on which users check and correct the marks. Its scripts are in templates/editor."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import Any, TextIO

from speakrate import __version__
from speakrate.estimation.inputs import Source
from speakrate.estimation.options import Options
from speakrate.estimation.results import LOCATION_COLUMNS, OK, Estimate, pool_by_speaker
from speakrate.estimation.textgrids import assign_textgrids
from speakrate.estimation.tiers import FILLED_PAUSE_MARK
from speakrate.formats.text import write_atomically
from speakrate.measures import rates
from speakrate.reports import audio
from speakrate.reports.citation import describe_methods, format_settings
from speakrate.reports.doubtful import PROBABILITY_STEPS, count_steps, find_doubtful_step
from speakrate.reports.pages import TEMPLATES
from speakrate.reports.previews import PreviewBuilder
from speakrate.speakers import attribution, turns

_DATA_MARKER = "<!-- data -->"
_TOTAL_COLUMNS = [
    *("duration", "syllables", "filled_pauses"),
    *("pauses", "phonation_time", "pause_total"),
]
_ROW_COLUMNS = [
    *LOCATION_COLUMNS,
    *_TOTAL_COLUMNS,
    *("speech_rate", "trimmed_rate", "articulation_rate", "pruned_rate"),
    *("confidence", "marks", "status"),
]
_TURN_AND_RATE_RULES = {
    "max_backchannel_seconds": turns.MAX_BACKCHANNEL_SECONDS,
    "max_backchannel_syllables": turns.MAX_BACKCHANNEL_SYLLABLES,
    "max_backchannel_gap": turns.MAX_BACKCHANNEL_GAP,
    "max_utterance_gap": turns.MAX_UTTERANCE_GAP,
    "min_interruption_seconds": turns.MIN_INTERRUPTION_SECONDS,
    "max_bridged_gap": attribution.MAX_BRIDGED_GAP,
    "min_rate_duration": rates.MIN_RATE_DURATION,
    "min_rate_phonation": rates.MIN_RATE_PHONATION,
}


class Report:
    """Writes each recording's data as it arrives, so memory does not grow with the batch."""

    def __init__(
        self,
        file: TextIO,
        sources: Sequence[Source],
        options: Options,
        *,
        by_speaker: bool,
        across_files: bool,
    ) -> None:
        self.preview_builder = PreviewBuilder(audio.AudioLimits.from_sources(sources))
        self._file = file
        self._sources = iter(assign_textgrids(sources, Path()))
        self._options = options
        self._by_speaker = by_speaker
        self._across_files = across_files
        self._has_intervals = any(source.intervals is not None for source in sources)
        self._has_filled_pauses = False
        self._error_histogram = count_steps([])
        self._used_options: set[Options] = set()
        self._versions: set[str] = set()

    def add(self, rows: list[Estimate], preview: dict[str, Any] | None) -> None:
        """Call once for each source, in order. `preview` is None if the recording failed."""
        source = next(self._sources)
        assert source.textgrid is not None
        if preview:
            self._used_options.add(replace(self._options, **preview["options"]))
        else:
            preview = {"duration": None, "error_steps": [], "detail": None}
        measured = [row for row in rows if row.status == OK]
        speakers = pool_by_speaker(measured, self._across_files) if self._by_speaker else []
        summary = {
            "name": source.name,
            "textgrid": source.textgrid.as_posix(),
            "duration": preview["duration"],
            "has_intervals": source.intervals is not None,
            "max_error_probability": max(preview["error_steps"], default=0) / PROBABILITY_STEPS,
            "rows": [[getattr(row, column) for column in _ROW_COLUMNS] for row in rows],
            "speakers": [
                {column: getattr(row, column) for column in ("speaker", "file", *_TOTAL_COLUMNS)}
                for row in speakers
            ],
        }
        self._write_json('class="summary"', summary)
        self._write_json('class="detail"', preview["detail"])
        self._error_histogram += count_steps(preview["error_steps"])
        self._versions.update(row.version for row in measured if row.version)
        self._has_filled_pauses |= any(row.filled_pauses is not None for row in measured)

    def write_settings(self) -> None:
        """Call after the last recording: the doubtful tenth is that of the whole batch."""
        options = self._options
        doubtful_step = find_doubtful_step(self._error_histogram)
        location_columns = ["file", "channel", *(["start", "end"] if options.window else [])]
        settings = format_settings(
            options, by_speaker=self._by_speaker, across_files=self._across_files
        )
        data = {
            "columns": _ROW_COLUMNS,
            "location_columns": LOCATION_COLUMNS if self._has_intervals else location_columns,
            "rules": _TURN_AND_RATE_RULES,
            "filled_pause_mark": FILLED_PAUSE_MARK,
            "doubtful_threshold": doubtful_step / PROBABILITY_STEPS,
            "doubtful_count": int(self._error_histogram[doubtful_step:].sum()),
            "sample_rate": audio.SAMPLE_RATE,
            "impulse_mp3": audio.encode_impulse(),
            "impulse_index": audio.IMPULSE_INDEX,
            "settings": f"speakrate {__version__} {settings}",
            "methods": describe_methods(
                self._used_options or {options},
                self._versions or [__version__],
                has_intervals=self._has_intervals,
                has_filled_pauses=self._has_filled_pauses,
                by_speaker=self._by_speaker,
            ),
        }
        self._write_json('id="report-data"', data)

    def _write_json(self, attribute: str, value: Any) -> None:
        # Without "<", users' text cannot end the element or open a comment.
        text = json.dumps(value, separators=(",", ":")).replace("<", "\\u003c")
        self._file.write(f'<script type="application/json" {attribute}>{text}</script>\n')


@contextmanager
def open_report(
    path: Path,
    sources: Sequence[Source],
    options: Options,
    *,
    by_speaker: bool = False,
    across_files: bool = False,
) -> Iterator[Report]:
    page = TEMPLATES.get_template("estimates.html").render(
        version=__version__, by_speaker=by_speaker, read_asset=_read_asset
    )
    head, tail = page.split(_DATA_MARKER)
    with (
        write_atomically(path, private=True) as temporary,
        temporary.open("w", encoding="utf-8") as file,
    ):
        file.write(head)
        report = Report(file, sources, options, by_speaker=by_speaker, across_files=across_files)
        yield report
        report.write_settings()
        file.write(tail)


def _read_asset(name: str) -> str:
    """Scripts are not rendered as templates, whose delimiters occur in minified code."""
    return files("speakrate.reports").joinpath(f"templates/editor/{name}").read_text("utf-8")
