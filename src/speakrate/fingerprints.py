"""Digests and stat signatures, which detect changes to settings and files."""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

_HASHING_THREADS = 4


class FileVersion(NamedTuple):
    stat_signature: str
    """Taken before the file was read, so that a concurrent write invalidates `digest`."""
    digest: str


FileVersions = dict[str, FileVersion]


def compute_digest(value: Any, length: int = 12) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:length]


def get_stat_signature(path: str | os.PathLike[str]) -> str:
    """The path, size, mtime and ctime. Any write changes it, even one that is later undone."""
    try:
        status = os.stat(path)  # noqa: PTH116  Making a Path would double the time.
    except (OSError, ValueError):
        return f"{path} missing"
    return f"{path} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def hash_file(path: str | os.PathLike[str]) -> str:
    """A digest of the file's contents. Files that cannot be read all have the same digest."""
    try:
        with open(path, "rb") as file:  # noqa: PTH123
            return hashlib.file_digest(file, "sha256").hexdigest()[:16]
    except (OSError, ValueError):
        return "unreadable"


def hash_files(paths: Iterable[str], cached: Mapping[str, Sequence[str]]) -> FileVersions:
    """Each file's version. A file is read only if its stat signature differs from `cached`."""
    versions = {}
    stale_signatures = {}
    for path in paths:
        signature = get_stat_signature(path)
        if path in cached and cached[path][0] == signature:
            versions[path] = FileVersion(*cached[path])
        else:
            stale_signatures[path] = signature
    if stale_signatures:
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(_HASHING_THREADS) as pool:
            digests = pool.map(hash_file, stale_signatures)
            for (path, signature), digest in zip(stale_signatures.items(), digests, strict=True):
                versions[path] = FileVersion(signature, digest)
    return versions
