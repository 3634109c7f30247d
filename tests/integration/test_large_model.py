"""`--model large` with the real encoder, and `system: encoder` with a random one."""

import json
import os
import sys

import numpy as np
import pytest

import speakrate
from helpers import (
    CLIPS,
    RATE,
    SAMPLE,
    load_speech,
    make_silence,
    parse_rows,
    run_cli,
    run_command,
    save_audio,
)
from recipe_runner import copy_trained_recipe
from speakrate.audio.recording import Channel
from speakrate.detectors.registry import get_detector
from speakrate.errors import SpeakrateError
from whisper_fixtures import write_random_checkpoint


@pytest.fixture(scope="module")
def large_model():
    """Tests skip without the extra or the download, except in CI."""
    try:
        return get_detector("large")
    except SpeakrateError as error:
        (pytest.fail if os.environ.get("SPEAKRATE_REQUIRE_PEERS") else pytest.skip)(str(error))


def test_parallel_workers_give_every_output(large_model, tmp_path):
    silence = tmp_path / "silence.wav"
    save_audio(silence, make_silence(2))
    arguments = ["estimate", *CLIPS[:2], silence, "--jobs", "2"]
    process = run_cli(*arguments, "--model", "large")
    assert "Warning" not in process.stderr
    *rows, silent_row = parse_rows(process.stdout)
    assert silent_row["syllables"] == "0"
    for row, expected in zip(rows, speakrate.estimate(CLIPS[:2]), strict=True):
        assert int(row["syllables"]) == pytest.approx(expected.syllables, abs=2)
        assert int(row["syllables_low"]) <= int(row["syllables"]) <= int(row["syllables_high"])
        assert (row["model"], row["filled_pauses"]) == ("large", "0")


def test_a_long_recording_has_the_nuclei_of_its_parts(large_model):
    speech = load_speech()
    period = np.pad(speech, (0, -len(speech) % RATE + RATE))
    repeat_count = 45 * RATE // len(period) + 1
    single = large_model.detect(Channel.from_array(period, RATE))
    times, errors = single.error_probabilities
    repeated = large_model.detect(Channel.from_array(np.tile(period, repeat_count), RATE)).nuclei
    # A candidate near the threshold may be accepted in only some repetitions.
    is_near = np.abs(repeated[:, None] % (len(period) / RATE) - times) < 0.03
    assert is_near.any(axis=1).all()
    is_confident = np.isin(times, single.nuclei) & (errors < 0.3)
    assert is_confident.sum() >= 10
    assert (is_near.sum(axis=0)[is_confident] == repeat_count).all()


def test_noise_has_no_nuclei(large_model):
    noise = np.random.default_rng(0).normal(0, 0.05, 5 * RATE)
    assert not len(large_model.detect(Channel.from_array(noise, RATE)).nuclei)


def test_workers_forked_after_the_caller_used_torch_threads_do_not_deadlock(large_model):
    script = (
        "import sys, torch, speakrate; torch.set_num_threads(2); torch.ones(1 << 22).exp(); "
        "print(*(row.status for row in speakrate.estimate(sys.argv[1:], model='large', jobs=2)))"
    )
    process = run_command(sys.executable, "-c", script, *CLIPS[:2], timeout=120)
    assert process.stdout.split() == ["ok", "ok"]


def test_the_recipe_trains_and_scores_a_head_over_a_directory(tmp_path_factory):
    recipe = copy_trained_recipe(tmp_path_factory)
    write_random_checkpoint(recipe.directory / "whisper")
    overrides = {
        "encoder": {"source": "whisper", "layers": [1, 2], "minutes": 0.5, "steps": 60, "batch": 2},
        "corpora": {"synthetic-sounds": {"options": {"minutes": 0.3}}},
        "targets": {"compare": {"runs": ["encoder"], "corpora": ["check"]}},
    }
    assert "network" in recipe("compare", **overrides)
    model = recipe.directory / "results/models/encoder"
    description = json.loads((model / "model.json").read_text())
    assert description["encoder"] == {"source": str(recipe.directory / "whisper"), "layers": [1, 2]}
    estimates = speakrate.estimate(SAMPLE / "train/cards", model=model, keep_background=True)
    scores = parse_rows(recipe.read_result("scores/encoder/check/utterances.tsv"))
    assert [int(row["detected"]) for row in scores] == [row.syllables for row in estimates]
    assert sum(row.syllables for row in estimates)
