// Check a pasted draft against the library, sentence by sentence.

import { post } from "./api.js";
import { count, fill, h, icon, notice, spinner } from "./dom.js";
import { libraryPicker } from "./library.js";
import { closePanel } from "./panel.js";
import { openable } from "./source.js";
import { app } from "./state.js";

const MARKS = { quoted: "check", supported: "check", unsupported: "close" };
let kept = ""; // the draft, while other views are looked at

export function checkView(signal) {
  document.title = "Check a draft · Sourcebook";
  const outcome = h(".outcome"), button = h("button.primary", "Check");
  const box = h("textarea.draft", {
    value: kept,
    required: true,
    dir: "auto",
    "aria-label": "Draft",
    "data-first": true,
    placeholder: "Paste a memo, a summary, or an answer from another tool",
    oninput: () => (kept = box.value),
    onkeydown: (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && button.click(),
  });

  async function onsubmit(event) {
    event.preventDefault();
    closePanel();
    button.disabled = true;
    fill(outcome, h("p.waiting", { role: "status" }, spinner(), "Checking each sentence…"));
    try {
      const { library } = app, { layout } = await post("verify", { text: box.value, library });
      fill(outcome, verdicts({ ...layout, library }));
    } catch (error) {
      fill(outcome, notice("bad", "The draft could not be checked", error.message));
    }
    button.disabled = false;
  }

  return h(".column.page",
    h("header", h("h1", "Check a draft")),
    h("p.lead", "See which sentences your documents support, and which they do not."),
    h("form.composer", { onsubmit }, box, h(".bar", libraryPicker(signal), button)),
    outcome);
}

function verdicts(layout) {
  const { claims } = layout;
  if (!claims.length) return notice("plain", "There is nothing to check", "The draft holds no sentence that states something.");
  const supported = claims.filter(({ verdict }) => MARKS[verdict] === "check").length;
  return [
    h("h2", { role: "status" }, `${supported} of ${count(claims.length, "sentence")} supported`),
    h(".meter", claims.slice(0, 200).map(({ verdict }) => h("span", { class: verdict }))),
    openable(h("ol.verdicts", { lang: layout.language }, claims.map((claim, number) =>
      h("li", { class: claim.verdict, "data-claim": number },
        icon(MARKS[claim.verdict] ?? "question"),
        h(".words", h("p", claim.text),
          h("small", MARKS[claim.verdict] === "check"
            ? [...new Set(claim.sources.map(({ name }) => name))].join(", ")
            : [h("b", claim.label), claim.reason]))))), layout, "draft"),
  ];
}
