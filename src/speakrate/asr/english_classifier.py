"""A network that tells English from other languages by the sound, without recognizing words."""

from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

import numpy as np

from speakrate.acoustic.network import Architecture, Network
from speakrate.audio.recording import Channel
from speakrate.detectors.hybrid import run_padded
from speakrate.detectors.store import export_network_arrays, make_network
from speakrate.features.frontend import MelFrontend
from speakrate.formats.json_files import read_json, write_json
from speakrate.segments import FRAMES_PER_SECOND

_SHIPPED_DIRECTORY = Path(__file__).parents[1] / "models/english"


@dataclass(frozen=True)
class EnglishClassifier:
    frontend: MelFrontend
    network: Network

    def compute_log_odds(self, channel: Channel, nuclei: np.ndarray) -> np.ndarray:
        """That the speech around each nucleus is English. `channel` is held in memory."""
        if not len(nuclei):
            return np.zeros(0)
        features = self.frontend.normalise_power(self.frontend.compute_stored_features(channel))
        frames = (nuclei * FRAMES_PER_SECOND).astype(int)
        return run_padded(self.network, features)[:, 0].take(frames, mode="clip")

    def save(self, directory: Path) -> None:
        directory.mkdir(parents=True, exist_ok=True)
        np.savez(directory / "network.npz", **export_network_arrays(self.network))
        shape = asdict(self.network.architecture)
        write_json(directory / "network.json", {"frontend": asdict(self.frontend), "shape": shape})


@cache
def load_english_classifier(directory: Path = _SHIPPED_DIRECTORY) -> EnglishClassifier:
    description = read_json(directory / "network.json")
    frontend = MelFrontend(**description["frontend"])
    with np.load(directory / "network.npz", allow_pickle=False) as arrays:
        network = make_network(arrays, Architecture(**description["shape"]), frontend.bands, 1)
    return EnglishClassifier(frontend, network)
