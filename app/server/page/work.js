// The work behind an answer: its phases, and its tasks as a graph, a timeline and a log.

import { count, dollars, duration, h, icon, redraw, spinner, words } from "./dom.js";
import { taskGraph } from "./graph.js";
import { isShowing, markSelected, openPanel } from "./panel.js";
import { cellsRead, statusOf, taskDetails } from "./task.js";
import { PHASES } from "./transcript.js";

const TABS = ["Tasks", "Timeline", "Log"];
const SLOW_SECONDS = 10;
const HEADLINES = { queued: "Queued", paused: "Waiting for you", stopped: "Stopped", failed: "Failed" };

export function workView(scope) {
  const summary = h("summary", { onclick: () => (touched = true) }), tabs = h(".tabs"), sheet = h(".sheet-of-work");
  const element = h("details.work", summary, tabs, sheet);
  const keyOf = (task) => `${scope} task ${task.task_id}`;
  let tab = null, touched = false, inspected = null;

  function draw(work, standing, payload) {
    const tasks = [...work.tasks.values()], live = standing === "running";
    const inspect = (task) => {
      inspected = [work.tasks.get(task.task_id), live];
      openPanel(keyOf(task), "Task", taskDetails(inspected[0], work.tasks, live));
    };
    // Handlers outlive a drawing, so they go through the newest one.
    element.inspect = inspect;
    const picking = { onPick: (task) => element.inspect(task), keyOf, live };
    const offered = tasks.length ? TABS : ["Log"], shown = offered.includes(tab) ? tab : offered[0];

    element.hidden = standing === "ended" && !tasks.length;
    if (!touched && live && tasks.length > 1) element.open = true;
    redraw(summary, [standing, work.phase, work.progress, payload?.metrics, tasks.map(({ status }) => status), work.sections.size], () =>
      headline(work, tasks, standing, payload));
    element.redrawAll = () => draw(work, standing, payload);
    redraw(tabs, [offered, shown], () => offered.map((name) =>
      h("button", { "aria-pressed": String(name === shown), "data-key": name, onclick: () => ((tab = name), element.redrawAll()) }, name)));
    const state = shown === "Log" ? work.log.length : [tasks.map(({ evidence, ...rest }) => rest), work.drafts];
    redraw(sheet, [shown, live, state, work.started], () =>
      shown === "Tasks" ? taskGraph(tasks, picking) : shown === "Timeline" ? timeline(work, tasks, picking) : log(work));

    const open = tasks.find((task) => isShowing(keyOf(task)));
    if (open && (open !== inspected[0] || live !== inspected[1])) inspect(open);
    markSelected();
  }

  return Object.assign(element, { draw });
}

function headline(work, tasks, standing, payload) {
  if (standing === "ended" && payload.status === "cancelled") {
    return [icon("close"), h("strong", "Plan rejected"), h("span.facts", "Nothing was searched"), icon("down")];
  }
  if (standing === "ended") {
    const { total_latency, evidence_count, input_tokens, output_tokens, cost_usd, model_calls } = payload.metrics;
    const spent = model_calls ? [count(input_tokens + output_tokens, "token"), cost_usd === null ? "cost unknown" : dollars(cost_usd)] : [];
    const done = tasks.length === 1 && cellsRead(tasks[0]);
    const facts = [...(done ? [done] : [count(tasks.length, "task"), count(evidence_count, "passage")]), duration(total_latency), ...spent];
    return [icon("check"), h("strong", payload.cached ? "Saved answer" : done ? "Reviewed" : "Researched"), h("span.facts", facts.join(" · ")), icon("down")];
  }
  return [
    standing === "running" || standing === "queued" ? spinner() : icon(standing === "failed" ? "alert" : "pause"),
    h("strong", { role: "status" }, HEADLINES[standing] ?? doing(work, tasks)),
    standing === "running" && stopwatch(),
    h("ol.phases", PHASES.map((name, phase) =>
      h("li", { class: phase < work.phase && "past", "aria-current": phase === work.phase && "step" }, h("span", name)))),
    icon("down"),
  ];
}

/** How long the present step has taken, once that is long enough to wonder about. */
function stopwatch() {
  const element = h("small"), began = Date.now();
  const timer = setInterval(() => {
    const seconds = (Date.now() - began) / 1000;
    if (!element.isConnected) clearInterval(timer);
    else if (seconds >= SLOW_SECONDS) element.textContent = `for ${duration(seconds).replace(/\.\d/, "")}`;
  }, 1000);
  return element;
}

function doing({ progress, phase, outline, sections }, tasks) {
  if (progress) return `${words(progress.stage)} ${progress.done} of ${progress.total}`;
  const ended = tasks.filter(({ status }) => !["not_started", "in_progress"].includes(status)).length;
  const share = (done, all) => (all > 1 ? `, ${done} of ${all} done` : "");
  return [
    "Reading the question",
    "Planning",
    `Researching${share(ended, tasks.length)}`,
    `Writing${share(sections.size, outline?.sections.length)}`,
    "Checking",
  ][phase];
}

function timeline(work, tasks, { onPick, keyOf, live }) {
  const time = (stamp) => (stamp ? Date.parse(stamp) : null);
  const rows = tasks.map((task) => ({
    task, name: task.description, status: statusOf(task, live), start: time(task.metadata?.started_at), end: time(task.metadata?.completed_at),
  }));
  // A refresh carries over tasks that ran for an earlier version, perhaps months ago.
  if (rows.some(({ start }) => start >= work.started) || work.outline) {
    for (const row of rows) if (row.start && row.start < work.started) Object.assign(row, { start: null, note: "kept" });
  }
  for (const { section_id: id, title } of work.outline?.sections ?? []) {
    const end = work.sections.get(id)?.at;
    rows.push({ name: title ? `Write: ${title}` : "Write the answer", status: end ? "written" : live ? "in_progress" : "stopped", start: work.outline.at, end });
  }
  const bars = rows.map(() => h("i")), times = rows.map(() => h("small")), axis = h("small");
  const element = h(".timeline",
    rows.map(({ task, name, status }, at) =>
      h(task ? "button.lane" : ".lane", { "data-status": status, "data-key": task && keyOf(task), title: name, onclick: task ? () => onPick(task) : null },
        h("span.name", name), h("span.track", bars[at]), times[at])),
    h(".lane.axis", h("span"), h("span.track", h("small", "0"), axis), h("span")));

  const drawnAt = Date.now(), latest = work.latest ?? work.started; // by the server's clock, which may not be ours
  (function stretch() {
    const now = latest + (live ? Date.now() - drawnAt : 0), begun = rows.filter(({ start }) => start);
    const first = Math.min(...begun.map(({ start }) => start));
    const whole = Math.max(1, ...begun.map(({ end }) => (end ?? now) - first));
    rows.forEach(({ start, end, note }, at) => {
      const length = Math.max(0, (end ?? now) - start);
      bars[at].hidden = !start;
      if (start) Object.assign(bars[at].style, { left: `${(100 * (start - first)) / whole}%`, width: `${(100 * length) / whole}%` });
      times[at].textContent = start ? duration(length / 1000) : (note ?? "");
    });
    axis.textContent = begun.length ? duration(whole / 1000) : "";
    if (live) setTimeout(() => element.isConnected && stretch(), 200);
  })();
  return element;
}

const log = ({ log: lines, started }) =>
  h("ol.log", { tabindex: 0, "aria-label": "Log" }, lines.length
    ? lines.map(({ at, text }) => h("li", h("small", duration((at - started) / 1000)), h("span", { dir: "auto" }, text)))
    : h("li", h("small"), "Nothing yet."));
