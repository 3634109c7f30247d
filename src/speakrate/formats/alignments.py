"""Other aligners' word and phone times: TextGrid, HTK MLF and Kaldi CTM."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from speakrate.errors import SpeakrateError
from speakrate.filesystem import find_files
from speakrate.formats.ctm import read_ctm_channels
from speakrate.formats.datadir import Utterance
from speakrate.formats.mlf import read_mlf
from speakrate.formats.phone_labels import are_phones, is_arpabet, normalize_phones
from speakrate.formats.spoken_text import split_spoken_words
from speakrate.formats.textgrid import read_interval_tiers
from speakrate.segments import SILENCE, Segment

ALIGNMENT_SUFFIXES = (".textgrid", ".mlf", ".ctm")

_TIER_KIND = r"(?P<phone>phones?|phonemes?|MAU)|words?|ORT-MAU|ORT"
_TIER_NAMES = (
    re.compile(rf"(?P<speaker>)(?:{_TIER_KIND})", re.IGNORECASE),
    # WebMAUS's other tiers, such as KAN-MAU, do not name a speaker.
    re.compile(rf"(?P<speaker>.*?)[\s_-]+(?!MAU)(?:{_TIER_KIND})", re.IGNORECASE | re.DOTALL),
    re.compile(rf"(?:{_TIER_KIND})\s*[@:-]\s*(?P<speaker>.+)", re.IGNORECASE | re.DOTALL),
)
_PAUSE_WORDS = {"sp", "sil", "!sil", "h#", "sent-start", "sent-end", "!enter", "!exit"}
_UNKNOWN_WORDS = {"<unk>", "[unk]", "<oov>"}
_UNNAMED_WORD = "word"
_FILE_CACHE_SIZE = 4


class Alignment(NamedTuple):
    phones: list[Segment]
    """With `SIL` for pauses. Empty if the file marks only words."""
    words: list[Segment] | None
    """None if the file does not mark words. Pauses have an empty label, if there are no phones."""

    @property
    def duration(self) -> float:
        segments = self.phones or self.words
        return max(s.end for s in segments) - segments[0].start if segments else 0.0


BySpeaker = dict[str, Alignment]


def read_alignment_file(path: Path) -> dict[str, BySpeaker]:
    """By recording or utterance, then by speaker or channel (empty where the file has one)."""
    suffix = path.suffix.lower()
    if suffix == ".textgrid":
        return {path.stem: _read_speaker_tiers(path)}
    if suffix == ".mlf":
        entries = {key: {"": segments} for key, segments in read_mlf(path).items()}
        word_starts = read_mlf(path, words=True)
    elif suffix == ".ctm":
        entries = read_ctm_channels(path)
        word_starts = {}
    else:
        raise SpeakrateError(f"{path}: not an alignment. Give a .TextGrid, .mlf or .ctm file.")
    everything = [s for entry in entries.values() for segments in entry.values() for s in segments]
    has_phones = are_phones(everything)
    upper_case = is_arpabet(segment.label for segment in everything)

    def make_alignment(key: str, segments: list[Segment]) -> Alignment:
        if not has_phones:
            return Alignment([], _normalize_words(segments))
        phones = normalize_phones(segments, f"{path}: '{key}'", upper_case=upper_case)
        marked = word_starts[key] if word_starts else _mark_word_starts(segments)
        return Alignment(phones, _join_words(marked, phones))

    return {
        key: {
            channel if len(entry) > 1 else "": make_alignment(key, segments)
            for channel, segments in entry.items()
        }
        for key, entry in entries.items()
    }


def crop_segments(segments: list[Segment], start: float, end: float) -> list[Segment]:
    """The part of sorted segments between two times, with times relative to `start`."""
    first = bisect_right(segments, start, key=lambda segment: segment.end)
    last = bisect_left(segments, end, key=lambda segment: segment.start)
    return [
        Segment(max(segment.start, start) - start, min(segment.end, end) - start, segment.label)
        for segment in segments[first:last]
    ]


class ImportedAlignments:
    """One phone alignment file, or a directory of them, matched to utterances by name."""

    def __init__(self, path: Path) -> None:
        files = [path]
        if path.is_dir():
            files = [file for file in find_files(path) if file.suffix.lower() in ALIGNMENT_SUFFIXES]
        self._read_file = lru_cache(_FILE_CACHE_SIZE)(read_alignment_file)
        self._by_name: dict[str, list[tuple[Path, str]]] = defaultdict(list)
        for file in files:
            if file.suffix.lower() == ".textgrid":
                names = [file.stem]
            else:  # A word CTM often lies beside the phone CTM.
                names = [key for key, entry in self._read_file(file).items() if _has_phones(entry)]
            for name in names:
                self._by_name[_normalize_name(name)].append((file, name))

    def find_alignment(self, utterance: Utterance) -> Alignment | None:
        """Fastest when utterances come in the order of `get_source_file`."""
        if not (match := self._match_utterance(utterance)):
            return None
        file, key, is_utterance_entry = match
        entry = self._read_file(file)[key]
        if not _has_phones(entry):
            raise SpeakrateError(f"{file}: no phone tier. Name it 'phones' or 'SPEAKER - phones'.")
        alignment = _select_speaker(file, entry, utterance)
        if utterance.span is None or is_utterance_entry:
            return alignment
        return Alignment(
            crop_segments(alignment.phones, *utterance.span),
            alignment.words and crop_segments(alignment.words, *utterance.span),
        )

    def get_source_file(self, utterance: Utterance) -> Path:
        return match[0] if (match := self._match_utterance(utterance)) else Path()

    def _match_utterance(self, utterance: Utterance) -> tuple[Path, str, bool] | None:
        """Tried in order: its id, the id without the speaker, its recording's id and file name."""
        ids = (utterance.id, utterance.id.removeprefix(f"{utterance.speaker}-"))
        for name in (*ids, utterance.recording or "", Path(utterance.audio).stem):
            if candidates := self._by_name.get(_normalize_name(name)):
                return *_select_file(candidates, utterance), name in ids
        return None


def _has_phones(entry: BySpeaker) -> bool:
    return any(alignment.phones for alignment in entry.values())


def _select_file(candidates: list[tuple[Path, str]], utterance: Utterance) -> tuple[Path, str]:
    directory_name = Path(utterance.audio).parent.name
    same_directory = [(file, key) for file, key in candidates if file.parent.name == directory_name]
    if len(candidates) > 1 and len(same_directory) != 1:
        raise SpeakrateError(
            f"{candidates[0][0]} and {candidates[1][0]} both align '{utterance.id}'. Remove one."
        )
    return (same_directory or candidates)[0]


def _select_speaker(file: Path, entry: BySpeaker, utterance: Utterance) -> Alignment:
    with_phones = {speaker: alignment for speaker, alignment in entry.items() if alignment.phones}
    if len(with_phones) == 1:
        return next(iter(with_phones.values()))
    names = [_normalize_name(utterance.speaker)]
    if utterance.channel is not None:  # CTM channels are A and B, or 1 and 2.
        names += [chr(ord("a") + utterance.channel), str(utterance.channel + 1)]
    for name in names:
        for speaker, alignment in with_phones.items():
            if _normalize_name(speaker) == name:
                return alignment
    raise SpeakrateError(
        f"{file}: it has phones for {', '.join(with_phones)}, but '{utterance.id}' is spoken by "
        f"'{utterance.speaker}'. Use the same name in both."
    )


def _normalize_name(name: str) -> str:
    return re.sub(r"[\s-]+", "_", name).casefold()


def _read_speaker_tiers(path: Path) -> BySpeaker:
    tiers: dict[str, dict[str, list[Segment]]] = defaultdict(dict)
    all_tiers = read_interval_tiers(path)
    for name, intervals in all_tiers:
        matches = (pattern.fullmatch(name.strip()) for pattern in _TIER_NAMES)
        if match := next(filter(None, matches), None):
            kind = "phones" if match["phone"] else "words"
            # WebMAUS's aligned ORT-MAU takes precedence over its input, ORT.
            is_superseded = name == "ORT" and "ORT-MAU" in dict(all_tiers)
            if is_superseded:
                continue
            if kind in tiers[match["speaker"]]:
                raise SpeakrateError(f"{path}: '{name}' is a second tier of {kind}. Rename one.")
            tiers[match["speaker"]][kind] = intervals
    if not tiers:
        raise SpeakrateError(
            f"{path}: no word or phone tier among {[name for name, _ in all_tiers]}. Name one "
            "'words', 'phones', 'SPEAKER - words' or 'SPEAKER - phones'."
        )
    upper_case = is_arpabet(p.label for kinds in tiers.values() for p in kinds.get("phones", []))
    alignments = {}
    for speaker, kinds in tiers.items():
        phones = normalize_phones(kinds.get("phones", []), str(path), upper_case=upper_case)
        words = _normalize_words(kinds["words"]) if "words" in kinds else None
        if any(phone.label != SILENCE for phone in phones):
            words = words and _select_spoken_words(words, phones)
        elif words:
            phones = []
        alignments[speaker] = Alignment(phones, words)
    return alignments


def _normalize_words(words: list[Segment]) -> list[Segment]:
    return [Segment(start, end, _normalize_word_label(label)) for start, end, label in words]


@lru_cache(maxsize=4096)
def _normalize_word_label(label: str) -> str:
    """The spoken words, separated by spaces; empty for a pause or an annotation."""
    if label.lower() in _UNKNOWN_WORDS:
        return label
    if label.lower() in _PAUSE_WORDS:
        return ""
    return " ".join(split_spoken_words(label))


def _mark_word_starts(phones: list[Segment]) -> list[Segment]:
    """Label the phones that start a word, by Kaldi's word-position suffixes."""
    return [
        Segment(start, end, _UNNAMED_WORD if label.endswith(("_B", "_S")) else "")
        for start, end, label in phones
    ]


def _join_words(marked: list[Segment], phones: list[Segment]) -> list[Segment] | None:
    """Words, from phones of which only the first in each word has a label."""
    starts = [phone for phone in marked if phone.label]
    if not starts:
        return None
    ends = [phone.start for phone in starts[1:]] + [marked[-1].end]
    words = [phone._replace(end=end) for phone, end in zip(starts, ends, strict=True)]
    return _select_spoken_words(_normalize_words(words), phones)


def _select_spoken_words(words: list[Segment], phones: list[Segment]) -> list[Segment]:
    """Aligners write pauses and noises among the words; a spoken word contains a phone."""
    middles = [phone.middle for phone in phones if phone.label != SILENCE]
    return [
        word
        for word in words
        if word.label and bisect_left(middles, word.start) < bisect_left(middles, word.end)
    ]
