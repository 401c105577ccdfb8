"""What the HTML page shows beside a sentence: its verdict, and its passages with the quotes highlighted.

Highlights are cut here, because offsets count code points and a browser's strings do not.
"""

import re
from collections.abc import Sequence
from html import escape
from itertools import groupby

from ...evidence import Citation, Claim, Evidence
from ..blocks import Span, as_prose, printable
from ..sharing import without_folders
from .edition import Edition

_CONTEXT = 1200  # characters shown on each side of a quote
_TAGS = {"source": "cite", "mark": "em"}
_CELL = re.compile(r"(?:\\\||[^|])+")

Range = tuple[int, int]


def span_html(span: Span) -> str:
    text = escape(span.text)
    if span.style == "text":
        return text
    if span.style == "link":
        return f'<a href="{text}" rel="noreferrer">{text}</a>'
    tag = _TAGS.get(span.style, "span")
    return f'<{tag} class="{span.style}">{text}</{tag}>'


def evidence_for(claims: Sequence[Claim], edition: Edition) -> str:
    """The claims are one sentence, or a run of quotes that share their standing."""
    claim = claims[0]
    uncited = claim.verdict in ("quoted", "supported") and not claim.citations
    badges = ["unchecked" if uncited else claim.verdict, *["superseded"] * claim.superseded]
    html = "".join(f'<span class="badge {key}">{escape(edition.label(key))}</span>' for key in badges)
    html = f'<p class="badges">{html}</p>'
    if claim.verdict != "quoted":
        html += f'<p class="statement">{_text(as_prose(claim.text))}</p>'
    if claim.verdict in ("unsupported", "unchecked") and claim.reason:
        html += f'<p class="reason">{_text(without_folders(claim.reason))}</p>'
    if claim.verdict == "unsupported":
        return html
    by_passage: dict[object, list[Citation]] = {}
    for citation in (citation for claim in claims for citation in claim.citations):
        passage = edition.bibliography.passage(citation)
        by_passage.setdefault(id(passage or citation), []).append(citation)
    return html + "".join(_source(citations, edition) for citations in by_passage.values())


def _source(citations: list[Citation], edition: Edition) -> str:
    bibliography, first = edition.bibliography, citations[0]
    number, passage = bibliography.number(first), bibliography.passage(first)
    trail = " › ".join(bibliography.trail(first))
    return (
        f'<section data-number="{number}">'
        f'<h2><span class="number">{number}</span>{_text(bibliography.title(first))}</h2>'
        f'<p class="origin">{"".join(map(span_html, bibliography.origin(first)))}</p>'
        + (f'<p class="trail">{_text(trail)}</p>' if trail else "")
        + f'<div class="passage">{_passage(*excerpt(passage, citations))}</div></section>'
    )


def excerpt(passage: Evidence | None, citations: list[Citation]) -> tuple[str, list[Range]]:
    """The text to show, and where its quotes are. A quote that the passage lacks is shown after it."""
    text, ranges, left = "", [], list(citations)
    for part in (passage.lead, passage) if passage else ():
        if part is None:
            continue
        held = [
            c for c in left if c.start >= part.start and part.text.startswith(c.quote, c.start - part.start)
        ]
        left = [c for c in left if c not in held]
        start = max(0, min((c.start - part.start for c in held), default=0) - _CONTEXT)
        end = max((c.end - part.start for c in held), default=0) + _CONTEXT
        text += "… " if start else ""
        shift = len(text) - start - part.start
        ranges += [(c.start + shift, c.end + shift) for c in held]
        text += part.text[start:end] + (" …\n" if end < len(part.text) else "\n")
    for citation in left:
        ranges.append((len(text), len(text) + len(citation.quote)))
        text += citation.quote + "\n"
    return text, sorted(ranges)


def _passage(text: str, ranges: list[Range]) -> str:
    """A paragraph for each line, but lines like "| a | b |" are drawn as the table they came from."""
    html = ""
    lines = re.finditer("[^\n]+", text)
    for is_table, group in groupby(lines, key=lambda line: line[0][0] == line[0][-1] == "|"):
        if is_table:
            rows = [
                [_marked(text, c.span(), ranges) for c in _CELL.finditer(text, *row.span())] for row in group
            ]
            body = "".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>" for row in rows)
            html += f'<div class="table"><table>{body}</table></div>'
        else:
            html += "".join(f"<p>{_marked(text, line.span(), ranges)}</p>" for line in group)
    return html


def _marked(text: str, within: Range, ranges: list[Range]) -> str:
    html, (done, limit) = "", within
    for start, end in ranges:
        start, end = max(start, done), min(end, limit)
        if start < end:
            html += f"{_text(text[done:start])}<mark>{_text(text[start:end])}</mark>"
            done = end
    return html + _text(text[done:limit])


def _text(text: str) -> str:
    return escape(printable(text))
