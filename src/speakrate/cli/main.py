"""The `speakrate` command. Each subcommand imports what it needs only when it runs."""

import gc
import io
import os
import sys
from pathlib import Path
from typing import Any

import click

from speakrate import __version__
from speakrate.cli.live import live
from speakrate.cli.metrics import metrics
from speakrate.cli.options import FILE, JOBS, OUTPUT
from speakrate.defaults import DEFAULT_MODEL, MINIMUM_PAUSE
from speakrate.errors import SpeakrateError, format_error
from speakrate.parallel import BLAS_THREAD_VARIABLES, kill_all_workers

_GC_THRESHOLD = 200_000
_RECIPE_PREFIX = "recipe:"


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="speakrate")
def speakrate() -> None:
    """Measure how fast people speak, from audio alone."""


@speakrate.command()
@click.argument("paths", metavar="PATH...", nargs=-1)
@click.option(
    "--manifest",
    "manifests",
    metavar="FILE",
    multiple=True,
    type=click.Path(path_type=Path),
    help="Give a row for each item of a JSON Lines, CSV, TSV, Parquet or tar manifest.",
)
@OUTPUT
@click.option(
    "--model",
    metavar="NAME|DIR",
    default=DEFAULT_MODEL,
    help="hybrid (the default), large (slower and more accurate), gmm, monophone, xie-niyogi, "
    "wang-narayanan, mrate, or a directory.",
)
@click.option("--nuclei", type=FILE, help="Write each syllable's time to this table.")
@click.option("--pauses", type=FILE, help="Write each pause's start and end to this table.")
@click.option(
    "--textgrid",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write a TextGrid for each recording into this directory.",
)
@click.option(
    "--corrections",
    type=click.Path(path_type=Path),
    help="Measure from edited TextGrids: the directory that --textgrid wrote, or one file.",
)
@click.option("--overwrite", is_flag=True, help="Replace TextGrids that exist.")
@click.option(
    "--report", type=FILE, help="Write an offline web page on which to check and correct the marks."
)
@click.option(
    "--min-pause", default=MINIMUM_PAUSE, show_default=True, help="The shortest pause, in seconds."
)
@click.option("--keep-background", is_flag=True, help="Also count faint background speech.")
@click.option("--window", type=float, help="Give a row for each window of this many seconds.")
@click.option("--step", type=float, help="Seconds from one window to the next.  [default: window]")
@click.option(
    "--intervals",
    type=click.Path(path_type=Path),
    help="Give a row for each turn in this file or directory: RTTM, TextGrid, subtitles, Whisper, "
    "ELAN, CHAT, STM, Audacity labels, Kaldi segments or a table.",
)
@click.option(
    "--tier",
    "tiers",
    metavar="NAME",
    multiple=True,
    help="The TextGrid or ELAN tier whose intervals to use; repeat it for each speaker's tier.",
)
@click.option("--labels-are-speakers", is_flag=True, help="The labels name who speaks.")
@click.option("--by-speaker", is_flag=True, help="Give one row for each speaker's pooled speech.")
@click.option("--across-files", is_flag=True, help="Pool speakers of one name in different files.")
@click.option("--allow-commands", is_flag=True, help="Run the commands in a wav.scp or a manifest.")
@JOBS
def estimate(**arguments: Any) -> None:
    """Measure the rate in audio files, directories or Kaldi data directories.

    A PATH of - reads standard input. With --manifest, each PATH is a further manifest.
    """
    if not arguments["paths"] and not arguments["manifests"]:
        raise click.UsageError("Missing argument 'PATH...', or --manifest.")
    from speakrate.cli.estimate import run
    from speakrate.cli.request import Request

    sys.exit(run(Request(**arguments)))


@speakrate.command(context_settings={"ignore_unknown_options": True})
@click.argument(
    "arguments", metavar="TARGET... [SNAKEMAKE OPTIONS]", nargs=-1, type=click.UNPROCESSED
)
def recipe(arguments: tuple[str, ...]) -> None:
    """Run the training recipe in the current directory."""
    from importlib.util import find_spec

    if find_spec("snakemake") is None:
        raise SpeakrateError(
            "The recipe needs Snakemake, which is not installed. Add it with: pip install "
            '"snakemake>=9.10,<10" pocketsphinx'
        )
    package = Path(__file__).parents[1]
    recipe_tree = package / "recipe-tree"
    if not recipe_tree.is_dir():  # A source checkout.
        recipe_tree = package.parents[1]
    # The prefix names a config file of the recipe tree, wherever that is installed.
    expanded_arguments = [
        f"{recipe_tree}/{argument.removeprefix(_RECIPE_PREFIX)}"
        if argument.startswith(_RECIPE_PREFIX)
        else argument
        for argument in arguments
    ]
    snakefile = str(recipe_tree / "Snakefile")
    command = [sys.executable, "-m", "snakemake", "-s", snakefile, *expanded_arguments]
    if sys.platform == "win32":  # There, `exec` returns to the shell without waiting.
        import subprocess

        sys.exit(subprocess.call(command))
    os.execv(sys.executable, command)


speakrate.add_command(live)
speakrate.add_command(metrics)


def main() -> None:
    # The work is divided among processes, so starting BLAS threads would only cost time.
    for name in BLAS_THREAD_VARIABLES:
        os.environ.setdefault(name, "1")
    # Imports allocate many objects and no garbage, so collecting then only slows the start-up.
    gc.set_threshold(_GC_THRESHOLD)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
        if sys.platform == "win32" and not sys.stdout.isatty():
            sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
    try:
        speakrate(prog_name="speakrate")
    except (SpeakrateError, OSError) as error:
        sys.exit(f"Error: {format_error(error)}")
    finally:
        kill_all_workers()
        gc.freeze()
