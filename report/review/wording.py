"""How every format words a cell."""

from collections import Counter

from ...schemas import CellData, CitationData, TableData
from ..blocks import one_line
from ..labels import label
from ..sharing import without_folders
from ..structure import Report


def shown(cell: CellData, language: str) -> str:
    return one_line(cell["value"] or label(cell["outcome"], language))


def standing(cell: CellData, language: str) -> str:
    """What a reader must know beside what is `shown`, in brackets."""
    keys = ["unsure"] if cell["outcome"] == "unsure" and cell["value"] else []
    keys += _marks(cell)
    return f"({label('comma', language).join(label(key, language) for key in keys)})" if keys else ""


def outcome(cell: CellData, language: str) -> str:
    return label("comma", language).join(label(key, language) for key in [cell["outcome"], *_marks(cell)])


def _marks(cell: CellData) -> list[str]:
    return ["corrected"] * cell["corrected"] + ["flagged"] * cell.get("flagged", False)


def tone(cell: CellData) -> str:
    """The name of its colour."""
    return "flagged" if cell.get("flagged") else "corrected" if cell["corrected"] else cell["outcome"]


def main_citations(cell: CellData) -> list[CitationData]:
    """The best one, with its lead-in and the others of its passage, in the document's order."""
    citations = cell["citations"]
    own = [each for each in citations[:2] if 0 <= citations[0]["start"] - each["end"] < 3]
    own += [each for each in citations if each["passage"] == citations[0]["passage"] and each not in own]
    return sorted(own, key=lambda each: each["start"])


def quote(cell: CellData) -> str:
    """For a cell with none, the reason."""
    text, done = "", None
    for each in main_citations(cell):
        text += ("" if done is None else " " if each["start"] - done < 3 else " … ") + each["quote"]
        done = each["end"]
    return one_line(text or without_folders(cell.get("reason", "")))


def page(cell: CellData) -> int | None:
    return cell["citations"][0]["page"] if cell["citations"] else None


def place(citation: CitationData, language: str) -> str:
    if printed := citation.get("page_label"):
        return label("printed_page", language, label=one_line(printed), page=citation["page"])
    return label("page", language, page=citation["page"]) if citation["page"] else ""


def remarks(table: TableData, report: Report) -> list[str]:
    """The count of each outcome, and then whatever went wrong."""
    language = report.language
    counts = Counter(cell["outcome"] for row in table["rows"] for cell in row["cells"])
    order = [key for key in ("found", "unsure", "not_found", "unreadable") if key in counts]
    tally = [f"{label(key, language)} {counts[key]:,}" for key in order]  # type: ignore[index]
    lines = [
        label("reviewed", language, count=len(table["rows"]), outcomes=tally),
        *report.missing,
        *report.notes,
    ]
    lines += [f"{label('unread', language)} {fault.name}: {fault.reason}" for fault in report.searched.unread]
    return [one_line(without_folders(line)) for line in lines]
