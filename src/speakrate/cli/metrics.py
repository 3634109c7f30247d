"""`speakrate metrics`. The library is imported only when the command runs."""

import sys
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from speakrate.cli.options import FILE, JOBS, OUTPUT
from speakrate.defaults import PHONES_IN_WINDOW
from speakrate.errors import SpeakrateError

if TYPE_CHECKING:
    from speakrate.estimation.aligned import AlignmentResult
    from speakrate.estimation.metrics import Notes, Settings

_FLOAT_COLUMNS = ("duration", "word_rate", "phone_rate", "duration_percentile")


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=Path)
@OUTPUT
@click.option(
    "--window",
    metavar="N|word",
    default=str(PHONES_IN_WINDOW),
    show_default=True,
    help="Phones in each window of the duration percentile.",
)
@click.option("--durations", type=FILE, help="Duration histograms.  [default: LibriSpeech's]")
@click.option("--fit-durations", type=FILE, help="Fit histograms to the input, save and use them.")
@click.option("--lexicon", type=FILE, help="Your own pronunciations, over CMUdict's.")
@click.option(
    "--tier",
    "tiers",
    metavar="NAME",
    multiple=True,
    help="Count the words of this TextGrid or ELAN tier; repeat it for each speaker's tier.",
)
@click.option(
    "--textgrid",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write the words, phones and local percentiles into this directory.",
)
@click.option("--overwrite", is_flag=True, help="Replace TextGrids that exist.")
@JOBS
def metrics(**arguments: Any) -> None:
    """Word rate, phone rate and phone duration percentile.

    PATH is an alignment (TextGrid, MLF, CTM), timed text (SRT, WebVTT, Whisper JSON, ELAN, CLAN),
    audio with a transcript beside it, English audio alone, a directory of those, or a Kaldi data
    directory.
    """
    sys.exit(run_metrics(**arguments))


def run_metrics(
    paths: tuple[Path, ...],
    output: Path | None,
    window: str,
    durations: Path | None,
    fit_durations: Path | None,
    lexicon: Path | None,
    jobs: int | None,
    tiers: tuple[str, ...],
    textgrid: Path | None,
    overwrite: bool,
) -> int:
    """Returns the exit status."""
    from speakrate.cli.guard import guard_outputs
    from speakrate.cli.output import open_table, replace_control_characters, report_failures
    from speakrate.estimation.aligned import run_tasks
    from speakrate.estimation.metric_tasks import find_tasks, list_input_files
    from speakrate.estimation.metrics import COLUMNS, Notes, Settings, make_rows
    from speakrate.estimation.results import OK

    settings = Settings.load(int(window) if window.isdecimal() else window, durations)  # type: ignore[arg-type]
    if fit_durations and (durations or fit_durations.suffix != ".json"):
        raise SpeakrateError("--fit-durations takes a name that ends in .json, and no --durations.")
    tasks = find_tasks(paths, tiers)
    writer = None
    if textgrid:
        from speakrate.estimation.metric_textgrids import TextGridWriter

        writer = TextGridWriter(tasks, textgrid, overwrite=overwrite)
    inputs = chain((durations, lexicon), list_input_files(paths, tasks))
    textgrids = writer.list_paths() if writer else []
    types = {column: float if column in _FLOAT_COLUMNS else str for column in COLUMNS}
    notes = Notes()
    failures = []
    row_count = 0
    with guard_outputs([output, fit_durations], inputs, textgrids=textgrids) as guard:
        if writer:
            writer.refuse_existing()
        with open_table(output, COLUMNS, types=types) as table:
            task_results: Iterable[list[AlignmentResult]] = run_tasks(tasks, lexicon, jobs)
            if fit_durations:
                task_results = list(task_results)
                settings = _fit_histograms(chain(*task_results), settings, fit_durations, notes)
            for task_index, results in enumerate(task_results):
                for result in results:
                    for row in make_rows(result, settings, notes):
                        table.write(row.to_dict())
                        row_count += 1
                        if row.status != OK:
                            failures.append((row.file, row.status))
                    if writer:
                        writer.write(task_index, result, settings)
            if len(failures) == row_count:
                guard.refuse_replacement(failures)
    for message in notes.format_messages():
        print(replace_control_characters(f"Note: {message}"), file=sys.stderr)
    return report_failures(failures)


def _fit_histograms(
    results: Iterable["AlignmentResult"], settings: "Settings", path: Path, notes: "Notes"
) -> "Settings":
    from speakrate.measures.durations import DurationModel

    histograms = DurationModel.fit(
        phone
        for result in results
        for aligned in result.speakers.values()
        for phone in aligned.phones
    )
    if histograms.counts:
        histograms.save(path)
    else:
        notes.messages[f"The input has no phones, so {path} was not written."] = None
    return replace(settings, histograms=histograms, histograms_name=str(path))
