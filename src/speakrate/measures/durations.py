"""Siegler's phone duration percentile (equations 4.3 to 4.6), from per-phone histograms."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import reduce
from pathlib import Path

import numpy as np

from speakrate.errors import SpeakrateError
from speakrate.formats.text import read_text, write_atomically
from speakrate.segments import FRAMES_PER_SECOND, SILENCE, UNKNOWN_SPEECH, Segment

FORMAT = 2
"""Format 1 has every ASCII label in upper case; in format 2 labels are case-sensitive."""
SHIPPED = Path(__file__).parents[1] / "models" / "durations.json"
MAX_PHONE_FRAMES = 100
"""A longer phone counts as this long, in the histograms and against them."""

_STRESS_DIGITS = "012"


def count_frames(phone: Segment) -> int:
    return min(max(round(phone.duration * FRAMES_PER_SECOND), 1), MAX_PHONE_FRAMES)


class DurationModel:
    def __init__(self, counts: dict[str, list[int]], *, format_version: int = FORMAT) -> None:
        """`counts[phone][d]` is how often the phone lasted `d` frames."""
        self.counts = counts
        self._format_version = format_version
        bin_count = MAX_PHONE_FRAMES + 1
        padded = {phone: np.pad(row, (0, bin_count - len(row))) for phone, row in counts.items()}
        pooled: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(bin_count))
        for phone, row in padded.items():
            pooled[_strip_stress(phone)] += row
        self._distributions = {phone: row / row.sum() for phone, row in (padded | pooled).items()}

    @classmethod
    def fit(cls, phones: Iterable[Segment]) -> "DurationModel":
        histograms: dict[str, Counter[int]] = defaultdict(Counter)
        for phone in phones:
            if phone.label not in (SILENCE, UNKNOWN_SPEECH):
                histograms[phone.label][count_frames(phone)] += 1
        return cls(
            {
                phone: [histogram[frame_count] for frame_count in range(max(histogram) + 1)]
                for phone, histogram in sorted(histograms.items())
            }
        )

    @classmethod
    def load(cls, path: Path = SHIPPED) -> "DurationModel":
        try:
            stored = json.loads(read_text(path))
            if stored["format"] > FORMAT:
                raise SpeakrateError(
                    f"{path}: format {stored['format']} is newer than {FORMAT}. Upgrade speakrate."
                )
            if any(min(row) < 0 or not 0 < sum(row) < np.inf for row in stored["counts"].values()):
                raise ValueError("a histogram is empty or negative")
            return cls(stored["counts"], format_version=stored["format"])
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise SpeakrateError(
                f"{path}: not duration histograms ({error}). Fit them again."
            ) from None

    def save(self, path: Path) -> None:
        stored = {"format": self._format_version, "counts": self.counts}
        with write_atomically(path) as temporary:
            temporary.write_text(json.dumps(stored) + "\n", "utf-8")

    def __contains__(self, phone: str) -> bool:
        return self._find_distribution(phone) is not None

    def compute_percentile(self, phones: Sequence[Segment]) -> float:
        """The probability of a longer total duration of these phones; a tie counts as half.

        An unseen duration needs no smoothing: it lies between seen ones, or beyond them.
        """
        distributions = [self._find_distribution(phone.label) for phone in phones]
        totals = reduce(np.convolve, distributions)  # type: ignore[arg-type]
        assert totals is not None, "the phone has no histogram"
        frame_count = sum(map(count_frames, phones))
        return float(min(totals[frame_count + 1 :].sum() + totals[frame_count] / 2, 1))

    def _find_distribution(self, phone: str) -> np.ndarray | None:
        """A vowel with no histogram for its stress takes that of all its stresses."""
        if self._format_version == 1 and phone.isascii():
            phone = phone.upper()
        if phone in self._distributions:
            return self._distributions[phone]
        return self._distributions.get(_strip_stress(phone))


def _strip_stress(phone: str) -> str:
    """SAMPA's vowels `1` and `2` are not stress marks."""
    return phone.rstrip(_STRESS_DIGITS) or phone
