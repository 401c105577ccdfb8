"""Finding a part's passages when the question is in lay words and the documents are not."""

from collections.abc import Sequence

from ...evidence import Evidence
from ...library import Library, Scope
from ..questions import as_part
from .relevance import Relevance, document_support

_LOOKED_AT = 40
_KEPT = 18


def gather(query: str, whole: str, library: Library, scope: Scope) -> list[Evidence]:
    """The best passages for one part of the question `whole`, best first.

    The part's own words and meaning nominate passages, and so do the whole question's. Documents that
    match throughout are favoured, since the part may share no word with its answer.
    """
    part = as_part(query)
    relevance = Relevance(part, library, scope, whole)
    rankings: list[tuple[float, Sequence[Evidence]]] = [
        (2.0, library.search(part.query, _LOOKED_AT, "words", scope)),
        (2.0, library.search(part.asked, _LOOKED_AT, "words", scope)),
        (1.0, library.search(whole or query, _LOOKED_AT, "words", scope)),
        (4.0, Relevance(part, library, scope).nearest[:_LOOKED_AT]),
        (3.0, relevance.nearest[:_LOOKED_AT]),
    ]
    found: dict[str, Evidence] = {}
    votes: dict[str, float] = {}
    for weight, ranking in rankings:
        for rank, passage in enumerate(ranking):
            found.setdefault(passage.key, passage)
            votes[passage.key] = votes.get(passage.key, 0.0) + weight * 8 / (8 + rank)
    support = document_support(list(found.values()), list(votes.values()))
    nominated = sorted(found.values(), key=lambda each: -votes[each.key] - 0.3 * support[each.document])
    matches = relevance.passages(nominated[:_KEPT])
    return [match.evidence.model_copy(update={"score": match.score}) for match in matches]
