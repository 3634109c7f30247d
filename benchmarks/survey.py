"""Times every feature through each interface, on small and large inputs, beside its peers.

usage: python -m benchmarks.survey SHORT_FILES LIBRISPEECH_SUBSET [PART...]

It needs Linux, the extras `benchmark` and `train`, and Kaldi on the PATH. Each line gives two
times, and the first over the second. A part NAME is the method `Survey.measure_NAME`.
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from benchmarks import estimate_speed, growth, kaldi_speed, metrics_speed
from benchmarks.corpus import make_recipe_command, select_first_hours
from benchmarks.timing import measure_usage
from speakrate.audio.files import is_audio
from speakrate.errors import suggest_name
from speakrate.filesystem import find_files
from speakrate.formats.ctm import read_ctm, write_ctm
from speakrate.formats.datadir import write_datadir

_SAMPLE_TARGETS = ("all", "train_monophone", "train_hybrid", "rate_metrics", "fast_speech")


class Survey:
    def __init__(self, short_directory: Path, subset: Path, directory: Path) -> None:
        self._short_directory = short_directory
        self._subset = subset
        self._directory = directory
        self._utterances = select_first_hours(subset, 1)
        self._long_files = [Path(utterance.audio) for utterance in self._utterances]
        self._corpora = directory / "one file", directory / "one hour"
        write_datadir(self._corpora[0], self._utterances[:1])
        write_datadir(self._corpora[1], self._utterances)

    def measure_models(self) -> None:
        estimate_speed.compare_models(
            list(filter(is_audio, find_files(self._short_directory)))[:60]
        )
        estimate_speed.compare_models(self._long_files[:30])

    def measure_interfaces(self) -> None:
        for audio in self._corpora:
            estimate_speed.compare_interfaces(audio, self._directory)

    def measure_outputs(self) -> None:
        for audio in self._corpora:
            estimate_speed.compare_outputs(audio, self._directory)

    def measure_cores(self) -> None:
        estimate_speed.compare_core_counts(self._subset)

    def measure_length(self) -> None:
        estimate_speed.measure_long_file(self._long_files[:200], 10, self._directory)

    def measure_metrics(self) -> None:
        untranscribed = [replace(utterance, text="") for utterance in self._utterances]
        for utterances in (
            self._utterances[:1],
            self._utterances[:30],
            untranscribed[:1],
            untranscribed[:8],
        ):
            metrics_speed.time_audio(utterances, self._directory / "metrics")

    def measure_kaldi(self) -> None:
        kaldi_speed.main(str(self._subset), "120", "gmm")
        kaldi_speed.main(str(self._subset), "10", "monophone")

    def measure_recipe(self) -> None:
        """Each target on the bundled sample, given the ones before it. `growth` has large runs."""
        for target in _SAMPLE_TARGETS:
            seconds, _ = measure_usage(
                make_recipe_command(self._directory / "sample", {}, target),
                self._directory / "sample",
            )
            print(f"the recipe on the sample, {target}: {seconds:.0f} CPU s", flush=True)
        aligned = read_ctm(next(self._directory.glob("sample/exp/align/sample-train-*/phones.ctm")))
        for copies in (1, 20):
            replicas = ((f"{key}-{n}", aligned[key]) for n in range(copies) for key in aligned)
            write_ctm(self._directory / "phones.ctm", replicas)
            metrics_speed.time_alignments(self._directory / "phones.ctm")

    def measure_growth(self) -> None:
        growth.main(str(self._subset))


def main(short_directory: str, subset: str, *parts: str) -> None:
    known = [name.removeprefix("measure_") for name in vars(Survey) if name.startswith("measure_")]
    for part in set(parts) - set(known):
        sys.exit(f"'{part}' is not a part. {suggest_name(part, known)}")
    with tempfile.TemporaryDirectory() as directory:
        survey = Survey(Path(short_directory), Path(subset), Path(directory))
        for part in parts or known:
            getattr(survey, f"measure_{part}")()


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) > 2 else sys.exit(__doc__)
