"""What to search for next."""

from collections.abc import Sequence

from ...evidence import Evidence
from ...language.questions import Part, as_part, split, subject
from ...language.terms import terms
from ...library import Library, Scope
from ...retrieval import ANSWER, Retriever
from ...retrieval.features import passage_text


def rephrase(
    query: str, tried: Sequence[str], evidence: Sequence[Evidence], retriever: Retriever
) -> str | None:
    """The question's keywords, for a source that the pipeline did not search.

    The pipeline has already tried its spellings and its meaning, so it would find the same again.
    """
    part = as_part(query)
    if any(item.kind == "document" and item.query for item in evidence):
        return None
    parsed = retriever.parse(part)
    known = {form for term in (*parsed.terms, *parsed.context_terms) if term.known for form in term.forms}
    wording = " ".join(word for word in subject(parsed.text).split() if known.intersection(terms(word)))
    return wording if wording and terms(wording) not in map(terms, (query, *tried)) else None


def still_missing(query: str, evidence: Sequence[Evidence], library: Library, scope: Scope) -> list[str]:
    """The parts left unanswered, or the one part with the names that its best passage leads on to."""
    asked, missing = split(query), []
    for part in asked:
        ranked = Retriever(library, scope).rank(part, evidence)
        if ranked and ranked[0].score >= ANSWER:
            continue
        if len(asked) > 1:
            missing.append(part.query)
        elif ranked:
            seen = set(terms(passage_text(ranked[0])))
            open_words = " ".join(word for word in subject(query).split() if not seen.issuperset(terms(word)))
            names = [
                name
                for name in library.entities_in(ranked[0].text, scope)
                if name.lower() not in query.lower()
            ]
            missing += [Part(open_words, name).query for name in names[:2] if open_words]
    return missing
