"""What the recipe's tables leave out: tempo, confidence, rhythm, and two peers' errors.

usage: python -m benchmarks.robustness EVALUATION_SETS TIMIT [MODEL]      (needs sox)
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

import speakrate
from benchmarks.praat_method import detect_praat_nuclei
from benchmarks.rate_errors import compute_rate_metrics
from benchmarks.timing import make_command
from local import evaluation, timit
from speakrate.asr.lexicon import count_syllables, load_lexicon
from speakrate.formats.datadir import Utterance
from speakrate.measures.rhythm import CONSONANT, PAUSE, VOWEL, Rhythm, measure_rhythm
from speakrate.measures.scoring import score_nuclei
from speakrate.segments import SILENCE

TEMPOS = (0.5, 0.7, 1.0, 1.4, 1.7)


def compute_count_percentage(utterances: list[Utterance], tempo: float, model: str) -> float:
    with tempfile.TemporaryDirectory() as directory:
        for u in utterances:
            make_command("sox", "-R", u.audio, f"{directory}/{u.id}.wav", "tempo", tempo)()
        count = speakrate.estimate(directory, model=model).to_dataframe()["syllables"].sum()
    return 100 * count / sum(u.syllables or 0 for u in utterances)


def score_set(directory: Path, model: str) -> pd.DataFrame:
    utterances = list(evaluation.read(directory, {}))
    frame = speakrate.estimate([u.audio for u in utterances], model=model).to_dataframe()
    nuclei = [detect_praat_nuclei(*soundfile.read(u.audio)) for u in utterances]
    hits = [
        len(u.marks) - score_nuclei(times, u.marks).deletions.total() if u.marks else np.nan
        for u, times in zip(utterances, nuclei, strict=True)
    ]
    reference = [u.syllables for u in utterances]
    return frame.assign(
        set=directory.name, reference=reference, praat=list(map(len, nuclei)), praat_hits=hits
    )


def compute_praat_errors(frame: pd.DataFrame) -> pd.Series:
    errors = frame["reference"] + frame["praat"] - 2 * frame["praat_hits"]
    rates = compute_rate_metrics(*frame[["duration", "reference", "praat"]].to_numpy(float).T)
    total = 100 * errors.sum(min_count=1) / frame["reference"].sum()
    return pd.Series({"total %": total, "RMSE": rates["rmse"]})


def format_dictionary_agreement(utterances: list[Utterance]) -> str:
    """A perfect transcript's syllables, which the English labels follow, against marked ones."""
    seconds = np.array([soundfile.info(u.audio).duration for u in utterances])
    marked = np.array([u.syllables for u in utterances])
    dictionary_counts = np.array([count_syllables(u.text, load_lexicon()) for u in utterances])
    metrics = compute_rate_metrics(seconds, marked, dictionary_counts)
    differing = f"{(dictionary_counts != marked).sum()} of {len(marked)} counts differ"
    return f"r {metrics['correlation']:.3f}  RMSE {metrics['rmse']:.3f}  {differing}"


def tabulate_error_by_confidence(frame: pd.DataFrame) -> pd.DataFrame:
    frame = frame.assign(errors=(frame["syllables"] - frame["reference"]).abs())
    groups = frame.groupby(
        pd.cut(frame["confidence"], [-1, 0.8, 0.85, 0.9, 0.95, 1]), observed=True
    )
    share = 100 * groups["errors"].sum() / groups["reference"].sum()
    return pd.DataFrame({"files": groups.size(), "count error %": share})


def format_rhythm_agreement(root: Path, model: str) -> Iterator[str]:
    utterances = list(timit.read(root, {"part": "all"}))
    estimated = speakrate.estimate([u.audio for u in utterances], model=model).to_dataframe()
    marked = []
    for utterance in utterances:
        phones = utterance.phones or []
        kinds = [
            PAUSE if p == SILENCE else VOWEL if p[-1].isdigit() else CONSONANT for *_, p in phones
        ]
        marked.append(measure_rhythm(np.array(kinds), np.array([p.duration for p in phones])))
    reference = pd.DataFrame(marked)
    speakers = [u.speaker for u in utterances]
    for name in Rhythm._fields:
        a = estimated[name]
        b = reference[name]
        by_speaker = a.groupby(speakers).mean().corr(b.groupby(speakers).mean())
        means = f"means {a.mean():.3f} (ours), {b.mean():.3f}"
        yield f"{name:10} r {a.corr(b):.2f}  by speaker {by_speaker:.2f}  {means}"


def main(sets: str, timit_root: str, model: str = "hybrid") -> None:
    sentences = list(evaluation.read(Path(sets, "timit"), {}))
    print(
        "Syllables found, by tempo:",
        *(f"{t}x {compute_count_percentage(sentences, t, model):.1f}%" for t in TEMPOS),
    )
    print(
        "\nDictionary syllables against TIMIT's time marks:", format_dictionary_agreement(sentences)
    )
    frame = pd.concat(score_set(directory, model) for directory in sorted(Path(sets).iterdir()))
    print(
        "\nThe Praat method:", frame.groupby("set").apply(compute_praat_errors).round(2), sep="\n"
    )
    if frame["confidence"].notna().any():
        print("\nAll sets, by confidence:", tabulate_error_by_confidence(frame).round(1), sep="\n")
    print(
        "\nRhythm against TIMIT's time marks:",
        *format_rhythm_agreement(Path(timit_root), model),
        sep="\n",
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
