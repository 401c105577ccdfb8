"""The date that a document gives itself."""

import re
from datetime import date

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_DAY, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<year>[12]\d{3})(?!\d)"
_FORMS = [
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"{_YEAR} ?[-/.年] ?(?P<month>\d\d?) ?[-/.月] ?{_DAY}",
        rf"{_DAY}[ -](?:(?:day )?of )?{_MONTH},?[ -]{_YEAR}",
        rf"{_MONTH} {_DAY},? {_YEAR}",
        rf"{_MONTH},? {_YEAR}",
        rf"{_YEAR} ?年 ?(?P<month>\d\d?) ?月",
    )
]
_NUMERIC = re.compile(rf"(\d\d?)([/.-])(\d\d?)\2{_YEAR}")
# Labels from the most telling to the least.
_LABELS = [
    re.compile(
        rf"(?:{label})(?: date)?(?: on| as of| from)?(?: the)?[ :：|]*(?=\w)", re.IGNORECASE | re.MULTILINE
    )
    for label in (
        r"(?:^|[.,;·|(–—-] ?|\b(?:is|version|policy) )effective|生效日期|施行日期|^本\w{1,8}自",
        r"(?:^|[.,;·|(–—-] ?)(?:last )?(?:updated|revised|modified|amended)|更新日期|更新时间|修订日期",
        r"^\W{0,3}(?:date|dated|published|issued|created|adopted|issue|publication)|发布日期|发布时间|^日期"
        r"|\b(?:agreement|contract) is (?:dated|made|entered into)",
    )
]
_YEAR_ALONE = re.compile(r"[12]\d{3}")
_OPENING = 1200


def parse_date(text: str) -> str | None:
    """The date that the text starts with, as YYYY-MM-DD. 01/02/2024 could be either, so it is none."""
    text = text.strip()
    if numeric := _NUMERIC.match(text):
        first, second = int(numeric[1]), int(numeric[3])
        clear = first == second or max(first, second) > 12
        return _iso(int(numeric["year"]), min(first, second), max(first, second)) if clear else None
    for form in _FORMS:
        if match := form.match(text):
            name = match["month"].lower()
            month = int(name) if name.isdigit() else _MONTHS.index(name.casefold()[:3]) + 1
            return _iso(int(match["year"]), month, int(match.groupdict().get("day", 1)))
    return None


def stated_date(text: str) -> str | None:
    """A labelled date near the top, such as "Effective date: 1 March 2024"."""
    lines = "\n".join(line for line in text[:_OPENING].split("\n") if _YEAR_ALONE.search(line))
    for label in _LABELS:
        for match in label.finditer(lines):
            if found := parse_date(lines[match.end() : match.end() + 40]):
                return found
    return None


def _iso(year: int, month: int, day: int) -> str | None:
    try:
        return date(year, month, day).isoformat()
    except ValueError:
        return None
