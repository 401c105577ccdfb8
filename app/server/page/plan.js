// Edit a plan before it runs: reword, add, remove and re-link its tasks.

import { count, dollars, fill, growing, h, icon, iconButton, select, words } from "./dom.js";
import { taskGraph } from "./graph.js";
import { app } from "./state.js";

export function planEditor([{ data }], answer, fault, typed) {
  let tasks = typed.get() ?? structuredClone(data.plan);
  const preview = h(".preview"), list = h("ol.tasks");
  const numberOf = (task) => String(tasks.indexOf(task) + 1);
  const focusOn = (task) => list.querySelector(`[data-key="text ${CSS.escape(task.task_id)}"]`).focus();

  function drawGraph() {
    typed.set(tasks);
    fill(preview, taskGraph(tasks, { onPick: focusOn }));
  }

  function waitsFor(task, other) {
    return task.depends_on.some((id) => id === other.task_id || waitsFor(tasks.find((each) => each.task_id === id), other));
  }

  function change(edit) {
    edit();
    fill(list, tasks.map(row));
    drawGraph();
  }

  function row(task) {
    const number = numberOf(task);
    const reword = ({ target }) => {
      task.description = target.value;
      drawGraph();
    };
    const link = (other) => {
      const linked = task.depends_on.includes(other.task_id), circular = waitsFor(other, task);
      const rest = task.depends_on.filter((id) => id !== other.task_id);
      return h("button.after", {
        type: "button",
        "aria-pressed": String(linked),
        "aria-label": `Task ${number} waits for task ${numberOf(other)}`,
        "data-key": `link ${task.task_id} ${other.task_id}`,
        disabled: circular,
        title: circular ? "That task already waits for this one" : other.description,
        onclick: () => change(() => (task.depends_on = linked ? rest : [...rest, other.task_id])),
      }, numberOf(other));
    };
    const types = [...new Set([...data.task_types, task.task_type])].map((type) => [type, words(type)]);
    return h("li", h("span.number", number),
      h(".words",
        growing({ value: task.description, required: true, placeholder: "What should this task find?", "aria-label": `Task ${number}`, "data-key": `text ${task.task_id}`, oninput: reword }),
        h(".how",
          select(types, task.task_type, { "aria-label": `Type of task ${number}`, "data-key": `type ${task.task_id}`, onchange: ({ target }) => change(() => (task.task_type = target.value)) }),
          tasks.length > 1 && h("span.links", h("small", "Waits for"), tasks.filter((other) => other !== task).map(link))),
        h("small", app.about.task_types[task.task_type])),
      iconButton("trash", `Remove task ${number}`, () => remove(task), { disabled: tasks.length === 1 }));
  }

  function remove(task) {
    change(() => {
      tasks = tasks.filter((other) => other !== task);
      for (const other of tasks) other.depends_on = other.depends_on.filter((id) => id !== task.task_id);
    });
    adder.focus();
  }

  function add() {
    let serial = tasks.length + 1;
    while ([...data.plan, ...tasks].some(({ task_id }) => task_id === `t${serial}`)) serial += 1;
    change(() => tasks.push({ task_id: `t${serial}`, task_type: "hybrid_search", description: "", depends_on: [] }));
    focusOn(tasks.at(-1));
  }

  const adder = h("button.quiet", { type: "button", onclick: add }, icon("plus"), "Add a task");
  const decision = () => (JSON.stringify(tasks) === JSON.stringify(data.plan) ? { action: "accept" } : { action: "edit", plan: tasks });
  // The server names a task by its id, and this form by its number.
  const numbered = (message) => message.replace(/task '([^']+)'/g, (whole, id) => {
    const task = tasks.find(({ task_id }) => task_id === id);
    return task ? `task ${numberOf(task)}` : whole;
  });
  const priced = ({ tokens, cost_usd: cost }) => `about ${count(tokens, "token")}${cost === null ? "" : `, ${dollars(cost)}`}`;
  const efforts = Object.entries(data.estimates ?? {});
  const effort = efforts.some(([, { tokens }]) => tokens !== data.estimate.tokens) &&
    select(efforts.map(([name, estimate]) => [name, `${words(name)}: ${priced(estimate)}`]), data.effort, { "aria-label": "Effort for this plan" });
  change(() => {});
  return h("form.card", { onsubmit: answer(decision, numbered, () => effort && { effort: effort.value }) },
    h("h2.label", "Waiting for your approval"),
    h("p.asked", "Here is the plan. Change anything before it runs."),
    preview, list, fault,
    h(".actions", adder,
      h("small.estimate", data.estimate.tokens > 0 && ["As first planned: ", effort || priced(data.estimate)]),
      h("button.quiet", { type: "button", onclick: answer(() => ({ action: "reject" })) }, "Reject"),
      h("button.primary", "Run the plan")));
}
