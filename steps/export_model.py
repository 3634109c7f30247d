"""Merge the bands into one model, with --grammar-scale or else the best one on --tuning."""

from speakrate.corpus.gmm_models import export_gmm_model
from speakrate.corpus.score_tables import select_grammar_scale
from steps.runner import Counts, Input, Job, run_step


def export_model(
    job: Job,
    *,
    bands: list[Input],
    tuning: list[Input] | None = None,
    grammar_scale: float | None = None,
) -> Counts:
    if grammar_scale is None:
        grammar_scale = select_grammar_scale(tuning or [])
    export_gmm_model(bands, job.output, grammar_scale)
    return {"grammar_scale": grammar_scale}


if __name__ == "__main__":
    run_step(export_model)
