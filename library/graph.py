"""The entity graph of a scope: which names are known, where each is mentioned and what is about it."""

from dataclasses import dataclass

import numpy as np

from ..language.terms import STOP_WORDS, fold, terms
from .names import DEFINES, HAS_HAN, IS_ABOUT, MAX_WORDS, MENTIONS, WORD, key_of
from .view import Places, View


@dataclass(frozen=True)
class Entity:
    key: str
    name: str  # as the text that named it spells it


class EntityGraph:
    def __init__(self, view: View) -> None:
        self.view = view
        self.subjects = self._keys(IS_ABOUT)
        self.known = self._keys(MENTIONS)
        self._in_passage: dict[int, list[Entity]] = {}

    def _keys(self, mark: str) -> frozenset[str]:
        query = "SELECT substr(term, 2) FROM vocabulary WHERE term >= ? AND term < ?"
        bounds = mark, chr(ord(mark) + 1)
        return self.view.layout.derived.get(
            mark, lambda: frozenset(key for (key,) in self.view.db.execute(query, bounds))
        )

    def about(self, key: str) -> Places:
        """The first passage of each document whose subject it is."""
        return self.view.holding(IS_ABOUT + key) if key in self.subjects else np.zeros(0, np.int64)

    def defining(self, key: str) -> Places:
        """The passages that define it, or open a section under its name."""
        return self.view.holding(DEFINES + key)

    def naming(self, key: str) -> Places:
        """The passages in which it was found as a name."""
        return self.view.holding(MENTIONS + key)

    def mentioning(self, entity: Entity) -> Places:
        """Also where it is part of a longer name, or stands in Chinese text, which marks no names."""
        places, words = self.naming(entity.key), terms(entity.name)
        if len(words) > 1 or HAS_HAN.match(entity.key):
            return np.union1d(places, self.view.phrase(words))
        return places

    def named_in(self, text: str, subjects_only: bool = False) -> list[Entity]:
        """The known entities in a text, in order. Of two that overlap, the longer is meant."""
        matches = list(WORD.finditer(text))
        words = [fold(match[0]) for match in matches]
        known = self.subjects if subjects_only else self.known
        found: dict[str, Entity] = {}
        reached = 0
        for start, first in enumerate(words):
            key, spans = first, [(first, start + 1)]
            for end in range(start + 1, min(len(words), start + MAX_WORDS)):
                key = f"{key}_{words[end]}"
                spans.append((key, end + 1))
            for key, end in reversed(spans):
                if end > reached and key in known:
                    name = text[matches[start].start() : matches[end - 1].end()]
                    if self._is_meant(key, name):
                        closed = name + ")" if name.count("(") > name.count(")") else name
                        found.setdefault(key, Entity(key, closed))
                        reached = end
                        break
        return list(found.values())

    def _is_meant(self, key: str, name: str) -> bool:
        """In lower case it may be ordinary words, unless the documents nearly always treat it as a name."""
        places = self.naming(key)
        if not len(places) or not name.islower():
            return len(places) > 0
        words = terms(name)
        if not words or name.split()[0] in STOP_WORDS:
            return False
        uses = self.view.phrase(words) if len(words) > 1 else self.view.holding(words[0])
        named = len(places) + sum(self.view.entry(place).passages - 1 for place in self.about(key)[:5])
        return named * 2 > len(uses)

    def in_passage(self, place: int) -> list[Entity]:
        """The names found when it was indexed, and the subjects of other documents that it names."""
        if place not in self._in_passage:
            row = self.view.row(place)
            found = {entity.key: entity for entity in self.named_in(row.text, subjects_only=True)}
            for name in filter(None, row.names.split("\n")):
                found.setdefault(key_of(name), Entity(key_of(name), name))
                whole = name.rpartition(" of ")[2].removeprefix("the ")  # "Chair of the Audit Committee"
                if key_of(whole) in self.known:
                    found.setdefault(key_of(whole), Entity(key_of(whole), whole))
            self._in_passage[place] = list(found.values())
        return self._in_passage[place]

    def spelling(self, entity: Entity) -> str:
        """Its name as the documents write it."""
        for place in self.naming(entity.key)[:1].tolist():
            for name in self.view.row(place).names.split("\n"):
                if key_of(name) == entity.key:
                    return name
        return entity.name
