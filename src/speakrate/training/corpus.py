"""One corpus's stored features, labels and alignments, as the network's trainer reads them."""

from dataclasses import dataclass
from pathlib import Path

from speakrate.formats.datadir import read_table


@dataclass(frozen=True)
class TrainingCorpus:
    features: Path
    """The directory of `feats.scp`."""
    labels: Path
    """The directory of the class labels, and of the lists `train` and `held_out`."""
    alignments: Path | None = None
    """The directory of `phones.ctm` and `words.ctm`, if they are forced alignments.

    Those are realigned in training. Phone times that came with a corpus are left unchanged.
    """
    weight: float = 1.0
    data: Path | None = None
    """The data directory. Without it each utterance is its own speaker."""
    filled_pauses: tuple[str, ...] = ()
    """The words of its transcripts that are filled pauses."""

    def read_speakers(self) -> dict[str, str]:
        return read_table(self.data / "utt2spk") if self.data else {}

    def read_syllable_counts(self) -> dict[str, int]:
        """The transcripts' counts, where the aligner was free to skip vowels."""
        if not self.alignments or not (path := self.alignments / "utt2syllables").exists():
            return {}
        return {key: int(count) for key, count in read_table(path).items()}
