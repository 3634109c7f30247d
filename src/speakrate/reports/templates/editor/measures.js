// Counts and rates after an edit. It matches measures/rates.py and measures/pooling.py.

const TOTAL_COLUMNS = [
  "duration",
  "syllables",
  "filled_pauses",
  "pauses",
  "phonation_time",
  "pause_total",
];

function summarizeSpan(timeline, span, hasFilledPauses) {
  const nuclei = slicePoints(timeline.nuclei, span.start, span.end);
  const runs = clipSpans(timeline.runs, span);
  const firstIndex = findFirstIndex(timeline.runs, (run) => run.end >= span.start + TIME_TOLERANCE);
  const pauses = getGaps(runs).filter((_, index) => timeline.isPause[firstIndex + index]);
  return {
    duration: getDuration(span),
    syllables: nuclei.length,
    filled_pauses: hasFilledPauses
      ? nuclei.filter((nucleus) => nucleus.isFilledPause).length
      : null,
    pauses: pauses.length,
    phonation_time: sumValues(runs.map(getDuration)),
    pause_total: sumValues(pauses.map(getDuration)),
  };
}

/** The union of `spans`, with the timeline's bridges that join two of them. */
function findPooledSpans({ bridges = [] }, spans) {
  const merged = mergeSpans(spans);
  const isCovered = (time) => findSpanIndex(merged, time) >= 0;
  const joining = bridges.filter(
    ({ start, end }) => isCovered(start - TIME_TOLERANCE) && isCovered(end + TIME_TOLERANCE),
  );
  return mergeSpans([...merged, ...joining]);
}

/** The totals of `parts`, each with TOTAL_COLUMNS, and their rates. */
function computeMeasures(parts) {
  const totals = {};
  for (const column of TOTAL_COLUMNS) {
    const values = parts.map((part) => part[column]);
    totals[column] = values.includes(null) ? null : sumValues(values);
  }
  const { duration, syllables, phonation_time: phonationTime } = totals;
  const hasRate = duration >= RULES.min_rate_duration - TIME_TOLERANCE;
  const hasSpeechRate = hasRate && phonationTime >= RULES.min_rate_phonation - TIME_TOLERANCE;
  return {
    ...totals,
    speech_rate: hasRate ? syllables / duration : null,
    pruned_rate:
      hasRate && totals.filled_pauses !== null
        ? (syllables - totals.filled_pauses) / duration
        : null,
    trimmed_rate: hasSpeechRate ? syllables / (phonationTime + totals.pause_total) : null,
    articulation_rate: hasSpeechRate ? syllables / phonationTime : null,
  };
}
