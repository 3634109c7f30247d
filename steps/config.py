"""Validates the recipe's config, and fills in its defaults."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml

from local import get_reader
from speakrate.errors import SpeakrateError, suggest_name
from steps.versioning import ROOT

Config = dict[str, Any]

_CORPUS_DEFAULTS: Config = {
    "path": None,
    "download": None,
    "options": {},
    "alignments": None,
    "language": None,
    "lexicon": None,
    "aligner_model": None,
    "force_vowels": False,
    "filled_pauses": [],
    "held_out": 0.1,
    "reference": "own",
    "weight": 1,
    "note": "",
}


def load_config(given: Config) -> Config:
    """The checked config, with each corpus's defaults and each run's inherited settings."""
    from jsonschema import Draft202012Validator  # Slow to import, and steps do not need it.
    from jsonschema.exceptions import best_match

    schema = yaml.safe_load((ROOT / "config/config.schema.yaml").read_text(encoding="utf-8"))
    inherited = schema["$defs"]["system"]["properties"]
    config = _check_keys(given, schema, inherited, "")
    if error := best_match(Draft202012Validator(schema).iter_errors(config)):
        location = ".".join(map(str, error.absolute_path))
        raise SpeakrateError(f"config: `{location}`: {error.message}. See config/config.yaml.")
    base = {key: config[key] for key in inherited}
    config["runs"] = {name: _merge_settings(base, run) for name, run in config["runs"].items()}
    config["corpora"] = {name: _CORPUS_DEFAULTS | c for name, c in config["corpora"].items()}
    for name, corpus in config["corpora"].items():
        # Importing every reader would slow the start.
        if corpus["options"] or not (ROOT / "local" / f"{corpus['format']}.py").exists():
            known_options = get_reader(corpus["format"]).OPTIONS
            _check_names(corpus["options"], known_options, f"corpora.{name}.options")
    for name, run in config["runs"].items():
        corpora = run["train"] + run["network"]["sounds"] + run["network"]["rooms"]
        _check_names(corpora, config["corpora"], f"runs.{name}")
    for name, target in config["targets"].items():
        for key, names in target.items():
            known = config["runs" if key in ("runs", "if_trained") else "corpora"]
            _check_names(names, known, f"targets.{name}.{key}")
    _check_names([config["rate_metrics"]["corpus"]], config["corpora"], "rate_metrics.corpus")
    for section in ("fast_speech", "rescore_by_rate"):
        for name, part in config[section].items():
            _check_names([part["corpus"]], config["corpora"], f"{section}.{name}.corpus")
    return config


def locate_path(path: str, key: str) -> Path:
    """A path from the config, which must exist."""
    if path.startswith("recipe:"):
        absolute_path = ROOT / path.removeprefix("recipe:")
    else:
        absolute_path = Path(path).expanduser().absolute()
    if not absolute_path.exists():
        raise SpeakrateError(f"{absolute_path} does not exist. Correct `{key}` in the config.")
    return absolute_path


def locate_model(model: str, key: str) -> str:
    """A model's name or directory from the config, with any `recipe:` prefix resolved."""
    return str(locate_path(model, key)) if model.startswith("recipe:") else model


def merge_with_defaults(section: str, overrides: Config | None) -> Config:
    """A section of config/config.yaml with `overrides`, for a step that is run by hand."""
    text = (ROOT / "config/config.yaml").read_text(encoding="utf-8")
    defaults = yaml.safe_load(text)[section]
    _check_names(overrides or {}, defaults, section)
    return defaults | (overrides or {})


def _check_names(names: Iterable[str], known: Iterable[str], location: str) -> None:
    for name in names:
        if name not in known:
            advice = suggest_name(str(name), known) if known else "Remove it."
            raise SpeakrateError(
                f"config: '{name}' in `{location or 'the top level'}` is unknown. {advice}"
            )


def _check_keys(value: Any, schema: Config, inherited: Config, location: str) -> Any:
    """Refuse keys that the schema does not name, and read numbers given with --config."""
    if isinstance(value, list):
        return [_check_keys(item, schema.get("items", {}), inherited, location) for item in value]
    if isinstance(value, dict):
        known = schema.get("properties", {}) | (inherited if "$ref" in schema else {})
        if known:
            _check_names(value, known, location)
        other = schema.get("additionalProperties", {})
        return {
            key: _check_keys(
                item, known.get(key, other), inherited, f"{location}.{key}".lstrip(".")
            )
            for key, item in value.items()
        }
    # Snakemake leaves every value inside a --config mapping as text.
    if isinstance(value, str) and schema and "string" not in schema.get("type", ""):
        value = yaml.safe_load(value)
    # 2 and 2.0 are one setting, and must give one hash.
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _merge_settings(base: Config, overrides: Config) -> Config:
    return base | {
        key: _merge_settings(base[key], value) if isinstance(value, dict) else value
        for key, value in overrides.items()
    }
