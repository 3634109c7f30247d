"""Recognition of a corpus's utterances, to words or to lattices, resumable after a crash."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from speakrate.asr.aligner import SAMPLE_RATE
from speakrate.asr.word_recognizer import load_recognizer
from speakrate.compensation.tempo import compute_frame_rate
from speakrate.compensation.trials import Trial, Variant
from speakrate.compensation.word_lattices import decode_lattice, get_lattice_path
from speakrate.corpus.shards import map_resumable_shards, map_shards
from speakrate.errors import SpeakrateError
from speakrate.formats.datadir import Utterance
from speakrate.formats.json_files import read_json
from speakrate.segments import FRAMES_PER_SECOND
from speakrate.speakers.utterances import load_utterance_audio


def recognize_utterances(
    utterances: Sequence[Utterance],
    *,
    work_directory: Path,
    jobs: int,
    options: Mapping[str, Any] | None = None,
    frame_rates: Mapping[str, int] | None = None,
) -> dict[str, str]:
    """Each utterance's hypothesis. `options` are PocketSphinx's."""
    recognize = partial(_recognize_shard, options or {}, frame_rates or {})
    paths = map_resumable_shards(recognize, utterances, work_directory=work_directory, jobs=jobs)
    return {key: text for path in paths for key, text in read_json(path).items()}


def recognize_groups(
    utterances: Sequence[Utterance],
    groups: pd.DataFrame,
    variant_directory: Path,
    *,
    rates: pd.DataFrame | None,
    adaptation_rates: pd.DataFrame | None,
    work_directory: Path,
    jobs: int,
) -> Trial:
    """A variant's trial. One with `tempo` needs the blind rates, of `groups` and for adaptation."""
    variant = Variant.load(variant_directory)
    frame_rates = {}
    if strength := variant.settings.get("tempo"):
        if rates is None or adaptation_rates is None:
            raise SpeakrateError(
                f"{variant_directory}: tempo={strength} needs blind rates. Give those of the "
                "recognised corpus and of the adaptation corpus."
            )
        is_normal = adaptation_rates["group"] == "normal"
        normal_rate = adaptation_rates["articulation_rate"][is_normal].median()
        for key, rate in rates["articulation_rate"].items():
            frame_rates[str(key)] = compute_frame_rate(rate, normal_rate, strength)
    hypotheses = recognize_utterances(
        utterances,
        work_directory=work_directory,
        jobs=jobs,
        options=variant.get_options(variant_directory),
        frame_rates=frame_rates,
    )
    return Trial.score(variant, groups, hypotheses)


def write_lattices(directory: Path, utterances: Sequence[Utterance], *, jobs: int) -> None:
    """Decode each utterance that has no lattice in `directory` yet."""
    directory.mkdir(exist_ok=True)
    missing = [u for u in utterances if not get_lattice_path(directory, u.id).exists()]
    for _ in map_shards(partial(_decode_shard, directory), missing, jobs=jobs):
        pass


def _recognize_shard(
    options: Mapping[str, Any], frame_rates: Mapping[str, int], shard: list[Utterance]
) -> dict[str, str]:
    recognizer = load_recognizer(**options)
    return {
        utterance.id: recognizer.recognize(
            channel.samples(SAMPLE_RATE), frame_rates.get(utterance.id, FRAMES_PER_SECOND)
        )
        for utterance, channel in load_utterance_audio(shard)
    }


def _decode_shard(directory: Path, shard: list[Utterance]) -> None:
    for utterance, channel in load_utterance_audio(shard):
        decode_lattice(channel.samples(SAMPLE_RATE)).save(get_lattice_path(directory, utterance.id))
