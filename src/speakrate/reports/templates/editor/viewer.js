// The visible range of a track, drawn as a waveform and a spectrogram by wavesurfer.js.

const MIN_VIEW_DURATION = 0.2;
const MAX_SPECTROGRAM_DURATION = 30;
const MAX_FREQUENCY = 5000;
const MIN_WAVEFORM_PEAK = 0.1; // Limits the vertical zoom, so that silence is drawn flat.

/** The maximum of the track's envelope, from 0 to 1, in each of `count` parts of the range. */
function resampleEnvelope({ envelope, envelopeStep }, start, end, count) {
  const getIndex = (part) => Math.floor((start + (part / count) * (end - start)) / envelopeStep);
  return Float32Array.from({ length: count }, (_, part) => {
    const lastIndex = Math.min(getIndex(part + 1), envelope.length - 1);
    let peak = 0;
    for (let index = getIndex(part); index <= lastIndex; index++) {
      peak = Math.max(peak, envelope[index]);
    }
    return peak / 255;
  });
}

/** wavesurfer.js gets only the visible samples, so the cost does not grow with the recording. */
class Viewer {
  track = null;
  samples = null;
  start = 0;
  end = 1;
  #spectrogramRange = null;

  constructor() {
    const options = { interact: false, cursorWidth: 0, hideScrollbar: true };
    this.waveform = WaveSurfer.create({
      ...options,
      container: getElement("waveform"),
      height: getElement("waveform").clientHeight,
      waveColor: COLORS.waveform,
    });
    const plugin = WaveSurfer.Spectrogram.create({
      height: getElement("spectrogram-pane").clientHeight,
      fftSamples: Math.round(0.006 * SAMPLE_RATE), // Wide-band, to show formants.
      fftSize: 256,
      windowFunc: "hann",
      scale: "linear",
      frequencyMax: MAX_FREQUENCY,
      colorMap: "gray",
      preEmphasis: 6,
      gainDB: 19,
      rangeDB: 55,
    });
    plugin.on("ready", () => {
      this.#spectrogramRange = { track: this.track, start: this.start, end: this.end };
      this.#alignSpectrogram();
    });
    this.spectrogram = WaveSurfer.create({
      ...options,
      container: getElement("spectrogram"),
      height: 0,
      plugins: [plugin],
    });
  }

  get duration() {
    return this.end - this.start;
  }

  get hasSpectrogram() {
    const hasSamples = this.samples !== null && this.start * SAMPLE_RATE < this.samples.length;
    return hasSamples && this.duration <= MAX_SPECTROGRAM_DURATION;
  }

  setRange(start, duration) {
    const limit = this.track.recording.duration;
    const clampedDuration = Math.min(Math.max(duration, MIN_VIEW_DURATION), limit);
    this.start = clamp(start, 0, limit - clampedDuration);
    this.end = this.start + clampedDuration;
    this.render();
  }

  /** Scales the duration by `factor`, and keeps `anchorTime` at its pixel. */
  zoom(factor, anchorTime) {
    const duration = Math.max(this.duration * factor, MIN_VIEW_DURATION);
    this.setRange(anchorTime - ((anchorTime - this.start) * duration) / this.duration, duration);
  }

  scrollTo(time) {
    const margin = this.duration / 20;
    if (time >= this.start + margin && time <= this.end - margin) return;
    const start = clamp(time - this.duration / 2, 0, this.track.recording.duration - this.duration);
    if (start !== this.start) this.setRange(start, this.duration);
  }

  render() {
    const { track, start, end } = this;
    const pointCount = Math.ceil(2 * devicePixelRatio * getElement("waveform").clientWidth);
    let peaks = resampleEnvelope(track, start, end, pointCount);
    if (this.hasSpectrogram) {
      const visible = new Float32Array(
        Math.round(end * SAMPLE_RATE) - Math.round(start * SAMPLE_RATE),
      );
      visible.set(sliceSamples(this.samples, start, end));
      this.spectrogram.load("", [visible], this.duration);
      if (end <= this.samples.length / SAMPLE_RATE + track.envelopeStep) peaks = visible;
    }
    const scale = 0.95 / Math.max(Math.abs(peaks[findPeakIndex(peaks)]), MIN_WAVEFORM_PEAK);
    this.waveform.load("", [peaks.map((value) => value * scale)], this.duration);
    this.#alignSpectrogram();
  }

  /** The plugin redraws after a delay. Until then, its old image is moved to the new range. */
  #alignSpectrogram() {
    const { style } = getElement("spectrogram");
    const drawn = this.#spectrogramRange;
    style.visibility = this.hasSpectrogram && drawn?.track === this.track ? "visible" : "hidden";
    if (!drawn) return;
    const offset = (100 * (drawn.start - this.start)) / this.duration;
    style.transform = `translateX(${offset}%) scaleX(${(drawn.end - drawn.start) / this.duration})`;
  }
}
