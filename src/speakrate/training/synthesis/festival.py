"""Random words spoken by Festival, with its own phone times.

Its voices are made from recordings of people, so their trills, taps and clusters sound real.
"""

import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from functools import cache
from itertools import cycle
from pathlib import Path

import numpy as np
import soundfile
import soxr

from speakrate.errors import SpeakrateError
from speakrate.segments import SILENCE, Segment
from speakrate.training.synthesis.nonsense import make_words
from speakrate.training.synthesis.sounds import RATE

# Each voice's language, its Debian package, and its utterances in each cycle.
_VOICES = {
    "czech_dita": ("cs", "festvox-czech-dita", 20),
    "lp_diphone": ("it", "festvox-italp16k", 15),
    "suo_fi_lj_diphone": ("fi", "festvox-suopuhe-lj", 10),
    "upc_ca_ona_hts": ("ca", "festvox-ca-ona-hts", 15),
    "msu_ru_nsh_clunits": ("ru", "festvox-ru", 60),
    "czech_krb": ("cs", "festvox-czech-krb", 20),
    "czech_machac": ("cs", "festvox-czech-machac", 20),
    "czech_ph": ("cs", "festvox-czech-ph", 20),
    "pc_diphone": ("it", "festvox-itapc16k", 15),
    "hy_fi_mv_diphone": ("fi", "festvox-suopuhe-mv", 10),
}
_ENCODINGS = {"cs": "latin2", "ru": "utf-8"}
_RUSSIAN_LEXICON = Path(
    "/usr/share/festival/voices/russian/msu_ru_nsh_clunits/dict/msu_ru_nsh_dict.scm"
)
_RUSSIAN_VOWEL = "[аеёиоуыэюя]"
_PAUSES = ("#", "##", "_", "pau")
_PHONE_BY_FIRST_LETTER = {"AH0": "aeiouyEO@", "N": "mnNJ", "L": "lLrjw", "T": "pbtdkgc"}


def speak_words(random: np.random.Generator) -> Iterator[tuple[np.ndarray, list[Segment]]]:
    """Endless utterances. One is dropped unless it has exactly its text's vowel count."""
    for voice in cycle(_VOICES):
        language, _, utterance_count = _VOICES[voice]
        texts = [_make_text(random, language) for _ in range(utterance_count)]
        with tempfile.TemporaryDirectory() as name:
            directory = Path(name)
            _synthesise_texts(voice, [text for text, _ in texts], directory)
            for index, (_, syllables) in enumerate(texts):
                samples, sample_rate = soundfile.read(directory / f"{index}.wav", dtype="float32")
                speed = np.exp(random.normal(0.02, 0.08))  # Varies the voice.
                phones = _read_phones(directory / f"{index}.lab", speed, language != "ru")
                if sum(phone.label.startswith("AH") for phone in phones) == syllables:
                    yield soxr.resample(0.8 * samples, sample_rate * speed, RATE), phones


def _make_text(random: np.random.Generator, language: str) -> tuple[str, int]:
    count = random.choice([1, 4, 6, 8, 10])
    if language != "ru":
        return make_words(random, language, count)
    # This unit-selection voice mispronounces words unlike those of its database.
    words = _load_russian_words()
    text = " ".join(words[index] for index in random.integers(len(words), size=count))
    return text, len(re.findall(_RUSSIAN_VOWEL, text))


@cache
def _load_russian_words() -> list[str]:
    if not _RUSSIAN_LEXICON.exists():
        raise SpeakrateError(f"{_RUSSIAN_LEXICON} is missing: apt-get install festvox-ru")
    return re.findall(r'^\("(\w{3,8})"', _RUSSIAN_LEXICON.read_text(encoding="utf-8"), re.MULTILINE)


def _synthesise_texts(voice: str, texts: list[str], directory: Path) -> None:
    language, package, _ = _VOICES[voice]
    remedy = f"apt-get install festival {package}"
    if shutil.which("festival") is None:
        raise SpeakrateError(f"synthetic voices need Festival: {remedy}")
    script = f"(voice_{voice})\n(set! czech-randomize nil)\n" + "".join(
        f'(set! output (utt.synth (Utterance Text "{text}")))\n'
        f'(utt.save.wave output "{index}.wav" \'riff)\n(utt.save.segs output "{index}.lab")\n'
        for index, text in enumerate(texts)
    )
    (directory / "say.scm").write_text(script, encoding=_ENCODINGS.get(language, "latin1"))
    process = subprocess.run(["festival", "-b", "say.scm"], cwd=directory, capture_output=True)
    if process.returncode:
        output = " ".join(process.stderr.decode(errors="replace").split())
        raise SpeakrateError(f"Festival's voice {voice} failed ({output}). Try: {remedy}")


def _read_phones(path: Path, speed: float, diphthongs: bool) -> list[Segment]:
    """ARPAbet phones of the same broad classes. With `diphthongs`, adjacent vowels are one."""
    phones: list[Segment] = []
    for line in path.read_text(encoding="latin1").splitlines()[1:]:
        time, _, name = line.split()
        start = phones[-1].end if phones else 0.0
        end = float(time) / speed
        label = _convert_to_arpabet(name)
        if diphthongs and phones and label[:2] == phones[-1].label[:2] == "AH":
            phones[-1] = phones[-1]._replace(end=end, label="AH1")
        elif end > start:
            phones.append(Segment(start, end, label))
    return phones


def _convert_to_arpabet(name: str) -> str:
    if name in _PAUSES:
        return SILENCE
    phone = next((p for p, letters in _PHONE_BY_FIRST_LETTER.items() if name[0] in letters), "S")
    is_stressed = name[-1] in "1:" or name == 2 * name[0]
    return "AH1" if phone == "AH0" and is_stressed else phone
