// What all views share: the server's abilities, the chosen library and the history.

import { get } from "./api.js";

export const app = {
  about: null,
  libraries: [],
  library: null,
  documents: [],
  unread: [],
  uploads: [], // {name, library, state: waiting | indexing | failed, reason}
  fresh: new Set(), // the names that this visit uploaded
  sessions: [],
  options: {}, // those that differ from the server's defaults
};

const changes = new EventTarget();

export const announce = (topic) => changes.dispatchEvent(new Event(topic));

/** Draw now, and again whenever the topic changes, until the signal aborts. */
export function watch(topic, draw, signal) {
  changes.addEventListener(topic, draw, { signal });
  draw();
}

export async function load() {
  app.about = await get("about");
  const { libraries, default: usual } = await get("libraries");
  const last = localStorage.getItem("library");
  app.libraries = libraries;
  await Promise.all([chooseLibrary(libraries.includes(last) ? last : usual), loadSessions()]);
}

export async function chooseLibrary(name) {
  app.library = name;
  localStorage.setItem("library", name);
  await loadDocuments();
}

export async function loadDocuments() {
  const { library } = app;
  app.libraries = (await get("libraries")).libraries;
  const listed = app.libraries.includes(library) ? await get("documents", { library }) : { documents: [], unread: [] };
  if (library !== app.library) return;
  Object.assign(app, listed);
  announce("library");
}

export async function loadSessions() {
  app.sessions = (await get("sessions")).sessions;
  announce("sessions");
}

export const sessionLink = (id) => `#/s/${encodeURIComponent(id)}`;
