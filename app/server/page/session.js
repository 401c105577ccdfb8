// One session: its questions and reports, kept up to date from the event stream.

import { follow, get, post, sessionPath } from "./api.js";
import { composer } from "./composer.js";
import { action, fill, h, notice, redraw, spinner } from "./dom.js";
import { announce, app, loadSessions } from "./state.js";
import { Transcript } from "./transcript.js";
import { turnView } from "./turn.js";

export function sessionView(signal, id) {
  const transcript = new Transcript(), views = [];
  const turns = h(".turns", h("p.waiting", spinner(), "Opening…")), tail = h(".tail"), link = h(".link", { role: "status" });
  const session = {
    id,
    signal,
    transcript,
    library: app.library,
    steer: (verb, body = {}) => post(sessionPath(id, `/${verb}`), body, { background: true }),
  };
  const box = composer({ signal, sessionId: id, holder: session, placeholder: "Ask a follow-up", onStop: () => session.steer("cancel") });
  const page = h(".column.session", turns, tail, h(".dock", link, box));
  let frame = null, drawn = false;

  function draw() {
    frame = null;
    const { status } = transcript;
    if (!status || signal.aborted) return;
    if (status.state === "deleted") return void (location.hash = "#/");
    if (!drawn) fill(turns);
    const added = transcript.turns.slice(views.length).map((turn, at) => turnView(session, turn, views.length + at));
    views.push(...added);
    turns.append(...added);
    for (const view of views) view.draw();
    redraw(tail, status, () => unbegun(session, status));
    box.setState(status.state !== "idle", Boolean(transcript.current?.pause));
    if (added.length && views.length > 1) drawn ? added.at(-1).scrollIntoView({ behavior: "smooth" }) : holdInView(added.at(-1), turns);
    document.title = `${(transcript.turns[0]?.query ?? status.query ?? "Session").slice(0, 60)} · Sourcebook`;
    drawn = true;
  }

  function onEvent(event) {
    transcript.apply(event);
    frame ??= setTimeout(draw, 30);
    if (event.type !== "status") return;
    fill(link);
    loadSessions().catch(console.warn); // a lost server is told below
  }

  const onLost = (reason) => fill(link, h("p", spinner(), reason || "The connection is lost. Reconnecting…"));

  get(sessionPath(id))
    .then(({ runs: [latest] }) => {
      if (signal.aborted) return;
      signal.addEventListener("abort", follow(id, onEvent, onLost));
      session.library = latest?.library ?? session.library;
      announce("library");
    })
    .catch((error) => {
      const home = h("a.button", { href: "#/" }, "Ask a new question");
      fill(page, error.status === 404
        ? notice("plain", "This session does not exist", "It may have been deleted, or it belongs to another home folder.", home)
        : notice("bad", "The session could not be opened", error.message, h("button", { onclick: () => location.reload() }, "Try again")));
    });
  return page;
}

/** The reports above a turn load after it, and would push it out of sight. */
function holdInView(turn, turns) {
  const growth = new ResizeObserver(() => turn.scrollIntoView());
  growth.observe(turns);
  for (const type of ["wheel", "pointerdown", "keydown"]) addEventListener(type, () => growth.disconnect(), { once: true });
  setTimeout(() => growth.disconnect(), 3000);
}

/** A question that is still in the queue, and any request that failed before its first event. */
function unbegun(session, { query, state, error }) {
  const start = h("button.primary", { onclick: action(() => session.steer("resume")) }, "Resume");
  return [
    query && h("section.turn", h("h1.question", { dir: "auto" }, query),
      state === "idle"
        ? notice("plain", "Stopped before it began", "The question is kept.", start)
        : h("p.waiting", spinner(), "Queued. It begins when another run ends.")),
    error && notice("bad", "That could not begin", error),
  ];
}
