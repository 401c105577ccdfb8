// One task: its status in a word, and all that it did.

import { count, dollars, duration, h, icon, spinner, words } from "./dom.js";
import { passage } from "./source.js";
import { app } from "./state.js";

const STATUSES = {
  not_started: ["Waiting"],
  in_progress: ["Running"],
  stopped: ["Stopped", "pause"],
  completed: ["Done", "check"],
  failed: ["Failed", "close"],
  cancelled: ["Not run", "close"],
  blocked: ["Waiting for approval", "pause"],
};

export const statusOf = ({ status }, live) => (status === "in_progress" && !live ? "stopped" : status);

export function statusMark(task, live) {
  const status = statusOf(task, live), [label, name] = STATUSES[status];
  return h("span.status", { class: status, role: "img", "aria-label": label }, status === "in_progress" ? spinner() : name && icon(name));
}

export const cellsRead = ({ task_type, inputs }) => task_type === "review" && inputs?.cells_read >= 0 && `${count(inputs.cells_read, "cell")} worked out`;

export function taskSummary(task, live) {
  const status = statusOf(task, live), { metadata } = task;
  return status === "completed" && metadata
    ? `${cellsRead(task) || count(metadata.evidence_count, "passage")} · ${duration(metadata.latency_seconds)}`
    : `${task.retry_in ? "Trying again" : STATUSES[status][0]} · ${words(task.task_type)}`;
}

export function taskDetails(task, tasks, live) {
  const { metadata, reflection, evidence = [], tool_calls: calls = [] } = task, status = statusOf(task, live);
  const part = (title, ...content) => h("section", h("h3.label", title), content);
  const figure = (name, value) => h("div", h("dt", name), h("dd", value));
  return h(".task",
    h("p.badges", h("span.badge", { class: status }, STATUSES[status][0]), h("span.badge.neutral", words(task.task_type))),
    h("p.statement", { dir: "auto" }, task.description),
    h("p.reason", app.about.task_types[task.task_type]),
    task.error && h("p.fault", task.error),
    metadata?.completed_at && h("dl.figures",
      figure("Time", duration(metadata.latency_seconds)),
      figure("Attempts", String(metadata.attempts)),
      figure("Tokens", metadata.tokens.toLocaleString("en")),
      figure("Cost", metadata.cost_usd === null ? "Unknown" : dollars(metadata.cost_usd))),
    task.depends_on.length > 0 && part("Waits for", h("ul", task.depends_on.map((id) => h("li", tasks.get(id).description)))),
    reflection && part("Reflection",
      h("p.confidence", h("span.gauge", { class: reflection.confidence < 0.5 && "low", style: { "--share": reflection.confidence } }),
        `${Math.round(reflection.confidence * 100)}% confident`),
      h("p", reflection.reasoning),
      reflection.queries.length > 1 && h("ol", reflection.queries.map((query) => h("li", query)))),
    calls.length > 0 && part("Tool calls", calls.map(({ tool, arguments: given, result }) =>
      h(".call", h("code", tool),
        h("dl", Object.entries(given).map(([name, value]) => [h("dt", name), h("dd", typeof value === "string" ? value : JSON.stringify(value))]),
          result && [h("dt", "result"), h("dd", result)])))),
    evidence.length > 0 && part(
      evidence.length < metadata?.evidence_count ? `Evidence: the first ${evidence.length} of ${metadata.evidence_count}` : "Evidence",
      evidence.map((item, index) =>
        h("details.evidence", { open: index === 0 },
          h("summary", h("strong", item.headings.at(-1) || item.title || item.name), h("small", item.name, item.page && ` · p. ${item.page_label ?? item.page}`)),
          h(".passage", passage([[item.text, false]]))))));
}
