"""Find old evidence in today's documents. Text that merely moved is the same evidence."""

import re
from bisect import bisect_right
from collections.abc import Iterable

from ..evidence import Calculation, Citation, Claim, Evidence
from .documents import Documents


class Anchors:
    def __init__(self, documents: Documents, fetched: Iterable[Evidence] | None = None) -> None:
        """`fetched` is today's evidence from outside the library. Without it, the old is taken to stand."""
        self._fetched = None if fetched is None else [item for item in fetched if item.kind != "document"]
        self._documents, self._library = documents, documents.library
        self._passages: dict[str, list[Evidence]] = {}

    def standing(self, evidence: Iterable[Evidence]) -> list[Evidence]:
        return [moved for item in evidence if (moved := self.evidence(item))]

    def evidence(self, old: Evidence) -> Evidence | None:
        """The same text where it stands now, or None if it is gone."""
        return self._in_todays_text(old) or self._as_it_was_read(old)

    def _as_it_was_read(self, old: Evidence) -> Evidence | None:
        """Evidence from a file that is unedited stands, even where a newer reader words it otherwise."""
        info = self._documents.today(old.document) if old.kind == "document" else None
        if info is None or not self._documents.unedited(old):
            return None
        today = info.model_dump(include={"document", "name", "status", "status_reason"})
        return old.model_copy(update=today | {"lead": old.lead and old.lead.model_copy(update=today)})

    def _in_todays_text(self, old: Evidence) -> Evidence | None:
        if old.kind != "document":
            return old if self._fetched is None else _within(old, self._fetched)
        info = self._documents.today(old.document)
        if info and info.version == old.version:
            return self._as_it_was_read(old)
        if found := self._find(old.document, old.text, old.start, old.headings):
            around, start = found
            lead = self.evidence(old.lead) if old.lead else None
            place = {"start": start, "end": start + len(old.text), "score": old.score, "lead": lead}
            return around.model_copy(update=place | {"text": old.text})
        return None

    def claim(self, old: Claim, passages: dict[str, Evidence]) -> tuple[Claim, list[Evidence]] | None:
        """The claim with its citations moved, and their passages. None if a quote of it is gone."""
        if old.calculation and not self._is_computed_again(old.calculation):
            return None
        citations, evidence = [], []
        for citation in old.citations:
            before = passages[citation.passage]
            passage = self._in_todays_text(before) or self._around(citation, before)
            passage = passage or self._as_it_was_read(before)
            if passage is None:
                return None
            start = citation.start - before.start
            if passage.text != before.text:
                start = passage.text.index(citation.quote)
            citations.append(passage.cite(start, start + len(citation.quote)))
            evidence.append(passage)
        claim = old.model_copy(update={"citations": citations})
        if old.calculation:
            moved = {(was.passage, was.start): now for was, now in zip(old.citations, citations, strict=True)}
            inputs = [moved.get((each.passage, each.start), each) for each in old.calculation.inputs]
            claim.calculation = old.calculation.model_copy(update={"inputs": inputs})
        return claim, evidence

    def _is_computed_again(self, old: Calculation) -> bool:
        """A new row changes a sum, though every cell that it cited still stands."""
        today = (item.calculation for item in self._fetched or () if item.calculation)
        return self._fetched is None or any(
            (c.expression, c.result) == (old.expression, old.result) for c in today
        )

    def _around(self, citation: Citation, before: Evidence) -> Evidence | None:
        """A quote can outlive the passage that it was cut from."""
        quote = before.model_copy(update={"text": citation.quote, "start": citation.start})
        moved = self._in_todays_text(quote)
        if moved is None or moved.kind != "document":
            return moved
        if not self._ends_as_before(moved, citation, before):
            return None
        whole = (
            p for p in self._passages_of(moved.document) if p.start <= moved.start and moved.end <= p.end
        )
        return next(whole, moved)

    def _ends_as_before(self, moved: Evidence, citation: Citation, before: Evidence) -> bool:
        """ "Up to 30" also occurs in "Up to 300": the quote's neighbours must not continue its words."""
        text = self._library.text(moved.document)
        start, end = citation.start - before.start, citation.end - before.start
        old = before.text[max(0, start - 1) : start], before.text[end : end + 1]
        new = text[max(0, moved.start - 1) : moved.start], text[moved.end : moved.end + 1]
        return all(a == b or not re.match(r"[A-Za-z0-9]", b) for a, b in zip(old, new, strict=True))

    def _find(self, document: str, text: str, near: int, headings: list[str]) -> tuple[Evidence, int] | None:
        if info := self._documents.today(document):
            candidates = [info.document]
        else:  # it may have been both renamed and edited
            candidates = [
                p.document for p in self._library.search(text[:500], 3, "words", self._documents.scope)
            ]
        for candidate in dict.fromkeys(candidates):
            whole, passages = self._library.text(candidate), self._passages_of(candidate)
            starts = [passage.start for passage in passages]
            places = [
                (passages[max(0, bisect_right(starts, match.start()) - 1)], match.start())
                for match in re.finditer(re.escape(text), whole)
            ]
            if places:
                return min(places, key=lambda place: (place[0].headings != headings, abs(place[1] - near)))
        return None

    def _passages_of(self, document: str) -> list[Evidence]:
        if document not in self._passages:
            self._passages[document] = list(self._library.passages(document))
        return self._passages[document]


def _within(old: Evidence, fetched: list[Evidence]) -> Evidence | None:
    around = [*fetched, *(item.lead for item in fetched if item.lead)]
    return next((item for item in around if item.document == old.document and old.text in item.text), None)
