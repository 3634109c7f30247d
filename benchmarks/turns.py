"""Turn measures on whole two-channel calls, against the corpus's segment times.

python -m benchmarks.turns HARPER_VALLEY/data [CALL_COUNT]
"""

import json
import re
import sys
import time
from itertools import groupby, pairwise
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np
import pandas as pd
import soundfile

import speakrate

ROLES = ("agent", "caller")
EVALUATION_SPEAKERS = {3, 8, 11, 16, 19, 21, 23, 24, 31, 33, 35, 37, 38, 39, 46, 48, 51, 55, 60}
MEASURES = ("turns", "talk_share", "response_latency")


class CorpusSegment(NamedTuple):
    start: float
    end: float
    role: str


def read_segments(path: Path) -> list[CorpusSegment]:
    """The segments with words, in time order."""
    return sorted(
        CorpusSegment(
            entry["start_ms"] / 1000,
            (entry["start_ms"] + entry["duration_ms"]) / 1000,
            entry["speaker_role"],
        )
        for entry in json.loads(path.read_text(encoding="utf-8"))
        if re.sub(r"\[.*?\]|<.*?>", "", entry["human_transcript"]).strip()
    )


def compute_reference(segments: list[CorpusSegment], role: str) -> dict[str, float]:
    """A turn is a sequence of one speaker's segments; one inside another's segment is skipped."""
    outer = [s for s in segments if not any(o.start < s.start and s.end < o.end for o in segments)]
    turns = [list(group) for _, group in groupby(outer, key=lambda segment: segment.role)]
    latencies = [b[0].start - a[-1].end for a, b in pairwise(turns) if b[0].role == role]
    own_time = sum(segment.end - segment.start for segment in segments if segment.role == role)
    return {
        "turns": sum(turn[0].role == role for turn in turns),
        "talk_share": own_time / sum(segment.end - segment.start for segment in segments),
        "response_latency": median(latencies) if latencies else np.nan,
    }


def list_training_calls(root: Path) -> list[str]:
    calls = []
    for path in sorted((root / "metadata").glob("*.json")):
        metadata = json.loads(path.read_text(encoding="utf-8"))
        if not {metadata[role]["speaker_id"] for role in ROLES} & EVALUATION_SPEAKERS:
            calls.append(path.stem)
    return calls


def main() -> None:
    root = Path(sys.argv[1])
    calls = list_training_calls(root)[: int(sys.argv[2]) if len(sys.argv) > 2 else 100]
    records = []
    cpu_seconds = np.zeros(2)
    for call_index, call in enumerate(calls):
        sides = [soundfile.read(root / "audio" / r / f"{call}.wav", dtype="float32") for r in ROLES]
        length = max(len(samples) for samples, _ in sides)
        padded = [np.pad(samples, (0, length - len(samples))) for samples, _ in sides]
        stereo = np.column_stack(padded)
        times = [time.process_time()]
        rows = speakrate.estimate(stereo, sides[0][1])
        times.append(time.process_time())
        for samples in padded:
            speakrate.estimate(samples, sides[0][1])
        if call_index:  # The first call loads the model.
            cpu_seconds += np.diff([*times, time.process_time()])
        segments = read_segments(root / "transcript" / f"{call}.json")
        for role, row in zip(ROLES, rows, strict=False) if len(rows) == len(ROLES) else ():
            reference = compute_reference(segments, role)
            records += [(name, getattr(row, name), reference[name]) for name in MEASURES]
    frame = pd.DataFrame(records, columns=["measure", "ours", "reference"])
    print(f"{len(frame) // len(MEASURES) // len(ROLES)} of {len(calls)} calls gave two rows")
    for name, pairs in frame.dropna().groupby("measure", sort=False):
        print(
            f"{name}: mean {pairs.ours.mean():.2f}, reference {pairs.reference.mean():.2f}, "
            f"median absolute error {(pairs.ours - pairs.reference).abs().median():.2f}, "
            f"r {pairs.ours.corr(pairs.reference):.2f}"
        )
    print(f"A call takes {cpu_seconds[0] / cpu_seconds[1]:.2f} times the CPU time of its two sides")


if __name__ == "__main__":
    main()
