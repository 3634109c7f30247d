"""The input, params and resource functions that the rules use."""

import json
import os
import shlex
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from filelock import FileLock, Timeout

from speakrate.errors import SpeakrateError, format_error
from speakrate.formats.text import write_atomically, write_lines
from steps.config import Config, load_config
from steps.corpora import Corpora
from steps.links import TARGET_RECORDS, get_marker_path, is_linked, list_links
from steps.targets import Results
from steps.versioning import ARTIFACTS, EXP, ROOT, Artifact, list_dependencies, parse_hash

ALL_CORES = 64  # Snakemake lowers this to the cores that it was given.
_PYTHON_PATH = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
# -P keeps a `steps` or `local` in the working directory from shadowing the recipe's.
PYTHON = f"PYTHONPATH={shlex.quote(_PYTHON_PATH)} {shlex.quote(sys.executable)} -P"

_BASE_MEGABYTES = 1500  # For a corpus's tables.
_TARGETS_VARIABLE = "SPEAKRATE_TARGETS"

Definition = Callable[[str, Config, Corpora], Results]


@contextmanager
def _exit_on_error() -> Iterator[None]:
    """Exit with the message alone, to which Snakemake would add a traceback."""
    try:
        yield
    except (SpeakrateError, OSError) as error:
        sys.exit(f"Error: {format_error(error)}")


class Recipe:
    """Defines each target's artifacts when it is first requested, and finds them by `{key}`."""

    def __init__(self, config: Mapping[str, Any]) -> None:
        with _exit_on_error():
            self._config = load_config(dict(config))
        self._corpora = Corpora(self._config)
        self._definitions: dict[str, Definition] = {}
        self._results: dict[str, Results] = {}
        self._markers: dict[str, str] = {}
        self._lock = FileLock(EXP / "run.lock", timeout=0, thread_local=False)

    def request_results(self, target: str, define: Definition) -> Callable[[Any], str]:
        """A target's input function: it requests `link_results` for what `define` returns."""
        self._definitions[target] = define

        def get_marker(_wildcards: Any) -> str:
            if target not in self._markers:
                with _exit_on_error():
                    results = self._get_results(target)
                links = list_links(target, results)
                is_current = all(is_linked(*pair) for pair in links.items()) and all(
                    artifact.manifest.exists() for artifact in results.values()
                )
                self._markers[target] = str(get_marker_path(target, is_current=is_current))
                os.environ[_TARGETS_VARIABLE] = " ".join(self._markers)
            return self._markers[target]

        return get_marker

    def get_input(self, role: str, *rules: str) -> Callable[[Any], list[str]]:
        """An input function: the manifests of the job's inputs in `role`, which `rules` make."""

        def get_manifests(wildcards: Any) -> list[str]:
            artifacts = self._find_artifact(wildcards.key).inputs.get(role, [])
            if undeclared_rules := {artifact.rule for artifact in artifacts} - set(rules):
                raise ValueError(f"the input '{role}' is made by {undeclared_rules}, not {rules}")
            return [str(artifact.manifest) for artifact in artifacts]

        return get_manifests

    def format_options(self, *names: str) -> Callable[[Any], str]:
        """A params function: the job's settings `names` as command-line options."""

        def format_job_options(wildcards: Any) -> str:
            artifact = self._find_artifact(wildcards.key)
            values = {**artifact.settings, **artifact.context}
            if undeclared_names := values.keys() - set(names):
                raise ValueError(f"the settings {undeclared_names} are not among {names}")
            return shlex.join(
                word for name in names for word in _format_option(name, values.get(name))
            )

        return format_job_options

    def get_result_manifests(self, wildcards: Any) -> list[str]:
        artifacts = self._get_results(wildcards.target).values()
        return list(dict.fromkeys(str(artifact.manifest) for artifact in artifacts))

    def format_links(self, wildcards: Any) -> list[str]:
        links = list_links(wildcards.target, self._get_results(wildcards.target))
        return [f"{link}={destination}" for link, destination in links.items()]

    def start_run(self) -> None:
        """Take the directory's lock, which unlike Snakemake's is released if the process dies."""
        with _exit_on_error():
            EXP.mkdir(exist_ok=True)
            try:
                self._lock.acquire()
            except Timeout:
                raise SpeakrateError(
                    "another run is using this directory. Wait for it to end."
                ) from None
            self._corpora.update_audio_locations()
            for target in self._markers:  # So that `remove_unused` spares an unfinished run.
                artifacts = list_dependencies(list(self._results[target].values()))
                with write_atomically(TARGET_RECORDS / f"{target}.artifacts") as temporary_path:
                    write_lines(temporary_path, (str(a.directory) for a in artifacts))

    def _get_results(self, target: str) -> Results:
        if target not in self._results:
            self._results[target] = self._definitions[target](target, self._config, self._corpora)
        return self._results[target]

    def _find_artifact(self, key: str) -> Artifact:
        """A cluster job, or a file named on the command line, asks before any target has."""
        artifact_hash = parse_hash(key) or ""
        if artifact_hash not in ARTIFACTS:
            for target in os.environ.get(_TARGETS_VARIABLE, "").split() or self._definitions:
                with suppress(SpeakrateError):
                    self._get_results(target)
                if artifact_hash in ARTIFACTS:
                    break
            else:
                sys.exit(
                    f"Error: no target needs the artifact {key}. If the config or an input changed "
                    "during the run, run the recipe again."
                )
        return ARTIFACTS[artifact_hash]


def _format_option(name: str, value: Any) -> list[str]:
    option = f"--{name.replace('_', '-')}"
    if value is None or value is False:
        return []
    if value is True:
        return [option]
    if isinstance(value, list | tuple):
        return [option, *map(_format_value, value)]
    text = _format_value(value)
    return [f"{option}={text}"] if text.startswith("-") else [option, text]


def _format_value(value: Any) -> str:
    if isinstance(value, Mapping | list):
        return json.dumps(value, default=_format_value)
    return str(value.directory if isinstance(value, Artifact) else value)


def scale_memory(megabytes_per_thread: int) -> Callable[..., int]:
    """A resource function. Each attempt on a cluster asks for more than the one before."""
    return lambda _, threads, attempt: attempt * (_BASE_MEGABYTES + threads * megabytes_per_thread)


def scale_runtime(minutes: int) -> Callable[..., int]:
    """Like `scale_memory`. The first attempt's minutes suit 100 hours of audio on 8 cores."""
    return lambda _, attempt: attempt * minutes
