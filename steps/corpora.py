"""The artifacts that belong to one corpus: its data directories, alignments and features."""

from typing import Any

from local import get_reader
from speakrate.corpus.audio_index import update_audio_locations
from speakrate.errors import SpeakrateError
from steps.config import Config, locate_model, locate_path
from steps.corpus_digests import (
    CorpusLocation,
    CorpusVersion,
    compute_corpus_version,
    has_own_phones,
    hash_reader,
)
from steps.versioning import Artifact, HashedSource, hash_model, hash_source

IMPORTED_SUFFIX = "+imported"
"""Tells the two rules' artifacts in `exp/align/` apart. A corpus's name cannot contain it."""


class Corpora:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._versions: dict[str, CorpusVersion] = {}
        self._data_directories: dict[tuple[str, str], Artifact] = {}

    def is_available(self, name: str) -> bool:
        corpus = self._config["corpora"][name]
        return bool(corpus["path"] or corpus["download"] or corpus["format"] == "synthetic")

    def explain_how_to_get(self, name: str) -> str:
        source = get_reader(self._config["corpora"][name]["format"]).SOURCE
        return (
            f"Get the corpus '{name}' from {source}, and set `corpora.{name}.path` to its "
            f"directory: --config 'corpora={{{name}: {{path: DIRECTORY}}}}'"
        )

    def define_data(self, name: str) -> Artifact:
        """The data directory with transcripts and all other annotations."""
        return self._define_data_directory(name, "all")

    def define_audio(self, name: str) -> Artifact:
        """A data directory of audio and speakers alone, which a transcript edit leaves valid."""
        return self._define_data_directory(name, "audio")

    def define_alignments(self, name: str) -> Artifact:
        if given_path := self._config["corpora"][name]["alignments"]:
            source = hash_source(locate_path(given_path, f"corpora.{name}.alignments"))
            inputs = {"data": [self.define_audio(name)]}
            return Artifact("import_alignments", name + IMPORTED_SUFFIX, {"source": source}, inputs)
        inputs = {"data": [self.define_data(name)]}
        if self._has_phones(name):
            return Artifact("import_alignments", name + IMPORTED_SUFFIX, {"source": None}, inputs)
        return Artifact("align_transcripts", name, self._get_aligner_settings(name), inputs)

    def define_hypothesis_alignments(self, name: str, hypotheses: Artifact) -> Artifact:
        """Alignments of a recognizer's `text` in place of the transcripts."""
        inputs = {"data": [self.define_audio(name)], "hypotheses": [hypotheses]}
        settings = {"lexicon": self.hash_lexicon()}
        return Artifact("align_transcripts", f"{name}-hypotheses", settings, inputs)

    def define_features(self, name: str, frontend: dict[str, Any]) -> Artifact:
        return Artifact(
            "compute_features",
            f"{name}-{frontend['kind']}{frontend['rate']}",
            {"frontend": frontend},
            {"data": [self.define_audio(name)]},
        )

    def hash_lexicon(self) -> HashedSource | None:
        path = self._config["lexicon"]
        return hash_source(locate_path(path, "lexicon")) if path else None

    def update_audio_locations(self) -> None:
        """A corpus that was moved keeps its hash, so its `wav.scp` must follow it."""
        for (name, _), artifact in self._data_directories.items():
            if name in self._versions and artifact.manifest.exists():
                update_audio_locations(artifact.directory, self._versions[name].files)

    def _get_aligner_settings(self, name: str) -> Config:
        """PocketSphinx's, unless the corpus has its own `language` or `lexicon`."""
        corpus = self._config["corpora"][name]
        if not corpus["language"] and not corpus["lexicon"]:
            return {"lexicon": self.hash_lexicon()}
        lexicon = self.hash_lexicon() if corpus["language"] == "en" else None
        if corpus["lexicon"]:
            lexicon = hash_source(locate_path(corpus["lexicon"], f"corpora.{name}.lexicon"))
        model_name = corpus["aligner_model"] or self._config["aligner_model"]
        model = hash_model(locate_model(model_name, "aligner_model"))
        settings = {"model": model, "language": corpus["language"], "lexicon": lexicon}
        return settings | ({"force_vowels": True} if corpus["force_vowels"] else {})

    def _has_phones(self, name: str) -> bool:
        if name in self._versions:
            return self._versions[name].has_phones
        return has_own_phones(self._config["corpora"][name]["format"])

    def _define_data_directory(self, name: str, part: str) -> Artifact:
        if not self.is_available(name):
            raise SpeakrateError(self.explain_how_to_get(name))
        if (name, part) not in self._data_directories:
            has_path = self._config["corpora"][name]["path"]
            artifact = self._define_local(name, part) if has_path else self._define_generated(name)
            self._data_directories[name, part] = artifact
        return self._data_directories[name, part]

    def _define_local(self, name: str, part: str) -> Artifact:
        corpus = self._config["corpora"][name]
        root = locate_path(corpus["path"], f"corpora.{name}.path")
        if name not in self._versions:
            location = CorpusLocation(corpus["format"], root, corpus["options"])
            self._versions[name] = compute_corpus_version(location)
        digests = self._versions[name].digests
        part = part if part in digests else "files"
        return Artifact(
            "prepare_data",
            f"{name}-audio" if part == "audio" else name,
            {"part": part, "digest": digests[part]},
            context={"format": corpus["format"], "options": corpus["options"], "corpus": root},
        )

    def _define_generated(self, name: str) -> Artifact:
        """A download or synthetic audio. Nobody edits these, so one data directory serves."""
        corpus = self._config["corpora"][name]
        inputs = {}
        if download := corpus["download"]:
            settings = {"md5": download["md5"]}
            context = {"url": download["url"]}
            inputs["download"] = [Artifact("download_corpus", name, settings, context=context)]
        return Artifact(
            "prepare_data",
            name,
            {"part": "reader", "digest": hash_reader(corpus["format"], corpus["options"])},
            inputs,
            context={"format": corpus["format"], "options": corpus["options"]},
        )
