"""Chosen excerpts, set out as claims that read in order."""

from collections.abc import Iterable, Mapping, Sequence

from ...evidence import Claim, Evidence
from ...language.terms import terms
from ...retrieval.excerpts import Excerpt, excerpts_of, is_clean, word_count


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
    """The best passage first, and each passage in its own order."""
    groups: dict[tuple[str, ...], list[Excerpt]] = {}
    home = {need.place: excerpt for excerpt in reversed(chosen) for need in excerpt.needs}
    for excerpt in chosen:
        source = home.get(excerpt.place, excerpt).evidence
        groups.setdefault((source.document, source.version, *source.headings), []).append(excerpt)
    claims: list[Claim] = []
    block, previous = 0, None
    for group in groups.values():
        for excerpt in sorted(group, key=lambda each: each.place):
            block += previous is None or not _same_block(previous, excerpt)
            claims.append(_claim(excerpt, section_id, block))
            previous = excerpt
    return claims


def repeats(text: str, said: Iterable[set[str]]) -> bool:
    """Whether it makes a point already made. One with another figure or a negation is another point."""
    mine = set(terms(text))
    for other in said:
        differing = mine ^ other
        telling = any(term[0].isdigit() or term in ("not", "no", "never") for term in differing)
        if mine and not telling and len(differing) <= 0.2 * len(mine | other):
            return True
    return False


def _same_block(previous: Excerpt, excerpt: Excerpt) -> bool:
    if excerpt.form == "row":
        return previous.form in ("header", "row") and previous.place[0] == excerpt.place[0]
    return previous.evidence.key == excerpt.evidence.key and previous.line == excerpt.line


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
