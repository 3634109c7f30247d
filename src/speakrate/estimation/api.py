"""`speakrate.estimate` and `speakrate.estimate_batch`."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from numbers import Integral, Real
from pathlib import Path
from typing import IO, Any

import numpy as np

from speakrate.defaults import DEFAULT_MODEL, MINIMUM_PAUSE
from speakrate.errors import SpeakrateError
from speakrate.estimation.analysis import analyse_source
from speakrate.estimation.batch import run_batch
from speakrate.estimation.inputs import Source, attach_intervals, find_sources
from speakrate.estimation.items import (
    convert_to_array,
    convert_to_source,
    make_memory_item,
    rewind_if_exhausted,
)
from speakrate.estimation.options import Options
from speakrate.estimation.results import Estimate, Estimates
from speakrate.estimation.textgrids import attach_corrections
from speakrate.parallel import choose_job_count, limit_blas_threads

PathLike = str | os.PathLike[str]


def estimate(
    audio: PathLike | Iterable[PathLike] | np.ndarray | bytes | IO[bytes],
    sample_rate: int | None = None,
    *,
    model: PathLike = DEFAULT_MODEL,
    min_pause: float = MINIMUM_PAUSE,
    window: float | None = None,
    step: float | None = None,
    intervals: PathLike | None = None,
    tiers: str | Sequence[str] = (),
    labels_are_speakers: bool = False,
    corrections: PathLike | None = None,
    keep_background: bool = False,
    allow_commands: bool = False,
    jobs: int | None = None,
) -> Estimates:
    """Measure speaking rate. The keywords are the options of `speakrate estimate`.

    `audio` is a file, a directory, a Kaldi data directory, or several of those; an audio file's
    bytes or binary file object; or an array of samples with its `sample_rate`. There is a row for
    each recording, speaker's channel, interval or window. A path that cannot be read gives a row
    whose `status` has the cause; invalid arguments and audio in memory raise `SpeakrateError`.
    """
    options = Options(
        model=_check_model(model),
        min_pause=_check_seconds("min_pause", min_pause),
        window=None if window is None else _check_seconds("window", window),
        step=None if step is None else _check_seconds("step", step),
        allow_commands=_check_flag("allow_commands", allow_commands),
        keep_background=_check_flag("keep_background", keep_background),
    )
    _check_jobs(jobs)
    memory_source = _make_memory_source(audio, sample_rate)
    sources = attach_intervals(
        [memory_source] if memory_source else find_sources(_list_paths(audio)),
        _check_path("intervals", intervals),
        _check_tiers(tiers),
        _check_flag("labels_are_speakers", labels_are_speakers),
    )
    if corrections_path := _check_path("corrections", corrections):
        sources = attach_corrections(sources, corrections_path)
    if memory_source:
        with limit_blas_threads():
            rows, _ = analyse_source(sources[0], options)
        return Estimates(rows)
    with closing(run_batch(sources, options, jobs)) as outcomes:
        return Estimates(row for outcome in outcomes for row in outcome.rows)


def estimate_batch(
    items: Iterable[Any],
    *,
    model: PathLike = DEFAULT_MODEL,
    min_pause: float = MINIMUM_PAUSE,
    keep_background: bool = False,
    jobs: int | None = None,
) -> Iterator[Estimate]:
    """Lazily yield exactly one `Estimate` for each item, in order.

    An item is a path, an audio file's bytes or binary file object, an `(array, sample_rate)` pair,
    or a Hugging Face audio dict. An item that cannot be read gives a result whose `status` has the
    cause. Invalid arguments raise `SpeakrateError` at once.
    """
    options = Options(
        model=_check_model(model),
        min_pause=_check_seconds("min_pause", min_pause),
        keep_background=_check_flag("keep_background", keep_background),
    )
    job_count = choose_job_count(_check_jobs(jobs))
    sources = (
        convert_to_source(value, index, copy_arrays=job_count > 1)
        for index, value in enumerate(_iterate_items(items))
    )
    outcomes = run_batch(sources, options, job_count, is_lazy=True)

    def iterate_results() -> Iterator[Estimate]:
        with closing(outcomes):
            for outcome in outcomes:
                (row,) = outcome.rows
                yield row

    return iterate_results()


def _iterate_items(items: Any) -> Iterator[Any]:
    if _is_numeric_array(items):
        raise SpeakrateError(
            "items is a numeric array, which has no sample rate and may be padded. Give "
            "((clip[:length], sample_rate) for clip, length in zip(clips, lengths))."
        )
    is_pair = isinstance(items, tuple | list) and len(items) == 2 and isinstance(items[1], Real)
    is_item = isinstance(items, str | os.PathLike | bytes | bytearray | memoryview | Mapping)
    if is_item or hasattr(items, "read") or (is_pair and hasattr(items[0], "__array__")):
        raise SpeakrateError(f"items is a single item, a {type(items).__name__}. Give [item].")
    try:
        return iter(items)
    except TypeError:
        raise SpeakrateError(f"items must be iterable, got {type(items).__name__}.") from None


def _is_numeric_array(value: Any) -> bool:
    """NumPy arrays and pandas series of paths are not."""
    is_tensor = hasattr(value, "detach") and hasattr(value, "__array__")
    return is_tensor or (isinstance(value, np.ndarray) and value.dtype.kind not in "UO")


def _make_memory_source(audio: Any, sample_rate: Any) -> Source | None:
    """None if `audio` should be paths."""
    is_bytes = isinstance(audio, bytes | bytearray | memoryview)
    is_encoded = is_bytes or hasattr(audio, "read")
    if sample_rate is not None:
        if is_encoded or isinstance(audio, str | os.PathLike):
            raise SpeakrateError("sample_rate is only for arrays; a file states its own. Omit it.")
        if isinstance(audio, list | tuple) and audio and not isinstance(audio[0], Real):
            raise SpeakrateError(
                "audio is a list, which could be clips or channels. For clips, use "
                "speakrate.estimate_batch; for channels, give one (time, channels) array."
            )
        return make_memory_item("array", convert_to_array(audio), sample_rate, is_single_row=False)
    if _is_numeric_array(audio):
        raise SpeakrateError("An array needs its sample rate: estimate(samples, 16000).")
    if not is_encoded:
        return None
    name = getattr(audio, "name", None)
    if not isinstance(name, str):
        name = "bytes" if is_bytes else "file object"
    data = audio if is_bytes else rewind_if_exhausted(audio)
    return make_memory_item(name, data, is_single_row=False)


def _list_paths(audio: Any) -> list[PathLike]:
    is_collection = isinstance(audio, Iterable) and not isinstance(audio, str | Mapping)
    paths = list(audio) if is_collection else [audio]
    for path in paths:
        if not isinstance(path, str | os.PathLike):
            raise SpeakrateError(
                f"audio must be paths, or an array with a sample rate, got {type(path).__name__}. "
                "For several clips in memory, use speakrate.estimate_batch."
            )
    return paths


def _check_model(model: Any) -> str | Path:
    if not isinstance(model, str | os.PathLike):
        raise SpeakrateError(f"model must be a name or a directory, got {model!r:.60}.")
    return model if isinstance(model, str) else Path(model)


def _check_path(name: str, path: Any) -> Path | None:
    if path is not None and not isinstance(path, str | os.PathLike):
        raise SpeakrateError(f"{name} must be a path, got {path!r:.60}.")
    return Path(path) if path else None


def _check_seconds(name: str, value: Any) -> float:
    if not isinstance(value, Real) or isinstance(value, bool):
        raise SpeakrateError(f"{name} must be a number of seconds, got {value!r:.60}.")
    return float(value)


def _check_flag(name: str, value: Any) -> bool:
    """A string is refused, since "false" would be true."""
    if value is not None and not isinstance(value, Integral | np.bool_):
        raise SpeakrateError(f"{name} must be True or False, got {value!r:.60}.")
    return bool(value)


def _check_jobs(jobs: Any) -> int | None:
    if jobs is not None and (not isinstance(jobs, Integral) or int(jobs) < 1):
        raise SpeakrateError(f"jobs must be at least 1, or None for all cores, got {jobs!r:.60}.")
    return None if jobs is None else int(jobs)


def _check_tiers(tiers: Any) -> list[str]:
    if tiers is None:
        return []
    names = list(tiers) if isinstance(tiers, Iterable) and not isinstance(tiers, str) else [tiers]
    if not all(isinstance(name, str) for name in names):
        raise SpeakrateError(f"tiers must be a name or a list of names, got {tiers!r:.60}.")
    return names
