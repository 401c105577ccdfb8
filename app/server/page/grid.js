// The grid of a review. Only the rows in view are drawn, so a thousand are as quick as ten.

import { needsLook, openCell, stateOf, STATES } from "./cell.js";
import { count, fill, h, select, toast } from "./dom.js";
import { markSelected } from "./panel.js";

const ROW_HEIGHT = 52; // pixels, as in review.css
const SPARE_ROWS = 8;
const MOVES = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1], PageUp: [-10, 0], PageDown: [10, 0] };
const CHANGES = { c: {}, x: { value: null }, u: { undo: true } }; // by key
const ORDER = ["found", "unsure", "not_found", "unreadable"];
const { compare } = new Intl.Collator(undefined, { numeric: true, sensitivity: "base" });

export function gridView(scope, correct) {
  let table = { columns: [], rows: [] }, options = {}, rows = [], drawn = null;
  let sort = null; // {column, sign}; column -1 is the document's name
  let active = null; // {name, column}
  const filter = { column: "", state: "", text: "" };
  const head = h("thead"), body = h("tbody"), sheet = h("table", { role: "grid", "aria-label": "Review table" }, head, body);
  const scroller = h(".grid", { onscroll: () => drawRows() }, sheet);
  const filters = h(".grid-filters"), tally = h("span.tally", { role: "status" });
  const next = h("button", { onclick: () => step(1), title: "Next cell that needs a look (N). P goes back." });
  const keyOf = (row, column) => `${scope} ${column} ${row.name}`;
  const columnsInFilter = () => (filter.column === "" ? table.columns.map((_, at) => at) : [Number(filter.column)]);

  function show(shown, given) {
    const sameColumns = JSON.stringify(shown.columns) === JSON.stringify(table.columns);
    [table, options] = [shown, given];
    if (!sameColumns) drawFilters();
    arrange();
  }

  function drawFilters() {
    const set = (name) => ({ target }) => {
      filter[name] = target.value;
      scroller.scrollTop = 0;
      arrange();
    };
    const states = ["found", "unsure", "not_found", "unreadable", "corrected", "flagged"].map((key) => [key, STATES[key]]);
    fill(filters,
      h("input", { type: "search", placeholder: "Filter by value or name", "aria-label": "Filter by value", oninput: set("text") }),
      select([["", "All columns"], ...table.columns.map(({ question }, at) => [at, question])], "", { "aria-label": "Filter column", onchange: set("column") }),
      select([["", "Any outcome"], ...states], "", { "aria-label": "Filter by outcome", onchange: set("state") }),
      next, tally);
    sheet.style.setProperty("--columns", table.columns.length);
  }

  function arrange() {
    const text = filter.text.trim().toLowerCase(), columns = columnsInFilter();
    const matches = (row, cell) =>
      (!filter.state || cell.outcome === filter.state || cell[filter.state] === true) &&
      (!text || cell.value?.toLowerCase().includes(text) || (filter.column === "" && row.name.toLowerCase().includes(text)));
    rows = table.rows.filter((row) => columns.some((at) => matches(row, row.cells[at])));
    if (sort) rows.sort((a, b) => (sort.column < 0 ? sort.sign * compare(a.name, b.name) : byCell(a.cells[sort.column], b.cells[sort.column], sort.sign)));
    sheet.ariaRowCount = rows.length + 1;
    fill(head, h("tr", ["Document", ...table.columns.map(({ question }) => question)].map((title, at) => header(title, at - 1))));
    drawCells();
  }

  function header(title, column) {
    const sign = sort?.column === column ? sort.sign : 0;
    const onclick = () => {
      sort = sign < 0 ? null : { column, sign: sign ? -1 : 1 };
      arrange();
    };
    return h("th", { scope: "col", "aria-sort": sign !== 0 && (sign > 0 ? "ascending" : "descending") },
      h("button", { onclick, title: `Sort by: ${title}`, "data-key": `sort ${column}` }, h("span", { dir: "auto" }, title)));
  }

  function drawCells() {
    const columns = columnsInFilter();
    const open = rows.reduce((sum, row) => sum + columns.filter((at) => needsLook(row, at)).length, 0);
    next.textContent = `Next unsure (${open.toLocaleString("en")})`;
    next.disabled = !open;
    tally.textContent = `${rows.length < table.rows.length ? `${rows.length.toLocaleString("en")} of ` : ""}${count(table.rows.length, "document")}`;
    drawn = null;
    drawRows();
  }

  function drawRows() {
    const top = Math.min(Math.floor(scroller.scrollTop / ROW_HEIGHT), rows.length);
    const first = Math.max(0, top - SPARE_ROWS), end = Math.min(rows.length, top + Math.ceil(innerHeight / ROW_HEIGHT) + SPARE_ROWS);
    if (drawn === `${first} ${end}`) return;
    drawn = `${first} ${end}`;
    const gap = (number) => number > 0 && h("tr.gap", { "aria-hidden": "true", style: { height: `${number * ROW_HEIGHT}px` } });
    fill(body, gap(first),
      rows.slice(first, end).map((row, at) => h("tr", { "aria-rowindex": first + at + 2 },
        h("th", { scope: "row", title: row.name }, h("span", { dir: "auto" }, row.name)), row.cells.map((_, column) => cellOf(row, column)))),
      gap(rows.length - end));
    const stop = body.querySelector('[tabindex="0"]') ?? body.querySelector("td");
    if (stop) stop.tabIndex = 0;
    markSelected();
  }

  function cellOf(row, column) {
    const cell = row.cells[column], state = stateOf(row, column), waiting = state === "pending";
    const text = waiting ? "" : cell.value ?? cell.citations[0]?.quote.slice(0, 120) ?? STATES[cell.outcome];
    return h("td", {
      class: `${state}${cell.value === null ? " bare" : ""}${waiting && options.filling ? " filling" : ""}`,
      tabindex: active?.name === row.name && active.column === column ? 0 : -1,
      "data-key": keyOf(row, column),
      "aria-label": `${text} (${STATES[state]})`,
      onclick: () => go(row, column, true),
      onfocus: () => (active = { name: row.name, column }),
    }, h("span", { dir: "auto" }, ["unsure", "corrected", "flagged"].includes(state) && h("i", STATES[state]), text));
  }

  function go(row, column, open) {
    active = { name: row.name, column };
    if (open) openCell(keyOf(row, column), row, column, table.columns[column], options, { step, save: (change) => save(row, column, change) });
    const top = rows.indexOf(row) * ROW_HEIGHT, room = scroller.clientHeight - head.offsetHeight - ROW_HEIGHT;
    scroller.scrollTop = Math.max(Math.min(scroller.scrollTop, top), top - room);
    drawCells();
    const element = body.querySelector(`[data-key="${CSS.escape(keyOf(row, column))}"]`);
    element?.focus({ preventScroll: true });
    element?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  /** Down each column in turn, since one question is quicker to judge many times. */
  function step(sign) {
    const places = columnsInFilter().flatMap((column) => rows.map((row) => [row, column]));
    const at = places.findIndex(([row, column]) => row.name === active?.name && column === active.column);
    const ahead = [...places.slice(at + 1), ...places.slice(0, at + 1)];
    const found = (sign > 0 ? ahead : [...ahead.slice(0, at < 0 ? undefined : -1).reverse(), ...ahead.slice(-1)]).find((place) => needsLook(...place));
    if (found) go(...found, true);
    return Boolean(found);
  }

  /** Rows keep their places, so that a corrected cell does not jump away. */
  async function save(row, column, change) {
    const wasOpen = needsLook(row, column) && !change.undo;
    await correct(row, column, change);
    if (active.name !== row.name || active.column !== column) drawCells();
    else if (!(wasOpen && step(1))) go(row, column, true);
  }

  body.addEventListener("keydown", (event) => {
    const at = rows.findIndex(({ name }) => name === active?.name), key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    if (at < 0 || event.altKey || event.ctrlKey || event.metaKey) return;
    const row = rows[at], { column } = active, within = (value, length) => Math.max(0, Math.min(length - 1, value));
    if (MOVES[key]) {
      const [down, right] = MOVES[key];
      go(rows[within(at + down, rows.length)], within(column + right, table.columns.length), Boolean(body.querySelector(".selected")));
    } else if (key === "Enter" || key === " ") go(row, column, true);
    else if (key === "n" || key === "p") step(key === "n" ? 1 : -1);
    else if (!options.editable) return;
    else if (CHANGES[key]) {
      if (!event.repeat) save(row, column, CHANGES[key]).catch((error) => toast(error.message));
    } else if (key === "e") {
      go(row, column, true);
      document.querySelector("#panel [name=value]").focus();
    } else return;
    event.preventDefault();
  });

  return Object.assign(h(".grid-view", filters, scroller), { show });
}

/** Cells with no value come last in either direction. */
function byCell(a, b, sign) {
  const rank = (cell) => (cell.number !== undefined ? 0 : cell.value !== null ? 1 : 2 + ORDER.indexOf(cell.outcome));
  if (rank(a) !== rank(b) || a.value === null) return rank(a) - rank(b);
  const byValue = a.number === undefined ? compare(a.value, b.value) : compare(a.unit, b.unit) || a.number - b.number;
  return sign * byValue || ORDER.indexOf(a.outcome) - ORDER.indexOf(b.outcome);
}
