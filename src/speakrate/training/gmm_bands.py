"""Training of one band of a GMM-HMM system, on stored features and labels."""

from collections.abc import Sequence
from pathlib import Path

from speakrate.corpus.splits import read_split
from speakrate.detectors.gmm import AcousticModel, GmmRecognizer
from speakrate.detectors.store import save_model
from speakrate.features.frontend import PlpFrontend
from speakrate.formats.json_files import Counts
from speakrate.hmm.bigram import read_arpa
from speakrate.training.corpus_labels import read_stored_class_table
from speakrate.training.examples import list_entries
from speakrate.training.gmm_trainer import GmmSettings, train_gmm


def train_gmm_band(
    feature_directories: Sequence[Path],
    labels_directories: Sequence[Path],
    output_directory: Path,
    *,
    bigram_path: Path,
    frontend: PlpFrontend,
    settings: GmmSettings,
    work_directory: Path,
    jobs: int,
) -> Counts:
    """Write a model of one sample rate, with a grammar scale of 0. It resumes after a crash.

    The two sequences have one directory for each corpus, in the same order.
    """
    classes = read_stored_class_table(labels_directories[0]).classes
    entries = [
        entry
        for features, labels in zip(feature_directories, labels_directories, strict=True)
        for entry in list_entries(features, labels, read_split(labels, "train"))
    ]
    checkpoint = work_directory / "statistics.npz"
    gmm, topology, log_likelihoods = train_gmm(
        entries, len(classes.names), settings, checkpoint=checkpoint, jobs=jobs
    )
    bigram = read_arpa(bigram_path, classes.names)
    band = AcousticModel(frontend, gmm, topology)
    save_model(output_directory, GmmRecognizer(classes, bigram, 0, (band,)))
    return {"gaussians": int((gmm.weights > 0).sum()), "log_likelihood": log_likelihoods}
