"""Decode a corpus into lattices; with --held-out, only that labels directory's held-out part."""

from speakrate.corpus.gmm_models import merge_bands
from speakrate.corpus.lattices import decode_corpus
from speakrate.corpus.splits import read_split
from steps.runner import AudioInput, Counts, Input, Job, run_step


def decode_lattices(
    job: Job,
    *,
    data: AudioInput,
    bands: list[Input],
    held_out: Input | None = None,
    beam: float,
    write_slf: bool = False,
) -> Counts:
    return decode_corpus(
        data,
        job.output,
        merge_bands(bands),
        utterance_ids=set(read_split(held_out, "held_out")) if held_out else None,
        beam=beam,
        with_slf=write_slf,
        jobs=job.threads,
    )


if __name__ == "__main__":
    run_step(decode_lattices)
