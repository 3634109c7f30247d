"""The targets `fast_speech` and `rescore_by_rate`, end to end on a few seconds of speech."""

import json
import sys

import yaml

from golden import check_golden_outputs
from helpers import ROOT, SAMPLE, parse_rows, run_command, write_file
from speakrate.compensation.techniques import COMBINED_SYSTEMS, TECHNIQUES

FAST_SPEECH_RULES = [
    "fit_durations",
    "select_rate_groups",
    "accumulate_statistics",
    "build_variant",
    "run_trial",
    "combine_variants",
]
RESCORING_RULES = ["sample_by_rate", "decode_word_lattices", "count_word_errors"]
OPTION_BY_SETTING = {
    "means": "hmm",
    "mixtures": "hmm",
    "transitions": "hmm",
    "schwa": "dict",
    "compounds": "lm",
    "lw": "lw",
}


def run_target(directory, target, section):
    """The rows of the target's `results.tsv`, by their first column, and its `results.md`."""
    config = {
        "corpora": {"cards": {"format": "folder", "path": str(SAMPLE / "train/cards")}},
        "train": ["cards"],
        target: section,
    }
    config_path = write_file(directory / "config.yaml", yaml.dump(config))
    options = ("-s", ROOT / "Snakefile", "--configfile", config_path)
    run_command(sys.executable, "-m", "snakemake", target, *options, cwd=directory)
    results = directory / "results" / target
    rows = parse_rows((results / "results.tsv").read_text())
    return {next(iter(row.values())): row for row in rows}, (results / "results.md").read_text()


def test_every_technique_is_reported_with_golden_outputs(tmp_path):
    part = {"corpus": "cards", "fast": 0.02, "normal": 0.02}
    section = {"adapt": part | {"fast": 1, "normal": 1}, "tune": part, "test": part}
    rows, report = run_target(tmp_path, "fast_speech", section)
    assert rows.keys() >= {*TECHNIQUES, "either, by the blind rate"}
    assert "against the control" in report
    assert float(rows["baseline"]["normal"]) < 50
    paths = tmp_path.glob("exp/*variant/*/variant.json")
    variants = [json.loads(path.read_text()) for path in paths]
    assert len(variants) == len(TECHNIQUES) + len(COMBINED_SYSTEMS)
    for variant in variants:
        expected = {
            OPTION_BY_SETTING[key] for key in OPTION_BY_SETTING.keys() & variant["settings"]
        }
        assert expected <= {*variant["options"], *variant["files"]}
    # The control uses no blind rate, so a new default model leaves these outputs unchanged.
    (control,) = tmp_path.glob("exp/combined_variant/normal-*")
    check_golden_outputs("fast_speech", tmp_path, control, FAST_SPEECH_RULES)


def test_rescoring_by_rate_is_reported_with_golden_outputs(tmp_path):
    section = {"tune": {"corpus": "cards", "words": 6}, "test": {"corpus": "cards", "words": 2}}
    rows, report = run_target(tmp_path, "rescore_by_rate", section)
    for group in ("fast", "slow"):
        assert float(rows["oracle"][group]) == min(float(row[group]) for row in rows.values())
    assert float(rows["oracle"]["slow"]) < 50
    assert "The test is not held out" in report
    assert "the model hybrid@" in report
    (errors,) = tmp_path.glob("exp/word_errors/cards-test-*")
    check_golden_outputs("rescore_by_rate", tmp_path, errors, RESCORING_RULES)
