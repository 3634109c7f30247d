"""The recipe's targets, run as users run them, on a corpus of a few sentences."""

import functools
import hashlib
import http.server
import json
import re
import shutil
import threading

import pytest

import speakrate
from golden import check_golden_outputs
from helpers import CLIPS, ROOT, SAMPLE, load_speech, parse_rows, save_audio, write_file
from recipe_runner import copy_trained_recipe


@pytest.fixture
def recipe(tmp_path_factory):
    return copy_trained_recipe(tmp_path_factory)


def test_the_default_target_gives_its_golden_outputs(recipe):
    check_golden_outputs("gmm_system", recipe.directory, "results/all")


def test_it_scores_what_estimate_runs(recipe):
    model = recipe.directory / "results/models/broadclass"
    scale = json.loads((model / "model.json").read_text())["grammar_scale"]
    scores = parse_rows(recipe.read_result("scores/broadclass/check/utterances.tsv"))
    estimates = speakrate.estimate(SAMPLE / "train/cards", model=model, keep_background=True)
    detected_counts = [int(row["detected"]) for row in scores if float(row["scale"]) == scale]
    assert detected_counts == [estimate.syllables for estimate in estimates]
    assert float(parse_rows(recipe.read_result())[0]["total_error"]) < 70


def test_unusable_utterances_are_listed_and_tuning_speakers_are_held_out(recipe):
    failures = parse_rows(recipe.read_result("alignments/broadclass/mine/failed.tsv"))
    assert failures == [{"utt": "allison-mute", "reason": "the audio is silent"}]
    for path in recipe.directory.glob("exp/prepare/mine-*/skipped"):
        assert re.fullmatch(r"allison-empty .*empty.*\n", path.read_text())
    (labels,) = recipe.directory.glob("exp/labels/mine-*")
    speakers = [
        {key.split("-")[0] for key in (labels / split).read_text().split()}
        for split in ("train", "held_out")
    ]
    assert speakers == [{"allison"}, {"librivox"}]


def test_results_link_lattices_and_a_log_of_every_job(recipe):
    assert (recipe.directory / "results/lattices/broadclass/check/lattices.ark").exists()
    logs = list(recipe.directory.glob("results/logs/*/*.log"))
    assert len(logs) == len(recipe.list_manifests())
    for log in logs:
        command, *_, summary = log.read_text().splitlines()
        assert f"-m steps.{log.name.partition('.')[0]} --" in command
        assert "finished in" in summary
    assert "16 of 16 utterances" in recipe.read_result("logs/broadclass/align_transcripts.mine.log")


def test_a_sweep_replaces_no_model_and_reports_its_utterance_counts(recipe):
    write_file(recipe.directory / "train/librivox/0880.txt", "he was not an ill dispozed young man")
    model = (recipe.directory / "results/models/broadclass").resolve()
    stages = recipe("sweep", decode={"sweep": [9, 11]})
    assert "features" not in stages, "only a transcript changed"
    assert "model" not in stages
    assert (recipe.directory / "results/models/broadclass").resolve() == model
    assert "4 scored, and 1 left out for having no reference" in recipe.stdout
    assert "under 30 utterances is unreliable" in recipe.stdout


def test_switchboard_is_replaced_by_the_sample_under_its_own_name(recipe):
    targets = {"score_switchboard": {"runs": ["mrate"], "otherwise": ["check"]}}
    recipe("score_switchboard", targets=targets)
    rows = parse_rows(recipe.read_result("score_switchboard/results.tsv"))
    assert {row["corpus"] for row in rows} == {"check"}
    assert "corpora.switchboard.path" in recipe.stdout


def test_the_papers_tables_give_their_golden_outputs(recipe):
    directory = recipe.directory
    for name, language, accent in (("FMA00013", "MA", 3), ("FGE00001", "GE", 1)):
        save_audio(directory / f"fae/speech/{language}/{name}.wav", load_speech(accent)[::2], 8000)
    transcripts = "file\ttext\taccent\nFMA00013\tgood day\t3\nFGE00001\thello\t1\n"
    write_file(directory / "fae/transcripts.tsv", transcripts)
    for name, end_sample in (("sa1", 60000), ("si9", 60000), ("si10", 600000)):
        save_audio(directory / f"ldc/test/dr1/faks0/{name}.wav", load_speech())
        write_file(directory / f"ldc/test/dr1/faks0/{name}.phn", f"0 1 ax\n1 {end_sample} s\n")
    save_audio(directory / "icsi/wav/sw2073B-ws97-i-0025.wav", load_speech()[::2], 8000)
    write_file(directory / "icsi/syl/sw2073B-ws97-i-0025.syl", "#\n1 121 h#\n2 121 n ow\n")
    paths = {"cslu": "fae", "timit": "ldc", "timit-all": "ldc", "switchboard": "icsi"}
    recipe(
        *("score_accented", "score_timit", "score_switchboard"),
        corpora={name: {"path": path} for name, path in paths.items()},
        targets={"score_timit": {"runs": ["broadclass"]}, "score_switchboard": {"runs": ["mrate"]}},
    )
    text = " ".join(recipe.stdout.split())
    assert "| Mandarin | broadclass | 1 |" in text
    assert "| 3 | broadclass | 1 |" in text
    timit_report = " ".join(recipe.read_result("score_timit/results.md").split())
    assert "not the paper's test set" in timit_report
    assert "Utterances: 1." in timit_report
    assert "Left out for unusable audio or labels: 1." in timit_report
    assert "| ax | 2 | 2 (1.00) | 0 (0.00) |" in timit_report, "Table III has the SA sentences too"
    (row,) = parse_rows(recipe.read_result("scores/mrate/switchboard/utterances.tsv"))
    assert row["reference"] == "1"
    check_golden_outputs("baseline", directory, "results/scores/mrate/switchboard")


def test_comparing_runs_with_a_users_own_class_table(recipe):
    table = (ROOT / "config/classes/broad.yaml").read_text().replace("N: M N NG\n  G:", "R: M N NG")
    write_file(recipe.directory / "six.yaml", table)
    stages = recipe(
        "compare",
        runs={"six": {"classes": "six.yaml", "decode": {"write_slf": True}}},
        targets={"compare": {"runs": ["broadclass", "six"], "corpora": ["check"]}},
    )
    assert not stages & {"align", "features", "network"}
    page = recipe.read_result("compare/results.html")
    for text in ("minus broadclass", "Published: Table II", "Sweep", "Training", "<td>six</td>"):
        assert text in page
    assert "http" not in page.replace("http-equiv", "").partition("base64")[0]
    assert list(recipe.directory.glob("results/lattices/six/check/*.slf"))


def test_imported_alignments_give_their_golden_outputs(recipe):
    lines = ["agent 1 0 0.5 SIL", "agent 1 0.5 0.25 XX", "agent 1 0.75 0.25 AH1"]
    write_file(recipe.directory / "own.ctm", "\n".join(lines).replace("agent", CLIPS[0].stem))
    stages = recipe("train_broadclass", check=False, corpora={"mine": {"alignments": "own.ctm"}})
    assert stages == {"align"}
    assert re.search("'?XX'? .*no class|no class.*XX", recipe.output)
    (directory,) = recipe.directory.glob("exp/align/mine+imported-*")
    check_golden_outputs("import", recipe.directory, directory, ["import_alignments"])


def test_the_hybrid_gives_its_golden_outputs_and_joins_the_comparison(recipe):
    pytest.importorskip("torch")
    network = {"steps": 30, "finishing_steps": 4, "batch": 4, "channels": 24, "realign": [20, 900]}
    overrides = {
        "network": network,
        "corpora": {"synthetic-sounds": {"options": {"minutes": 0.3}}},
        "targets": {"compare": {"runs": ["broadclass"], "corpora": ["check"]}},
    }
    assert "network" in recipe("train_hybrid", "--cores", "1", **overrides)
    log = recipe.read_result("logs/hybrid/train_network.hybrid.log")
    assert re.findall(r"step (\d+): labels realigned", log) == ["20", "30"]
    assert re.findall(r"step (\d+): class loss", log) == ["20", "30", "4"]
    recipe("compare", **overrides)
    model = recipe.directory / "results/models/hybrid"
    estimates = speakrate.estimate(SAMPLE / "train/cards", model=model, keep_background=True)
    scores = parse_rows(recipe.read_result("scores/hybrid/check/utterances.tsv"))
    assert [int(row["detected"]) for row in scores] == [row.syllables for row in estimates]
    rules = ["compute_features", "train_network"]
    check_golden_outputs("network", recipe.directory, model, rules)


def test_a_download_gives_its_golden_outputs(recipe, tmp_path, monkeypatch):
    save_audio(tmp_path / "LibriSpeech/dev/1/2/1-2-0000.flac", load_speech())
    write_file(tmp_path / "LibriSpeech/dev/1/2/1-2.trans.txt", "1-2-0000 THE CONFERENCE")
    archive = tmp_path / shutil.make_archive(
        str(tmp_path / "dev"), "gztar", tmp_path, "LibriSpeech"
    )
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        download = {
            "url": f"http://127.0.0.1:{server.server_port}/dev.tar.gz",
            "md5": hashlib.md5(archive.read_bytes()).hexdigest(),
        }
        corpus = {"format": "librispeech", "options": {"subset": "dev"}, "download": download}
        stages = recipe(corpora={"libri": corpus}, targets={"all": {"corpora": ["libri"]}})
        server.shutdown()
    assert "download" in stages
    assert parse_rows(recipe.read_result())[0]["corpus"] == "libri"
    (directory,) = recipe.directory.glob("exp/download/*")
    check_golden_outputs("download", recipe.directory, directory)
