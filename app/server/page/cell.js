// One cell of a review in the panel: its passage or page, and the form that confirms or corrects it.

import { get } from "./api.js";
import { action, fill, growing, h, iconButton, select, spinner } from "./dom.js";
import { openPanel } from "./panel.js";
import { pageOf, passage } from "./source.js";

export const STATES = {
  found: "Found", unsure: "Unsure", not_found: "Not found", unreadable: "Unreadable",
  corrected: "Confirmed", flagged: "Source changed", pending: "Not read yet",
};
const BADGES = { found: "supported", corrected: "supported", not_found: "neutral", pending: "neutral", unreadable: "failed" };
const NEIGHBOURS = 600; // characters: quotes this near share one extract

export function stateOf(row, column) {
  const cell = row.cells[column];
  if (cell.corrected) return cell.flagged ? "flagged" : "corrected";
  return cell.outcome === "unreadable" && row.pending?.includes(column) ? "pending" : cell.outcome;
}

export const needsLook = (row, column) => ["unsure", "flagged"].includes(stateOf(row, column));

export function openCell(key, row, at, column, { library, editable }, { step, save }) {
  const cell = row.cells[at], state = stateOf(row, at), reading = cell.reading;
  const worded = ({ value, outcome }) => value ?? STATES[outcome].toLowerCase();
  openPanel(key, row.name, h(".cell",
    h("p.statement", { dir: "auto" }, column.question),
    h("p.badges", h("span.badge", { class: BADGES[state] }, STATES[state]), cell.value && h("strong", { dir: "auto" }, cell.value),
      ["found", "unsure", "not_found"].includes(state) && h("small", `${Math.round(100 * cell.confidence)}% likely that it is there`)),
    state !== "pending" && cell.reason && h("p.reason", cell.reason),
    reading && worded(reading) !== worded(cell) && h("p.reason", `As the document was read: ${worded(reading)}`),
    editable ? form(cell, column, save) : h("p.reason", "The newest version can be corrected once its run has ended."),
    cell.flagged
      ? [cell.citations.length > 0 && [h("h3.label", "The source said"), h(".passage", cell.citations.map(({ quote }) => h("p", quote)))],
        reading.citations.length > 0 && [h("h3.label", "It now says"), sources(reading.citations, library)]]
      : sources(cell.citations, library)),
  [iconButton("up", "Previous unsure cell (P)", () => step(-1)), iconButton("down", "Next unsure cell (N)", () => step(1))]);
}

function form(cell, { kind }, save) {
  const about = { name: "value", "aria-label": "Value" }, usual = cell.value ?? "";
  const value = kind === "yes_no"
    ? select([["", "–"], ["yes", "yes"], ["no", "no: it says the opposite"]], usual, about)
    : h("input", { ...about, value: usual, placeholder: "Value", dir: "auto", autocomplete: "off" });
  const quote = growing({ "aria-label": "Quote", placeholder: "Another quote from the document (optional)" });
  const submit = h("button.primary", { title: "C confirms, and E edits" }, "Confirm"), fault = h("p.fault", { role: "alert" });
  const change = () => ({
    ...(value.value.trim() && value.value !== usual && { value: value.value }),
    ...(quote.value.trim() && { quote: quote.value }),
  });
  async function onsubmit(event) {
    event.preventDefault();
    submit.disabled = true;
    await save(change()).catch((error) => (fault.textContent = error.message));
    submit.disabled = false;
  }
  return h("form", { onsubmit, oninput: () => (submit.textContent = Object.keys(change()).length ? "Save" : "Confirm") },
    h(".fields", value, submit, h("button", { type: "button", title: "X", onclick: action(() => save({ value: null })) }, "Not found"),
      cell.corrected && h("button.quiet", { type: "button", title: "U", onclick: action(() => save({ undo: true })) }, "Undo")),
    quote, fault);
}

/** The best quote first, with its page if it has one. */
function sources(citations, library) {
  const groups = [];
  for (const citation of citations) {
    const near = groups.find(([first]) => citation.start < first.end + NEIGHBOURS && first.start < citation.end + NEIGHBOURS);
    near ? near.push(citation) : groups.push([citation]);
  }
  return groups.map((group, at) => {
    const [first] = group, origin = [at > 0 && "Also likely", first.page && `Page ${first.page_label ?? first.page}`].filter(Boolean);
    return h("section.source", h("p.origin", origin.join(" · ")), extract(group, library),
      at === 0 && first.page && /\.pdf$/i.test(first.name) && pageOf(first, library));
  });
}

function extract(citations, library) {
  const sorted = citations.toSorted((a, b) => a.start - b.start), { name, version, start } = sorted[0];
  const element = h(".passage", spinner());
  get("documents/passage", { name, version, library, start, end: Math.max(...sorted.map(({ end }) => end)), context: 220 })
    .then(({ before, text, after }) => {
      const lead = before.match(/(?:^#.*\n+)?.*$(?![^])/m)[0]; // its own paragraph and heading, so that the quote is in view
      const cut = lead === before && start > before.length;
      const letters = [...text], pieces = [[cut ? lead.replace(/^\S*/, "…") : lead, false]]; // offsets count code points
      let done = 0;
      for (const each of sorted) {
        const from = Math.max(done, each.start - start), to = Math.max(from, each.end - start);
        pieces.push([letters.slice(done, from).join(""), false], [letters.slice(from, to).join(""), true]);
        done = to;
      }
      fill(element, passage([...pieces, [after.length < 220 ? after : after.replace(/\S*$/, "…"), false]]));
    })
    .catch((error) => fill(element, sorted.map(({ quote }) => h("p", h("mark", quote))), h("p.reason", `${error.message} This is the text as it was cited.`)));
  return element;
}
