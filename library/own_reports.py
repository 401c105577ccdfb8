"""Recognise a report that sourcebook wrote, so that it never becomes evidence for the next one.

It goes by the report's closing phrases, which survive every format, a shell's redirection and a later edit.
"""

import re
import tomllib
from functools import cache
from pathlib import Path

NOTICE = "it is a report that sourcebook wrote, so it is not evidence; add the file by its own name to use it"
_FIRST_REFERENCE = re.compile(r"(?m)^(?:[-|] )?(?:\[1\]|1\.?) ")


def is_own_report(text: str) -> bool:
    for phrases in _phrases():
        if f"| {phrases['verdict']} | {phrases['source']} |" in text[:2000]:  # a spreadsheet
            return any(f"| {phrases[verdict]}" in text for verdict in ("quoted", "supported", "not_found"))
        if _is_review(text, phrases):
            return True
        for key in ("searched", "searched_one"):
            if key in phrases and _has_line(text, phrases[key]):
                empty = any(phrases[key] in text for key in ("no_evidence", "no_evidence_yet", "all_removed"))
                return empty or _FIRST_REFERENCE.search(text) is not None
    return False


def _is_review(text: str, phrases: dict[str, str]) -> bool:
    """A review table has the count of its outcomes or, as CSV, an outcome and a quote for each column."""
    openings = (
        phrases[key].partition("{outcomes}")[0] for key in ("reviewed", "reviewed_one") if key in phrases
    )
    fields = (f"| {phrases[key]}: " for key in ("outcome", "quote", "page_heading"))
    return all(field in text[:4000] for field in fields) or any(
        _has_line(text.replace("\n| ", "\n"), opening.rstrip()) for opening in openings
    )


def _has_line(text: str, phrase: str) -> bool:
    parts = phrase.split("{count}")
    pattern = r"(?m)^" + r"\d+".join(map(re.escape, parts))
    return max(parts, key=len) in text and re.search(pattern, text) is not None


@cache
def _phrases() -> list[dict[str, str]]:
    folder = Path(__file__).parent.with_name("report") / "phrases"
    return [tomllib.loads(path.read_text("utf-8")) for path in sorted(folder.glob("*.toml"))]
