"""The recipe trains on, and scores against, IPA alignments in Montreal Forced Aligner's format."""
# ruff: noqa: RUF001

import sys
from itertools import cycle

import yaml

from helpers import CLIPS, ROOT, parse_rows, run_command, write_file
from speakrate.audio.files import open_recording
from speakrate.audio.recording import Channel
from speakrate.detectors.registry import get_detector
from speakrate.formats.textgrid import write_textgrid

# As in Spanish, no phone is a reduced vowel, so the class V0 has no training data.
VOWELS = cycle(["y", "ã", "e\u0303", "aj", "iː˥˩"])
CONSONANTS = {"S": "t̪ʰ", "F": "ç", "N": "ɲ", "G": "j̃", "P": ""}


def write_ipa_alignments(directory):
    """Spell the shipped GMM's labels in IPA, and return the number of vowels."""
    vowel_count = 0
    for clip in CLIPS:
        recording = open_recording(clip)
        detection = get_detector("gmm").detect(Channel(recording))
        vowel_count += len(detection.nuclei)
        phones = [
            phone._replace(
                label=CONSONANTS[phone.label] if phone.label in CONSONANTS else next(VOWELS)
            )
            for phone in detection.labels.to_segments(detection.classes.names)
        ]
        write_textgrid(directory / f"{clip.stem}.TextGrid", phones[-1].end, [("phones", phones)])
    return vowel_count


def test_ipa_alignments_train_a_model_and_give_the_reference(tmp_path):
    (tmp_path / "alignments").mkdir()
    vowel_count = write_ipa_alignments(tmp_path / "alignments")
    corpus = {"format": "folder", "path": str(CLIPS[0].parent), "alignments": "alignments"}
    config = {
        "corpora": {"ipa": corpus | {"reference": "aligned"}},
        "train": ["ipa"],
        "classes": "recipe:config/classes/ipa.yaml",
        "plp": {"rates": [16000]},
        "gmm": {"mixtures": 2, "final_passes": 2},
        "decode": {"grammar_scale": 2},
        "targets": {"all": {"corpora": ["ipa"]}},
    }
    config_file = write_file(tmp_path / "ipa.yaml", yaml.dump(config))
    arguments = ["-s", ROOT / "Snakefile", "--cores", 1, "--configfile", config_file]
    run_command(sys.executable, "-m", "snakemake", *arguments, cwd=tmp_path)
    (scores,) = tmp_path.glob("exp/score/ipa-broadclass-*/utterances.tsv")
    rows = [row for row in parse_rows(scores.read_text(encoding="utf-8")) if row["scale"] == "2.0"]
    assert sum(int(row["reference"]) for row in rows) == vowel_count
    assert sum(int(row["deletions"]) + int(row["insertions"]) for row in rows) < 0.4 * vowel_count
