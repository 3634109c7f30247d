"""Forced alignment of a corpus's transcripts with PocketSphinx."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from speakrate.asr.aligner import SAMPLE_RATE, load_aligner
from speakrate.corpus.alignment import Outcomes, write_alignments
from speakrate.corpus.shards import map_resumable_shards
from speakrate.errors import SpeakrateError
from speakrate.formats.datadir import Utterance, read_datadir, read_table
from speakrate.formats.json_files import Counts
from speakrate.speakers.utterances import load_utterance_audio


def align_corpus(
    data_directory: Path,
    output_directory: Path,
    *,
    transcripts: Path | None = None,
    lexicon: Path | None = None,
    work_directory: Path,
    jobs: int,
) -> Counts:
    """Align the data directory's `text`, or the Kaldi text file `transcripts` in its place."""
    utterances = read_datadir(data_directory)
    if transcripts:
        texts = read_table(transcripts)
        utterances = [replace(u, text=texts[u.id]) for u in utterances if u.id in texts]
    shard_paths = map_resumable_shards(
        partial(_align_shard, lexicon), utterances, work_directory=work_directory, jobs=jobs
    )
    return write_alignments(shard_paths, output_directory) | {"method": "pocketsphinx"}


def _align_shard(lexicon: Path | None, utterances: list[Utterance]) -> Outcomes:
    aligner = load_aligner(lexicon)
    outcomes: Outcomes = {}
    for utterance, channel in load_utterance_audio(utterances):
        try:
            result = aligner.align(channel.samples(SAMPLE_RATE), utterance.text)
        except SpeakrateError as error:
            outcomes[utterance.id] = {"failed": str(error)}
        else:
            outcomes[utterance.id] = {
                "phones": result.phones,
                "words": result.words,
                "unknown": result.unknown_words,
            }
    return outcomes
