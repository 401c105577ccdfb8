"""What to search for next."""

from collections.abc import Sequence

from ...evidence import Evidence
from ...language.terms import terms
from ...library import Library, Scope
from ..questions import Part, as_part, parts, subject, subject_terms
from .judging import strength
from .relevance import Relevance, with_headings


def rephrase(
    query: str, tried: Sequence[str], evidence: Sequence[Evidence], library: Library, scope: Scope
) -> str | None:
    """The words of the question that nothing found has, then all that the library knows."""
    part = as_part(query)
    if part.context and evidence and library.models.can_embed(query):
        return None  # its search already tried it with and without its situation, by words and by meaning
    words = subject(f"{part.asked} {part.context}").split()
    known = library.rarity(subject_terms(query), scope)
    in_library = [word for word in words if any(term in known for term in terms(word))]
    seen = {term for found in evidence for term in terms(with_headings(found))}
    unseen = [word for word in in_library if not seen.issuperset(terms(word))]
    used = {" ".join(terms(wording)) for wording in (query, *tried)}
    for wording in (" ".join(unseen), " ".join(in_library)):
        if any(term in known for term in terms(wording)) and " ".join(terms(wording)) not in used:
            return wording
    return None


def still_missing(query: str, evidence: Sequence[Evidence], library: Library, scope: Scope) -> list[str]:
    """The parts left unanswered, each with the names that the best passage leads on to."""
    asked = parts(query)
    missing = []
    for each in asked:
        relevance = Relevance(as_part(each), library, scope)
        matches = relevance.passages(evidence)
        if strength(relevance, matches) >= 0:
            continue
        if len(asked) > 1:
            missing.append(each)
            continue
        for best, *_ in matches[:1]:
            seen = set(terms(with_headings(best)))
            open_words = " ".join(word for word in subject(each).split() if not seen.issuperset(terms(word)))
            names = [
                name for name in library.entities_in(best.text, scope) if name.lower() not in each.lower()
            ]
            missing += [Part(open_words, name).query for name in names[:2] if open_words]
    return missing
