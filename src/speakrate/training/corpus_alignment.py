"""Forced alignment of a corpus's transcripts with a hybrid model, in any language."""

from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from speakrate.corpus.alignment import Outcomes, write_alignments
from speakrate.corpus.shards import map_resumable_shards
from speakrate.detectors.registry import get_detector
from speakrate.errors import SpeakrateError
from speakrate.formats.datadir import Utterance, read_datadir, write_table
from speakrate.formats.json_files import Counts, read_json
from speakrate.speakers.utterances import load_utterance_audio
from speakrate.training.transcript_aligner import TranscriptAligner


class AlignerSettings(NamedTuple):
    model: str
    language: str | None
    lexicon: Path | None
    force_vowels: bool


def align_corpus_with_network(
    data_directory: Path,
    output_directory: Path,
    settings: AlignerSettings,
    *,
    work_directory: Path,
    jobs: int,
) -> Counts:
    """Write an alignment directory, with each transcript's syllable count in `utt2syllables`."""
    _load_aligner(settings)  # A bad setting stops the job, not each utterance.
    shard_paths = map_resumable_shards(
        partial(_align_shard, settings),
        read_datadir(data_directory),
        work_directory=work_directory,
        jobs=jobs,
    )
    outcomes = (item for path in shard_paths for item in read_json(path).items())
    counts = {key: outcome["syllables"] for key, outcome in outcomes if "syllables" in outcome}
    write_table(output_directory / "utt2syllables", counts)
    return write_alignments(shard_paths, output_directory) | {"method": "network"}


@cache
def _load_aligner(settings: AlignerSettings) -> TranscriptAligner:
    model, language, lexicon, force_vowels = settings
    return TranscriptAligner(get_detector(model), language, lexicon, force_vowels=force_vowels)


def _align_shard(settings: AlignerSettings, utterances: list[Utterance]) -> Outcomes:
    aligner = _load_aligner(settings)
    outcomes: Outcomes = {}
    for utterance, channel in load_utterance_audio(utterances):
        power = aligner.frontend.compute_stored_features(channel)
        try:
            alignment = aligner.align(power, utterance.text)
        except SpeakrateError as error:
            outcomes[utterance.id] = {"failed": str(error)}
            continue
        outcomes[utterance.id] = {
            "phones": alignment.phones,
            "words": alignment.words,
            "unknown": alignment.unknown_words,
            "syllables": alignment.syllable_count,
        }
    return outcomes
