// The tasks as a graph, from the question on the left to the report on the right.

import { h, svg, words } from "./dom.js";
import { statusMark, statusOf, taskSummary } from "./task.js";

const MARGIN = 7, GAP = 5; // in hundredths of the width
const NARROWEST_COLUMN = 215;

export function taskGraph(tasks, { onPick, keyOf, live }) {
  const places = place(tasks);
  const [columns, rows] = ["column", "row"].map((axis) => Math.max(...[...places.values()].map((at) => at[axis])) + 1);
  const pitch = columns === 1 ? 62 : 78; // a narrow task gets two lines
  const margin = columns === 1 ? 2 * MARGIN : columns > 3 ? MARGIN / 2 : MARGIN;
  const gap = (GAP * 2) / Math.max(columns, 2), width = (100 - 2 * margin - gap * (columns - 1)) / columns, middle = (rows * pitch) / 2;
  const box = (id) => {
    const { column, row } = places.get(id), left = margin + column * (width + gap);
    return { left, right: left + width, y: (row + 0.5) * pitch };
  };
  // An edge keeps to its own row, and turns in the last gap before its end.
  const edge = (x, y, toX, toY, room, done) => svg("path", {
    class: done ? "done" : "",
    d: `M${x} ${y}H${toX - room}C${toX - room / 2} ${y} ${toX - room / 2} ${toY} ${toX} ${toY}`,
  });
  const isDone = (id) => tasks.find((task) => task.task_id === id).status === "completed";
  const awaited = new Set(tasks.flatMap((task) => task.depends_on));
  const edges = tasks.flatMap(({ task_id: id, depends_on, status }) => {
    const { left, right, y } = box(id);
    return [
      ...depends_on.map((other) => edge(box(other).right, box(other).y, left, y, gap, isDone(other))),
      ...(depends_on.length ? [] : [edge(0, middle, left, y, margin, status && status !== "not_started")]),
      ...(awaited.has(id) ? [] : [edge(right, y, 100, middle, margin, isDone(id))]),
    ];
  });
  const nodes = tasks.map((task, index) =>
    h("button.node", {
      type: "button",
      "data-key": keyOf?.(task),
      "data-status": task.status && statusOf(task, live),
      title: task.description,
      style: { left: `${box(task.task_id).left}%`, width: `${width}%`, top: `${box(task.task_id).y}px` },
      onclick: () => onPick(task),
    },
    task.status ? statusMark(task, live) : h("span.number", String(index + 1)),
    h(".words", h("strong", { dir: "auto" }, task.description || "New task"), h("small", task.status ? taskSummary(task, live) : words(task.task_type)))));

  return h(".graph", h(".canvas",
    { "data-columns": columns, style: { height: `${rows * pitch}px`, "min-width": `${columns * NARROWEST_COLUMN}px`, "--pitch": `${pitch}px` } },
    svg("svg", { viewBox: `0 0 100 ${rows * pitch}`, preserveAspectRatio: "none", "aria-hidden": "true" }, ...edges),
    h("i.end", { title: "The question" }), nodes, h("i.end.last", { title: "The report" })));
}

/** A task stands right of all that it waits for, on the row of one of them if that row is free. */
function place(tasks) {
  const byId = new Map(tasks.map((task) => [task.task_id, task])), places = new Map(), lastInRow = [];
  function visit(id) {
    if (places.has(id)) return places.get(id);
    const before = byId.get(id).depends_on;
    const column = Math.max(-1, ...before.map((other) => visit(other).column)) + 1;
    const free = lastInRow.flatMap((last, row) => (before.includes(last) ? [row] : []));
    const row = free[Math.floor((free.length - 1) / 2)] ?? lastInRow.length;
    lastInRow[row] = id;
    return places.set(id, { column, row }).get(id);
  }
  for (const id of byId.keys()) visit(id);
  return places;
}
