// Saves TextGrids with the tiers, the layout and the names of --textgrid.

const ARCHIVE_NAME = "corrections.zip";

const quoteString = (text) => `"${text.replaceAll('"', '""')}"`;

/** The entries of the tiers that an edit can change, by the tier's name. */
function getEditedTiers(track) {
  const getMark = ({ isFilledPause }, index) =>
    [track.nucleusSpeakers[index], isFilledPause && REPORT.filled_pause_mark]
      .filter(Boolean)
      .join(" ");
  const labelSpans = (spans, label) => spans.map(({ start, end }) => [start, end, label]);
  return [
    [
      `${track.tierPrefix}nuclei`,
      track.marks.nuclei.map((nucleus, index) => [nucleus.time, getMark(nucleus, index)]),
    ],
    [`${track.tierPrefix}pauses`, labelSpans(track.pauses, "pause")],
    [`${track.tierPrefix}turns`, labelSpans(track.turns, "turn")],
  ];
}

/** Praat needs contiguous intervals from 0 to `duration`. */
function fillGaps(intervals, duration) {
  const filled = [];
  let previousEnd = 0;
  for (const [start, end, label] of [...intervals, [duration, duration, ""]]) {
    if (start > previousEnd) filled.push([previousEnd, start, ""]);
    if (end > start) filled.push([start, end, label]);
    previousEnd = end;
  }
  return filled;
}

function formatTier({ name, is_point_tier: isPointTier }, entries, duration) {
  const entryName = isPointTier ? "points" : "intervals";
  const keys = isPointTier ? ["number", "mark"] : ["xmin", "xmax", "text"];
  const allEntries = isPointTier ? entries : fillGaps(entries, duration);
  const formatValue = (value) => (typeof value === "string" ? quoteString(value) : value);
  return [
    `class = "${isPointTier ? "TextTier" : "IntervalTier"}"`,
    `name = ${quoteString(name)}`,
    "xmin = 0",
    `xmax = ${duration}`,
    `${entryName}: size = ${allEntries.length}`,
    ...allEntries.flatMap((entry, entryIndex) => [
      `${entryName} [${entryIndex + 1}]:`,
      ...keys.map((key, index) => `    ${key} = ${formatValue(entry[index])}`),
    ]),
  ];
}

function formatTextGrid(recording) {
  recording.load();
  const { tiers, tracks, duration } = recording;
  const editedTiers = new Map(tracks.flatMap(getEditedTiers));
  const lines = [
    "xmin = 0",
    `xmax = ${duration}`,
    "tiers? <exists>",
    `size = ${tiers.length}`,
    "item []:",
    ...tiers.flatMap((tier, index) => [
      `    item [${index + 1}]:`,
      ...formatTier(tier, editedTiers.get(tier.name) ?? tier.entries, duration).map(
        (line) => `        ${line}`,
      ),
    ]),
  ];
  return `File type = "ooTextFile"\nObject class = "TextGrid"\n\n${lines.join(" \n")} \n`;
}

function downloadFile(name, content) {
  const link = document.createElement("a");
  link.download = name;
  link.href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  link.click();
}

/**
 * Saves every corrected recording, so that the latest download is complete; with none, the one
 * shown. A download cannot name a directory, so a report of several recordings gives an archive.
 */
function saveTextGrids(editor) {
  const saved = recordings.filter((recording) => recording.isCorrected || recording.isUnsaved);
  if (!saved.length && !editor.track) throw new EditError("There are no marks to save.");
  if (!saved.length) saved.push(editor.track.recording);
  if (recordings.length === 1) {
    const name = saved[0].textGridName.split("/").at(-1);
    downloadFile(name, formatTextGrid(saved[0]));
    showMessage(`Saved ${name}. Repeat the command with --corrections and that file.`);
  } else {
    const files = saved.map((recording) => [
      recording.textGridName,
      fflate.strToU8(formatTextGrid(recording)),
    ]);
    downloadFile(ARCHIVE_NAME, fflate.zipSync(Object.fromEntries(files)));
    const count = formatCount(saved.length, "TextGrid");
    showMessage(
      `Saved ${count} in ${ARCHIVE_NAME}. Unpack it, and repeat the command with --corrections DIRECTORY.`,
    );
  }
  for (const track of saved.flatMap((recording) => recording.tracks))
    track.savedMarks = track.marks;
  editor.render();
}
