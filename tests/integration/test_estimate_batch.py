"""`speakrate.estimate_batch`, concurrent callers and invalid arguments."""

import io
import itertools
import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import speakrate
from helpers import CLIPS, RATE, load_speech

SPEECH = load_speech(0)


def count_syllables(paths):
    return [row.syllables for row in speakrate.estimate(paths, jobs=2)]


def count_batch_syllables(paths):
    return [row.syllables for row in speakrate.estimate_batch(paths, jobs=2)]


@pytest.mark.parametrize("jobs", [1, 2])
def test_each_kind_of_item_gives_one_result(jobs):
    data = CLIPS[0].read_bytes()
    just_written = io.BytesIO()
    just_written.write(data)
    closed = io.BytesIO(data)
    closed.close()
    valid_items = [
        CLIPS[0],
        str(CLIPS[0]),
        data,
        io.BytesIO(data),
        just_written,
        (SPEECH, RATE),
        [SPEECH.tolist(), float(RATE)],
        {"array": SPEECH, "sampling_rate": RATE, "path": "absent.wav"},
        {"bytes": data, "path": None},
        {"bytes": None, "path": str(CLIPS[0])},
        {"audio": {"bytes": data}, "text": "a row"},
    ]
    invalid_items = [
        None,
        b"",
        b"not audio",
        "absent.wav",
        CLIPS[0].parent,
        closed,
        io.StringIO("text"),
        SPEECH,
        (SPEECH, 0),
        (SPEECH, "fast"),
        (SPEECH[:0], RATE),
        (SPEECH * np.nan, RATE),
        (np.stack([SPEECH] * 4), RATE),
        {"array": SPEECH},
        {},
    ]
    rows = list(speakrate.estimate_batch([*invalid_items, *valid_items], jobs=jobs))
    (expected,) = count_syllables(CLIPS[:1])
    assert [(row.status == "ok", row.syllables) for row in rows] == (
        [(False, None)] * len(invalid_items) + [(True, expected)] * len(valid_items)
    )
    assert not [row.status for row in rows if row.status.startswith("failed:")]


def test_two_speakers_channels_give_one_result():
    call = np.stack([np.r_[SPEECH, 0 * SPEECH], np.r_[0 * SPEECH, SPEECH]], axis=1)
    sides = speakrate.estimate(call, RATE)
    (row,) = speakrate.estimate_batch([(call, RATE)])
    assert len(sides) == 2 and row.syllables == sum(side.syllables for side in sides)
    assert row.duration == len(call) / RATE


@pytest.mark.parametrize(("jobs", "max_consumed"), [(1, 2), (2, 10)])
def test_items_are_read_lazily_and_may_share_a_buffer(jobs, max_consumed):
    counter = itertools.count()
    buffer = np.empty_like(SPEECH)

    def generate_items():
        for index in counter:
            buffer[:] = SPEECH * (index % 2)
            yield buffer, RATE

    results = speakrate.estimate_batch(generate_items(), jobs=jobs)
    assert [bool(row.syllables) for row in itertools.islice(results, 2)] == [False, True]
    results.close()
    assert next(counter) <= max_consumed
    assert not multiprocessing.active_children()


@pytest.mark.parametrize("function", [count_syllables, count_batch_syllables])
def test_daemonic_workers_and_threads_give_the_same_results(function):
    groups = [CLIPS[index : index + 2] for index in range(4)]
    expected = list(map(function, groups))
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.map(function, groups) == expected
    with ThreadPoolExecutor(4) as executor:
        assert list(executor.map(function, groups)) == expected


def test_a_data_loader_worker_with_tensors():
    torch = pytest.importorskip("torch")
    items = [(torch.from_numpy(SPEECH)[None], RATE)] * 2
    loader = torch.utils.data.DataLoader(
        items, 2, num_workers=1, multiprocessing_context="fork", collate_fn=count_batch_syllables
    )
    assert list(loader) == [count_syllables(CLIPS[:1]) * 2]


@pytest.mark.parametrize(
    ("keyword", "value"),
    [
        ("model", None),
        ("min_pause", "0.3"),
        ("window", "10"),
        ("jobs", 0),
        ("jobs", 1.5),
        ("tiers", 3),
        ("intervals", [(0, 1)]),
        ("corrections", 3),
        ("allow_commands", "false"),
        ("sample_rate", RATE),
        ("audio", None),
        ("audio", [SPEECH, SPEECH]),
    ],
)
def test_an_invalid_argument_is_named(keyword, value):
    with pytest.raises(speakrate.SpeakrateError, match=keyword):
        speakrate.estimate(**{"audio": CLIPS[0], keyword: value})


@pytest.mark.parametrize("clips", [np.zeros((64, RATE)), [SPEECH, SPEECH[1:]], [SPEECH, SPEECH]])
def test_a_batch_is_not_taken_for_channels(clips):
    with pytest.raises(speakrate.SpeakrateError, match="estimate_batch"):
        speakrate.estimate(clips, RATE)


@pytest.mark.parametrize(
    "items", ["a.wav", b"RIFF", (SPEECH, RATE), {"path": "a.wav"}, np.zeros((64, RATE)), 3]
)
def test_items_that_are_not_a_collection_are_refused_at_once(items):
    with pytest.raises(speakrate.SpeakrateError, match="items"):
        speakrate.estimate_batch(items)


def test_an_unknown_model_is_refused_before_the_first_item():
    with pytest.raises(speakrate.SpeakrateError, match="Did you mean 'hybrid'"):
        speakrate.estimate_batch([], model="hybird")
