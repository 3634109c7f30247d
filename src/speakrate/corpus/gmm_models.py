"""Models of one band each, merged into the GMM-HMM recognizer that users run."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import cast

from speakrate.detectors.gmm import GmmRecognizer
from speakrate.detectors.store import load_model, save_model
from speakrate.hmm.mmf import write_mmf


def merge_bands(band_directories: Sequence[Path]) -> GmmRecognizer:
    """One recognizer with the acoustic models of all the directories."""
    models = [cast(GmmRecognizer, load_model(directory)) for directory in band_directories]
    return replace(models[0], bands=tuple(band for model in models for band in model.bands))


def export_gmm_model(
    band_directories: Sequence[Path], output_directory: Path, grammar_scale: float
) -> None:
    """Write the model directory that `speakrate estimate` loads, with MMFs in `htk/`."""
    model = replace(merge_bands(band_directories), grammar_scale=grammar_scale)
    save_model(output_directory, model)
    (output_directory / "htk").mkdir()
    for band in model.bands:
        path = output_directory / "htk" / f"gmm{band.frontend.rate}.mmf"
        write_mmf(path, model.classes.names, band.gmm, band.topology)
