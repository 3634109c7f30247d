"""Lattices in HTK's Standard Lattice Format."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from speakrate.formats.text import write_lines
from speakrate.hmm.lattice import Lattice
from speakrate.segments import FRAMES_PER_SECOND


def write_slf(
    path: Path, utterance: str, lattice: Lattice, bigram: np.ndarray, names: Sequence[str]
) -> None:
    """A node is a unit ending at a time. Links carry acoustic (`a`) and unscaled bigram (`l`)."""
    boundary_unit = len(names)
    frame_count = int(lattice.end.max(initial=0))
    exits = set(zip(lattice.end.tolist(), lattice.unit.tolist(), strict=True))
    nodes = [(0, boundary_unit), *sorted(exits)]
    node_ids = {node: node_id for node_id, node in enumerate(nodes)}
    units_by_end = defaultdict(list)
    for frame, unit in nodes:
        units_by_end[frame].append(unit)
    arcs = zip(lattice.start, lattice.end, lattice.unit, lattice.acoustic, strict=True)
    links = [
        (node_ids[start, predecessor], node_ids[end, unit], acoustic, bigram[predecessor, unit])
        for start, end, unit, acoustic in arcs
        for predecessor in units_by_end[start]
    ]
    links += [
        (node_ids[frame_count, unit], len(nodes), 0.0, bigram[unit, boundary_unit])
        for unit in units_by_end[frame_count]
    ]
    nodes.append((frame_count, boundary_unit))
    words = [*names, "!NULL"]
    write_lines(
        path,
        [
            "VERSION=1.0",
            f"UTTERANCE={utterance}",
            "lmscale=1.00 wdpenalty=0.00",
            f"N={len(nodes)} L={len(links)}",
            *(
                f"I={node_id} t={frame / FRAMES_PER_SECOND:.2f} W={words[unit]}"
                for node_id, (frame, unit) in enumerate(nodes)
            ),
            *(
                f"J={link_id} S={source} E={target} a={acoustic:.4f} l={grammar:.6f}"
                for link_id, (source, target, acoustic, grammar) in enumerate(links)
            ),
        ],
    )
