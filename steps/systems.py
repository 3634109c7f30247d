"""The artifacts that belong to one run: its training, its model and its scores."""

from pathlib import Path
from typing import Any

from speakrate.acoustic.encoder_files import HUB_REVISIONS
from steps.config import Config, locate_model, locate_path
from steps.corpora import Corpora
from steps.versioning import ROOT, Artifact, HashedSource, hash_model, hash_source

_PLP_BANDS = {
    16000: {"bands": 23, "low": 60, "high": 7600},
    8000: {"bands": 18, "low": 250, "high": 3500},  # The telephone passband.
}
_MEL_FRONTEND = {"kind": "mel", "rate": 16000, "bands": 40, "low": 60, "high": 7600}
_AUGMENTATION_KEYS = ("obstruents", "weak_vowels", "nasals")
_FALLBACK_CLASS_TABLES = ("broad", "ipa", "sampa")
"""They identify the vowels of reference alignments that the run's own table does not cover."""


class System:
    """A run that is scored with a ready model."""

    def __init__(self, name: str, settings: Config, config: Config, corpora: Corpora) -> None:
        self.name = name
        self.settings = settings
        self._config = config
        self._corpora = corpora

    def describe_settings(self) -> Config:
        """The settings that affect this system."""
        return {"model": Path(self.settings["model"]).name}

    def define_nuclei(self, corpus: str) -> Artifact:
        settings = {"model": hash_model(self.settings["model"])}
        inputs = {"data": [self._corpora.define_audio(corpus)]}
        return Artifact("detect_nuclei", f"{corpus}-{self.name}", settings, inputs)

    def define_scores(self, corpus: str) -> Artifact:
        is_aligned = self._config["corpora"][corpus]["reference"] == "aligned"
        return self._define_scoring(corpus, self.define_nuclei(corpus), is_aligned=is_aligned)

    def _define_scoring(self, corpus: str, nuclei: Artifact, *, is_aligned: bool) -> Artifact:
        inputs = {"nuclei": [nuclei], "data": [self._corpora.define_data(corpus)]}
        settings: Config
        if is_aligned:
            inputs["alignments"] = [self._corpora.define_alignments(corpus)]
            fallbacks = [ROOT / f"config/classes/{name}.yaml" for name in _FALLBACK_CLASS_TABLES]
            settings = {"classes": [self._hash_class_table(), *map(hash_source, fallbacks)]}
        else:
            settings = {"lexicon": self._corpora.hash_lexicon()}
        return Artifact("score_nuclei", nuclei.name, settings, inputs)

    def _hash_class_table(self) -> HashedSource:
        path = self.settings.get("classes") or self._config["classes"]
        return hash_source(locate_path(path, "classes"))


class TrainedSystem(System):
    config_sections: tuple[str, ...]

    @property
    def training_corpora(self) -> list[str]:
        return sorted(self.settings["train"])

    def describe_settings(self) -> Config:
        settings = {key: self.settings[key] for key in ("system", "train", *self.config_sections)}
        return settings | {"classes": Path(self.settings["classes"]).stem}

    def define_model(self) -> Artifact:
        raise NotImplementedError

    def define_acoustic_models(self) -> dict[str, Artifact]:
        """By the name of the training curve."""
        raise NotImplementedError

    def define_tuning_scores(self) -> dict[str, list[Artifact]]:
        """By training corpus, each band's scores on the held-out speakers."""
        return {}

    def define_labels(self, corpus: str) -> Artifact:
        settings = {
            "classes": self._hash_class_table(),
            "held_out": self._config["corpora"][corpus]["held_out"],
        }
        inputs = {
            "data": [self._corpora.define_audio(corpus)],
            "alignments": [self._corpora.define_alignments(corpus)],
        }
        return Artifact("map_labels", f"{corpus}-{self.name}", settings, inputs)

    def _define_training_inputs(self, frontend: dict[str, Any]) -> dict[str, list[Artifact]]:
        labels = list(map(self.define_labels, self.training_corpora))
        vowel_bonus = self.settings["decode"]["vowel_bonus"]
        is_applied = vowel_bonus and "decode" in self.config_sections
        bigram_settings = {"vowel_bonus": vowel_bonus} if is_applied else {}
        return {
            "labels": labels,
            "features": [self._corpora.define_features(c, frontend) for c in self.training_corpora],
            "bigram": [Artifact("train_bigram", self.name, bigram_settings, {"labels": labels})],
        }


class GmmSystem(TrainedSystem):
    config_sections = ("plp", "gmm", "decode")

    def define_model(self) -> Artifact:
        scale = self.settings["decode"]["grammar_scale"]
        inputs = {"bands": list(self.define_acoustic_models().values())}
        if scale == "auto":
            tuning_scores = self.define_tuning_scores().values()
            inputs["tuning"] = [scores for bands in tuning_scores for scores in bands]
        settings = {"grammar_scale": None if scale == "auto" else scale}
        return Artifact("export_model", self.name, settings, inputs)

    def define_acoustic_models(self) -> dict[str, Artifact]:
        plp = self.settings["plp"]
        models = {}
        for sample_rate in sorted(plp["rates"], reverse=True):
            frontend = {"kind": "plp", "rate": sample_rate, **_PLP_BANDS[sample_rate]}
            frontend["normalise_variance"] = plp["normalise_variance"]
            band = f"plp{sample_rate}"
            inputs = self._define_training_inputs(frontend)
            settings = {"gmm": self.settings["gmm"]}
            models[band] = Artifact("train_gmm", f"{self.name}-{band}", settings, inputs)
        return models

    def define_tuning_scores(self) -> dict[str, list[Artifact]]:
        return {
            corpus: [
                self._define_held_out_scores(corpus, band, model)
                for band, model in self.define_acoustic_models().items()
            ]
            for corpus in self.training_corpora
            if self._config["corpora"][corpus]["held_out"]
        }

    def define_lattices(self, corpus: str) -> Artifact:
        bands = list(self.define_acoustic_models().values())
        return self._define_decoding(f"{corpus}-{self.name}", corpus, {"bands": bands})

    def define_nuclei(self, corpus: str) -> Artifact:
        decode = self.settings["decode"]
        scales = {0, *decode["sweep"], decode["grammar_scale"]} - {"auto"}
        return self._define_rescoring(self.define_lattices(corpus), scales)

    def _define_held_out_scores(self, corpus: str, band: str, model: Artifact) -> Artifact:
        inputs = {"bands": [model], "held_out": [self.define_labels(corpus)]}
        lattices = self._define_decoding(f"{corpus}-held-out-{self.name}-{band}", corpus, inputs)
        nuclei = self._define_rescoring(lattices, set(self.settings["decode"]["sweep"]))
        return self._define_scoring(corpus, nuclei, is_aligned=True)

    def _define_decoding(
        self, name: str, corpus: str, inputs: dict[str, list[Artifact]]
    ) -> Artifact:
        decode = self.settings["decode"]
        settings = {"beam": decode["lattice_beam"], "write_slf": decode["write_slf"]}
        inputs = inputs | {"data": [self._corpora.define_audio(corpus)]}
        return Artifact("decode_lattices", name, settings, inputs)

    def _define_rescoring(self, lattices: Artifact, scales: set[float]) -> Artifact:
        inputs = {"lattices": [lattices], "bands": lattices.inputs["bands"]}
        return Artifact("rescore_lattices", lattices.name, {"scales": sorted(scales)}, inputs)


class HybridSystem(TrainedSystem):
    config_sections: tuple[str, ...] = ("network",)

    def define_model(self) -> Artifact:
        sounds = sorted(self.settings["network"]["sounds"])
        rooms = sorted(self.settings["network"]["rooms"])
        corpora = self.training_corpora
        corpus_settings = [self._config["corpora"][corpus] for corpus in corpora]
        settings = self._select_model_settings() | {
            "weights": [corpus["weight"] for corpus in corpus_settings],
            "sound_weights": [self._config["corpora"][corpus]["weight"] for corpus in sounds],
            "filled_pauses": [",".join(corpus["filled_pauses"]) for corpus in corpus_settings],
        }
        inputs = self._define_training_inputs(_MEL_FRONTEND) | {
            "data": list(map(self._corpora.define_audio, corpora)),
            "alignments": list(map(self._corpora.define_alignments, corpora)),
            "sounds": [self._corpora.define_features(corpus, _MEL_FRONTEND) for corpus in sounds],
            "rooms": [self._corpora.define_features(corpus, _MEL_FRONTEND) for corpus in rooms],
        }
        return Artifact("train_network", self.name, settings, inputs)

    def define_acoustic_models(self) -> dict[str, Artifact]:
        return {"network": self.define_model()}

    def define_nuclei(self, corpus: str) -> Artifact:
        inputs = {"data": [self._corpora.define_audio(corpus)], "network": [self.define_model()]}
        return Artifact("detect_nuclei", f"{corpus}-{self.name}", {}, inputs)

    def _select_model_settings(self) -> Config:
        network = dict(self.settings["network"])
        del network["sounds"], network["rooms"]
        if initial_model := network.pop("initial_model"):
            initial_model = hash_model(locate_model(initial_model, "network.initial_model"))
        return {"network": network, "initial_model": initial_model}


class EncoderSystem(HybridSystem):
    config_sections = ("encoder",)

    def _select_model_settings(self) -> Config:
        encoder = dict(self.settings["encoder"])
        network = {key: self.settings["network"][key] for key in _AUGMENTATION_KEYS}
        settings: Config = {"network": network, "encoder": encoder}
        if encoder["source"] not in HUB_REVISIONS:
            directory = locate_path(encoder.pop("source"), "encoder.source")
            settings["encoder_directory"] = hash_source(directory)
        return settings


def make_system(name: str, config: Config, corpora: Corpora) -> System:
    settings = config["runs"][name]
    if "model" in settings:
        return System(name, settings, config, corpora)
    system_classes = {"gmm": GmmSystem, "hybrid": HybridSystem, "encoder": EncoderSystem}
    return system_classes[settings["system"]](name, settings, config, corpora)
