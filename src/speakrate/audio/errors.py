"""The errors that several decoders raise."""

from speakrate.errors import SpeakrateError

_REMEDY = "Copy it again, or keep what is there with: ffmpeg -i FILE repaired.wav"


def make_truncation_error(name: str) -> SpeakrateError:
    return SpeakrateError(f"{name}: truncated: it ends before the length that it states. {_REMEDY}")


def make_corruption_error(name: str, cause: str) -> SpeakrateError:
    return SpeakrateError(f"{name}: truncated or corrupt ({cause}). {_REMEDY}")


def make_empty_error(name: str) -> SpeakrateError:
    return SpeakrateError(f"{name}: empty: it holds no samples. Export it again.")
