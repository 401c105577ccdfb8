"""Numbers for the places that a report cites, and the list that says where each one is."""

import re
from collections.abc import Mapping

from ..evidence import Citation, Evidence
from .blocks import CitedDocument, Line, Reference, Span, as_prose, one_line
from .labels import label
from .sharing import public_name

_URL = re.compile(r"https?://[^\s<>\x00-\x1f]+", re.IGNORECASE)


class Bibliography:
    """One number for each place (a document, a heading and a page), in order of first use."""

    def __init__(self, language: str) -> None:
        self.language = language
        self._passages: dict[str, Evidence] = {}
        self._by_document: dict[tuple[str, str], list[Evidence]] = {}
        self._numbers: dict[tuple[object, ...], int] = {}
        self._cited: dict[int, list[tuple[Citation, bool]]] = {}

    def learn(self, passages: Mapping[str, Evidence]) -> None:
        for key, passage in passages.items():
            if key not in self._passages:
                self._passages[key] = passage
                self._by_document.setdefault((passage.name, passage.version), []).append(passage)

    def passage(self, citation: Citation) -> Evidence | None:
        """The passage that holds a quote, or whose lead does."""
        if citation.passage in self._passages:
            return self._passages[citation.passage]
        for passage in self._by_document.get((citation.name, citation.version), []):
            if any(
                p and p.start <= citation.start and citation.end <= p.end for p in (passage, passage.lead)
            ):
                return passage
        return None

    def number(self, citation: Citation) -> int:
        passage = self.passage(citation)
        within = tuple(passage.headings) if passage else citation.passage
        place = (citation.document, citation.version, citation.page, within)
        return self._numbers.setdefault(place, len(self._numbers) + 1)

    def cite(self, citation: Citation, reworded: bool) -> int:
        number = self.number(citation)
        self._cited.setdefault(number, []).append((citation, reworded))
        return number

    def title(self, citation: Citation) -> str:
        passage = self.passage(citation)
        return public_name(passage.title) if passage and passage.title else name_of(citation)

    def trail(self, citation: Citation) -> list[str]:
        """The headings above a quote, without the one that repeats the title."""
        passage = self.passage(citation)
        return [heading for heading in passage.headings if heading != passage.title] if passage else []

    def origin(self, citation: Citation, with_page: bool = True) -> Line:
        """The file or URL, the page, the date, and the status of a document that is not current."""
        passage, name = self.passage(citation), name_of(citation)
        kind = passage.kind if passage else "document"
        url = next((text for text in (name, citation.document) if _URL.fullmatch(text)), None)
        details = [page_of(citation, self.language)] if citation.page and with_page else []
        if kind in ("tool", "inference"):
            details.append(label("tool_result" if kind == "tool" else "inference", self.language))
        if passage and passage.date:
            fetched = kind == "web"
            details.append(label("fetched", self.language, date=passage.date) if fetched else passage.date)
        if passage and passage.status != "current":
            details.append(label(f"status_{passage.status}", self.language))
        line = [Span(url, "link") if url else Span(name, "name")]
        return line + [Span(f" · {detail}", "detail") for detail in details]

    def entries(self) -> list[Reference]:
        return [self._entry(number, cited) for number, cited in sorted(self._cited.items())]

    def documents(self) -> list[CitedDocument]:
        """Each cited document once, in order of first use, with its places."""
        documents: dict[tuple[str, str], CitedDocument] = {}
        for number, [(first, _), *_] in sorted(self._cited.items()):
            title = self.title(first)
            line = [Span(title, "source"), Span(" · ", "detail")] if title != name_of(first) else []
            document = CitedDocument(line + self.origin(first, with_page=False), [])
            trail = self.trail(first)
            # "3. Access" says little without its chapter, since each chapter has a 3.
            heading = " › ".join(trail[-2:] if trail and re.match(r"\w{1,2}[.)] ", trail[-1]) else trail[-1:])
            place = filter(None, [heading, page_of(first, self.language) if first.page else ""])
            documents.setdefault((first.document, first.version), document).places.append(
                (number, one_line(label("comma", self.language).join(place)))
            )
        return list(documents.values())

    def not_current(self) -> list[str]:
        """A warning for each cited document that is deprecated, superseded, archived or a draft."""
        warnings = []
        for [(first, _), *_] in self._cited.values():
            if (passage := self.passage(first)) and passage.status != "current":
                status = label(f"status_{passage.status}", self.language)
                if passage.status_reason and self.language == "en":  # the reason is worded in English
                    status += f": {passage.status_reason}"
                warnings.append(label("not_current", self.language, title=self.title(first), status=status))
        return warnings

    def _entry(self, number: int, cited: list[tuple[Citation, bool]]) -> Reference:
        first = cited[0][0]
        title, line = self.title(first), list[Span]()
        if title != name_of(first):
            line.append(Span(title, "source"))
        for heading in self.trail(first)[-2:]:
            line.append(Span(f" › {heading}" if line else heading))
        if line:
            line.append(Span(" · ", "detail"))
        quotes = self._quotes([citation for citation, _ in cited])
        reworded = self._quotes([citation for citation, reworded in cited if reworded])
        return Reference(number, line + self.origin(first), quotes, reworded)

    def _quotes(self, citations: list[Citation]) -> list[str]:
        """In the document's order, without any that lies inside another."""
        quotes, reached = list[str](), -1
        for citation in sorted(citations, key=lambda c: (c.start, -c.end)):
            quote = one_line(as_prose(citation.quote)).strip()
            if quote and not (citation.end <= reached and quotes and quote in quotes[-1]):
                quotes.append(quote)
            reached = max(reached, citation.end)
        return [label("quotation", self.language, text=quote) for quote in dict.fromkeys(quotes)]


def page_of(citation: Citation, language: str) -> str:
    """The printed number comes first, and then the one to type into a viewer."""
    if citation.page_label:
        return label("printed_page", language, label=one_line(citation.page_label), page=citation.page)
    return label("page", language, page=citation.page)


def name_of(citation: Citation) -> str:
    return public_name(citation.name or citation.document)
