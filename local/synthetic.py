"""Audio that the recipe synthesises as training data for the network.

The option `kind` is `sounds` (no speech), `drills` (repeated syllables and held vowels), or
random words: `languages` (seven, by eSpeak NG) or `voices` (ten, in five languages, by Festival).
"""

from collections.abc import Iterator
from itertools import count
from pathlib import Path

import numpy as np
import soundfile

from local import Options
from speakrate.errors import SpeakrateError, suggest_name
from speakrate.formats.datadir import Utterance
from speakrate.segments import Segment

SOURCE = "the recipe itself"
OPTIONS = {"kind", "minutes", "seed"}


def read(root: Path, options: Options) -> Iterator[Utterance]:
    # Imported here, because the Snakefile loads this module and must parse quickly.
    from speakrate.training.synthesis import espeak, festival
    from speakrate.training.synthesis.drills import make_drill
    from speakrate.training.synthesis.sounds import RATE, make_sound

    kind = options.get("kind", "")
    random = np.random.default_rng(int(options.get("seed", 0)))
    generators: dict[str, Iterator[tuple[np.ndarray, list[Segment]]]] = {
        "sounds": ((make_sound(random, 5), []) for _ in count()),
        "drills": (make_drill(random) for _ in count()),
        "languages": espeak.speak_nonsense(random),
        "voices": festival.speak_words(random),
    }
    if kind not in generators:
        raise SpeakrateError(
            f"'{kind}' is not a kind of synthetic audio. {suggest_name(kind, generators)}"
        )
    seconds = 0.0
    directory = options["output"] / "audio"
    directory.mkdir()
    for number, (samples, phones) in enumerate(generators[kind]):
        path = directory / f"{kind}{number:06}.flac"
        soundfile.write(path, samples, RATE)
        yield Utterance(path.stem, path.stem, str(path), phones=phones)
        if (seconds := seconds + len(samples) / RATE) >= 60 * float(options.get("minutes", 10)):
            return
