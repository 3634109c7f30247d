"""Units finer than the classes. The network learns them too, so that it can realign its labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from speakrate.hmm.classes import IGNORED, ClassSet, ClassTable

_FILLED_PAUSE_NAME = "<filled pause>"


@dataclass(frozen=True)
class PhoneUnits:
    """The classes (for labels with no finer detail), their phones, and a filled pause's vowel."""

    broad: ClassSet
    table: ClassTable
    class_of: np.ndarray
    """By unit. It ends with `IGNORED`, so that indexing with `IGNORED` returns it."""

    @property
    def phone_count(self) -> int:
        return len(self.table.classes.names) - len(self.broad.names)

    @property
    def filled_pause(self) -> int:
        return len(self.table.classes.names) - 1

    @cached_property
    def is_vowel(self) -> np.ndarray:
        """By unit, like `class_of`."""
        return np.append(self.table.classes.is_vowel, False)

    def get_phones(self, units: np.ndarray) -> np.ndarray:
        """Phone indices from zero, and `IGNORED` where only the class is known."""
        return np.maximum(units - len(self.broad.names), IGNORED)

    def list_members(self, classes: Sequence[str]) -> tuple[str, ...]:
        """The names of every unit in `classes`."""
        pairs = zip(self.table.classes.names, self.class_of[:-1], strict=True)
        return tuple(name for name, index in pairs if self.broad.names[index] in classes)


def split_classes(table: ClassTable) -> PhoneUnits:
    """Phones of one class that differ only in a final digit, for stress or tone, share a unit."""
    broad = table.classes
    class_of = {name: index for index, name in enumerate(broad.names)}
    unit_of = dict(table.unit_of)
    for phone, index in sorted(table.unit_of.items()):
        if index not in (IGNORED, broad.pause_index):
            name = f"{broad.names[index]} {phone.rstrip('0123456789')}"
            class_of[name] = index
            unit_of[phone] = list(class_of).index(name)
    class_of[_FILLED_PAUSE_NAME] = int(broad.is_vowel.argmax())
    vowels = tuple(name for name, index in class_of.items() if broad.is_vowel[index])
    fine = replace(table, classes=ClassSet(tuple(class_of), vowels, broad.pause), unit_of=unit_of)
    return PhoneUnits(broad, fine, np.array([*class_of.values(), IGNORED]))
