"""Audio, with or without a transcript, to each speaker's words and phones."""

from collections import defaultdict
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from speakrate.asr.fit_checks import check_syllable_count
from speakrate.asr.installation import INSTALLATION_ADVICE, has_pocketsphinx, require_pocketsphinx
from speakrate.asr.lexicon import load_lexicon, split_words
from speakrate.asr.pieces import detect_speech
from speakrate.asr.recording_recognizer import recognize_recording
from speakrate.asr.spelling import count_english_syllables, estimate_syllables, is_english
from speakrate.asr.transcript_aligner import TranscriptAligner, TranscriptAlignment
from speakrate.audio.recording import Channel
from speakrate.errors import SpeakrateError
from speakrate.formats.alignments import Alignment, BySpeaker
from speakrate.formats.spoken_text import Word, check_word_spacing, parse_transcript
from speakrate.segments import Segment

_NOT_ENGLISH = (
    "The transcript is not English, so it gives only the word rate. For the phone metrics, align "
    "it with an aligner for its language, and give `metrics` the alignment."
)
_NOT_INSTALLED = f"A transcript gives only the word rate, because {INSTALLATION_ADVICE}"


class SpeechAlignment(NamedTuple):
    speakers: BySpeaker
    note: str | None = None


def align_speech(
    channel: Channel, transcript: str, lexicon: Path | None, jobs: int
) -> SpeechAlignment:
    """Recognizes the words if `transcript` is empty. Raises if they do not fit the audio."""
    if not transcript:
        require_pocketsphinx()
        alignment = recognize_recording(channel, detect_speech(channel), lexicon, jobs)
        return SpeechAlignment({"": alignment})
    words = parse_transcript(transcript)
    texts = [word.text for word in words]
    if not words:
        raise SpeakrateError("the transcript has no words. Correct it, or remove it.")
    check_word_spacing(texts)
    speech = detect_speech(channel)
    pronunciations = load_lexicon(lexicon)
    untimed = {"": Alignment([], [Segment(0.0, speech.duration, " ".join(texts))])}
    if not is_english(texts, pronunciations):
        check_syllable_count(sum(map(estimate_syllables, texts)), speech, is_estimate=True)
        return SpeechAlignment(untimed, _NOT_ENGLISH)
    # The lexicon has the parts of a word such as `well-known`.
    parts = [split_words(text) for text in texts]
    all_parts = [part for word_parts in parts for part in word_parts]
    syllable_counts = [count_english_syllables(part, pronunciations) for part in all_parts]
    check_syllable_count(sum(syllable_counts), speech)
    if not has_pocketsphinx():
        return SpeechAlignment(untimed, _NOT_INSTALLED)
    aligned = TranscriptAligner(all_parts, syllable_counts, speech, lexicon).align(channel)
    note = None
    if aligned.unaligned_count:
        note = (
            f"{channel.recording.name}: {aligned.unaligned_count} of {len(all_parts)} words could "
            "not be aligned. They count in the word rate where the audio has speech for them."
        )
    return SpeechAlignment(_group_by_speaker(words, list(map(len, parts)), aligned), note)


def _group_by_speaker(
    words: list[Word], part_counts: list[int], aligned: TranscriptAlignment
) -> BySpeaker:
    speakers: BySpeaker = defaultdict(lambda: Alignment([], []))
    part_segments = iter(aligned.words)
    phone_middles = np.array([phone.middle for phone in aligned.phones])
    for word, part_count in zip(words, part_counts, strict=True):
        if segments := list(filter(None, islice(part_segments, part_count))):
            segment = Segment(segments[0].start, segments[-1].end, word.text)
            speaker_phones, speaker_words = speakers[word.speaker]
            assert speaker_words is not None
            speaker_words.append(segment)
            speaker_phones += aligned.phones[slice(*phone_middles.searchsorted(segment[:2]))]
    return dict(speakers)
