"""CSV: the report's tables, and then a row for each of its other claims."""

import csv
import io
import re
import unicodedata
from itertools import groupby

from ...evidence import Claim
from ..blocks import as_prose, one_line
from ..layout import reports_search, sections_of
from ..references import name_of, page_of
from ..structure import ABSTRACT
from .edition import Edition

_NUMBER = re.compile(r"[-+]?\d[\d.,]*%?")
# Where the list separator is ";", Excel starts a cell there too.
_FORMULA_AFTER_SEMICOLON = re.compile(r'(?<=;)(?=[ "]{0,8}[=+@-])(?! [-+]\d)')


def render(edition: Edition) -> bytes:
    text, tables, prose = io.StringIO(), _tables(edition), _claims(edition)
    rows = [*tables, [], *prose] if tables and prose[1:] else tables or prose
    csv.writer(text).writerows([inert(cell) for cell in row] for row in rows)
    return text.getvalue().encode("utf-8-sig")  # Excel needs the byte order mark to read UTF-8


def _tables(edition: Edition) -> list[list[str]]:
    """One table stands alone. Several follow each other, each under its section's title."""
    tables = []
    for _, title, claims in sections_of(edition.report):
        more: list[list[str]] = []  # the rest of the next table, which the report had no room for
        for _, group in groupby(claims, key=lambda claim: claim.block):
            block = list(group)
            more += [row for claim in block if claim.calculation for row in claim.calculation.more_rows]
            if shown := [claim for claim in block if claim.form in ("header", "row")]:
                rows = _table(edition, shown)
                padding = [""] * (len(rows[-1]) - 2)
                tables.append((title, rows + [[*row, *padding[len(row) :], *rows[-1][-2:]] for row in more]))
                more = []
    if len(tables) == 1:
        return tables[0][1]
    return [row for title, rows in tables for row in [[], [title], *rows]][1:]


def _table(edition: Edition, claims: list[Claim]) -> list[list[str]]:
    width = max(len(claim.cells) for claim in claims) or 1
    rows = []
    for claim in claims:
        cells = claim.cells or [as_prose(claim.text)]
        added = [edition.label("verdict"), edition.label("source")]
        if claim.form == "row":
            added = [_verdict(edition, claim), _sources(edition, claim)]
        rows.append([*cells, *[""] * (width - len(cells)), *added])
    return rows


def _claims(edition: Edition) -> list[list[str]]:
    rows = [[edition.label(key) for key in ("section", "statement", "verdict", "source", "quote")]]
    for section_id, title, claims in sections_of(edition.report):
        title = title or (edition.label("abstract") if section_id == ABSTRACT else "")
        for claim in (claim for claim in claims if claim.form not in ("header", "row")):
            quotes = " … ".join(as_prose(c.quote) for c in claim.citations if claim.verdict != "unsupported")
            text = as_prose(claim.text)
            if claim.calculation and claim.calculation.expression not in text:
                text += f" ({claim.calculation.expression})"
            rows.append([title, text, _verdict(edition, claim), _sources(edition, claim), quotes])
    return rows


def _verdict(edition: Edition, claim: Claim) -> str:
    if reports_search(claim):
        return ""
    verdict = edition.label(claim.verdict)
    return f"{verdict} ({edition.label('superseded')})" if claim.superseded else verdict


def _sources(edition: Edition, claim: Claim) -> str:
    places = [
        f"{name_of(c)} ({page_of(c, edition.language)})" if c.page else name_of(c)
        for c in claim.citations
        if claim.verdict != "unsupported"
    ]
    return edition.label("comma").join(dict.fromkeys(places))


def inert(cell: str) -> str:
    """An apostrophe keeps a spreadsheet from running a cell. A signed number stays a number."""
    cell = _FORMULA_AFTER_SEMICOLON.sub("'", one_line(cell).strip())
    runs = unicodedata.normalize("NFKC", cell[:1]) in ("=", "+", "-", "@") and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if runs else cell
