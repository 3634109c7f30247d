"""One recording's rows as JSON values, for the progress file."""

from typing import Any

import numpy as np

from speakrate.detectors.detection import CountErrorModel
from speakrate.estimation.results import Estimate
from speakrate.measures.timeline import Conversation, Timeline


def encode_estimates(rows: list[Estimate], *, timelines: bool) -> dict[str, Any]:
    """`timelines` keeps what pooling by speaker and listing pauses need."""
    indices: dict[Timeline, int] = {}
    encoded = []
    for row in rows:
        index = None
        if timelines and row.timeline is not None:
            index = indices.setdefault(row.timeline, len(indices))
        encoded.append(_encode_fields(vars(row) | {"timeline": index}))
    return {"rows": encoded, "timelines": [_encode_fields(vars(line)) for line in indices]}


def decode_estimates(encoded: dict[str, Any]) -> list[Estimate]:
    timelines = {}
    for index, stored in enumerate(encoded["timelines"]):
        values = _decode_fields(stored)
        if values["conversation"]:
            values["conversation"] = Conversation(**_decode_fields(values["conversation"]))
        if values["count_error_model"]:
            values["count_error_model"] = CountErrorModel(**values["count_error_model"])
        timelines[index] = Timeline(**values)
    rows = []
    for stored in encoded["rows"]:
        values = _decode_fields(stored)
        values["timeline"] = timelines.get(stored["timeline"])
        rows.append(Estimate(**values))
    return rows


def _encode_fields(values: dict[str, Any]) -> dict[str, Any]:
    return {name: _encode_value(value) for name, value in values.items()}


def _encode_value(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return [value.dtype.str, value.shape, value.tobytes().hex()]
    if isinstance(value, Conversation | CountErrorModel):
        return _encode_fields(value._asdict())
    return value


def _decode_fields(values: dict[str, Any]) -> dict[str, Any]:
    return {
        name: _decode_array(*value) if isinstance(value, list) else value
        for name, value in values.items()
    }


def _decode_array(dtype: str, shape: list[int], hexadecimal: str) -> np.ndarray:
    return np.frombuffer(bytearray.fromhex(hexadecimal), dtype).reshape(shape)
