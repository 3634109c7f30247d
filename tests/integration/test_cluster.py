"""Rates for a corpus in shards, and the recipe on a real one-node Slurm."""

import shutil

import yaml

from golden import check_golden_outputs
from helpers import CLIPS, ROOT, SAMPLE, find_program, run_cli, run_command, write_file
from recipe_runner import Recipe, copy_trained_recipe, create_recipe


def test_shards_give_the_commands_tables_and_only_changed_ones_are_redone(tmp_path):
    shutil.copytree(SAMPLE / "test", tmp_path / "audio/test")
    write_file(tmp_path / "audio/test/=empty.wav", "")
    recipe = Recipe(tmp_path)

    def count_new_shards(megabytes, cores):
        old_shards = set(tmp_path.glob("exp/estimate/*"))
        settings = {"path": "audio", "shard_megabytes": megabytes, "nuclei": True, "window": 2}
        recipe("estimate_corpus", "--cores", cores, estimate_corpus=settings)
        process = run_cli(
            "estimate", "audio", "--window", 2, "--nuclei", "n", cwd=tmp_path, check=False
        )
        assert recipe.read_result("estimate_corpus/rates.tsv") == process.stdout
        assert recipe.read_result("estimate_corpus/nuclei.tsv") == (tmp_path / "n").read_text()
        assert "Rows that failed: 1." in recipe.output and "=empty.wav" in recipe.output
        return len(set(tmp_path.glob("exp/estimate/*")) - old_shards)

    assert count_new_shards(0.15, 2) > 2
    shutil.copy(CLIPS[0], tmp_path / "audio/test/added.opus")
    assert 1 <= count_new_shards(0.15, 2) <= 2


def test_shards_of_a_kaldi_directory_keep_its_segments_and_give_their_golden_outputs(tmp_path):
    write_file(tmp_path / "data/wav.scp", f"a {CLIPS[0]}\nb {CLIPS[1]}\n")
    write_file(tmp_path / "data/segments", "a1 a 0 1\na2 a 1 2\nb1 b 0 -1\n")
    recipe = Recipe(tmp_path)
    recipe("estimate_corpus", estimate_corpus={"path": "data", "shard_megabytes": 0.001})
    assert "Shards: 2." in recipe.output
    assert (
        recipe.read_result("estimate_corpus/rates.tsv")
        == run_cli("estimate", tmp_path / "data").stdout
    )
    check_golden_outputs("estimate_corpus", tmp_path, "results/estimate_corpus")


def test_the_slurm_profile_keeps_the_default_ones_safeguards():
    default, slurm = (
        yaml.safe_load((ROOT / "profiles" / name / "config.yaml").read_text())
        for name in ("default", "slurm")
    )
    assert slurm | default | {"cores": slurm["cores"]} == slurm


def test_slurm_gives_a_local_runs_results(tmp_path_factory, tmp_path):
    find_program("sbatch")
    local = copy_trained_recipe(tmp_path_factory)
    cluster = create_recipe(tmp_path)
    targets = ["train_broadclass", "estimate_corpus"]
    overrides = {"estimate_corpus": {"shard_megabytes": 0.3}}
    options = ["--workflow-profile", "slurm", "--cores", "2", "--retries", "0"]
    options += ["--slurm-init-seconds-before-status-checks", "1"]
    options += ["--default-resources", "slurm_partition=cpu"]
    options += ["--seconds-between-status-checks", "1"]
    script = '"$@" && squeue --states all --noheader --format "%C %m %l %T" > submitted'
    command = ["bash", "-c", script, "-", *cluster.make_command(*targets, *options, **overrides)]
    run_command(ROOT / "utils/one_node_slurm.sh", *command, cwd=tmp_path, timeout=900)
    for name in ("gmm16000.npz", "model.json"):
        path = f"results/models/broadclass/{name}"
        assert (tmp_path / path).read_bytes() == (local.directory / path).read_bytes()
    expected_rates = run_cli("estimate", SAMPLE / "test").stdout
    assert cluster.read_result("estimate_corpus/rates.tsv") == expected_rates
    submitted_jobs = (tmp_path / "submitted").read_text().splitlines()
    assert "2 2500M 3:00:00 COMPLETED" in submitted_jobs, "the alignment's declared resources"
    assert len(submitted_jobs) <= len(cluster.list_manifests()) - 4, "short jobs are grouped"
    assert cluster(*targets, **overrides) == set(), "a local run reuses the cluster's artifacts"
