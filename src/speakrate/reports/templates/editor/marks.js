// A track's marks, and the edits on them.
//
// Marks are immutable: `{nuclei: [{time, speaker, isFilledPause}], runs: [{start, end}]}`.
// Turns and pauses follow from them (turns.js). Each edit returns `{marks, cursor, message}`,
// and preserves what --corrections requires: each nucleus is in a run, each run has a nucleus, and
// nuclei are at least MIN_SPACING apart.

const MIN_SPACING = 0.011; // --corrections requires 10 ms; the rest allows for rounding.
const NEW_RUN_HALF_DURATION = 0.1;

class EditError extends Error {}

const getMinGap = (track) => Math.max(track.minPause, MIN_SPACING);
const roundTime = (time) => Math.round(time * 1e4) / 1e4;

function memoize(compute) {
  const cache = new WeakMap();
  return (marks) => cache.get(marks) ?? cache.set(marks, compute(marks)).get(marks);
}

const getEdges = memoize(({ runs }) =>
  runs.flatMap((run, runIndex) =>
    ["start", "end"].map((side) => ({ time: run[side], side, runIndex })),
  ),
);
const getMovablePoints = memoize((marks) =>
  [...marks.nuclei, ...getEdges(marks)].sort((a, b) => a.time - b.time),
);

function findPoint(points, time) {
  const point = points[findFirstIndex(points, (candidate) => candidate.time >= time)];
  return point?.time === time ? point : undefined;
}

/** The nucleus within MIN_SPACING of `time`. */
function findNucleus(marks, time) {
  const nuclei = slicePoints(marks.nuclei, time - MIN_SPACING, time + MIN_SPACING);
  return nuclei.sort((a, b) => Math.abs(a.time - time) - Math.abs(b.time - time))[0];
}

const findSpan = (spans, time) => spans.find(({ start, end }) => start <= time && time <= end);

function areMarksEqual(first, second) {
  const areEqual = (items, others, keys) =>
    items.length === others.length &&
    items.every((item, index) => keys.every((key) => item[key] === others[index][key]));
  return (
    areEqual(first.nuclei, second.nuclei, ["time", "speaker", "isFilledPause"]) &&
    areEqual(first.runs, second.runs, ["start", "end"])
  );
}

function removeEmptyRuns({ nuclei, runs }) {
  return { nuclei, runs: runs.filter((run) => slicePoints(nuclei, run.start, run.end).length) };
}

function joinRuns(runs, index) {
  return runs.toSpliced(index, 2, { start: runs[index].start, end: runs[index + 1].end });
}

/** The track's runs, with one that contains `time`. Gaps shorter than a pause are closed. */
function coverTime(track, time) {
  let { runs } = track.marks;
  const index = findFirstIndex(runs, (run) => run.end > time);
  if (runs[index]?.start < time) return runs;
  const run = {
    start: Math.max(roundTime(time - NEW_RUN_HALF_DURATION), 0),
    end: Math.min(roundTime(time + NEW_RUN_HALF_DURATION), track.recording.duration),
  };
  const previous = runs[index - 1];
  const next = runs[index];
  runs = runs.toSpliced(index, 0, run);
  if (next && next.start - run.end < getMinGap(track)) runs = joinRuns(runs, index);
  if (previous && run.start - previous.end < getMinGap(track)) runs = joinRuns(runs, index - 1);
  return runs;
}

function addNucleus(track, requestedTime, speaker) {
  const { nuclei } = track.marks;
  const time = clamp(requestedTime, MIN_SPACING, track.recording.duration - MIN_SPACING);
  if (!(time < track.recording.duration))
    throw new EditError("The recording is too short for a nucleus.");
  if (findNucleus(track.marks, time))
    throw new EditError("There is already a nucleus at the cursor.");
  const index = findFirstIndex(nuclei, (nucleus) => nucleus.time > time);
  const marks = {
    nuclei: nuclei.toSpliced(index, 0, { time, speaker, isFilledPause: false }),
    runs: coverTime(track, time),
  };
  return { marks, cursor: time, message: `Added a nucleus at ${formatTime(time)}.` };
}

/** Deletes the nuclei in `selection`, or else the nucleus or the pause at `cursor`. */
function deleteMarks({ marks, pauses }, cursor, selection) {
  const deleted = new Set(
    selection
      ? slicePoints(marks.nuclei, selection.start, selection.end)
      : [findNucleus(marks, cursor)],
  );
  deleted.delete(undefined);
  if (deleted.size) {
    const nuclei = marks.nuclei.filter((nucleus) => !deleted.has(nucleus));
    const description = deleted.size === 1 ? "a nucleus" : `${deleted.size} nuclei`;
    return {
      marks: removeEmptyRuns({ ...marks, nuclei }),
      cursor,
      message: `Deleted ${description}.`,
    };
  }
  const pause = findSpan(pauses, selection ? (selection.start + selection.end) / 2 : cursor);
  if (!pause) throw new EditError("Put the cursor on a nucleus or in a pause to delete it.");
  const runs = joinRuns(
    marks.runs,
    marks.runs.findIndex((run) => run.end === pause.start),
  );
  return { marks: { ...marks, runs }, cursor, message: "Deleted a pause." };
}

function toggleFilledPause({ marks }, time) {
  const nucleus = findNucleus(marks, time);
  if (!nucleus) throw new EditError("Put the cursor on a nucleus to mark it as a filled pause.");
  const toggled = { ...nucleus, isFilledPause: !nucleus.isFilledPause };
  const nuclei = marks.nuclei.with(marks.nuclei.indexOf(nucleus), toggled);
  return { marks: { ...marks, nuclei }, cursor: nucleus.time };
}

function moveNucleus(track, nucleus, requestedTime) {
  const { nuclei } = track.marks;
  const index = nuclei.indexOf(nucleus);
  const minTime = (nuclei[index - 1]?.time ?? 0) + MIN_SPACING;
  const maxTime = (nuclei[index + 1]?.time ?? track.recording.duration) - MIN_SPACING;
  const time = minTime > maxTime ? nucleus.time : clamp(roundTime(requestedTime), minTime, maxTime);
  const marks = { nuclei: nuclei.with(index, { ...nucleus, time }), runs: coverTime(track, time) };
  return { marks: removeEmptyRuns(marks), cursor: time };
}

/** The edge stops at the run's outermost nucleus, and where the pause would be too short. */
function moveEdge(track, { runIndex, side, time: oldTime }, requestedTime) {
  const { marks, recording } = track;
  const run = marks.runs[runIndex];
  const nuclei = slicePoints(marks.nuclei, run.start, run.end);
  const neighbor = marks.runs[runIndex + (side === "start" ? -1 : 1)];
  const [minTime, maxTime] =
    side === "start"
      ? [neighbor ? neighbor.end + getMinGap(track) : 0, nuclei[0].time - MIN_SPACING]
      : [
          nuclei.at(-1).time + MIN_SPACING,
          neighbor ? neighbor.start - getMinGap(track) : recording.duration,
        ];
  const time = clamp(
    roundTime(requestedTime),
    Math.min(minTime, oldTime),
    Math.max(maxTime, oldTime),
  );
  return {
    marks: { ...marks, runs: marks.runs.with(runIndex, { ...run, [side]: time }) },
    cursor: time,
  };
}

/** Moves the nucleus or the edge of a run that is at `oldTime`. */
function moveMark(track, oldTime, requestedTime) {
  const point = findPoint(getMovablePoints(track.marks), oldTime);
  if (!point)
    throw new EditError("Put the cursor on a nucleus or on the edge of a pause to move it.");
  const edit = point.side
    ? moveEdge(track, point, requestedTime)
    : moveNucleus(track, point, requestedTime);
  return edit.cursor === oldTime ? { marks: track.marks, cursor: oldTime } : edit;
}

function addPause(track, selection) {
  const { marks } = track;
  if (!selection)
    throw new EditError("Select the silence first: drag, or use Shift and the arrow keys.");
  const { start, end } = selection;
  if (slicePoints(marks.nuclei, start - MIN_SPACING, end + MIN_SPACING).length) {
    throw new EditError("A pause cannot contain a nucleus. Delete the nucleus, or select less.");
  }
  const overlapping = sliceSpans(marks.runs, start, end);
  if (!overlapping.length) throw new EditError("The selection contains no speech.");
  const remainders = overlapping
    .flatMap((run) => [
      { ...run, end: start },
      { ...run, start: end },
    ])
    .filter((run) => run.start < run.end);
  const runs = marks.runs.toSpliced(
    marks.runs.indexOf(overlapping[0]),
    overlapping.length,
    ...remainders,
  );
  const edited = removeEmptyRuns({ ...marks, runs });
  const pause = findSpan(getGaps(edited.runs), (start + end) / 2);
  if (pause && pause.end - pause.start < getMinGap(track) - TIME_TOLERANCE) {
    throw new EditError(`The selection is shorter than the minimum pause, ${track.minPause} s.`);
  }
  return {
    marks: edited,
    cursor: start,
    message: pause ? "Marked a pause." : "Shortened the speech.",
  };
}
