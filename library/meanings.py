"""Tell whether a bare term names several different things in the library."""

import re

from .graph import Entity, Graph
from .names import key_of

_MOST = 6  # a term in more subjects than this is an ordinary word of the library
# Titles that end so name a paper about the thing, or one edition of it, and not another thing.
_PAPER = re.compile(
    r"_(?:polic(?:y|ies)|terms|agreement|contract|statement|guide(?:line)?s?|handbook|manual|report|notes?|minutes"
    r"|faq|overview|summary|history|rules|procedures?|notice|memo|draft|final|v?\d+|政_策|办_法|规_定|合_同|协_议|报_告|手_册)$"
)


def meanings(graph: Graph, term: str) -> list[str]:
    """The subjects of different documents that the term could be short for.

    "Mercury" is unclear beside "Mercury Bank" and "Mercury (planet)". An organisation whose name opens the
    titles of its own policies is one thing.
    """
    key = key_of(term)
    if not key:
        return []
    longest: dict[int, Entity] = {}
    for subject in sorted(s for s in graph.subjects if f"_{key}_" in f"_{s}_"):
        name = graph.spelling(Entity(subject, subject))
        extra = subject.count("_") - key.count("_")
        if extra <= (6 if not subject.isascii() else 2):
            for place in graph.about(subject).tolist():
                if place not in longest or len(subject) > len(longest[place].key):
                    longest[place] = Entity(subject, name)
    found: dict[str, str] = {}
    for _, entity in sorted(longest.items()):
        if not _PAPER.search(entity.key):
            found.setdefault(entity.key, entity.name)
    return list(found.values()) if len(found) <= _MOST else []
