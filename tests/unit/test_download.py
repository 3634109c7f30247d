"""Downloading and extracting corpus archives."""

import hashlib
import http.server
import io
import random
import tarfile
import threading

import pytest

from speakrate.corpus.download import download_archive, extract_archive
from speakrate.errors import SpeakrateError

BODY = random.Random(0).randbytes(300_000)


@pytest.fixture
def flaky_server():
    """Sends at most a third of the file for each request."""
    offsets = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            offset = int(self.headers.get("Range", "bytes=0-")[6:-1])
            offsets.append(offset)
            self.send_response(206 if offset else 200)
            self.send_header("Content-Length", str(len(BODY) - offset))
            self.end_headers()
            self.wfile.write(BODY[offset : offset + 100_000])

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/a.tar.gz", offsets
        server.shutdown()


def write_tar(path, *members):
    """Each member is a name, a type and a link target."""
    with tarfile.open(path, "w") as tar:
        for name, member_type, link_name in members:
            member = tarfile.TarInfo(name)
            member.type = member_type
            member.linkname = link_name
            member.size = len(name) if member.isfile() else 0
            tar.addfile(member, io.BytesIO(name.encode()))
    return path


def test_a_download_resumes_and_is_checked(tmp_path, flaky_server, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    url, offsets = flaky_server
    download_archive(url, tmp_path / "a", hashlib.md5(BODY).hexdigest())
    assert offsets == [0, 100_000, 200_000]
    assert (tmp_path / "a").read_bytes() == BODY
    with pytest.raises(SpeakrateError, match="MD5"):
        download_archive(url, tmp_path / "b", "0" * 32)
    assert not (tmp_path / "b").exists()


def test_extraction_needs_no_extraction_filters(tmp_path, monkeypatch):
    """Python 3.11.2 has none."""
    for name in ("extract", "extractall"):
        monkeypatch.delattr(tarfile.TarFile, name)
    monkeypatch.delattr(tarfile, "data_filter", raising=False)
    archive = write_tar(
        tmp_path / "a.tar",
        (".", tarfile.DIRTYPE, ""),
        ("a/b.txt", tarfile.REGTYPE, ""),
        ("a/symbolic", tarfile.SYMTYPE, "b.txt"),
        ("hard", tarfile.LNKTYPE, "a/b.txt"),
    )
    extract_archive(archive, tmp_path / "out", "a.tar")
    for name in ("a/b.txt", "a/symbolic", "hard"):
        assert (tmp_path / "out" / name).read_text() == "a/b.txt"


@pytest.mark.parametrize(
    "members",
    [
        [("../escaped", tarfile.REGTYPE, "")],
        [("link", tarfile.SYMTYPE, ".."), ("link/escaped", tarfile.REGTYPE, "")],
        [("link", tarfile.LNKTYPE, "../a.tar")],
        [("link", tarfile.SYMTYPE, "later/.."), ("later", tarfile.SYMTYPE, ".")],
        [("pipe", tarfile.FIFOTYPE, "")],
    ],
)
def test_an_archive_cannot_point_outside_its_directory(tmp_path, members):
    with pytest.raises(SpeakrateError, match="safely"):
        extract_archive(write_tar(tmp_path / "a.tar", *members), tmp_path / "out", "a.tar")
    assert not (tmp_path / "escaped").exists()
