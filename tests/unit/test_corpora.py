"""Each corpus reader, on a small copy of its real layout."""

import tarfile
from pathlib import Path

import numpy as np
import pytest

from helpers import ROOT, get_shared_path, make_silence, save_audio, write_file
from local import read_corpus
from speakrate import SpeakrateError
from speakrate.asr.lexicon import count_syllables, load_lexicon
from speakrate.formats.datadir import Utterance
from speakrate.hmm.classes import read_class_table
from speakrate.segments import Segment

TIMIT_PHONES = "0 1600 h#\n1600 2400 tcl\n2400 3200 ch\n3200 4800 ix\n4800 5600 kcl\n5600 8000 en\n"


def read_utterances(name, root, **options):
    return sorted(read_corpus(name, root, options)[0], key=lambda u: (u.speaker, u.id))


def read_skip_reasons(name, root, **options):
    return dict(read_corpus(name, root, options)[1])


def save_silence(path, sample_rate=16000, **options):
    return str(save_audio(path, make_silence(3), sample_rate, **options))


def test_librispeech(tmp_path):
    chapter = tmp_path / "LibriSpeech/dev-clean/84/121"
    write_file(chapter / "84-121.trans.txt", "84-121-0000 GO DO YOU HEAR\n")
    (utterance,) = read_utterances("librispeech", tmp_path, subset="dev-clean")
    assert (utterance.speaker, utterance.text, utterance.audio) == (
        "84",
        "GO DO YOU HEAR",
        f"{chapter}/84-121-0000.flac",
    )
    with pytest.raises(SpeakrateError, match="openslr"):
        read_utterances("librispeech", tmp_path, subset="dev-other")


@pytest.mark.parametrize("case", [str.upper, str.lower])
def test_timit_disc(tmp_path, case):
    for name in ("test/dr1/faks0/si943", "test/dr1/faks0/sa1", "train/dr2/mdab0/sx3"):
        save_silence(tmp_path / case(f"{name}.wav"), format="NIST")
        save_silence(tmp_path / (case(f"{name}.wav") + ".wav"))
        write_file(tmp_path / case(f"{name}.phn"), TIMIT_PHONES)
        write_file(tmp_path / case(f"{name}.txt"), "0 8000 Chicken.\n")
    (utterance,) = read_utterances("timit", tmp_path)
    assert (utterance.speaker, utterance.id, utterance.text) == ("faks0", "si943", "Chicken.")
    assert [phone.label for phone in utterance.phones] == ["SIL", "CH", "IH0", "K", "AH0"]
    assert [mark for mark in utterance.marks if "*" in mark.label] == [
        (0.2, 0.3, "ix*"),
        (0.35, 0.5, "en*"),
    ]
    assert len(read_utterances("timit", tmp_path, part="all")) == 3


def test_timit_nuclei_equal_the_evaluation_sets():
    def list_nuclei(utterances):
        return sorted(mark[:2] for u in utterances for mark in u.marks if mark.label.endswith("*"))

    timit, evaluation = (
        read_utterances("timit", get_shared_path("corpora/timit_sample")),
        read_utterances("evaluation", get_shared_path("eval/timit")),
    )
    np.testing.assert_allclose(list_nuclei(timit), list_nuclei(evaluation), atol=1e-5)
    assert sum(u.syllables for u in evaluation) == len(list_nuclei(timit))


def test_cslu(tmp_path):
    path = save_silence(tmp_path / "speech/MA/FMA00013.wav", sample_rate=8000)
    write_file(tmp_path / "mine.csv", "File;Text;Accent\nfma00013.wav;hello there;2,67\n")
    (utterance,) = read_utterances("cslu", tmp_path, table="mine.csv")
    assert (utterance.audio, utterance.groups) == (
        path,
        {"first_language": "Mandarin", "accent": "3"},
    )
    assert count_syllables(utterance.text, load_lexicon()) == 3


def test_aishell(tmp_path):
    for name in (
        "test/S0764/BAC009S0764W0121",
        "test/S0764/BAC009S0764W0122",
        "dev/S0724/BAC009S0724W0121",
    ):
        save_silence(tmp_path / f"wav/{name}.wav")
    lines = "BAC009S0764W0121 今天 天气 很 好\nBAC009S0724W0121 你好\n"
    write_file(tmp_path / "transcript/aishell_transcript_v0.8.txt", lines)
    assert [(u.speaker, u.syllables) for u in read_utterances("aishell", tmp_path)] == [
        ("S0764", 6)
    ]


def test_buckeye(tmp_path):
    save_silence(tmp_path / "s01/s0101a.wav")
    lines = "0.5 122 {B_TRANS}\n1 122 IVER\n1.1 122 t;\n1.2 122 ae+1\n"
    lines += "1.3 122 SIL\n1.4 122 en\n2 122 SIL\n2.5 122 own\n"
    write_file(tmp_path / "s01/s0101a.phones", f"signal s0101a\n#\n{lines}")
    first, second = read_utterances("buckeye", tmp_path)
    assert (first.speaker, first.span, second.span) == ("s01", (1, 1.4), (2, 2.5))
    assert [phone.label for phone in first.phones + second.phones] == [
        "T",
        "AE1",
        "SIL",
        "AH0",
        "OW1",
    ]
    assert [mark.label for mark in first.marks] == ["t", "ae*", "SIL", "en*"]


def test_long_recordings_with_turns(tmp_path):
    save_silence(tmp_path / "00-1.wav")
    write_file(tmp_path / "00-1.tsv", "speaker\tstart\tend\ttext\nA\t0\t1\tOh.\nB\t1\t3\tNo.\n")
    write_file(tmp_path / "00-1.ctm", "00-1 1 0 1 OW1\n00-1 1 1.5 0.5 N\n00-1 1 2 1 OW1\n")
    _, second = read_utterances("scotus", tmp_path)
    assert (second.text, second.phones) == ("No.", [Segment(0.5, 1, "N"), Segment(1, 2, "OW1")])


def test_speechocean(tmp_path):
    for name, value in (("wav.scp", "WAVE/SPEAKER0001/1.WAV"), ("utt2spk", "0001"), ("text", "WE")):
        write_file(tmp_path / "train" / name, f"1\t{value}\n")
    (utterance,) = read_utterances("speechocean762", tmp_path)
    assert (utterance.speaker, utterance.audio) == (
        "0001",
        str(tmp_path / "WAVE/SPEAKER0001/1.WAV"),
    )


def test_a_kaldi_directory_may_name_audio_relative_to_itself(tmp_path):
    path = save_silence(tmp_path / "wav/a.wav")
    write_file(tmp_path / "wav.scp", "a wav/a.wav\n")
    assert [utterance.audio for utterance in read_utterances("kaldi", tmp_path)] == [path]


SYLLABLES = (
    "signal x\nnfields 1\n#\n0.1 121 h#\n0.74 121 n w eh n\n0.9 121 sil\n1.0 121 s_?\n"
    "1.2 121 uh_# iy\n1.3 121 pv\n1.5 121 H#\n"
)


def write_switchboard_utterance(root, set_name, file_name, labels=SYLLABLES):
    save_silence(root / set_name / f"wav/20/2073B/{file_name}.wav", format="NIST")
    write_file(root / set_name / f"syl/20/2073B/{file_name}.syl", labels)


def test_switchboard_defaults_to_the_papers_two_sets(tmp_path):
    write_switchboard_utterance(tmp_path, "train-ws96-i", "sw2073B-ws96-i-0025")
    write_switchboard_utterance(tmp_path, "train-ws97-i", "sw2073B-ws97-i-0025")
    write_switchboard_utterance(tmp_path, "misc-ws97-i", "sw2073B-ws97-a-0025")
    assert [(u.id, u.speaker, u.syllables) for u in read_utterances("switchboard", tmp_path)] == [
        ("sw2073B-ws96-i-0025", "sw2073B", 4),
        ("sw2073B-ws97-i-0025", "sw2073B", 4),
    ]
    selected = read_utterances("switchboard", tmp_path, release="WS97")
    assert [u.id for u in selected] == ["sw2073B-ws97-a-0025", "sw2073B-ws97-i-0025"]


def test_switchboard_skips_labels_that_end_far_after_their_audio(tmp_path):
    for number, end in enumerate((3.05, 7.5, 2)):
        name = f"sw2073B-ws97-i-000{number}"
        write_switchboard_utterance(tmp_path, "train-ws97-i", name, f"{SYLLABLES}{end} 121 ow\n")
    next(tmp_path.rglob("*0002.wav")).write_bytes(b"")
    assert [u.id for u in read_utterances("switchboard", tmp_path)] == ["sw2073B-ws97-i-0000"]
    reasons = read_skip_reasons("switchboard", tmp_path)
    assert "end at 7.50 s, but its audio lasts 3.00 s" in reasons["sw2073B-ws97-i-0001"]
    assert "empty" in reasons["sw2073B-ws97-i-0002"]


def test_buckeye_stray_labels_have_a_class_and_vowels_are_nuclei(tmp_path):
    save_silence(tmp_path / "s01/s0101a.wav")
    labels = ["h", "a", "x", "e", "q", "i", "id", "no", "hhn", "an", "iyih", "uwix", "IVER", "zzz"]
    lines = "".join(f"{(index + 1) / 10} 122 {label}\n" for index, label in enumerate(labels))
    write_file(tmp_path / "s01/s0101a.phones", f"#\n{lines}")
    (utterance,) = read_utterances("buckeye", tmp_path)
    consonants = [mark.label for mark in utterance.marks if not mark.label.endswith("*")]
    assert consonants == ["h", "x", "q", "hhn"]
    table = read_class_table(ROOT / "config/classes/monophone.yaml")
    assert all(phone.label in table.unit_of for phone in utterance.phones)
    assert "'zzz'" in read_skip_reasons("buckeye", tmp_path)["s0101a_0001"]


def test_aishell_unpacks_the_speaker_archives_of_one_part(tmp_path):
    corpus = tmp_path / "data_aishell"
    lines = "BAC009S0764W0121 今天 天气 很 好\nBAC009S0724W0121 你好\n"
    write_file(corpus / "transcript/aishell_transcript_v0.8.txt", lines)
    (corpus / "wav").mkdir()
    audio = Path(save_silence(tmp_path / "silence.wav"))
    for part, speaker in (("test", "S0764"), ("dev", "S0724")):
        with tarfile.open(corpus / f"wav/{speaker}.tar.gz", "w:gz") as archive:
            for name in ("W0121", "W0122"):
                archive.add(audio, f"{part}/{speaker}/BAC009{speaker}{name}.wav")
    output = tmp_path / "output"
    (utterance,), (skipped,) = read_corpus("aishell", corpus, {"output": output})
    assert (utterance.speaker, utterance.syllables, skipped.id) == ("S0764", 6, "BAC009S0764W0122")
    assert Path(utterance.audio).read_bytes() == audio.read_bytes()
    assert {path.parent for path in output.rglob("*.wav")} == {output / "audio/S0764"}
    (corpus / "wav/S0764.tar.gz").write_bytes(b"not an archive")
    with pytest.raises(SpeakrateError, match=r"S0764\.tar\.gz: corrupt"):
        read_corpus("aishell", corpus, {"output": output})


def test_common_voice_version_1(tmp_path):
    clip = write_file(tmp_path / "cv-valid-dev/cv-valid-dev/sample-000000.mp3", "audio")
    write_file(tmp_path / "cv-valid-test/sample-000000.mp3", "audio")
    rows = "filename,text,up_votes\ncv-valid-dev/sample-000000.mp3,be careful,1\n"
    write_file(tmp_path / "cv-valid-dev.csv", rows)
    (utterance,) = read_utterances("common_voice", tmp_path, table="cv-valid-dev.csv")
    assert (utterance.audio, utterance.text) == (str(clip), "be careful")


@pytest.mark.parametrize("extension", [".mp3", ""])
def test_common_voice_skips_empty_and_missing_clips(tmp_path, extension):
    clip = write_file(tmp_path / "clips/a.mp3", "audio")
    write_file(tmp_path / "clips/b.mp3", "")
    rows = "".join(f'f00\t{name}{extension}\t"Go, he said.\n' for name in "abc")
    write_file(tmp_path / "validated.tsv", f"client_id\tpath\tsentence\n{rows}")
    (utterance,) = read_utterances("common_voice", tmp_path)
    assert utterance == Utterance("a", "f00", str(clip), '"Go, he said.')
    reasons = read_skip_reasons("common_voice", tmp_path)
    assert "is empty" in reasons["b"] and "does not exist" in reasons["c"]


def test_common_voice_reads_a_table_saved_by_a_spreadsheet(tmp_path):
    write_file(tmp_path / "clips/a.mp3", "audio")
    write_file(tmp_path / "validated.tsv", '"Client_ID";"Path";"Sentence"\n"f00";"a.mp3";"Go."\n')
    assert [(u.speaker, u.text) for u in read_utterances("common_voice", tmp_path)] == [
        ("f00", "Go.")
    ]
