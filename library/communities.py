"""Group entities that are named together into themes, each summarised by sentences from its documents."""

import json
import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ..evidence import Passage
from ..language.sentences import sentence_spans
from ..language.terms import terms
from .graph import EntityGraph
from .names import CROSS_REFERENCE, DEFINES, HAS_HAN, key_of
from .results import Community
from .view import Scores, View

_PASSAGES = 20_000  # a larger scope is sampled evenly
_ENTITIES = 1500
_LINKED_A_PASSAGE = 12
_SENTENCES = 4


@dataclass
class Theme:
    entities: dict[str, str]  # key to name, the most central first
    places: dict[int, float]  # its passages, the most typical first
    documents: int


def communities(view: View, limit: int) -> list[Community]:
    return [
        Community(
            title=", ".join(_distinct(theme.entities)[:3]),
            entities=list(theme.entities.values())[:20],
            documents=theme.documents,
            summary=_summary(view, theme),
        )
        for theme in themes(view)[: max(0, limit)]
    ]


def survey(view: View, relevance: Scores, k: int) -> list[Passage]:
    """Global search: the themes take turns to give a passage, the large and relevant ones more often."""
    scored = []
    for theme in themes(view):
        places = np.fromiter(theme.places, np.int64)
        typical = np.fromiter(theme.places.values(), np.float32)
        fit = relevance[places] + 0.5 * typical / typical.max()
        weight = math.log(2 + theme.documents) * (0.3 + float(np.sort(relevance[places])[-3:].mean()))
        order = places[np.argsort(-fit, kind="stable")[:k]].tolist()
        scored += [(weight / turn, place) for turn, place in enumerate(order, 1)]
    scored.sort(key=lambda item: (-item[0], item[1]))
    return [view.passage(place, score) for score, place in scored[:k]]


def themes(view: View) -> list[Theme]:
    """Largest first. They are worked out when first asked for, and kept until the library changes."""
    return view.layout.derived.get(("themes", view.key), lambda: _themes(view))


def _themes(view: View) -> list[Theme]:
    named, spelling = _mentions(view)
    passages: dict[str, list[int]] = defaultdict(list)
    for place, keys in named.items():
        for key in keys:
            passages[key].append(place)
    weight = _salience(view, passages)
    groups = _cluster(
        {place: [key for key in keys if key in weight] for place, keys in named.items()}, weight
    )

    group_of = {key: number for number, group in enumerate(groups) for key in group}
    members: list[dict[int, float]] = [{} for _ in groups]
    for place, keys in named.items():
        votes: dict[int, float] = defaultdict(float)
        for key in filter(group_of.__contains__, keys):
            votes[group_of[key]] += weight[key]
        if votes:
            winner = max(votes, key=votes.__getitem__)
            # A mere list of names is not typical of anything.
            members[winner][place] = votes[winner] / math.sqrt(4 + len(keys))
    found = [
        Theme(
            {key: spelling[key] for key in sorted(group, key=lambda key: (-weight[key], key))},
            dict(sorted(places.items(), key=lambda item: (-item[1], item[0]))),
            _documents(view, places),
        )
        for group, places in zip(groups, members, strict=True)
        if places
    ]
    return sorted(found, key=lambda theme: (-theme.documents, -len(theme.places), min(theme.entities)))


def _documents(view: View, places: dict[int, float]) -> int:
    """How many documents give the theme a fair part of their passages."""
    own = Counter(view.layout.documents[list(places)].tolist())
    return max(1, sum(count * 8 >= view.catalog.entries[rank].passages for rank, count in own.items()))


def _mentions(view: View) -> tuple[dict[int, list[str]], dict[str, str]]:
    """The entity keys of each passage, and the commonest spelling of each key."""
    places = np.flatnonzero(view.mask)[:: 1 + view.size // _PASSAGES]
    query = (
        "SELECT id, names, substr(text, 1, 200) FROM passages WHERE id IN (SELECT value FROM json_each(?))"
    )
    rows = view.db.execute(query, (json.dumps(view.layout.ids[places].tolist()),))
    stored = {id_: (names, hash(opening)) for id_, names, opening in rows}
    graph = EntityGraph(view)
    named: dict[int, list[str]] = {}
    uses: Counter[str] = Counter()
    seen = set()
    for place in places.tolist():
        row = stored[view.layout.ids[place]]
        if row in seen:
            continue  # boilerplate counts once
        seen.add(row)
        names = row[0].split("\n")
        entry = view.entry(place)
        if HAS_HAN.search(entry.title + names[0]) and len(places) <= _PASSAGES // 10:
            names = [entity.name for entity in graph.in_passage(place)]
        if view.document_count > 1:
            names.append(entry.title[:200])  # every passage speaks of its document's subject
        uses.update(names)
        named[place] = [key for key in dict.fromkeys(map(key_of, names)) if key]
    return named, {key_of(name): name for name, _ in reversed(uses.most_common())}


def _salience(view: View, passages: dict[str, list[int]]) -> dict[str, float]:
    """The entities worth grouping: frequent, yet not everywhere, and names rather than ordinary words."""
    weight = {}
    for key, places in passages.items():
        documents = len(set(view.layout.documents[places].tolist()))
        everywhere = view.document_count >= 10 and documents * 2 > view.document_count
        if not everywhere and not CROSS_REFERENCE.match(key):
            spread = math.log(1 + view.document_count / documents)
            weight[key] = math.log(1 + len(places)) * math.sqrt(documents) * spread
    likely = sorted(weight, key=lambda key: (-weight[key], key))[: _ENTITIES * 2]
    titles = {key_of(view.entry(places[0]).title[:200]) for places in passages.values()}
    in_titles = {word for title in titles for word in title.split("_")}
    sampling = 1 + view.size // _PASSAGES
    for key in likely:
        if "_" not in key:
            as_word = max((len(view.holding(term)) for term in terms(key)), default=0)
            weight[key] *= min(0.8, len(passages[key]) * sampling / (1 + as_word))
        if len(view.holding(DEFINES + key)) > max(10, 0.6 * len(passages[key]) * sampling):
            weight[key] /= 10  # a heading of the documents' template, such as "Rejected Ideas"
        if key.count("_") < 4 and in_titles.issuperset(key.split("_")):
            weight[key] *= 1.5
    return {key: weight[key] for key in sorted(likely, key=lambda key: (-weight[key], key))[:_ENTITIES]}


def _cluster(named: dict[int, list[str]], weight: dict[str, float]) -> list[list[str]]:
    """Louvain communities of the graph in which entities that share a passage are linked."""
    import networkx

    keys = sorted(weight)
    number = {key: index for index, key in enumerate(keys)}  # sets of strings have no repeatable order
    links: dict[tuple[int, int], float] = defaultdict(float)
    for found in named.values():
        chosen = sorted(
            number[key] for key in sorted(found, key=lambda key: -weight[key])[:_LINKED_A_PASSAGE]
        )
        for pair in combinations(chosen, 2):
            links[pair] += 1 / (len(chosen) - 1)
    graph = networkx.Graph()
    graph.add_nodes_from(range(len(keys)))
    graph.add_weighted_edges_from((*pair, math.log1p(strength)) for pair, strength in sorted(links.items()))
    groups = networkx.community.louvain_communities(graph, resolution=1.2, threshold=1e-4, seed=0)
    return [[keys[index] for index in sorted(group)] for group in groups]


def _distinct(entities: dict[str, str]) -> list[str]:
    """The names, without those that repeat an earlier one."""
    kept: dict[str, set[str]] = {}
    for name in list(entities.values())[:20]:
        words = set(terms(name))
        if not any(words <= other or other <= words for other in kept.values()):
            kept[name] = words
    return list(kept)


def _summary(view: View, theme: Theme) -> list[Passage]:
    """Whole sentences that cover the theme's entities, from as many documents as they can."""
    wanted = {term: 1 / rank**0.5 for rank, name in _ranked_names(theme) for term in terms(name)}
    openings = sorted({view.siblings(place).start for place in list(theme.places)[:8]} & theme.places.keys())
    candidates = []
    for place in dict.fromkeys([*openings, *list(theme.places)[:30]]):
        text = view.row(place).text
        for order, (start, end) in enumerate(sentence_spans(text)):
            sentence = text[start:end]
            words = terms(sentence)
            prose = sentence[-1] in ".。" and not sentence[0].islower() and 5 <= len(words) <= 80
            lead = 1.5 if order == 0 and place in openings else 1.0
            form = (lead if prose else 0.01) / math.sqrt(10 + len(words)) / max(1, sentence.count(",") - 1)
            candidates.append((place, start, end, set(words) & wanted.keys(), form))
    summary: list[Passage] = []
    used: Counter[int] = Counter()
    while candidates and len(summary) < _SENTENCES:
        gains = [
            form * (0.1 + math.fsum(wanted[word] for word in words)) / (1 + used[view.entry(place).id])
            for place, _, _, words, form in candidates
        ]
        place, start, end, covered, _ = candidates.pop(int(np.argmax(gains)))
        if summary and max(gains) < summary[0].score / 20:
            break
        passage = view.passage(place, max(gains))
        span = {"text": passage.text[start:end], "start": passage.start + start, "end": passage.start + end}
        if all(span["text"] != earlier.text for earlier in summary):
            summary.append(passage.model_copy(update=span))
        used[view.entry(place).id] += 1
        wanted |= {word: wanted[word] / 2 for word in covered}
    return summary


def _ranked_names(theme: Theme) -> list[tuple[int, str]]:
    """The least central first, so that a term shared by two names keeps the greater weight."""
    return list(enumerate(theme.entities.values(), 1))[:20][::-1]
