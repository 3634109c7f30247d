"""The techniques of the thesis's chapter 5, as settings for `variants.write_variant`."""

from typing import Any, NamedTuple

Settings = dict[str, Any]


class Technique(NamedTuple):
    settings: Settings
    thesis_error_rate: float | None = None
    """The published word error rate on the thesis's fast speech, in per cent."""


BASELINE = "baseline"
COMBINED = "combined"
CONTROL = "combined, from normal speech"
WEIGHT_TECHNIQUES = {
    f"language weight x{factor}": Technique({"lw": factor}) for factor in (0.7, 0.85, 1.15)
}
_FRAME_RATE_TECHNIQUES = {
    f"frame rate by blind rate, strength {strength}": Technique({"tempo": strength})
    for strength in (0.5, 1)
}


def _make_phone_set(phones: str, words: str, *, united: bool, thesis: float) -> Technique:
    return Technique({"phone_set": phones, "united": united, "fast_words": words}, thesis)


TECHNIQUES = {
    BASELINE: Technique({}, 11.7),
    "codebook from fast speech": Technique({"means": "fast"}, 11.7),
    "codebook from normal speech": Technique({"means": "normal"}),
    "mixtures from all speech": Technique({"mixtures": "all"}),
    "equal transitions": Technique({"transitions": "equal"}, 12.2),
    "transitions from fast speech": Technique({"transitions": "fast"}, 11.4),
    "transitions from normal speech": Technique({"transitions": "normal"}),
    "schwa rule 1": Technique({"schwa": 1}, 11.7),
    "schwa rule 1, united": Technique({"schwa": 1, "united": True}, 11.7),
    "schwa rule 2": Technique({"schwa": 2}, 22.8),
    "schwa rule 2, united": Technique({"schwa": 2, "united": True}, 11.4),
    "compound phrases": Technique({"compounds": True}, 11.7),
    "fast phones only": _make_phone_set("all", "all", united=False, thesis=23.4),
    "all phones, all pronunciations": _make_phone_set("all", "all", united=True, thesis=13.5),
    "all phones, selected pronunciations": _make_phone_set(
        "all", "frequent", united=True, thesis=13.7
    ),
    "selected phones, all pronunciations": _make_phone_set(
        "frequent", "all", united=True, thesis=14.3
    ),
    "selected phones, fast pronunciations": _make_phone_set(
        "frequent", "all", united=False, thesis=13.5
    ),
    "selected phones, selected pronunciations": _make_phone_set(
        "frequent", "frequent", united=True, thesis=13.7
    ),
    **WEIGHT_TECHNIQUES,
    **_FRAME_RATE_TECHNIQUES,
}
_RATE_INDEPENDENT = [
    "mixtures from all speech",
    "schwa rule 2, united",
    "compound phrases",
    *WEIGHT_TECHNIQUES,
]
CANDIDATES = {
    "fast": [
        "codebook from fast speech",
        "transitions from fast speech",
        *_RATE_INDEPENDENT,
        *_FRAME_RATE_TECHNIQUES,
    ],
    "normal": ["codebook from normal speech", "transitions from normal speech", *_RATE_INDEPENDENT],
}
"""By rate group: the techniques that its combined system may use."""
COMBINED_SYSTEMS = {COMBINED: "fast", CONTROL: "normal"}
"""Each combined system, and the rate group of the tuning corpus that selects its techniques."""
