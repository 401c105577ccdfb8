// The panel beside the page, which shows one sentence's sources or one task.

import { fill, h, iconButton } from "./dom.js";

const panel = document.getElementById("panel");
let shown = null; // the `data-key` of what it is about

export const isShowing = (key) => shown === key;

export function openPanel(key, title, content, tools = []) {
  const again = shown === key, { scrollTop } = panel;
  shown = key;
  fill(panel, h("header", h("h2", title), tools, iconButton("close", "Close", closePanel, { "data-key": "close" })), h(".body", content));
  panel.hidden = false;
  panel.scrollTop = again ? scrollTop : 0;
  markSelected();
  return panel;
}

export function closePanel() {
  const opener = panel.contains(document.activeElement) && document.querySelector(".selected");
  shown = null;
  panel.hidden = true;
  panel.replaceChildren();
  markSelected();
  if (opener) opener.focus({ preventScroll: true });
}

/** Call this after drawing anything that may be selected. */
export function markSelected() {
  for (const element of document.querySelectorAll(".selected")) element.classList.remove("selected");
  if (shown === null) return;
  for (const element of document.querySelectorAll(`[data-key="${CSS.escape(shown)}"]`)) element.classList.add("selected");
}
