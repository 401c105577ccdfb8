// The documents of a library: see, add and remove them.

import { request } from "./api.js";
import { count, dialog, fill, h, icon, iconButton, redraw, select, toast } from "./dom.js";
import { app, chooseLibrary, loadDocuments, watch } from "./state.js";
import { dropZone, uploadRows } from "./uploads.js";

const SHOWN = 300;
const WORTH_A_FILTER = 8;

export function libraryPicker(signal) {
  const picker = h("label.picker");
  watch("library", () => redraw(picker, [app.libraries, app.library], () => [
    icon("library"),
    select([...new Set([...app.libraries, app.library])].map((name) => [name, name]), app.library, {
      "aria-label": "Library",
      "data-key": "library",
      onchange: ({ target }) => chooseLibrary(target.value).catch((error) => toast(error.message)),
    }),
  ]), signal);
  return picker;
}

export function documentRow({ name, title, pages, passages }, ...more) {
  const size = [pages && count(pages, "page"), count(passages, "passage")].filter(Boolean).join(" · ");
  return h("li", icon(app.fresh.has(name) ? "check" : "file"),
    h(".words", h("strong", { dir: "auto" }, title || name), title && title !== name && h("small", name)),
    h("small.size", size), more);
}

export function libraryView(signal) {
  document.title = "Library · Sourcebook";
  const summary = h("p.lead"), rows = h("ul.files"), zone = dropZone();
  const filter = h("input.filter", { type: "search", placeholder: "Filter by name", "aria-label": "Filter by name", oninput: draw });

  function draw() {
    const wanted = filter.value.toLowerCase();
    const found = app.documents.filter(({ name, title }) => `${name} ${title}`.toLowerCase().includes(wanted));
    const passages = app.documents.reduce((sum, info) => sum + info.passages, 0);
    summary.textContent = app.documents.length
      ? `${count(app.documents.length, "document")} in ${count(passages, "passage")}.`
      : "This library is empty. Add the documents that you want to ask about.";
    filter.hidden = app.documents.length < WORTH_A_FILTER && !wanted;
    zone.classList.toggle("large", !app.documents.length);
    fill(rows,
      uploadRows(app.unread.map(({ name }) => name)),
      app.unread.map(({ name, page, reason }) =>
        h("li.unread", icon("alert"),
          h(".words", h("strong", name), h("small", page ? `Page ${page} was not read: ${reason}` : `Not read: ${reason}`)),
          !page && remover(name))),
      found.slice(0, SHOWN).map((info) => documentRow(info, remover(info.name))),
      found.length > SHOWN && h("li", h("small", `and ${count(found.length - SHOWN, "other")}: filter to find them`)),
      wanted && !found.length && h("li", h("small", "No document has that in its name.")));
  }

  watch("library", draw, signal);
  loadDocuments().catch((error) => toast(error.message));
  return h(".column.page",
    h("header", h("h1", "Library"), libraryPicker(signal), h("button.quiet", { onclick: newLibrary }, icon("plus"), "New library")),
    summary, zone, filter, rows);
}

const remover = (name) => iconButton("trash", `Remove ${name}`, () =>
  dialog({
    title: "Remove this document?",
    text: `“${name}” will no longer be searched. Reports that cite it keep their quotes.`,
    verb: "Remove",
    danger: true,
    async submit() {
      await request("DELETE", "documents", { query: { name, library: app.library } });
      app.uploads = app.uploads.filter((item) => item.name !== name);
      await loadDocuments();
    },
  }));

const newLibrary = () =>
  dialog({
    title: "New library",
    text: "A question searches one library. This one is kept once you add a document to it.",
    field: h("input", { "aria-label": "Name", placeholder: "contracts", required: true, maxlength: 64 }),
    verb: "Create",
    async submit(name) {
      if (!/^[\p{L}\p{N}_][\p{L}\p{N}_ .-]*$/u.test(name.trim())) throw new Error("Use letters, digits, spaces, dots and hyphens.");
      await chooseLibrary(name.trim());
    },
  });
