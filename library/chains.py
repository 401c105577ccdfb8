"""Follow entities from a question's best passages to those that answer the rest of it."""

from collections.abc import Sequence

from ..language.terms import terms
from .ranking import Ranker
from .results import Hop


def follow(ranker: Ranker, k: int, entities: Sequence[str], eager: bool) -> list[Hop]:
    view, graph = ranker.view, ranker.graph
    direct = ranker.hybrid(k)
    found: dict[int, tuple[float, list[str]]] = {place: (score, []) for place, score in direct}
    for place, score in direct[:2]:
        rest = view.bm25(set(ranker.terms) - set(terms(view.in_context(place))))
        for entity in graph.in_passage(place):
            about = graph.about(entity.key)
            if len(about) == 1 and view.entry(about[0]) is not view.entry(place):
                target = int(about[0])
                reached = score * (0.5 + 0.3 * float(rest[target]) / max(float(rest.max()), 1e-9))
                if reached > found.get(target, (0.0, []))[0]:
                    found[target] = reached, [entity.name]
    ranked = sorted(found.items(), key=lambda item: -item[1][0])[:k]
    return [Hop(passage=view.passage(place, score), via=via) for place, (score, via) in ranked]
