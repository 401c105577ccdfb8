"""Local search: the entities that a question names, those named with them, and the passages of both."""

from ..library.graph import Entity
from ..library.names import key_of
from ..library.view import best
from .candidates import Candidates

_PASSAGES_READ = 24
_RELATED = 10


def neighbourhood(candidates: Candidates) -> tuple[list[str], list[int] | None]:
    """The related entities, and the passages to choose among. None if the documents name nothing."""
    view, graph, fused = candidates.view, candidates.subjects.graph, candidates.fused
    centres = [Entity(key, name) for name in candidates.query.entities if (key := key_of(name))]
    centres = [entity for entity in centres if len(graph.mentioning(entity))] + candidates.subjects.named
    if not centres:
        # The question names nothing known, so start from what its best passages name.
        centres = [entity for place in best(fused, 2) for entity in graph.in_passage(place)[:3]]

    closeness = view.zeros()
    for centre in set(centres):
        own = view.zeros()
        places = graph.mentioning(centre)
        own[places] = 1
        own[graph.defining(centre.key)] = 1.5
        for place in graph.about(centre.key).tolist():
            own[view.siblings(place)] = 1
            own[place] = 1.5
        closeness += own * view.rarity(len(places))
    if not closeness.any():
        return [], None
    closeness /= closeness.max()

    links: dict[str, tuple[float, Entity]] = {}
    own_keys = [f"_{centre.key}_" for centre in centres]
    for place in best(closeness * (1 + fused), _PASSAGES_READ):
        for entity in graph.in_passage(place):
            if not any(f"_{entity.key}_" in key for key in own_keys):
                weight, first = links.get(entity.key, (0.0, entity))
                links[entity.key] = weight + float(closeness[place]), first
    likely = sorted(links.values(), key=lambda link: -link[0])[: _RELATED * 6]
    strengths = {entity: weight * view.rarity(len(graph.mentioning(entity))) for weight, entity in likely}
    related = sorted(strengths, key=lambda e: -strengths[e] * (1 + len(graph.about(e.key)[:1])))[:_RELATED]
    for entity in related:
        for places in graph.about(entity.key), graph.defining(entity.key):
            if 0 < len(places) <= 3:
                closeness[places] = closeness[places].clip(min=0.4)

    return [entity.name for entity in related], closeness.nonzero()[0].tolist()
