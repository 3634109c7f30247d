// Sorted points `{time}` and spans `{start, end}`. The set operations match measures/spans.py.

const TIME_TOLERANCE = 1e-6;

const getDuration = (span) => span.end - span.start;

/** The first index whose item satisfies `predicate`, which must be false and then true. */
function findFirstIndex(items, predicate) {
  let low = 0;
  let high = items.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (predicate(items[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}

const countPointsBefore = (points, time) => findFirstIndex(points, (point) => point.time >= time);

/** The points with start <= time < end. */
function slicePoints(points, start, end) {
  return points.slice(countPointsBefore(points, start), countPointsBefore(points, end));
}

/** The disjoint `spans` that overlap the range from start to end. */
function sliceSpans(spans, start, end) {
  return spans.slice(
    findFirstIndex(spans, (span) => span.end >= start + TIME_TOLERANCE),
    findFirstIndex(spans, (span) => span.start >= end - TIME_TOLERANCE),
  );
}

function clipSpans(spans, { start, end }) {
  return sliceSpans(spans, start, end).map((span) => ({
    start: Math.max(span.start, start),
    end: Math.min(span.end, end),
  }));
}

/** The index of the span with start <= time < end, or -1. */
function findSpanIndex(spans, time) {
  const index = findFirstIndex(spans, (span) => span.end > time);
  return spans[index]?.start <= time ? index : -1;
}

function mergeSpans(spans, maxGap = 0) {
  const merged = [];
  for (const { start, end } of spans.toSorted((a, b) => a.start - b.start)) {
    const last = merged.at(-1);
    if (last && start - last.end <= maxGap + TIME_TOLERANCE) last.end = Math.max(last.end, end);
    else merged.push({ start, end });
  }
  return merged;
}

function getGaps(spans) {
  return spans.slice(1).map((span, index) => ({ start: spans[index].end, end: span.start }));
}

function intersectSpans(spans, others) {
  return others
    .flatMap((other) => clipSpans(spans, other))
    .filter((span) => getDuration(span) > TIME_TOLERANCE);
}

function subtractSpans(spans, others) {
  return intersectSpans(spans, getGaps([{ end: -Infinity }, ...others, { start: Infinity }]));
}

/** The seconds of `span` that the disjoint `spans` cover. */
const measureCoverage = (spans, span) => sumValues(clipSpans(spans, span).map(getDuration));
