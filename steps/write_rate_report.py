"""Write the tables and figures of Siegler's chapter 4.

--hypotheses '{"mine": "decoded/text"}' adds other recognizers' word errors.
"""

from speakrate.corpus.alignment import AlignedCorpus
from speakrate.corpus.score_tables import read_scores
from speakrate.formats.datadir import read_datadir
from speakrate.formats.json_files import read_manifest
from speakrate.measures.durations import DurationModel
from speakrate.reports.rate_report import BlindMeasurements, write_rate_metrics_report
from steps.runner import Counts, Input, Job, run_step


def write_rate_report(
    job: Job,
    *,
    data: Input,
    alignments: Input,
    durations: Input,
    recognized: Input,
    realigned: Input,
    nuclei: Input,
    scores: Input,
    corpus: str,
    note: str = "",
    hypotheses: dict | None = None,
) -> Counts:
    utterances = {utterance.id: utterance for utterance in read_datadir(data)}
    texts = {name: job.verify_source(source) for name, source in (hypotheses or {}).items()}
    recognized_seconds = 3600 * read_manifest(recognized)["counts"]["hours"]
    alignment_cpu_seconds = sum(
        read_manifest(stage)["cpu_seconds"] for stage in (recognized, realigned)
    )
    corpus_seconds = sum(utterance.duration or 0 for utterance in utterances.values())
    blind = BlindMeasurements(
        alignments=AlignedCorpus(realigned, utterances),
        alignment_speed=recognized_seconds / alignment_cpu_seconds,
        syllable_scores=read_scores(scores),
        detection_speed=corpus_seconds / read_manifest(nuclei)["cpu_seconds"],
    )
    count = write_rate_metrics_report(
        job.output,
        corpus=corpus,
        note=note,
        utterances=utterances,
        alignments=AlignedCorpus(alignments, utterances),
        model=DurationModel.load(durations / "durations.json"),
        hypotheses={"PocketSphinx": recognized / "text"} | texts,
        blind=blind,
    )
    return {"utterances": count}


if __name__ == "__main__":
    run_step(write_rate_report)
