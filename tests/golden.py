"""Golden outputs: fail when a rule's results change, since reuse relies on its version changing.

After a deliberate change, raise the rule's version in steps/versioning.py, and then run

    SPEAKRATE_UPDATE_GOLDEN=1 pytest tests/integration -k golden

Each output file is summarized as a short vector of counts and means, which is compared within a
tolerance, because floating-point results differ between CPUs.
"""

import json
import math
import os
import re
import zlib
from collections import defaultdict
from pathlib import Path

import numpy as np

import speakrate
from helpers import ROOT
from speakrate.fingerprints import compute_digest
from speakrate.formats.json_files import read_manifest
from speakrate.formats.kaldi_archive import read_archive

GOLDEN_DIRECTORY = ROOT / "tests/golden_outputs"
UPDATE_COMMAND = "SPEAKRATE_UPDATE_GOLDEN=1 pytest tests/integration -k golden"

ROUNDING_TOLERANCE = 1e-4
# In these rules a rounding difference can flip a decision, such as a boundary's frame.
TOLERANCES = {
    "align_transcripts": 2e-3,
    "train_gmm": 2e-3,
    "train_network": 0.05,
    "decode_lattices": 5e-3,
    "rescore_lattices": 5e-3,
    "detect_nuclei": 5e-3,
    "estimate_shard": 5e-3,
    "recognize_words": 5e-3,
    "accumulate_statistics": 5e-3,
    "run_trial": 5e-3,
    "decode_word_lattices": 0.05,
}
_IGNORED_FILES = re.compile(r"manifest\.json|audio\.json|.*\.(scp|html|flac|wav)")
_VOLATILE_SETTINGS = {"corpus", "url", "md5", "runs"}
_NUMBER = re.compile(r"[-+]?\d+(\.\d*)?(e[-+]?\d+)?")
_WORD_BUCKETS = 8
_MAX_COLUMNS = 8


def check_golden_outputs(name, working_directory, artifact, rules=None):
    """Compare `artifact` and what it was made from, or only `rules`' outputs, with NAME.json."""
    entries = {}
    _add_entries(working_directory, (working_directory / artifact).resolve(), entries)
    actual = {
        label: entry
        for label, entry in entries.values()
        if entry["rule"] in (rules or [entry["rule"]])
    }
    assert {entry["rule"] for entry in actual.values()} >= set(rules or [])
    path = GOLDEN_DIRECTORY / f"{name}.json"
    expected = json.loads(path.read_text()) if path.exists() else {}
    changes = find_changes(expected, actual)
    unversioned = [
        f"{label}: {change}"
        for label, change in changes.items()
        if expected.get(label, {}).get("identity") == actual[label]["identity"]
    ]
    assert not unversioned, (
        f"Results changed, but the rule's version did not: {unversioned}. Raise it in "
        f"steps/versioning.py, then run: {UPDATE_COMMAND}"
    )
    if os.environ.get("SPEAKRATE_UPDATE_GOLDEN"):
        lines = (f"{json.dumps(label)}: {json.dumps(entry)}" for label, entry in actual.items())
        path.parent.mkdir(exist_ok=True)
        path.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    else:
        assert not changes, (
            f"Results changed with a version or setting: {changes}. Run: {UPDATE_COMMAND}"
        )


def find_changes(expected, actual):
    """By label, how an artifact differs. Those whose inputs already differ are not comparable."""
    changes = {}
    inexact_labels = set()
    for label, entry in actual.items():
        if label not in expected:
            changes[label] = "it has no golden output"
        elif inexact_labels.intersection(entry["inputs"]):
            pass
        elif _find_changed_files(expected[label], entry, ROUNDING_TOLERANCE):
            tolerance = TOLERANCES.get(entry["rule"], ROUNDING_TOLERANCE)
            if changed_files := _find_changed_files(expected[label], entry, tolerance):
                changes[label] = f"{', '.join(changed_files)} changed"
        else:
            continue
        inexact_labels.add(label)
    return changes


def _find_changed_files(expected, actual, tolerance):
    def is_close(old, new):
        if isinstance(old, int) and tolerance > ROUNDING_TOLERANCE:
            return abs(new - old) <= math.ceil(tolerance * old)
        return math.isclose(old, new, rel_tol=tolerance, abs_tol=1e-6)

    names = sorted(expected["files"].keys() | actual["files"].keys())
    pairs = {name: (expected["files"].get(name), actual["files"].get(name)) for name in names}
    return [
        name
        for name, (old, new) in pairs.items()
        if old is None or new is None or len(old) != len(new) or not all(map(is_close, old, new))
    ]


def _add_entries(working_directory, directory, entries):
    """Add `directory` after its inputs, and return its label and entry."""
    if directory not in entries:
        manifest = read_manifest(directory)
        inputs = [
            _add_entries(working_directory, (working_directory / path).resolve(), entries)
            for paths in manifest["inputs"].values()
            for path in paths
        ]
        rule = manifest["rule"]
        # A shard's digest is of its files' times.
        ignored = _VOLATILE_SETTINGS | ({"digest"} if rule == "estimate_shard" else set())
        settings = {key: value for key, value in manifest["settings"].items() if key not in ignored}
        identity = [
            manifest["stage_version"],
            re.sub(r'"[^"]*@(\w+)"', r"\1", json.dumps(settings)),
            [entry["identity"] for _, entry in inputs],
        ]
        files = {
            path.relative_to(directory).as_posix(): summarize_file(path)
            for path in sorted(directory.rglob("*"))
            if path.is_file() and not _IGNORED_FILES.fullmatch(path.name)
        }
        index = sum(entry["rule"] == rule for _, entry in entries.values())
        entries[directory] = (
            f"{rule} {index}",
            {
                "rule": rule,
                "identity": compute_digest(identity),
                "inputs": [label for label, _ in inputs],
                "files": files,
            },
        )
    return entries[directory]


def summarize_file(path: Path):
    if path.suffix == ".ark":
        rows = np.concatenate([array for _, array in read_archive(path)])
        return [
            len(rows),
            *_summarize_numbers(rows.reshape(len(rows), -1).T[:_MAX_COLUMNS]),
            *_summarize_numbers([rows]),
        ]
    if path.suffix == ".npz":
        with np.load(path) as archive:
            arrays = defaultdict(list)
            for name in sorted(archive):  # The layers of a network are pooled.
                array = archive[name].ravel()
                numbers = np.char.str_len(array) if array.dtype.kind == "U" else array
                arrays[re.sub(r"\d+", "", name)].append(numbers)
        return _summarize_numbers(map(np.concatenate, arrays.values()))
    if path.suffix == ".npy":
        return _summarize_numbers([np.load(path)])
    if b"\0" in path.read_bytes():  # PocketSphinx's binary models; the trials show their effect.
        return [path.stat().st_size]
    # Neither the release nor the location of the audio is a result.
    text = re.sub(r"(?m)(?<![^\s'])/.*/", "", path.read_text().replace(speakrate.__version__, ""))
    if not text:
        return []
    lines = text.splitlines()
    word_counts = [0] * _WORD_BUCKETS
    columns = defaultdict(list)
    for line in lines:
        tokens = re.findall(r"[^\s,:|\[\]{}]+", line)
        numbers = [float(token) for token in tokens if _NUMBER.fullmatch(token)]
        for index, number in enumerate(numbers):
            columns[min(index, _MAX_COLUMNS)].append(number)
        for word in (token for token in tokens if not _NUMBER.fullmatch(token)):
            word_counts[zlib.crc32(word.encode()) % _WORD_BUCKETS] += 1
    return [len(lines), *word_counts, *_summarize_numbers(columns.values())]


def _summarize_numbers(groups):
    """The mean absolute value and the root mean square of each group."""
    magnitudes = (np.abs(np.asarray(group, float)) for group in groups)
    moments = (moment for x in magnitudes for moment in (x.mean(), np.sqrt((x**2).mean())))
    return [float(f"{moment:.6g}") for moment in moments]
