"""Which artifacts a change of the config or of an input invalidates, and the config's checks."""

import re
import shutil
import tomllib

import pytest
import yaml
from snakemake.utils import update_config

from helpers import CLIPS, ROOT, write_file
from speakrate.errors import SpeakrateError
from steps import versioning
from steps.config import load_config
from steps.corpora import Corpora
from steps.targets import define_experiment
from steps.versioning import RULES, list_dependencies

DEFAULT_CONFIG = (ROOT / "config/config.yaml").read_text()
SCORING = {"rescore_lattices", "score_nuclei", "export_model", "write_report"}
TRAINING = SCORING | {"train_gmm", "decode_lattices"}
LABELLING = TRAINING | {"map_labels", "train_bigram"}
ALIGNMENT = LABELLING | {"align_transcripts"}


def make_config(**overrides):
    config = yaml.load(DEFAULT_CONFIG, yaml.CSafeLoader)
    config["corpora"]["mine"] = {"format": "folder", "path": "corpus"}
    config["train"] = ["mine"]
    config["targets"]["all"]["corpora"] = ["mine"]
    update_config(config, overrides)
    return load_config(config)


def define_artifacts(target="all", **overrides):
    """The rule of each artifact that a new run would need, by hash."""
    versioning.hash_source.cache_clear()
    config = make_config(**overrides)
    results = define_experiment(target, config, Corpora(config))
    return {artifact.hash: artifact.rule for artifact in list_dependencies(list(results.values()))}


@pytest.fixture
def find_new_rules(tmp_path, monkeypatch):
    """A function that gives the rules that would run, after one run with the defaults."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "corpus/speaker").mkdir(parents=True)
    for index in range(2):
        shutil.copy(CLIPS[index], f"corpus/speaker/{index}.opus")
        write_file(tmp_path / f"corpus/speaker/{index}.txt", "hello")
    existing = define_artifacts()
    return lambda **overrides: {
        rule for key, rule in define_artifacts(**overrides).items() if key not in existing
    }


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        ({"gmm": {"mixtures": 64.0}}, set()),
        ({"network": {"steps": 7}}, set()),
        ({"decode": {"grammar_scale": 7.25}}, SCORING),
        ({"gmm": {"mixtures": 4}}, TRAINING),
        ({"corpora": {"mine": {"held_out": 0.2}}}, LABELLING),
        ({"plp": {"normalise_variance": False}}, TRAINING | {"compute_features"}),
        ({"runs": {"renamed": {}}, "targets": {"all": {"runs": ["renamed"]}}}, {"write_report"}),
    ],
)
def test_a_setting_invalidates_only_what_depends_on_it(find_new_rules, overrides, expected):
    assert find_new_rules(**overrides) == expected


def test_audio_counts_by_its_contents(find_new_rules, tmp_path):
    shutil.copy(CLIPS[2], "corpus/speaker/0.opus")
    assert find_new_rules() == ALIGNMENT | {"prepare_data", "compute_features"}
    shutil.copy(CLIPS[0], "corpus/speaker/0.opus")
    assert find_new_rules() == set()
    (tmp_path / "corpus").rename("moved")
    assert find_new_rules(corpora={"mine": {"path": "moved"}}) == set()


def test_a_transcript_or_lexicon_keeps_the_features(find_new_rules, tmp_path):
    write_file(tmp_path / "lexicon", "hello HH EH1 L OW0\n")
    assert find_new_rules(lexicon="lexicon") == ALIGNMENT
    write_file(tmp_path / "corpus/speaker/0.txt", "goodbye")
    assert find_new_rules() == ALIGNMENT | {"prepare_data"}


def test_audio_outside_a_kaldi_directory_is_part_of_its_version(find_new_rules, tmp_path):
    write_file(tmp_path / "data/wav.scp", f"a {tmp_path}/corpus/speaker/0.opus\n")
    corpora = {"mine": {"format": "kaldi", "path": "data"}}
    old_artifacts = define_artifacts(corpora=corpora)
    assert define_artifacts(corpora=corpora) == old_artifacts
    shutil.copy(CLIPS[2], "corpus/speaker/0.opus")
    assert not define_artifacts(corpora=corpora).keys() & old_artifacts.keys()


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"gmm": {"mixture": 4}}, "Did you mean 'mixtures'"),
        ({"runs": {"x": {"decode": {"gramar_scale": 1}}}}, "Did you mean 'grammar_scale'"),
        ({"train": ["mime"]}, "Did you mean 'mine'"),
        ({"corpora": {"mine": {"format": "foldr"}}}, "Did you mean 'folder'"),
        ({"corpora": {"timit": {"options": {"parts": "all"}}}}, "Did you mean 'part'"),
        ({"gmm": {"mixtures": 0}}, "gmm.mixtures"),
    ],
)
def test_config_errors_are_explained(overrides, message):
    with pytest.raises(SpeakrateError, match=message):
        make_config(**overrides)


def test_every_rule_has_a_docstring_a_step_and_an_import_contract():
    text = "\n".join(path.read_text() for path in (ROOT / "steps/rules").glob("*.smk"))
    rules = dict(re.findall(r"(?ms)^rule (\w+):\n(.*?)(?=^\S|\Z)", text))
    contracts = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]
    (contract,) = (c for c in contracts["contracts"] if c["name"] == "No step imports another")
    for name, body in rules.items():
        assert body.lstrip().startswith('"""'), name
        if name in RULES:
            assert f'manifest="exp/{RULES[name].stage}/{{key}}/manifest.json"' in body
            assert f'"exp/log/{RULES[name].stage}/{{key}}.log"' in body
            assert f"-m steps.{name}" in body
            assert f"steps.{name}" in contract["modules"]
