"""GMM-HMMs as HTK master macro files."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from speakrate.acoustic.gmm import Gmm
from speakrate.formats.text import write_lines
from speakrate.hmm.decoder import Topology


def write_mmf(path: Path, names: Sequence[str], gmm: Gmm, topology: Topology) -> None:
    """The parameter kind is USER: the models fit speakrate's normalised features, not HCopy's."""
    write_lines(path, _format_models(names, gmm, topology))


def _format_models(names: Sequence[str], gmm: Gmm, topology: Topology) -> Iterator[str]:
    size = gmm.means.shape[-1]
    yield from ("~o", f"<STREAMINFO> 1 {size}", f"<VECSIZE> {size}<NULLD><USER><DIAGC>")
    for unit, name in enumerate(names):
        self_loops = topology.self_loops[unit]
        yield from (f'~h "{name}"', "<BEGINHMM>", f"<NUMSTATES> {len(self_loops) + 2}")
        for state in range(len(self_loops)):
            yield f"<STATE> {state + 2}"
            index = (unit, state)
            yield from _format_mixture(gmm.weights[index], gmm.means[index], gmm.variances[index])
        transitions = np.diag([0, *self_loops, 0]) + np.diag([1, *(1 - self_loops)], k=1)
        yield from (f"<TRANSP> {len(transitions)}", *map(_format_vector, transitions), "<ENDHMM>")


def _format_mixture(weights: np.ndarray, means: np.ndarray, variances: np.ndarray) -> Iterator[str]:
    components = np.flatnonzero(weights)
    yield f"<NUMMIXES> {len(components)}"
    for number, component in enumerate(components, start=1):
        yield f"<MIXTURE> {number} {weights[component]:e}"
        yield from (f"<MEAN> {means.shape[1]}", _format_vector(means[component]))
        yield from (f"<VARIANCE> {means.shape[1]}", _format_vector(variances[component]))
        yield f"<GCONST> {np.log(2 * np.pi * variances[component]).sum():e}"


def _format_vector(values: np.ndarray) -> str:
    return "".join(f" {value:e}" for value in values.tolist())
