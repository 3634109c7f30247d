"""PocketSphinx's packaged acoustic model as arrays, and modified copies of it."""

import shutil
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from pocketsphinx import get_model_path

from speakrate.formats.text import write_lines

PACKAGED_DIRECTORY = Path(get_model_path("en-us"))
STATES = 3
_HEADER = b"s3\nversion 1.0\nendhdr\n"
_BYTE_ORDER_MARK = 0x11223344
_LOG_STEP = -1024 * np.log(1.0001)
_LARGEST_CODE = 159
_PHONE = np.dtype([("sequence", "<i4"), ("matrix", "<i4"), ("position", "u1"), ("phones", "u1", 3)])


@dataclass(frozen=True)
class SphinxModel:
    """A tied-mixture model: each base phone has a codebook, which its senones weight."""

    phones: list[str]
    """In byte order, as PocketSphinx requires."""
    means: np.ndarray
    """`(phones, streams, Gaussians, dimensions)`, and so are the variances."""
    variances: np.ndarray
    transitions: np.ndarray
    """`(phones, states, states + 1)`"""
    weight_codes: np.ndarray
    """`(streams, Gaussians, senones)`: negative log weights, quantised to bytes."""
    triphones: np.ndarray
    """Rows of base, left, right, word position, and three senones."""

    @property
    def log_weights(self) -> np.ndarray:
        return self.weight_codes * np.float32(_LOG_STEP)

    def save(self, directory: Path) -> None:
        """Write a directory for PocketSphinx's `hmm` option."""
        shutil.copytree(PACKAGED_DIRECTORY / "en-us", directory)
        for name, values in (("means", self.means), ("variances", self.variances)):
            _write_array(
                directory / name, [*values.shape[:3], *[values.shape[3]] * values.shape[1]], values
            )
        _write_array(directory / "transition_matrices", self.transitions.shape, self.transitions)
        if self.phones != load_packaged_model().phones:
            write_lines(directory / "mdef", self._format_definition())
        header = _read_sendump()[0] + struct.pack("<ii", *self.weight_codes.shape[1:])
        (directory / "sendump").write_bytes(header + self.weight_codes.tobytes())

    def _format_definition(self) -> Iterator[str]:
        names = self.phones
        count = len(names)
        yield from ("0.3", f"{count} n_base", f"{len(self.triphones)} n_tri")
        yield f"{(count + len(self.triphones)) * (STATES + 1)} n_state_map"
        yield f"{self.weight_codes.shape[2]} n_tied_state"
        yield from (f"{count * STATES} n_tied_ci_state", f"{count} n_tied_tmat")
        for i, name in enumerate(names):
            attribute = "filler" if is_filler(name) else "n/a"
            yield f"{name} - - - {attribute} {i} {3 * i} {3 * i + 1} {3 * i + 2} N"
        for base, left, right, position, a, b, c in self.triphones.tolist():
            context = f"{names[left]} {names[right]} {'ibes'[position]}"
            yield f"{names[base]} {context} n/a {base} {a} {b} {c} N"


def quantise_weights(weights: np.ndarray) -> np.ndarray:
    return np.minimum(np.rint(np.log(weights) / _LOG_STEP), _LARGEST_CODE).astype(np.uint8)


def is_filler(phone: str) -> bool:
    return phone == "SIL" or phone.startswith("+")


@cache
def load_packaged_model() -> SphinxModel:
    phones, triphones = _read_definition((PACKAGED_DIRECTORY / "en-us/mdef").read_bytes())
    means, variances = (_read_array(name, 6) for name in ("means", "variances"))
    transitions = _read_array("transition_matrices", 3)
    transitions = transitions / transitions.sum(axis=2, keepdims=True)
    codes = np.frombuffer(_read_sendump()[1], np.uint8).reshape(*means.shape[1:3], -1)
    return SphinxModel(phones, means, variances, transitions, codes, triphones)


def _read_array(name: str, dimensions: int) -> np.ndarray:
    data = (PACKAGED_DIRECTORY / "en-us" / name).read_bytes().partition(b"endhdr\n")[2]
    _, *shape, size = struct.unpack_from(f"<{dimensions + 2}i", data)
    return np.frombuffer(data, "<f4", size, 4 * (dimensions + 2)).reshape(shape[:4])


def _write_array(path: Path, shape: list[int] | tuple[int, ...], values: np.ndarray) -> None:
    sizes = struct.pack(f"<{len(shape) + 2}i", _BYTE_ORDER_MARK, *shape, values.size)
    path.write_bytes(_HEADER + sizes + values.astype("<f4").tobytes())


def _read_sendump() -> tuple[bytes, bytes]:
    """The header (length-prefixed strings, terminated by an empty one) and the weights."""
    data = (PACKAGED_DIRECTORY / "en-us/sendump").read_bytes()
    offset = 0
    while length := struct.unpack_from("<i", data, offset)[0]:
        offset += 4 + length
    return data[: offset + 4], data[offset + 12 :]


def _read_definition(data: bytes) -> tuple[list[str], np.ndarray]:
    offset = 12 + struct.unpack_from("<i", data, 8)[0]
    bases, count, *_, tree_nodes, _ = struct.unpack_from("<10i", data, offset)
    names = data[offset + 40 :].split(b"\0", bases)[:bases]
    offset += 40 + -(-sum(len(name) + 1 for name in names) // 4) * 4 + 8 * tree_nodes
    entries = np.frombuffer(data, _PHONE, count, offset)[bases:]
    sequences = np.frombuffer(data, "<u2", offset=offset + count * _PHONE.itemsize + 4).reshape(
        -1, STATES
    )
    table = np.column_stack(
        [entries["phones"], entries["position"], sequences[entries["sequence"]]]
    )
    return [name.decode() for name in names], table.astype(np.int32)
