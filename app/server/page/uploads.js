// Files that are dropped or chosen, sent one at a time so that each shows its own progress.

import { post } from "./api.js";
import { h, icon, iconButton, spinner, toast } from "./dom.js";
import { announce, app, loadDocuments } from "./state.js";

const WAITING_SHOWN = 4;
let queue = Promise.resolve();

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
  return h("label.drop", input, icon("upload"),
    h("span", h("strong", "Add documents"), " ", h("span", "Drop files or a folder here, or choose files")),
    h("small", `PDF, Word, Excel, PowerPoint, Markdown, HTML, text and more, up to ${app.about.limits.upload_mb} MB each`));
}

/** A drop anywhere on the page adds to the chosen library. */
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
    for (const entry of entries.filter(({ name }) => !/^(\.|~\$)/.test(name))) {
      if (entry.isDirectory) found.push(...(await filesIn(entry)));
      else found.push([entry.fullPath.slice(1), await new Promise((...ends) => entry.file(...ends))]);
    }
  }
  return found;
}

function upload(files) {
  for (const [name, file] of files) {
    const item = { name, library: app.library, state: "waiting" };
    app.uploads = [...app.uploads.filter((other) => other.name !== name || !other.reason), item];
    queue = queue.then(() => send(item, file));
  }
  announce("library");
}

async function send(item, file) {
  const { suffixes, limits } = app.about, form = new FormData();
  item.state = "indexing";
  announce("library");
  try {
    if (!suffixes.some((suffix) => item.name.toLowerCase().endsWith(suffix))) throw new Error("This type of file cannot be read.");
    if (file.size > limits.upload_mb * 1e6) throw new Error(`It is larger than the limit of ${limits.upload_mb} MB.`);
    form.append("files", file, item.name);
    const { added, updated, unchanged, failed, left_out = [] } = await post("documents", form, { library: item.library });
    const indexed = [...added, ...updated, ...unchanged];
    for (const name of indexed) app.fresh.add(name);
    await loadDocuments();
    if (!indexed.length) throw new Error(`Not read: ${failed[0]?.reason ?? "it holds no document"}`);
    if (!left_out.length) return dismiss(item);
    Object.assign(item, { state: "noted", reason: `Left out: ${left_out.map(({ reason }) => reason).join("; ")}` });
    announce("library");
  } catch (error) {
    Object.assign(item, { state: "failed", reason: error.message });
    announce("library");
  }
}

function dismiss(item) {
  app.uploads = app.uploads.filter((other) => other !== item);
  announce("library");
}

export function uploadRows(apartFrom = []) {
  const ours = app.uploads.filter(({ library, name, state }) =>
    library === app.library && !(state === "failed" && apartFrom.includes(name)));
  const later = new Set(ours.filter(({ state }) => state === "waiting").slice(WAITING_SHOWN));
  return [
    ours.filter((item) => !later.has(item)).map((item) => item.reason
      ? h("li.unread", icon("alert"), h(".words", h("strong", item.name), h("small", item.reason)),
          iconButton("close", "Dismiss", () => dismiss(item)))
      : h("li", item.state === "indexing" ? spinner() : icon("file"), h(".words", h("strong", item.name)),
          h("small", item.state === "indexing" ? "Indexing…" : "Waiting"))),
    later.size > 0 && h("li", h("small", `and ${later.size} more waiting`)),
  ];
}
