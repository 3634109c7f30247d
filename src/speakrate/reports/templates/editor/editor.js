// The editor's state: the selected row, the cursor, the selection, playback and the undo history.

const DEFAULT_VIEW_DURATION = 10;
const CONTEXT_DURATION = 0.7; // Played on each side of the cursor.

class Editor {
  row = null;
  track = null;
  cursor = 0;
  /** The fixed end of the selection; the cursor is the other end. */
  anchor = null;
  /** The marks while one of them is being dragged. */
  draftMarks = null;
  isDecoding = false;
  undoStack = [];
  redoStack = [];
  viewer = new Viewer();
  player = new Player();
  overlay = new Overlay(this);
  #decoded = Promise.resolve();

  /** `onSelectRow` and `onChangeMarks` let the tables follow the editor. */
  constructor({ onSelectRow, onChangeMarks }) {
    Object.assign(this, { onSelectRow, onChangeMarks });
    this.player.element.onplay = () => this.#followPlayback();
    this.player.element.onpause = () => this.render();
  }

  get selection() {
    if (this.anchor === null || this.anchor === this.cursor) return null;
    return { start: Math.min(this.anchor, this.cursor), end: Math.max(this.anchor, this.cursor) };
  }

  runCommand(name) {
    if (!this.track && !COMMANDS[name].isGlobal) return;
    try {
      COMMANDS[name].run(this);
    } catch (error) {
      if (!(error instanceof EditError)) throw error;
      showMessage(error.message);
    }
  }

  /** Shows the start of `row`, or else the range `view`. */
  selectRow(row, track = row.recording.getTracks(row)[0] ?? null, view = null) {
    this.player.stop();
    this.row = row;
    if (track !== this.track) this.#openTrack(track);
    this.cursor = row.start ?? 0;
    this.anchor = null;
    if (view) {
      this.cursor = Math.max(row.start, view.start);
      this.viewer.setRange(view.start, getDuration(view));
    } else if (track) {
      const margin = Math.min(row.duration / 20, 0.5);
      this.viewer.setRange(
        row.start - margin,
        Math.min(row.duration + 2 * margin, DEFAULT_VIEW_DURATION),
      );
    }
    showMessage(row.syllables === 0 ? "No speech was found." : "");
    this.onSelectRow(row);
    this.render();
  }

  /** Shows `time` of `track`, in a row that contains it if `rows` has one. */
  goTo(track, time, rows = track.recording.rows) {
    const containsTime = (row) => row.start <= time && time < row.end;
    if (track !== this.track || !containsTime(this.row)) {
      const ownRows = rows.filter((row) => row.recording.getTracks(row).includes(track));
      const row = ownRows.find(containsTime) ?? (track === this.track ? null : ownRows[0]);
      if (row) this.selectRow(row, track);
    }
    this.viewer.scrollTo(time);
    this.setCursor(time);
  }

  setCursor(time) {
    this.anchor = null;
    this.#moveCursor(time);
  }

  extendSelection(time) {
    this.anchor ??= this.cursor;
    this.#moveCursor(time);
  }

  setDraft({ marks, cursor }) {
    this.draftMarks = marks;
    this.setCursor(cursor);
  }

  applyEdit({ marks, cursor, message }) {
    const { track } = this;
    this.draftMarks = null;
    if (marks !== track.marks) {
      const after = areMarksEqual(marks, track.initialMarks) ? track.initialMarks : marks;
      this.undoStack.push({ track, before: track.marks, after, cursor });
      this.redoStack = [];
      this.#setMarks(track, after);
    }
    this.setCursor(cursor);
    if (message) showMessage(message);
  }

  undo() {
    this.#restore(this.undoStack, this.redoStack, "before", "Undone.");
  }

  redo() {
    this.#restore(this.redoStack, this.undoStack, "after", "Redone.");
  }

  /** Plays the selection, or else from the cursor to the end of the row. Stops if playing. */
  togglePlayback() {
    const { row, cursor, selection, player } = this;
    if (player.isPlaying) {
      player.stop();
      if (!selection && player.range.start === cursor) this.setCursor(roundTime(player.time));
    } else if (selection) {
      this.play(selection.start, selection.end);
    } else {
      const isInRow = cursor >= row.start && cursor < row.end - MIN_SPACING;
      const isAfterRow = cursor > row.end + MIN_SPACING && cursor < this.viewer.end - MIN_SPACING;
      if (isInRow) this.play(cursor, row.end);
      else if (isAfterRow) this.play(cursor, this.viewer.end);
      else this.play(Math.min(cursor, row.start), row.end);
    }
  }

  playContext() {
    this.play(Math.max(this.cursor - CONTEXT_DURATION, 0), this.cursor + CONTEXT_DURATION);
  }

  async play(start, end) {
    const { row } = this;
    await this.#decoded;
    if (row !== this.row) return;
    const { samples } = this.viewer;
    if (samples && start * SAMPLE_RATE < samples.length - 1) this.player.play(samples, start, end);
    else showMessage("The page has no audio for this part. Open the recording to hear it.");
  }

  /** One file is the shown recording. Several go to the recordings that have their names. */
  openOriginals(files) {
    const recordingsByName = groupItems(recordings, ({ name }) =>
      name.split(/[\\/]/).at(-1).normalize(),
    );
    for (const file of files) {
      const matches =
        files.length === 1 ? [this.track.recording] : recordingsByName.get(file.name.normalize());
      if (matches?.length === 1) matches[0].originalFile = file;
    }
    this.#decodeAudio();
    this.render();
  }

  render() {
    this.overlay.draw();
    drawOverview(this);
    renderControls(this);
  }

  #moveCursor(time) {
    this.cursor = clamp(time, 0, this.track.recording.duration);
    showMessage(describeCursor(this));
    this.render();
  }

  #setMarks(track, marks) {
    track.marks = marks;
    this.onChangeMarks(track);
  }

  #restore(source, destination, state, message) {
    const edit = source.pop();
    if (!edit) return;
    destination.push(edit);
    this.#setMarks(edit.track, edit[state]);
    this.goTo(edit.track, edit.cursor);
    showMessage(message);
  }

  #openTrack(track) {
    this.track = track;
    Object.assign(this.viewer, { track, samples: null });
    getElement("viewer-area").classList.toggle("empty", !track);
    this.#decodeAudio();
  }

  #decodeAudio() {
    const { track } = this;
    this.isDecoding = Boolean(track?.recording.originalFile || track?.mp3);
    if (!this.isDecoding) return;
    // One at a time, so that stepping through rows skips the tracks that are no longer shown.
    this.#decoded = this.#decoded.then(async () => {
      if (track !== this.track) return;
      try {
        const file = track.recording.originalFile;
        const samples = await (file
          ? decodeOriginalAudio(track, file)
          : decodeEmbeddedAudio(track));
        if (track === this.track) this.viewer.samples = samples;
      } catch (error) {
        track.recording.originalFile = null;
        showMessage(error.message);
      }
      if (track !== this.track) return;
      this.isDecoding = false;
      this.viewer.render();
      this.render();
    });
  }

  #followPlayback() {
    const { player, viewer } = this;
    const { range } = player;
    const playhead = getElement("playhead");
    let wasVisible = false;
    const update = () => {
      playhead.hidden = !player.isPlaying;
      if (!player.isPlaying || player.range !== range) return;
      const isVisible = () => player.time >= viewer.start && player.time <= viewer.end;
      // The view follows the playhead, unless the user has scrolled away from it.
      if (!isVisible() && (wasVisible || player.time === range.start)) {
        viewer.setRange(player.time, viewer.duration);
        this.render();
      }
      wasVisible = isVisible();
      playhead.style.left = `${this.overlay.getX(player.time)}px`;
      requestAnimationFrame(update);
    };
    this.render();
    update();
  }
}
