// What all views share: the server's abilities, the chosen library and the history.

import { get } from "./api.js";
import { saved } from "./saved.js";

export const savedOptions = saved("options", localStorage);

export const app = {
  about: null,
  libraries: [],
  library: null,
  documents: [],
  unread: [],
  uploads: [], // {id, name, file, library, choice, state: waiting | indexing | conflict | noted, reason, existing}
  fresh: new Set(), // the names that this visit uploaded
  sessions: [],
  options: savedOptions.get() ?? {}, // those that differ from the server's defaults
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
  await Promise.all([chooseLibrary(libraries.includes(last) ? last : usual), loadSessions()]);
}

export async function chooseLibrary(name) {
  app.library = name;
  localStorage.setItem("library", name);
  await loadDocuments();
}

export async function loadDocuments() {
  const { library } = app;
  const { libraries, default: usual } = await get("libraries");
  app.libraries = libraries;
  if (library === app.library && !libraries.includes(library)) return chooseLibrary(usual); // it was deleted or renamed
  const listed = await get("documents", { library });
  if (library !== app.library) return;
  Object.assign(app, listed);
  announce("library");
}

export async function loadSessions() {
  app.sessions = (await get("sessions")).sessions;
  announce("sessions");
}

export const sessionLink = (id) => `#/s/${encodeURIComponent(id)}`;
