"""The library's documents as a model sees them: numbered, each with its subject, date and status."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from ...library import Library, Scope
from ...library.results import DocumentInfo
from ...models.tokens import count_tokens

_SEARCHED = 300  # passages whose documents lead the list
_TITLE_CHARS = 100
_SUBJECT_CHARS = 260


@dataclass
class Catalogue:
    lines: list[str] = field(default_factory=list)
    listed: list[DocumentInfo] = field(default_factory=list)

    def names(self, numbers: Iterable[int]) -> list[str]:
        return [self.listed[n - 1].name for n in dict.fromkeys(numbers) if 0 < n <= len(self.listed)]


def catalogue_of(question: str, library: Library, scope: Scope, tokens: int) -> Catalogue:
    """Titles come before subjects, and the documents nearest to the question before the others."""
    documents = {info.document: info for info in library.documents(scope)}
    nearest = [p.document for p in library.search(question, _SEARCHED, scope=scope)] if documents else []
    found = Catalogue()
    for document in dict.fromkeys([*nearest, *documents]):
        if info := documents.get(document):
            line = f"D{len(found.lines) + 1}. {_entry(info)}"
            if (tokens := tokens - count_tokens(line)) < 0 and found.lines:
                break
            found.lines.append(line)
            found.listed.append(info)
    for at, info in enumerate(found.listed):
        if tokens <= 0:
            break
        if subject := _subject(info, library):
            tokens -= count_tokens(subject)
            found.lines[at] += f": {subject}"
    if more := len(documents) - len(found.listed):
        found.lines.append(f"… and {more} more documents, which a search without a filter also covers")
    return found


def _entry(info: DocumentInfo) -> str:
    period = (
        f"fiscal {info.fiscal_year}" + f" Q{info.quarter}" * bool(info.quarter) if info.fiscal_year else ""
    )
    status = info.status if info.status != "current" else ""
    about = ", ".join(filter(None, [*info.organisations[:2], period or info.date, status]))
    return " ".join(info.title[:_TITLE_CHARS].split()) + (f" ({about})" if about else "")


def _subject(info: DocumentInfo, library: Library) -> str:
    """Its outermost headings, or else its first words."""
    passages = library.passages(info.document)
    chapters = dict.fromkeys(next((h for h in p.headings if h != info.title), "") for p in passages)
    headings = [heading for heading in chapters if heading]
    subject = " ".join(
        ("; ".join(headings) if len(headings) > 1 else passages[0].text if passages else "").split()
    )
    return subject[:_SUBJECT_CHARS] + "…" * (len(subject) > _SUBJECT_CHARS)
