"""The report's methods paragraph and settings line."""

from collections.abc import Collection, Iterable
from pathlib import Path

from speakrate.estimation.options import Options

_BACKGROUND = {
    frozenset([False]): "excluded",
    frozenset([True]): "counted",
    frozenset([False, True]): "counted in some recordings and excluded in the others",
}


def describe_methods(
    used_options: Collection[Options],
    versions: Iterable[str],
    *,
    has_intervals: bool,
    has_filled_pauses: bool,
    by_speaker: bool,
) -> str:
    """A paragraph for a paper. The page appends whether the marks were corrected."""
    options = next(iter(used_options))  # All have the same window and step.
    names = " or ".join(sorted({f"“{Path(used.model).name}”" for used in used_options}))
    min_pauses = " or ".join(sorted({f"{used.min_pause:g}" for used in used_options}))
    keeps_background = frozenset(used.keep_background for used in used_options)
    sentences = [
        f"Speaking rate was measured with speakrate {' and '.join(sorted(versions))}, using the "
        f"model {names}, which detects syllable nuclei in the audio without a transcript.",
        f"A pause was a silence of at least {min_pauses} s within a speaker's turn.",
        "Speech rate is the number of syllables divided by the total duration; trimmed rate "
        "divides by the duration of the speaker's turns, and articulation rate by that duration "
        "without pauses.",
        "Filled pauses counted as syllables, except in the pruned rate."
        if has_filled_pauses
        else "Filled pauses counted as syllables.",
        f"Background speech, far fainter than the speaker, was {_BACKGROUND[keeps_background]}.",
    ]
    if has_intervals:
        sentences.append("The measures were taken within given intervals of the recordings.")
    if options.window:
        step = options.step or options.window
        sentences.append(f"Windows were {options.window:g} s long, with a step of {step:g} s.")
    if by_speaker:
        sentences.append("Each speaker's counts and durations were pooled before dividing.")
    return " ".join(sentences)


def format_settings(options: Options, *, by_speaker: bool, across_files: bool) -> str:
    """The options that affect the measures. A model directory's location is not disclosed."""
    values = {
        "--model": Path(options.model).name,
        "--min-pause": options.min_pause,
        "--window": options.window,
        "--step": options.step,
    }
    flags = {
        "--keep-background": options.keep_background,
        "--by-speaker": by_speaker,
        "--across-files": across_files,
    }
    words = [f"{name} {value}" for name, value in values.items() if value is not None]
    return " ".join([*words, *(name for name, is_set in flags.items() if is_set)])
