// Builds elements. Strings only ever become text nodes, and the server's policy forbids any other way.

const present = (child) => child !== null && child !== undefined && child !== false && child !== "";

/** h("button.primary", {onclick}, "Text"). The attributes may be left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  element.append(...children.flat(Infinity).filter(present));
  for (const [name, value] of Object.entries(attributes)) {
    // Not `element.onkeydown = …`, where a handler that happens to return false would swallow the key.
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") for (const pair of Object.entries(value)) element.style.setProperty(...pair);
    else if (name === "value" || name === "checked") element[name] = value;
    else if (present(value) || (name === "alt" && value === "")) element.setAttribute(name, value === true ? "" : value);
  }
  element.classList.add(...classes);
  return element;
}

export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const pair of Object.entries(attributes)) element.setAttribute(...pair);
  element.append(...children);
  return element;
}

/** Replace the children. The focus stays on the element with the same `data-key`. */
export function fill(element, ...children) {
  const key = element.contains(document.activeElement) && document.activeElement.dataset.key;
  element.replaceChildren(...children.flat(Infinity).filter(present));
  if (key) element.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
  return element;
}

const drawnFor = new WeakMap();

/** Fill an element again only if `state` has changed, so that typing and selections survive. */
export function redraw(element, state, build) {
  const key = JSON.stringify(state);
  if (drawnFor.get(element) === key) return;
  drawnFor.set(element, key);
  fill(element, build());
}

const ICONS = {
  alert: "M12 4 2.5 20h19zM12 10v4.5M12 17.3v.2",
  check: "m5 12.5 4.5 4.5L19 7.5",
  close: "M6 6l12 12M18 6 6 18",
  down: "m6 9 6 6 6-6",
  download: "M12 4v11m-4.5-4.5L12 15l4.5-4.5M5 19.5h14",
  draft: "M6 3.5h8l4 4v13H6zM9 14l2 2 4-4.5",
  file: "M6 3.5h8l4 4v13H6zM13.5 3.5V8H18",
  folder: "M3.5 6.5h6l2 2.5h9v10h-17z",
  library: "M5 4.5v15M9.5 4.5v15M13.5 5.5l5 14",
  menu: "M4 7h16M4 12h16M4 17h16",
  moon: "M19.5 14.5a8 8 0 0 1-10-10 8 8 0 1 0 10 10z",
  options: "M4 8h9m4 0h3M4 16h3m4 0h9M15 5.5v5M9 13.5v5",
  pause: "M9 7v10M15 7v10",
  play: "M8 5.5v13l10-6.5z",
  plus: "M12 5v14M5 12h14",
  question: "M9 9.2a3 3 0 1 1 4.4 2.7c-.9.5-1.4 1.1-1.4 2.1M12 17.3v.2M12 2.5a9.5 9.5 0 1 0 .01 0",
  refresh: "M19.5 12a7.5 7.5 0 1 1-2.4-5.5L19.5 9M19.5 4.5V9H15",
  send: "M12 19V5.5M6 11l6-6 6 6",
  stop: "M7.5 7.5h9v9h-9z",
  table: "M4 5h16v14H4zM4 10h16M4 14.5h16M10 5v14",
  trash: "M4.5 7h15M9.5 7V4.5h5V7M6.5 7l1 12.5h9l1-12.5",
  up: "m6 15 6-6 6 6",
  upload: "M12 15.5V4.5M7.5 9 12 4.5 16.5 9M5 15v4.5h14V15",
};

export const icon = (name) =>
  svg("svg", { class: "icon", "data-icon": name, viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: ICONS[name] }));

export const iconButton = (name, label, onclick, more = {}) =>
  h("button.bare", { type: "button", "aria-label": label, title: label, onclick, ...more }, icon(name));

export const spinner = () => h("span.spinner", { "aria-hidden": "true" });

export const select = (choices, value, attributes) =>
  h("select", { ...attributes, value }, choices.map(([key, text]) => h("option", { value: key }, text)));

/** A message in which `this` is set as code. */
export const prose = (text = "") => text.split("`").map((part, at) => (at % 2 ? h("code", part) : part));

/** A boxed message. `tone` is plain, caution or bad. */
export const notice = (tone, title, text, ...actions) =>
  h(`.notice.${tone}`, { role: tone === "bad" && "alert" },
    tone !== "plain" && icon("alert"),
    h(".words", h("strong", title), text && h("p", prose(text))),
    actions.some(present) && h(".actions", actions));

export function toast(message, tone = "bad") {
  const element = h(`.toast.${tone}`, h("span", prose(message)), iconButton("close", "Dismiss", () => element.remove()));
  document.getElementById("toasts").append(element);
  setTimeout(() => element.remove(), tone === "bad" ? 12000 : 4000);
}

/** A handler that keeps its button disabled while it works, and tells its fault. */
export const action = (work) => async (event) => {
  const button = event.currentTarget, hadFocus = button === document.activeElement;
  button.disabled = true;
  try {
    await work(event);
  } catch (error) {
    toast(error.message);
  } finally {
    button.disabled = false;
    if (hadFocus && document.activeElement === document.body) button.focus({ preventScroll: true });
  }
};

/** A modal form. `submit` may throw, and the dialog then shows why and stays open. */
export function dialog({ title, text, field, verb, danger, required, submit }) {
  const fault = h("p.fault", { role: "alert" });
  const onsubmit = async (event) => {
    event.preventDefault();
    try {
      await submit(field?.value);
      required = false;
      element.close();
    } catch (error) {
      fault.textContent = error.message;
    }
  };
  const element = h("dialog",
    // A browser lets a page refuse Escape only once, so a required dialog opens again.
    { "aria-label": title, onclose: () => (required ? element.showModal() : element.remove()) },
    h("form", { onsubmit }, h("h2", title), h("p", text), field, fault,
      h(".actions",
        !required && h("button", { type: "button", onclick: () => element.close() }, "Cancel"),
        h(danger ? "button.danger" : "button.primary", verb))));
  document.body.append(element);
  element.showModal();
}

/** Opens the system's file chooser. `attributes` may hold `multiple` or `webkitdirectory`. */
export function chooseFiles(attributes, onChosen) {
  const input = h("input", { type: "file", ...attributes, onchange: () => onChosen([...input.files]) });
  input.click();
}

/** Content that may scroll, which a keyboard must be able to reach. */
export const scrolling = (selector, label, ...children) => h(selector, { tabindex: 0, role: "group", "aria-label": label }, children);

/** A text box that grows with its text. */
export function growing(attributes) {
  const box = h("textarea", { rows: 1, dir: "auto", ...attributes });
  const fit = () => {
    box.style.height = "auto";
    box.style.height = `${box.scrollHeight + box.offsetHeight - box.clientHeight}px`;
  };
  if (!CSS.supports("field-sizing", "content")) {
    box.addEventListener("input", fit);
    requestAnimationFrame(fit);
  }
  return box;
}

export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
export const words = (name) => name.replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase());
export const dollars = (usd) => `$${usd.toFixed(usd && usd < 0.1 ? 4 : 2)}`;

export function duration(seconds) {
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 60) return `${seconds.toFixed(1)} s`;
  return `${Math.floor(seconds / 60)} min ${Math.floor(seconds % 60)} s`;
}
