"""The streaming estimator's counts and speed, beside the offline estimate's.

python -m benchmarks.streaming AUDIO_DIRECTORY [FILE_COUNT]
"""

import sys
import time
from pathlib import Path

import numpy as np
import soundfile

import speakrate
from speakrate.audio.files import is_audio
from speakrate.estimation.streaming import StreamingEstimator

CHUNK_SECONDS = (0.02, 0.5, 10.0)


def main() -> None:
    paths = sorted(filter(is_audio, Path(sys.argv[1]).rglob("*")))
    step = len(paths) // int(sys.argv[2] if len(sys.argv) > 2 else 30) or 1
    recordings = [soundfile.read(path, dtype="float32") for path in paths[::step]]
    duration = sum(len(samples) / sample_rate for samples, sample_rate in recordings)
    offline = np.array([speakrate.estimate(*recording)[0].syllables for recording in recordings])
    print(f"{len(recordings)} files, {duration:.0f} s, {offline.sum()} syllables offline")
    for chunk_seconds in CHUNK_SECONDS:
        counts = []
        start_time = time.process_time()
        for samples, sample_rate in recordings:
            estimator = StreamingEstimator(sample_rate)
            length = round(chunk_seconds * sample_rate)
            for start in range(0, len(samples), length):
                estimator.push(samples[start : start + length])
            counts.append(estimator.finish().syllables)
        errors = np.array(counts) - offline
        print(
            f"Chunks of {chunk_seconds} s: total {100 * errors.sum() / offline.sum():+.2f}%, "
            f"by file {100 * np.abs(errors).sum() / offline.sum():.2f}%, "
            f"{duration / (time.process_time() - start_time):.0f} times real time"
        )


if __name__ == "__main__":
    main()
