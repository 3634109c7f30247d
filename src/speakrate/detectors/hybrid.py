"""The hybrid recognizer: a network scores the classes for the decoder, and marks the nuclei."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from speakrate.acoustic.network import Network
from speakrate.audio.recording import Channel
from speakrate.detectors.candidates import (
    POSTERIOR_COLUMNS,
    Threshold,
    compute_error_probabilities,
    compute_posteriors,
    find_candidates,
    find_split_filled_pauses,
    score_filled_pauses,
)
from speakrate.detectors.count_errors import CountErrorModel
from speakrate.detectors.detection import Detection
from speakrate.features.activity import PEAK_HALF_WINDOW
from speakrate.features.frontend import MelFrontend
from speakrate.features.sliding import iterate_with_context
from speakrate.hmm.classes import ClassSet, Labels
from speakrate.hmm.decoder import Topology, decode_scores

EDGE_FRAMES = 8  # Silence put around a recording, as around every training example.
_CHUNK_FRAMES = 4000


@dataclass(frozen=True)
class HybridRecognizer:
    classes: ClassSet
    bigram: np.ndarray
    grammar_scale: float
    frontend: MelFrontend
    network: Network
    """Its outputs are the classes, the nucleus and perhaps the filled pause."""
    topology: Topology
    threshold: Threshold
    filled_pause_threshold: float | None = None
    """None if the network has no filled-pause output."""
    count_error_model: CountErrorModel | None = None

    def detect(self, channel: Channel) -> Detection:
        chunks = [np.zeros((0, POSTERIOR_COLUMNS), np.float32)]
        class_count, state_count = self.topology.self_loops.shape

        def iterate_state_scores() -> Iterator[np.ndarray]:
            for logits in self._iterate_logits(channel):
                chunks.append(compute_posteriors(logits, self.classes.is_vowel))
                # The decoder compares classes within a frame, so logits need no softmax.
                yield np.repeat(logits[:, :class_count, None], state_count, axis=2)

        transitions = self.grammar_scale * self.bigram
        labels = decode_scores(iterate_state_scores(), self.topology, transitions)
        return self.make_detection(np.concatenate(chunks), labels)

    def make_detection(self, frame_posteriors: np.ndarray, labels: Labels) -> Detection:
        """`frame_posteriors` are those of `compute_posteriors`."""
        times, posteriors = find_candidates(frame_posteriors)
        is_accepted = self.threshold.accept_candidates(times, posteriors)
        is_filled_pause = None
        if self.filled_pause_threshold is not None:
            scores = score_filled_pauses(frame_posteriors, times[is_accepted])
            is_filled_pause = is_accepted.copy()
            is_filled_pause[is_accepted] = scores >= self.filled_pause_threshold
            is_accepted[find_split_filled_pauses(times, posteriors, is_filled_pause)] = False
            is_filled_pause = is_filled_pause[is_accepted]
        nuclei = times[is_accepted]
        errors = np.array([times, compute_error_probabilities(posteriors, is_accepted)])
        return Detection(
            nuclei, labels, self.classes, errors, is_filled_pause, self.count_error_model
        )

    def _iterate_logits(self, channel: Channel) -> Iterator[np.ndarray]:
        context = self.network.architecture.context
        margin = context + PEAK_HALF_WINDOW + 2 * self.network.architecture.stride
        for power, new in iterate_with_context(
            self.frontend.stream_power(channel), margin, _CHUNK_FRAMES
        ):
            first = max(new.start - context, 0)
            features = self.frontend.normalise_power(power)[first : new.stop + context]
            yield run_padded(self.network, features)[new.start - first : new.stop - first]


def run_padded(network: Network, features: np.ndarray) -> np.ndarray:
    """The network's logits for any number of frames."""
    frames, bands = features.shape
    length = frames + 2 * EDGE_FRAMES + -frames % network.architecture.stride
    padded = np.zeros((length, bands), np.float32)
    inside = slice(EDGE_FRAMES, EDGE_FRAMES + frames)
    padded[inside] = features
    return network(padded)[inside]
