// Whose syllable and whose turn, after an edit. It matches speakers/attribution.py and
// speakers/turns.py, whose constants it gets in REPORT.rules; a test compares the results.
//
// A timeline is `{nuclei, runs, isPause}`, with one `isPause` flag for each gap between runs.

const RULES = REPORT.rules;

const makeTimeline = (nuclei, runs) => ({ nuclei, runs, isPause: getGaps(runs).map(() => true) });
const getPauses = ({ runs, isPause }) => getGaps(runs).filter((_, index) => isPause[index]);
const getTurns = (timeline) => mergeSpans([...timeline.runs, ...getPauses(timeline)]);

/** Several speakers as one turn. */
function mergeTimelines(timelines) {
  if (timelines.length === 1) return timelines[0];
  return makeTimeline(
    timelines.flatMap(({ nuclei }) => nuclei).sort((a, b) => a.time - b.time),
    mergeSpans(timelines.flatMap(({ runs }) => runs)),
  );
}

/** Clears the `isPause` flag of each gap for which `isTurnEnd(gap, index)` is true. */
function endTurns(timeline, isTurnEnd) {
  const isPause = getGaps(timeline.runs).map(
    (gap, index) => timeline.isPause[index] && !isTurnEnd(gap, index),
  );
  return { ...timeline, isPause };
}

function findShortRuns({ nuclei, runs }) {
  const shortUtterances = mergeSpans(runs, RULES.max_utterance_gap).filter(
    (span) =>
      getDuration(span) <= RULES.max_backchannel_seconds &&
      slicePoints(nuclei, span.start, span.end).length <= RULES.max_backchannel_syllables,
  );
  return runs.map((run) => findSpanIndex(shortUtterances, run.start) >= 0);
}

/** Each timeline's runs without its backchannels: short runs that another speaker talks across. */
function findFloorRuns(timelines) {
  const areShort = timelines.map(findShortRuns);
  const stretches = timelines.map(({ runs }, speakerIndex) => {
    const isShort = areShort[speakerIndex];
    const heldGaps = getGaps(runs).filter(
      (gap, index) =>
        getDuration(gap) <= RULES.max_backchannel_gap && !(isShort[index] && isShort[index + 1]),
    );
    return mergeSpans([...runs.filter((_, index) => !isShort[index]), ...heldGaps]);
  });
  return timelines.map(({ runs }, speakerIndex) => {
    const others = stretches.toSpliced(speakerIndex, 1);
    const isCovered = (run) =>
      sumValues(others.map((spans) => measureCoverage(spans, run))) >=
      getDuration(run) - TIME_TOLERANCE;
    return runs.filter((run, index) => !(areShort[speakerIndex][index] && isCovered(run)));
  });
}

function divideIntoTurns(timelines, unassigned = []) {
  const floorRuns = findFloorRuns([...timelines, ...unassigned]);
  const isInterrupted = (gap) =>
    sumValues(floorRuns.map((runs) => measureCoverage(runs, gap))) >
    Math.min(getDuration(gap) / 2, RULES.min_interruption_seconds);
  return timelines.map((timeline) => endTurns(timeline, isInterrupted));
}

/** Each nucleus's speaker, or null outside all intervals. */
function attributeNuclei({ marks, intervals }) {
  return marks.nuclei.map(({ time, speaker }, index) => {
    const names = [...intervals.keys()].filter(
      (name) => findSpanIndex(intervals.get(name), time) >= 0,
    );
    return names.includes(speaker) ? speaker : (names[index % names.length] ?? null);
  });
}

function selectSpeaker({ marks, nucleusSpeakers }, speaker, runs) {
  return makeTimeline(
    marks.nuclei.filter((_, index) => nucleusSpeakers[index] === speaker),
    runs.filter((run) => slicePoints(marks.nuclei, run.start, run.end).length),
  );
}

function makeSpeakerTimeline(track, speaker, spans) {
  const runs = intersectSpans(track.marks.runs, mergeSpans(spans, track.minPause - 1e-3));
  const timeline = selectSpeaker(track, speaker, runs);
  const stretches = mergeSpans(spans, RULES.max_bridged_gap);
  const getStretch = (index) => findSpanIndex(stretches, timeline.runs[index].start);
  return endTurns(timeline, (_, index) => getStretch(index) !== getStretch(index + 1));
}

/** Adds the gaps between a speaker's `spans` that lie inside a turn. */
function addBridges(timeline, spans) {
  const turns = getTurns(timeline);
  const bridges = getGaps(spans).filter((gap) => {
    const index = findSpanIndex(turns, gap.start - TIME_TOLERANCE);
    return index >= 0 && gap.end + TIME_TOLERANCE <= turns[index].end;
  });
  return { ...timeline, bridges };
}

function endTurnsAtSpeakerChanges(timeline, speakers) {
  const named = timeline.nuclei
    .map(({ time }, index) => ({ time, speaker: speakers[index] }))
    .filter(({ speaker }) => speaker !== null);
  return endTurns(timeline, (gap) => {
    const index = countPointsBefore(named, gap.end);
    return index > 0 && index < named.length && named[index - 1].speaker !== named[index].speaker;
  });
}

function divideByIntervals(tracks) {
  for (const track of tracks) track.nucleusSpeakers = attributeNuclei(track);
  const divided = divideIntoTurns(
    tracks.flatMap((track) =>
      [...track.intervals].map((entry) => makeSpeakerTimeline(track, ...entry)),
    ),
    tracks.map((track) => {
      const claimed = mergeSpans([...track.intervals.values()].flat());
      return selectSpeaker(track, null, subtractSpans(track.marks.runs, claimed));
    }),
  );
  for (const track of tracks) {
    track.timeline = endTurnsAtSpeakerChanges(track.timeline, track.nucleusSpeakers);
    track.speakerTimelines = new Map(
      [...track.intervals].map(([speaker, spans]) => [speaker, addBridges(divided.shift(), spans)]),
    );
  }
}

/** Sets each track's timelines, speakers, turns and pauses from the marks of all `tracks`. */
function updateTurns(tracks, hasIntervals) {
  const timelines = tracks.map(({ marks }) => makeTimeline(marks.nuclei, marks.runs));
  (tracks.length > 1 ? divideIntoTurns(timelines) : timelines).forEach((timeline, index) => {
    const track = tracks[index];
    track.timeline = timeline;
    track.nucleusSpeakers = timeline.nuclei.map(() => track.channel && `channel ${track.channel}`);
  });
  if (hasIntervals) divideByIntervals(tracks);
  for (const track of tracks) {
    track.pauses = getPauses(track.timeline);
    track.turns = getTurns(track.timeline);
  }
}
