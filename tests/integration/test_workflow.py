"""The recipe as a Snakemake workflow: its graph, its options, reuse and clean-up."""

import json
import re
import shutil
import sys

import pytest

from helpers import CLIPS, ROOT, parse_rows, run_command, write_file
from recipe_runner import copy_trained_recipe, create_recipe

SCORING_STAGES = {"rescore", "score", "model", "report"}
# With these settings, the target `compare` uses every rule of training and scoring.
DIAGRAM_OVERRIDES = {
    "corpora": {
        "archive": {"format": "timit", "download": {"url": "http://127.0.0.1/", "md5": "a" * 32}}
    },
    "train": ["mine", "archive"],
    "targets": {"compare": {"runs": ["broadclass", "hybrid"], "corpora": ["check"]}},
}


@pytest.fixture
def recipe(tmp_path_factory):
    return copy_trained_recipe(tmp_path_factory)


def parse_edges(dot_text):
    names = dict(re.findall(r'(\d+)\[label = "(\w+)', dot_text))
    return {(names[a], names[b]) for a, b in re.findall(r"(\d+) -> (\d+)", dot_text)}


def remove_implied_edges(edges):
    """The transitive reduction."""

    def find_descendants(rule):
        children = {child for parent, child in edges if parent == rule}
        return children.union(*map(find_descendants, children))

    implied = {(parent, rule) for parent, child in edges for rule in find_descendants(child)}
    return edges - implied


def test_the_manuals_diagram_is_the_rule_graph_of_an_empty_directory(tmp_path):
    recipe = create_recipe(tmp_path)
    recipe("compare", "--rulegraph", **DIAGRAM_OVERRIDES)
    documented_edges = set(re.findall(r"(\w+) --> (\w+)", (ROOT / "docs/recipe.md").read_text()))
    assert remove_implied_edges(parse_edges(recipe.stdout)) == documented_edges
    assert {
        ("compute_features", "train_gmm"),
        ("train_network", "detect_nuclei"),
    } < documented_edges


def test_a_dry_run_writes_nothing_and_its_commands_can_be_pasted(tmp_path):
    recipe = create_recipe(tmp_path)
    recipe("--dry-run", "--printshellcmds")
    assert not (tmp_path / "exp").exists()
    assert re.search(r"(?m)^score_nuclei +2$", recipe.output)
    command = re.search(r"PYTHONPATH=.* steps.prepare_data .*mine-audio.*", recipe.output)[0]
    run_command("bash", "-c", command, cwd=tmp_path)
    pasted_manifests = recipe.list_manifests()
    assert recipe("--until", "compute_features") == {"features"}
    assert pasted_manifests < recipe.list_manifests()


def test_a_moved_and_touched_directory_needs_no_job(recipe, tmp_path):
    for name in ("steps", "local", "config", "profiles", "recipes"):
        shutil.copytree(ROOT / name, tmp_path / name)
    write_file(tmp_path / "Snakefile", (ROOT / "Snakefile").read_text() + "\n\n")
    recipe.tree = tmp_path
    shutil.rmtree(recipe.directory / ".snakemake")
    (recipe.directory / "train/allison" / CLIPS[0].name).touch()
    write_file(recipe.directory / "train/notes.md", "The reader ignores this file.")
    assert recipe() == set()
    assert "Nothing to be done" in recipe.output
    with (tmp_path / "steps/versioning.py").open("a") as file:
        file.write('RULES["rescore_lattices"] = Rule("rescore", 999)\n')
    assert recipe() == SCORING_STAGES


def test_a_new_setting_keeps_the_features_and_going_back_only_relinks(recipe):
    first_result = recipe.read_result()
    assert recipe("--config", "gmm={mixtures: 4}") == SCORING_STAGES | {"gmm", "lattices"}
    assert recipe.read_result() != first_result
    for path in recipe.directory.glob("exp/prepare/mine-*/wav.scp"):
        assert f" {recipe.directory}/train/" in path.read_text(), "it follows the copied corpus"
    assert recipe() == set()
    assert recipe.read_result() == first_result


def test_forcing_a_rule_reruns_what_follows_it(recipe):
    first_result = recipe.read_result()
    assert recipe("--forcerun", "rescore_lattices") == SCORING_STAGES
    assert recipe.read_result() == first_result
    recipe("--summary")
    rows = parse_rows(recipe.stdout)
    assert {row["plan"] for row in rows} == {"no update"}
    assert {"train_gmm", "write_report"} < {row["rule"] for row in rows}


def test_a_config_error_has_no_traceback(recipe):
    assert recipe(check=False, targets={"all": {"corpora": ["timit"]}}) == set()
    assert recipe.exit_status
    assert "LDC93S1), and set `corpora.timit.path`" in recipe.output
    assert "Traceback" not in recipe.output


def test_the_linter_asks_only_for_conda(recipe):
    recipe("--lint", check=False)
    assert set(re.findall(r"(?m)^ +\* (.*)", recipe.output)) == {
        "Specify a conda environment or container for each rule.:"
    }


def test_unused_artifacts_are_listed_before_they_are_removed(recipe):
    def add_artifact(name, inputs=()):
        directory = recipe.directory / "exp" / name
        write_file(directory / "manifest.json", json.dumps({"inputs": {"acoustics": inputs}}))
        return directory

    def remove_unused():
        command = [sys.executable, "-m", "steps.remove_unused"]
        paths = f"{ROOT}:{ROOT / 'src'}"
        return run_command("env", f"PYTHONPATH={paths}", *command, cwd=recipe.directory).stdout

    current_manifests = recipe.list_manifests()
    # These are as speakrate 0.5.1 left them.
    unused = add_artifact("gmm/plp16000-000000000000")
    model_input = add_artifact("gmm/plp16000-111111111111")
    linked = add_artifact("model/gmm-222222222222", ["exp/gmm/plp16000-111111111111"])
    unlinked_later = add_artifact("model/gmm-333333333333")
    old_plan = write_file(recipe.directory / "exp/plans/gmm/plp16000-000000000000.json", "{}")
    own_file = write_file(recipe.directory / "exp/gmm/my-own/notes.txt", "mine")
    (recipe.directory / "results/keep").symlink_to(linked)
    (recipe.directory / "results/temporary").symlink_to(unlinked_later)
    assert recipe("remove_unused") == set()
    assert "Nothing was removed" in recipe.stdout
    assert re.search(rf"gmm/{unused.name} .* unused", recipe.stdout)
    assert re.search(rf"gmm/{model_input.name} .* in use", recipe.stdout)
    (recipe.directory / "results/temporary").unlink()  # The listing called it in use, so it stays.
    assert "Removed 1 artifacts" in remove_unused()
    assert not unused.exists()
    assert not old_plan.exists()
    assert all(path.exists() for path in (model_input, linked, unlinked_later, own_file))
    assert current_manifests < recipe.list_manifests()
