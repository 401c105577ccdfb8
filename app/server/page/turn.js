// One question of a session: the work on it, what it waits for, and its report.

import { download, get, sessionPath } from "./api.js";
import { action, fill, h, icon, notice, redraw, select, spinner } from "./dom.js";
import { closePanel, markSelected } from "./panel.js";
import { pauseForm } from "./pause.js";
import { changeList, report } from "./report.js";
import { tableView } from "./table.js";
import { workView } from "./work.js";

const FORMATS = [["pdf", "PDF"], ["docx", "Word"], ["html", "HTML"], ["md", "Markdown"], ["csv", "CSV"], ["json", "JSON"]];
const LONG_QUESTION = 140;

export function turnView(session, turn, number) {
  const { transcript } = session;
  const [exchanges, pause, notices, tools, body] = [".exchanges", ".pause", ".notices", ".tools", ".answer"].map((name) => h(name));
  const work = workView(`turn ${number}`), table = tableView(session, turn, `turn ${number}`);
  const reading = h("p.reading");
  const element = h("section.turn",
    h("h1.question", { dir: "auto", class: turn.query.length > LONG_QUESTION && "long" }, turn.query),
    reading, exchanges, work, pause, notices, table, tools, body);
  let chosen = null; // an older version that is being read
  let wanted = null, loading = false, changed = false, plain = false, library = null, outdated = [];
  const refresh = action(async () => {
    [chosen, turn.upToDate] = [null, false];
    await session.steer("refresh", { run_id: turn.runId });
  });

  function draw() {
    const isCurrent = transcript.current === turn, { state, query } = transcript.status;
    const doing = (isCurrent && transcript.rework) || turn.work;
    const unfinished = transcript.isOpen(turn) || doing !== turn.work;
    const busy = state !== "idle", running = isCurrent && busy && !query && (unfinished || transcript.status.action !== "ask");
    const waits = unfinished && turn.pause, payload = turn.result?.payload;
    const version = chosen ?? payload?.version;
    const standing = waits ? "paused" : unfinished && running ? state : doing.error ? "failed" : unfinished || !payload ? "stopped" : "ended";

    const halted = element.dataset.state === "running" && ["paused", "stopped", "failed"].includes(standing);
    element.dataset.state = standing;
    element.classList.toggle("plain", plain);
    redraw(exchanges, turn.exchanges, () => turn.exchanges.map(({ question, answer }) =>
      h("p", h("span", question), h("b", answer || "Left to its best guess"))));
    redraw(reading, turn.endings, () => payload?.interpretation?.question && `Read as: ${payload.interpretation.question}`);
    work.draw(doing, standing, payload);
    redraw(pause, [Boolean(waits), turn.endings], () => waits && pauseForm(turn.pause, (body) => session.steer("resume", body)));
    pause.inert = busy;
    redraw(notices, [standing, doing.error, doing.warnings, doing.retry, outdated, unfinished, busy, turn.endings, transcript.turns.length], () => [
      standing === "running" && doing.retry && notice("caution", "The model is not answering", doing.retry),
      !["stopped", "failed"].includes(standing) && doing.warnings.map((message) => notice("caution", "Note", message)),
      standing === "ended" && outdated.length > 0 && notice("caution", "This report may be out of date",
        `Since it was written, ${outdated.map(([name, how]) => `${name} was ${how}`).join(", ")}.`,
        !chosen && h("button", { onclick: refresh, disabled: busy }, icon("refresh"), "Bring it up to date")),
      standingNotice(standing, doing, unfinished, busy),
    ]);
    redraw(tools, [turn.endings, version, busy, running, turn.upToDate, changed, library, unfinished], () =>
      hasReport(payload) && !isReview(payload) && toolbar(payload, version, busy || unfinished, running));

    if (halted) (waits ? pause : notices).scrollIntoView({ block: "nearest", behavior: "smooth" });

    table.draw(isReview(payload) ? payload : null, unfinished && doing.table, busy || unfinished);
    if (isReview(payload)) fill(body);
    else if (payload && !hasReport(payload)) redraw(body, turn.endings, () => h("p.reply", { dir: "auto" }, unescaped(turn.result.answer)));
    else if (payload) show("/layout", { run_id: turn.runId, version }, turn.endings);
    else if (transcript.isOpen(turn) && doing.drafts) show("/layout/draft", {}, doing.drafts);
  }

  /** Fetch a layout and draw it. While one is on its way, only the newest wish is kept. */
  async function show(path, query, edition) {
    const wish = JSON.stringify([path, query, edition]);
    if (loading || wish === wanted) return;
    [wanted, loading] = [wish, true];
    try {
      const layout = await get(sessionPath(session.id, path), query);
      [changed, library, outdated] = [layout.changes?.length > 0, layout.library, Object.entries(layout.changed_sources ?? {})];
      fill(body,
        changed && changeList(layout, query.version),
        query.version > 1 && !changed && h("p.unchanged", `No sentence differs from version ${query.version - 1}.`),
        report(layout, `turn ${number}`));
      markSelected();
    } catch (error) {
      const again = h("button", { onclick: () => ((wanted = null), draw()) }, "Try again");
      fill(body, notice("bad", "The report could not be loaded", error.message, again));
    }
    loading = false;
    if (!session.signal.aborted) draw();
  }

  function standingNotice(standing, doing, unfinished, busy) {
    const resume = (caps = () => ({})) => !busy &&
      h("button.primary", { onclick: action(() => session.steer("resume", caps())) }, icon("play"), "Resume");
    if (standing === "failed") return notice("bad", "The run failed", doing.error.message, unfinished && resume());
    if (standing === "stopped") {
      return unfinished
        ? notice("plain", "Stopped", "Finished work is kept, and will not be paid for again.", resume())
        : h("p.unchanged", "This question was left unfinished.");
    }
    const payload = standing === "ended" && turn.result.payload;
    if (payload.out_of_budget && turn === transcript.turns.at(-1)) {
      const cap = h("input", { type: "number", min: 0, step: "any", placeholder: "New cap, $", "aria-label": "New cost cap in dollars" });
      return notice("caution", "The run reached its cap", payload.out_of_budget,
        !busy && cap, resume(() => (cap.value ? { max_cost: cap.valueAsNumber } : {})));
    }
    if (payload.status === "partial") return notice("caution", "This report is incomplete", "Some of the research did not finish. The end of the report says which.");
    if (payload.status === "no_evidence" && hasReport(payload) && !payload.report.searched.documents) {
      return notice("plain", "The library is empty", "Add documents, and then ask again.", h("a.button", { href: "#/library" }, "Add documents"));
    }
    return null;
  }

  function toolbar(payload, version, busy, refreshing) {
    const versions = Array.from({ length: payload.version }, (_, index) => payload.version - index);
    const choose = ({ target }) => {
      chosen = Number(target.value) === payload.version ? null : Number(target.value);
      closePanel();
      draw();
    };
    const exporter = ([format, name]) => h("button", {
      onclick: action(async () => {
        await download(sessionPath(session.id, "/export"), { format, run_id: turn.runId, version });
        closeMenu();
      }),
    }, name, h("small", `.${format}`));
    const closeMenu = () => ((menu.open = false), menu.firstChild.focus());
    const menu = h("details.menu",
      {
        onkeydown: ({ key }) => key === "Escape" && closeMenu(),
        onfocusout: ({ relatedTarget }) => relatedTarget && !menu.contains(relatedTarget) && (menu.open = false),
      },
      h("summary.button.quiet", { "data-key": "export" }, icon("download"), "Export"), h(".items", FORMATS.map(exporter)));
    return [
      library && h("span.from", icon("library"), `Library: ${library}`),
      h("span.hint", turn.upToDate
        ? h("span.good", { role: "status" }, icon("check"), "Up to date: no source has changed")
        : payload.version === 1 && payload.report.claims.length > 0 && "Select any sentence to see its source"),
      changed && h("label.tick",
        h("input", { type: "checkbox", checked: !plain, onchange: ({ target }) => ((plain = !target.checked), draw()) }), "Show changes"),
      payload.version > 1 && select(versions.map((n) => [n, `Version ${n}${n === payload.version ? ", latest" : ""}`]), version,
        { "aria-label": "Version", "data-key": "version", onchange: choose }),
      payload.execution_records.length > 0 && h("button.quiet",
        { onclick: refresh, disabled: busy, "data-key": "refresh", title: "Read the sources again, and redo only what they changed" },
        refreshing ? spinner() : icon("refresh"), "Refresh"),
      menu,
    ];
  }

  return Object.assign(element, { draw });
}

addEventListener("click", ({ target }) => {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(target);
});

// A table that is the whole answer. A longer report shows its table as a section.
const isReview = (payload) => Boolean(payload?.table) && payload.execution_records.length === 1;

// A report that a router's step withheld is blank, down to its question.
const hasReport = (payload) => Boolean(payload?.report.question) &&
  (payload.report.claims.length > 0 || ["no_evidence", "partial"].includes(payload.status));

// A reply without a report is shown as text, so Markdown's escapes are taken out of it.
const unescaped = (markdown) => markdown.replace(/\\([!-/:-@[-`{-~])/g, "$1").trim();
