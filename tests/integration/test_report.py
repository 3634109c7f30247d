"""The report and its editor, in one Chromium that all tests share."""

import json
import os
import unicodedata
from functools import partial

import numpy as np
import pytest
from selenium.webdriver import Keys

import speakrate
from cli_runner import invoke_cli
from helpers import (
    RATE,
    find_program,
    load_speech,
    make_silence,
    run_command,
    save_audio,
    write_file,
)
from report_page import ReportPage, start_browser
from speakrate.formats.textgrid import read_textgrid
from speakrate.reports import audio

MARKUP_NAME = "<img src=x onerror=alert(1)><!--<script>&amp;.wav"
DECOMPOSED_NAME = unicodedata.normalize("NFD", "Zoë")
QUOTED_SPEAKER = '<b>"Dr."</b>'
COMPARED_COLUMNS = [
    *("duration", "syllables", "filled_pauses", "pauses", "phonation_time", "pause_total"),
    *("speech_rate", "trimmed_rate", "articulation_rate", "pruned_rate"),
]
READ_SPECTROGRAM_ROW = """
const canvases = editor.viewer.spectrogram.getWrapper().querySelectorAll("canvas");
const canvas = [...canvases].find(({ height }) => height > 100);
const { data } = canvas.getContext("2d").getImageData(0, canvas.height - 8, canvas.width, 1);
return Array.from({ length: canvas.width }, (_, x) => 255 - data[4 * x]);
"""
COUNT_HEADS = """
const { context, width } = editor.overlay;
const { data } = context.getImageData(0, getPaneBounds("heads").bottom - 8, width, 1);
const color = [1, 3, 5].map((index) => parseInt(COLORS[arguments[0]].slice(index, index + 2), 16));
const hasColor = (x) => color.every((value, index) => Math.abs(data[4 * x + index] - value) < 12);
return Array.from({ length: width }).filter((_, x) => hasColor(x) && !hasColor(x - 1)).length;
"""
APPLY_RANDOM_EDITS = """
let [seed, editCount] = arguments;
const random = () => (seed = (seed * 16807) % 2147483647) / 2147483647;
const choose = (items) => items[Math.floor(random() * items.length)];
editor.render = editor.viewer.render = () => {};
for (let index = 0; index < editCount; index++) {
  const row = choose(allRows);
  editor.selectRow(row, choose(row.recording.getTracks(row)));
  const time = random() * editor.track.recording.duration;
  const markTime = choose(getMovablePoints(editor.track.marks))?.time;
  const command = choose(["add", "add", "delete", "filled-pause", "pause", "move", "clear"]);
  editor.setCursor(command === "filled-pause" || random() < 0.3 ? (markTime ?? time) : time);
  if (command === "move") {
    if (markTime) editor.applyEdit(moveMark(editor.track, markTime, markTime + 2 * random() - 1));
  } else if (command === "clear" || command === "pause") {
    const start = editor.cursor;
    editor.extendSelection(start + random());
    editor.runCommand("delete");
    editor.setCursor(start);
    editor.extendSelection(start + 0.5);
    if (command === "pause") editor.runCommand("pause");
  } else {
    editor.runCommand(command);
  }
}
"""


@pytest.fixture(scope="module")
def browser():
    with start_browser() as driver:
        yield driver


@pytest.fixture
def page(browser, tmp_path):
    (tmp_path / "downloads").mkdir()
    page = ReportPage(browser, tmp_path / "downloads")
    yield page
    assert page.evaluate("performance.getEntriesByType('resource').length") == 0
    assert [entry for entry in browser.get_log("browser") if entry["level"] == "SEVERE"] == []


def run_estimate(output, *arguments):
    invoke_cli("estimate", *arguments, "--jobs", 1, "-o", output)
    return [json.loads(line) for line in output.read_text().splitlines()]


def write_report(directory, *arguments):
    """The report's path, and the rows of the same run."""
    path = directory / "report.html"
    return path, run_estimate(directory / "estimated.jsonl", *arguments, "--report", path)


def assert_same_measures(page, rows_name, expected_rows):
    shown_rows = page.evaluate(
        f"{rows_name}.map((row) => arguments[0].map((column) => row[column]))", COMPARED_COLUMNS
    )
    assert [row["status"] for row in expected_rows] == ["ok"] * len(shown_rows)
    for shown, expected in zip(shown_rows, expected_rows, strict=True):
        assert dict(zip(COMPARED_COLUMNS, shown, strict=True)) == pytest.approx(
            {column: expected[column] for column in COMPARED_COLUMNS}, abs=1e-5
        )


@pytest.fixture(scope="module")
def batch(tmp_path_factory):
    directory = tmp_path_factory.mktemp("batch")
    save_audio(directory / "in" / MARKUP_NAME, load_speech(0))
    write_file(directory / "in/broken.wav", "")
    save_audio(directory / "in/silent.wav", np.random.default_rng(0).normal(0, 1e-4, RATE))
    save_audio(directory / "in" / DECOMPOSED_NAME / "take.wav", load_speech(1))
    save_audio(directory / "in/Ann/take.wav", load_speech(2))
    save_audio(directory / "in/Ann/take.flac", load_speech(3))
    return directory / "in", *write_report(directory, directory / "in")


@pytest.fixture(scope="module")
def sentences(tmp_path_factory):
    """Two sentences of 3 s in one recording, with a pause from 3 to 4.5 s."""
    directory = tmp_path_factory.mktemp("sentences")
    parts = [load_speech(0)[: 3 * RATE], make_silence(1.5), load_speech(1)[: 3 * RATE]]
    path = save_audio(directory / "talk.wav", np.concatenate(parts))
    return path, *write_report(directory, path)


@pytest.fixture(scope="module")
def conversation(tmp_path_factory):
    """Turns, a backchannel and an overlap, as a two-channel call and mixed to one channel."""
    directory = tmp_path_factory.mktemp("conversation")
    turns = [
        (0, 0.2, 3),
        (1, 3.3, 0.4),
        (0, 4, 2),
        (1, 6.5, 3),
        (0, 9, 2),
        (0, 11.6, 1),
        (1, 13.5, 2),
    ]
    samples = np.zeros((16 * RATE, 2), np.float32)
    lines = []
    for index, (channel, start, duration) in enumerate(turns):
        speech = load_speech(index)[: round(duration * RATE)]
        samples[round(start * RATE) :, channel][: len(speech)] = speech
        speaker = ("Ann", QUOTED_SPEAKER)[channel]
        lines += [
            f"SPEAKER {name} 1 {start} {duration} <NA> <NA> {speaker} <NA> <NA>\n"
            for name in ("call", "mixed")
        ]
    save_audio(directory / "in/call.wav", samples)
    save_audio(directory / "in/mixed.wav", samples.mean(axis=1))
    return directory / "in", write_file(directory / "turns.rttm", "".join(lines))


def find_row_index(rows, name):
    return next(index for index, row in enumerate(rows) if row["file"].endswith(name))


def test_table_sorts_and_keeps_names_as_text(page, batch):
    _, report, rows = batch
    page.open(report)
    assert [row["file"] for row in page.read_table()] == [row["file"] for row in rows]
    page.click_row(find_row_index(rows, MARKUP_NAME))
    assert page.get_text("#name").endswith(MARKUP_NAME)
    assert not page.browser.find_elements("tag name", "img")
    counts = sorted(row["syllables"] for row in rows if row["status"] == "ok")
    page.browser.find_element("xpath", "//th/button[.='syllables']").click()
    assert [row["syllables"] for row in page.read_table()] == [*map(str, counts), ""]
    page.press_keys(Keys.SPACE)
    assert [row["syllables"] for row in page.read_table()] == [*map(str, counts[::-1]), ""]
    assert page.find_element("td.file").size["width"] > 150
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_filter_ignores_accents_and_the_histogram_follows(page, batch):
    page.open(batch[1])
    assert page.get_text("#histogram-caption").startswith("4 rows with speech")
    for query in ("ZOË/", DECOMPOSED_NAME, "zoe/"):
        page.find_element("#filter").send_keys(Keys.CONTROL, "a", Keys.NULL, query)
        (row,) = page.read_table()
        caption = f"1 row with speech, median {row['trimmed rate']}"
        assert page.get_text("#histogram-caption").startswith(caption)
    assert not page.has_unload_warning()  # Typing did not run the editor's commands.


def test_silent_and_failed_recordings(page, batch):
    _, report, rows = batch
    page.open(report)
    assert page.get_text("#summary").startswith("6 recordings · 1 failed · 1 with no speech")
    index = find_row_index(rows, "silent.wav")
    page.click_row(index)
    assert page.read_table()[index]["status"] == "no speech found"
    assert page.evaluate("Math.max(...editor.viewer.samples)") < 0.01
    page.click_row(find_row_index(rows, "broken.wav"))
    page.press_keys("adk +" + Keys.ENTER)
    assert "empty" in page.get_text("#failure")


def test_failures_count_recordings(page, sentences, tmp_path):
    intervals = write_file(tmp_path / "turns.csv", "speaker,start,end\na,0,3\na,50,51\na,60,61\n")
    page.open(write_report(tmp_path, sentences[0], "--intervals", intervals)[0])
    assert page.get_text("#summary").startswith("1 recording · 1 failed")


def test_keys_work_while_a_row_has_focus(page, batch):
    _, report, rows = batch
    page.open(report)
    page.click_row(0)
    page.press_keys(Keys.END + Keys.UP)
    assert page.evaluate("editor.row.file") == rows[-2]["file"]
    page.press_keys("kkd")
    assert page.read_table()[-2]["syllables"] == str(rows[-2]["syllables"] - 1)
    page.press_keys(Keys.TAB)
    assert page.browser.switch_to.active_element.get_attribute("id") == "measure"
    page.press_keys(Keys.TAB, Keys.SHIFT)
    assert rows[-2]["file"] in page.evaluate("document.activeElement.textContent")
    page.press_keys("?")
    assert "doubtful" in page.get_text("#key-list")
    page.press_keys(Keys.ESCAPE)
    assert not page.find_element("#help-dialog").is_displayed()


def test_nuclei_filled_pauses_and_background_are_drawn(page, tmp_path):
    parts = [load_speech(2), make_silence(6), load_speech(1)[:RATE] / 200, make_silence(6)]
    path = save_audio(tmp_path / "talk.wav", np.concatenate(parts), subtype="FLOAT")
    report, (row,) = write_report(tmp_path, path)
    page.open(report)
    page.press_keys("kkf+")
    count_heads = partial(page.browser.execute_script, COUNT_HEADS)
    filled_pause_count = int(page.get_text("#filled_pauses"))
    assert count_heads("filledPause") == filled_pause_count > 0
    assert count_heads("nucleus") == row["syllables"] - filled_pause_count
    assert count_heads("background") == 0
    page.press_keys("kk", Keys.SHIFT)
    assert count_heads("background") >= row["background_syllables"] > 0
    page.point_at(page.evaluate("editor.track.background[0].time")).click().perform()
    assert "background syllable" in page.get_text("#message")
    page.press_keys("a")
    assert page.get_text("#syllables") == str(row["syllables"] + 1)


def test_keyboard_edits_give_the_measures_of_corrections(page, sentences, tmp_path):
    path, report, (estimated,) = sentences
    page.open(report)
    nuclei = page.get_nuclei()
    page.press_keys("kkff")  # The first mark is the onset.
    assert not page.has_unload_warning()
    page.press_keys("d")
    assert page.get_text("#syllables") == str(estimated["syllables"] - 1)
    page.press_keys("kf..k" + 5 * Keys.RIGHT + "a")
    edited = page.get_nuclei()
    assert edited[:3] == pytest.approx([nuclei[1] + 0.02, nuclei[2], nuclei[2] + 0.075], abs=1e-3)
    page.press_keys("a")
    assert "already a nucleus" in page.get_text("#message")
    assert page.has_unload_warning()
    saved = page.save_textgrids("talk.TextGrid")
    assert not page.has_unload_warning()
    rows = run_estimate(tmp_path / "corrected.jsonl", path, "--corrections", saved)
    assert rows[0]["marks"] == "corrected"
    assert rows[0]["filled_pauses"] == (estimated["filled_pauses"] or 0) + 1
    assert_same_measures(page, "allRows", rows)
    for column in ("speech_rate", "trimmed_rate", "articulation_rate", "pruned_rate"):
        assert page.get_text(f"#{column}") == f"{rows[0][column]:.2f}"
    assert "corrected manually in 1 of 1 recording" in page.get_text("#methods")


def test_mouse_edits_and_undo(page, sentences, tmp_path):
    path, report, estimated = sentences
    page.open(report)
    nuclei = page.get_nuclei()
    pause = page.evaluate("editor.track.pauses.find(({ end }) => end > 4)")
    page.drag_pointer(nuclei[0], nuclei[0] + 0.05)
    assert page.get_nuclei()[0] == pytest.approx(nuclei[0] + 0.05, abs=0.01)
    page.drag_pointer(pause["end"], 4.4)
    page.point_at(3.7).double_click().perform()
    assert page.get_text("#pauses") == str(estimated[0]["pauses"] + 1)
    pauses = page.evaluate("editor.track.pauses.flatMap(({ start, end }) => [start, end])")
    expected = [pause["start"], 3.6, 3.8, 4.4]
    assert [time for time in pauses if 2.9 < time < 4.7] == pytest.approx(expected, abs=0.015)
    page.point_at(4.1).click().perform()
    page.find_element("#delete").click()
    assert page.get_text("#pauses") == str(estimated[0]["pauses"])
    page.drag_pointer(3.9, 4)
    page.press_keys("p")
    assert "shorter than the minimum pause" in page.get_text("#message")
    page.drag_pointer(3.5, 4.3)
    page.press_keys("p")
    assert "cannot contain a nucleus" in page.get_text("#message")
    page.drag_pointer(3.9, 4.3)
    page.press_keys("p")
    assert page.get_text("#pauses") == str(estimated[0]["pauses"] + 1)
    edited_table = page.read_table()
    page.press_keys("zzzzz", Keys.CONTROL)
    assert page.get_nuclei() == nuclei
    assert_same_measures(page, "allRows", estimated)
    assert page.read_table()[0]["status"] == "ok"
    assert not page.has_unload_warning()
    page.press_keys("yyyyy", Keys.CONTROL)
    assert page.read_table() == edited_table
    saved = page.save_textgrids("talk.TextGrid")
    rows = run_estimate(tmp_path / "corrected.jsonl", path, "--corrections", saved)
    assert_same_measures(page, "allRows", rows)


@pytest.mark.parametrize("name", ["call", "mixed"])
def test_unedited_textgrid_equals_that_of_the_command(page, conversation, tmp_path, name):
    directory, rttm = conversation
    arguments = [directory / f"{name}.wav", "--intervals", rttm, "--textgrid", tmp_path]
    page.open(write_report(tmp_path, *arguments)[0])
    saved = page.save_textgrids(f"{name}.TextGrid")
    expected = read_textgrid(tmp_path / f"{name}.TextGrid")
    assert read_textgrid(saved) == expected
    script = write_file(
        tmp_path / "count.praat",
        f'Read from file: "{saved}"\ncount = Get number of points: 1\nwriteInfoLine: count\n',
    )
    point_count = run_command(find_program("praat"), "--run", script).stdout
    assert int(point_count) == len(expected.tiers[0].points)


def test_archive_keeps_names_and_earlier_corrections(page, batch, tmp_path):
    directory, report, estimated = batch
    page.open(report)
    names = ["Ann/take.flac", f"{DECOMPOSED_NAME}/take.wav", MARKUP_NAME]
    for name in names:
        page.click_row(find_row_index(estimated, name))
        page.press_keys("kkd")
    saved = page.save_textgrids("corrections.zip")
    assert {path.relative_to(saved).as_posix() for path in saved.rglob("*.TextGrid")} == {
        "Ann/take_flac.TextGrid",
        f"{DECOMPOSED_NAME}/take.TextGrid",
        MARKUP_NAME.replace(".wav", ".TextGrid"),
    }
    shown_counts = [row["syllables"] for row in page.read_table()]
    saved = saved.rename(tmp_path / "first")
    second_report, rows = write_report(tmp_path, directory, "--corrections", saved)
    assert [str(row["syllables"]).replace("None", "") for row in rows] == shown_counts
    page.open(second_report)
    page.click_row(find_row_index(rows, "Ann/take.wav"))
    page.press_keys("kkd")
    assert len(list(page.save_textgrids("corrections.zip").rglob("*.TextGrid"))) == 4


@pytest.mark.parametrize(
    ("has_intervals", "options"),
    [
        (False, []),
        (False, ["--window", 3, "--step", 2, "--min-pause", 0.15]),
        (True, []),
        (True, ["--by-speaker"]),
        (True, ["--by-speaker", "--across-files"]),
    ],
)
def test_random_edits_give_the_measures_of_corrections(
    page, conversation, tmp_path, has_intervals, options
):
    directory, rttm = conversation
    arguments = [directory, *options, *(["--intervals", rttm] if has_intervals else [])]
    rows_name = "speakerRows" if "--by-speaker" in options else "allRows"
    report, rows = write_report(tmp_path, *arguments)
    page.open(report)
    assert_same_measures(page, rows_name, rows)
    for seed in (123456789, 987654321):
        page.browser.execute_script(APPLY_RANDOM_EDITS, seed + len(options), 40)
        saved = page.save_textgrids("corrections.zip")
        rows = run_estimate(tmp_path / f"{seed}.jsonl", *arguments, "--corrections", saved)
        assert_same_measures(page, rows_name, rows)
    assert {row["marks"] for row in rows} == {"corrected"}


def test_manifest_row_merges_the_channels_of_a_call(page, conversation, tmp_path):
    item = {"audio_filepath": str(conversation[0] / "call.wav")}
    manifest = write_file(tmp_path / "manifest.jsonl", json.dumps(item) + "\n")
    page.open(write_report(tmp_path, "--manifest", manifest)[0])
    page.point_at(7.5, y=24).click().perform()
    assert page.get_text("#name").endswith("channel 2")
    page.browser.execute_script(APPLY_RANDOM_EDITS, 123456789, 30)
    saved = page.save_textgrids("call.TextGrid")
    rows = run_estimate(tmp_path / "out.jsonl", "--manifest", manifest, "--corrections", saved)
    assert_same_measures(page, "allRows", rows)


def test_speaker_totals_and_lanes(page, conversation, tmp_path):
    directory, rttm = conversation
    report, rows = write_report(
        tmp_path, directory / "call.wav", "--intervals", rttm, "--by-speaker"
    )
    page.open(report)
    shown = [(row["speaker"], int(row["syllables"])) for row in page.read_table("speaker-table")]
    assert shown == [(row["speaker"], row["syllables"]) for row in rows]
    assert page.get_text("#histogram-caption").startswith("2 speakers")
    page.find_element("#filter").send_keys("dr.")
    assert page.get_text("#histogram-caption").startswith("1 speaker with")
    page.find_element("#zoom-out").click()
    page.point_at(3.5, y=24).click().perform()
    assert page.get_text("#name").endswith(f"channel 2, {QUOTED_SPEAKER}, 3.30 to 3.70 s")


def test_doubtful_key_visits_the_least_sure_tenth_of_the_batch(page, batch):
    directory, report, _ = batch
    candidates = [
        (probability, row.file, time)
        for row in speakrate.estimate(directory, jobs=1)
        if row.status == "ok"
        for time, probability in row.timeline.candidates.T.tolist()
    ]
    page.open(report)
    count = page.evaluate("REPORT.doubtful_count")
    assert 0.1 <= count / len(candidates) < 0.13
    page.click_row(0)
    visited = []
    for _ in range(count):
        page.press_keys("n")
        visited.append(tuple(page.evaluate("[editor.row.file, editor.cursor]")))
    assert set(visited) == {candidate[1:] for candidate in sorted(candidates)[-count:]}
    page.wait_until("editor.player.range?.end === editor.cursor + CONTEXT_DURATION")
    page.press_keys("n")
    assert "No more" in page.get_text("#message")
    page.press_keys("n", Keys.SHIFT)
    assert tuple(page.evaluate("[editor.row.file, editor.cursor]")) == visited[-2]


def test_playback_covers_only_the_row_or_the_selection(page, sentences, tmp_path):
    intervals = write_file(tmp_path / "turns.csv", "speaker,start,end\na,0,3\nb,6.5,7\n")
    page.open(write_report(tmp_path, sentences[0], "--intervals", intervals)[0])
    state = "[editor.player.range.start, editor.player.time, editor.player.element.playbackRate]"
    page.click_row(1)
    page.press_keys(Keys.ENTER)
    page.wait_until("editor.player.element.ended")
    assert page.evaluate(state) == pytest.approx([6.5, 7, 1], abs=1e-3)
    page.press_keys(10 * Keys.RIGHT, Keys.SHIFT)
    page.press_keys("h ")
    page.wait_until("editor.player.range.end < 7 && editor.player.element.ended")
    assert page.evaluate(state) == pytest.approx([6.5, 6.6, 0.5], abs=1e-3)


def test_zoom_after_stop_stays_at_the_position(page, sentences):
    page.open(sentences[1])
    page.point_at(3.7).click().perform()
    page.press_keys("h ")
    page.wait_until("editor.player.range && editor.player.time > 3.8")
    page.press_keys(" +++")
    start, cursor, end = page.evaluate("[editor.viewer.start, editor.cursor, editor.viewer.end]")
    assert 3 < start < cursor < end
    assert cursor > 3.8


def test_audio_and_spectrogram_align_with_the_marks(page, tmp_path):
    tone = 0.5 * np.sin(2 * np.pi * 300 * np.arange(RATE) / RATE)
    samples = np.concatenate([load_speech()[:RATE], make_silence(1), tone, make_silence(1)])
    page.open(write_report(tmp_path, save_audio(tmp_path / "tone.wav", samples))[0])
    decoded = np.array(page.evaluate("[...editor.viewer.samples.subarray(0, 8000)]"))
    lags = np.correlate(decoded, samples[:8000], "full")
    assert lags.argmax() - (len(decoded) - 1) == 0
    page.wait_until("getElement('spectrogram').style.visibility === 'visible'")
    darkness = np.array(page.browser.execute_script(READ_SPECTROGRAM_ROW))
    times = (np.flatnonzero(darkness > 0.8 * darkness.max()) + 0.5) * 4 / len(darkness)
    assert times[times > 1.5][[0, -1]] == pytest.approx([2, 3], abs=0.012)


def test_original_file_supplies_audio_past_the_limit(page, sentences, batch, tmp_path, monkeypatch):
    monkeypatch.setattr(audio, "MAX_AUDIO_SECONDS", 2)
    page.open(write_report(tmp_path, sentences[0])[0])
    assert "only the first 2 s" in page.get_text("#audio-limit")
    page.point_at(3.7).click().perform()
    page.press_keys(" ")
    assert "no audio for this part" in page.get_text("#message")
    page.find_element("#original-file").send_keys(str(batch[0] / "Ann/take.wav"))
    page.wait_until("getElement('message').textContent.includes('Choose the same recording')")
    page.find_element("#original-file").send_keys(f"{sentences[0]}\n{batch[0] / 'silent.wav'}")
    page.wait_until("editor.viewer.samples.length === 7.5 * SAMPLE_RATE")
    page.press_keys(" ")
    page.wait_until("editor.player.range && editor.player.time > 3.75")


def test_methods_name_the_version_model_and_settings(page, sentences, tmp_path):
    page.open(write_report(tmp_path, sentences[0], "--min-pause", 0.25)[0])
    methods = page.get_text("#methods")
    for expected in (f"speakrate {speakrate.__version__}", "“hybrid”", "0.25 s", "not corrected"):
        assert expected in methods
    assert page.get_text("#settings").endswith("--model hybrid --min-pause 0.25")


def test_thousands_of_rows_are_paged(page, sentences, tmp_path):
    for index in range(14):
        os.link(sentences[0], tmp_path / f"{index:02}.wav")
    report, rows = write_report(tmp_path, tmp_path, "--window", 0.3, "--step", 0.05)
    page.open(report)
    assert page.get_text(".row-count") == f"1 to 200 of {len(rows)} rows"
    assert len(rows) > 2000
    page.click_row(199)
    page.press_keys(Keys.DOWN)
    assert page.evaluate("allRows.indexOf(editor.row)") == 200
    page.press_keys(Keys.END + Keys.UP)
    assert page.evaluate("allRows.indexOf(editor.row)") == len(rows) - 2
    assert page.read_table()[-1]["end"] == "7.50"
    page.find_element("#filter").send_keys("/07.wav")
    assert page.get_text(".row-count") == f"{len(rows) // 14} rows, filtered from {len(rows)}"
