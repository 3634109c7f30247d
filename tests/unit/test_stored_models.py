"""Models that earlier releases wrote must open, and give what they gave then."""

import json

import pytest

import speakrate
from helpers import CLIPS, ROOT


@pytest.mark.parametrize(
    "directory", sorted(ROOT.glob("tests/fixtures/format-*")), ids=lambda p: p.name
)
def test_each_released_format(directory):
    expected = json.loads((directory / "expected.json").read_text())
    for kind in ("gmm", "hybrid"):
        (row,) = speakrate.estimate(CLIPS[0], model=directory / kind)
        assert row.nuclei.tolist() == pytest.approx(expected[kind], abs=0.011)
    assert [row.syllables_low, row.syllables_high] == expected.get("interval", [None, None])
    assert row.filled_pauses == expected.get("filled_pauses")
    (metrics,) = speakrate.metrics(CLIPS[0], durations=directory / "durations.json")
    assert metrics.duration_percentile == pytest.approx(expected["duration_percentile"], abs=0.02)
