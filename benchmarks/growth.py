"""Time, memory and disk of each stage, and of `estimate`, as the input grows tenfold or more.

usage: python -m benchmarks.growth LIBRISPEECH_SUBSET [HOURS] [FILES]

The larger corpus is ten copies of the smaller under other names, with its alignments imported.
"""

import json
import sys
import tempfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

import soundfile

from benchmarks.corpus import make_recipe_command, select_first_hours
from benchmarks.timing import SPEAKRATE, measure_usage
from speakrate.filesystem import find_files
from speakrate.formats.ctm import StoredCtm, write_ctm
from speakrate.formats.datadir import Utterance, write_datadir
from steps.versioning import RULES

_COPIES = 10
_TARGETS = ("compare", "rate_metrics", "estimate_corpus")
_CONFIG: dict[str, Any] = {
    "train": ["mine"],
    "plp": {"rates": [16000]},
    "network": {"steps": 20},
    "runs": {"shipped": {"model": "hybrid"}},
    "targets": {"compare": {"runs": ["broadclass", "hybrid", "shipped"], "corpora": ["mine"]}},
    "rate_metrics": {"corpus": "mine", "minutes": 1},
    "estimate_corpus": {"path": "data", "shard_megabytes": 300},
}


def align_utterances(directory: Path, utterances: list[Utterance]) -> StoredCtm:
    write_datadir(directory / "data", utterances)
    config = _CONFIG | {"corpora": {"mine": {"format": "kaldi", "path": "data"}}}
    config |= {"gmm": {"mixtures": 1, "final_passes": 1}, "decode": {"grammar_scale": 1}}
    measure_usage(make_recipe_command(directory, config, "train_broadclass"), directory)
    (ctm,) = directory.glob("exp/align/*/phones.ctm")
    return StoredCtm(ctm)


def run_recipe(
    directory: Path, utterances: list[Utterance], phones: StoredCtm, copies: int
) -> None:
    copied = []
    by_speaker = defaultdict(list)
    (directory / "ctm").mkdir(parents=True)
    (directory / "audio").mkdir()
    for copy in range(copies):
        for u in utterances:
            key = f"c{copy}_{u.id}"
            speaker = f"c{copy}_{u.speaker}"
            (audio := directory / "audio" / f"{key}.flac").symlink_to(u.audio)
            copied.append(replace(u, id=key, speaker=speaker, audio=str(audio)))
            by_speaker[speaker].append((key, u.id))
    write_datadir(directory / "data", copied)
    for speaker, keys in by_speaker.items():
        write_ctm(
            directory / f"ctm/{speaker}.ctm", ((key, phones.get(old, [])) for key, old in keys)
        )
    corpus = {"format": "kaldi", "path": "data", "alignments": "ctm", "reference": "aligned"}
    command = make_recipe_command(directory, _CONFIG | {"corpora": {"mine": corpus}}, *_TARGETS)
    measure_usage(command, directory)
    for name, extra in (("dry run", ["--dry-run"]), ("rerun", [])):
        print(
            f"{copies} copies, {name}: {measure_usage([*command, *extra], directory)[0]:.1f} s",
            flush=True,
        )


def format_stage_costs(directory: Path, stage: str) -> str:
    """CPU seconds and megabytes on disk of all its artifacts, and the highest peak of memory."""
    paths = list(directory.glob(f"exp/{stage}/*/manifest.json"))
    manifests = [json.loads(path.read_text()) for path in paths]
    seconds = sum(manifest["cpu_seconds"] for manifest in manifests)
    peak = max(manifest["peak_megabytes"] for manifest in manifests)
    disk = sum(file.stat().st_size for path in paths for file in find_files(path.parent))
    return f"{seconds:.0f} | {peak} | {disk / 1e6:.1f}"


def measure_many_files(directory: Path, audio: str, count: int) -> None:
    samples, sample_rate = soundfile.read(audio)
    for index in range(count):
        path = directory / f"in/{index // 1000:03}/{index:06}.wav"
        if index % 1000:
            path.hardlink_to(path.with_stem(f"{index // 1000 * 1000:06}"))
        else:
            path.parent.mkdir(parents=True)
            soundfile.write(path, samples[sample_rate : 2 * sample_rate], sample_rate)
    seconds, peak = measure_usage(
        [SPEAKRATE, "estimate", "in", "-o", "rates.tsv", "-j", 1], directory
    )
    print(f"estimate, {count} files of one second: {seconds:.1f} s, {peak} MB", flush=True)


def main(subset: str, hours: str = "2", files: str = "100000") -> None:
    utterances = select_first_hours(Path(subset), float(hours))
    with tempfile.TemporaryDirectory() as temporary:
        root = Path(temporary)
        align_utterances(root / "tenth", select_first_hours(Path(subset), float(hours) / _COPIES))
        phones = align_utterances(root / "whole", utterances)
        costs = (format_stage_costs(root / name, "align") for name in ("tenth", "whole"))
        print(f"| align with PocketSphinx, a tenth and all | {' | '.join(costs)} |", flush=True)
        for copies in (1, _COPIES):
            run_recipe(root / str(copies), utterances, phones, copies)
        print("| stage | CPU s | MB of memory | MB on disk | the same for ten copies |")
        for stage in dict.fromkeys(rule.stage for rule in RULES.values()):
            if not (root / "1/exp" / stage).exists():
                continue
            costs = (format_stage_costs(root / str(copies), stage) for copies in (1, _COPIES))
            print(f"| `{stage}` | {' | '.join(costs)} |", flush=True)
        for count in (int(files) // 100, int(files)):
            measure_many_files(root / f"files{count}", utterances[0].audio, count)


if __name__ == "__main__":
    main(*sys.argv[1:])
