"""One HTML file that needs nothing else, in which each sentence opens the passage behind it."""

import base64
import hashlib
from collections.abc import Sequence
from html import escape
from pathlib import Path

from ...evidence import Claim
from ..blocks import (
    Block,
    Bullets,
    Heading,
    Line,
    Paragraph,
    Quotation,
    Quotes,
    References,
    SourceList,
    Span,
    TableBlock,
)
from ..layout import reports_search
from .edition import Edition
from .page_evidence import evidence_for, span_html
from .page_redline import Redline

_CONTENTS_FROM = 6  # headings


def render(edition: Edition) -> bytes:
    style, script = (Path(__file__).with_name(f"page.{kind}").read_text("utf-8") for kind in ("css", "js"))
    policy = (
        f"default-src 'none'; style-src '{_hash(style)}'; script-src '{_hash(script)}'; "
        "base-uri 'none'; form-action 'none'"
    )
    body = _Body(edition)
    content = body.blocks(edition.blocks)

    def note(kind: str, text: str) -> str:
        return f'<p class="{kind}">{escape(text)}</p>' if text else ""

    return f"""<!doctype html>
<html lang="{edition.language}">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer">
<title>{escape(edition.title)}</title>
<style>{style}</style>
</head>
<body>
<main>
<header>
<h1>{escape(edition.title)}</h1>
{note("subtitle", edition.subtitle)}{note("hint", edition.label("open_hint") if body.templates else "")}
</header>
{note("warning", edition.warning)}{body.contents()}{body.redline.summary()}
<article>
{content}
</article>
</main>
<aside id="evidence" aria-label="{escape(edition.label("source"))}" tabindex="-1" hidden>
<button type="button" aria-label="{escape(edition.label("close"))}">×</button>
<div aria-live="polite"></div>
</aside>
{"".join(body.templates)}
<script>{script}</script>
</body>
</html>
""".encode()


def _hash(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


class _Body:
    def __init__(self, edition: Edition) -> None:
        self.edition = edition
        self.redline = Redline(edition)
        self.templates: list[str] = []  # what the panel shows, for each claim and each run of quotes
        self._template_ids: dict[tuple[int, ...], int] = {}
        self._headings: list[str] = []

    def blocks(self, blocks: Sequence[Block]) -> str:
        return "\n".join(self._block(block) for block in blocks)

    def contents(self) -> str:
        if len(self._headings) < _CONTENTS_FROM:
            return ""
        links = "".join(
            f'<li><a href="#part-{i}">{text}</a></li>' for i, text in enumerate(self._headings, 1)
        )
        summary = escape(self.edition.label("contents"))
        return f"<nav><details><summary>{summary}</summary><ol>{links}</ol></details></nav>"

    def _block(self, block: Block) -> str:
        match block:
            case Heading(text, 3):
                return f'<h2 class="small">{escape(text)}</h2>'
            case Heading(text, _):
                self._headings.append(escape(text))
                return f'<h2 id="part-{len(self._headings)}">{escape(text)}</h2>'
            case Paragraph(line):
                return f"<p>{self._line(line)}</p>"
            case Bullets(items, start):
                listed = "".join(f"<li>{self._line(item)}</li>" for item in items)
                return f"<ul>{listed}</ul>" if start is None else f'<ol start="{start}">{listed}</ol>'
            case SourceList(documents):
                listed = "".join(
                    f"<li>{self._line(document.line)}<p>"
                    + "; ".join(
                        f'<span id="reference-{number}">{escape(f"[{number}] {place}".strip())}</span>'
                        for number, place in document.places
                    )
                    + "</p></li>"
                    for document in documents
                )
                return f'<ul class="sources">{listed}</ul>'
            case Quotes(quoted):
                return "".join(f"<p>[{number}] {escape(' '.join(quotes))}</p>" for number, quotes in quoted)
            case TableBlock(header, rows):
                head = f"<thead>{self._row(header, 'th')}</thead>" if header else ""
                body = "".join(self._row(row, "td") for row in rows)
                return f'<div class="table"><table>{head}<tbody>{body}</tbody></table></div>'
            case Quotation(blocks, source):
                caption = f"<figcaption>— {self._line(source)}</figcaption>"
                return f"<figure><blockquote>{self.blocks(blocks)}</blockquote>{caption}</figure>"
            case References(entries):
                listed = "".join(
                    f'<li id="reference-{entry.number}">{self._line(entry.line)}'
                    + "".join(f"<blockquote>{escape(quote)}</blockquote>" for quote in entry.reworded)
                    + "</li>"
                    for entry in entries
                )
                return f'<ol class="references">{listed}</ol>'

    def _row(self, cells: list[Line], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{self._line(cell)}</{tag}>" for cell in cells) + "</tr>"

    def _line(self, line: Line) -> str:
        # A citation never starts a line.
        return "".join(map(self._span, line)).replace(' <a class="cite"', '&nbsp;<a class="cite"')

    def _span(self, span: Span) -> str:
        if span.style == "cite":
            target = f'href="#reference-{span.text}" data-opens="{self._template(span.claims)}"'
            return f'<a class="cite" {target} data-number="{span.text}" tabindex="-1">{span.text}</a>'
        if span.style != "text" or not span.claims or not span.text:
            return span_html(span)
        claim = span.claims[0]
        text = self.redline.in_place(claim, span.text)
        if reports_search(claim) or claim.form == "header":
            return text
        # The keyboard stops once at a table's row, not at each cell.
        again = claim.form == "row" and (id(claim),) in self._template_ids
        focus = 'tabindex="-1"' if again else 'tabindex="0" role="button" aria-controls="evidence"'
        classes = f"claim {claim.verdict}{' superseded' * claim.superseded}"
        return f'<span class="{classes}" data-opens="{self._template(span.claims)}" {focus}>{text}</span>'

    def _template(self, claims: Sequence[Claim]) -> str:
        key = tuple(map(id, claims))
        if key not in self._template_ids:
            self._template_ids[key] = number = len(self.templates)
            self.templates.append(
                f'<template id="e{number}">{evidence_for(claims, self.edition)}</template>\n'
            )
        return f"e{self._template_ids[key]}"
