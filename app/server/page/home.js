// The first screen: ask a question, and add the documents that answer it.

import { composer } from "./composer.js";
import { count, fill, h } from "./dom.js";
import { documentRow, unreadRow } from "./library.js";
import { app, watch } from "./state.js";
import { dropZone, uploadRows } from "./uploads.js";

const SHOWN = 5;

export function homeView(signal) {
  const heading = h(".shelf-head"), rows = h("ul.files"), zone = dropZone();
  watch("library", () => {
    const { documents, unread, fresh } = app;
    const first = [...documents].sort((a, b) => fresh.has(b.name) - fresh.has(a.name)).slice(0, SHOWN);
    const unreadFiles = new Set(unread.map(({ name }) => name)).size;
    fill(heading, documents.length + unreadFiles > 0 && [
      h("h2", `${count(documents.length, "document")} in this library`),
      h("a", { href: "#/library" }, unreadFiles ? `See all · ${unreadFiles} not fully read` : "See all"),
    ]);
    fill(rows, uploadRows(), unread.slice(0, SHOWN).map((fault) => unreadRow(fault)), first.map((info) => documentRow(info)));
    zone.classList.toggle("large", !documents.length);
  }, signal);
  return h(".column.home",
    h("h1", "Ask your documents"),
    h("p.lead", "Get a researched answer in which ", h("mark", "every sentence opens to its source"), "."),
    composer({ signal, placeholder: "Ask a question, or describe the report you need" }),
    h("section.shelf", heading, rows, zone));
}
