// Helpers for arrays, elements and canvases.

const COLORS = {
  text: "#1d2733",
  muted: "#55626f",
  grid: "#d5dce3",
  waveform: "#6c7a88",
  accent: "#1769aa",
  nucleus: "#d32f2f",
  filledPause: "#7b1fa2",
  background: "#9aa3ac",
  doubtful: "#d96b00",
  pause: "#f5c51833",
  pauseEdge: "#c79a00",
  selection: "#1769aa2e",
  outsideRow: "#ffffff99",
  speakers: ["#0072b2", "#007f5f", "#b4508a", "#a85400", "#5b5bd6", "#6b6b00"],
};
const AXIS_HEIGHT = 18;

const getElement = (id) => document.getElementById(id);
const clamp = (value, minimum, maximum) => Math.max(minimum, Math.min(value, maximum));
const sumValues = (values) => values.reduce((total, value) => total + value, 0);
const formatCount = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const formatTime = (seconds) => `${seconds.toFixed(3)} s`;

function groupItems(items, getKey) {
  const groups = new Map();
  for (const item of items) {
    const key = getKey(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

function decodeBase64(text) {
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = characters.charCodeAt(index);
  return bytes;
}

function appendElement(parent, tag, text = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text;
  return element;
}

function showMessage(text) {
  getElement("message").textContent = text;
}

/** Clears `canvas`, and returns its context with coordinates in CSS pixels. */
function resetCanvas(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = "12px system-ui, sans-serif";
  return { context, width, height };
}

function drawAxis({ context, width, height }, start, end, unit) {
  const maxTickCount = width / (unit ? 80 : 30);
  const power = 10 ** Math.floor(Math.log10((end - start) / maxTickCount));
  const steps = [1, 2, 5, 10].map((factor) => factor * power);
  const step = steps.find((size) => (end - start) / size <= maxTickCount);
  context.fillStyle = COLORS.muted;
  for (let index = Math.ceil(start / step); index * step < end; index++) {
    const x = ((index * step - start) / (end - start)) * width;
    context.fillRect(x, height - AXIS_HEIGHT, 1, 6);
    context.fillText(`${+(index * step).toFixed(3)}${unit}`, x + 3, height - 3);
  }
}
