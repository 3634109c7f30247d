"""Yuan & Liberman's (2010) published results, which reports show for comparison."""

from speakrate.reports.comparison import format_metrics
from speakrate.reports.document import Section

_NUCLEUS_METRICS = ("deletions", "insertions", "total_error")
_RATE_METRICS = ("correlation", "mean_error", "deviation")


def _make_section(
    title: str, names: tuple[str, ...], systems: dict[str, tuple[float, ...]]
) -> Section:
    rows = [
        {"system": system} | format_metrics(dict(zip(names, values, strict=True)))
        for system, values in systems.items()
    ]
    note = "From Yuan & Liberman (2010), on their data and models. Not measured here."
    return Section(f"Published: {title}", [note], rows)


TIMIT = _make_section(
    "Table II, 1,344 TIMIT test sentences",
    _NUCLEUS_METRICS,
    {
        "broad class": (16.0, 8.0, 24.0),
        "broad class, acoustics only": (14.4, 13.4, 27.8),
        "monophone": (13.0, 9.4, 22.4),
        "monophone, acoustics only": (7.9, 29.7, 37.6),
        "Xie & Niyogi": (18.4, 10.9, 29.3),
    },
)
SWITCHBOARD = _make_section(
    "Table IV, 5,119 Switchboard utterances",
    _RATE_METRICS,
    {
        "broad class": (0.763, -0.161, 0.780),
        "Wang & Narayanan": (0.745, 0.339, 0.796),
        "mrate": (0.671, 0.464, 1.121),
    },
)
ACCENTED = _make_section(
    "200 CSLU accented recordings", _RATE_METRICS, {"broad class": (0.898, -0.01, 0.36)}
)

BY_TARGET = {
    "score_timit": [TIMIT],
    "score_switchboard": [SWITCHBOARD],
    "score_accented": [ACCENTED],
    "compare": [TIMIT, SWITCHBOARD, ACCENTED],
}
