"""Inputs and recipe commands for the benchmarks."""

from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
import yaml

from benchmarks.timing import SPEAKRATE
from local import librispeech
from speakrate.audio.files import is_audio, open_recording
from speakrate.audio.recording import Channel
from speakrate.filesystem import find_files
from speakrate.formats.datadir import Utterance, write_table

_SAMPLE_RATE = 16000
_DITHER = 1 / 32768


def select_first_hours(subset: Path, hours: float) -> list[Utterance]:
    """From a directory such as `LibriSpeech/test-clean`."""
    selected = []
    seconds = 0.0
    for utterance in librispeech.read(subset.absolute().parent, {"subset": subset.name}):
        selected.append(utterance)
        if (seconds := seconds + soundfile.info(utterance.audio).duration) >= 3600 * hours:
            break
    return selected


def write_wav_corpus(
    audio_directory: Path, output_directory: Path, file_count: int, file_seconds: float
) -> None:
    """Cut the concatenated audio, repeated as needed, into 16-bit WAV files with a `wav.scp`."""
    paths = list(filter(is_audio, find_files(audio_directory)))
    if not paths:
        raise SystemExit(f"{audio_directory}: no audio files.")
    recordings = (Channel(open_recording(path)).samples(_SAMPLE_RATE) for path in cycle(paths))
    sample_count = round(file_seconds * _SAMPLE_RATE)
    generator = np.random.default_rng(0)
    buffer = np.zeros(0, np.float32)
    files = {f"u{index:06}": output_directory / f"u{index:06}.wav" for index in range(file_count)}
    output_directory.mkdir(parents=True, exist_ok=True)
    for path in files.values():
        while len(buffer) < sample_count:
            buffer = np.concatenate([buffer, next(recordings)])
        # Kaldi's PLP fails on digital silence, and its own dither would add to its time.
        dither = _DITHER * generator.standard_normal(sample_count, np.float32)
        soundfile.write(path, (buffer[:sample_count] + dither).clip(-1, 1), _SAMPLE_RATE)
        buffer = buffer[sample_count:]
    write_table(output_directory / "wav.scp", files)


def make_recipe_command(directory: Path, config: dict[str, Any], *arguments: str) -> list[object]:
    """The command that runs the recipe on one core, with `directory` as its working directory."""
    directory.mkdir(parents=True, exist_ok=True)
    (directory / "config.yaml").write_text(yaml.dump(config), encoding="utf-8")
    return [SPEAKRATE, "recipe", *arguments, "--cores", 1, "--configfile", "config.yaml"]
