"""eSpeak NG's shared library, which both phonemization and synthesis call."""

import ctypes
import ctypes.util
from functools import cache

from speakrate.errors import SpeakrateError

_SYNCHRONOUS_OUTPUT = 2
_IPA_PHONEME_EVENTS = 3


@cache
def load_espeak() -> tuple[ctypes.CDLL, int]:
    """The initialised library and its sample rate."""
    name = ctypes.util.find_library("espeak-ng")
    if name is None:
        raise SpeakrateError("eSpeak NG is not installed. Install it: apt-get install espeak-ng")
    library = ctypes.CDLL(name)
    library.espeak_TextToPhonemes.restype = ctypes.c_char_p
    return library, library.espeak_Initialize(_SYNCHRONOUS_OUTPUT, 0, None, _IPA_PHONEME_EVENTS)
