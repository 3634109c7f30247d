"""Kaldi archives, HTK features and models, and xlabel files."""

import re
import struct
import sys

import numpy as np
import pytest

from helpers import (
    ROOT,
    find_program,
    get_shared_path,
    run_command,
)
from speakrate.detectors.registry import get_detector
from speakrate.formats.datadir import (
    read_table,
)
from speakrate.formats.htk_features import read_htk_features, write_htk_features
from speakrate.formats.kaldi_archive import read_archive, read_entries, write_archive
from speakrate.formats.xlabel import read_xlabel
from speakrate.hmm.mmf import write_mmf

MATRIX = np.random.default_rng(0).normal(size=(40, 5)).astype(np.float32)


def test_kaldi_reads_our_archives(tmp_path):
    write_archive(tmp_path / "feats", [("a", MATRIX)])
    write_archive(tmp_path / "ali", [("a", np.array([3, -1, 70000]))])
    text = run_command(find_program("copy-feats"), f"scp:{tmp_path}/feats.scp", "ark,t:-").stdout
    np.testing.assert_allclose(np.array(text.split()[2:-1], float), MATRIX.ravel(), rtol=1e-5)
    text = run_command(find_program("copy-int-vector"), f"scp:{tmp_path}/ali.scp", "ark,t:-").stdout
    assert text.split() == ["a", "3", "-1", "70000"]


@pytest.mark.parametrize("method", [0, 2, 3, 5])
def test_archives_written_by_kaldi_are_read(tmp_path, method):
    write_archive(tmp_path / "written", [("a", MATRIX), ("b", MATRIX[:9])])
    options = [f"--compress={str(bool(method)).lower()}", f"--compression-method={method or 1}"]
    run_command(
        find_program("copy-feats"),
        *options,
        "ark:written.ark",
        f"ark,scp:{tmp_path}/k.ark,k.scp",
        cwd=tmp_path,
    )
    run_command(find_program("copy-feats"), "ark:k.ark", "ark,t:text.ark", cwd=tmp_path)
    expected = dict(read_archive(tmp_path / "text.ark"))
    np.testing.assert_allclose(expected["b"], MATRIX[:9], atol=0.03)
    by_index = read_entries(read_table(tmp_path / "k.scp").values())
    for (key, actual), indexed in zip(read_archive(tmp_path / "k.ark"), by_index, strict=True):
        np.testing.assert_allclose(actual, expected[key], atol=1e-4)
        np.testing.assert_array_equal(actual, indexed)


def test_htk_features_from_hcopy(tmp_path):
    original = get_shared_path("formats/htk/pyhtk/file.htk")
    features = read_htk_features(original)
    assert (features.values.shape, features.period) == ((623, 39), 0.01)
    write_htk_features(tmp_path / "copy", features)
    assert (tmp_path / "copy").read_bytes() == original.read_bytes()
    # This one is compressed; its differences must still follow from its cepstra.
    values = read_htk_features(
        get_shared_path("formats/htk/voxforge/train/mfcc/sample1.mfc")
    ).values
    size = 13 if values.shape[1] == 26 else 12
    static, deltas = values[:, :12], values[2:-2, size : size + 12]
    expected = (static[3:-1] - static[1:-3] + 2 * (static[4:] - static[:-4])) / 10
    np.testing.assert_allclose(deltas, expected, atol=0.01)


def test_htk_features_through_an_archive(tmp_path):
    write_archive(tmp_path / "in", [("a", MATRIX)])
    command = sys.executable, ROOT / "utils/htk_features.py"
    run_command(*command, "export", tmp_path / "in.ark", tmp_path)
    assert (tmp_path / "a.htk").read_bytes()[:12] == struct.pack(">iihh", 40, 100000, 20, 9)
    run_command(*command, "import", tmp_path / "a.htk", "-o", tmp_path / "out.ark")
    np.testing.assert_array_equal(dict(read_archive(tmp_path / "out.ark"))["a"], MATRIX)


def read_mmf_values(path, tag):
    actual = re.findall(rf"<{tag}>([^<~]*)", path.read_text())
    return [np.array(text.split(), float)[tag != "GCONST" :] for text in actual]


def check_htk_conventions(path):
    for variances, constant in zip(
        *(read_mmf_values(path, t) for t in ("VARIANCE", "GCONST")), strict=True
    ):
        assert constant == pytest.approx(np.log(2 * np.pi * variances).sum(), abs=1e-3)
    for matrix in read_mmf_values(path, "TRANSP"):
        matrix = matrix.reshape(round(len(matrix) ** 0.5), -1)
        np.testing.assert_allclose(matrix.sum(axis=1), [1] * (len(matrix) - 1) + [0], atol=1e-5)


def test_mmf_follows_the_conventions_of_a_real_htk_model(tmp_path):
    model = get_detector("gmm")
    band = model.bands[0]
    write_mmf(written := tmp_path / "hmmdefs", model.classes.names, band.gmm, band.topology)
    np.testing.assert_allclose(
        read_mmf_values(written, "MEAN"), band.gmm.means[band.gmm.weights > 0], rtol=1e-5
    )
    check_htk_conventions(written)
    check_htk_conventions(real := get_shared_path("formats/htk/prosodylab/eng/hmmdefs"))
    tags = [set(re.findall(r"<\w+>", path.read_text())) for path in (written, real)]
    assert tags[0] - tags[1] == {"<USER>", "<NUMMIXES>", "<MIXTURE>"}


def test_xlabel_reads_a_buckeye_file():
    segments = read_xlabel(get_shared_path("formats/buckeye/scjs/test.phones"))
    assert segments[1] == (0.06, 0.15, "ah")
