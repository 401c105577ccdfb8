"""The library's documents as a model sees them: numbered, each with its subject, date and status."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from ...library import Library, Scope
from ...library.results import DocumentInfo
from ...models.tokens import count_tokens

_SEARCHED = 300  # passages whose documents lead the list
_TITLE_CHARS = 100
_SUBJECT_CHARS = 260, 1500  # the least, and the most where a small library leaves room
_CHARS_A_TOKEN = 4


@dataclass
class Catalogue:
    lines: list[str] = field(default_factory=list)
    listed: list[DocumentInfo] = field(default_factory=list)

    def names(self, numbers: Iterable[int]) -> list[str]:
        return [self.listed[n - 1].name for n in dict.fromkeys(numbers) if 0 < n <= len(self.listed)]

    def with_contents(self, documents: Sequence[str], library: Library, tokens: int) -> "Catalogue":
        """With many more of these documents' headings, so that a model can see what it has not yet read."""
        lines, places = list(self.lines), {info.document: at for at, info in enumerate(self.listed)}
        chars = min(_CHARS_A_TOKEN * tokens // max(1, len(documents)), _SUBJECT_CHARS[1])
        for at in (places[document] for document in documents if document in places):
            line = f"D{at + 1}. {_entry(self.listed[at])}: {_subject(self.listed[at], library, chars)}"
            lines[at] = max(lines[at], line, key=len)
        return Catalogue(lines, self.listed)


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
        share = _CHARS_A_TOKEN * tokens // (len(found.listed) - at)
        if subject := _subject(info, library, sorted([share, *_SUBJECT_CHARS])[1]):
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


def _subject(info: DocumentInfo, library: Library, chars: int) -> str:
    """The headings with most text under them, in their order, or else its first words."""
    passages = library.passages(info.document)
    sizes = Counter(h for passage in passages for h in dict.fromkeys(passage.headings) if h != info.title)
    chosen, left = set(), chars
    for heading, size in sizes.most_common():
        if size < len(passages) and len(heading) < left:
            chosen.add(heading)
            left -= len(heading) + 2
    if len(chosen) > 1:
        return " ".join("; ".join(heading for heading in sizes if heading in chosen).split())
    opening, most = " ".join(passages[0].text.split()) if passages else "", _SUBJECT_CHARS[0]
    return opening[:most] + "…" * (len(opening) > most)
