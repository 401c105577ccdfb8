"""Text from outside the library, cut into citable passages as a document is."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

from ..evidence import Evidence, digest
from ..language.terms import terms
from ..library.parsers import ReadDocument
from ..library.splitting import split


def passages_of(read: ReadDocument, **source: Any) -> list[Evidence]:
    source |= {"title": read.title, "version": digest(read.text), "date": read.date}

    def span(start: int, end: int, **more: Any) -> Evidence:
        return Evidence(text=read.text[start:end], start=start, **source, **more)

    return [
        span(p.start, p.end, page=p.page, headings=p.headings, lead=p.lead and span(*p.lead, page=p.page))
        for p in split(read)
    ]


def by_words(query: str, passages: Sequence[Evidence]) -> list[Evidence]:
    """Scored by BM25 among themselves, best first, and otherwise in their order."""
    wanted = set(terms(query))
    counts = [Counter(terms(" ".join([*passage.headings, passage.text]))) for passage in passages]
    holding = Counter(term for count in counts for term in wanted & count.keys())
    usual = max(1.0, sum(count.total() for count in counts) / max(1, len(counts)))

    def score(count: Counter[str]) -> float:
        damping = 1.2 * (0.25 + 0.75 * count.total() / usual)
        return math.fsum(
            math.log(1 + (len(counts) - held + 0.5) / (held + 0.5)) * count[term] / (count[term] + damping)
            for term, held in holding.items()
        )

    scored = [p.model_copy(update={"score": score(count)}) for p, count in zip(passages, counts, strict=True)]
    return sorted(scored, key=lambda passage: -passage.score)
