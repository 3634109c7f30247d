"""Our GMM-HMM beside Kaldi's, with the same parameters and data. Kaldi must be on the PATH.

usage: python -m benchmarks.kaldi_speed AUDIO_DIRECTORY [MINUTES] [MODEL]
"""

import math
import os
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import cast

import numpy as np

from benchmarks.corpus import write_wav_corpus
from benchmarks.kaldi_model import export_to_kaldi, make_audio_to_result_script, make_decode_script
from benchmarks.timing import (
    SINGLE_THREAD_ENVIRONMENT,
    SPEAKRATE,
    get_cpu_seconds,
    make_command,
    print_ratios,
    time_alternatives,
)
from speakrate.audio.files import open_recording
from speakrate.audio.recording import Channel
from speakrate.detectors.gmm import AcousticModel, GmmRecognizer
from speakrate.detectors.registry import get_detector
from speakrate.formats.datadir import read_table
from speakrate.formats.kaldi_archive import read_archive, write_archive
from speakrate.formats.text import read_yaml
from speakrate.hmm.classes import Labels
from speakrate.hmm.decoder import decode_scores
from speakrate.parallel import limit_blas_threads
from speakrate.training.examples import list_entries, write_labels
from speakrate.training.gmm_trainer import GmmSettings, run_pass

_FILE_SECONDS = 7.5
_TRAINING_PASS = (
    "gmm-align-compiled --acoustic-scale=0.1 --self-loop-scale=0.1 --beam=10 --retry-beam=40 "
    "final.mdl ark:graphs scp:feats.scp ark:aligned && "
    "gmm-acc-stats-ali final.mdl scp:feats.scp ark:aligned stats"
)


def prepare_corpus(directory: Path, audio: Path, minutes: float, model: AcousticModel) -> None:
    file_count = math.ceil(60 * minutes / _FILE_SECONDS)
    write_wav_corpus(audio, directory, file_count, _FILE_SECONDS)
    features = (
        (key, model.frontend.compute_stored_features(Channel(open_recording(Path(path)))))
        for key, path in read_table(directory / "wav.scp").items()
    )
    write_archive(directory / "feats", features)
    print(f"{file_count} files, {minutes:g} minutes, {(model.gmm.weights > 0).sum()} Gaussians")


def compare_speeds(directory: Path, name: str, recognizer: GmmRecognizer) -> None:
    model = recognizer.bands[0]
    grammar = recognizer.grammar_scale * recognizer.bigram
    export_to_kaldi(directory, model, grammar)
    labels: dict[str, Labels] = {}

    def make_script_command(script: str) -> Callable[[], str]:
        return make_command("bash", "-ec", script, cwd=directory)

    def decode_features() -> None:
        with limit_blas_threads():
            for key, features in read_archive(directory / "feats.ark"):
                scores = model.gmm.compute_log_likelihoods(features)
                labels[key] = decode_scores([scores], model.topology, grammar)

    print(f"{'':68} {'Kaldi':>10} {'speakrate':>10}")
    kaldi_decode = make_script_command(
        make_decode_script("scp:feats.scp", recognizer.grammar_scale)
    )
    times = time_alternatives(kaldi_decode, decode_features, rounds=2, clock=get_cpu_seconds)
    print_ratios("decoding from features", *times)
    kaldi_words = read_table(directory / "words")
    matches = [" ".join(map(str, labels[key].units + 1)) == kaldi_words[key] for key in kaldi_words]
    print(f"  the two decoders give the same classes for {np.mean(matches):.1%} of the files")

    write_labels(directory, labels)
    make_script_command("compile-train-graphs tree final.mdl L.fst ark:words ark:graphs")()
    entries = list_entries(directory, directory, labels)

    defaults = read_yaml(Path(__file__).parents[1] / "config/config.yaml")["gmm"]

    def run_training_pass(jobs: int) -> None:
        unit_count = len(recognizer.classes.names)
        settings = GmmSettings(**defaults | {"method": "viterbi"})
        run_pass(entries, (model.gmm, model.topology), unit_count, settings, jobs=jobs)

    def compare_task(task: str, script: str, run_task: Callable[[int], object]) -> None:
        one_core = partial(run_task, 1)
        kaldi = make_script_command(script)
        print_ratios(task, *time_alternatives(kaldi, one_core, rounds=2, clock=get_cpu_seconds))
        elapsed_times = time_alternatives(one_core, partial(run_task, 2), rounds=2)
        print_ratios("  speakrate on one core, and on two (elapsed time)", *elapsed_times)

    def run_estimate(jobs: int) -> None:
        make_command(SPEAKRATE, "estimate", directory, "--model", name, "-j", jobs)()

    compare_task("a Viterbi training pass", _TRAINING_PASS, run_training_pass)
    script = make_audio_to_result_script(recognizer.grammar_scale)
    compare_task("audio to result, start-up included", script, run_estimate)


def main(audio: str, minutes: str = "120", name: str = "gmm") -> None:
    os.environ |= SINGLE_THREAD_ENVIRONMENT
    recognizer = cast(GmmRecognizer, get_detector(name))
    with tempfile.TemporaryDirectory() as directory:
        prepare_corpus(Path(directory), Path(audio), float(minutes), recognizer.bands[0])
        compare_speeds(Path(directory), name, recognizer)


if __name__ == "__main__":
    main(*sys.argv[1:])
