"""Runs the tasks of `metrics`: each gives aligned utterances, or the reasons why not."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from speakrate.errors import SpeakrateError
from speakrate.estimation.metric_tasks import Task
from speakrate.formats.alignments import Alignment, read_alignment_file
from speakrate.formats.datadir import Utterance
from speakrate.formats.spoken_text import check_word_spacing, split_spoken_words
from speakrate.measures.siegler import AlignedUtterance
from speakrate.measures.turn_durations import compute_turn_durations
from speakrate.parallel import count_available_cores, map_in_parallel
from speakrate.segments import SILENCE, Segment

_EMPTY_ALIGNMENT = "empty: it has no words and no phones. Make the alignment again."


class AlignmentResult(NamedTuple):
    """One utterance or recording."""

    file: str
    entry: str | None = None
    """Its id, in a file that holds several."""
    source: str | None = None
    speakers: Mapping[str, AlignedUtterance] = {}
    """The key is empty where there is one unnamed speaker."""
    end: float = 0.0
    """Seconds from time 0 to its end."""
    error: str | None = None
    note: str | None = None
    """Why a figure is missing or partial, although the status is `ok`."""


def run_tasks(
    tasks: Sequence[Task], lexicon: Path | None, jobs: int | None
) -> Iterator[list[AlignmentResult]]:
    """The results of each task, in order."""
    if lexicon:
        from speakrate.asr.lexicon import load_lexicon

        load_lexicon(lexicon)  # An invalid lexicon fails the run, not each file.
    jobs = jobs or count_available_cores()
    jobs_per_task = jobs if len(tasks) == 1 else 1
    return map_in_parallel(partial(_run_task, lexicon, jobs_per_task), tasks, jobs=jobs)


def _run_task(lexicon: Path | None, jobs: int, task: Task) -> list[AlignmentResult]:
    try:
        if task.kind == "error":
            raise SpeakrateError(task.error)
        if task.kind == "alignment":
            return _read_alignments(task.file)
        if task.kind == "timed_text":
            return _read_timed_text(task)
        return list(_align_recording(task, lexicon, jobs))
    except SpeakrateError as error:
        return [AlignmentResult(task.file, error=str(error))]


def _read_alignments(file: str) -> list[AlignmentResult]:
    results = []
    for key, speakers in read_alignment_file(Path(file)).items():
        entry = None if key == Path(file).stem else key
        ends = [s.end for phones, words in speakers.values() for s in (*phones, *(words or ()))]
        utterances = _make_utterances(speakers, has_turns=len(speakers) > 1)
        results.append(AlignmentResult(file, entry, "alignment", utterances, max(ends, default=0)))
    if not results:
        raise SpeakrateError(_EMPTY_ALIGNMENT)
    return results


def _read_timed_text(task: Task) -> list[AlignmentResult]:
    from speakrate.formats.turns import read_turns

    path = Path(task.file)
    try:
        recordings = read_turns(path, task.tiers)
    except SpeakrateError as error:
        if path.suffix.lower() != ".txt":
            raise
        raise SpeakrateError(
            f"{error} For a plain transcript, give its recording instead."
        ) from None
    if path.suffix.lower() == ".eaf":  # It repeats its turns for each linked media file.
        recordings = dict(islice(recordings.items(), 1))
    results = []
    for key, turns in recordings.items():
        cues = defaultdict(list)
        for turn in turns:
            if words := split_spoken_words(turn.text):
                cues[turn.speaker].append(Segment(turn.start, turn.end, " ".join(words)))
        if not cues:
            raise SpeakrateError("empty: it has no timed words. Export it again with the text.")
        all_cues = list(chain.from_iterable(cues.values()))
        check_word_spacing([cue.label for cue in all_cues])
        speakers = {speaker: Alignment([], sorted(words)) for speaker, words in cues.items()}
        utterances = _make_utterances(speakers, has_turns=True)
        entry = key if len(recordings) > 1 else None
        end = max(cue.end for cue in all_cues)
        results.append(AlignmentResult(task.file, entry, "alignment", utterances, end))
    return results


def _align_recording(task: Task, lexicon: Path | None, jobs: int) -> Iterator[AlignmentResult]:
    # Alignment files need neither the syllable model nor the lexicon.
    from speakrate.asr.speech_alignment import align_speech
    from speakrate.speakers.utterances import load_utterance_audio

    if task.file.endswith("|"):
        raise SpeakrateError("wav.scp gives a command, and `metrics` runs none. Name the file.")
    utterances = task.utterances
    if not utterances:
        text = task.transcript.read_transcript(Path(task.file)) or ""
        text = text.removeprefix(f"{Path(task.file).stem} ")  # A line of Kaldi's `text`.
        utterances = (Utterance("", "", task.file, text),)
    for utterance, channel in load_utterance_audio(utterances):
        text = utterance.text.strip()
        source = "transcript" if text else "hypothesis"
        result = AlignmentResult(task.file, utterance.id or None, source)
        try:
            speakers, note = align_speech(channel, text, lexicon, jobs)
        except SpeakrateError as error:
            yield result._replace(error=str(error))
            continue
        duration = channel.recording.duration
        aligned = _make_utterances(speakers, has_turns=len(speakers) > 1)
        if len(aligned) == 1:
            aligned = {"": replace(*aligned.values(), duration=duration)}
        yield result._replace(speakers=aligned, end=duration, note=note)


def _make_utterances(
    speakers: Mapping[str, Alignment], *, has_turns: bool
) -> dict[str, AlignedUtterance]:
    """Each speaker's duration is that of the turns if `has_turns`, else of the whole alignment."""
    words = {
        speaker: alignment.words and [word for word in alignment.words if word.label]
        for speaker, alignment in speakers.items()
    }
    if has_turns:
        durations = compute_turn_durations(
            {
                speaker: [p for p in alignment.phones if p.label != SILENCE] or words[speaker] or []
                for speaker, alignment in speakers.items()
            }
        )
    else:
        durations = {speaker: alignment.duration for speaker, alignment in speakers.items()}
    return {
        speaker: AlignedUtterance(durations[speaker], alignment.phones, words[speaker])
        for speaker, alignment in speakers.items()
    }


def find_speaker_error(result: AlignmentResult, aligned: AlignedUtterance) -> str | None:
    """Silent audio has a word rate of 0, but an alignment without speech is a failed one."""
    has_speech = aligned.words or any(phone.label != SILENCE for phone in aligned.phones)
    if result.source == "alignment" and not has_speech:
        return _EMPTY_ALIGNMENT
    if not aligned.duration:
        return "its words have no duration. Correct their times."
    return None
