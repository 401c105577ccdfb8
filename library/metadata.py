"""What a document is, in the terms that people name it by."""

import re
from pathlib import PurePosixPath
from typing import TypedDict

from ..evidence import Status
from .organisations import organisations_in
from .parsers import ReadDocument
from .periods import named_period, opening_date, period_of, years_in
from .status import stated_status, status_by_name

FIRST_PAGE = 3000  # characters, at most
_FORM = re.compile(r"(?im)^(?:#+ )?(form [\dA-Z]{1,4}-[\dA-Z/-]{1,6})$")


class Metadata(TypedDict, total=False):
    """Fields of `DocumentInfo`. Empty ones are left out."""

    organisations: list[str]
    aliases: list[str]
    period_end: str
    fiscal_year: int
    quarter: int
    years: list[int]
    status: Status
    status_reason: str


def describe(document: ReadDocument, is_row: bool = False) -> Metadata:
    """What the text says. Also gives the document the date and title that its first page implies."""
    page = _first_page(document)
    found = Metadata()
    organisations, aliases = organisations_in(page)
    period = period_of(document.title, document.text)
    status, reason = stated_status(document.title, document.text)
    if organisations:
        found["organisations"], found["aliases"] = organisations, aliases
    if period.end:
        found["period_end"] = period.end
    if period.fiscal_year:
        found["fiscal_year"] = period.fiscal_year
    if period.quarter:
        found["quarter"] = period.quarter
    if reason:
        found["status"], found["status_reason"] = status, reason
    if not is_row:
        document.date = document.date or (None if period.end and _FORM.search(page) else opening_date(page))
        # The heading of an official form names the authority, which is the same for all who file it.
        if organisations and (form := _FORM.search(page, 0, 400)):
            when = f"Q{period.quarter} {period.fiscal_year}" if period.quarter else period.fiscal_year
            document.title = f"{organisations[0]} {form[1]} {when or document.date or ''}".strip()
    return found


def with_name(stated: Metadata, name: str, title: str, date: str | None) -> Metadata:
    """Adds what the relative path says. That is not stored, since a file that moves is not read again."""
    found = stated.copy()
    status, reason = status_by_name(name)
    if reason and "status" not in found:
        found["status"], found["status_reason"] = status, reason
    named = named_period(PurePosixPath(name).stem)
    if named.fiscal_year and "fiscal_year" not in found:
        found["fiscal_year"] = named.fiscal_year
    if named.quarter and "quarter" not in found:
        found["quarter"] = named.quarter
    own = [found["fiscal_year"]] if "fiscal_year" in found else [int(date[:4])] if date else []
    # A number in a title is as often a code as a year, so it counts only where nothing else dates it.
    found["years"] = list(dict.fromkeys(own + years_in(name))) or years_in(title)
    return found


def _first_page(document: ReadDocument) -> str:
    """A cover with few words counts together with the page after it."""
    turns = (offset for offset, _ in document.pages if offset > FIRST_PAGE / 5)
    return document.text[: min(next(turns, FIRST_PAGE), FIRST_PAGE)]
