"""PocketSphinx's word lattices as arrays."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import numpy as np
from pocketsphinx import Decoder

from speakrate.asr.word_recognizer import load_recognizer
from speakrate.formats.text import write_atomically

MAX_ACTIVE_HMMS = 1500
"""Per frame, in the first pass. PocketSphinx's 30,000 takes over twice as long."""
SENTENCE_START = "<s>"
SENTENCE_END = "</s>"


@dataclass(frozen=True)
class WordLattice:
    """Nodes are in order of start frame: the first is `<s>`, and the last ends every path."""

    words: np.ndarray
    """The word of each node, without its pronunciation number."""
    links: np.ndarray
    """`(links, 3)`: source node, target node and acoustic log-likelihood to base 1.0001.

    Sorted by source. The score of a link into a filler includes the filler's penalty.
    """

    def save(self, path: Path) -> None:
        with write_atomically(path) as temporary, temporary.open("wb") as file:
            np.savez_compressed(file, words=self.words, links=self.links.T.copy())

    @classmethod
    def load(cls, path: Path) -> "WordLattice":
        with np.load(path) as arrays:
            return cls(arrays["words"], arrays["links"].T)


EMPTY_LATTICE = WordLattice(np.array([SENTENCE_START]), np.zeros((0, 3), np.int32))


def get_lattice_path(directory: Path, utterance_id: str) -> Path:
    return directory / f"{quote(utterance_id, safe='')}.npz"


def decode_lattice(samples: np.ndarray) -> WordLattice:
    """The lattice of 16 kHz samples; it has no links if they are silent or the search fails."""
    if not samples.any():
        return EMPTY_LATTICE
    recognizer = load_recognizer(maxhmmpf=MAX_ACTIVE_HMMS, bestpath=False)
    recognizer.recognize(samples)
    return extract_lattice(recognizer.decoder)


def extract_lattice(decoder: Decoder) -> WordLattice:
    """The lattice of the decoder's last utterance."""
    lattice = decoder.get_lattice()
    if lattice is None:
        return EMPTY_LATTICE
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "lattice"
        lattice.write(str(path))
        return parse_lattice(path.read_text(encoding="utf-8"))


def parse_lattice(text: str) -> WordLattice:
    """Parse the Sphinx-III text format, whose nodes are in reverse order of start frame."""
    header, _, edges = text.partition("Edges (FROM-NODEID TO-NODEID ASCORE)\n")
    node_lines = header.partition("LAST-ENDFRAME)\n")[2].partition("#\n")[0].splitlines()
    words = np.array([line.split()[1].partition("(")[0] for line in reversed(node_lines)])
    links = np.array(edges.removesuffix("End\n").split(), np.int32).reshape(-1, 3)
    links[:, :2] = len(words) - 1 - links[:, :2]
    return WordLattice(words, links[np.lexsort((links[:, 1], links[:, 0]))])
