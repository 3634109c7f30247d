// Mouse, pen and touch input on the viewer and the overview.

const GRAB_PIXELS = 5;
const MIN_DRAG_PIXELS = 3;

function getPointerFraction(event) {
  const bounds = event.currentTarget.getBoundingClientRect();
  return clamp((event.clientX - bounds.left) / bounds.width, 0, 1);
}

function bindPointer(editor) {
  const { viewer, overlay } = editor;
  const canvas = getElement("overlay");
  const getTime = (event) => viewer.start + getPointerFraction(event) * viewer.duration;
  let drag = null;

  /** The time of the point nearest to the pointer, if it is within GRAB_PIXELS. */
  function findPointTime(event, points) {
    if (!overlay.isDetailed) return undefined;
    const time = getTime(event);
    const tolerance = (GRAB_PIXELS / canvas.clientWidth) * viewer.duration;
    const times = slicePoints(points, time - tolerance, time + tolerance).map(
      (point) => point.time,
    );
    return times.sort((a, b) => Math.abs(a - time) - Math.abs(b - time))[0];
  }
  const findMarkTime = (event) => findPointTime(event, getMovablePoints(editor.track.marks));

  canvas.onpointerdown = (event) => {
    if (!editor.track || event.button !== 0) return;
    const target = findLaneTarget(editor.track.recording, getTime(event), event.offsetY);
    const view = { start: viewer.start, end: viewer.end };
    if (target) return editor.selectRow(target.row, target.track, view);
    canvas.setPointerCapture(event.pointerId);
    const markTime = event.shiftKey ? undefined : findMarkTime(event);
    drag = { startX: event.clientX, markTime, hasMoved: false };
    if (event.shiftKey) return editor.extendSelection(getTime(event));
    const { doubtful, background } = editor.track;
    editor.setCursor(
      markTime ??
        findPointTime(event, doubtful) ??
        findPointTime(event, background) ??
        getTime(event),
    );
  };
  canvas.onpointermove = (event) => {
    if (!editor.track) return;
    if (!drag) {
      canvas.style.cursor = findMarkTime(event) === undefined ? "text" : "ew-resize";
      return;
    }
    drag.hasMoved ||= Math.abs(event.clientX - drag.startX) >= MIN_DRAG_PIXELS;
    if (!drag.hasMoved) return;
    if (drag.markTime === undefined) return editor.extendSelection(getTime(event));
    drag.edit = moveMark(editor.track, drag.markTime, getTime(event));
    editor.setDraft(drag.edit);
  };
  canvas.onlostpointercapture = () => {
    if (drag?.edit) editor.applyEdit(drag.edit);
    drag = null;
  };
  canvas.ondblclick = (event) => {
    const isOnMarks = event.offsetY >= getPaneBounds("heads").top;
    if (editor.track && isOnMarks && findMarkTime(event) === undefined) editor.runCommand("add");
  };
  canvas.onwheel = (event) => {
    const isZoom = event.ctrlKey || event.metaKey;
    const isHorizontal = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
    if (!editor.track || !(isZoom || isHorizontal)) return;
    event.preventDefault();
    const scrollFraction = (event.deltaX || event.deltaY) / canvas.clientWidth;
    if (isZoom) viewer.zoom(2 ** clamp(event.deltaY / 100, -0.5, 0.5), getTime(event));
    else viewer.setRange(viewer.start + scrollFraction * viewer.duration, viewer.duration);
    editor.render();
  };

  const overview = getElement("overview");
  overview.onpointermove = (event) => {
    if (!editor.track || !overview.hasPointerCapture(event.pointerId)) return;
    const time = getPointerFraction(event) * editor.track.recording.duration;
    viewer.setRange(time - viewer.duration / 2, viewer.duration);
    editor.render();
  };
  overview.onpointerdown = (event) => {
    overview.setPointerCapture(event.pointerId);
    overview.onpointermove(event);
  };
}
