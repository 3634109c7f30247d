"""`--manifest`, Parquet output and standard input."""

import csv
import gzip
import io
import json
import shutil
import tarfile
import tracemalloc

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import soundfile

import speakrate
from cli_runner import invoke_cli
from helpers import RATE, ROOT, SAMPLE, load_speech, parse_rows, save_audio, write_file
from speakrate.estimation import batch
from speakrate.estimation.inputs import find_sources
from speakrate.estimation.options import Options

FIXTURES = ROOT / "tests/manifest_fixtures"
FIXTURE_CLIPS = [SAMPLE / f"test/allison/{name}.opus" for name in ("vm-helpexit", "vm-whichbox")]
FIRST = load_speech(0)
SECOND = load_speech(1)


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_audio(tmp_path / "data/first.wav", FIRST, subtype="FLOAT")
    save_audio(tmp_path / "data/second.wav", SECOND, subtype="FLOAT")
    return tmp_path


def count_syllables(samples, sample_rate=RATE):
    return sum(row.syllables for row in speakrate.estimate(samples, sample_rate))


def write_json_lines(path, items):
    return write_file(path, "".join(json.dumps(item) + "\n" for item in items))


def estimate_manifest(manifest, output, *arguments):
    invoke_cli("estimate", "--manifest", manifest, "-o", output, "-j1", *arguments)
    if output.suffix == ".parquet":
        return pq.read_table(output).to_pylist()
    return [json.loads(line) for line in output.read_text().splitlines()]


@pytest.fixture
def output(workspace):
    return workspace / "out.jsonl"


@pytest.mark.parametrize(
    "name", ["hugging_face.parquet", "webdataset.tar.gz", "lhotse_recordings.jsonl.gz"]
)
def test_files_of_the_real_libraries_give_the_results_of_their_audio(name, output, monkeypatch):
    monkeypatch.chdir(ROOT)
    rows = estimate_manifest(FIXTURES / name, output)
    expected = speakrate.estimate(FIXTURE_CLIPS, jobs=1)
    assert [row["syllables"] for row in rows] == [row.syllables for row in expected]
    rates = [row.articulation_rate for row in expected]
    assert [row["articulation_rate"] for row in rows] == pytest.approx(rates, abs=1e-6)


def test_parquet_fields_keep_their_values_and_types(workspace):
    manifest = FIXTURES / "hugging_face.parquet"
    rows = estimate_manifest(manifest, workspace / "out.parquet")
    for row, item in zip(rows, pq.read_table(manifest).to_pylist(), strict=True):
        del item["audio"]["bytes"]
        assert {name: row[name] for name in item} == item
    assert rows[0]["speakrate_duration"] == soundfile.info(FIXTURE_CLIPS[0]).duration
    schema = pq.read_schema(workspace / "out.parquet")
    assert schema.field("words").type == pa.list_(pa.string())
    assert schema.field("channel").type == pa.int64()


def test_webdataset_members_become_fields(output):
    row = estimate_manifest(FIXTURES / "webdataset.tar.gz", output)[1]
    expected = {"__key__": "part.1/vm-whichbox", "txt": "text 1", "cls": 1, "status": "reviewed"}
    assert {name: row[name] for name in expected} == expected
    assert row["speakrate_status"] == "ok"


def test_lhotse_cuts(output, monkeypatch):
    monkeypatch.chdir(ROOT)
    whole, span, faster, padded = estimate_manifest(FIXTURES / "lhotse_cuts.jsonl.gz", output)
    first, second = (soundfile.read(clip, dtype="float32")[0] for clip in FIXTURE_CLIPS)
    assert whole["syllables"] == count_syllables(first)
    assert span["syllables"] == count_syllables(second[RATE // 2 : 2 * RATE])
    assert faster["syllables"] == count_syllables(first, round(1.1 * RATE))
    for row in (whole, span, faster):
        assert row["speakrate_duration"] == pytest.approx(row["duration"], abs=1e-3)
    assert "MixedCut" in padded["status"] and len(padded["tracks"]) == 2


def make_lhotse_recording(*sources):
    keys = ("type", "channels", "source")
    return {"id": "a", "sources": [dict(zip(keys, source, strict=True)) for source in sources]}


def test_lhotse_channels_and_a_call_as_one_row(workspace, output):
    call = np.zeros((len(FIRST) + len(SECOND), 2), np.float32)
    call[: len(FIRST), 0] = FIRST
    call[len(FIRST) :, 1] = SECOND
    for name, samples in (("call", call), ("left", call[:, 0]), ("right", call[:, 1])):
        save_audio(workspace / f"{name}.wav", samples, subtype="FLOAT")
    stereo = make_lhotse_recording(("file", [0, 1], "call.wav"))
    split = make_lhotse_recording(("file", [0], "left.wav"), ("file", [1], "right.wav"))
    cuts = [
        {"id": "c", "type": "MonoCut", "start": 0, "channel": 1, "recording": recording}
        for recording in (stereo, split)
    ]
    manifest = write_json_lines(workspace / "m.jsonl", [stereo, split, *cuts])
    counts = [row["syllables"] for row in estimate_manifest(manifest, output)]
    assert counts == 2 * [count_syllables(call)] + 2 * [count_syllables(call[:, 1])]


def test_nemo_spans_and_fields(workspace, output):
    seconds = len(FIRST) / RATE
    items = [
        {
            "audio_filepath": "first.wav",
            "duration": round(seconds - 0.006, 2),
            "score": 0.123456789,
        },
        {"audio_filepath": "first.wav", "offset": 1, "duration": 1.5, "syllables": "mine"},
        {"audio_filepath": "first.wav", "duration": 2},
        {"audio_filepath": "first.wav", "duration": 99, "text": "=1+1"},
    ]
    rows = estimate_manifest(write_json_lines(workspace / "data/m.json", items), output)
    spans = [FIRST, FIRST[RATE : 5 * RATE // 2], FIRST[: 2 * RATE], FIRST]
    for row, item, samples in zip(rows, items, spans, strict=True):
        assert {name: row[name] for name in item} == item
        assert ("offset" in row) == ("offset" in item)
        assert row["speakrate_duration"] == pytest.approx(len(samples) / RATE, abs=1e-6)
        assert row["speakrate_syllables"] == count_syllables(samples)


def test_each_invalid_item_has_its_row_and_commands_need_permission(workspace, output):
    lines_and_statuses = [
        ({"audio_filepath": "data/first.wav"}, "ok"),
        ({"audio_filepath": "absent.wav"}, "No such file"),
        ({"audio_filepath": "data/first.wav", "offset": 500}, "past the end"),
        ({"audio_filepath": "data/first.wav", "offset": "soon"}, "field 'offset'"),
        ({"audio_filepath": "file:///data/first.wav"}, "URLs are not opened"),
        (make_lhotse_recording(("url", [0], "file:///a.wav")), "URLs are not opened"),
        ({"text": "no path"}, "no field gives an audio path"),
        ([1], "not a JSON object"),
        (make_lhotse_recording(("command", [0], "touch ran; cat data/first.wav")), "--allow-comm"),
    ]
    manifest = write_json_lines(workspace / "m.jsonl", [line for line, _ in lines_and_statuses])
    rows = estimate_manifest(manifest, output)
    for row, (_, status) in zip(rows, lines_and_statuses, strict=True):
        assert status in row["status"]
    assert not (workspace / "ran").exists()
    allowed = estimate_manifest(manifest, output, "--allow-commands")[-1]
    assert allowed["syllables"] == rows[0]["syllables"]


@pytest.mark.parametrize(
    ("name", "text", "note"),
    [
        ("m.csv", 'path,note\nfirst.wav,"a,\nb"\nsecond.wav,-1.5\n', "a,\nb"),
        ("m.csv", "\ufeffTitle\r\n\r\nFile Name;note\r\nfirst.wav;a\r\n;\r\nsecond.wav;-1.5", "a"),
        ("m.tsv", 'path\tnote\nfirst.wav\t"a ""b"""\nsecond.wav\t-1.5\n', 'a "b"'),
        ("m.tsv.gz", 'path\tnote\nfirst.wav\t"unpaired\nsecond.wav\t-1.5\n', '"unpaired'),
    ],
)
def test_tables(workspace, name, text, note):
    manifest = workspace / "data" / name
    manifest.write_bytes(gzip.compress(text.encode()) if ".gz" in name else text.encode())
    rows = parse_rows(invoke_cli("estimate", "--manifest", manifest, "-j1").stdout)
    assert [(row["note"], int(row["syllables"])) for row in rows] == [
        (note, count_syllables(FIRST)),
        ("-1.5", count_syllables(SECOND)),
    ]


def test_the_other_outputs_work_for_a_manifest(workspace, output):
    text = "file,start,end,speaker\nfirst.wav,0,1.5,ann\nfirst.wav,1.5,3,ann\nsecond.wav,,,bob\n"
    manifest = write_file(workspace / "data/m.csv", text)
    options = ["--nuclei", "nuclei.tsv", "--textgrid", "grids", "--report", "check.html"]
    counts = [row["syllables"] for row in estimate_manifest(manifest, output, *options)]
    numbers = [int(row["item"]) for row in parse_rows((workspace / "nuclei.tsv").read_text())]
    assert np.bincount(numbers)[1:].tolist() == counts
    names = sorted(path.stem for path in workspace.glob("grids/*"))
    assert names == ["first_0ms", "first_1500ms", "second"]
    pooled = estimate_manifest(manifest, output, "--by-speaker", "--corrections", "grids")
    assert [(row["speaker"], row["syllables"], row["marks"]) for row in pooled] == [
        ("ann", counts[0] + counts[1], "unedited"),
        ("bob", counts[2], "unedited"),
    ]


def test_unusable_manifests_are_refused_by_name(workspace):
    shard = gzip.decompress((FIXTURES / "webdataset.tar.gz").read_bytes())
    with tarfile.open(fileobj=io.BytesIO(shard)) as archive:
        header_offset = archive.getmembers()[4].offset
    cases = {
        "cut_in_data.tar": (shard[: header_offset - 5000], "truncated"),
        "cut_at_header.tar": (shard[:header_offset], "truncated"),
        "cut.parquet": ((FIXTURES / "hugging_face.parquet").read_bytes()[:-9], "as Parquet"),
        "cut.jsonl.gz": ((FIXTURES / "lhotse_cuts.jsonl.gz").read_bytes()[:-9], "gzip"),
        "s.jsonl": ((FIXTURES / "lhotse_supervisions.jsonl").read_bytes(), "manifest of cuts"),
        "array.json": (b'[{"path": "a.wav"}]', "one on each line"),
        "empty.jsonl": (b"", "no items"),
        "other.csv": (b"a,b\n1,2\n", "column of audio paths"),
        "twice.csv": (b"path,a,a\nx,1,2\n", "2 columns are named 'a'"),
        "book.xlsx": (b"PK", "unknown manifest format"),
    }
    for name, (content, message) in cases.items():
        (workspace / name).write_bytes(content)
        result = invoke_cli("estimate", "--manifest", name, "-o", "out.tsv")
        assert result.status == 1 and name in result.stderr and message in result.stderr
    assert not list(workspace.glob("*out.tsv*"))
    assert "--manifest" in invoke_cli("estimate", "cut.parquet").stderr
    manifest = write_file(workspace / "m.csv", "path\ndata/first.wav\n")
    assert (
        "replace the input" in invoke_cli("estimate", "--manifest", manifest, "-o", "m.csv").stderr
    )


def test_several_shards_are_one_table_and_a_batch_resumes(workspace, monkeypatch):
    for index in range(3):
        shutil.copy(FIXTURES / "webdataset.tar.gz", workspace / f"data/{index}.tar.gz")
    expected = invoke_cli("estimate", "--manifest", "data", "-j2").stdout
    assert len(parse_rows(expected)) == 6
    analysed = []
    analyse_source = batch.analyse_source

    def interrupt_once(source, *arguments):
        analysed.append(source.name)
        if len(analysed) == 2:
            raise KeyboardInterrupt
        return analyse_source(source, *arguments)

    monkeypatch.setattr(batch, "analyse_source", interrupt_once)
    shards = [f"data/{index}.tar.gz" for index in range(3)]
    arguments = ["estimate", "--manifest", *shards, "-j1", "-o", "out.tsv"]
    assert invoke_cli(*arguments).status == 1
    assert invoke_cli(*arguments).status == 0
    assert analysed.count(analysed[0]) == 1
    assert (workspace / "out.tsv").read_text() == expected


def test_memory_does_not_grow_with_the_item_count(workspace, monkeypatch):
    result = batch.analyse_source(find_sources(["data/first.wav"])[0], Options())
    monkeypatch.setattr(batch, "analyse_source", lambda *_: result)  # Tracing the model is slow.
    peaks = []
    for item_count in (2, 20, 220):
        with (workspace / "m.csv").open("w", newline="") as file:
            rows = ((f"{index}.wav", "x" * 10_000) for index in range(item_count))
            csv.writer(file).writerows([("path", "text"), *rows])
        tracemalloc.start()
        assert invoke_cli("estimate", "--manifest", "m.csv", "-o", "out.csv", "-j1").status == 0
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < peaks[1] + 500_000  # The fields alone would take 2 MB more.


@pytest.mark.parametrize("others", [[], ["data/second.wav"]])
def test_standard_input(workspace, others):
    data = (workspace / "data/first.wav").read_bytes()
    rows = parse_rows(invoke_cli("estimate", "-", *others, "-j2", stdin=data).stdout)
    assert (rows[0]["file"], int(rows[0]["syllables"])) == ("stdin", count_syllables(FIRST))
    assert len(rows) == 1 + len(others)


def test_spawned_workers_as_on_macos_and_windows(workspace, output, monkeypatch):
    manifest = FIXTURES / "hugging_face.parquet"
    expected = estimate_manifest(manifest, output)
    monkeypatch.setattr("speakrate.parallel._START_METHOD", "spawn")
    options = ["-j2", "--textgrid", "grids", "--report", "check.html"]
    assert estimate_manifest(manifest, workspace / "spawned.jsonl", *options) == expected
    assert len(list(workspace.glob("grids/*.TextGrid"))) == 2
