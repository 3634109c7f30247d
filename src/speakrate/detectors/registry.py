"""Detectors by name or directory."""

from functools import cache, lru_cache
from importlib import import_module
from pathlib import Path

from speakrate.detectors.detection import Detector
from speakrate.errors import SpeakrateError, suggest_name

SHIPPED_MODELS = ("hybrid", "large", "gmm", "monophone")
BASELINES = ("xie-niyogi", "wang-narayanan", "mrate")
_MODEL_DIRECTORY = Path(__file__).parents[1] / "models"


def locate_model(model: str | Path) -> Path:
    """A model's directory, or a baseline's source file. Built-in names take precedence."""
    if model in BASELINES:
        return Path(__file__).parent / "baselines" / f"{str(model).replace('-', '_')}.py"
    directory = _MODEL_DIRECTORY / model if model in SHIPPED_MODELS else Path(model)
    if not (directory / "model.json").is_file():
        advice = suggest_name(str(model), SHIPPED_MODELS + BASELINES)
        raise SpeakrateError(f"'{model}' is not a built-in model or a model directory. {advice}")
    return directory


def get_detector(model: str | Path) -> Detector:
    """It is called for every recording, so a built-in model costs no file system access."""
    if model in SHIPPED_MODELS or model in BASELINES:
        return _load_builtin_model(model)
    directory = locate_model(model)
    return _load_cached_model(directory.absolute(), (directory / "model.json").stat().st_mtime_ns)


@cache
def _load_builtin_model(name: str) -> Detector:
    location = locate_model(name)
    if name in BASELINES:
        return import_module(f"speakrate.detectors.baselines.{location.stem}")
    return _load_cached_model(location, 0)


@lru_cache(maxsize=4)
def _load_cached_model(directory: Path, _mtime_ns: int) -> Detector:
    from speakrate.detectors.store import load_model

    return load_model(directory)
