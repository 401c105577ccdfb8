// A turn's review table: from the run's events while it fills, and from the server once it has ended.

import { download, get, post, sessionPath } from "./api.js";
import { action, count, dialog, fill, h, icon, notice, redraw, select, spinner, toast } from "./dom.js";
import { gridView } from "./grid.js";
import { closePanel } from "./panel.js";
import { app, loadDocuments } from "./state.js";

const FORMATS = [["xlsx", "Excel"], ["csv", "CSV"], ["docx", "Word"], ["html", "HTML"], ["json", "JSON"]];
const CHANGES_SHOWN = 200;

/** For the transcript: a run's table, as its events tell it. */
export const TABLE_UPDATES = {
  review_started: (work, { columns }) => (work.table = { columns, rows: [], edition: 0 }),
  review_rows({ table }, { rows }) {
    for (const row of rows) table.rows[row.index] = row;
    table.edition += 1;
  },
};

export function tableView(session, turn, scope) {
  const [tools, changes, body] = [".tools", ".table-changes", ".table-body"].map((name) => h(name));
  const element = h(".review", { hidden: true }, tools, changes, body);
  const grid = gridView(scope, correct);
  let table = null, wanted = null, chosen = null, unfolded = false, last = [];

  async function correct(row, column, { undo, ...change }) {
    const path = sessionPath(session.id, undo ? "/corrections/undo" : "/corrections");
    const { cells } = await post(path, { document: row.name, column, run_id: turn.runId, ...change });
    table.rows.forEach((each, at) => (each.cells[column] = cells[at]));
  }

  /** `live` is the table that a run is filling, if one is. */
  function draw(payload, live, busy) {
    last = [payload, live, busy];
    element.hidden = !live && !payload?.table;
    if (element.hidden) return;
    const { turns } = session.transcript;
    const replaced = !live && !unfolded && turns.slice(turns.indexOf(turn) + 1).some((later) => later.work.table);
    const version = chosen ?? payload?.version, editable = !live && version === payload.version;
    redraw(tools, [replaced, Boolean(live), turn.endings, version, busy, turn.upToDate], () => !replaced && !live && toolbar(payload, version, busy));
    changes.hidden = replaced || Boolean(live);
    if (replaced) {
      wanted = null;
      return redraw(body, "replaced", () => h("p.unchanged", "A later table follows. ",
        h("button.quiet", { onclick: () => ((unfolded = true), draw(...last)) }, "Show this one")));
    }
    const wish = JSON.stringify(live ? ["live", live.edition, busy] : [turn.endings, version]);
    if (wish === wanted) return;
    wanted = wish;
    redraw(body, "grid", () => grid);
    if (live) grid.show(live, { library: app.library, editable: false, filling: busy });
    else load(wish, version, editable);
  }

  async function load(wish, version, editable) {
    try {
      const loaded = await get(sessionPath(session.id, "/table"), { run_id: turn.runId, version });
      if (wish !== wanted) return;
      table = loaded;
      grid.show(table, { library: table.library, editable });
      fill(changes, table.changes && changeList(table.changes, version));
    } catch (error) {
      const again = h("button", { onclick: () => ((wanted = null), draw(...last)) }, "Try again");
      redraw(body, wish, () => notice("bad", "The table could not be loaded", error.message, again));
    }
  }

  const reviewAgain = (more) =>
    post("reviews", { session_id: session.id, library: table.library, columns: table.columns, ...more }, { background: true });

  const addColumn = () => dialog({
    title: "Add a column",
    text: "A question, a field's name, or a statement to hold each document to. Only its cells are worked out.",
    field: h("input", { "aria-label": "Column", required: true, maxlength: 500 }),
    verb: "Add",
    submit: (question) => reviewAgain({ columns: [...table.columns, question] }),
  });

  async function addDocuments(files) {
    const { library } = table, names = [];
    const reviewed = new Set(table.rows.map(({ name }) => name));
    for (const file of files) {
      const form = new FormData();
      form.append("files", file);
      const { added, updated, unchanged, failed } = await post("documents", form, { library });
      names.push(...added, ...updated, ...unchanged);
      for (const { name, reason } of failed) toast(`${name} was not read: ${reason}`);
    }
    await loadDocuments();
    const known = app.documents.map(({ name }) => name).filter((name) => reviewed.has(name) || names.includes(name));
    if (names.length) await (table.scoped ? reviewAgain({ documents: known }) : session.steer("refresh", { run_id: turn.runId }));
  }

  function toolbar(payload, version, busy) {
    const versions = Array.from({ length: payload.version }, (_, index) => payload.version - index);
    const choose = ({ target }) => {
      chosen = Number(target.value) === payload.version ? null : Number(target.value);
      closePanel();
      draw(...last);
    };
    const refresh = action(async () => {
      [chosen, turn.upToDate] = [null, false];
      await session.steer("refresh", { run_id: turn.runId });
    });
    const files = h("input.unseen", {
      type: "file", multiple: true, disabled: busy, accept: app.about.suffixes.join(","), "aria-label": "Add documents to the review",
      onchange: action(() => addDocuments([...files.files]).finally(() => (files.value = ""))),
    });
    const exporter = ([format, name]) => h("button", {
      onclick: action(async () => {
        await download(sessionPath(session.id, "/export"), { format, run_id: turn.runId, version });
        menu.open = false;
      }),
    }, name, h("small", `.${format}`));
    const menu = h("details.menu", { onkeydown: ({ key }) => key === "Escape" && (menu.open = false) },
      h("summary.button.quiet", icon("download"), "Export"), h(".items", FORMATS.map(exporter)));
    return [
      h("span.hint", turn.upToDate && h("span.good", { role: "status" }, icon("check"), "Up to date: no source has changed")),
      payload.version > 1 && select(versions.map((n) => [n, `Version ${n}${n === payload.version ? ", latest" : ""}`]), version,
        { "aria-label": "Version", "data-key": "version", onchange: choose }),
      h("button.quiet", { onclick: addColumn, disabled: busy, "data-key": "add" }, icon("plus"), "Add a column"),
      h("label.button.quiet.more-documents", files, icon("upload"), spinner(), "Add documents"),
      h("button.quiet", { onclick: refresh, disabled: busy, "data-key": "refresh", title: "Read only new and changed documents" },
        icon("refresh"), "Refresh"),
      menu,
    ];
  }

  return Object.assign(element, { draw });
}

function changeList(changes, version) {
  if (!changes.length) return h("p.unchanged", `No cell differs from version ${version - 1}.`);
  const value = (cell) => cell.value ?? cell.outcome.replace("_", " ");
  return h("details.changes", { open: changes.length <= 6 },
    h("summary", `${count(changes.length, "cell")} changed since version ${version - 1}`, icon("down")),
    h("ul",
      changes.slice(0, CHANGES_SHOWN).map((change) => h("li",
        h("p.where", h("b", { class: change.kind }, change.kind), `${change.name} · ${change.column}`),
        h("p", change.new?.flagged ? `${value(change.new)}: kept, but its source has changed`
          : [change.old && h("del", value(change.old)), " ", change.new && h("ins", value(change.new))]))),
      changes.length > CHANGES_SHOWN && h("li", `and ${changes.length - CHANGES_SHOWN} more, which the JSON export lists`)));
}
