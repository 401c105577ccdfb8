// What a run waits for: an answer to its question, or a decision on its plan or on a tool call.

import { h } from "./dom.js";
import { planEditor } from "./plan.js";
import { saved } from "./saved.js";

export function pauseForm({ pending, run_id }, send) {
  const typed = saved(`pause ${run_id} ${pending[0].id}`);
  const fault = h("p.fault", { role: "alert" }, pending[0].data.error);
  // `read` may throw too, and a refused answer leaves the form as it was typed.
  const answer = (read, reword = String, settings = () => ({})) => async (event) => {
    event.preventDefault();
    fault.textContent = "";
    try {
      await send({ answer: read(), ...settings() });
      typed.set(null);
    } catch (error) {
      fault.textContent = reword(error.message);
    }
  };
  const build = { clarification, plan: planEditor, tool: toolCalls }[pending[0].kind];
  return build(pending, answer, fault, typed);
}

function clarification([{ data }], answer, fault, typed) {
  const input = h("input", {
    "aria-label": "Your answer",
    required: true,
    dir: "auto",
    value: typed.get() ?? "",
    oninput: () => typed.set(input.value),
    placeholder: data.choices.length ? "Or answer in your own words" : "Your answer",
  });
  // Never while something else is being typed, nor where it would bring up a keyboard.
  if (!document.activeElement.value && matchMedia("(hover: hover)").matches) queueMicrotask(() => input.focus({ preventScroll: true }));
  return h("form.card", { onsubmit: answer(() => input.value) },
    h("h2.label", "Before I start"),
    data.questions.map((question) => h("p.asked", { dir: "auto" }, question)),
    h(".choices", data.choices.map((choice) => h("button", { type: "button", onclick: answer(() => choice) }, choice))),
    h(".reply-row", input, h("button.primary", "Answer"),
      h("button.quiet", { type: "button", title: "Go on under stated assumptions", onclick: answer(() => "") }, "Skip")),
    fault);
}

function toolCalls(pending, answer, fault, typed) {
  const calls = pending.map(({ id, data }) => {
    const given = JSON.stringify(data.arguments, null, 2);
    const box = h("textarea.code", {
      value: typed.get()?.[id] ?? given,
      oninput: () => typed.set({ ...typed.get(), [id]: box.value }),
      "aria-label": `Arguments of ${data.tool}`,
      spellcheck: "false",
    });
    const allowed = h("input", { type: "checkbox", checked: true, hidden: pending.length === 1 });
    const decision = () => {
      if (!allowed.checked) return [id, { action: "reject" }];
      return [id, box.value === given ? { action: "accept" } : { action: "edit", arguments: JSON.parse(box.value) }];
    };
    const view = h(".call", h("label.tick", allowed, h("code", data.tool), data.server && h("small", `on ${data.server}`)), box);
    return { decision, view };
  });
  return h("form.card", { onsubmit: answer(() => Object.fromEntries(calls.map(({ decision }) => decision()))) },
    h("h2.label", "Waiting for your approval"),
    h("p.asked", pending.length > 1 ? "These tool calls may change something." : "This tool call may change something."),
    calls.map(({ view }) => view), fault,
    h(".actions", h("button.quiet", { type: "button", onclick: answer(() => ({ action: "reject" })) }, "Refuse"), h("button.primary", "Allow")));
}
