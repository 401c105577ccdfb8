"""Finding a part's passages when the question is in lay words and the documents are not."""

import numpy as np

from ...evidence import Evidence, Passage
from ...library import Library, Scope
from ..questions import as_part, subject
from .reading import ranked_closely
from .relevance import Relevance, with_headings

_BY_MEANING = 30
_BY_WORDS = 12
_HOPELESS = 6.0  # log-odds behind the best passage
_SKIMMED = 80  # documents whose opening is embedded, in a library that has no vectors
_OPENING = 300  # characters
_OPENED = 5
_PASSAGES_OF_OPENED = 45


def gather(query: str, whole: str, library: Library, scope: Scope) -> list[Evidence]:
    """The best passages for one part of the question `whole`, best first.

    The part's own words and meaning nominate passages, and so do the whole question's.
    """
    relevance = Relevance(as_part(query), library, scope, whole)
    wordings = dict.fromkeys([relevance.query, relevance.asked, relevance.whole])

    def by_words(k: int) -> list[Passage]:
        return [hit for each in wordings for hit in library.search(subject(each) or each, k, "words", scope)]

    nominated = by_words(_BY_WORDS)
    near = [passage for wording in wordings for passage in library.nearest(wording, _BY_MEANING, scope)]
    if not near and library.models.can_embed(relevance.whole):
        near = [*by_words(_BY_MEANING), *_from_likely_documents(relevance, library, scope)]
    if not near:  # only words can vouch for a passage
        nominated = [passage for passage in nominated if relevance.coverage(with_headings(passage))]
    found = [*nominated, *near]
    if ranked := ranked_closely(relevance, found, library):
        return ranked
    matches = relevance.passages(found, trusted=1)
    return [
        match.evidence.model_copy(update={"score": match.score})
        for match in matches
        if match.score >= matches[0].score - _HOPELESS
    ]


def _from_likely_documents(relevance: Relevance, library: Library, scope: Scope) -> list[Passage]:
    """Until passages are embedded, the documents are skimmed as a person would: by title and opening."""
    hits = library.search(subject(relevance.whole) or relevance.whole, 200, "words", scope)
    documents = list(dict.fromkeys(hit.document for hit in hits))[: _SKIMMED // 2]
    if library.count(scope) <= _SKIMMED:
        documents = [info.document for info in library.documents(scope)]
    contents = [passages for passages in map(library.passages, documents) if passages]
    openings = [with_headings(passages[0])[:_OPENING] for passages in contents]
    found: list[Passage] = []
    for passages in (
        contents[at]
        for wording in (relevance.whole, relevance.query)
        for at in np.argsort(relevance.nearness(wording, openings))[-_OPENED:]
    ):
        if len(passages) > _PASSAGES_OF_OPENED:
            words = subject(relevance.part.query) or relevance.query
            passages = library.search(words, _PASSAGES_OF_OPENED // 3, "words", [passages[0].document])
        found += passages
    return found
