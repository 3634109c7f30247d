"""The `rate_metrics` target, end to end on a few seconds of speech."""

import pytest

import speakrate
from golden import check_golden_outputs
from helpers import SAMPLE, parse_rows, write_file
from recipe_runner import create_recipe


def test_rate_metrics_with_a_users_hypotheses_and_golden_outputs(tmp_path):
    recipe = create_recipe(tmp_path)
    write_file(tmp_path / "text", "001 ten clubs\n002-002 for queen of of clubs\n")
    recipe("rate_metrics", rate_metrics={"corpus": "check", "hypotheses": {"mine": "text"}})
    report = recipe.read_result("rate_metrics/results.md")
    assert "42.9% over 2 utterances and 7 words" in report
    assert "PocketSphinx: word error rate" in report
    assert "Table 4-1" in report
    durations = tmp_path / "results/models/durations/durations.json"
    metrics = speakrate.metrics(SAMPLE / "train/cards", durations=durations)
    rows = parse_rows(recipe.read_result("rate_metrics/results.tsv"))
    expected = [row.duration_percentile for row in metrics]
    assert [float(row["percentile_3"]) for row in rows] == pytest.approx(expected, abs=1e-5)
    (recognized,) = tmp_path.glob("exp/recognize/*")
    check_golden_outputs("recognize_words", tmp_path, recognized, ["recognize_words"])
