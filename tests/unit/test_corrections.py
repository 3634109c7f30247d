import numpy as np
import pytest

import speakrate
from helpers import RATE, load_speech, make_silence, save_audio, write_file
from speakrate.audio.files import open_recording
from speakrate.estimation.inputs import attach_intervals, find_sources
from speakrate.estimation.options import Options
from speakrate.estimation.textgrids import assign_textgrids, save_textgrid
from speakrate.estimation.tracks import find_tracks
from speakrate.formats.textgrid import Point, read_textgrid, write_textgrid
from speakrate.segments import Segment


@pytest.fixture
def talk(tmp_path):
    parts = [make_silence(1), load_speech(0), make_silence(1), load_speech(1), make_silence(1)]
    return save_audio(tmp_path / "audio/talk.wav", np.concatenate(parts))


def export_textgrid(audio, intervals=None, **options):
    sources = attach_intervals(find_sources([audio]), intervals, (), False)
    (source,) = assign_textgrids(sources, audio.parents[1] / "grids")
    tracks = find_tracks(open_recording(audio), source, Options(**options))
    save_textgrid(source, tracks, overwrite=True)
    return source.textgrid


def edit_tier(path, name, edit):
    textgrid = read_textgrid(path)
    tiers = [
        type(tier)(name, edit(list(tier[1]))) if tier.name == name else tier
        for tier in textgrid.tiers
    ]
    write_textgrid(path, textgrid.end, tiers)


def estimate_corrected(audio, path, **options):
    return speakrate.estimate(audio, corrections=path, jobs=1, **options)


@pytest.mark.parametrize("options", [{}, {"min_pause": 0.05}, {"model": "gmm"}])
def test_unedited_textgrids_give_the_first_table(talk, options):
    samples = np.r_[load_speech(2), make_silence(4), load_speech(4), make_silence(4)]
    call = save_audio(talk.parent / "call.wav", np.c_[samples, np.roll(samples[::-1], -RATE)])
    other = save_audio(talk.parent / "other.wav", load_speech(3))
    directory = export_textgrid(talk, **options).parent
    export_textgrid(call, **options)
    rows = estimate_corrected([talk, call, other], directory)
    assert rows[:-1] == speakrate.estimate([talk, call], jobs=1, **options)
    assert [row.marks for row in rows] == ["unedited"] * 3 + ["estimated"]


def test_measures_follow_edited_nuclei(talk):
    (before,) = speakrate.estimate(talk)
    path = export_textgrid(talk)
    added = before.nuclei[2:4].mean()
    edit_tier(path, "nuclei", lambda points: [Point(p.time) for p in points] + [Point(added, "FP")])
    (after,) = estimate_corrected(talk, path)
    assert (after.marks, after.syllables, after.filled_pauses) == (
        "corrected",
        before.syllables + 1,
        1,
    )
    assert after.articulation_rate == pytest.approx(after.syllables / before.phonation_time)
    assert after.pruned_rate == pytest.approx(before.speech_rate)
    assert after.confidence is after.syllables_low is None


def test_measures_follow_edited_pauses(talk):
    (before,) = speakrate.estimate(talk)
    start, end = max(before.pause_times.tolist(), key=np.ptp)
    path = export_textgrid(talk)
    edit_tier(path, "pauses", lambda _: [Segment(start + 0.1, end, "pause")])
    edit_tier(path, "nuclei", lambda points: [*points, Point(0.3)])
    (after,) = estimate_corrected(talk, path)
    expected = [[0.4, before.onset], [start + 0.1, end]]
    assert after.pause_times == pytest.approx(np.array(expected))
    assert after.onset == pytest.approx(0.2)


def test_a_mark_chooses_between_overlapping_speakers(talk):
    table = write_file(talk.parent / "turns.csv", "speaker,start,end\nAnn,0,4\nFP,0,4\n")
    path = export_textgrid(talk, table)
    ann, other = speakrate.estimate(talk, intervals=table)
    assert estimate_corrected(talk, path, intervals=table) == [ann, other]
    edit_tier(path, "nuclei", lambda points: [Point(point.time, "FP") for point in points])
    rows = estimate_corrected(talk, path, intervals=table)
    assert [row.syllables for row in rows] == [0, ann.syllables + other.syllables]
    assert {row.marks for row in rows} == {"corrected"}
    assert not rows[1].filled_pauses


def test_a_textgrid_with_only_the_first_three_tiers_is_read(talk):
    path = export_textgrid(talk)
    textgrid = read_textgrid(path)
    write_textgrid(path, textgrid.end, textgrid.tiers[:3])
    assert estimate_corrected(talk, path) == speakrate.estimate(talk)


def test_a_textgrid_fits_its_recording_in_another_format_only(talk):
    path = export_textgrid(talk)
    samples = open_recording(talk)
    samples = np.concatenate(list(samples.read_blocks()))[:, 0]
    (row,) = estimate_corrected(save_audio(talk.with_suffix(".ogg"), samples), path)
    assert row.nuclei == pytest.approx(speakrate.estimate(talk)[0].nuclei, abs=0.03)
    other = np.concatenate([load_speech(index) for index in range(2, 8)])
    for wrong in (other[: len(samples)], other, 0 * samples):
        (row,) = estimate_corrected(save_audio(talk.with_name("wrong.wav"), wrong), path)
        assert "talk.TextGrid" in row.status
        assert "another recording" in row.status


@pytest.mark.parametrize(
    ("tier", "edit", "message"),
    [
        ("pauses", lambda _: [Segment(1, 3, "pause")], "inside a pause"),
        ("nuclei", lambda points: [*points, Point(points[0].time + 0.002)], "after another"),
        ("nuclei", lambda points: [*points, Point(-1)], "outside the recording"),
        ("settings", lambda labels: [labels[0]._replace(label="[1]")], "was changed"),
    ],
)
def test_an_impossible_edit_is_refused_by_name(talk, tier, edit, message):
    path = export_textgrid(talk)
    edit_tier(path, tier, edit)
    (row,) = estimate_corrected(talk, path)
    assert row.syllables is None
    assert str(path) in row.status
    assert message in row.status


def test_textgrids_are_matched_by_name_or_refused(talk):
    path = export_textgrid(talk)
    (path.parent / "checked").mkdir()
    moved = path.rename(path.parent / "checked/TALK.textgrid")
    assert estimate_corrected(talk.parent, path.parent)[0].marks == "unedited"
    moved.rename(path.with_name("talk (1).TextGrid"))
    with pytest.raises(speakrate.SpeakrateError, match="no TextGrid is named after"):
        estimate_corrected(talk.parent, path.parent)
