"""Chosen excerpts, set out as claims that read in order."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ...evidence import Claim, Evidence
from ...retrieval.excerpts import Excerpt, excerpts_of, is_clean, word_count
from ...retrieval.selection import Ranked

# The odds of answering, against the best excerpt's, that earn a place.
_IN_SHORT_ANSWER, _IN_REPORT, _ON_REQUEST = 0.08, 0.05, 0.005


class Choice(NamedTuple):
    needed: list[Excerpt]
    spare: list[Excerpt]  # for a reader who asks for more


def choose(ranked: Sequence[Ranked], briefly: bool) -> Choice:
    least = _IN_SHORT_ANSWER if briefly else _IN_REPORT
    return Choice(
        [each.excerpt for each in ranked if each.value >= least],
        [each.excerpt for each in ranked if least > each.value >= _ON_REQUEST],
    )


def whole_excerpts(evidence: Sequence[Evidence]) -> list[Excerpt]:
    """All of it in its own order, for what a tool or a user's executor returned, however terse."""
    chosen = []
    for found in evidence:
        start, end = len(found.text) - len(found.text.lstrip()), len(found.text.rstrip())
        chosen += excerpts_of(found) or ([Excerpt(found, start, end, start)] if start < end else [])
    return chosen


def named_excerpts(entries: Sequence[str], evidence: Mapping[str, Evidence]) -> list[Excerpt]:
    """The excerpts that an outline's "KEY:start:end" entries name, in its order."""
    found = []
    for key, *span in (entry.split(":") for entry in entries):
        if len(span) == 2 and key in evidence:
            start, end = map(int, span)
            within = [each for each in excerpts_of(evidence[key]) if start <= each.start and each.end <= end]
            found += within or [Excerpt(evidence[key], start, end, start)]
    return found


def within_budget(ranked: Iterable[Excerpt], words: int) -> list[Excerpt]:
    """The best excerpts that fit, each after what it needs. The first always fits."""
    chosen: dict[tuple[str, int], Excerpt] = {}
    for excerpt in ranked:
        new = [each for each in (*excerpt.needs, excerpt) if each.place not in chosen]
        new = [each for each in new if each is excerpt or is_clean(each)]
        cost = sum(word_count(each.text) for each in new)
        if chosen and words <= 0:
            break
        if not chosen or cost <= words:
            chosen.update((each.place, each) for each in new)
            words -= cost
    return list(chosen.values())


def as_claims(chosen: Sequence[Excerpt], section_id: str) -> list[Claim]:
    """The answer comes first, after what it needs. Each section of a source then reads in its own order."""
    groups: dict[tuple[str, ...], list[Excerpt]] = {}
    home = {need.place: excerpt for excerpt in reversed(chosen) for need in excerpt.needs}
    for excerpt in chosen:
        source = home.get(excerpt.place, excerpt).evidence
        groups.setdefault((source.document, source.version, *source.headings), []).append(excerpt)
    claims: list[Claim] = []
    block, previous = 0, None
    for group in groups.values():
        for excerpt in _in_reading_order(group):
            block += previous is None or not _same_block(previous, excerpt)
            claims.append(_claim(excerpt, section_id, block))
            previous = excerpt
    return claims


def _in_reading_order(ranked: Sequence[Excerpt]) -> list[Excerpt]:
    """From the best excerpt to the end, and then what came before it. A list or a table is not cut in two."""
    ordered = sorted(ranked, key=lambda each: each.place)
    first = ordered.index(ranked[0])
    if ranked[0].form == "header":
        # A table's rows read well in any order.
        rows = [each for each in ranked if each.needs and each.needs[-1].place == ranked[0].place]
        return [
            ranked[0],
            *rows,
            *(each for each in [*ordered[first + 1 :], *ordered[:first]] if each not in rows),
        ]
    while first and ordered[first].form in ("item", "row") and ordered[first - 1].form != "sentence":
        first -= 1
    return [*ordered[first:], *ordered[:first]]


def _same_block(previous: Excerpt, excerpt: Excerpt) -> bool:
    if excerpt.form == "row":
        return previous.form in ("header", "row") and previous.place[0] == excerpt.place[0]
    return (
        previous.evidence.key == excerpt.evidence.key
        and previous.line == excerpt.line
        and previous.start < excerpt.start
    )


def _claim(excerpt: Excerpt, section_id: str, block: int) -> Claim:
    inferred = excerpt.evidence.kind == "inference"
    return Claim(
        text=excerpt.text,
        section_id=section_id,
        verdict="inference" if inferred else "quoted",
        citations=[] if inferred else [excerpt.evidence.cite(excerpt.start, excerpt.end)],
        block=block,
        form=excerpt.form,
        cells=excerpt.cells,
    )
