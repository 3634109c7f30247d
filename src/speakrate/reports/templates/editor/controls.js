// The text and the buttons around the viewer.

const SUMMARY_COLUMNS = [
  "syllables",
  "filled_pauses",
  "pauses",
  "speech_rate",
  "trimmed_rate",
  "articulation_rate",
  "pruned_rate",
];

function describeCursor({ track, draftMarks, cursor, selection }) {
  const marks = draftMarks ?? track.marks;
  if (selection) {
    const { start, end } = selection;
    const count = slicePoints(marks.nuclei, start, end).length;
    const range = `${formatTime(start)} to ${formatTime(end)} (${formatTime(end - start)})`;
    return `Selected ${range}: ${formatCount(count, "syllable")}, ${(count / (end - start)).toFixed(2)} a second.`;
  }
  const nucleus = findNucleus(marks, cursor);
  const pause = findSpan(track.pauses, cursor);
  const candidate = findPoint(track.doubtful, cursor);
  const parts = [formatTime(cursor)];
  if (nucleus) {
    const kind = nucleus.isFilledPause ? "filled pause" : "nucleus";
    const speaker = track.nucleusSpeakers[marks.nuclei.indexOf(nucleus)];
    parts.push(speaker ? `${kind} of ${speaker}` : kind);
  } else if (findPoint(track.background, cursor)) {
    parts.push("background syllable, not counted");
  } else if (candidate) {
    parts.push("not counted");
  } else if (pause) {
    parts.push(`pause of ${formatTime(pause.end - pause.start)}`);
  }
  if (candidate) {
    const position = `${track.doubtful.indexOf(candidate) + 1} of ${track.doubtful.length}`;
    parts.push(
      `doubtful candidate ${position} (error probability ${candidate.errorProbability.toFixed(2)})`,
    );
  }
  return parts.join(" · ");
}

function describeRow(row, track) {
  const isPart = row.status === "ok" && (row.start > 0 || row.end < row.recording.duration);
  const parts = [
    row.file,
    track?.channel && `channel ${track.channel}`,
    isPart && row.speaker !== `channel ${row.channel}` && row.speaker,
    isPart && `${row.start.toFixed(2)} to ${row.end.toFixed(2)} s`,
  ];
  return parts.filter(Boolean).join(", ");
}

function renderControls({ row, track, player, undoStack, redoStack }) {
  getElement("name").textContent = describeRow(row, track);
  getElement("failure").textContent = track ? "" : row.status;
  const measures = getElement("measures");
  measures.replaceChildren();
  for (const column of SUMMARY_COLUMNS.filter((name) => row[name] !== null)) {
    const item = appendElement(measures, "div");
    appendElement(item, "dt", formatColumnName(column));
    appendElement(item, "dd", formatCell(row, column)).id = column;
  }
  getElement("play").textContent = player.isPlaying ? "Stop" : "Play";
  getElement("half-speed").ariaPressed = player.element.defaultPlaybackRate < 1;
  getElement("undo").ariaDisabled = !undoStack.length;
  getElement("redo").ariaDisabled = !redoStack.length;
  const unsavedCount = countUnsavedRecordings();
  getElement("save").classList.toggle("unsaved", unsavedCount > 0);
  getElement("unsaved").textContent = unsavedCount
    ? `Unsaved edits in ${formatCount(unsavedCount, "recording")}`
    : "";
  if (!track) return;
  const isTruncated =
    !track.recording.originalFile && track.audioDuration < track.recording.duration - 0.01;
  const embedded = track.mp3 ? `only the first ${track.audioDuration.toFixed(0)} s` : "none";
  getElement("audio-limit").hidden = !isTruncated;
  getElement("audio-limit-text").textContent =
    `To limit its size, the page has ${embedded} of the audio.`;
}
