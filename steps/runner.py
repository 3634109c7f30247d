"""Runs a step: parses its options, logs, verifies its inputs, and writes the manifest last."""

import argparse
import json
import logging
import os
import re
import shutil
import sys
import time
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

from filelock import FileLock

import speakrate
from speakrate.corpus.audio_index import verify_audio
from speakrate.errors import SpeakrateError
from speakrate.filesystem import find_files
from speakrate.fingerprints import FileVersions, compute_digest, get_stat_signature
from speakrate.formats.json_files import MANIFEST, Counts, read_json, write_json
from steps.arguments import AudioInput, Input, Model, Option, Source, add_step_options
from steps.job_log import open_log
from steps.versioning import (
    HASH_PATTERN,
    RULES,
    get_lock_path,
    get_work_directory,
    hash_contents,
    hash_model_contents,
    parse_hash,
)

__all__ = ["AudioInput", "Counts", "Input", "Job", "Model", "Source", "run_step"]


class Job:
    """A step's first argument. The step fills `output`, and returns counts for the manifest."""

    def __init__(self, output: Path, work_directory: Path, threads: int) -> None:
        self.output = output
        self.threads = threads
        self.source_paths: list[str] = []
        self._work_directory = work_directory
        self._signatures: dict[str, str] = {}

    @cached_property
    def work(self) -> Path:
        """A directory for checkpoints. It is emptied if a verified file was written to since."""
        signature_path = self._work_directory / "inputs.json"
        digest = compute_digest(self._signatures)
        if not signature_path.exists() or read_json(signature_path) != digest:
            shutil.rmtree(self._work_directory)
            write_json(signature_path, digest)
        return self._work_directory

    def verify_source(self, argument: str) -> Path:
        """The path in `PATH[@DIGEST]`, whose contents must have that digest."""
        return Path(self._verify(argument, lambda location: hash_contents(Path(location))))

    def verify_model(self, argument: str) -> str:
        return self._verify(argument, hash_model_contents)

    def watch_files(self, versions: FileVersions) -> None:
        """Fail the job if any of these files is written to before it ends."""
        self._signatures |= {file: version.stat_signature for file, version in versions.items()}

    def check_watched_files(self) -> None:
        for file, signature in self._signatures.items():
            if get_stat_signature(file) != signature:
                raise SpeakrateError(f"{file} changed during the job. Run the recipe again.")

    def _verify(
        self, argument: str, hash_location: Callable[[str], tuple[str, FileVersions]]
    ) -> str:
        match = re.fullmatch(f"(.+)@({HASH_PATTERN})", argument)
        location = match[1] if match else argument
        digest, versions = hash_location(location)
        if match:
            check_digest(location, digest, match[2])
        self.watch_files(versions)
        self.source_paths.append(
            os.path.realpath(location) if Path(location).exists() else location
        )
        return location


def check_digest(location: str | Path, actual: str, expected: str | None) -> None:
    if expected and actual != expected:
        raise SpeakrateError(
            f"{location} changed after the run started: its digest is {actual}, expected "
            f"{expected}. Run the recipe again."
        )


def run_step(step: Callable[..., Counts]) -> None:
    """The `main` of a step. `step` has its rule's name, and takes a `Job` and keyword options."""
    rule = step.__name__
    parser = argparse.ArgumentParser(
        prog=f"python -m steps.{rule}",
        description=sys.modules[step.__module__].__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    options = add_step_options(parser, step)
    parser.add_argument("--output", type=_parse_directory, required=True, metavar="DIR")
    parser.add_argument("--threads", type=int, default=1, metavar="N")
    parser.add_argument("--log", type=Path, metavar="FILE", help="default: standard error")
    arguments = parser.parse_args()
    with open_log(f"{rule} {arguments.output.name}", arguments.log) as check_log:
        _run_job(step, options, arguments, check_log)


def _run_job(
    step: Callable[..., Counts],
    options: dict[str, Option],
    arguments: argparse.Namespace,
    check_log: Callable[[], None],
) -> None:
    start_time = time.monotonic()
    rule = RULES[step.__name__]
    output = arguments.output
    values = {name: getattr(arguments, name) for name in options}
    key = output.name
    if not parse_hash(key):  # Chosen by hand, so the name does not identify the checkpoints.
        key = f"{key}-{compute_digest(str([output.absolute(), values]))}"
    work_directory = get_work_directory(rule.stage, key)
    lock_path = get_lock_path(rule.stage, key)
    lock_path.parent.mkdir(parents=True, exist_ok=True)
    # A job can outlive a killed run; the next run's job then waits for it.
    with FileLock(lock_path):
        _check_replaceable(output, rule.stage, work_directory)
        job = Job(output, work_directory, arguments.threads)
        step_arguments, inputs = _resolve_arguments(job, options, values)
        work_directory.mkdir(parents=True, exist_ok=True)
        (output / MANIFEST).unlink(missing_ok=True)
        shutil.rmtree(output, ignore_errors=True)
        output.mkdir(parents=True)
        try:
            counts = step(job, **step_arguments)
            job.check_watched_files()
            _sync_files(output)
            check_log()
        except Exception:
            shutil.rmtree(output, ignore_errors=True)
            raise
        manifest = {
            "stage": rule.stage,
            "rule": step.__name__,
            "stage_version": rule.version,
            "program_version": speakrate.__version__,
            "settings": {name: values[name] for name in values if name not in inputs},
            "inputs": {role: directories for role, directories in inputs.items() if directories},
            "sources": job.source_paths,
            "counts": counts,
            "cpu_seconds": round(sum(os.times()[:4]), 2),
            "seconds": round(time.monotonic() - start_time, 2),
            "peak_megabytes": _measure_peak_megabytes(),
        }
        write_json(output / MANIFEST, json.loads(json.dumps(manifest, default=str)))
        shutil.rmtree(work_directory)
    summary = {name: value for name, value in counts.items() if not isinstance(value, list)}
    logging.info("finished in %.1f s: %s", manifest["seconds"], json.dumps(summary))


def _parse_directory(argument: str) -> Path:
    path = Path(argument)
    return path.parent if path.name == MANIFEST else path


def _check_replaceable(output: Path, stage: str, work_directory: Path) -> None:
    """A step empties its output directory, so that must be new or this stage's own."""
    if parse_hash(output.name) and output.parent.name == stage:
        return
    if not output.exists() or work_directory.exists() or not any(output.iterdir()):
        return
    manifest = read_json(output / MANIFEST) if (output / MANIFEST).exists() else {}
    if not isinstance(manifest, dict) or manifest.get("stage") != stage:
        raise SpeakrateError(
            f"{output} holds files that this step did not write. Give a new directory as --output."
        )


def _resolve_arguments(
    job: Job, options: dict[str, Option], values: dict[str, Any]
) -> tuple[dict[str, Any], dict[str, list[str]]]:
    """The step's keyword arguments, and its input directories by role."""

    def resolve_input(argument: str) -> Path:
        directory = _parse_directory(argument)
        if not directory.is_dir():
            raise SpeakrateError(f"{directory} is not a directory. Run the step that makes it.")
        if directory.resolve().is_relative_to(job.output.resolve()):
            raise SpeakrateError(f"the input {directory} is in --output. Give a new directory.")
        return directory

    def resolve_audio(argument: str) -> Path:
        directory = resolve_input(argument)
        job.watch_files(verify_audio(directory))
        return directory

    resolvers: dict[str | None, Callable[[str], Any]] = {
        "input": resolve_input,
        "audio": resolve_audio,
        "source": job.verify_source,
        "model": job.verify_model,
    }
    step_arguments = dict(values)
    inputs = {}
    for name, option in options.items():
        if option.kind is None or values[name] is None:
            continue
        given = values[name] if option.is_list else [values[name]]
        resolved = list(map(resolvers[option.kind], given))
        step_arguments[name] = resolved if option.is_list else resolved[0]
        if option.kind in ("input", "audio"):
            inputs[name] = list(map(str, resolved))
    return step_arguments, inputs


def _sync_files(directory: Path) -> None:
    for path in find_files(directory):
        with path.open("r+b" if sys.platform == "win32" else "rb") as file:
            os.fsync(file.fileno())


def _measure_peak_megabytes() -> int | None:
    """Of the largest single process; None on Windows."""
    if sys.platform == "win32":
        return None
    import resource

    processes = (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    peak = max(resource.getrusage(process).ru_maxrss for process in processes)
    return peak >> (20 if sys.platform == "darwin" else 10)
