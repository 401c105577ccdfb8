"""Follow entities from a question's best passages to those that answer the rest of it."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from ..language.terms import terms
from ..library.graph import Entity, EntityGraph
from ..library.names import CROSS_REFERENCE
from ..library.view import Places, Scores
from ..models.local import LocalModels
from .weights import probability

if TYPE_CHECKING:
    from .candidates import Candidates

# For each link further: how many passages are followed, and how many that they lead to are reranked.
_STEPS = [(4, 7), (2, 3), (2, 3)]
_NAMES_A_PASSAGE = 40
_TARGETS_A_NAME = 3
_NAMESAKES = 20  # a subject of more documents than this picks out none of them
_COMMON = 500  # passages; a name in more links nothing, unless a document is about it
_WORTH_FOLLOWING, _WORTH_RERANKING = 0.1, 0.02
_NAMED = 0.9  # the least odds of a short document whose subject the question names
_EAGER = 3  # times the probability, when a chain was asked for


class Subjects:
    """What the entity graph says of each passage, given the entities that a question names."""

    def __init__(self, graph: EntityGraph, question: str, match: Scores) -> None:
        self.graph, self._view = graph, graph.view
        self.named = graph.named_in(question)[:_NAMES_A_PASSAGE]
        self.mention = self._view.zeros()  # it names a rare entity that the question names
        self.about = self._view.zeros()  # the question names its document's subject
        for entity in self.named:
            places = self.mentioning(entity)
            rarity = self.rarity(places)
            self.mention[places] = np.maximum(self.mention[places], rarity)
            for place, share in self.documents_about(entity, match).items():
                # The longer the document, the less its name says about which passage is meant.
                whole, length = self._view.siblings(place), self.length(place)
                self.about[whole] = np.maximum(self.about[whole], rarity * share * 0.3 * length**2)
                self.about[place] = max(self.about[place], rarity * share * (1 - 0.7 * length**2))

    def mentioning(self, entity: Entity) -> Places:
        places = self.graph.naming(entity.key)
        return places if len(places) > _COMMON else self.graph.mentioning(entity)

    def length(self, place: int) -> float:
        """From 0 for a document of one passage to 1 for a long one."""
        return min(1.0, math.log(self._view.entry(place).passages, 16))

    def rarity(self, places: Places) -> float:
        """From 0 to 1. A small library is taken as part of a larger one, or nothing in it could be rare."""
        size = max(self._view.size, 200)
        return float(np.log((size + 1) / (max(1, len(places)) + 0.5)) / np.log((size + 1) / 1.5))

    def documents_about(self, entity: Entity, fit: Scores) -> dict[int, float]:
        """The fittest passage of each document about the entity, with that document's share of it."""
        openings = self.graph.about(entity.key).tolist()
        found = {}
        for opening in openings if len(openings) <= _NAMESAKES else ():
            scores = fit[self._view.siblings(opening)].copy()
            scores[0] += 0.1
            found[opening + int(np.argmax(scores))] = len(openings) ** -0.5
        return found


@dataclass
class Link:
    """A passage, and how it was reached."""

    place: int
    odds: float  # of being evidence, against the best passage's
    source: "Link | None" = None
    name: str = ""  # the entity followed from `source`
    question: str = ""  # what was still open there
    features: dict[str, float] = field(default_factory=dict)

    @property
    def path(self) -> "list[Link]":
        return [*(self.source.path if self.source else ()), self]


class Linker:
    def __init__(self, candidates: "Candidates", models: LocalModels | None, eager: bool) -> None:
        """`models` is None if the reranker does not know the language."""
        self._candidates, self._models, self._eager = candidates, models, eager
        self._view, self._subjects = candidates.view, candidates.subjects
        self._weight = {
            form: term.weight for term in candidates.query.terms for form in sorted(term.forms)[:1]
        }
        self.considered: list[Link] = []

    def follow(self, direct: Mapping[int, float]) -> list[Link]:
        """The passages that links make likelier than they are as direct hits, which come with their odds."""
        subjects = self._subjects
        # Rivals for one answer share its odds, but a question may need a note on each thing that it names.
        named = {at: _NAMED * float(subjects.about[at]) * (1 - subjects.length(at)) for at in direct}
        best = {at: Link(at, odds) for at, odds in named.items() if odds > direct[at]}
        frontier = [best.get(at) or Link(at, odds) for at, odds in direct.items()]
        for followed, reranked in _STEPS if self._eager else _STEPS[:2]:
            sources = [link for link in _likeliest(frontier)[:followed] if link.odds > _WORTH_FOLLOWING]
            linked: dict[int, Link] = {}
            for link in _likeliest(each for source in sources for each in self._linked(source)):
                linked.setdefault(link.place, link)
            self.considered += linked.values()
            frontier = []
            for link in [each for each in linked.values() if each.odds > _WORTH_RERANKING][:reranked]:
                if self._models:
                    text = self._view.in_context(link.place)
                    link.features["reranker"] = self._models.rerank(link.question, [text])[0]
                    self._weigh(link, "link reranker")
                if link.odds > (best[link.place].odds if link.place in best else direct.get(link.place, 0)):
                    best[link.place] = link
                    frontier.append(link)
        return _likeliest(best.values())

    def _weigh(self, link: Link, model: str) -> Link:
        """A linked passage is evidence only if the one that led to it is."""
        assert link.source
        link.odds = link.source.odds * min(0.99, probability(model, link.features) * _EAGER**self._eager)
        return link

    def _linked(self, source: Link) -> Iterator[Link]:
        view, subjects, path = self._view, self._subjects, [link.place for link in source.path]
        covered = {term for place in path for term in terms(view.in_context(place))}
        question, words, meaning = self._still_open(covered)
        fit = words + meaning
        text, document = view.row(source.place).text, view.entry(source.place)
        asked = self._weight.keys() - {term for entity in subjects.named for term in terms(entity.name)}
        cues = {term[:5]: self._weight[term] for term in sorted(asked)}  # so that "director" meets "directed"
        state = {
            "further": len(path) - 1,
            "nothing open": covered >= self._weight.keys(),
            "long source": subjects.length(source.place),
        }
        for entity in subjects.graph.in_passage(source.place)[:_NAMES_A_PASSAGE]:
            if self._weight.keys() >= set(terms(entity.name)):
                continue  # the question names it, so its passages were weighed as direct hits
            places, about = subjects.mentioning(entity), subjects.documents_about(entity, fit)
            defining = subjects.graph.defining(entity.key).tolist()
            if len(defining) > 3:
                # Each contract defines "Services" for itself.
                defining = [place for place in defining if view.entry(place) is document]
            about = dict.fromkeys(defining, 0.6 / max(1, len(defining))) | about
            near = places[np.argsort(-fit[places], kind="stable")[: _TARGETS_A_NAME + 1]].tolist()
            shared = state | _setting(entity.name, text, cues) | {"rarity": subjects.rarity(places)}
            for place in {*about, *(near if len(places) <= _COMMON else ())} - {*path}:
                if view.entry(place) is not document and CROSS_REFERENCE.match(entity.key):
                    continue
                features = shared | {
                    "subject": about.get(place, 0) * shared["rarity"],
                    "open words": float(words[place]),
                    "open meaning": float(meaning[place]),
                    "match": float(self._candidates.fused[place]),
                }
                link = Link(place, 0, source, entity.name, f"{entity.name} {question}", features)
                yield self._weigh(link, "link")

    def _still_open(self, covered: set[str]) -> tuple[str, Scores, Scores]:
        """The question without the words that a path holds, and how well each passage fits what is left."""
        asked = self._candidates.query.asked.split()
        question = " ".join(word for word in asked if not covered >= (set(terms(word)) or {""}))
        rest = [term for term in self._weight if term not in covered]
        words = self._view.bm25(rest)
        words /= max(float(words.max()), 1e-9)
        meaning = 0.2 + 0.6 * words  # the usual values, for passages without a vector
        if similarity := self._candidates.similarity:
            near = similarity.to_passages(self._view, question or " ".join(asked))
            meaning = np.where(np.isnan(near), meaning, near)
        share = sum(self._weight[term] for term in rest) / (sum(self._weight.values()) or 1)
        return question, words * share, meaning


def _likeliest(links: Iterable[Link]) -> list[Link]:
    return sorted(links, key=lambda link: (-link.odds, link.place))


def _setting(name: str, text: str, cues: dict[str, float]) -> dict[str, float]:
    """Whether a word of the question stands beside the name, and whether the name comes early."""
    at = text.find(name)
    if at < 0:
        return {"cue": 0.0, "early": 0.0}
    end = at + len(name)
    around = terms(text[max(0, at - 60) : at])[-4:] + terms(text[end : end + 30])[:2]
    cue = sum(cues.get(stem, 0) for stem in dict.fromkeys(term[:5] for term in around))
    return {"cue": min(1.0, cue / 3), "early": 1 / (1 + at / 150)}
