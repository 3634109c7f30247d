// The embedded data: recordings with their rows and tracks, and the speakers' totals.

const toSpan = ([start, end]) => ({ start, end });
const toPoint = (time) => ({ time });

function parseTrack(data, audio, recording) {
  const nuclei = data.nuclei.map((time, index) => ({
    time,
    speaker: data.nucleus_speakers[index],
    isFilledPause: Boolean(data.is_filled_pause?.[index]),
  }));
  const marks = { nuclei, runs: data.runs.map(toSpan) };
  return {
    recording,
    channel: data.channel,
    channelIndex: data.channel_index,
    minPause: data.min_pause,
    tierPrefix: data.tier_prefix,
    marks,
    initialMarks: marks,
    savedMarks: marks,
    detectsFilledPauses: data.is_filled_pause !== null,
    intervals: new Map(data.intervals.map(([speaker, spans]) => [speaker, spans.map(toSpan)])),
    background: data.background.map(toPoint),
    doubtful: data.candidates
      .map(([time, errorProbability]) => ({ time, errorProbability }))
      .filter(({ errorProbability }) => errorProbability >= REPORT.doubtful_threshold),
    envelope: decodeBase64(audio.envelope),
    envelopeStep: audio.envelope_step,
    mp3: audio.mp3,
    audioDuration: audio.duration,
  };
}

class Recording {
  /** Empty until one of the recording's rows is shown: parsing all would be slow. */
  tracks = [];

  constructor(element, index) {
    const summary = JSON.parse(element.textContent);
    this.index = index;
    this.detailElement = element.nextElementSibling;
    this.name = summary.name;
    this.textGridName = summary.textgrid;
    this.duration = summary.duration;
    this.hasIntervals = summary.has_intervals;
    this.maxErrorProbability = summary.max_error_probability;
    this.speakerParts = summary.speakers;
    this.rows = summary.rows.map((values) => {
      const row = Object.fromEntries(
        REPORT.columns.map((column, index) => [column, values[index]]),
      );
      return Object.assign(row, { recording: this, isCorrected: row.marks === "corrected" });
    });
  }

  get isCorrected() {
    return this.rows.some((row) => row.isCorrected);
  }

  get isUnsaved() {
    return this.tracks.some((track) => track.marks !== track.savedMarks);
  }

  load() {
    if (this.tracks.length) return;
    const { marks, audio } = JSON.parse(this.detailElement.textContent);
    const { tracks, tiers } = JSON.parse(fflate.strFromU8(fflate.unzlibSync(decodeBase64(marks))));
    this.tiers = tiers;
    this.tracks = tracks.map((data, index) => parseTrack(data, audio[index], this));
    for (const row of this.rows) row.initialConfidence = row.confidence;
    updateTurns(this.tracks, this.hasIntervals);
  }

  /** One track, except for a manifest's row, which merges all of the recording's. */
  getTracks(row) {
    if (row.status !== "ok") return [];
    this.load();
    return this.tracks.filter((track) => row.channel === null || track.channel === row.channel);
  }

  /** An edit can change another track's measures, since it can end that speaker's turn. */
  updateMeasures() {
    updateTurns(this.tracks, this.hasIntervals);
    for (const track of this.tracks) {
      track.hasFilledPauses =
        track.detectsFilledPauses || track.marks.nuclei.some((n) => n.isFilledPause);
    }
    const rows = this.rows.filter((row) => row.status === "ok");
    for (const row of rows) {
      const isEdited = this.getTracks(row).some((track) => track.marks !== track.initialMarks);
      Object.assign(row, this.#measureRows([row]));
      row.isCorrected = isEdited || row.marks === "corrected";
      row.confidence = row.isCorrected ? null : row.initialConfidence;
    }
    const rowsBySpeaker = groupItems(rows, (row) => row.speaker);
    for (const part of this.speakerParts) {
      Object.assign(part, this.#measureRows(rowsBySpeaker.get(part.speaker)));
      updateSpeakerRow(part.speakerRow);
    }
  }

  /** The pooled measures of one speaker's `rows`. */
  #measureRows(rows) {
    const parts = [...groupItems(rows, (row) => row.channel).values()].flatMap((spans) => {
      const tracks = this.getTracks(spans[0]);
      const timeline = this.hasIntervals
        ? tracks[0].speakerTimelines.get(rows[0].speaker ?? "")
        : mergeTimelines(tracks.map((track) => track.timeline));
      const hasFilledPauses = tracks.every((track) => track.hasFilledPauses);
      const pooledSpans = spans.length > 1 ? findPooledSpans(timeline, spans) : spans;
      return pooledSpans.map((span) => summarizeSpan(timeline, span, hasFilledPauses));
    });
    return computeMeasures(parts);
  }
}

function updateSpeakerRow(speakerRow) {
  Object.assign(speakerRow, computeMeasures(speakerRow.parts));
  speakerRow.isCorrected = speakerRow.rows.some((row) => row.isCorrected);
}

/** Each recording gives a part for each of its speakers. Parts of one speaker and file are summed. */
function makeSpeakerRows(recordings) {
  const speakerRows = new Map();
  for (const { rows, speakerParts } of recordings) {
    const rowsBySpeaker = groupItems(
      rows.filter((row) => row.status === "ok"),
      (row) => row.speaker,
    );
    for (const part of speakerParts) {
      const { speaker, file } = part;
      const key = JSON.stringify([speaker, file]);
      if (!speakerRows.has(key))
        speakerRows.set(key, { speaker, file, status: "ok", parts: [], rows: [] });
      part.speakerRow = speakerRows.get(key);
      part.speakerRow.parts.push(part);
      for (const row of rowsBySpeaker.get(speaker)) {
        row.speakerRow = part.speakerRow;
        part.speakerRow.rows.push(row);
      }
    }
  }
  speakerRows.forEach(updateSpeakerRow);
  return [...speakerRows.values()];
}

const recordings = [...document.querySelectorAll("script.summary")].map(
  (element, index) => new Recording(element, index),
);
const allRows = recordings.flatMap((recording) => recording.rows);
const speakerRows = makeSpeakerRows(recordings);
const countUnsavedRecordings = () => recordings.filter((recording) => recording.isUnsaved).length;
