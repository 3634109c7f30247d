"""One spelling for the phone labels of different aligners."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from statistics import median

from speakrate.errors import SpeakrateError
from speakrate.segments import SILENCE, UNKNOWN_SPEECH, Segment

_ARPABET_VOWELS = frozenset(
    "AA AE AH AO AW AX AXR AY EH ER EY IH IX IY OW OY UH UW UX".split()  # noqa: SIM905
)
_ARPABET_CONSONANTS = frozenset(
    "B CH D DH DX EL EM EN ENG F G HH HV JH K L M N NG NX P Q R S SH T TH V W Y Z ZH "  # noqa: SIM905
    "BCL DCL GCL KCL PCL TCL".split()
)
_MFA_IPA_DIPHTHONGS = ("aw", "ow")
"""Montreal Forced Aligner's IPA spells these as lower-case ARPAbet does."""
_MIN_ARPABET_FRACTION = 0.75
"""Of the distinct labels. Corpora such as Buckeye add labels of their own."""

# Keys are upper case. P2FA has BR to NS, Kaldi NSN, TIMIT H# and PAU, and WebMAUS the labels
# in angle brackets (SAMPA) and round brackets (IPA).
_SPECIAL_LABELS = {
    **dict.fromkeys(("", "SP", "SIL", "<EPS>", "<SIL>", "H#", "PAU", "NSN"), SILENCE),
    **dict.fromkeys(("BR", "CG", "LG", "LS", "NS", "<P:>", "<P>", "<NIB>"), SILENCE),
    **dict.fromkeys(("!SIL", "[SIL]", "SILENCE", "_", "(...)", "(.)"), SILENCE),
    "(..)": UNKNOWN_SPEECH,
    **dict.fromkeys(("SPN", "<UNK>", "<USB>"), UNKNOWN_SPEECH),
}
_CONTEXT = re.compile(r"^\w+-(?=\w)|\+\w+$|_[BIES]$")
_WORD_POSITIONS = ("_B", "_I", "_E", "_S")
_MAX_PHONE_LETTERS = 2
_MAX_MEDIAN_PHONE_SECONDS = 0.13
_OVERLAP_TOLERANCE = 0.011  # Seconds; CTM times are often rounded to a frame.


@lru_cache(maxsize=4096)
def strip_context(label: str) -> str:
    """Remove HTK's triphone context and Kaldi's word position; map to `SIL` and `SPN`."""
    label = _CONTEXT.sub("", label.strip())
    return _SPECIAL_LABELS.get(label.upper(), label)


def is_arpabet(labels: Iterable[str]) -> bool:
    """Whether the labels are ARPAbet, the one supported phone set that ignores letter case."""
    distinct = {strip_context(label) for label in set(labels)}
    distinct -= {SILENCE, UNKNOWN_SPEECH, *_MFA_IPA_DIPHTHONGS}
    phones = {label.upper().rstrip("012") for label in distinct}
    # SAMPA and IPA share ARPAbet's one-letter consonants, so only a vowel identifies it.
    if not phones & _ARPABET_VOWELS:
        return False
    arpabet_phones = phones & (_ARPABET_VOWELS | _ARPABET_CONSONANTS)
    return len(arpabet_phones) >= _MIN_ARPABET_FRACTION * len(phones)


def are_phones(segments: list[Segment]) -> bool:
    """Whether the labels of a CTM or MLF file, which does not say, are phones and not words."""
    spoken = [s for s in segments if strip_context(s.label) not in (SILENCE, UNKNOWN_SPEECH)]
    labels = {segment.label for segment in spoken}
    if not labels or is_arpabet(labels) or all(s.endswith(_WORD_POSITIONS) for s in labels):
        return True
    short_labels = set(filter(_is_phone_symbol, labels))
    short_fraction = sum(segment.label in short_labels for segment in spoken) / len(spoken)
    # About a quarter of English words are as short as a phone symbol.
    if short_fraction >= 0.8:
        return True
    median_duration = median(segment.duration for segment in spoken)
    return short_fraction >= 0.5 and median_duration < _MAX_MEDIAN_PHONE_SECONDS


def _is_phone_symbol(label: str) -> bool:
    """At most two Latin or Greek letters, not counting diacritics, length marks and digits."""
    letters = [c for c in strip_context(label) if unicodedata.category(c) in ("Ll", "Lu", "Lo")]
    return len(letters) <= _MAX_PHONE_LETTERS and all(
        unicodedata.name(letter, "").startswith(("LATIN", "GREEK")) for letter in letters
    )


def normalize_phones(
    segments: list[Segment], location: str, *, upper_case: bool | None = None
) -> list[Segment]:
    """Non-overlapping phones without contexts, with `SIL` for pauses and `SPN` for unknown speech.

    Labels keep their letter case unless `upper_case`, which defaults to whether they are ARPAbet.
    """
    if upper_case is None:
        upper_case = is_arpabet(segment.label for segment in segments)
    phones: list[Segment] = []
    for start, end, label in segments:
        if end < start or (phones and start < phones[-1].end - _OVERLAP_TOLERANCE):
            raise SpeakrateError(f"{location}: '{label}' at {start} s is out of order. Correct it.")
        label = strip_context(label)
        if upper_case and label.isascii():
            label = label.upper()
        if phones:
            start = max(start, phones[-1].end)
        if end > start:
            phones.append(Segment(start, end, label))
    return phones
