"""What a training or scoring target gives: its links in `results/`, and their artifacts."""

import os
from pathlib import Path

from speakrate.errors import SpeakrateError
from steps.config import Config
from steps.corpora import Corpora
from steps.systems import GmmSystem, System, TrainedSystem, make_system
from steps.versioning import RESULTS, Artifact

Results = dict[Path, Artifact]
"""By link. `results/TARGET` points at the artifact that has the report."""


def define_experiment(target: str, config: Config, corpora: Corpora) -> Results:
    """A report on the target's runs, with each run's model, scores, lattices and alignments."""
    selection = config["targets"].get(target) or {"runs": [target.removeprefix("train_")]}
    optional_runs = selection.get("if_trained", [])
    run_names = selection["runs"] + [r for r in optional_runs if _is_trained(r, config, corpora)]
    scored_corpora, notes = _select_corpora(selection, corpora)
    by_phone = list(filter(corpora.is_available, selection.get("by_phone", [])))
    # A sweep tries values, and must not replace the model or other results that are in use.
    is_trial = target == "sweep"
    results: Results = {}
    runs = []
    for index, name in enumerate(dict.fromkeys(run_names)):
        system = make_system(name, config, corpora)
        run_corpora = scored_corpora if index else scored_corpora + by_phone
        runs.append(
            _describe_run(system, run_corpora, with_model=bool(run_corpora) or not is_trial)
        )
        if not is_trial:
            results |= _define_run_links(system, run_corpora, corpora)
    training_corpora = [corpus for run in runs for corpus in run["settings"].get("train", [])]
    for corpus in scored_corpora + by_phone + training_corpora:
        notes.append(config["corpora"][corpus]["note"])
    settings = {
        "target": target,
        "runs": runs,
        "corpora": scored_corpora,
        "by_phone": by_phone,
        "formats": {corpus: config["corpora"][corpus]["format"] for corpus in scored_corpora},
        "notes": list(dict.fromkeys(filter(None, notes))),
    }
    report = Artifact("write_report", target, settings, _list_report_inputs(runs))
    return results | {RESULTS / target: report}


def _describe_run(system: System, corpus_names: list[str], *, with_model: bool) -> Config:
    """The fields of a `speakrate.reports.runs.Run`."""
    run: Config = {
        "name": system.name,
        "settings": system.describe_settings(),
        "scores": {corpus: system.define_scores(corpus) for corpus in corpus_names},
    }
    if isinstance(system, TrainedSystem):
        run["labels"] = list(map(system.define_labels, system.training_corpora))
        run["training"] = system.define_acoustic_models()
        run["tuning"] = system.define_tuning_scores()
        if with_model:
            run["model"] = system.define_model()
    return run


def _list_report_inputs(runs: list[Config]) -> dict[str, list[Artifact]]:
    trained_runs = [run for run in runs if "training" in run]
    tuning_scores = [bands for run in trained_runs for bands in run["tuning"].values()]
    return {
        "scores": [scores for run in runs for scores in run["scores"].values()],
        "tuning": [scores for bands in tuning_scores for scores in bands],
        "labels": [labels for run in trained_runs for labels in run["labels"]],
        "training": [model for run in trained_runs for model in run["training"].values()],
        "models": [run["model"] for run in runs if "model" in run],
    }


def _define_run_links(system: System, corpus_names: list[str], corpora: Corpora) -> Results:
    results = {}
    for corpus in corpus_names:
        scores = system.define_scores(corpus)
        results[RESULTS / "scores" / system.name / corpus] = scores
        for alignments in scores.inputs.get("alignments", []):
            results[RESULTS / "alignments" / system.name / corpus] = alignments
        if isinstance(system, GmmSystem):
            results[RESULTS / "lattices" / system.name / corpus] = system.define_lattices(corpus)
    if isinstance(system, TrainedSystem):
        results[RESULTS / "models" / system.name] = system.define_model()
        for corpus in system.training_corpora:
            alignments = corpora.define_alignments(corpus)
            results[RESULTS / "alignments" / system.name / corpus] = alignments
    return results


def _select_corpora(selection: Config, corpora: Corpora) -> tuple[list[str], list[str]]:
    """The corpora to score, and a note on each one that `otherwise` replaces."""
    names = selection.get("corpora", [])
    missing = {
        name: corpora.explain_how_to_get(name) for name in names if not corpora.is_available(name)
    }
    if not missing:
        return names, []
    if not selection.get("otherwise"):
        raise SpeakrateError("\n".join(missing.values()))
    notes = [f"'{name}' was not scored. {advice}" for name, advice in missing.items()]
    return [name for name in names if name not in missing] + selection["otherwise"], notes


def _is_trained(run: str, config: Config, corpora: Corpora) -> bool:
    system = make_system(run, config, corpora)
    try:
        is_trained = (
            not isinstance(system, TrainedSystem) or system.define_model().manifest.exists()
        )
    except SpeakrateError:
        is_trained = False
    # A cluster job loads the workflow again, and must get the answer that its submitter got.
    return (
        os.environ.setdefault(f"SPEAKRATE_TRAINED_{run.encode().hex()}", str(is_trained)) == "True"
    )
