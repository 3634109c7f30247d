"""`metrics` beside bare PocketSphinx, which does most of its work."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import soundfile
from pocketsphinx import Decoder

import speakrate
from benchmarks.timing import (
    SPEAKRATE,
    make_command,
    pin_to_one_core,
    print_ratios,
    time_alternatives,
)
from speakrate.formats.datadir import Utterance, write_datadir


def run_bare_pocketsphinx(utterances: list[Utterance]) -> None:
    """Recognizes what has no transcript, then finds the phones' times."""
    aligner = Decoder(lm=None, bestpath=False, loglevel="FATAL")
    recognizer = None if utterances[0].text else Decoder(loglevel="FATAL")

    def decode(decoder: Decoder, audio: str) -> Decoder:
        decoder.start_utt()
        decoder.process_raw(soundfile.read(audio, dtype="int16")[0].tobytes(), full_utt=True)
        decoder.end_utt()
        return decoder

    for u in utterances:
        text = decode(recognizer, u.audio).hyp().hypstr if recognizer else u.text.lower()
        aligner.set_align_text(" ".join(filter(aligner.lookup_word, text.split())))
        decode(aligner, u.audio).set_alignment()
        decode(aligner, u.audio)


@pin_to_one_core()
def time_audio(utterances: list[Utterance], directory: Path) -> None:
    write_datadir(directory, utterances)
    task = f"metrics, {len(utterances)} with{'' if utterances[0].text else 'out'} transcripts"
    bare, *times = time_alternatives(
        partial(run_bare_pocketsphinx, utterances), *_make_interfaces(directory), rounds=1
    )
    for name, time in zip(("Python", "the command"), times, strict=True):
        print_ratios(f"{task}: PocketSphinx, {name}", bare, time)


@pin_to_one_core()
def time_alignments(ctm: Path) -> None:
    task = f"metrics, {ctm.stat().st_size / 1e6:.1f} MB of CTM: the command, Python"
    print_ratios(task, *time_alternatives(*_make_interfaces(ctm), rounds=2)[::-1])


def _make_interfaces(path: Path) -> tuple[Callable[[], object], ...]:
    return lambda: speakrate.metrics(path), make_command(SPEAKRATE, "metrics", path)
