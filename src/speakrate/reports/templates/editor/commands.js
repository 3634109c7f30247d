// Every command, with its keys. The buttons and the list of keys come from the same table.

const NUDGE_STEP = 0.01;

function stepCursor(editor, direction, isExtending) {
  const step = Math.max(NUDGE_STEP, editor.viewer.duration / 500);
  const time = roundTime(editor.cursor + direction * step);
  editor.viewer.scrollTo(time);
  if (isExtending) editor.extendSelection(time);
  else editor.setCursor(time);
}

/** The nearest of the sorted `points` after `time` (direction 1) or before it (direction -1). */
function findAdjacentPoint(points, time, direction) {
  if (direction > 0) return points[findFirstIndex(points, (point) => point.time > time)];
  return points[findFirstIndex(points, (point) => point.time >= time) - 1];
}

function goToMark(editor, direction) {
  const point = findAdjacentPoint(getMovablePoints(editor.track.marks), editor.cursor, direction);
  if (!point) return;
  editor.viewer.scrollTo(point.time);
  editor.setCursor(point.time);
}

/** Each track with its rows that pass the filter, in the table's order from the selected row. */
function* iterateDoubtfulTracks(editor, direction) {
  const getKey = (row) => `${row.recording.index} ${row.channel}`;
  const groups = [...groupItems(rowTable.visibleRows, getKey).values()];
  if (direction < 0) groups.reverse();
  const firstIndex = groups.findIndex(([row]) => getKey(row) === getKey(editor.row));
  for (const group of groups.slice(Math.max(firstIndex, 0))) {
    const rows = group.filter((row) => row.status === "ok");
    if (!rows.length || rows[0].recording.maxErrorProbability < REPORT.doubtful_threshold) continue;
    const tracks = rows[0].recording.getTracks(rows[0]);
    if (direction < 0) tracks.reverse();
    for (const track of tracks.slice(Math.max(tracks.indexOf(editor.track), 0)))
      yield { track, rows };
  }
}

function goToDoubtful(editor, direction) {
  for (const { track, rows } of iterateDoubtfulTracks(editor, direction)) {
    let point = { time: track === editor.track ? editor.cursor : -direction * Infinity };
    while ((point = findAdjacentPoint(track.doubtful, point.time, direction))) {
      if (!rows.some((row) => row.start <= point.time && point.time < row.end)) continue;
      editor.goTo(track, point.time, rows);
      const factor = DEFAULT_VIEW_DURATION / editor.viewer.duration;
      if (factor < 1) zoomView(editor, factor);
      editor.playContext();
      return;
    }
  }
  const hasCandidates = REPORT.doubtful_count > 0;
  showMessage(
    hasCandidates
      ? "No more doubtful candidates in this direction."
      : "This report has no doubtful candidates.",
  );
}

function nudgeMark(editor, direction) {
  editor.applyEdit(moveMark(editor.track, editor.cursor, editor.cursor + direction * NUDGE_STEP));
}

function zoomView(editor, factor) {
  const { viewer, cursor } = editor;
  const isCursorVisible = cursor >= viewer.start && cursor <= viewer.end;
  viewer.zoom(factor, isCursorVisible ? cursor : (viewer.start + viewer.end) / 2);
  editor.render();
}

function fitView(editor) {
  const { start, end } = editor.selection ?? editor.row;
  editor.viewer.setRange(start, end - start);
  editor.render();
}

function scrollView(editor, direction) {
  const { viewer } = editor;
  const offset = direction * 0.9 * viewer.duration;
  viewer.setRange(viewer.start + offset, viewer.duration);
  editor.setCursor(clamp(roundTime(editor.cursor + offset), viewer.start, viewer.end));
}

function toggleSpeed(editor) {
  editor.player.setSpeed(editor.player.element.defaultPlaybackRate < 1 ? 1 : 0.5);
  editor.render();
}

/** `isGlobal` commands also work while the selected row has no track. */
const COMMANDS = {
  play: {
    keys: ["Space"],
    description: "Play or stop: the selection, or from the cursor to the end of the row",
    run: (editor) => editor.togglePlayback(),
  },
  replay: {
    keys: ["R"],
    description: "Play around the cursor",
    run: (editor) => editor.playContext(),
  },
  "half-speed": { keys: ["H"], description: "Half speed, or full speed", run: toggleSpeed },
  "next-doubtful": {
    keys: ["N"],
    description: "Go to the next doubtful candidate, and play around it",
    run: (editor) => goToDoubtful(editor, 1),
    isGlobal: true,
  },
  "previous-doubtful": {
    keys: ["Shift+N"],
    description: "Go to the previous doubtful candidate",
    run: (editor) => goToDoubtful(editor, -1),
    isGlobal: true,
  },
  "next-mark": {
    keys: ["K"],
    description: "Go to the next nucleus or pause edge",
    run: (editor) => goToMark(editor, 1),
  },
  "previous-mark": {
    keys: ["J"],
    description: "Go to the previous nucleus or pause edge",
    run: (editor) => goToMark(editor, -1),
  },
  "cursor-left": {
    keys: ["ArrowLeft"],
    description: "Move the cursor earlier",
    run: (editor) => stepCursor(editor, -1, false),
  },
  "cursor-right": {
    keys: ["ArrowRight"],
    description: "Move the cursor later",
    run: (editor) => stepCursor(editor, 1, false),
  },
  "select-left": {
    keys: ["Shift+ArrowLeft"],
    description: "Extend the selection earlier",
    run: (editor) => stepCursor(editor, -1, true),
  },
  "select-right": {
    keys: ["Shift+ArrowRight"],
    description: "Extend the selection later",
    run: (editor) => stepCursor(editor, 1, true),
  },
  deselect: {
    keys: ["Escape"],
    description: "Clear the selection",
    run: (editor) => editor.setCursor(editor.cursor),
  },
  add: {
    keys: ["A"],
    description: "Add a nucleus at the cursor",
    run: (editor) => editor.applyEdit(addNucleus(editor.track, editor.cursor, editor.row.speaker)),
  },
  delete: {
    keys: ["D", "Delete", "Backspace"],
    description: "Delete the selected nuclei, or the nucleus or pause at the cursor",
    run: (editor) => editor.applyEdit(deleteMarks(editor.track, editor.cursor, editor.selection)),
  },
  "nudge-left": {
    keys: [","],
    description: "Move the nucleus or pause edge 10 ms earlier",
    run: (editor) => nudgeMark(editor, -1),
  },
  "nudge-right": {
    keys: ["."],
    description: "Move the nucleus or pause edge 10 ms later",
    run: (editor) => nudgeMark(editor, 1),
  },
  "filled-pause": {
    keys: ["F"],
    description: "Mark the nucleus as a filled pause, or unmark it",
    run: (editor) => editor.applyEdit(toggleFilledPause(editor.track, editor.cursor)),
  },
  pause: {
    keys: ["P"],
    description: "Make the selection a pause",
    run: (editor) => editor.applyEdit(addPause(editor.track, editor.selection)),
  },
  undo: { keys: ["Ctrl+Z"], description: "Undo", run: (editor) => editor.undo(), isGlobal: true },
  redo: {
    keys: ["Ctrl+Shift+Z", "Ctrl+Y"],
    description: "Redo",
    run: (editor) => editor.redo(),
    isGlobal: true,
  },
  "zoom-in": { keys: ["+", "="], description: "Zoom in", run: (editor) => zoomView(editor, 0.5) },
  "zoom-out": { keys: ["-"], description: "Zoom out", run: (editor) => zoomView(editor, 2) },
  fit: { keys: ["Z"], description: "Zoom to the selection, or to the row", run: fitView },
  "scroll-left": {
    keys: ["Shift+J"],
    description: "Scroll one screen earlier",
    run: (editor) => scrollView(editor, -1),
  },
  "scroll-right": {
    keys: ["Shift+K"],
    description: "Scroll one screen later",
    run: (editor) => scrollView(editor, 1),
  },
  save: {
    keys: ["Ctrl+S"],
    description: "Save the corrected TextGrids",
    run: (editor) => saveTextGrids(editor),
    isGlobal: true,
  },
  help: {
    keys: ["?"],
    description: "List the keys",
    run: () => getElement("help-dialog").showModal(),
    isGlobal: true,
  },
};

function getKeyName({ key, code, ctrlKey, metaKey, shiftKey }) {
  // With a non-Latin layout, a letter is known by the key's position.
  const isNonLatinLetter = /^[^\0-\x7f]$/.test(key) && code.startsWith("Key");
  const character = isNonLatinLetter ? code.slice(3) : key.toUpperCase();
  const name = key === " " ? "Space" : key.length === 1 ? character : key;
  const modifiers = [];
  if (ctrlKey || metaKey) modifiers.push("Ctrl");
  if (shiftKey && /^[A-Z]/.test(name)) modifiers.push("Shift"); // Symbols may need Shift to be typed.
  return [...modifiers, name].join("+");
}

function bindCommands(editor) {
  const commandNames = new Map();
  for (const [name, { keys, description }] of Object.entries(COMMANDS)) {
    const helpRow = getElement("key-list").insertRow();
    const keyCell = helpRow.insertCell();
    appendElement(helpRow, "td", description);
    for (const key of keys) {
      commandNames.set(key, name);
      appendElement(keyCell, "kbd", key.replace("ArrowLeft", "←").replace("ArrowRight", "→"));
    }
    const button = getElement(name);
    if (!button) continue;
    button.title = `${description} (${keys[0]})`;
    button.onclick = (event) => {
      // After a mouse click, Space should play rather than repeat the button.
      if (event.detail && editor.track) getElement("overlay").focus({ preventScroll: true });
      editor.runCommand(name);
    };
  }
  document.onkeydown = (event) => {
    const name = commandNames.get(getKeyName(event));
    if (!name || event.altKey || editor.draftMarks || getElement("help-dialog").open) return;
    const isTyping = event.target.matches("input, select") && name !== "save";
    const isPressingButton = event.target.matches("button, summary") && name === "play";
    if (isTyping || isPressingButton) return;
    event.preventDefault();
    editor.runCommand(name);
  };
}
