// The box in which a question is asked, with its options.

import { post } from "./api.js";
import { action, fill, growing, h, icon, select, toast } from "./dom.js";
import { libraryPicker } from "./library.js";
import { saved } from "./saved.js";
import { app, loadSessions, savedOptions, sessionLink, watch } from "./state.js";
import { filesRead, uploadNote } from "./uploads.js";

/** `holder` has the `library` to ask. */
export function composer({ signal, placeholder, sessionId, onStop, holder = app }) {
  const fault = h("p.fault", { role: "alert" }), note = h("p.note", { role: "status" });
  const typed = saved(`question ${sessionId ?? ""}`);
  const box = growing({
    placeholder,
    value: typed.get() ?? "",
    "aria-label": "Question",
    "data-first": !sessionId,
    maxlength: app.about.limits.question_chars,
    oninput: () => (typed.set(box.value), update()),
    onkeydown(event) {
      // While Chinese is being typed, Enter picks a character.
      if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
      event.preventDefault();
      send.click();
    },
  });
  const send = h("button.round.primary", { "aria-label": "Ask", title: "Ask (Enter)" }, icon("send"));
  const stop = h("button.round.primary",
    { type: "button", "aria-label": "Stop", title: "Stop. Finished work is kept.", onclick: action(onStop) }, icon("stop"));
  const changed = h("span.tally"), options = h(".options", { hidden: true });
  const toggle = h("button.quiet", {
    type: "button",
    "aria-label": "Options",
    "aria-expanded": "false",
    onclick() {
      options.hidden = !options.hidden;
      toggle.ariaExpanded = String(!options.hidden);
    },
  }, icon("options"), h("span.name", "Options"), changed);
  let busy = false, sending = false;

  function update() {
    send.disabled = busy || sending || !box.value.trim();
    [send.hidden, stop.hidden] = [busy, !busy];
    changed.textContent = Object.keys(app.options).length || "";
  }

  async function onsubmit(event) {
    event.preventDefault();
    sending = true;
    fault.textContent = "";
    update();
    try {
      const { library } = holder;
      await filesRead(library, signal);
      if (signal.aborted) return toast("Your question has not been asked yet. It is kept in its box.", "plain");
      const question = { message: box.value, session_id: sessionId, library, ...app.options };
      const { session_id: id } = await post("runs", question);
      box.value = "";
      box.dispatchEvent(new Event("input"));
      if (!options.hidden) toggle.click();
      if (!signal.aborted) location.hash = sessionLink(id);
      await loadSessions();
    } catch (error) {
      fault.textContent = error.message;
    }
    sending = false;
    update();
  }

  fill(options, fields(update));
  update();
  watch("library", () => fill(note, uploadNote(holder.library)), signal);
  // A browser cannot point at a bad value that is hidden.
  options.addEventListener("invalid", ({ target }) => {
    if (options.hidden) toggle.click();
    fault.textContent = `${target.closest("label").firstChild.textContent}: ${target.validationMessage}`;
  }, { capture: true });
  const element = h("form.composer", { onsubmit }, box, fault, note, options, h(".bar", libraryPicker(signal, holder), toggle, send, stop));
  return Object.assign(element, {
    setState(isBusy, isPaused) {
      busy = isBusy;
      box.placeholder = isPaused ? "Or ask something else" : placeholder;
      update();
    },
  });
}

function fields(onChange) {
  const { defaults, web, model } = app.about;
  const usual = { ...defaults, report_type: defaults.default_report_type, approve: false, web: false };
  // They may have been saved while the server had other abilities.
  if (!web) delete app.options.web;
  if (!model) for (const name of ["max_cost", "effort"]) delete app.options[name];
  const value = (name) => app.options[name] ?? usual[name];
  const set = (name, read) => ({ target }) => {
    const chosen = read(target);
    if (chosen === usual[name] || chosen === "") delete app.options[name];
    else app.options[name] = chosen;
    retries.disabled = !value("reflection_allow_retry");
    savedOptions.set(app.options);
    onChange();
  };
  const choice = (name, choices) => select(choices, value(name), { onchange: set(name, (input) => input.value) });
  const number = (name, limits) => h("input", {
    type: "number", ...limits, value: value(name) ?? "", oninput: set(name, (input) => input.value && input.valueAsNumber),
  });
  const field = (label, control) => h("label.field", h("span", label), control);
  const tick = (name, label, hint, disabled) =>
    h("label.tick", h("input", { type: "checkbox", checked: value(name), disabled, onchange: set(name, (input) => input.checked) }),
      h("span", label, h("small", hint)));
  const retries = number("reflection_max_retries", { min: 0, max: 10, disabled: !value("reflection_allow_retry") });

  return [
    h(".fields",
      field("Report type", choice("report_type", [["auto", "Automatic"], ["short_answer", "Short answer"], ["long_document", "Long report"]])),
      model && field("Effort", choice("effort", [["quick", "Quick"], ["standard", "Standard"], ["thorough", "Thorough"]])),
      field("Execution", choice("worker_execution_mode", [["parallel", "Parallel"], ["sequential", "Sequential"], ["adaptive", "Adaptive"]])),
      field("Most tasks", number("planner_max_tasks", { min: 1, max: 50 })),
      field("Retries", retries),
      field("Cost cap, $", number("max_cost", { min: 0, max: defaults.max_cost, step: "any", placeholder: model ? "None" : "Free", disabled: !model }))),
    h(".ticks",
      tick("approve", "Approve the plan first", "Edit it before anything runs"),
      tick("reflection_allow_retry", "Reflect and retry", "Search again on weak evidence"),
      tick("web", "Search the web", web ? "Queries leave this server" : "No search engine is set up", !web)),
  ];
}
