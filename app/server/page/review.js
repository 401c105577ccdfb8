// Starting a review: its columns, typed or read from a checklist.

import { post } from "./api.js";
import { count, fill, growing, h, icon } from "./dom.js";
import { libraryPicker } from "./library.js";
import { app, loadSessions, sessionLink, watch } from "./state.js";
import { dropZone, filesRead, uploadRows } from "./uploads.js";

const EXAMPLE = "One column a line, such as:\nWho is the supplier?\nPayment period\nThe supplier must carry insurance.";

export function reviewView(signal) {
  const kinds = new Map(); // those that a checklist gave
  const fault = h("p.fault", { role: "alert" }), size = h("p.size"), uploads = h("ul.files");
  const lines = () => box.value.split("\n").map((line) => line.trim()).filter(Boolean);
  const chosen = () => app.documents.filter(({ name }) => name.toLowerCase().includes(only.value.trim().toLowerCase()));
  const box = growing({ class: "draft", placeholder: EXAMPLE, "aria-label": "Columns", "data-first": true, oninput: update });
  const only = h("input.filter", { type: "search", placeholder: "Only documents whose name has…", "aria-label": "Only documents whose name has", oninput: update });
  const start = h("button.primary", "Review");
  const checklist = h("input.unseen", {
    type: "file",
    accept: ".txt,.md,.csv,.tsv,.xlsx,.xls,.ods",
    "aria-label": "Checklist file",
    onchange: attempt(async () => {
      const form = new FormData();
      form.append("file", checklist.files[0]);
      checklist.value = "";
      const { columns } = await post("reviews/columns", form);
      for (const { question, kind } of columns) kinds.set(question, kind);
      box.value = [...lines(), ...columns.map(({ question }) => question)].join("\n");
    }),
  });

  function update() {
    const rows = chosen().length, columns = lines().length;
    size.textContent = `${count(rows, "document")} × ${count(columns, "column")}`;
    start.disabled = !rows || !columns;
    fill(uploads, uploadRows());
  }

  function attempt(work) {
    return async (event) => {
      event.preventDefault();
      fault.textContent = "";
      start.disabled = true;
      await work().catch((error) => (fault.textContent = error.message));
      update();
    };
  }

  const onsubmit = attempt(async () => {
    await filesRead(app.library, signal);
    const { session_id: id } = await post("reviews", {
      columns: lines().map((question) => ({ question, kind: kinds.get(question) })),
      documents: only.value.trim() ? chosen().map(({ name }) => name) : undefined,
      library: app.library,
      approve: Boolean(app.about.model), // a chat model's cost is shown first
    }, { background: true });
    location.hash = sessionLink(id);
    await loadSessions();
  });

  watch("library", update, signal);
  return h(".column.page.new-review",
    h("header", h("h1", "Review table")),
    h("p.lead", "Put the same questions to every document. Each cell opens to its source."),
    h("form.composer", { onsubmit }, box, fault,
      h(".bar", libraryPicker(signal), h("label.button.quiet", checklist, icon("upload"), "Checklist"), start)),
    only, size, uploads, dropZone());
}
