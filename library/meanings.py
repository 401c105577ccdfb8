"""Tell whether a bare term names several different things in the library."""

import re

from ..language.terms import terms
from .graph import Entity, EntityGraph
from .names import key_of

_MOST = 8  # a term in the subjects of more documents than this is an ordinary word of the library
# A title that ends so names a paper about the thing, or one edition of it, and not another thing.
_PAPER = re.compile(
    r"_(?:polic(?:y|ies)|terms|agreement|contract|statement|guide(?:line)?s?|handbook|manual|report|notes?"
    r"|minutes|faq|overview|summary|history|rules|procedures?|notice|memo|draft|final|review|v?\d+"
    r"|政_策|办_法|规_定|合_同|协_议|报_告|手_册)$"
)
_KIND = re.compile(
    r" (?:is|was|are|were) (?:an?|the) ((?:[\w-]+ ){0,4}?[\w-]+)"
    r"(?=[,.;]| (?:in|of|that|which|to|for|with|from|by)\b)"
    r"|是一[种个颗家款位部](?:[^，。]{0,20}的)?([^，。的]{1,10})[，。]"
)


def meanings(graph: EntityGraph, term: str) -> list[str]:
    """The subjects of different documents that the term could be short for.

    "Mercury" is unclear beside "Mercury Bank" and "Mercury (planet)". An organisation whose name opens the
    titles of its own policies is one thing.
    """
    key, view = key_of(term), graph.view
    subjects: dict[int, list[str]] = {}
    for subject in graph.subjects if key else ():
        if f"_{key}_" in f"_{subject}_":
            for place in graph.about(subject).tolist():
                subjects.setdefault(place, []).append(subject)
    if len(subjects) > _MOST:
        return []

    found: dict[str, str] = {}
    kinds: list[set[str]] = []
    for place, keys in sorted(subjects.items()):
        longest = key.count("_") + (3 if key.isascii() else 6)
        things = [other for other in keys if other.count("_") <= longest and not _PAPER.search(other)]
        if not things:
            continue
        fullest = max(sorted(things), key=len)
        name = graph.spelling(Entity(fullest, term)).removeprefix("The ")
        if fullest == key:
            # The name is the same in each, so only what its first sentence calls it tells them apart.
            match = _KIND.search(view.row(place).text[:200])
            kind = (match[1] or match[2]) if match else ""
            words = set(terms(kind))
            if not words or any(words & other for other in kinds):
                continue
            kinds.append(words)
            fullest, name = f"{key} {kind}", f"{name} ({kind.split()[-1]})"
        found.setdefault(fullest, name)
    return list(found.values())
