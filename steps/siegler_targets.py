"""The artifacts of the targets `rate_metrics`, `fast_speech` and `rescore_by_rate`."""

import re
from pathlib import Path

from speakrate.asr.installation import require_pocketsphinx
from speakrate.compensation.techniques import (
    BASELINE,
    CANDIDATES,
    COMBINED_SYSTEMS,
    TECHNIQUES,
    WEIGHT_TECHNIQUES,
)
from speakrate.defaults import DEFAULT_MODEL
from steps.config import Config, locate_path
from steps.corpora import Corpora
from steps.systems import System
from steps.versioning import RESULTS, Artifact, hash_model, hash_source


def define_rate_metrics(target: str, config: Config, corpora: Corpora) -> dict[Path, Artifact]:
    require_pocketsphinx()
    section = config[target]
    corpus = section["corpus"]
    durations = _define_durations(config, corpora)
    audio = {"data": [corpora.define_audio(corpus)]}
    recognized = Artifact("recognize_words", corpus, {"minutes": section["minutes"]}, audio)
    system = System(DEFAULT_MODEL, {"model": DEFAULT_MODEL}, config, corpora)
    hypotheses = {
        recognizer: hash_source(locate_path(path, f"{target}.hypotheses.{recognizer}"))
        for recognizer, path in section["hypotheses"].items()
    }
    settings = _describe_corpus(config, corpus) | {"hypotheses": hypotheses}
    inputs = {
        "data": [corpora.define_data(corpus)],
        "alignments": [corpora.define_alignments(corpus)],
        "durations": [durations],
        "recognized": [recognized],
        "realigned": [corpora.define_hypothesis_alignments(corpus, recognized)],
        "nuclei": [system.define_nuclei(corpus)],
        "scores": [system.define_scores(corpus)],
    }
    return {
        RESULTS / "models" / "durations": durations,
        RESULTS / target: Artifact("write_rate_report", corpus, settings, inputs),
    }


def define_fast_speech(target: str, config: Config, corpora: Corpora) -> dict[Path, Artifact]:
    require_pocketsphinx()
    return {RESULTS / target: _FastSpeechExperiment(config, corpora).define_report()}


def define_rescoring(target: str, config: Config, corpora: Corpora) -> dict[Path, Artifact]:
    require_pocketsphinx()
    inputs = {}
    for part in ("tune", "test"):
        corpus = config[target][part]["corpus"]
        name = f"{corpus}-{part}"
        settings = {
            "words": config[target][part]["words"],
            "extremes": part == "test",
            "lexicon": corpora.hash_lexicon(),
        }
        sample = Artifact("sample_by_rate", name, settings, {"data": [corpora.define_data(corpus)]})
        audio = {"data": [corpora.define_audio(corpus)], "groups": [sample]}
        lattices = Artifact("decode_word_lattices", name, {}, audio)
        errors = Artifact(
            "count_word_errors", name, {}, {"groups": [sample], "lattices": [lattices]}
        )
        inputs[f"{part}_errors"] = [errors]
        inputs[f"{part}_rates"] = [_define_blind_rates(name, audio)]
    corpus = config[target]["test"]["corpus"]
    settings = _describe_corpus(config, corpus) | {"tune_corpus": config[target]["tune"]["corpus"]}
    return {RESULTS / target: Artifact("write_band_report", corpus, settings, inputs)}


def _define_durations(config: Config, corpora: Corpora) -> Artifact:
    alignments = [corpora.define_alignments(corpus) for corpus in sorted(config["train"])]
    return Artifact("fit_durations", "durations", {}, {"alignments": alignments})


def _define_blind_rates(name: str, inputs: dict[str, list[Artifact]]) -> Artifact:
    return Artifact("estimate_blind_rates", name, {"model": hash_model(DEFAULT_MODEL)}, inputs)


def _describe_corpus(config: Config, corpus: str) -> Config:
    return {"corpus": corpus, "note": config["corpora"][corpus]["note"] or None}


def _make_name(technique: str) -> str:
    return re.sub(r"[^\w.]+", "_", technique)


class _FastSpeechExperiment:
    """A `part` is `adapt`, `tune` or `test`."""

    def __init__(self, config: Config, corpora: Corpora) -> None:
        self._config = config
        self._corpora = corpora
        self._parts = config["fast_speech"]
        inputs = self._define_aligned_corpus("adapt") | {"groups": [self._define_groups("adapt")]}
        statistics = Artifact("accumulate_statistics", self._parts["adapt"]["corpus"], {}, inputs)
        self._adaptation_inputs = {"data": inputs["data"], "statistics": [statistics]}

    def define_report(self) -> Artifact:
        test = {name: self._define_trial("test", name) for name in (*TECHNIQUES, *COMBINED_SYSTEMS)}
        tune = {name: self._define_trial("tune", name) for name in (BASELINE, *WEIGHT_TECHNIQUES)}
        corpus = self._parts["test"]["corpus"]
        settings = _describe_corpus(self._config, corpus) | {"test": test, "tune": tune}
        inputs = {
            "trials": [*test.values(), *tune.values()],
            "test_rates": [self._define_rates("test")],
            "tune_rates": [self._define_rates("tune")],
        }
        return Artifact("write_fast_report", corpus, settings, inputs)

    def _define_trial(self, part: str, technique: str) -> Artifact:
        inputs = self._define_grouped_audio(part)
        if technique in COMBINED_SYSTEMS:
            inputs["variant"] = [self._define_combination(technique)]
            ingredients = CANDIDATES[COMBINED_SYSTEMS[technique]]
        else:
            inputs["variant"] = [self._define_variant(technique)]
            ingredients = [technique]
        if any("tempo" in TECHNIQUES[name].settings for name in ingredients):
            inputs["rates"] = [self._define_rates(part)]
            inputs["adaptation_rates"] = [self._define_rates("adapt")]
        return Artifact("run_trial", f"{part}-{_make_name(technique)}", {}, inputs)

    def _define_variant(self, technique: str) -> Artifact:
        settings = TECHNIQUES[technique].settings
        inputs = dict(self._adaptation_inputs)
        if settings.get("fast_words") == "frequent":
            inputs["baseline"] = [self._define_trial("tune", BASELINE)]
        return Artifact("build_variant", _make_name(technique), {"settings": settings}, inputs)

    def _define_combination(self, system: str) -> Artifact:
        group = COMBINED_SYSTEMS[system]
        inputs = self._adaptation_inputs | {
            "baseline": [self._define_trial("tune", BASELINE)],
            "trials": [self._define_trial("tune", name) for name in CANDIDATES[group]],
        }
        return Artifact("combine_variants", group, {"group": group}, inputs)

    def _define_rates(self, part: str) -> Artifact:
        return _define_blind_rates(part, self._define_grouped_audio(part))

    def _define_grouped_audio(self, part: str) -> dict[str, list[Artifact]]:
        audio = self._corpora.define_audio(self._parts[part]["corpus"])
        return {"data": [audio], "groups": [self._define_groups(part)]}

    def _define_groups(self, part: str) -> Artifact:
        section = self._parts[part]
        settings = {
            "fast_minutes": section["fast"],
            "normal_minutes": section["normal"],
            "fastest_first": part == "adapt",
        }
        inputs = self._define_aligned_corpus(part)
        return Artifact("select_rate_groups", f"{section['corpus']}-{part}", settings, inputs)

    def _define_aligned_corpus(self, part: str) -> dict[str, list[Artifact]]:
        corpus = self._parts[part]["corpus"]
        return {
            "data": [self._corpora.define_data(corpus)],
            "alignments": [self._corpora.define_alignments(corpus)],
            "durations": [_define_durations(self._config, self._corpora)],
        }
