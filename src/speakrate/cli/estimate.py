"""`speakrate estimate`: runs a batch and writes the requested outputs."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, nullcontext
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from speakrate.cli.guard import OutputGuard, guard_outputs
from speakrate.cli.output import (
    is_terminal,
    open_table,
    replace_control_characters,
    report_failures,
)
from speakrate.cli.request import Inputs, Request, load_inputs
from speakrate.errors import MAX_FAILURES_SHOWN
from speakrate.estimation.analysis import Extra
from speakrate.estimation.batch import Outcome, run_batch
from speakrate.estimation.inputs import Source
from speakrate.estimation.options import Options
from speakrate.estimation.results import (
    NUCLEUS_COLUMNS,
    OK,
    PAUSE_COLUMNS,
    get_columns,
    get_speaker_columns,
    make_nucleus_rows,
    make_pause_rows,
    pool_by_speaker,
)
from speakrate.estimation.tables import ITEM_COLUMN, TableLayout, add_item_number
from speakrate.formats.table_writer import RowWriter
from speakrate.formats.text import remove_temporary_files

if TYPE_CHECKING:
    from speakrate.estimation.journal import Journal


@dataclass
class Summary:
    """The counts that are printed after a batch."""

    first_failures: list[tuple[str, str]] = field(default_factory=list)
    failure_count: int = 0
    no_speech_count: int = 0
    has_result: bool = False
    """Whether a row was measured, or at least describes the state of an existing recording."""

    def add(self, outcome: Outcome) -> None:
        failures = outcome.failures
        self.first_failures += failures[: MAX_FAILURES_SHOWN - len(self.first_failures)]
        self.failure_count += len(failures)
        if not failures and not any(row.syllables for row in outcome.rows):
            self.no_speech_count += 1
        if not self.has_result:
            is_measured = any(row.status == OK for row in outcome.rows)
            self.has_result = is_measured or _is_existing_recording(outcome.source)


def run(request: Request) -> int:
    """Return the exit status: 1 if any input failed."""
    options = Options(
        model=request.model,
        min_pause=request.min_pause,
        window=request.window,
        step=request.step,
        allow_commands=request.allow_commands,
        keep_background=request.keep_background,
    )
    inputs = load_inputs(request)
    outputs = [request.report, request.output, request.nuclei, request.pauses]
    input_files = chain([request.intervals, request.corrections], inputs.iterate_files())
    textgrids = [source.textgrid for source in inputs.sources if source.textgrid]
    with guard_outputs(outputs, input_files, textgrids=textgrids) as guard:
        summary = _write_outputs(request, options, inputs, guard)
    if skipped := inputs.skipped_files:
        message = f"Passed over {_format_count(len(skipped), 'other file')}, such as {skipped[0]}."
        print(replace_control_characters(message), file=sys.stderr)
    if summary.no_speech_count:
        count = _format_count(summary.no_speech_count, "item" if inputs.dataset else "file")
        print(f"No speech was found in {count}.", file=sys.stderr)
    return report_failures(summary.first_failures, summary.failure_count)


def _is_existing_recording(source: Source) -> bool:
    from speakrate.audio.files import is_audio

    path = Path(source.audio)
    return not source.error and is_audio(path) and path.is_file()


def _write_outputs(
    request: Request, options: Options, inputs: Inputs, guard: OutputGuard
) -> Summary:
    journal_path = _choose_journal_path(request, guard) if inputs.source_count > 1 else None
    is_resumed = bool(journal_path and journal_path.exists())
    if is_resumed:
        print("Resuming an interrupted run.", file=sys.stderr)
    extras = [_prepare_textgrids(request, inputs.sources, is_resumed)] if request.textgrid else []
    summary = Summary()
    rows_to_pool = []
    # The progress file is deleted only after every output has been renamed.
    with ExitStack() as journal_stack, ExitStack() as stack:
        layout = _make_layout(request, inputs)
        table = stack.enter_context(_open_rate_table(request, inputs, layout))
        event_tables = [
            (stack.enter_context(_open_event_table(path, columns, inputs)), make_event_rows)
            for path, columns, make_event_rows in (
                (request.nuclei, NUCLEUS_COLUMNS, make_nucleus_rows),
                (request.pauses, PAUSE_COLUMNS, make_pause_rows),
            )
            if path
        ]
        report = None
        if request.report:
            from speakrate.reports.estimates import open_report

            report = stack.enter_context(
                open_report(
                    request.report,
                    inputs.sources,
                    options,
                    by_speaker=request.by_speaker,
                    across_files=request.across_files,
                )
            )
            extras.append(report.preview_builder)
        preview_builder = report.preview_builder if report else None
        journal = journal_stack.enter_context(
            _open_journal(journal_path, request, options, preview_builder)
        )
        outcomes = run_batch(inputs.read_sources(), options, request.jobs, extras, cache=journal)
        stack.enter_context(closing(outcomes))
        for number, outcome in enumerate(_show_progress(outcomes, inputs.source_count), start=1):
            summary.add(outcome)
            if request.by_speaker:
                rows_to_pool += outcome.rows
            else:
                for row in layout.make_rows(outcome):
                    table.write(row)
            for event_table, make_event_rows in event_tables:
                for row in add_item_number(make_event_rows(outcome.rows), number):
                    event_table.write(row)
            if report:
                report.add(outcome.rows, outcome.extras[-1] if outcome.extras else None)
        if not summary.has_result:
            guard.refuse_replacement(summary.first_failures)
        for pooled in pool_by_speaker(rows_to_pool, request.across_files):
            table.write(pooled.to_dict())
    return summary


def _prepare_textgrids(request: Request, sources: list[Source], is_resumed: bool) -> Extra:
    from speakrate.estimation.textgrids import refuse_existing, save_textgrid

    if is_resumed:
        remove_temporary_files(source.textgrid for source in sources if source.textgrid)
    elif not request.overwrite:
        refuse_existing(sources)
    return partial(save_textgrid, overwrite=request.overwrite)


def _choose_journal_path(request: Request, guard: OutputGuard) -> Path | None:
    """Beside the first output. That is the report if there is one, since both contain audio."""
    if request.report and request.report not in guard.files:
        return None
    if guard.files:
        output = guard.files[0].resolve()
        return output.with_name(f".{output.name}.progress")
    return request.textgrid / ".textgrids.progress" if request.textgrid else None


def _open_journal(
    path: Path | None, request: Request, options: Options, preview_builder: Extra | None
) -> "AbstractContextManager[Journal | None]":
    if path is None:
        return nullcontext()
    from speakrate.estimation.journal import open_journal

    extras = (bool(request.textgrid), preview_builder)
    timelines = request.by_speaker or bool(request.pauses)
    # Workers may write TextGrids before the first result is stored.
    keep_empty = bool(request.textgrid)
    return open_journal(path, options, extras, timelines=timelines, keep_empty=keep_empty)


def _make_layout(request: Request, inputs: Inputs) -> TableLayout:
    corrections = bool(request.corrections)
    if request.by_speaker:
        return TableLayout(get_speaker_columns(corrections=corrections))
    intervals = request.intervals or request.tiers or any(s.intervals for s in inputs.sources)
    columns = get_columns(
        intervals=bool(intervals), windows=bool(request.window), corrections=corrections
    )
    if inputs.dataset and not is_terminal(request.output):
        return TableLayout(columns, inputs.dataset.field_names)
    return TableLayout(columns)


def _open_rate_table(
    request: Request, inputs: Inputs, layout: TableLayout
) -> AbstractContextManager[RowWriter]:
    types = layout.types
    if inputs.dataset and layout.field_names:
        types = types | inputs.dataset.read_field_types()
    return open_table(request.output, layout.columns, verbatim=layout.field_names, types=types)


def _open_event_table(
    path: Path, columns: list[str], inputs: Inputs
) -> AbstractContextManager[RowWriter]:
    layout = TableLayout([*columns, ITEM_COLUMN] if inputs.dataset else columns)
    return open_table(path, layout.columns, types=layout.types)


def _show_progress(outcomes: Iterator[Outcome], source_count: int) -> Iterable[Outcome]:
    if source_count < 2 or not sys.stderr.isatty():
        return outcomes
    from tqdm import tqdm

    tqdm.monitor_interval = 0  # Forking the workers is unsafe while its monitor thread runs.
    return tqdm(outcomes, total=source_count, unit="file", leave=False)


def _format_count(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"
