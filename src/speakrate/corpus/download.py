"""Download and extraction of a corpus archive, such as one of OpenSLR's."""

import hashlib
import http.client
import logging
import shutil
import tarfile
import urllib.error
import urllib.request
import zlib
from functools import partial
from pathlib import Path

from speakrate.errors import SpeakrateError, is_disk_full
from speakrate.progress import log_progress

_MAX_ATTEMPTS = 4
_TIMEOUT_SECONDS = 60
_BLOCK_BYTES = 1 << 16


def download_archive(url: str, path: Path, md5: str) -> None:
    """Download `url` to `path`. A partial file at `path` is resumed."""
    for attempt in range(1, _MAX_ATTEMPTS + 1):
        try:
            _download_remainder(url, path)
            break
        except (OSError, http.client.HTTPException) as error:
            if is_disk_full(error):
                raise
            logging.info("attempt %d: %s", attempt, error)
            if attempt == _MAX_ATTEMPTS:
                raise SpeakrateError(
                    f"{url}: {error}. Run again to resume, or set the corpus's `path` to a copy."
                ) from None
    with path.open("rb") as file:
        actual_md5 = hashlib.file_digest(file, "md5").hexdigest()
    if actual_md5 != md5:
        path.unlink()
        raise SpeakrateError(
            f"{url}: its MD5 is {actual_md5}, expected {md5}. Run again to repeat the download."
        )


def extract_archive(archive: Path, directory: Path, name: str) -> None:
    """Extract a tar file. Members and links that point outside `directory` are refused.

    `TarFile.extractall(filter="data")` does the same, but only from Python 3.11.4.
    """
    root = directory.resolve()
    symlinks = []
    try:
        with tarfile.open(archive) as tar:
            for member in tar:
                path = _resolve_inside(root, root / member.name.lstrip("/"), member)
                _extract_member(tar, member, path, root)
                if member.issym():
                    symlinks.append((path, member))
        # A later member can change where an earlier link leads.
        for path, member in symlinks:
            _resolve_inside(root, path, member)
    except (tarfile.TarError, EOFError, zlib.error) as error:
        raise SpeakrateError(
            f"{name}: cannot be extracted safely ({error}). Use another copy."
        ) from None


def _extract_member(tar: tarfile.TarFile, member: tarfile.TarInfo, path: Path, root: Path) -> None:
    if member.isdir():
        path.mkdir(parents=True, exist_ok=True)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    if member.issym():
        _resolve_inside(root, path.parent / member.linkname, member)
        path.symlink_to(member.linkname)
    elif member.islnk():
        path.hardlink_to(_resolve_inside(root, root / member.linkname, member))
    elif member.isfile() and (source := tar.extractfile(member)):
        with source, path.open("wb") as destination:
            shutil.copyfileobj(source, destination)
    else:
        raise tarfile.TarError(f"'{member.name}' is a device or a pipe")


def _resolve_inside(root: Path, path: Path, member: tarfile.TarInfo) -> Path:
    try:
        resolved_path = path.resolve()
    except RuntimeError:
        raise tarfile.TarError(f"'{member.name}' is in a loop of links") from None
    if not resolved_path.is_relative_to(root):
        raise tarfile.TarError(f"'{member.name}' points outside the output directory")
    return resolved_path


def _download_remainder(url: str, path: Path) -> None:
    offset = path.stat().st_size if path.exists() else 0
    request = urllib.request.Request(url, headers={"Range": f"bytes={offset}-"} if offset else {})
    try:
        response = urllib.request.urlopen(request, timeout=_TIMEOUT_SECONDS)
    except urllib.error.HTTPError as error:
        if error.code == http.client.REQUESTED_RANGE_NOT_SATISFIABLE:
            return
        raise
    is_resumed = response.status == http.client.PARTIAL_CONTENT
    with response, path.open("ab" if is_resumed else "wb") as file:
        blocks = iter(partial(response.read, _BLOCK_BYTES), b"")
        file.writelines(log_progress(blocks, response.length or 0, "bytes", len))
        if response.length:
            raise ConnectionError(f"the connection closed {response.length} bytes early")
