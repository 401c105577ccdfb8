"""Follow entities from a question's best passages to those that answer the rest of it."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from ..language.terms import terms
from .clues import Lead
from .graph import Entity
from .names import CROSS_REFERENCE
from .ranking import RERANKED, Ranker
from .results import Hop
from .view import Places, Scores, best

# For each link further: how many passages are followed, and how many that they lead to are reranked.
_STEPS = [(4, 7), (2, 3), (2, 3)]
_NAMES_A_PASSAGE = 40
_TARGETS_A_NAME = 3
_LONG_SHOT = 0.03  # a linked passage with less chance than this displaces no direct hit
_NAMESAKES = 20  # a subject of more documents than this picks out none of them
_COMMON = 500  # passages; a name in more links nothing, unless a document is about it


def follow(ranker: Ranker, k: int, eager: bool) -> list[Hop]:
    """Direct hits and linked passages, by their chance of being evidence."""
    chains = _Chains(ranker, eager)
    leads = {lead.place: lead for lead in chains.direct(max(k, RERANKED))}
    frontier = _likeliest(leads.values())
    for followed, reranked in _STEPS if eager else _STEPS[:2]:
        ranked = _likeliest(leads.values())
        sources = [lead for lead in frontier[:followed] if lead.chance > ranked[0].chance / 10]
        linked: dict[int, Lead] = {}
        for lead in _likeliest(lead for source in sources for lead in chains.linked(source)):
            linked.setdefault(lead.place, lead)
        # What is far behind the k-th passage, or behind what is known of it already, is not worth the time.
        bar = ranked[k - 1].chance / 5 if len(ranked) >= k else 0.0
        hopeful = [
            lead
            for lead in linked.values()
            if lead.chance > bar and (lead.place not in leads or leads[lead.place].chance < lead.chance * 5)
        ]
        frontier = []
        for lead in hopeful[: max(reranked, k // 2)]:
            for logit in ranker.logits(lead.question, [lead.place]).values():
                lead.clues["reranker"] = logit
            known = leads[lead.place].chance if lead.place in leads else 0.0
            if lead.chance > max(known, _LONG_SHOT if len(ranked) >= k and not eager else 0.0):
                leads[lead.place] = lead
                frontier.append(lead)
        frontier = _likeliest(frontier)
    return [
        Hop(passage=ranker.view.passage(lead.place, lead.chance), via=[step.name for step in lead.path[1:]])
        for lead in _likeliest(leads.values())[:k]
    ]


def _likeliest(leads: Iterable[Lead]) -> list[Lead]:
    return sorted(leads, key=lambda lead: (-lead.chance, lead.place))


class _Chains:
    def __init__(self, ranker: Ranker, eager: bool) -> None:
        self.ranker, self.view, self.graph, self.eager = ranker, ranker.view, ranker.graph, eager
        self.named = self.graph.named_in(ranker.query)[:_NAMES_A_PASSAGE]
        self.weight = {term: self.view.rarity(len(self.view.holding(term))) for term in ranker.terms}

    def direct(self, count: int) -> list[Lead]:
        match, subject, mention = self.ranker.fused, self.view.zeros(), self.view.zeros()
        for entity in self.named:
            places = self._mentioning(entity)
            rarity = self._rarity(places)
            mention[places] = np.maximum(mention[places], rarity)
            for place, share in self._about(entity, match).items():
                # The longer the document, the less its name says about which passage is meant.
                whole, length = self.view.siblings(place), self._length(place)
                subject[whole] = np.maximum(subject[whole], rarity * share * 0.3 * length**2)
                subject[place] = max(subject[place], rarity * share * (1 - 0.6 * length**2))
        chosen = best(match + 0.55 * subject + 0.2 * mention, count)
        behind = self.ranker.behind(chosen)
        leads = []
        for place in chosen:
            clues = {"match": match[place], "subject": subject[place], "mention": mention[place]}
            clues |= {"reranker": behind[place]} if behind else {}
            leads.append(Lead(place, {clue: float(value) for clue, value in clues.items()}))
        return leads

    def linked(self, source: Lead) -> Iterator[Lead]:
        view, path = self.view, [lead.place for lead in source.path]
        covered = {term for place in path for term in terms(view.in_context(place))}
        question, words, meaning = self._still_open(covered)
        fit = words + meaning
        text, document = view.row(source.place).text, view.entry(source.place)
        asked = self.weight.keys() - {term for entity in self.named for term in terms(entity.name)}
        cues = {term[:5]: self.weight[term] for term in sorted(asked)}  # so that "director" meets "directed"
        state = {
            "further": len(path) - 1,
            "eager": self.eager,
            "nothing open": covered >= self.weight.keys(),
            "long source": self._length(source.place),
        }
        for entity in self.graph.in_passage(source.place)[:_NAMES_A_PASSAGE]:
            if self.weight.keys() >= set(terms(entity.name)):
                continue  # the question names it, so its passages were weighed as direct hits
            places, about = self._mentioning(entity), self._about(entity, fit)
            defining = self.graph.defining(entity.key).tolist()
            if len(defining) > 3:
                # Each contract defines "Services" for itself.
                defining = [place for place in defining if view.entry(place) is document]
            about = dict.fromkeys(defining, 0.6 / max(1, len(defining))) | about
            near = places[np.argsort(-fit[places], kind="stable")[: _TARGETS_A_NAME + 1]].tolist()
            shared = state | _setting(entity.name, text, cues) | {"rarity": self._rarity(places)}
            for place in {*about, *(near if len(places) <= _COMMON else ())} - {*path}:
                if view.entry(place) is not document and CROSS_REFERENCE.match(entity.key):
                    continue
                clues = {
                    "subject": about.get(place, 0) * shared["rarity"],
                    "open words": float(words[place]),
                    "open meaning": float(meaning[place]),
                    "match": float(self.ranker.fused[place]),
                    "same document": view.entry(place) is document,
                }
                yield Lead(place, shared | clues, source, entity.name, f"{entity.name} {question}")

    def _still_open(self, covered: set[str]) -> tuple[str, Scores, Scores]:
        """The question without the words that a path holds, and how well each passage fits what is left."""
        kept = [word for word in self.ranker.query.split() if not covered >= (set(terms(word)) or {""})]
        question = " ".join(kept)
        rest = [term for term in self.weight if term not in covered]
        words = self.view.bm25(rest)
        words /= max(float(words.max()), 1e-9)
        meaning = 0.15 + 0.3 * words  # the usual cosines, for passages without a vector
        if (near := self.ranker.nearness(question)) is not None:
            meaning = np.where(np.isnan(near), meaning, near)
        share = sum(self.weight[term] for term in rest) / (sum(self.weight.values()) or 1)
        return question, words * share, meaning

    def _mentioning(self, entity: Entity) -> Places:
        places = self.graph.naming(entity.key)
        return places if len(places) > _COMMON else self.graph.mentioning(entity)

    def _length(self, place: int) -> float:
        """From 0 for a document of one passage to 1 for a long one."""
        return min(1.0, math.log(self.view.entry(place).passages, 16))

    def _rarity(self, places: Places) -> float:
        """From 0 to 1. A small library is taken as part of a larger one, or nothing in it could be rare."""
        size = max(self.view.size, 200)
        return float(np.log((size + 1) / (max(1, len(places)) + 0.5)) / np.log((size + 1) / 1.5))

    def _about(self, entity: Entity, fit: Scores) -> dict[int, float]:
        """The fittest passage of each document about the entity, with that document's share of it."""
        openings = self.graph.about(entity.key).tolist()
        found = {}
        for opening in openings if len(openings) <= _NAMESAKES else ():
            scores = fit[self.view.siblings(opening)].copy()
            scores[0] += 0.1
            found[opening + int(np.argmax(scores))] = len(openings) ** -0.5
        return found


def _setting(name: str, text: str, cues: dict[str, float]) -> dict[str, float]:
    """The clues in where a passage names an entity."""
    at = text.find(name)
    if at < 0:
        return {}
    end = at + len(name)
    around = terms(text[max(0, at - 60) : at])[-4:] + terms(text[end : end + 30])[:2]
    cue = sum(cues.get(stem, 0) for stem in dict.fromkeys(term[:5] for term in around))
    return {"cue": min(1.0, cue / 3), "early": 1 / (1 + at / 150)}
