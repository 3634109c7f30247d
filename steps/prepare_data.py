"""Read a corpus in one of the formats of local/, and write a Kaldi data directory.

With `--part audio` it has no transcripts or other annotations. With `--digest`, the corpus must
still be the one that the workflow hashed.
"""

from pathlib import Path

from local import read_corpus
from speakrate.corpus.audio_index import write_audio_index
from speakrate.corpus.preparation import prepare_datadir
from steps.corpus_digests import (
    CorpusLocation,
    hash_corpus_files,
    hash_reader,
    hash_utterances,
    remove_annotations,
)
from steps.runner import Counts, Input, Job, check_digest, run_step


def prepare_data(
    job: Job,
    *,
    format: str,
    options: dict | None = None,
    corpus: Path = Path(),
    download: Input | None = None,
    part: str = "all",
    digest: str | None = None,
) -> Counts:
    location = CorpusLocation(format, (download or corpus).absolute(), options or {})
    reader_options = {**location.options, "output": job.output.absolute()}
    if part == "files":
        file_version = hash_corpus_files(location)
        job.watch_files(file_version.files)
    utterances, skipped = read_corpus(format, location.root, reader_options)
    version = hash_utterances(utterances, skipped, location.read_cache()["files"])
    job.watch_files(version.files)
    digests = version.digests | {"reader": hash_reader(format, location.options)}
    if part == "files":
        digests |= file_version.digests
    if digest and digests[part] != digest:
        location.cache_path.unlink(missing_ok=True)
    check_digest(location.root, digests[part], digest)
    if part == "audio":
        utterances = list(map(remove_annotations, utterances))
        skipped = []
    counts = prepare_datadir(
        utterances, skipped, job.output, location=str(location.root), jobs=job.threads
    )
    write_audio_index(job.output, version.files)
    return counts


if __name__ == "__main__":
    run_step(prepare_data)
