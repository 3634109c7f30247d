// A sortable, filterable table. It renders one page of rows, so its cost has a fixed limit.

const PAGE_SIZE = 200;
const MIN_WRAPPED_LENGTH = 20; // Characters. A text column is narrower only if all its text is.
const TEXT_COLUMNS = new Set(["file", "speaker", "label", "status"]);
const INTEGER_COLUMNS = new Set(["channel", "syllables", "filled_pauses", "pauses"]);
const collator = new Intl.Collator(undefined, { numeric: true });

/** Ignores case and accents, whether composed or decomposed. */
function normalizeText(text) {
  return text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .toLowerCase();
}

function getCellValue(row, column) {
  if (column !== "status" || row.status !== "ok") return row[column] ?? null;
  if (row.syllables === 0) return "no speech found";
  return row.isCorrected ? "corrected" : "ok";
}

function formatCell(row, column) {
  const value = getCellValue(row, column);
  if (value === null) return "";
  return TEXT_COLUMNS.has(column) ? value : value.toFixed(INTEGER_COLUMNS.has(column) ? 0 : 2);
}

const formatColumnName = (column) => column.replaceAll("_", " ");

class Table {
  selectedRow = null;
  #order = null;
  #query = "";
  #pageIndex = 0;

  /** `onSelect` and `onActivate` get a row: on a click or an arrow key, and on Enter. */
  constructor(container, { rows, columns, noun, onSelect, onActivate }) {
    Object.assign(this, { container, rows, columns, noun, onSelect, onActivate });
    this.visibleRows = rows;
    this.body = container.querySelector("tbody");
    for (const column of columns) this.#appendHeading(column);
    const getRow = (event) =>
      this.visibleRows[this.#pageStart + event.target.closest("tr").sectionRowIndex];
    this.body.onclick = (event) => onSelect(getRow(event));
    this.body.ondblclick = (event) => onActivate(getRow(event));
    this.body.onkeydown = (event) => this.#handleKey(event, getRow(event));
    container.querySelector(".previous-page").onclick = () => this.#showPage(this.#pageIndex - 1);
    container.querySelector(".next-page").onclick = () => this.#showPage(this.#pageIndex + 1);
    this.render();
  }

  get #pageStart() {
    return this.#pageIndex * PAGE_SIZE;
  }

  setFilter(query) {
    this.#query = normalizeText(query.trim());
    this.#updateVisibleRows();
  }

  select(row) {
    this.selectedRow = row;
    const index = this.visibleRows.indexOf(row);
    if (index >= 0 && Math.floor(index / PAGE_SIZE) !== this.#pageIndex) {
      this.#pageIndex = Math.floor(index / PAGE_SIZE);
    }
    this.render();
    const element = this.body.rows[index - this.#pageStart];
    if (!element) return;
    if (this.body.contains(document.activeElement)) element.focus({ preventScroll: true });
    // Only the table scrolls: scrollIntoView would also move the viewer off the screen.
    const scroller = this.container.querySelector(".scroll");
    const minScroll = element.offsetTop + element.offsetHeight - scroller.clientHeight;
    scroller.scrollTop = clamp(
      scroller.scrollTop,
      minScroll,
      element.offsetTop - this.body.offsetTop,
    );
  }

  /** Reuses the row elements, so that the focus stays in the table. */
  render() {
    const pageRows = this.visibleRows.slice(this.#pageStart, this.#pageStart + PAGE_SIZE);
    const tabStopRow = pageRows.includes(this.selectedRow) ? this.selectedRow : pageRows[0];
    while (this.body.rows.length > pageRows.length) {
      if (this.body.lastChild === document.activeElement)
        this.body.rows[0].focus({ preventScroll: true });
      this.body.deleteRow(-1);
    }
    pageRows.forEach((row, rowIndex) => {
      const element = this.body.rows[rowIndex] ?? this.#appendRow();
      element.tabIndex = row === tabStopRow ? 0 : -1;
      element.ariaSelected = row === this.selectedRow;
      element.classList.toggle("failed", row.status !== "ok");
      element.classList.toggle("corrected", row.isCorrected === true);
      this.columns.forEach((column, columnIndex) => {
        const text = formatCell(row, column);
        const cell = element.cells[columnIndex];
        if (cell.textContent !== text) cell.textContent = text;
      });
    });
    const total = this.visibleRows.length;
    const isPaged = total > PAGE_SIZE;
    const range = isPaged
      ? `${this.#pageStart + 1} to ${this.#pageStart + pageRows.length} of `
      : "";
    const filtered = total < this.rows.length ? `, filtered from ${this.rows.length}` : "";
    this.container.querySelector(".row-count").textContent =
      range + formatCount(total, this.noun) + filtered;
    this.container.querySelector(".pager").hidden = !isPaged;
  }

  #appendRow() {
    const element = this.body.insertRow();
    for (const column of this.columns) element.insertCell().className = this.#getClassName(column);
    return element;
  }

  #getClassName(column) {
    return TEXT_COLUMNS.has(column) ? `text ${column}` : "";
  }

  #appendHeading(column) {
    const headingRow = this.container.querySelector("thead tr");
    const heading = appendElement(headingRow, "th");
    heading.className = this.#getClassName(column);
    if (TEXT_COLUMNS.has(column)) {
      const getLonger = (length, row) => Math.max(length, formatCell(row, column).length);
      heading.style.minWidth = `${Math.min(this.rows.reduce(getLonger, 0), MIN_WRAPPED_LENGTH)}ch`;
    }
    appendElement(heading, "button", formatColumnName(column)).onclick = () => {
      this.#order = { column, sign: this.#order?.column === column ? -this.#order.sign : 1 };
      for (const other of headingRow.cells) other.ariaSort = null;
      heading.ariaSort = this.#order.sign > 0 ? "ascending" : "descending";
      this.#updateVisibleRows();
    };
  }

  #updateVisibleRows() {
    this.visibleRows = this.rows.filter((row) => {
      row.searchText ??= normalizeText([row.file, row.speaker, row.label].join("\n"));
      return row.searchText.includes(this.#query);
    });
    if (this.#order) {
      const { column, sign } = this.#order;
      const compare = TEXT_COLUMNS.has(column) ? collator.compare : (a, b) => a - b;
      this.visibleRows.sort((first, second) => {
        const a = getCellValue(first, column);
        const b = getCellValue(second, column);
        return (a === null) - (b === null) || sign * compare(a, b);
      });
    }
    this.#showPage(0);
  }

  #showPage(pageIndex) {
    this.#pageIndex = clamp(pageIndex, 0, Math.ceil(this.visibleRows.length / PAGE_SIZE) - 1);
    this.render();
    this.container.querySelector(".scroll").scrollTop = 0;
  }

  #handleKey(event, row) {
    const index = this.visibleRows.indexOf(row);
    const lastIndex = this.visibleRows.length - 1;
    const target = { ArrowUp: index - 1, ArrowDown: index + 1, Home: 0, End: lastIndex }[event.key];
    if (event.key === "Enter") this.onActivate(row);
    else if (target !== undefined) this.onSelect(this.visibleRows[clamp(target, 0, lastIndex)]);
    else return;
    event.preventDefault();
  }
}
