// Connects the tables, the histogram and the editor.

const MEASURE_COLUMNS = [
  "duration",
  "syllables",
  "filled_pauses",
  "speech_rate",
  "trimmed_rate",
  "articulation_rate",
  "pauses",
  "confidence",
  "status",
];

function createTable(id, rows, columns, noun, getRowToEdit) {
  const hasValues = (column) => rows.some((row) => (row[column] ?? null) !== null);
  const onSelect = (row) => editor.selectRow(getRowToEdit(row));
  const onActivate = (row) => {
    onSelect(row);
    if (editor.track) editor.play(editor.row.start, editor.row.end);
  };
  const visibleColumns = [...columns, ...MEASURE_COLUMNS].filter(hasValues);
  return new Table(getElement(id), { rows, columns: visibleColumns, noun, onSelect, onActivate });
}

function renderHistogram() {
  const table = getElement("unit")?.value === "speaker" ? speakerTable : rowTable;
  drawHistogram(table.visibleRows, table.selectedRow, table.noun);
}

function renderSummary() {
  const countRecordings = (predicate) => recordings.filter(predicate).length;
  const failedCount = countRecordings(({ rows }) => rows.some((row) => row.status !== "ok"));
  const silentCount = countRecordings(({ rows }) => rows.every((row) => row.syllables === 0));
  const parts = [formatCount(recordings.length, "recording")];
  if (failedCount) parts.push(`${failedCount} failed`);
  if (silentCount) parts.push(`${silentCount} with no speech`);
  if (REPORT.doubtful_count) parts.push(formatCount(REPORT.doubtful_count, "doubtful candidate"));
  getElement("summary").textContent = parts.join(" · ");
  const correctedCount = countRecordings((recording) => recording.isCorrected);
  const measuredCount = countRecordings(({ rows }) => rows.some((row) => row.status === "ok"));
  const corrections = correctedCount
    ? `The marks were corrected manually in ${correctedCount} of ${formatCount(measuredCount, "recording")}, ` +
      "and the measures were computed from the corrected marks."
    : "The marks were not corrected manually.";
  getElement("methods").textContent = `${REPORT.methods} ${corrections}`;
  getElement("settings").textContent = `Settings: ${REPORT.settings}`;
}

async function copyMethods() {
  const paragraph = getElement("methods");
  getSelection().selectAllChildren(paragraph);
  try {
    await navigator.clipboard.writeText(paragraph.textContent);
    getElement("copy-methods").textContent = "Copied";
  } catch {
    getElement("copy-methods").textContent = "Press Ctrl+C";
  }
}

const editor = new Editor({
  onSelectRow(row) {
    rowTable.select(row);
    speakerTable?.select(row.speakerRow);
    renderHistogram();
  },
  onChangeMarks(track) {
    track.recording.updateMeasures();
    rowTable.render();
    speakerTable?.render();
    renderHistogram();
    renderSummary();
  },
});
const rowTable = createTable("row-table", allRows, REPORT.location_columns, "row", (row) => row);
const speakerTable = getElement("speaker-table")
  ? createTable("speaker-table", speakerRows, ["speaker", "file"], "speaker", ({ rows }) => rows[0])
  : null;

bindCommands(editor);
bindPointer(editor);
getElement("filter").oninput = ({ target }) => {
  rowTable.setFilter(target.value);
  speakerTable?.setFilter(target.value);
  renderHistogram();
};
for (const select of document.querySelectorAll("select")) select.onchange = renderHistogram;
getElement("copy-methods").onclick = copyMethods;
getElement("open-original").onclick = () => getElement("original-file").click();
getElement("original-file").onchange = ({ target }) => {
  editor.openOriginals([...target.files]);
  target.value = "";
};
window.onresize = () => {
  if (editor.track) editor.viewer.render();
  editor.render();
  renderHistogram();
};
window.onbeforeunload = (event) => {
  if (countUnsavedRecordings()) event.preventDefault();
};
renderSummary();
editor.selectRow(allRows.find((row) => row.syllables > 0) ?? allRows[0]);
