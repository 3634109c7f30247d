"""Aligned phones to class labels by frame, and the bigram of those labels."""

import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from speakrate.corpus.splits import read_split, select_held_out
from speakrate.formats.ctm import StoredCtm
from speakrate.formats.datadir import read_datadir
from speakrate.formats.json_files import Counts
from speakrate.formats.kaldi_archive import read_archive
from speakrate.formats.mlf import write_mlf
from speakrate.formats.text import write_lines
from speakrate.hmm.bigram import estimate_bigram, write_arpa
from speakrate.hmm.classes import IGNORED, ClassTable, read_class_table
from speakrate.progress import log_progress
from speakrate.segments import FRAMES_PER_SECOND, UNKNOWN_SPEECH
from speakrate.training.examples import write_labels

_CLASS_TABLE = "classes.yaml"


def map_corpus_labels(
    data_directory: Path,
    alignment_directory: Path,
    output_directory: Path,
    *,
    class_table_path: Path,
    held_out_share: float,
) -> Counts:
    """Write the labels as Kaldi archives and an MLF, the split, and a copy of the class table."""
    table = read_class_table(class_table_path)
    shutil.copyfile(class_table_path, output_directory / _CLASS_TABLE)
    phones = StoredCtm(alignment_directory / "phones.ctm")
    all_utterances = read_datadir(data_directory)
    utterances = [utterance for utterance in all_utterances if utterance.id in phones]
    labels = {}
    for utterance in log_progress(utterances, len(utterances), "utterances"):
        frame_count = round((utterance.duration or 0) * FRAMES_PER_SECOND)
        location = f"'{utterance.id}'"
        labels[utterance.id] = table.map_phones(phones[utterance.id], frame_count, location)
    write_labels(output_directory, labels)
    names = table.classes.names
    write_mlf(
        output_directory / "labels.mlf",
        ((key, value.to_segments([*names, UNKNOWN_SPEECH])) for key, value in labels.items()),
    )
    held_out_ids = select_held_out(utterances, held_out_share)
    training_utterances = [u for u in utterances if u.id not in held_out_ids]
    write_lines(output_directory / "held_out", sorted(held_out_ids))
    write_lines(output_directory / "train", (u.id for u in training_utterances))
    token_counts = np.zeros(len(names), int)
    for utterance in training_utterances:
        units = labels[utterance.id].units
        token_counts += np.bincount(units[units != IGNORED], minlength=len(names))
    return {
        "tokens": dict(zip(names, token_counts.tolist(), strict=True)),
        "train_hours": sum(u.duration or 0 for u in training_utterances) / 3600,
        "held_out_utterances": len(held_out_ids),
        "unaligned_utterances": len(all_utterances) - len(utterances),
    }


def read_stored_class_table(labels_directory: Path) -> ClassTable:
    return read_class_table(labels_directory / _CLASS_TABLE)


def train_class_bigram(
    labels_directories: Sequence[Path], output_path: Path, *, vowel_bonus: float = 0.0
) -> Counts:
    """Write the class bigram of the `train` utterances as ARPA.

    `vowel_bonus` is added to the log probability of entering a vowel, as a negative insertion
    penalty. Without it a GMM deletes more vowels than it inserts.
    """

    def iterate_sequences() -> Iterator[np.ndarray]:
        for directory in labels_directories:
            training_ids = set(read_split(directory, "train"))
            for utterance_id, units in read_archive(directory / "units.ark"):
                if utterance_id in training_ids:
                    yield units

    classes = read_stored_class_table(labels_directories[0]).classes
    bigram = estimate_bigram(iterate_sequences(), len(classes.names))
    bigram[:, :-1] += vowel_bonus * classes.is_vowel
    write_arpa(output_path, bigram, classes.names)
    return {"classes": len(classes.names)}
