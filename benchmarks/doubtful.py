"""The share of the errors that checking the report's doubtful candidates finds.

    python -m benchmarks.doubtful SET... [--model MODEL]

Each SET is an evaluation set with `nuclei.tsv`, and is taken as one report.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from local import evaluation
from speakrate.audio.files import open_recording
from speakrate.defaults import DEFAULT_MODEL
from speakrate.estimation.inputs import Source
from speakrate.estimation.options import Options
from speakrate.estimation.tracks import find_tracks
from speakrate.measures.scoring import score_nuclei
from speakrate.reports.doubtful import count_steps, find_doubtful_step, quantize_probabilities
from speakrate.segments import Segment

_RANDOM_TRIAL_COUNT = 10


class MarkedUtterance(NamedTuple):
    reference: Sequence[Segment]
    nuclei: np.ndarray
    candidate_times: np.ndarray
    error_steps: np.ndarray


def count_errors(nuclei: np.ndarray, reference: Sequence[Segment]) -> int:
    errors = score_nuclei(nuclei, reference)
    kinds = (errors.deletions, errors.inside_insertions, errors.outside_insertions)
    return sum(counts.total() for counts in kinds)


def count_found_errors(utterance: MarkedUtterance, is_checked: np.ndarray) -> int:
    """Errors removed by adding or deleting a nucleus exactly at the checked candidates."""
    nuclei = utterance.nuclei
    initial_count = error_count = count_errors(nuclei, utterance.reference)
    for time in utterance.candidate_times[is_checked]:
        toggled = np.setxor1d(nuclei, [time])
        if (toggled_count := count_errors(toggled, utterance.reference)) < error_count:
            nuclei = toggled
            error_count = toggled_count
    return initial_count - error_count


def analyse_set(directory: Path, model: str) -> list[MarkedUtterance]:
    utterances = []
    for utterance in evaluation.read(directory, {}):
        source = Source(utterance.audio, utterance.audio, utterance.audio)
        (track,) = find_tracks(open_recording(Path(source.audio)), source, Options(model))
        if utterance.marks is None or track.timeline.candidates is None:
            raise SystemExit(f"{directory} needs nuclei.tsv, and a model with error probabilities.")
        times, probabilities = track.timeline.candidates
        steps = quantize_probabilities(probabilities)
        utterances.append(MarkedUtterance(utterance.marks, track.timeline.nuclei, times, steps))
    return utterances


def format_row(name: str, utterances: list[MarkedUtterance]) -> str:
    all_steps = np.concatenate([utterance.error_steps for utterance in utterances])
    doubtful_step = find_doubtful_step(count_steps(all_steps))
    is_doubtful = all_steps >= doubtful_step
    generator = np.random.default_rng(0)
    syllable_count = sum(len(utterance.reference) for utterance in utterances)
    error_count = sum(count_errors(u.nuclei, u.reference) for u in utterances)
    found_count = sum(count_found_errors(u, u.error_steps >= doubtful_step) for u in utterances)
    random_count = sum(
        count_found_errors(u, generator.random(len(u.error_steps)) < is_doubtful.mean())
        for u in utterances * _RANDOM_TRIAL_COUNT
    )
    cells = [
        f"`{name}`",
        str(syllable_count),
        str(error_count),
        f"{100 * is_doubtful.sum() / syllable_count:.0f}",
        f"{found_count / error_count:.0%}",
        f"{random_count / _RANDOM_TRIAL_COUNT / error_count:.0%}",
    ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    arguments = parser.parse_args()
    print("| Set | Syllables | Errors | Checks per 100 syllables | Errors found | At random |")
    print("|---|---:|---:|---:|---:|---:|")
    for directory in arguments.sets:
        print(format_row(directory.name, analyse_set(directory, arguments.model)), flush=True)


if __name__ == "__main__":
    main()
