"""The sentences and rows to quote from ranked passages: the answer first, then whatever adds to it."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ..evidence import Evidence
from ..language.sentences import sentences
from ..language.terms import terms
from .excerpts import Excerpt, continuation, excerpts_of, is_clean, is_quotable, whole_list, word_count
from .features import Scorer, coverage, sentence_features, sentence_text
from .query import Query
from .scope import clause_opening, holds_code, holds_its_like
from .weights import Column, Features, logits

_PASSAGES = 8
_EMBEDDED, _RERANKED = 8, 5  # sentences of a passage
_UNLIKELY = 0.01  # of the best passage's probability
# The fit is to one sentence with the fact, but a reader also wants its neighbours on the same point.
_SOFTENING = 0.65
_UNDER_ITS_HEADING, _REFERRED_TO = 0.12, 0.15  # the least odds
_USUAL_WORDS = 20  # of a sentence
_SURE_OF_PASSAGE = 0.5


class Ranked(NamedTuple):
    excerpt: Excerpt
    value: float  # its odds of answering, against the best excerpt's


def select(query: Query, passages: Sequence[Evidence], scorers: Sequence[Scorer]) -> list[Ranked]:
    """Best first, with no point made twice. The passages come best first, each with its scorer."""
    ranked: list[Ranked] = []
    referred_to = _referred_to(passages[:_PASSAGES])
    for passage, scorer in list(zip(passages, scorers, strict=True))[:_PASSAGES]:
        share = passage.score / (passages[0].score or 1)
        if passage is referred_to:
            share = max(share, _REFERRED_TO)
        if ranked and share < _UNLIKELY:
            continue
        if not (excerpts := quotable(query, passage)):
            continue
        _, _, scores = sentence_stages(query, excerpts, scorer)[-1]
        # All of a section bears on a question that its heading asks.
        least = _UNDER_ITS_HEADING * coverage(query.terms, terms(" ".join(passage.headings[-1:])))
        odds = [max(each, least) for each in _odds(scores)]
        ranked += [Ranked(each, share * own) for each, own in zip(excerpts, odds, strict=True)]
    ranked.sort(key=lambda each: -each.value)
    best = ranked[0].value if ranked else 1
    # After the answer, room is limited, so a long sentence must be likelier than a short one.
    ranked[1:] = sorted(
        ranked[1:], key=lambda each: -each.value / max(word_count(each.excerpt.text), _USUAL_WORDS)
    )
    chosen: dict[tuple[str, int], Ranked] = {}
    said: list[set[str]] = []
    for excerpt, value in ranked:
        if excerpt.place in chosen or repeats(excerpt.in_context, said):
            continue
        said.append(set(terms(excerpt.in_context)))
        rest = whole_list(excerpt) if value >= _SURE_OF_PASSAGE * best else []
        for each in (excerpt, *continuation(excerpt), *rest):
            chosen.setdefault(each.place, Ranked(each, value / (best or 1)))
    return list(chosen.values())


def located(query: Query, passages: Sequence[Evidence]) -> list[Ranked]:
    """All of the clause or the page that the question asks to see, in its own order."""
    opens, found = clause_opening(query.limits.location), []
    for passage in sorted(passages, key=lambda each: (each.name, each.start)):
        excerpts = [each for each in excerpts_of(passage) if is_clean(each) and each.form != "header"]
        if not opens.search("\n".join(passage.headings)) and (line := opens.search(passage.text)):
            excerpts = [each for each in excerpts if each.end > line.start()]
            own = [each for each in excerpts if each.line == excerpts[0].line]
            excerpts = own + [
                each for each in excerpts if any(need.place == own[-1].place for need in each.needs)
            ]
        found += [Ranked(each, 1.0) for each in excerpts]
    return found


def likeliest_sentence(query: Query, passage: Evidence, scorer: Scorer) -> Excerpt | None:
    """Without the reranker."""
    excerpts = quotable(query, passage)
    return (
        excerpts[int(sentence_stages(query, excerpts, scorer, rerank=False)[-1][2].argmax())]
        if excerpts
        else None
    )


def sentence_stages(
    query: Query, excerpts: Sequence[Excerpt], scorer: Scorer, rerank: bool = True
) -> list[tuple[str, Features, Column]]:
    """A cascade within one passage. A sentence that is not read gets the lowest value of those that are."""
    kind = "sentence" if scorer.english else "multilingual sentence"
    features = sentence_features(query, excerpts)
    found = [("sentence words", features, logits("sentence words", features))]

    def add(name: str, count: int, measure: Callable[[list[str]], Column]) -> None:
        rows = np.argsort(-found[-1][2], kind="stable")[:count]
        values = measure([sentence_text(excerpts[at]) for at in rows]) if len(excerpts) > 1 else np.zeros(1)
        column = np.full(len(excerpts), values.min())
        column[rows] = values
        more = found[-1][1] | {name: column}
        found.append((f"{kind} {name}", more, logits(f"{kind} {name}", more)))

    if scorer.similarity is not None:
        # Words cannot tell which sentences of another language to embed.
        add("nearness", _EMBEDDED * (1 if scorer.english else 3), lambda texts: scorer.nearness(texts, True))
        if rerank and scorer.reranks:
            add("reranker", _RERANKED, scorer.rerank)
    return found


def repeats(text: str, said: Iterable[set[str]]) -> bool:
    """Whether it makes a point already made. One with another figure or a negation is another point."""
    mine = set(terms(text))
    for other in said:
        differing = mine ^ other
        telling = any(term[0].isdigit() or term in ("not", "no", "never") for term in differing)
        if mine and not telling and len(differing) <= 0.2 * len(mine | other):
            return True
    return False


def quotable(query: Query, passage: Evidence) -> list[Excerpt]:
    excerpts = excerpts_of(passage)
    # A slide or a form may be nothing but labels.
    found = list(filter(is_quotable, excerpts)) or [e for e in excerpts if is_clean(e) and not e.introduces]
    codes = query.limits.codes
    return [
        each
        for each in found
        if any(holds_code(each.text, code) for code in codes)
        or not (each.form == "row" and any(holds_its_like(each.text, code) for code in codes))
    ]


def _referred_to(ranked: Sequence[Evidence]) -> Evidence | None:
    """Where the best passage sends its reader to another document by name, the passage that it means."""
    for sentence in sentences(ranked[0].text) if ranked else ():
        others = [each for each in ranked if each.title != ranked[0].title and len(terms(each.title)) > 1]
        if named := [each for each in others if each.title in sentence]:
            sought = set(terms(sentence.replace(named[0].title, "")))
            return max(named, key=lambda each: len(sought.intersection(terms(each.text))))
    return None


def _odds(scores: Column) -> list[float]:
    return np.exp((scores - scores.max()) * _SOFTENING).tolist()  # type: ignore[no-any-return]
