// Libraries, and the documents of one: see, add, replace and remove them.

import { request } from "./api.js";
import { chooseFiles, count, dialog, fill, h, icon, iconButton, redraw, select, toast } from "./dom.js";
import { app, chooseLibrary, loadDocuments, watch } from "./state.js";
import { dropZone, upload, uploadRows, uploadsIn } from "./uploads.js";

const SHOWN = 300;
const WORTH_A_FILTER = 8;

/** It shows and sets `holder.library`. A session has its own, so that opening it changes no other view's. */
export function libraryPicker(signal, holder = app) {
  const picker = h("label.picker");
  const choose = (name) => (holder === app ? chooseLibrary(name) : ((holder.library = name), loadDocuments()));
  watch("library", () => redraw(picker, [app.libraries, holder.library], () => [
    icon("library"),
    select([...new Set([...app.libraries, holder.library])].map((name) => [name, name]), holder.library, {
      "aria-label": "Library",
      "data-key": "library",
      onchange: ({ target }) => choose(target.value).catch((error) => toast(error.message)),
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

export const unreadRow = ({ name, page, reason, documents }, ...more) =>
  h("li.unread", icon("alert"),
    h(".words", h("strong", name), h("small", `${page ? `Page ${page} was not read` : documents ? "Partly read" : "Not read"}: ${reason}`)),
    more);

export function libraryView(signal) {
  document.title = "Library · Sourcebook";
  const summary = h("p.lead"), rows = h("ul.files"), zone = dropZone();
  const filter = h("input.filter", { type: "search", placeholder: "Filter by name", "aria-label": "Filter by name", oninput: draw });

  function draw() {
    const wanted = filter.value.toLowerCase();
    const found = app.documents.filter(({ name, title, folder }) => `${folder} ${name} ${title}`.toLowerCase().includes(wanted));
    const passages = app.documents.reduce((sum, info) => sum + info.passages, 0);
    summary.textContent = app.documents.length
      ? `${count(app.documents.length, "document")} in ${count(passages, "passage")}.`
      : "This library is empty. Add the documents that you want to ask about.";
    filter.hidden = app.documents.length < WORTH_A_FILTER && !wanted;
    zone.classList.toggle("large", !app.documents.length);
    fill(rows,
      uploadRows(),
      app.unread.map((fault) => unreadRow(fault, !fault.page && faultActions(fault))),
      byFolder(found.slice(0, SHOWN)),
      found.length > SHOWN && h("li", h("small", `and ${count(found.length - SHOWN, "other")}: filter to find them`)),
      wanted && !found.length && h("li", h("small", "No document has that in its name.")));
  }

  watch("library", draw, signal);
  loadDocuments().catch((error) => toast(error.message));
  return h(".column.page",
    h("header", h("h1", "Library"), libraryPicker(signal),
      h("button.quiet", { onclick: renameLibrary, "aria-label": "Rename library" }, "Rename"),
      h("button.quiet", { onclick: deleteLibrary, "aria-label": "Delete library" }, "Delete"),
      h("button.quiet", { onclick: newLibrary }, icon("plus"), "New library")),
    summary, zone, filter, rows);
}

/** Each folder's row, and then its documents. A folder that holds only folders has a row too. */
function byFolder(documents) {
  const groups = Map.groupBy(documents, ({ folder }) => folder);
  const above = (folder) => folder.split("/").map((_, at, parts) => parts.slice(0, at + 1).join("/"));
  // A row of a .jsonl file, or an attachment, has no file of its own to replace.
  const perFile = Map.groupBy(app.documents, ({ folder, file_name }) => `${folder}/${file_name}`);
  const isFile = ({ name, folder, file_name }) => name.endsWith(file_name) && perFile.get(`${folder}/${file_name}`).length === 1;
  return [...new Set([...groups.keys()].flatMap(above))].sort().map((folder) => [
    folder && folderRow(folder),
    groups.get(folder)?.map((info) => documentRow(info, isFile(info) && replacer(info.name), remover(info.name))),
  ]);
}

function folderRow(name) {
  const held = count(app.documents.filter(({ folder }) => `${folder}/`.startsWith(`${name}/`)).length, "document");
  return h("li.folder", icon("folder"), h(".words", h("strong", name)), h("small.size", held),
    iconButton("trash", `Remove the folder ${name}`,
      () => confirmRemoval("Remove this folder?", `The ${held} in “${name}”`, "documents/folder", { name }), { "data-key": `folder ${name}` }));
}

function faultActions({ name, documents }) {
  if (!documents) return [replacer(name), remover(name)];
  const what = `“${name}”, with the ${count(documents, "document")} read from it,`;
  return [replacer(name), h("button.quiet",
    { onclick: () => confirmRemoval("Remove the whole file?", what, "documents", { name, whole_file: true }), "data-key": `whole ${name}` },
    "Remove the whole file")];
}

const replacer = (name) => iconButton("upload", `Replace ${name}`,
  () => chooseFiles({ accept: app.about.suffixes.join(",") }, (files) => upload(files.map((file) => [file.name, file]), { replaces: name })),
  { "data-key": `replace ${name}` });

const remover = (name) => iconButton("trash", `Remove ${name}`,
  () => confirmRemoval("Remove this document?", `“${name}”`, "documents", { name }), { "data-key": `remove ${name}` });

const confirmRemoval = (title, what, path, query) =>
  dialog({
    title,
    text: `${what} will no longer be searched. Reports keep their quotes.`,
    verb: "Remove",
    danger: true,
    async submit() {
      await request("DELETE", path, { query: { ...query, library: app.library } });
      await loadDocuments();
    },
  });

function askForName(title, text, verb, value, send) {
  dialog({
    title,
    text,
    verb,
    field: h("input", { "aria-label": "Name", placeholder: "contracts", value, required: true, maxlength: 64 }),
    async submit(typed) {
      const name = typed.trim();
      if (!/^[\p{L}\p{N}_][\p{L}\p{N}_ .-]*$/u.test(name)) throw new Error("Use letters, digits, spaces, dots and hyphens.");
      await send({ name });
      await chooseLibrary(name);
    },
  });
}

function changeLibrary(method, body) {
  if (uploadsIn(app.library, "waiting", "indexing", "conflict", "failed").length) {
    throw new Error("Some files are still on their way into this library. Let them finish, or dismiss them.");
  }
  return request(method, `libraries/${encodeURIComponent(app.library)}`, { body });
}

const newLibrary = () =>
  askForName("New library", "A question searches one library.", "Create", "", (body) => request("POST", "libraries", { body }));

const renameLibrary = () =>
  askForName("Rename this library", "Its reports follow it.", "Rename", app.library, (body) => changeLibrary("PATCH", body));

const deleteLibrary = () =>
  dialog({
    title: "Delete this library?",
    text: `“${app.library}”, with its ${count(app.documents.length, "document")}, will be erased, and so will the uploaded files. Reports keep their quotes.`,
    verb: "Delete",
    danger: true,
    async submit() {
      await changeLibrary("DELETE");
      await loadDocuments();
    },
  });
