"""A corpus reader's utterances to a validated Kaldi data directory."""

import logging
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from speakrate.audio.files import open_recording
from speakrate.errors import SpeakrateError
from speakrate.formats.ctm import write_ctm
from speakrate.formats.datadir import Utterance, find_problems, write_datadir, write_table
from speakrate.formats.json_files import Counts, write_json
from speakrate.parallel import iterate_batches, map_in_parallel
from speakrate.progress import log_progress
from speakrate.segments import MAX_OVERHANG_SECONDS

_FILES_PER_TASK = 256
_MAX_PROBLEMS_SHOWN = 5


def prepare_datadir(
    utterances: Sequence[Utterance],
    skipped: Iterable[tuple[str, str]],
    output_directory: Path,
    *,
    location: str,
    jobs: int,
) -> Counts:
    """Write the usable utterances, and list the others in `skipped` with the reason.

    `skipped` has the ids and reasons of those that the reader left out, and `location` names the
    corpus in error messages.
    """
    durations = _measure_durations(sorted({u.audio for u in utterances}), jobs)
    skip_reasons = dict(skipped)
    usable = []
    for utterance in utterances:
        try:
            usable.append(_complete_utterance(utterance, durations[utterance.audio]))
        except SpeakrateError as error:
            skip_reasons[_make_kaldi_ids(utterance)[0]] = str(error)
    if not usable:
        raise SpeakrateError(_describe_empty_corpus(location, skip_reasons))
    usable.sort(key=lambda utterance: utterance.id)
    write_datadir(output_directory, usable)
    if problems := find_problems(output_directory):
        raise SpeakrateError(
            f"{location} gives an invalid data directory: "
            + "; ".join(problems[:_MAX_PROBLEMS_SHOWN])
        )
    _write_annotations(output_directory, usable)
    write_table(
        output_directory / "skipped",
        {_replace_spaces(key): " ".join(reason.split()) for key, reason in skip_reasons.items()},
    )
    if skip_reasons:
        logging.warning(
            "%d of %d utterances are unusable; see %s",
            *(len(skip_reasons), len(skip_reasons) + len(usable), output_directory / "skipped"),
        )
    return {
        "utterances": len(usable),
        "skipped": len(skip_reasons),
        "speakers": len({u.speaker for u in usable}),
        "hours": sum(u.duration or 0 for u in usable) / 3600,
    }


def _describe_empty_corpus(location: str, skip_reasons: dict[str, str]) -> str:
    if not skip_reasons:
        return (
            f"{location}: no utterances. Check the corpus's `path` and `format`; docs/corpora.md "
            "shows each layout."
        )
    examples = [f"{key}: {reason}" for key, reason in skip_reasons.items()][:_MAX_PROBLEMS_SHOWN]
    return "\n".join([f"{location}: all {len(skip_reasons)} utterances are unusable:", *examples])


def _write_annotations(directory: Path, utterances: list[Utterance]) -> None:
    write_ctm(directory / "phones.ctm", ((u.id, u.phones or []) for u in utterances))
    write_ctm(directory / "marks.ctm", ((u.id, u.marks or []) for u in utterances))
    syllable_counts = {u.id: u.syllables for u in utterances if u.syllables is not None}
    write_table(directory / "utt2syllables", syllable_counts)
    write_json(directory / "groups.json", {u.id: u.groups for u in utterances if u.groups})


def _measure_durations(entries: list[str], jobs: int) -> dict[str, float | str]:
    """For each `wav.scp` entry, its duration in seconds or why it cannot be opened."""
    durations = {}
    batches = map_in_parallel(_measure_batch, iterate_batches(entries, _FILES_PER_TASK), jobs=jobs)
    for batch in log_progress(batches, len(entries), "recordings", len):
        durations.update(batch)
    return durations


def _measure_batch(entries: list[str]) -> dict[str, float | str]:
    durations: dict[str, float | str] = {}
    for audio in entries:
        try:
            durations[audio] = open_recording(Path(audio)).duration
        except SpeakrateError as error:
            durations[audio] = str(error)
    return durations


def _complete_utterance(utterance: Utterance, audio_duration: float | str) -> Utterance:
    """Add the duration and Kaldi's ids. Raises `SpeakrateError` if the utterance is unusable."""
    if isinstance(audio_duration, str):
        raise SpeakrateError(audio_duration)
    start, end = utterance.span or (0.0, audio_duration)
    if start >= audio_duration or end > audio_duration + MAX_OVERHANG_SECONDS:
        raise SpeakrateError(
            f"it runs from {start} to {end} s, but {utterance.audio} lasts {audio_duration:.2f} s"
        )
    end = audio_duration if end == -1 else min(end, audio_duration)
    segments = [*(utterance.phones or []), *(utterance.marks or [])]
    label_end = max((segment.end for segment in segments), default=0.0)
    if label_end > end - start + MAX_OVERHANG_SECONDS:
        raise SpeakrateError(
            f"its labels end at {label_end:.2f} s, but its audio lasts {end - start:.2f} s"
        )
    utterance_id, speaker = _make_kaldi_ids(utterance)
    return replace(
        utterance,
        id=utterance_id,
        speaker=speaker,
        recording=utterance.recording and _replace_spaces(utterance.recording),
        span=utterance.span and (start, end),
        duration=end - start,
    )


def _make_kaldi_ids(utterance: Utterance) -> tuple[str, str]:
    """The utterance's and the speaker's ids, such that sorting utterances sorts speakers too."""
    speaker = re.sub(r"[\s-]+", "_", utterance.speaker)
    suffix = _replace_spaces(utterance.id).removeprefix(f"{_replace_spaces(utterance.speaker)}-")
    return f"{speaker}-{suffix}", speaker


def _replace_spaces(name: str) -> str:
    return re.sub(r"\s+", "_", name)
