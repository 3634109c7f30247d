"""A step's command-line options, derived from its function's keyword parameters."""

import argparse
import inspect
import json
from collections.abc import Callable
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, NamedTuple, Union, get_args, get_origin

Input = Annotated[Path, "input"]
"""Another step's output directory, or the `manifest.json` in it."""
AudioInput = Annotated[Path, "audio"]
"""An `Input` that is a data directory whose audio files the step reads."""
Source = Annotated[Path, "source"]
"""A file or directory from outside the workflow, as `PATH` or `PATH@DIGEST`."""
Model = Annotated[str, "model"]
"""A model's name or directory, likewise with an optional `@DIGEST`."""

_METAVARS = {"input": "DIR", "audio": "DIR", "source": "PATH[@DIGEST]", "model": "MODEL[@DIGEST]"}


class Option(NamedTuple):
    kind: str | None
    """The tag of one of the annotations above."""
    value_type: type
    is_list: bool


def parse_annotation(annotation: Any) -> Option:
    if get_origin(annotation) in (Union, UnionType):
        (annotation,) = (member for member in get_args(annotation) if member is not NoneType)
    is_list = get_origin(annotation) in (list, tuple)
    if is_list:
        annotation = get_args(annotation)[0]
    if get_origin(annotation) is Annotated:
        return Option(get_args(annotation)[1], str, is_list)
    return Option(None, get_origin(annotation) or annotation, is_list)


def add_step_options(parser: argparse.ArgumentParser, step: Callable) -> dict[str, Option]:
    """Add an option for each keyword-only parameter of `step`."""
    options = {}
    for name, parameter in inspect.signature(step).parameters.items():
        if parameter.kind is not parameter.KEYWORD_ONLY:
            continue
        option = options[name] = parse_annotation(parameter.annotation)
        flag = f"--{name.replace('_', '-')}"
        if option.value_type is bool:
            parser.add_argument(flag, action="store_true")
            continue
        is_required = parameter.default is parameter.empty
        is_json = option.value_type is dict
        # A rule's empty input leaves its option without a value.
        scalar_nargs = None if is_required else "?"
        parser.add_argument(
            flag,
            type=json.loads if is_json else option.value_type,
            nargs="*" if option.is_list else scalar_nargs,
            required=is_required,
            default=None if is_required else parameter.default,
            metavar="JSON" if is_json else _METAVARS.get(option.kind or ""),
        )
    return options
