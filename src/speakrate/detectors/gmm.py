"""Yuan & Liberman's recognizer: every vowel that it decodes is a syllable."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from speakrate.acoustic.gmm import Gmm
from speakrate.audio.recording import Channel
from speakrate.detectors.detection import Detection
from speakrate.features.bandwidth import is_narrowband
from speakrate.features.frontend import PlpFrontend
from speakrate.hmm.classes import ClassSet
from speakrate.hmm.decoder import Topology, decode_scores
from speakrate.hmm.lattice import Lattice, make_lattice

_NONSPEECH_PENALTY = 500


@dataclass(frozen=True)
class AcousticModel:
    """The acoustic model for one sample rate."""

    frontend: PlpFrontend
    gmm: Gmm
    topology: Topology


@dataclass(frozen=True)
class GmmRecognizer:
    classes: ClassSet
    bigram: np.ndarray
    grammar_scale: float
    bands: tuple[AcousticModel, ...]
    """One acoustic model for each bandwidth."""

    def detect(self, channel: Channel) -> Detection:
        model = self._select_acoustic_model(channel)
        scores = self._stream_state_scores(model, channel)
        labels = decode_scores(scores, model.topology, self.grammar_scale * self.bigram)
        return Detection(labels.get_midpoints(self.classes.is_vowel), labels, self.classes)

    def decode_lattice(self, channel: Channel, *, beam: float) -> Lattice:
        model = self._select_acoustic_model(channel)
        empty = np.zeros((0, *model.topology.self_loops.shape), np.float32)
        scores = np.concatenate([empty, *self._stream_state_scores(model, channel)])
        return make_lattice(scores, model.topology, self.bigram, beam=beam)

    def _select_acoustic_model(self, channel: Channel) -> AcousticModel:
        select = min if len(self.bands) > 1 and is_narrowband(channel) else max
        return select(self.bands, key=lambda model: model.frontend.rate)

    def _stream_state_scores(self, model: AcousticModel, channel: Channel) -> Iterator[np.ndarray]:
        penalties = np.full((len(self.classes.names), 1), _NONSPEECH_PENALTY, np.float32)
        penalties[self.classes.pause_index] = 0
        for features, is_nonspeech in model.frontend.stream_features(channel):
            scores = model.gmm.compute_log_likelihoods(features)
            scores[is_nonspeech] = -penalties
            yield scores
