"""PocketSphinx is optional, because it has no wheel for some platforms."""

from typing import TYPE_CHECKING, Any

from speakrate.errors import SpeakrateError

if TYPE_CHECKING:
    from pocketsphinx import Decoder

INSTALLATION_ADVICE = (
    "PocketSphinx is not installed. Add it with: pip install pocketsphinx (on Python 3.14 "
    "that needs a C compiler), or give `metrics` alignments (TextGrid, MLF, CTM)."
)


def has_pocketsphinx() -> bool:
    try:
        import pocketsphinx  # noqa: F401
    except ImportError:
        return False
    return True


def require_pocketsphinx() -> None:
    if not has_pocketsphinx():
        raise SpeakrateError(f"cannot align or recognize words: {INSTALLATION_ADVICE}")


def create_decoder(**options: Any) -> "Decoder":
    """A PocketSphinx decoder that logs nothing. The options are PocketSphinx's."""
    require_pocketsphinx()
    from pocketsphinx import Decoder

    return Decoder(**{"loglevel": "FATAL"} | options)
