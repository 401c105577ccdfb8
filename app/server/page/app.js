// The entry point: load what the views share, and show the one that the address names.

import { checkView } from "./check.js";
import { fill, h, notice } from "./dom.js";
import { homeView } from "./home.js";
import { libraryView } from "./library.js";
import { closePanel } from "./panel.js";
import { reviewView } from "./review.js";
import { sessionView } from "./session.js";
import { drawSidebar, toggleMenu } from "./sidebar.js";
import { announce, load } from "./state.js";
import { acceptDrops, resumeUploads } from "./uploads.js";

const view = document.getElementById("view");
const VIEWS = { library: libraryView, check: checkView, review: reviewView, s: sessionView };
let leaving = new AbortController();

function show() {
  const [, name, id] = location.hash.split("/");
  leaving.abort();
  leaving = new AbortController();
  closePanel();
  document.body.classList.remove("menu-open");
  document.title = "Sourcebook";
  const build = Object.hasOwn(VIEWS, name) ? VIEWS[name] : homeView;
  fill(view, build(leaving.signal, decodeURIComponent(id ?? "")));
  view.scrollTop = 0;
  announce("sessions");
  if (matchMedia("(hover: hover)").matches) view.querySelector("[data-first]")?.focus({ preventScroll: true });
}

document.getElementById("skip").addEventListener("click", () => view.focus());

addEventListener("keydown", (event) => {
  if (event.key === "Escape" && !document.querySelector("dialog")) {
    closePanel();
    if (document.body.classList.contains("menu-open")) toggleMenu();
  } else if (event.key === "/" && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    view.querySelector(".composer textarea, [data-first]")?.focus();
  }
});

try {
  await load();
  drawSidebar();
  acceptDrops();
  await resumeUploads();
  addEventListener("hashchange", show);
  show();
} catch (error) {
  const again = h("button", { onclick: () => location.reload() }, "Try again");
  fill(view, h(".column.page", notice("bad", "Sourcebook could not start", error.message, again)));
}
