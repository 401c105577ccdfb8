"""A question as the local models should see it."""

import re

from ...language.terms import terms
from ...library import Library, Scope
from ..questions import subject_terms

_NAME = re.compile(r"(?<=[ (])([A-Z]\w+)(?:['’]s)?\b(?! [A-Z]) ?")
_COMMON, _RARE = 0.9, 2.5  # IDF: in two passages of five, and in one of twelve


def without_common_names(text: str, library: Library, scope: Scope) -> str:
    """The models take a shared name for an answer. One that is all over the library proves nothing."""
    if not _NAME.search(text):
        return text
    rarity = library.rarity(terms(text), scope)
    if max(rarity.values(), default=0.0) < _RARE:
        return text

    def unless_common(name: re.Match[str]) -> str:
        common = terms(name[1]) and all(rarity.get(term, _RARE) < _COMMON for term in terms(name[1]))
        return "" if common else name[0]

    rest = _NAME.sub(unless_common, text)
    return rest if subject_terms(rest) else text
