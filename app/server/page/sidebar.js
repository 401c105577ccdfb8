// Navigation, and the history of sessions.

import { request, sessionPath, signOut } from "./api.js";
import { action, dialog, fill, h, icon, iconButton, redraw, toast } from "./dom.js";
import { app, loadSessions, sessionLink, watch } from "./state.js";

const MARKS = {
  queued: ["busy", "Queued"],
  running: ["busy", "Running"],
  needs_clarification: ["caution", "Waiting for you"],
  awaiting_approval: ["caution", "Waiting for you"],
  interrupted: ["idle", "Stopped"],
  failed: ["bad", "Failed"],
};
const MILLISECONDS_BETWEEN_LOOKS = 4000;

export function toggleMenu() {
  const open = document.body.classList.toggle("menu-open");
  document.querySelector(open ? ".places a" : "#menu").focus();
}

export function drawSidebar() {
  const places = h(".places"), history = h(".history");
  const brand = () => h("a.brand", { href: "#/" }, h("img", { src: "page/icon.svg", alt: "" }), "Sourcebook");
  fill(document.getElementById("topbar"), iconButton("menu", "Menu", toggleMenu, { id: "menu" }), brand(), h(".scrim", { onclick: toggleMenu }));
  fill(document.getElementById("sidebar"), brand(), places, history,
    h("footer",
      h("span.mode", { title: app.about.model ? "This model plans and writes" : "No language model: reports quote your documents" },
        app.about.model ?? "Quote mode"),
      h("a", { href: "docs" }, "API"),
      app.about.token && h("button.quiet", { onclick: action(signOut) }, "Sign out"),
      iconButton("moon", "Switch between light and dark", switchTheme)));

  const draw = () => {
    fill(places,
      link("#/", icon("plus"), "New question"),
      link("#/review", icon("table"), "Review table"),
      link("#/library", icon("library"), "Library", h("span.tally", String(app.documents.length))),
      link("#/check", icon("draft"), "Check a draft"));
    redraw(history, [app.sessions, location.hash], () =>
      app.sessions.length ? byDay() : [h("h2", "History"), h("p", "Your questions will be kept here.")]);
  };
  watch("sessions", draw);
  watch("library", draw);
  setInterval(() => {
    // An open session says so itself when the server is gone.
    if (app.sessions.some(({ status }) => MARKS[status]?.[0] === "busy")) loadSessions().catch(console.warn);
  }, MILLISECONDS_BETWEEN_LOOKS);
}

function link(href, ...content) {
  const onclick = () => document.body.classList.remove("menu-open");
  return h("a", { href, onclick, "data-key": href, "aria-current": (location.hash || "#/") === href && "page" }, content);
}

function byDay() {
  const days = Map.groupBy(app.sessions, ({ updated_at }) =>
    new Date(updated_at).toDateString() === new Date().toDateString() ? "Today" : "Earlier");
  return ["Today", "Earlier"].filter((day) => days.has(day)).map((day) => [h("h2", day), h("ul", days.get(day).map(entry))]);
}

function entry({ session_id: id, title, status }) {
  const [tone, label] = MARKS[status] ?? [];
  return h("li",
    link(sessionLink(id), h("span.title", { title, dir: "auto" }, title),
      tone && h(`span.dot.${tone}`, { role: "img", "aria-label": label, title: label })),
    iconButton("trash", "Delete this session", () => confirmDeletion(id, title)));
}

function confirmDeletion(id, title) {
  dialog({
    title: "Delete this session?",
    text: `“${title.slice(0, 160)}” and all of its reports will be erased. Your documents stay.`,
    verb: "Delete",
    danger: true,
    async submit() {
      await request("DELETE", sessionPath(id));
      if (location.hash === sessionLink(id)) location.hash = "#/";
      await loadSessions();
      toast("The session is deleted.", "plain");
    },
  });
}

function switchTheme() {
  const root = document.documentElement, system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  root.dataset.theme = next === system ? "" : next;
  localStorage.setItem("theme", root.dataset.theme);
}
