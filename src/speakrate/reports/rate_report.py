"""Siegler's chapter 4 on one corpus: `results.md`, `results.html` and a row an utterance."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from speakrate.asr.lexicon import split_words
from speakrate.errors import SpeakrateError
from speakrate.formats.datadir import Utterance, read_table
from speakrate.formats.table_writer import write_tsv
from speakrate.measures.durations import DurationModel
from speakrate.measures.siegler import AlignedUtterance, Window
from speakrate.measures.word_errors import count_errors
from speakrate.reports import rate_metrics
from speakrate.reports.document import Section, save_document

Alignments = Mapping[str, AlignedUtterance]

_WINDOWS: tuple[Window, ...] = (1, 3, "word")
_PLOTTED_WORD_COUNT = 20


@dataclass(frozen=True)
class BlindMeasurements:
    """What was measured without transcripts. Speeds are in seconds of audio a CPU second."""

    alignments: Alignments
    """Of the recognizer's hypotheses."""
    alignment_speed: float
    syllable_scores: pd.DataFrame
    detection_speed: float


def write_rate_metrics_report(
    directory: Path,
    *,
    corpus: str,
    note: str,
    utterances: Mapping[str, Utterance],
    alignments: Alignments,
    model: DurationModel,
    hypotheses: Mapping[str, Path],
    blind: BlindMeasurements,
) -> int:
    """`hypotheses` has each recognizer's Kaldi `text` file. Returns the number of utterances."""
    table = _compute_metrics(alignments, model)
    table["speaker"] = [utterances[key].speaker for key in table.index]
    size = f"{corpus}: {len(table)} utterances, {table['speaker'].nunique()} speakers."
    sections = [Section("", [size, note] if note else [size])]
    sections += rate_metrics.make_distribution_sections(table)
    percentiles: dict[str, list[float]] = defaultdict(list)
    for key, alignment in alignments.items():
        percentiles[utterances[key].speaker] += alignment.compute_percentiles(model, 3)
    sections += rate_metrics.make_exponential_sections(percentiles)
    example = min(
        alignments, key=lambda key: abs(len(alignments[key].words or []) - _PLOTTED_WORD_COUNT)
    )
    words = list(alignments[example].compute_word_percentiles(model))
    sections.append(rate_metrics.plot_words(example, words))
    for recognizer, path in hypotheses.items():
        errors = _score_hypotheses(path, utterances)
        sections += rate_metrics.make_error_sections(recognizer, table.join(errors, how="inner"))
    method = "The syllable rate is the shipped model's, against dictionary syllables."
    rows = list(_make_agreement_rows(table, blind, model))
    sections.append(Section("Rates without a transcript, against those with one", [method], rows))
    save_document(directory, "rate_metrics", sections)
    table = table.reset_index(names="utt")
    write_tsv(directory / "results.tsv", list(table), table.to_dict("records"), guard=True)
    return len(table)


def _compute_metrics(alignments: Alignments, model: DurationModel) -> pd.DataFrame:
    rows = {}
    for key, alignment in alignments.items():
        rows[key] = {"word_rate": alignment.word_rate, "phone_rate": alignment.phone_rate}
        for window in _WINDOWS:
            rows[key][f"percentile_{window}"] = alignment.compute_duration_percentile(model, window)
    return pd.DataFrame.from_dict(rows, orient="index", dtype=float)


def _score_hypotheses(path: Path, utterances: Mapping[str, Utterance]) -> pd.DataFrame:
    """An id may lack the speaker prefix that preparation added, if all are unique without it."""
    ids = {key.removeprefix(f"{u.speaker}-"): key for key, u in utterances.items()}
    if len(ids) < len(utterances):
        ids = {}
    ids |= {key: key for key in utterances}
    rows = {}
    for name, text in read_table(path).items():
        if name not in ids:
            raise SpeakrateError(
                f"{path}: '{name}' is no utterance's id. Use ids like '{min(utterances)}'."
            )
        if reference := split_words(utterances[ids[name]].text):
            rows[ids[name]] = count_errors(reference, split_words(text))
    if not rows:
        raise SpeakrateError(f"{path}: no line is for an utterance with a transcript. Check it.")
    return pd.DataFrame.from_dict(rows, orient="index")


def _make_agreement_rows(
    table: pd.DataFrame, blind: BlindMeasurements, model: DurationModel
) -> Iterator[dict[str, str]]:
    estimates = _compute_metrics(blind.alignments, model)
    for metric, name in rate_metrics.METRICS.items():
        yield rate_metrics.make_agreement_row(
            name, table[metric], estimates[metric], blind.alignment_speed
        )
    scores = blind.syllable_scores[blind.syllable_scores["utt"].isin(estimates.index)]
    reference, detected = (
        scores[count] / scores["duration"] for count in ("reference", "detected")
    )
    yield rate_metrics.make_agreement_row(
        "syllable rate", reference, detected, blind.detection_speed
    )
