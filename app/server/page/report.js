// Draws a report from the layout that the server made of it.

import { count, h, icon, scrolling, words } from "./dom.js";
import { openable, originSpan } from "./source.js";

export function report(layout, scope) {
  const { claims } = layout;

  function span(data) {
    const { text, style, claim, edits } = data;
    if (style === "cite") return h("span.cite", { "data-claim": claim, "data-number": text }, text);
    if (style === "mark") return h("span.mark", { "data-claim": claim, class: claims[claim].verdict }, text);
    if (claim === undefined) return style === "text" ? text : h("span", { class: style }, originSpan(data));
    const standing = [claims[claim].verdict, claims[claim].superseded ? "superseded" : "", claims[claim].stale ? "stale" : ""].join(" ");
    return text && h("span.claim", { "data-claim": claim, class: standing }, edits ? redline(edits) : text);
  }

  // The space before a citation's number must not break the line there.
  const line = (spans) => spans.map((each, at) => (each.text === " " && spans[at + 1]?.style === "cite" ? "\u202f" : span(each)));
  const row = (tag, cells) => h("tr", cells.map((cell) => h(tag, line(cell))));
  const citing = (number) => claims.findIndex((claim) => claim.verdict !== "unsupported" && claim.sources.some((s) => s.number === number));

  const BLOCKS = {
    heading: ({ text }) => h("h3", { "aria-level": !layout.title && 2 }, text),
    paragraph: (block) => h("p", line(block.line)),
    bullets: ({ items, start }) => h(start ? "ol" : "ul", { start }, items.map((item) => h("li", line(item)))),
    table: ({ header, rows }) =>
      scrolling(".table", "Table", h("table", header.length > 0 && h("thead", row("th", header)), h("tbody", rows.map((cells) => row("td", cells))))),
    quotation: ({ blocks, source }) => h("figure", h("blockquote", blocks.map(block)), h("figcaption", line(source))),
    references: ({ entries }) => h("ol", entries.map(({ number, line: spans }) =>
      h("li.reference", { "data-claim": citing(number) >= 0 && citing(number), "data-number": number },
        h("span.number", String(number)), h("span", line(spans))))),
  };
  const block = (data) => BLOCKS[data.type](data);

  return openable(h("article.report", { lang: layout.language },
    layout.title && h("h2", layout.title),
    layout.parts.map(({ part, blocks }) =>
      h("section", { "data-part": part }, blocks.map(block),
        part === "pending" && h(".skeleton", { role: "img", "aria-label": "Not written yet" }, h("i"), h("i"), h("i"))))), layout, scope);
}

const redline = (edits) =>
  edits.map(([gone, come]) => (gone === come ? come : [gone && h("del", gone), come && h("ins", come)]));

/** What a refresh did, claim by claim, with what the source said and now says. */
export function changeList({ changes, language }, version) {
  const quotes = (label, cited) => cited?.length > 0 &&
    [h("dt", label), cited.map(({ quote, name }) => h("dd", { lang: language }, `“${quote}” `, h("span.detail", name)))];
  const kinds = Map.groupBy(changes, ({ kind }) => kind);
  return h("details.changes", { open: changes.length <= 6 },
    h("summary", `${count(changes.length, "change")} since version ${version - 1}`,
      [...kinds].map(([kind, found]) => h("span.badge", { class: kind }, `${found.length} ${kind}`)), icon("down")),
    h("ul", changes.map((change) =>
      h("li",
        h("p.where", h("b", { class: change.kind }, words(change.kind)), change.section),
        h("p", { lang: language }, redline(change.edits)),
        h("dl", quotes("The source said", change.old), quotes("It now says", change.new))))));
}
