// Files that are dropped or chosen, sent one at a time so that each shows its own progress.

import { post } from "./api.js";
import { chooseFiles, count, h, icon, iconButton, spinner, toast } from "./dom.js";
import { savedUploads } from "./saved.js";
import { announce, app, loadDocuments, watch } from "./state.js";

const WAITING_SHOWN = 4;
const HIDDEN = /(^|\/)(\.|~\$)/;
const unsaved = new Set(); // uploads that a reload would lose
let queue = Promise.resolve(), serial = 0;

export function dropZone() {
  const input = h("input.unseen", {
    type: "file",
    multiple: true,
    accept: app.about.suffixes.join(","),
    "aria-label": "Add documents",
    onchange() {
      upload([...input.files].map((file) => [file.name, file]));
      input.value = "";
    },
  });
  const chooseFolder = () => chooseFiles({ webkitdirectory: true }, (files) =>
    upload(files.map((file) => [file.webkitRelativePath, file]).filter(([name]) => !HIDDEN.test(name))));
  return h(".adding",
    h("label.drop", input, icon("upload"),
      h("span", h("strong", "Add documents"), " ", h("span", "Drop files or a folder here, or choose files")),
      h("small", `PDF, Word, Excel, PowerPoint, Markdown, HTML, text and more, up to ${app.about.limits.upload_mb} MB each`)),
    h("button.quiet", { onclick: chooseFolder }, icon("folder"), "Choose a folder"));
}

/** A drop anywhere adds to the chosen library, unless the view has a `takeFiles` of its own. */
export function acceptDrops() {
  const holdsFiles = (event) => event.dataTransfer.types.includes("Files");
  addEventListener("dragover", (event) => {
    if (!holdsFiles(event)) return;
    event.preventDefault();
    document.body.classList.add("dragging");
  });
  addEventListener("dragleave", (event) => event.relatedTarget || document.body.classList.remove("dragging"));
  addEventListener("drop", async (event) => {
    if (!holdsFiles(event)) return;
    event.preventDefault();
    document.body.classList.remove("dragging");
    const { takeFiles } = document.querySelector("#view > *");
    if (takeFiles) return takeFiles([...event.dataTransfer.files]);
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    const dropped = items.map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
    if (!document.querySelector(".drop")) location.hash = "#/library";
    try {
      for (const [entry, file] of dropped) upload(entry?.isDirectory ? await filesIn(entry) : [[file.name, file]]);
    } catch (error) {
      toast(`The folder could not be read: ${error.message}`);
    }
  });
}

async function filesIn(folder) {
  const reader = folder.createReader(), found = [];
  for (let entries; (entries = await new Promise((...ends) => reader.readEntries(...ends))).length; ) {
    for (const entry of entries.filter(({ name }) => !HIDDEN.test(name))) {
      if (entry.isDirectory) found.push(...(await filesIn(entry)));
      else found.push([entry.fullPath.slice(1), await new Promise((...ends) => entry.file(...ends))]);
    }
  }
  return found;
}

/** `files` are [name, file]. `choice` tells the server what to do about a document of the same name. */
export function upload(files, choice = { on_conflict: "ask" }) {
  const items = files.map(([name, file]) => ({ id: [Date.now(), serial++], name, file, library: app.library, choice }));
  const names = new Set(items.map(({ name }) => name));
  app.uploads.filter(({ name, library, reason }) => reason && library === app.library && names.has(name)).forEach(dismiss);
  app.uploads.push(...items);
  enqueue(items);
}

/** Go on with the uploads that the last visit left. */
export async function resumeUploads() {
  addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());
  app.uploads = await savedUploads((store) => store.getAll()).catch(() => []); // then `save` fails too, and tells
  app.uploads.filter(({ library }) => !app.libraries.includes(library)).forEach(dismiss);
  enqueue(app.uploads.filter(({ reason }) => !reason));
}

function enqueue(items, changes = {}) {
  for (const item of items) {
    Object.assign(item, { state: "waiting", reason: null }, changes);
    queue = queue.then(() => send(item));
  }
  save(items);
}

async function save(items) {
  for (const item of items) unsaved.add(item);
  announce("library");
  try {
    await savedUploads((store) => items.forEach((item) => store.put(item)));
    for (const item of items) unsaved.delete(item);
  } catch (error) {
    if (items.length) toast(`Keep this page open until the upload ends, because the browser cannot store it: ${error?.message}`);
  }
}

function dismiss(item) {
  app.uploads = app.uploads.filter((other) => other !== item);
  unsaved.delete(item);
  savedUploads((store) => store.delete(item.id)).catch(console.warn); // at worst it is sent again, unchanged
  announce("library");
}

async function send(item) {
  const { suffixes, limits } = app.about, { name, file, library } = item, form = new FormData();
  const hold = (state, reason, more) => save([Object.assign(item, { state, reason }, more)]);
  item.state = "indexing";
  announce("library");
  try {
    const readable = file.size <= limits.upload_mb * 1e6 && suffixes.some((suffix) => name.toLowerCase().endsWith(suffix));
    form.append("files", file, name);
    const { added, updated, unchanged, failed, left_out = [], conflicts } = readable
      ? await post("documents", form, { library, ...item.choice })
      : await post("documents/refused", { name, size: file.size }, { library });
    if (conflicts) return hold("conflict", `The library already has ${conflicts[0].existing.join(", ")}.`, conflicts[0]);
    const indexed = [...added, ...updated, ...unchanged];
    for (const each of indexed) app.fresh.add(each);
    await loadDocuments();
    // The library lists what it could not read, but not a file that it did not take.
    const refused = failed.find(({ document }) => !document);
    if (refused) hold("noted", `Not read: ${refused.reason}`, { file: null });
    else if (left_out.length) hold("noted", `Left out: ${left_out.map(({ reason }) => reason).join("; ")}`, { file: null });
    else dismiss(item);
  } catch (error) {
    hold("failed", `Not uploaded: ${error.message}`);
  }
}

export const uploadsIn = (library, ...states) => app.uploads.filter((item) => item.library === library && states.includes(item.state));

/** Resolves when the library's files have all been read, or when the signal aborts. */
export const filesRead = (library, signal) => new Promise((resolve) => {
  signal.addEventListener("abort", resolve);
  watch("library", () => uploadsIn(library, "waiting", "indexing").length || resolve(), signal);
});

/** A line that says what a question would have to wait for, or would miss. */
export function uploadNote(library) {
  const coming = uploadsIn(library, "waiting", "indexing").length, held = uploadsIn(library, "conflict", "failed").length;
  if (coming) return [spinner(), `${count(coming, "file")} still to be read. What you ask will wait for ${coming > 1 ? "them" : "it"}.`];
  return held > 0 && [icon("alert"), h("a", { href: "#/library" }, `${count(held, "file")} not in the library yet`)];
}

export function uploadRows() {
  const ours = app.uploads.filter(({ library }) => library === app.library);
  const later = new Set(uploadsIn(app.library, "waiting").slice(WAITING_SHOWN));
  const clear = uploadsIn(app.library, "conflict").filter(({ existing }) => existing.length === 1);
  const replace = (item, name = item.existing[0]) => enqueue([item], { choice: { replaces: name } });
  const keepBoth = (items) => enqueue(items, { choice: { on_conflict: "keep_both" } });

  function row(item) {
    const button = (text, onclick) => h("button", { onclick, "data-key": `${item.id} ${text}` }, text);
    if (!item.reason) {
      return h("li", item.state === "indexing" ? spinner() : icon("file"), h(".words", h("strong", item.name)),
        h("small", item.state === "indexing" ? "Indexing…" : "Waiting"));
    }
    return h("li.unread", icon("alert"), h(".words", h("strong", item.name), h("small", { role: "status" }, item.reason)),
      h(".actions",
        item.state === "failed" && button("Try again", () => enqueue([item])),
        item.state === "conflict" && [
          item.existing.map((name) => button(item.existing.length > 1 ? `Replace ${name}` : "Replace", () => replace(item, name))),
          button("Keep both", () => keepBoth([item])),
        ],
        iconButton("close", `Dismiss ${item.name}`, () => dismiss(item), { "data-key": `${item.id}` })));
  }

  return [
    clear.length > 1 && h("li", h(".words", `${clear.length} files are new copies of documents.`),
      h("button", { onclick: () => clear.forEach((item) => replace(item)), "data-key": "replace all" }, "Replace all"),
      h("button", { onclick: () => keepBoth(clear), "data-key": "keep all" }, "Keep all")),
    ours.filter((item) => !later.has(item)).map(row),
    later.size > 0 && h("li", h("small", `and ${later.size} more waiting`)),
  ];
}
