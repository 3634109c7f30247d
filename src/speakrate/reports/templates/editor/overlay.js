// Draws the marks over the viewer, and the overview of the whole recording.

const LANE_HEIGHT = 16;
const MAX_LANE_ROWS = 4;
const HEAD_RADIUS = 4.5;
const MIN_DETAIL_PIXELS_PER_SECOND = 25;
const MIN_RATE_SIGMA = 0.6;
const MAX_PLOTTED_RATE = 9;

function getPaneBounds(id) {
  const { offsetTop: top, offsetHeight: height } = getElement(id);
  return { top, height, bottom: top + height };
}

/** One lane for each speaker: the given intervals, or else the turns of the speaker's channel. */
function getSpeakerLanes({ hasIntervals, tracks }) {
  return tracks.flatMap((track) =>
    hasIntervals
      ? [...track.intervals].map(([speaker, spans]) => ({
          track,
          speaker,
          name: speaker || "interval",
          spans,
        }))
      : [
          {
            track,
            name: track.channel ? `channel ${track.channel}` : "speech",
            spans: track.turns,
          },
        ],
  );
}

/** `{row, track}` of the speaker whose lane is drawn at `time` and `y` pixels from the top. */
function findLaneTarget(recording, time, y) {
  const lane = getSpeakerLanes(recording).findLast(
    ({ spans }, index) =>
      index % MAX_LANE_ROWS === Math.floor(y / LANE_HEIGHT) && findSpanIndex(spans, time) >= 0,
  );
  if (!lane) return null;
  const row = recording.rows.find(
    (row) =>
      findSpanIndex([row], time) >= 0 &&
      recording.getTracks(row).includes(lane.track) &&
      (!recording.hasIntervals || (row.speaker ?? "") === lane.speaker),
  );
  return row && { row, track: lane.track };
}

class Overlay {
  constructor(editor) {
    this.editor = editor;
    this.viewer = editor.viewer;
  }

  draw() {
    const { track, draftMarks } = this.editor;
    if (!track) return;
    const rowCount = clamp(getSpeakerLanes(track.recording).length, 2, MAX_LANE_ROWS);
    getElement("lanes").style.height = `${rowCount * LANE_HEIGHT}px`;
    const canvas = resetCanvas(getElement("overlay"));
    Object.assign(this, canvas);
    const marks = draftMarks ?? track.marks;
    this.top = getPaneBounds("heads").top;
    this.bottom = getPaneBounds("spectrogram-pane").bottom;
    this.#drawPauses(marks);
    this.#drawLanes();
    this.#drawRate(marks);
    this.#drawPoints(marks);
    this.#drawRowBounds();
    this.#drawFrequencyLabels();
    this.#drawCursor();
    drawAxis(canvas, this.viewer.start, this.viewer.end, " s");
  }

  get isDetailed() {
    return this.width / this.viewer.duration >= MIN_DETAIL_PIXELS_PER_SECOND;
  }

  getX(time) {
    return ((time - this.viewer.start) / this.viewer.duration) * this.width;
  }

  #fillSpan(start, end, color, top = this.top, bottom = this.bottom) {
    const left = Math.max(this.getX(start), 0);
    this.context.fillStyle = color;
    this.context.fillRect(left, top, Math.max(this.getX(end) - left, 0), bottom - top);
  }

  #drawLine(time, color, { lineWidth = 1, dash = [], top = this.top, bottom = this.bottom } = {}) {
    const { context } = this;
    Object.assign(context, { strokeStyle: color, lineWidth }).setLineDash(dash);
    context.beginPath();
    context.moveTo(this.getX(time), top);
    context.lineTo(this.getX(time), bottom);
    context.stroke();
    context.setLineDash([]);
  }

  #drawPauses(marks) {
    const { start, end } = this.viewer;
    for (const gap of sliceSpans(getGaps(marks.runs), start, end)) {
      // During a drag, `marks` are ahead of the track's pauses.
      const isPause = sliceSpans(this.editor.track.pauses, gap.start, gap.end).length > 0;
      if (isPause) this.#fillSpan(gap.start, gap.end, COLORS.pause);
    }
    if (!this.isDetailed) return;
    for (const edge of slicePoints(getEdges(marks), start, end)) {
      this.#drawLine(edge.time, COLORS.pauseEdge, { lineWidth: 1.5 });
    }
  }

  #drawLanes() {
    const { context, viewer } = this;
    const lanes = getSpeakerLanes(this.editor.track.recording);
    lanes.forEach(({ name, spans }, index) => {
      const top = (index % MAX_LANE_ROWS) * LANE_HEIGHT;
      for (const span of sliceSpans(spans, viewer.start, viewer.end)) {
        const color = COLORS.speakers[index % COLORS.speakers.length];
        this.#fillSpan(span.start, span.end, color, top, top + LANE_HEIGHT - 1);
        const left = Math.max(this.getX(span.start), 0) + 4;
        if (left + context.measureText(name).width > this.getX(span.end)) continue;
        context.fillStyle = "white";
        context.fillText(name, left, top + LANE_HEIGHT - 4);
      }
    });
  }

  /** The local rate: the nuclei convolved with a Gaussian. */
  #drawRate(marks) {
    const { context, viewer, width } = this;
    const pane = getPaneBounds("rate");
    const getY = (rate) =>
      pane.bottom - (Math.min(rate, MAX_PLOTTED_RATE) / MAX_PLOTTED_RATE) * pane.height;
    const sigma = Math.max(MIN_RATE_SIGMA, viewer.duration / 200);
    const sigmaPixels = (sigma * width) / viewer.duration;
    const rates = new Float32Array(Math.ceil(width));
    for (const { time } of slicePoints(
      marks.nuclei,
      viewer.start - 3 * sigma,
      viewer.end + 3 * sigma,
    )) {
      const center = this.getX(time);
      const lastX = Math.min(center + 3 * sigmaPixels, width);
      for (let x = Math.max(Math.ceil(center - 3 * sigmaPixels), 0); x < lastX; x++) {
        rates[x] +=
          Math.exp(-0.5 * ((x - center) / sigmaPixels) ** 2) / (sigma * Math.sqrt(2 * Math.PI));
      }
    }
    context.fillStyle = COLORS.grid;
    for (const rate of [0, 4]) context.fillRect(0, getY(rate), width, 1);
    context.beginPath();
    rates.forEach((rate, x) => context.lineTo(x, getY(rate)));
    Object.assign(context, { strokeStyle: COLORS.accent, lineWidth: 1.5 }).stroke();
    context.fillStyle = COLORS.accent;
    context.fillText("4/s", 2, getY(4) - 3);
  }

  /** Each kind of point has its own shape as well as its own color. */
  #drawPoints(marks) {
    const { track, cursor } = this.editor;
    const { context, viewer } = this;
    const getVisible = (points) => slicePoints(points, viewer.start, viewer.end);
    const pane = getPaneBounds("heads");
    const drawPoint = (time, color, glyph, style) => {
      context.fillStyle = color;
      if (!this.isDetailed) return context.fillRect(this.getX(time), pane.bottom - 8, 1, 8);
      this.#drawLine(time, color, { ...style, top: pane.bottom - HEAD_RADIUS });
      context.fillText(glyph, this.getX(time), pane.bottom - 3);
      if (time !== cursor) return;
      Object.assign(context, { strokeStyle: COLORS.accent, lineWidth: 2 });
      context.strokeRect(this.getX(time) - 8, pane.top + 1, 16, pane.height);
    };
    context.save();
    Object.assign(context, { textAlign: "center", font: "bold 13px system-ui, sans-serif" });
    for (const { time } of getVisible(track.background)) {
      if (!findNucleus(marks, time)) drawPoint(time, COLORS.background, "○", { dash: [2, 3] });
    }
    for (const { time } of getVisible(track.doubtful)) {
      if (!findNucleus(marks, time)) drawPoint(time, COLORS.doubtful, "", { dash: [5, 4] });
      context.fillStyle = COLORS.doubtful;
      if (this.isDetailed) context.fillText("?", this.getX(time), pane.top + 12);
    }
    for (const { time, isFilledPause } of getVisible(marks.nuclei)) {
      const style = { lineWidth: 1.2 };
      if (isFilledPause) drawPoint(time, COLORS.filledPause, "◆", style);
      else drawPoint(time, COLORS.nucleus, "●", style);
    }
    context.restore();
  }

  #drawRowBounds() {
    const { row, track } = this.editor;
    if (row.start > 0) {
      this.#fillSpan(0, row.start, COLORS.outsideRow);
      this.#drawLine(row.start, COLORS.text, { lineWidth: 2, dash: [8, 3] });
    }
    if (row.end < track.recording.duration) {
      this.#fillSpan(row.end, track.recording.duration, COLORS.outsideRow);
      this.#drawLine(row.end, COLORS.text, { lineWidth: 2, dash: [8, 3] });
    }
  }

  #drawFrequencyLabels() {
    const { context, viewer } = this;
    const pane = getPaneBounds("spectrogram-pane");
    Object.assign(context, { fillStyle: COLORS.muted, strokeStyle: "white", lineWidth: 3 });
    if (!viewer.hasSpectrogram) {
      let reason = `Zoom in to ${MAX_SPECTROGRAM_DURATION} s or less for the spectrogram.`;
      if (this.editor.isDecoding) reason = "Decoding the audio…";
      else if (viewer.duration <= MAX_SPECTROGRAM_DURATION) reason = "No audio is embedded here.";
      context.fillText(reason, 8, pane.top + pane.height / 2);
      return;
    }
    for (let frequency = 1000; frequency < MAX_FREQUENCY; frequency += 1000) {
      const y = pane.bottom - (frequency / MAX_FREQUENCY) * pane.height + 4;
      context.strokeText(`${frequency / 1000} kHz`, 2, y);
      context.fillText(`${frequency / 1000} kHz`, 2, y);
    }
  }

  #drawCursor() {
    const { cursor, selection } = this.editor;
    if (selection) this.#fillSpan(selection.start, selection.end, COLORS.selection);
    const bottom = this.height - AXIS_HEIGHT;
    this.#drawLine(cursor, COLORS.accent, {
      lineWidth: 1.5,
      top: getPaneBounds("heads").bottom,
      bottom,
    });
  }
}

function drawOverview({ track, viewer }) {
  const { context, width, height } = resetCanvas(getElement("overview"));
  if (!track) return;
  const getX = (time) => (time / track.recording.duration) * width;
  if (track.overviewPeaks?.length !== width) {
    track.overviewPeaks = resampleEnvelope(track, 0, track.recording.duration, width);
  }
  context.fillStyle = COLORS.background;
  track.overviewPeaks.forEach((peak, x) =>
    context.fillRect(x, (height * (1 - peak)) / 2, 1, height * peak),
  );
  context.fillStyle = COLORS.doubtful;
  for (const { time } of track.doubtful) context.fillRect(getX(time), 0, 1.5, 4);
  const bounds = [getX(viewer.start), 0.5, Math.max(getX(viewer.duration), 2), height - 1];
  Object.assign(context, { fillStyle: COLORS.selection, strokeStyle: COLORS.accent });
  context.fillRect(...bounds);
  context.strokeRect(...bounds);
}
