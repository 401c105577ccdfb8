// From a sentence to the passage behind it.

import { request } from "./api.js";
import { fill, h, iconButton, scrolling, spinner } from "./dom.js";
import { isShowing, openPanel } from "./panel.js";

const STEPS = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 };

/** Make each `data-claim` inside open its sources. It is one stop for Tab, and arrows move within it. */
export function openable(root, layout, scope) {
  const sentences = new Map();
  const keyOf = (number) => `${scope} ${number} ${layout.claims[number].text.slice(0, 40)}`;
  for (const element of root.querySelectorAll("[data-claim]:not(.cite, .mark, .reference)")) {
    const number = Number(element.dataset.claim);
    element.dataset.key = keyOf(number);
    if (sentences.has(number)) continue;
    Object.assign(element, { tabIndex: sentences.size ? -1 : 0, role: "button" });
    sentences.set(number, element);
  }
  const order = [...sentences.keys()];
  const beside = (number, step) => order[order.indexOf(number) + step];

  function open(number, reference) {
    const stepper = (name, label, step) => iconButton(name, label, () => open(beside(number, step)), {
      disabled: beside(number, step) === undefined, "data-key": name,
    });
    const panel = openPanel(keyOf(number), "Source", sourcesOf(layout.claims[number], layout),
      [stepper("up", "Previous sentence", -1), stepper("down", "Next sentence", 1)]);
    const source = panel.querySelector(reference ? `[data-number="${reference}"]` : ".source");
    if (source && !layout.claims[number].calculation) reveal(source);
    sentences.get(number)?.scrollIntoView({ block: "nearest" });
  }

  root.onclick = (event) => {
    const target = event.target.closest("[data-claim]");
    if (target && !event.target.closest("a") && getSelection().isCollapsed) open(Number(target.dataset.claim), target.dataset.number);
  };
  root.onkeydown = (event) => {
    if (!event.target.dataset.claim || event.altKey || event.ctrlKey || event.metaKey) return;
    const number = Number(event.target.dataset.claim), next = beside(number, STEPS[event.key]);
    if (event.key === "Enter" || event.key === " ") {
      open(number);
    } else if (next !== undefined) {
      [event.target.tabIndex, sentences.get(next).tabIndex] = [-1, 0];
      sentences.get(next).focus();
      if (isShowing(keyOf(number))) open(next);
    } else return;
    event.preventDefault();
  };
  return root;
}

function sourcesOf(claim, layout) {
  const refuted = claim.verdict === "unsupported";
  return h("div", { lang: layout.language },
    h("p.badges", h("span.badge", { class: claim.verdict }, claim.label), claim.superseded && h("span.badge", claim.superseded)),
    claim.stale && h("p.reason.stale", "The source no longer says this. Below is the text as it was cited."),
    claim.calculation && h("p.calculation", `${claim.calculation.expression} = ${claim.calculation.result} ${claim.calculation.unit}`.trim()),
    claim.verdict !== "quoted" && [h("p.statement", claim.text), claim.reason && h("p.reason", claim.reason)],
    refuted && claim.sources.length > 0 && h("h3.label", "The nearest passage"),
    !claim.sources.length && h("p.reason", "No passage stands behind this sentence."),
    claim.sources.map((source) =>
      h("section.source", { "data-number": source.number },
        h("h3", !refuted && layout.parts.length > 0 && h("span.number", String(source.number)), source.title),
        h("p.origin", source.trail.length > 0 && `${source.trail.join(" › ")} · `, source.origin.map(originSpan)),
        source.page && source.kind === "document" && /\.pdf$/i.test(source.name) && pageOf(source, layout.library),
        h(".passage", passage(source.pieces)))));
}

export const originSpan = ({ text, style }) =>
  style === "link" && /^https?:\/\//i.test(text) ? h("a", { href: text, target: "_blank", rel: "noopener noreferrer" }, text) : text;

/** Scroll to a source's highlight: on its PDF page, once that has come, or else in its text. */
export async function reveal(source) {
  await source.querySelector(".sheet")?.drawn;
  const band = source.querySelector(".band"), fits = band?.offsetHeight < source.closest("#panel")?.clientHeight / 2;
  (band ?? source.querySelector("mark"))?.scrollIntoView({ block: !band ? "nearest" : fits ? "center" : "start" });
}

/** The page with the quote highlighted, and the pages that the quote runs on to. */
export function pageOf({ name, page: first, page_label, start, end, version }, library) {
  const figure = h("figure.sheet.loading", spinner());

  async function draw(page, from) {
    const response = await request("GET", "documents/page", { query: { name, page, start: from, end, version, library } });
    const [top, bottom] = response.headers.get("Highlight-Band")?.split(" ") ?? [], rest = response.headers.get("Highlight-Rest");
    if (page > first && !top) return;
    const src = URL.createObjectURL(await response.blob());
    const image = h("img", { src, alt: `Page ${page === first ? page_label ?? page : page} of ${name}, with the quote highlighted` });
    await image.decode().finally(() => URL.revokeObjectURL(src));
    if (page === first) fill(figure).classList.remove("loading");
    figure.append(h("a", { href: response.url, target: "_blank", title: "Open at full size" }, image,
      top && h("span.band", { style: { top: `${100 * top}%`, height: `${100 * (bottom - top)}%` } })));
    if (rest) await draw(page + 1, rest);
  }

  figure.drawn = draw(first, start).catch((error) =>
    fill(figure, h("p.reason", `The page cannot be shown. ${error.message} Below is the text as it was cited.`)).classList.remove("loading"));
  return figure;
}

/** `pieces` are [text, isQuoted]. Lines like "| a | b |" are drawn as the table they came from. */
export function passage(pieces) {
  const blocks = [];
  for (const line of split(pieces, /\n/)) {
    const text = line.map(([part]) => part).join("").trim();
    if (/^\|.*\|$/.test(text)) {
      if (!blocks.at(-1)?.matches(".table")) blocks.push(scrolling(".table", "Table", h("table")));
      const cells = split(line, /(?<!\\)\|/).slice(1, -1);
      if (!/^[-|: ]+$/.test(text)) blocks.at(-1).firstChild.append(h("tr", cells.map((cell) => h("td", marked(cell)))));
    } else if (/^#{1,6} /.test(text) && line.length === 1) {
      blocks.push(h("p", h("strong", marked([[text.replace(/^#+ /, ""), line[0][1]]]))));
    } else if (/^[-*] /.test(line[0]?.[0])) {
      if (!blocks.at(-1)?.matches("ul")) blocks.push(h("ul"));
      blocks.at(-1).append(h("li", { dir: "auto" }, marked(line.with(0, [line[0][0].slice(2), line[0][1]]))));
    } else if (text) {
      blocks.push(h("p", { dir: "auto" }, marked(line)));
    }
  }
  return blocks;
}

const marked = (pieces) => pieces.map(([text, quoted]) => (quoted && text.trim() ? h("mark", text) : text));

function split(pieces, separator) {
  const groups = [[]];
  for (const [text, quoted] of pieces) {
    text.split(separator).forEach((part, index) => {
      if (index) groups.push([]);
      if (part) groups.at(-1).push([part, quoted]);
    });
  }
  return groups;
}
