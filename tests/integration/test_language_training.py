"""Fine-tuning a named model on a user's own language, through the recipe."""

import pytest

import speakrate
from helpers import CLIPS, find_program, run_command, write_file
from recipe_runner import Recipe
from speakrate.formats.ctm import read_ctm
from speakrate.formats.datadir import read_table

SENTENCES = {
    "a": ("Der Lappen liegt auf dem Eisschrank.", 8),
    "b": ("Wir haben, äh, zwölf Katzen.", 7),
    "c": ("Das Wasser ist kalt.", 5),
    "d": ("Heute, äh, kommt Xqz nicht.", 8),
}


def test_a_named_model_is_fine_tuned_on_german(tmp_path):
    pytest.importorskip("torch")
    for name, (text, _) in SENTENCES.items():
        transcript = write_file(tmp_path / f"german/{name}.txt", text)
        spoken = text.replace("Xqz", "Sabine")
        audio = transcript.with_suffix(".wav")
        run_command(find_program("espeak-ng"), "-v", "de", "-s", 140, "-w", audio, spoken)
    write_file(tmp_path / "names.dict", "xqz z a b ˈiː n ə\n")  # noqa: RUF001
    corpus = {"format": "folder", "path": "german", "language": "de", "lexicon": "names.dict"}
    Recipe(tmp_path)(
        "train_hybrid",
        "--cores",
        "1",
        corpora={
            "mine": corpus | {"filled_pauses": ["Äh"], "held_out": 0, "force_vowels": True},
            "synthetic-sounds": {"options": {"minutes": 0.1}},
        },
        network={
            "initial_model": "hybrid",
            "steps": 2,
            "batch": 2,
            "learning_rate": 0.0001,
            "augmented_share": 0.5,
        },
    )
    (alignments,) = tmp_path.glob("exp/align/*")
    counts = read_table(alignments / "utt2syllables")
    assert counts == {f"{name}-{name}": str(count) for name, (_, count) in SENTENCES.items()}
    words = read_ctm(alignments / "words.ctm")["d-d"]
    assert [word.label for word in words] == ["heute", "äh", "kommt", "xqz", "nicht"]
    (expected,) = speakrate.estimate(CLIPS[0])
    (actual,) = speakrate.estimate(CLIPS[0], model=tmp_path / "results/models/hybrid")
    assert actual.syllables == pytest.approx(expected.syllables, abs=2)
    assert actual.filled_pauses is not None
