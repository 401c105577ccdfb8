// Check a pasted or dropped draft against the library, sentence by sentence.

import { post } from "./api.js";
import { chooseFiles, count, fill, h, icon, notice, redraw, spinner } from "./dom.js";
import { libraryPicker } from "./library.js";
import { closePanel } from "./panel.js";
import { saved } from "./saved.js";
import { openable } from "./source.js";
import { announce, app, loadDocuments, watch } from "./state.js";
import { filesRead, uploadNote } from "./uploads.js";

const MARKS = { quoted: "check", supported: "check", unsupported: "close" };
const draft = saved("draft"), savedCheck = saved("verdicts"), savedFile = saved("draft file");
// They are not the view's, so that a check goes on while other views are looked at.
let checked = savedCheck.get(), working = null, fault = null;

const libraryState = () => [app.library, ...app.documents.map(({ version }) => version)].join(" ");

export function checkView(signal) {
  document.title = "Check a draft · Sourcebook";
  const outcome = h(".outcome"), note = h("p.note", { role: "status" }), button = h("button.primary", "Check");
  const box = h("textarea.draft", {
    value: draft.get() ?? "",
    required: true,
    dir: "auto",
    "aria-label": "Draft",
    "data-first": true,
    placeholder: "Paste a memo, a summary, or an answer from another tool, or drop its file here",
    oninput() {
      draft.set(box.value);
      if (!box.value || box.value === pasted) savedFile.set(null);
      draw();
    },
    onpaste: ({ clipboardData }) => (pasted = clipboardData.getData("text")),
    onkeydown: (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && button.click(),
  });
  let pasted = null;

  function draw() {
    const changed = checked && (checked.text !== box.value ? "draft" : checked.state !== libraryState() && "library");
    button.ariaDisabled = String(Boolean(working));
    fill(note, uploadNote(app.library));
    redraw(outcome, [working, fault, checked?.at, changed], () => {
      closePanel();
      if (working) return h("p.waiting", { role: "status" }, spinner(), working);
      if (fault) return notice("bad", "The draft could not be checked", fault);
      if (!changed) return checked && [checked.notes.map((text) => notice("caution", "Note", text)), verdicts(checked.layout)];
      return box.value && [
        notice("caution", `The ${changed} has changed since this was checked`, "Check it again for verdicts that hold now."),
        h("details", h("summary.button.quiet", "Show the earlier verdicts"), verdicts(checked.layout)),
      ];
    });
  }

  async function work(doing, step) {
    [working, fault] = [doing, null];
    announce("check");
    await step().catch((error) => (fault = error.message));
    working = null;
    announce("check");
  }

  const check = () => work("Checking each sentence…", async () => {
    const { library } = app, text = box.value, file = savedFile.get(), waiting = new AbortController();
    await filesRead(library, waiting.signal).finally(() => waiting.abort());
    const own = file?.library === library && app.documents.some(({ name }) => name === file.same_as) ? file.same_as : null;
    const { layout } = await post("verify", { text, library, apart_from: own });
    await loadDocuments(); // checking syncs the library
    const notes = [
      ...(own ? [`${own} is this draft, so it was not used to support it.`] : []),
      ...(file?.unread ?? []).map((part) => `Part of the file was not read, and is not checked: ${part}`),
    ];
    const state = library === app.library && libraryState();
    savedCheck.set((checked = { text, state, notes, at: Date.now(), layout: { ...layout, library } }));
  });

  async function takeFiles(files) {
    if (working) return;
    await work("Reading the file…", async () => {
      if (files.length !== 1) throw new Error("Check one file at a time.");
      const form = new FormData(), { library } = app;
      form.append("file", files[0]);
      const { text, ...about } = await post("verify/file", form, { library });
      savedFile.set({ ...about, library });
      draft.set((box.value = text));
    });
    if (!fault) await check();
  }

  watch("library", draw, signal);
  watch("check", draw, signal);
  loadDocuments().catch(console.warn); // a check tells of a lost server
  const chooser = h("button.quiet", { type: "button", onclick: () => chooseFiles({}, takeFiles) }, icon("upload"), "Choose a file");
  const onsubmit = (event) => (event.preventDefault(), working || check());
  return Object.assign(h(".column.page",
    h("header", h("h1", "Check a draft")),
    h("p.lead", "See which sentences your documents support, and which they do not."),
    h("form.composer", { onsubmit }, box, note, h(".bar", libraryPicker(signal), chooser, button)),
    outcome), { takeFiles });
}

function verdicts(layout) {
  const { claims } = layout;
  if (!claims.length) return notice("plain", "There is nothing to check", "The draft holds no sentence that states something.");
  const supported = claims.filter(({ verdict }) => MARKS[verdict] === "check").length;
  const unsupported = claims.filter(({ verdict }) => verdict === "unsupported").length;
  const unconfirmed = claims.filter(({ verdict, sources }) => verdict === "unchecked" && sources.length).length;
  return [
    h("h2", { "aria-live": "polite" }, `${supported} of ${count(claims.length, "sentence")} supported`),
    h("p.lead", `${unsupported} not supported, ${unconfirmed} could not be confirmed`),
    h(".meter", claims.slice(0, 200).map(({ verdict }) => h("span", { class: verdict }))),
    openable(h(".verdicts", { lang: layout.language }, claims.map((claim, number) =>
      h("div", { class: claim.verdict, "data-claim": number },
        icon(MARKS[claim.verdict] ?? "question"),
        h(".words", h("p", claim.text),
          h("small", MARKS[claim.verdict] === "check"
            ? [...new Set(claim.sources.map(({ name }) => name))].join(", ")
            : [(claim.verdict !== "unchecked" || !claim.reason) && h("b", claim.label), claim.reason]))))), layout, "draft"),
  ];
}
