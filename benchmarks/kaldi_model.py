"""One of our GMM-HMMs as Kaldi's model and graphs, so that both programs have equal parameters."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from benchmarks.timing import make_command
from speakrate.detectors.gmm import AcousticModel
from speakrate.formats.text import write_lines

_DEFAULT_BEAM = 16


def make_decode_script(features: str, grammar_scale: float) -> str:
    # Kaldi's default beam assumes acoustic scores that are divided by the grammar scale.
    beam = _DEFAULT_BEAM * max(grammar_scale, 1)
    options = f"--acoustic-scale=1 --beam={beam}"
    return f"gmm-decode-faster {options} final.mdl HCLG.fst {features} ark,t:words"


def make_audio_to_result_script(grammar_scale: float) -> str:
    """Features are normalised as speakrate's are, or the beam would prune differently."""
    return (
        "compute-plp-feats --dither=0 --use-energy=false scp:wav.scp ark:plp && "
        "apply-cmvn-sliding --center=true --norm-vars=true --cmn-window=800 ark:plp ark:normal && "
        f"add-deltas ark:normal ark:all && {make_decode_script('ark:all', grammar_scale)}"
    )


def export_to_kaldi(directory: Path, model: AcousticModel, grammar: np.ndarray) -> None:
    """Write `final.mdl`, `tree`, `HCLG.fst` and `L.fst`. Kaldi's phone `u + 1` is unit `u`."""
    unit_count, state_count, _, size = model.gmm.means.shape
    phones = " ".join(str(unit + 1) for unit in range(unit_count))
    chain = [
        f"<State> {s} <PdfClass> {s} <Transition> {s} 0.7 <Transition> {s + 1} 0.3 </State>"
        for s in range(state_count)
    ]
    entry = [f"<ForPhones> {phones} </ForPhones>", *chain, f"<State> {state_count} </State>"]
    write_lines(
        directory / "topo", ["<Topology> <TopologyEntry>", *entry, "</TopologyEntry> </Topology>"]
    )
    make_command(
        "gmm-init-mono", "--binary=false", "topo", size, "flat.mdl", "tree", cwd=directory
    )()
    transitions = (directory / "flat.mdl").read_text().partition("<DIMENSION>")[0]
    header = f"{transitions}<DIMENSION> {size} <NUMPDFS> {unit_count * state_count}"
    write_lines(directory / "text.mdl", [header, *_format_densities(model)])
    make_command("gmm-copy", "text.mdl", "final.mdl", cwd=directory)()
    write_lines(directory / "HCLG.txt", _format_decoding_graph(model, grammar))
    write_lines(directory / "L.txt", [*(f"0 0 {u + 1} {u + 1}" for u in range(unit_count)), "0"])
    for name in ("HCLG", "L"):
        make_command("fstcompile", f"{name}.txt", f"{name}.fst", cwd=directory)()


def _format_densities(model: AcousticModel) -> Iterator[str]:
    def format_matrix(rows: Iterable[np.ndarray]) -> str:
        return "[\n" + "\n".join(" ".join(map(str, row)) for row in rows) + " ]"

    for state in np.ndindex(model.gmm.weights.shape[:2]):
        is_used = model.gmm.weights[state] > 0
        weights, means, variances = (
            array[state][is_used]
            for array in (model.gmm.weights, model.gmm.means, model.gmm.variances)
        )
        yield f"<DiagGMM> <WEIGHTS> [ {' '.join(map(str, weights))} ]"
        yield f"<MEANS_INVVARS> {format_matrix(means / variances)}"
        yield f"<INV_VARS> {format_matrix(1 / variances)} </DiagGMM>"


def _format_decoding_graph(model: AcousticModel, grammar: np.ndarray) -> Iterator[str]:
    """Node 0 is the start; each unit has a node for each state, and one for its exit."""
    unit_count, state_count = model.topology.self_loops.shape
    for predecessor in (unit_count, *range(unit_count)):
        source = 0 if predecessor == unit_count else (predecessor + 1) * (state_count + 1)
        for unit in range(unit_count):
            target = 1 + unit * (state_count + 1)
            yield f"{source} {target} 0 {unit + 1} {-grammar[predecessor, unit]}"
        if source:
            yield f"{source} {-grammar[predecessor, unit_count]}"
    for unit, state in np.ndindex(unit_count, state_count):
        node = 1 + unit * (state_count + 1) + state
        transition = 1 + 2 * (unit * state_count + state)
        yield f"{node} {node} {transition} 0 {-model.topology.log_self_loops[unit, state]}"
        yield f"{node} {node + 1} {transition + 1} 0 {-model.topology.log_transitions[unit, state]}"
