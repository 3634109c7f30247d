"""Force-align the transcripts, or the `text` in --hypotheses, with PocketSphinx.

With --model, that hybrid model aligns the transcripts instead, by --language, --lexicon or both.
"""

from steps.runner import AudioInput, Counts, Input, Job, Model, Source, run_step


def align_transcripts(
    job: Job,
    *,
    data: AudioInput,
    hypotheses: Input | None = None,
    lexicon: Source | None = None,
    model: Model | None = None,
    language: str | None = None,
    force_vowels: bool = False,
) -> Counts:
    # Each aligner is slow to import.
    if model:
        from speakrate.training.corpus_alignment import AlignerSettings, align_corpus_with_network

        return align_corpus_with_network(
            data,
            job.output,
            AlignerSettings(model, language, lexicon, force_vowels),
            work_directory=job.work,
            jobs=job.threads,
        )
    from speakrate.corpus.forced_alignment import align_corpus

    return align_corpus(
        data,
        job.output,
        transcripts=hypotheses / "text" if hypotheses else None,
        lexicon=lexicon,
        work_directory=job.work,
        jobs=job.threads,
    )


if __name__ == "__main__":
    run_step(align_transcripts)
