"""The units that a recognizer distinguishes, and the table that maps phones to them."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import numpy as np

from speakrate.errors import SpeakrateError, suggest_name
from speakrate.formats.text import read_yaml
from speakrate.hmm.notation import NOTATIONS, TIMIT_TO_ARPABET, Notation, normalize_phone
from speakrate.segments import FRAMES_PER_SECOND, SILENCE, UNKNOWN_SPEECH, Segment

IGNORED = -1
"""The unit of speech whose phones are unknown. Training excludes its frames."""


@dataclass(frozen=True)
class ClassSet:
    names: tuple[str, ...]
    vowels: tuple[str, ...]
    pause: str

    @cached_property
    def pause_index(self) -> int:
        return self.names.index(self.pause)

    @cached_property
    def is_vowel(self) -> np.ndarray:
        return np.array([name in self.vowels for name in self.names])

    def match_names(self, names: Sequence[str], units: np.ndarray) -> np.ndarray:
        """A mask of the `units` that have one of `names`. It is false for `IGNORED`."""
        return np.array([*(name in names for name in self.names), False])[units]


@dataclass(frozen=True)
class Labels:
    """Unit `units[i]` lasts from frame `bounds[i]` up to frame `bounds[i + 1]`."""

    units: np.ndarray
    bounds: np.ndarray

    @property
    def by_frame(self) -> np.ndarray:
        return np.repeat(self.units, np.diff(self.bounds))

    def get_midpoints(self, unit_mask: np.ndarray) -> np.ndarray:
        """In seconds, the midpoint of each segment whose unit is true in `unit_mask`."""
        midpoints = (self.bounds[:-1] + self.bounds[1:]) / (2 * FRAMES_PER_SECOND)
        return midpoints[unit_mask[self.units]]

    def to_segments(self, names: Sequence[str]) -> list[Segment]:
        times = (self.bounds / FRAMES_PER_SECOND).tolist()
        return [Segment(times[i], times[i + 1], names[unit]) for i, unit in enumerate(self.units)]

    def split_at_ignored(self) -> list["Labels"]:
        """The runs between ignored segments."""
        separators = [-1, *np.flatnonzero(self.units == IGNORED), len(self.units)]
        return [
            Labels(self.units[left + 1 : right], self.bounds[left + 1 : right + 1])
            for left, right in pairwise(separators)
            if right > left + 1
        ]


@dataclass(frozen=True)
class ClassTable:
    classes: ClassSet
    unit_of: dict[str, int]
    """The phones that the table lists. `find_unit` also resolves their variants."""
    source: Path
    notation: Notation | None = None

    def find_unit(self, phone: str) -> int | None:
        """The index of the class of `phone`, `IGNORED` for unknown speech, or None."""
        if phone not in self._resolved_units:
            self._resolved_units[phone] = self._resolve_unit(normalize_phone(phone))
        return self._resolved_units[phone]

    def find_unlisted_phones(self, phones: Collection[str]) -> list[str]:
        """Those of `phones` that have no class.

        Where two labels differ only in case, as SAMPA's `s` and `S` do, neither is case-folded.
        """
        distinct = set(phones)
        return sorted(
            phone
            for phone in distinct
            if self.find_unit(phone) is None
            or (
                self._units_by_lower_case
                and phone not in self.unit_of
                and phone.swapcase() != phone
                and phone.swapcase() in distinct
            )
        )

    def get_units(self, phones: Sequence[str], location: str) -> list[int]:
        """The unit of each phone of one utterance, which `location` names in errors."""
        if unlisted := self.find_unlisted_phones(phones):
            raise SpeakrateError(
                f"{location}: the phone '{unlisted[0]}' is in no class. Add it to {self.source}, "
                "or set `classes` to the table for its notation, such as config/classes/ipa.yaml."
            )
        return [unit for unit in map(self.find_unit, phones) if unit is not None]

    def map_phones(self, phones: Sequence[Segment], frame_count: int, location: str) -> Labels:
        """Phones in seconds to units that tile `frame_count` frames. Gaps become pauses."""
        pause = self.classes.pause_index
        units: list[int] = []
        bounds = [0]

        def append_segment(unit: int, end_frame: int) -> None:
            end_frame = min(end_frame, frame_count)
            if end_frame <= bounds[-1]:
                return
            if units and unit == units[-1] == pause:
                bounds[-1] = end_frame
            else:
                units.append(unit)
                bounds.append(end_frame)

        phone_units = self.get_units([phone.label for phone in phones], location)
        for phone, unit in zip(phones, phone_units, strict=True):
            start_frame = round(phone.start * FRAMES_PER_SECOND)
            if start_frame > bounds[-1] + 1:
                append_segment(pause, start_frame)
            append_segment(unit, round(phone.end * FRAMES_PER_SECOND))
        append_segment(pause, frame_count)
        return Labels(np.array(units, np.int32), np.array(bounds, np.int32))

    def _resolve_unit(self, phone: str) -> int | None:
        if phone in self.unit_of:
            return self.unit_of[phone]
        if phone == SILENCE:
            return self.classes.pause_index
        if self.notation:
            base_phone = self.notation.find_base_phone(phone, self.unit_of, self._listed_vowels)
            return self.unit_of.get(base_phone or "")
        arpabet_phone = TIMIT_TO_ARPABET.get(phone.lower(), phone)
        units = self._units_by_lower_case
        return units.get(phone.lower(), units.get(arpabet_phone.lower()))

    @cached_property
    def _resolved_units(self) -> dict[str, int | None]:
        return {}

    @cached_property
    def _listed_vowels(self) -> set[str]:
        is_vowel = self.classes.is_vowel
        return {phone for phone, unit in self.unit_of.items() if unit != IGNORED and is_vowel[unit]}

    @cached_property
    def _units_by_lower_case(self) -> dict[str, int]:
        """Empty if the table is case-sensitive: IPA, SAMPA, or two phones that differ by case."""
        units = {phone.lower(): unit for phone, unit in self.unit_of.items()}
        is_ambiguous = any(units[phone.lower()] != unit for phone, unit in self.unit_of.items())
        if self.notation or is_ambiguous or not "".join(units).isascii():
            return {}
        return {SILENCE.lower(): self.classes.pause_index} | units


def select_class_table(
    phones: Collection[str], tables: Iterable[ClassTable], location: str
) -> ClassTable:
    """The first of `tables` that has a class for each of `phones`, the labels of a whole corpus.

    One label cannot decide it: `y` is a glide in ARPAbet and a vowel in IPA.
    """
    failures = []
    for table in tables:
        unlisted = table.find_unlisted_phones(phones)
        if not unlisted:
            return table
        failures.append((table.source, unlisted))
    source, unlisted = min(failures, key=lambda failure: len(failure[1]))
    raise SpeakrateError(
        f"{location}: no class table covers its phones. The closest, {source}, lacks "
        f"{len(unlisted)}: {' '.join(unlisted[:20])}. Add them to a copy, and set `classes` to it."
    )


def read_class_table(path: Path) -> ClassTable:
    """YAML with `classes` (a name to its phones), `vowels` (names), `pause` and `notation`."""
    document = read_yaml(path)
    try:
        members = {name: _split_list(phones) for name, phones in document["classes"].items()}
        classes = ClassSet(
            tuple(members), tuple(_split_list(document["vowels"])), document["pause"]
        )
        notation_name = document.get("notation", "").lower()
    except (TypeError, KeyError, AttributeError):
        raise SpeakrateError(
            f"{path}: a class table needs `classes`, `vowels` and `pause`, as in "
            "config/classes/broad.yaml."
        ) from None
    if notation_name and notation_name not in NOTATIONS:
        advice = suggest_name(notation_name, NOTATIONS)
        raise SpeakrateError(f"{path}: the notation '{notation_name}' is unknown. {advice}")
    for name in (*classes.vowels, classes.pause):
        if name not in classes.names:
            raise SpeakrateError(f"{path}: '{name}' is not under `classes`. Add it there.")
    unit_of: dict[str, int] = {}
    for unit, (name, phones) in enumerate(members.items()):
        if name.split() != [name]:
            raise SpeakrateError(f"{path}: the class name '{name}' has a space. Rename it.")
        for phone in map(normalize_phone, phones):
            if phone.upper() in (SILENCE, UNKNOWN_SPEECH):
                phone = phone.upper()
            if unit_of.setdefault(phone, unit) != unit:
                raise SpeakrateError(
                    f"{path}: '{phone}' is in two classes, {classes.names[unit_of[phone]]} and "
                    f"{name}. Remove it from one."
                )
    unit_of = {UNKNOWN_SPEECH: IGNORED} | unit_of
    return ClassTable(classes, unit_of, path, NOTATIONS.get(notation_name))


def _split_list(value: str | list[str]) -> list[str]:
    return (value if isinstance(value, str) else " ".join(value)).replace(",", " ").split()
