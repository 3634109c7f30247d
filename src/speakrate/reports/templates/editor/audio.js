// Decodes a track's audio, and plays exact ranges of it.

const SAMPLE_RATE = REPORT.sample_rate;
const MAX_DURATION_MISMATCH = 0.25;
const MAX_GAIN_PEAK = 0.7;

function decodeAudio(buffer) {
  return new OfflineAudioContext(1, 1, SAMPLE_RATE).decodeAudioData(buffer);
}

function findPeakIndex(samples) {
  let peakIndex = 0;
  for (let index = 1; index < samples.length; index++) {
    if (Math.abs(samples[index]) > Math.abs(samples[peakIndex])) peakIndex = index;
  }
  return peakIndex;
}

// Browsers differ in how much of the MP3 codec's delay they remove, so it is measured in samples.
const codecDelay = decodeAudio(decodeBase64(REPORT.impulse_mp3).buffer).then(
  (audio) => findPeakIndex(audio.getChannelData(0)) - REPORT.impulse_index,
);

async function decodeEmbeddedAudio(track) {
  const audio = await decodeAudio(decodeBase64(track.mp3).buffer);
  const delay = await codecDelay;
  const samples = new Float32Array(Math.round(track.audioDuration * SAMPLE_RATE));
  const decoded = audio.getChannelData(0).subarray(Math.max(delay, 0));
  const offset = Math.max(-delay, 0);
  samples.set(decoded.subarray(0, samples.length - offset), offset);
  return samples;
}

/** The samples of `track` from the original `file`, for audio that the page does not embed. */
async function decodeOriginalAudio(track, file) {
  const audio = await decodeAudio(await file.arrayBuffer()).catch(() => {
    throw new Error(`This browser cannot decode ${file.name}. Convert it to WAV or FLAC.`);
  });
  const { duration, name } = track.recording;
  if (Math.abs(audio.duration - duration) > MAX_DURATION_MISMATCH) {
    const durations = `${formatTime(audio.duration)}, and ${name} ${formatTime(duration)}`;
    throw new Error(`${file.name} lasts ${durations}. Choose the same recording.`);
  }
  if (track.channelIndex >= audio.numberOfChannels) {
    throw new Error(`This browser finds no channel ${track.channelIndex + 1} in ${file.name}.`);
  }
  const samples = audio.getChannelData(track.channelIndex);
  const peak = Math.abs(samples[findPeakIndex(samples)]);
  if (peak > 0 && track.initialMarks.nuclei.length) {
    for (let index = 0; index < samples.length; index++) samples[index] *= MAX_GAIN_PEAK / peak;
  }
  return samples;
}

function sliceSamples(samples, start, end) {
  return samples.subarray(Math.round(start * SAMPLE_RATE), Math.round(end * SAMPLE_RATE));
}

function encodeWav(samples) {
  const pcm = new Int16Array(samples.length);
  for (let index = 0; index < pcm.length; index++)
    pcm[index] = clamp(samples[index], -1, 1) * 32767;
  const packUint32 = (...values) => Uint32Array.from(values);
  const packUint16 = (...values) => Uint16Array.from(values);
  const format = [packUint16(1, 1), packUint32(SAMPLE_RATE, 2 * SAMPLE_RATE), packUint16(2, 16)];
  const header = ["RIFF", packUint32(36 + pcm.byteLength), "WAVEfmt ", packUint32(16), ...format];
  return new Blob([...header, "data", packUint32(pcm.byteLength), pcm], { type: "audio/wav" });
}

/** The media element gets only the requested range, so it cannot play past the range's end. */
class Player {
  element = getElement("audio");
  range = null;

  get isPlaying() {
    return !this.element.paused;
  }

  get time() {
    return this.range.start + this.element.currentTime;
  }

  play(samples, start, end) {
    URL.revokeObjectURL(this.element.src);
    this.range = { start, end };
    this.element.src = URL.createObjectURL(encodeWav(sliceSamples(samples, start, end)));
    this.element.play().catch((error) => {
      if (error.name !== "AbortError") showMessage(`Playback failed: ${error.message}`);
    });
  }

  stop() {
    this.element.pause();
  }

  /** The media element preserves the pitch. */
  setSpeed(speed) {
    this.element.defaultPlaybackRate = speed;
    this.element.playbackRate = speed;
  }
}
