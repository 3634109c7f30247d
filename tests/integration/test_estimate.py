"""What `speakrate estimate` and `speakrate.estimate` give."""

import json
import os
import pty
import shutil
import subprocess
import sys
import termios

import numpy as np
import pytest

import speakrate
from cli_runner import invoke_cli
from helpers import (
    CLIPS,
    RATE,
    ROOT,
    find_program,
    load_speech,
    make_silence,
    parse_rows,
    run_command,
    save_audio,
    write_file,
)
from speakrate.formats.textgrid import write_textgrid
from speakrate.segments import Segment

FIRST = load_speech(0)
SECOND = load_speech(1)
TURNS = [("ann", 0, 15), ("bob", 15, 30), ("ann", 30, 45)]


@pytest.fixture
def talk(tmp_path):
    parts = [
        np.concatenate([clip, make_silence(15)])[: 15 * RATE] for clip in (FIRST, SECOND, FIRST)
    ]
    return save_audio(tmp_path / "talk.wav", np.concatenate(parts))


def test_every_table_format_holds_the_python_results(tmp_path):
    expected = speakrate.estimate(CLIPS[:2])
    invoke_cli("estimate", *CLIPS[:2], "-o", tmp_path / "a.CSV", "--nuclei", tmp_path / "n.tsv")
    invoke_cli("estimate", *CLIPS[:2], "-o", tmp_path / "a.jsonl")
    for table in (
        parse_rows(invoke_cli("estimate", *CLIPS[:2]).stdout),
        parse_rows((tmp_path / "a.CSV").read_text(), ","),
        map(json.loads, (tmp_path / "a.jsonl").read_text().splitlines()),
        expected.to_dataframe().to_dict("records"),
    ):
        for row, result in zip(table, expected, strict=True):
            assert (row["file"], int(row["syllables"])) == (result.file, result.syllables)
            assert float(row["npvi_v"]) == pytest.approx(result.npvi_v, abs=1e-6)
    times = [float(row["time"]) for row in parse_rows((tmp_path / "n.tsv").read_text())]
    np.testing.assert_allclose(times, np.concatenate([row.nuclei for row in expected]), atol=1e-6)


def test_arrays_of_any_usual_shape_and_type():
    count = speakrate.estimate(FIRST, RATE)[0].syllables
    for samples in (
        (FIRST * 30000).astype(np.int16),
        np.stack([FIRST] * 2),
        FIRST[:, None].astype(float),
    ):
        assert [row.syllables for row in speakrate.estimate(samples, RATE)] == [count]
    with pytest.raises(speakrate.SpeakrateError, match="sample rate"):
        speakrate.estimate(FIRST)


def test_a_terminal_gets_a_readable_table_and_a_progress_bar():
    controller, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 200))
    command = [sys.executable, "-m", "speakrate", "estimate", *CLIPS[:2]]
    subprocess.run(command, stdout=terminal, stderr=terminal, check=True)
    screen = os.read(controller, 65536).decode()
    assert "0/2" in screen and "speech rate  trimmed rate" in screen and "\t" not in screen


def test_windows_cover_the_file(talk):
    (whole,) = speakrate.estimate(talk)
    windows = speakrate.estimate(talk, window=10)
    assert [(row.start, row.end) for row in windows] == [
        (0, 10),
        (10, 20),
        (20, 30),
        (30, 40),
        (40, 45),
    ]
    assert sum(row.syllables for row in windows) == whole.syllables
    assert [row.start for row in speakrate.estimate(talk, window=30, step=10)] == [0, 10, 20]


def make_rttm_arguments(talk):
    lines = [
        f"SPEAKER talk 1 {a} {b - a} <NA> <NA> {speaker} <NA> <NA>\n" for speaker, a, b in TURNS
    ]
    return [talk, "--intervals", write_file(talk.with_suffix(".rttm"), "".join(lines))]


def make_tier_arguments(talk):
    tiers = [
        (name, [Segment(a, b, "x") for speaker, a, b in TURNS if speaker == name])
        for name in ("ann", "bob")
    ]
    write_textgrid(talk.with_suffix(".TextGrid"), 45, tiers)
    return [talk, "--tier", "ann", "--tier", "bob"]


def make_label_arguments(talk):
    write_textgrid(
        talk.with_suffix(".TextGrid"), 45, [("who", [Segment(a, b, w) for w, a, b in TURNS])]
    )
    return [talk, "--tier", "who", "--labels-are-speakers"]


def make_segments_arguments(talk):
    write_file(
        talk.parent / "data/utt2spk", "".join(f"u{a} {speaker}\n" for speaker, a, _ in TURNS)
    )
    lines = "".join(f"u{a} talk {a} {b}\n" for _, a, b in TURNS)
    return [talk, "--intervals", write_file(talk.parent / "data/segments", lines)]


def make_data_directory_arguments(talk):
    make_segments_arguments(talk)
    return [write_file(talk.parent / "data/wav.scp", f"talk {talk}\n").parent]


@pytest.mark.parametrize(
    "make_arguments",
    [
        make_rttm_arguments,
        make_tier_arguments,
        make_label_arguments,
        make_segments_arguments,
        make_data_directory_arguments,
    ],
)
def test_intervals_and_totals_by_speaker(talk, make_arguments):
    nuclei = speakrate.estimate(talk)[0].nuclei
    counts = np.histogram(nuclei, [0, 15, 30, 45])[0].tolist()
    turns = sorted(
        parse_rows(invoke_cli("estimate", *make_arguments(talk)).stdout),
        key=lambda row: float(row["start"]),
    )
    assert [(r["speaker"], int(r["syllables"])) for r in turns] == list(
        zip(["ann", "bob", "ann"], counts, strict=True)
    )
    totals = parse_rows(invoke_cli("estimate", *make_arguments(talk), "--by-speaker").stdout)
    assert {row["speaker"]: float(row["speech_rate"]) for row in totals} == pytest.approx(
        {"ann": (counts[0] + counts[2]) / 30, "bob": counts[1] / 15}, abs=1e-6
    )


def test_intervals_that_do_not_fit_are_reported(talk):
    late_turns = write_file(talk.with_suffix(".rttm"), "SPEAKER talk 1 50 2 <NA> <NA> ann\n")
    assert "past its end" in speakrate.estimate(talk, intervals=late_turns)[0].status
    make_label_arguments(talk)
    assert "Did you mean 'who'" in speakrate.estimate(talk, tiers="whom")[0].status


def test_a_command_in_wav_scp_runs_only_when_asked(talk):
    write_file(talk.parent / "data/wav.scp", f"a touch {talk.parent}/ran; cat {talk} |\n")
    (refused,) = speakrate.estimate(talk.parent / "data")
    assert "--allow-commands" in refused.status and not (talk.parent / "ran").exists()
    (allowed,) = speakrate.estimate(talk.parent / "data", allow_commands=True)
    assert allowed.syllables == speakrate.estimate(talk)[0].syllables


def test_textgrids_neither_collide_nor_overwrite(tmp_path):
    paths = [
        save_audio(tmp_path / name, FIRST) for name in ("x/a.wav", "y/a.wav", "y/a.flac", "y/b.wav")
    ]
    invoke_cli("estimate", *paths, "--textgrid", out := tmp_path / "out")
    written = sorted(str(path.relative_to(out)) for path in out.rglob("*.TextGrid"))
    assert written == ["b.TextGrid", "x/a.TextGrid", "y/a_flac.TextGrid", "y/a_wav.TextGrid"]
    corrected = write_file(out / "b.TextGrid", "corrections")
    result = invoke_cli("estimate", *paths, "--textgrid", out)
    assert result.status == 1 and "--overwrite" in result.stderr
    assert corrected.read_text() == "corrections"
    invoke_cli("estimate", *paths, "--textgrid", out, "--overwrite")
    assert "nuclei" in corrected.read_text()


PRAAT_SCRIPT = """
Read from file: "{}"
points = Get number of points: 1
name$ = Get tier name: 2
pauses = Count intervals where: 3, "is equal to", "pause"
end = Get end time
writeInfoLine: points, " ", name$, " ", pauses, " ", fixed$(end, 3)
"""


def test_praat_opens_the_textgrids(talk):
    save_audio(talk.with_name("silent.wav"), make_silence(0.003))
    for row in parse_rows(invoke_cli("estimate", talk.parent, "--textgrid", talk.parent).stdout):
        script = write_file(
            talk.with_name("check.praat"), PRAAT_SCRIPT.format(row["file"][:-3] + "TextGrid")
        )
        output = run_command(
            find_program("praat"), "--run", "--no-pref-files", script
        ).stdout.split()
        assert output == [
            row["syllables"],
            "classes",
            row["pauses"],
            f"{float(row['duration']):.3f}",
        ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--model", "hybird"], "Did you mean 'hybrid'"),
        (["-o", "talk.wav"], "talk.wav"),
        (["-o", "a.xlsx"], ".tsv, .csv or .jsonl"),
        (["-o", "a.tsv", "--nuclei", "a.tsv"], "named twice"),
        (["--window", "0"], "window"),
        (["--min-pause", "nan"], "minimum pause"),
    ],
)
def test_invalid_arguments_modify_no_file(talk, monkeypatch, arguments, message):
    monkeypatch.chdir(talk.parent)
    before = talk.read_bytes()
    result = invoke_cli("estimate", "talk.wav", *arguments)
    assert result.status == 1 and message in result.stderr
    assert list(talk.parent.iterdir()) == [talk] and talk.read_bytes() == before


@pytest.mark.parametrize("name", ["gmm", "hybrid"])
def test_a_damaged_or_newer_model_is_refused_by_name(tmp_path, name):
    for index, file in enumerate((ROOT / "src/speakrate/models" / name).iterdir()):
        copy = shutil.copytree(file.parent, tmp_path / f"copy{index}")
        (copy / file.name).write_bytes(file.read_bytes()[: file.stat().st_size // 2])
        with pytest.raises(speakrate.SpeakrateError, match=copy.name):
            speakrate.estimate(FIRST, RATE, model=copy)
    write_file(copy / "model.json", '{"format": 999}')
    with pytest.raises(speakrate.SpeakrateError, match="Upgrade"):
        speakrate.estimate(FIRST, RATE, model=copy)


def test_a_diarizers_names_are_pooled_only_within_a_file(talk):
    shutil.copy(talk, talk.with_name("other.wav"))
    lines = "".join(f"SPEAKER {name} 1 0 15 <NA> <NA> SPEAKER_00\n" for name in ("talk", "other"))
    rows = speakrate.estimate(talk.parent, intervals=write_file(talk.with_suffix(".rttm"), lines))
    assert [(row.file, row.duration) for row in rows.by_speaker()] == [
        (row.file, 15) for row in rows
    ]
    assert [row.duration for row in rows.by_speaker(across_files=True)] == [30]
