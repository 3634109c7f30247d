"""A corpus's version: digests of what its reader returns, and of the audio files that it names.

They are known before any job runs, so the workflow needs no checkpoint. Files that the reader
ignores, and the corpus's location, do not affect them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, NamedTuple

import speakrate
from local import SkippedUtterance, read_corpus
from speakrate.corpus.audio_index import get_audio_file
from speakrate.fingerprints import (
    FileVersion,
    FileVersions,
    compute_digest,
    get_stat_signature,
    hash_files,
)
from speakrate.formats.datadir import Utterance
from speakrate.formats.json_files import read_json, write_json
from steps.versioning import (
    ROOT,
    RULES,
    get_cache_path,
    hash_contents,
    hash_python_files,
    list_files,
)

_FIELD_NAMES = [field.name for field in fields(Utterance) if field.name != "audio"]


class CorpusVersion(NamedTuple):
    digests: dict[str, str]
    """Of the `audio` alone, and of `all` that the reader returns; or else of all its `files`."""
    has_phones: bool
    files: FileVersions


class CorpusLocation(NamedTuple):
    format: str
    root: Path
    options: Mapping[str, Any]

    @property
    def cache_path(self) -> Path:
        return get_cache_path([self.format, str(self.root), self.options])

    def read_cache(self) -> dict[str, Any]:
        return read_json(self.cache_path) if self.cache_path.exists() else {"files": {}}


def get_reader_path(corpus_format: str) -> Path:
    return ROOT / "local" / f"{corpus_format}.py"


def compute_corpus_version(corpus: CorpusLocation) -> CorpusVersion:
    """Runs the reader only if a file's size or time has changed since the last call."""
    option_files = [str(corpus.root / v) for v in corpus.options.values() if isinstance(v, str)]
    files = [*list_files(corpus.root), *option_files, str(get_reader_path(corpus.format))]
    signatures = {file: get_stat_signature(file) for file in files}
    code_version = [speakrate.__version__, RULES["prepare_data"].version]
    tree_digest = compute_digest([code_version, list(signatures.values())])
    cached = corpus.read_cache()
    if cached.get("tree") == tree_digest and all(
        signature == (signatures.get(file) or get_stat_signature(file))
        for file, (signature, _) in cached["files"].items()
    ):
        versions = {file: FileVersion(*version) for file, version in cached["files"].items()}
        return CorpusVersion(cached["digests"], cached["has_phones"], versions)
    try:
        utterances, skipped = read_corpus(corpus.format, corpus.root, corpus.options)
    except KeyError as error:
        if error.args != ("output",):
            raise
        version = hash_corpus_files(corpus)  # This reader writes audio, so only a job may run it.
    else:
        version = hash_utterances(utterances, skipped, cached["files"])
    write_json(corpus.cache_path, version._asdict() | {"tree": tree_digest})
    return version


def hash_corpus_files(corpus: CorpusLocation) -> CorpusVersion:
    digest, versions = hash_contents(corpus.root)
    digests = {"files": compute_digest([digest, hash_reader(corpus.format, corpus.options)])}
    return CorpusVersion(digests, has_own_phones(corpus.format), versions)


def hash_reader(corpus_format: str, options: Mapping[str, Any]) -> str:
    return compute_digest([hash_python_files([get_reader_path(corpus_format)]), options])


def has_own_phones(corpus_format: str) -> bool:
    """For a corpus that cannot be read before its job runs."""
    return corpus_format in ("buckeye", "scotus", "synthetic", "timit")


def hash_utterances(
    utterances: Sequence[Utterance],
    skipped: Sequence[SkippedUtterance],
    cached_files: Mapping[str, Sequence[str]],
) -> CorpusVersion:
    audio_files = {utterance.audio: get_audio_file(utterance.audio) for utterance in utterances}
    versions = hash_files(audio_files.values(), cached_files)

    def hash_utterance(utterance: Utterance) -> str:
        file = audio_files[utterance.audio]
        # The name matters, since imported alignments are matched by it.
        audio = [Path(utterance.audio).name, versions[file].digest]
        return compute_digest([audio, [getattr(utterance, name) for name in _FIELD_NAMES]], 16)

    skipped_ids = sorted(item.id for item in skipped)
    digests = {
        "audio": compute_digest(sorted(map(hash_utterance, map(remove_annotations, utterances)))),
        "all": compute_digest([sorted(map(hash_utterance, utterances)), skipped_ids]),
    }
    return CorpusVersion(digests, any(utterance.phones for utterance in utterances), versions)


def remove_annotations(utterance: Utterance) -> Utterance:
    """Keep only what says which audio it is, and whose."""
    return replace(utterance, text="", syllables=None, phones=None, marks=None, groups={})
