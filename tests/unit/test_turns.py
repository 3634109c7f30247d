import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import speakrate
from helpers import RATE, load_speech, make_silence, write_file
from speakrate.estimation.serialization import decode_estimates, encode_estimates
from speakrate.speakers.turns import divide_into_turns
from timelines import make_speaker, measure_span


def measure_conversation(*speakers):
    timelines = divide_into_turns([make_speaker(*runs) for runs in speakers])
    return [measure_span(timeline, (0, 100)) for timeline in timelines]


def test_worked_conversation():
    ann, ben = measure_conversation([(1, 3), (4, 6), (10, 12), (15, 17)], [(6.6, 9), (11.6, 14)])
    assert (ann.turns, ann.pauses, ben.turns, ben.pauses) == (3, 1, 2, 0)
    assert ann.pause_total == pytest.approx(1)
    assert ann.trimmed_rate == pytest.approx(40 / 9)
    assert ann.talk_share == pytest.approx(8 / 12.8) == pytest.approx(1 - ben.talk_share)
    assert ann.response_latency == pytest.approx(1)
    assert ben.response_latency == pytest.approx((0.6 - 0.4) / 2)
    assert ann.overlap_time == pytest.approx(0.4) == pytest.approx(ben.overlap_time)


def test_backchannels_do_not_end_a_turn():
    ann, ben = measure_conversation([(1, 4), (5, 9)], [(4.2, 4.6), (7, 7.4)])
    assert (ann.turns, ann.pauses, ben.turns, ben.pauses, ben.syllables) == (1, 1, 0, 0, 4)
    assert ben.trimmed_rate == pytest.approx(5)


def test_a_short_answer_that_the_other_waits_for_is_a_turn():
    ann, ben = measure_conversation([(1, 4), (7, 9)], [(5, 5.4)])
    assert (ann.turns, ann.pauses, ben.turns) == (2, 0, 1)


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(2, 9), st.integers(6, 15)), min_size=1))
def test_turns_are_the_changes_of_speaker(utterances):
    runs = {}
    time = 0
    for speaker, gap, length in utterances:
        runs.setdefault(speaker, []).append(((time + gap) / 5, (time + gap + length) / 5))
        time += gap + length
    timelines = divide_into_turns([make_speaker(*own) for own in runs.values()])
    order = [speaker for speaker, *_ in utterances]
    pause_count = sum(np.diff(order) == 0)
    assert sum(len(line.get_pauses((0, time))) for line in timelines) == pause_count
    assert sum(len(line.turns) for line in timelines) == len(order) - pause_count


@pytest.fixture(scope="module")
def monologue():
    """Three sentences with 1.2 s between them, and their tightly cut intervals."""
    sentences = [load_speech(index) for index in range(3)]
    samples = np.concatenate([part for s in sentences for part in (s, make_silence(1.2))])
    (whole,) = speakrate.estimate(samples, RATE, min_pause=1)
    assert whole.pauses == 2
    return samples, whole.timeline.runs.tolist()


def estimate_turns(tmp_path, samples, turns):
    lines = "".join(f"{speaker},{start},{end}\n" for speaker, (start, end) in turns)
    table = write_file(tmp_path / "turns.csv", "speaker,start,end\n" + lines)
    return speakrate.estimate(samples, RATE, intervals=table)


def test_gaps_between_one_speakers_intervals_are_pauses(tmp_path, monologue):
    samples, spans = monologue
    rows = estimate_turns(tmp_path, samples, [("Ann", span) for span in spans])
    (pooled,) = rows.by_speaker()
    (whole,) = speakrate.estimate(samples, RATE)
    assert pooled.pauses == whole.pauses == len(rows.list_pauses())
    assert pooled.speech_rate == pytest.approx(whole.trimmed_rate)
    assert rows.list_pauses().duration.sum() == pytest.approx(whole.pause_total)
    restored = decode_estimates(encode_estimates(rows, timelines=True))
    assert speakrate.Estimates(restored).by_speaker() == [pooled]


@pytest.mark.parametrize("middle", [[], ["Ben"]])
def test_a_gap_with_other_speech_is_no_pause(tmp_path, monologue, middle):
    samples, spans = monologue
    turns = [("Ann", spans[0]), ("Ann", spans[2]), *((name, spans[1]) for name in middle)]
    rows = estimate_turns(tmp_path, samples, turns)
    assert rows.by_speaker()[0].duration == pytest.approx(rows[0].duration + rows[1].duration)
    assert rows.by_speaker()[0].pauses == rows[0].pauses + rows[1].pauses


def test_a_gap_over_the_maximum_is_no_pause(tmp_path):
    sentence = load_speech()
    length = len(sentence) / RATE
    samples = np.concatenate([sentence, make_silence(4), sentence])
    turns = [("Ann", (0, length)), ("Ann", (length + 4, 2 * length + 4))]
    (pooled,) = estimate_turns(tmp_path, samples, turns).by_speaker()
    assert pooled.duration == pytest.approx(2 * length)
    assert pooled.pause_total < 1


def test_overlapping_intervals_and_windows_count_once(tmp_path, monologue):
    samples, spans = monologue
    (whole,) = speakrate.estimate(samples, RATE)
    (pooled,) = speakrate.estimate(samples, RATE, window=2, step=0.5).by_speaker()
    assert (pooled.syllables, pooled.pauses) == (whole.syllables, whole.pauses)
    turns = [("Ann", (0, spans[1][1])), ("Ann", spans[0]), ("Ben", (spans[1][0], spans[2][1]))]
    rows = estimate_turns(tmp_path, samples, turns)
    ann, ben = rows.by_speaker()
    assert ann.syllables + ben.syllables == whole.syllables
    shared_speech = np.diff(whole.timeline.get_runs(spans[1])).sum()
    assert ann.overlap_time == ben.overlap_time == pytest.approx(shared_speech)
    restored = decode_estimates(encode_estimates(rows, timelines=True))
    assert speakrate.Estimates(restored).by_speaker() == [ann, ben]
