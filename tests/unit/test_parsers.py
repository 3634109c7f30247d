"""Every parser, on valid files, on mutated files and on false sizes."""

import io
import json
import shutil
import struct
import sys
import tarfile
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from helpers import ROOT, make_silence, run_command, save_audio, write_file
from speakrate.asr.lexicon import read_lexicon
from speakrate.audio.recording import Channel
from speakrate.detectors.store import load_model
from speakrate.errors import SpeakrateError
from speakrate.formats import intervals
from speakrate.formats.alignments import read_alignment_file
from speakrate.formats.datadir import Utterance, read_datadir, read_table, write_datadir
from speakrate.formats.htk_features import HtkFeatures, read_htk_features, write_htk_features
from speakrate.formats.kaldi_archive import read_archive, write_archive
from speakrate.formats.table_writer import write_tsv
from speakrate.formats.tables import read_rows
from speakrate.formats.textgrid import read_interval_tiers, write_textgrid
from speakrate.formats.turn_tables import read_turn_table
from speakrate.formats.xlabel import read_xlabel
from speakrate.hmm.bigram import read_arpa, write_arpa
from speakrate.hmm.classes import read_class_table
from speakrate.measures.durations import DurationModel
from speakrate.segments import Segment

STORED_MODELS = ROOT / "tests/fixtures/format-1"
CLASSES = json.loads((STORED_MODELS / "hybrid/model.json").read_text())["classes"]["names"]
GRID = b"""File type = "ooTextFile"\nObject class = "TextGrid"\n\n0\n1\n<exists>\n1
"IntervalTier"\n"phones"\n0\n1\n2\n0\n0.5\n"AA1"\n0.5\n1\n""\n"""
MATRIX = b"a \0BFM " + struct.pack("<bibi2f", 4, 1, 4, 2, 1, 2)
COMPRESSED = b"b \0BCM " + struct.pack("<ffii4H2B", 0, 1, 2, 1, 0, 1, 2, 3, 0, 9)
VECTOR = b"c \0B" + struct.pack("<bibi", 4, 1, 4, 7)


def load_model_with(path):
    for file in (STORED_MODELS / "hybrid").iterdir():
        if file.name != path.name:
            shutil.copy(file, path.parent)
    return load_model(path.parent).detect(Channel.from_array(np.sin(np.arange(4000) ** 1.5), 16000))


def read_datadir_with(path):
    for name, text in (("wav.scp", "r a.wav"), ("segments", "u r 0 1"), ("utt2spk", "u s")):
        if name != path.name:
            write_file(path.with_name(name), text)
    return read_datadir(path.parent)


PARSERS = {
    "a.ctm": (read_alignment_file, b";; note\na 1 0 0.5 AA1_B\na 1 0.5 0.25 T_E 0.9\n"),
    "a.mlf": (read_alignment_file, b'#!MLF!#\n"*/a.lab"\n0 100000 aa -1.5 AH\n.\n'),
    "a.TextGrid": (read_alignment_file, GRID),
    "a.syl": (read_xlabel, b"title\n#\n0.1 121 a\n0.3 121 b c\n"),
    "text": (read_table, b"a one two\nb three\n"),
    "lexicon": (read_lexicon, b"tomato T AH0 M EY1 T OW2\ntomato(2) T AH0 M AA1 T OW2\n"),
    "a.yaml": (read_class_table, b"vowels: V\npause: P\nclasses: {V: AA, P: SIL}\n"),
    "a.htk": (read_htk_features, struct.pack(">iihH2f", 2, 100000, 4, 9, 1, 2)),
    "a.rttm": (intervals.read_rttm, b"SPEAKER a 1 0.5 1 <NA> <NA> s <NA> <NA>\n"),
    "turns": (intervals.read_kaldi_segments, b"u r 0 1\nv r 1 -1\n"),
    "a.csv": (read_turn_table, b'speaker,start,end\n"A",0,1\n'),
    "a.ark": (lambda path: list(read_archive(path)), MATRIX + COMPRESSED + VECTOR),
    "a.arpa": (
        lambda path: read_arpa(path, CLASSES),
        (STORED_MODELS / "hybrid/bigram.arpa").read_bytes(),
    ),
    "a.json": (DurationModel.load, b'{"format": 1, "counts": {"AA1": [0, 2, 1]}}'),
    "model.json": (load_model_with, (STORED_MODELS / "hybrid/model.json").read_bytes()),
    "network.npz": (load_model_with, (STORED_MODELS / "hybrid/network.npz").read_bytes()),
    "segments": (read_datadir_with, b"u r 0 1.5\n"),
    "utt2dur": (read_datadir_with, b"u 1.5\n"),
}
MUTATIONS = [
    b"",
    b"\n",
    b" ",
    b"\t",
    b"-",
    b"0",
    b"9" * 9,
    b"1e999",
    b"nan",
    b'"',
    b"[",
    b"\0",
    b"\xff",
]


@pytest.mark.parametrize("name", PARSERS)
def test_mutated_files_raise_only_speakrate_errors(tmp_path, name):
    parse, valid = PARSERS[name]
    random = np.random.default_rng(0)
    error_count = 0
    path = tmp_path / name
    path.write_bytes(valid)
    parse(path)
    for _ in range(400):
        data = bytearray(valid)
        for _ in range(random.integers(1, 3)):
            offset = random.integers(len(data) + 1)
            mutation = (
                MUTATIONS[random.integers(len(MUTATIONS))]
                if random.random() < 0.8
                else random.bytes(2)
            )
            data[offset : offset + random.choice([0, 0, 1, 1, 4, 999])] = mutation
        path.write_bytes(data)
        try:
            parse(path)
        except SpeakrateError as error:
            assert str(tmp_path) in str(error), "the message names the file"
            error_count += 1
    assert error_count


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    return tmp_path_factory.mktemp("written")


NAMES = st.text("abZé_19", min_size=1, max_size=4)
WORDS = st.lists(NAMES, min_size=1, max_size=3).map(" ".join)
TURNS = st.lists(st.tuples(st.integers(0, 999), st.integers(1, 99), NAMES), min_size=1, max_size=5)
MATRICES = arrays(
    np.float32, st.tuples(st.integers(1, 5), st.integers(1, 5)), elements=st.floats(-9, 9, width=32)
)


@given(MATRICES)
def test_matrices_round_trip_through_kaldi_and_htk_files(directory, matrix):
    write_archive(directory / "a", [("m", matrix), ("v", matrix[0].astype(np.int32))])
    actual = dict(read_archive(directory / "a.ark"))
    assert (actual["m"] == matrix).all() and (actual["v"] == matrix[0].astype(int)).all()
    write_htk_features(directory / "a.htk", HtkFeatures(matrix))
    assert (read_htk_features(directory / "a.htk").values == matrix).all()


@given(TURNS)
def test_turns_round_trip_through_each_format(directory, turns):
    turns = sorted((start / 8, (start + length) / 8, speaker) for start, length, speaker in turns)
    rttm = "".join(f"SPEAKER r 1 {a} {b - a} <NA> <NA> {speaker}\n" for a, b, speaker in turns)
    write_file(directory / "utt2spk", "".join(f"u{n} {turn[2]}\n" for n, turn in enumerate(turns)))
    segments = "".join(f"u{n} r {a} {b}\n" for n, (a, b, _) in enumerate(turns))
    table = "start;end;speaker\n" + "".join(f"{a};{b};{speaker}\n" for a, b, speaker in turns)
    for actual in (
        intervals.read_rttm(write_file(directory / "a.rttm", rttm))["r"],
        intervals.read_kaldi_segments(write_file(directory / "segments", segments))["r"],
        read_turn_table(write_file(directory / "a.csv", table)),
    ):
        assert sorted(interval[:3] for interval in actual) == turns


@given(TURNS)
def test_labels_round_trip_through_textgrids_and_xlabel(directory, turns):
    ends = (np.cumsum([length for _, length, _ in turns]) / 8).tolist()
    labels = [Segment(a, b, t[2]) for a, b, t in zip([0, *ends], ends, turns, strict=False)]
    write_textgrid(directory / "a.TextGrid", ends[-1], [("tier", labels)])
    assert read_interval_tiers(directory / "a.TextGrid") == [("tier", labels)]
    lines = "".join(f"{end} 121 {label}\n" for _, end, label in labels)
    assert read_xlabel(write_file(directory / "a.syl", f"#\n{lines}")) == labels


@given(st.dictionaries(NAMES, WORDS, min_size=1))
def test_text_round_trips_through_data_directories_and_tables(directory, texts):
    write_datadir(directory / "d", [Utterance(key, "s", "a b.wav", texts[key]) for key in texts])
    assert {u.id: u.text for u in read_datadir(directory / "d")} == texts
    rows = [{"file": key, "text": f'"{text}",\t;x'} for key, text in texts.items()]
    write_tsv(directory / "t.tsv", ["file", "text"], rows)
    assert read_rows(directory / "t.tsv", ["file", "text"]) == rows


@given(st.integers(0, 999))
def test_a_bigram_and_histograms_round_trip(directory, seed):
    random = np.random.default_rng(seed)
    bigram = np.log(random.dirichlet(np.ones(len(CLASSES) + 1), len(CLASSES) + 1))
    write_arpa(directory / "a.arpa", bigram, CLASSES)
    np.testing.assert_allclose(
        read_arpa(directory / "a.arpa", CLASSES)[:-1], bigram[:-1], atol=1e-4
    )
    counts = {"AA1": random.integers(1, 9, random.integers(1, 99)).tolist()}
    DurationModel(counts).save(directory / "d.json")
    assert DurationModel.load(directory / "d.json").counts == counts


@given(
    st.dictionaries(
        st.text("abc", min_size=1), st.lists(st.sampled_from(["AH0", "T"]), min_size=1), min_size=1
    )
)
def test_a_lexicon_round_trips(directory, words):
    lines = "".join(f"{word.upper()}  {' '.join(phones)}\n" for word, phones in words.items())
    actual = read_lexicon(write_file(directory / "lexicon", lines))
    assert {word: list(own) for word, (own,) in actual.items()} == words


MEMORY_LIMIT_SCRIPT = """
import resource, sys
from pathlib import Path
resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
from speakrate.audio.files import open_recording
from speakrate.audio.recording import Channel
from speakrate.detectors.store import load_model
from speakrate.errors import SpeakrateError
from speakrate.formats.alignments import read_alignment_file
from speakrate.formats.htk_features import read_htk_features
from speakrate.formats.kaldi_archive import read_archive
from speakrate.hmm.classes import read_class_table
from speakrate.corpus.download import extract_archive

READERS = {
    ".ark": lambda path: list(read_archive(path)),
    ".htk": read_htk_features,
    ".TextGrid": read_alignment_file,
    ".yaml": read_class_table,
    ".model": load_model,
    ".tar": lambda path: extract_archive(path, path.parent.parent / "unpacked", str(path)),
}
for path in sorted(Path(sys.argv[1]).iterdir()):
    try:
        READERS.get(path.suffix, lambda path: open_recording(path).duration)(path)
        sys.exit(f"{path} was accepted")
    except SpeakrateError as error:
        assert path.name in str(error), error
        print(path.name)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce the limit")
def test_small_files_that_state_huge_sizes_are_refused_under_a_memory_limit(tmp_path, monkeypatch):
    directory = tmp_path / "in"
    huge = 2**31 - 1
    wav, flac = (
        save_audio(directory / f"a.{kind}", make_silence(0.1)).read_bytes()
        for kind in ("wav", "flac")
    )
    sphere = save_audio(directory / "a.sph", make_silence(0.1), format="NIST").read_bytes()
    files = {
        "matrix.ark": b"a \0BFM " + struct.pack("<bibi", 4, huge, 4, huge),
        "compressed.ark": b"a \0BCM " + struct.pack("<ffii", 0, 1, huge, huge),
        "no-columns.ark": b"a \0BCM " + struct.pack("<ffii", 0, 1, -1, 0),
        "vector.ark": b"a \0B" + struct.pack("<bi", 4, huge),
        "a.htk": struct.pack(">iihH", huge, 100000, 32000, 9),
        "a.TextGrid": GRID.replace(b"\n2\n", b"\n999999999999\n"),
        "a.wav": wav[:40] + struct.pack("<I", 1234567890) + wav[44:],
        "rate.wav": wav[:24] + struct.pack("<I", 1) + wav[28:],
        "a.flac": flac[:21] + bytes([flac[21] | 15, 255, 255, 255, 255]) + flac[26:],
        "a.sph": sphere.replace(b"count -i 1600", b"count -i 99999999999"),
        "a.yaml": b"a0: &a0 [x, x]\n"
        + b"".join(b"a%d: &a%d [*a%d, *a%d]\n" % (n + 1, n + 1, n, n) for n in range(40))
        + b"vowels: V\npause: P\nclasses: {V: *a40, P: SIL}\n",
    }
    for name, data in files.items():
        (directory / name).write_bytes(data)
    for name, (old, new) in {
        "fft": ('"rate": 16000', '"rate": 16000000000'),
        "context": ('"before": [', '"before": [999999999,'),
    }.items():
        description = (
            shutil.copytree(STORED_MODELS / "hybrid", directory / f"{name}.model") / "model.json"
        )
        write_file(description, description.read_text().replace(old, new))
    with zipfile.ZipFile(
        shutil.copytree(STORED_MODELS / "hybrid", directory / "array.model") / "network.npz", "w"
    ) as archive:
        header = io.BytesIO()
        array_header = {"descr": "<f4", "fortran_order": False, "shape": (10**12,)}
        np.lib.format.write_array_header_1_0(header, array_header)
        archive.writestr("bias.npy", header.getvalue())
    members = {"up": {"name": "../escaped"}, "big": {"name": "a", "size": 10**15}}
    members["link"] = {"name": "a", "type": tarfile.SYMTYPE, "linkname": str(tmp_path)}
    for name, fields in members.items():
        member = tarfile.TarInfo()
        for field, value in fields.items():
            setattr(member, field, value)
        (directory / f"{name}.tar").write_bytes(member.tobuf() + bytes(1024))
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    done = run_command(sys.executable, "-c", MEMORY_LIMIT_SCRIPT, directory, cwd=ROOT)
    assert done.stdout.split() == sorted(path.name for path in directory.iterdir())
    assert not (tmp_path / "escaped").exists()
