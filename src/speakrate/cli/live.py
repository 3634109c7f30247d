"""`speakrate live`: the recent rate, from a microphone or standard input."""

import sys
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from speakrate.defaults import DEFAULT_MODEL, MINIMUM_PAUSE

if TYPE_CHECKING:
    from speakrate.estimation.results import Estimate

_COLUMNS = ["start", "end", "syllables", "speech_rate", "articulation_rate", "total_syllables"]
_BAR_WIDTH = 24
_BAR_CHARACTERS_PER_RATE = 3


@click.command()
@click.argument("source", metavar="[-]", required=False, type=click.Choice(["-"]))
@click.option(
    "--window",
    type=click.FloatRange(min=1),
    default=5.0,
    show_default=True,
    help="Seconds over which the recent rate is taken.",
)
@click.option("--device", help="The microphone: its number, or part of its name.")
@click.option(
    "--sample-rate",
    type=click.IntRange(4000, 768_000),
    help="Standard input is raw 16-bit little-endian mono samples at this rate.",
)
@click.option("--model", metavar="NAME|DIR", default=DEFAULT_MODEL, help="As for `estimate`.")
@click.option(
    "--min-pause", default=MINIMUM_PAUSE, show_default=True, help="The shortest pause, in seconds."
)
@click.option("--keep-background", is_flag=True, help="Also count faint background speech.")
def live(
    source: str | None,
    window: float,
    device: str | None,
    sample_rate: int | None,
    model: str,
    min_pause: float,
    keep_background: bool,
) -> None:
    """Show the recent rate from a microphone, or from audio piped to standard input.

    Ctrl-C ends it with the totals. No audio is stored.
    """
    from speakrate.audio.live import LIVE_SAMPLE_RATE, read_microphone, read_pipe
    from speakrate.estimation.streaming import StreamingEstimator

    if device and (source or sample_rate):
        raise click.UsageError("--device chooses a microphone. Leave it out for standard input.")
    estimator = StreamingEstimator(
        LIVE_SAMPLE_RATE, model=model, min_pause=min_pause, keep_background=keep_background
    )
    if source or sample_rate or not (device or sys.stdin.isatty()):
        blocks = read_pipe(sys.stdin.buffer.raw, sample_rate)  # type: ignore[union-attr]
    else:
        blocks = read_microphone(device)
    show_estimate = _show_on_terminal if sys.stdout.isatty() else _make_table_printer()
    syllable_count = 0
    with suppress(KeyboardInterrupt):
        for block in blocks:
            previous_time = estimator.final_time
            syllable_count += len(estimator.push(block))
            if estimator.final_time > previous_time:
                show_estimate(estimator.get_estimate(window), syllable_count)
    total = estimator.finish()
    show_estimate(estimator.get_estimate(window), len(total.nuclei))
    print(
        f"\n{total.syllables} syllables in {total.duration:.1f} s: speech rate "
        f"{_format_rate(total.speech_rate)}, articulation rate "
        f"{_format_rate(total.articulation_rate)}, {total.pauses or 0} pauses",
        file=sys.stderr,
    )


def _show_on_terminal(recent: "Estimate", syllable_count: int) -> None:
    bar = "#" * round(_BAR_CHARACTERS_PER_RATE * (recent.articulation_rate or 0))
    print(
        f"\r{recent.end:7.1f} s  speech {_format_rate(recent.speech_rate):>4}  articulation "
        f"{_format_rate(recent.articulation_rate):>4} {bar[:_BAR_WIDTH]:{_BAR_WIDTH}} "
        f"total {syllable_count}",
        end="",
        flush=True,
    )


def _make_table_printer() -> Callable[["Estimate", int], None]:
    from speakrate.formats.table_writer import TableWriter

    writer = TableWriter(sys.stdout, [*_COLUMNS, "model", "version"])

    def print_row(recent: "Estimate", syllable_count: int) -> None:
        writer.write(recent.to_dict() | {"total_syllables": syllable_count})
        sys.stdout.flush()

    return print_row


def _format_rate(rate: float | None) -> str:
    return "-" if rate is None else f"{rate:.1f}"
