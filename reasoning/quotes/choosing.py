"""Which excerpts answer one part, in the order in which they earn a place."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from ...evidence import Evidence
from ...language.terms import terms
from ...retrieval.excerpts import Excerpt, excerpts_of, is_quotable, word_count
from .expecting import gives_expected
from .reading import Reading
from .relevance import Match, Relevance, Scored

_AT_HOME = 1.0  # log-odds
_MOST_BRIEFLY = 4  # sentences
_FEWEST_BRIEFLY = 3
_PASSAGES = 5
_FROM_ELSEWHERE = 3  # sentences of each passage but the first
_READ_ON = 0.3  # the chance at which a sentence brings the rest of its list or paragraph
_STEPS = 4
_WHOLE_LIST_WORDS = 110
_PLAINLY_THERE = 0.0
_ASKS_FOR_OLD = re.compile(
    r"\b(?:old(?:er)?|previous(?:ly)?|earlier|original(?:ly)?|archived?|superseded|draft|used to|changed?)\b"
    r"|旧|以前|之前|原来|过去|草案|变化",
    re.I,
)


class Choice(NamedTuple):
    needed: list[Excerpt]
    spare: list[Excerpt]  # for a reader who asks for more


def current_only(matches: Sequence[Match], outdated: Collection[str], question: str) -> list[Match]:
    """Without superseded documents, unless the question is about the past or only they can answer it.

    Where they disagree with what is quoted, the report's list of conflicts shows both.
    """
    years = re.findall(r"(?<!\d)\d{4}(?!\d)", question)

    def is_unwanted(found: Evidence) -> bool:
        return found.document in outdated and not any(y in f"{found.date}{found.title}" for y in years)

    if _ASKS_FOR_OLD.search(question):
        return list(matches)
    current = max((match.answers for match in matches if not is_unwanted(match.evidence)), default=-99)
    return [match for match in matches if not is_unwanted(match.evidence) or match.answers > current + 5]


def choose(relevance: Relevance, matches: Sequence[Match], briefly: bool) -> Choice:
    """The surer the best passage is, the less room is left for others."""
    scored = relevance.excerpts(matches) or relevance.excerpts(matches, every=True)
    if not scored:
        return Choice([], [])
    best = scored[0]
    doubt = min(max(3 - max(match.answers for match in matches), 0), 8)
    margin = 1.2 + 0.1 * doubt if briefly else 1.7 + 0.23 * doubt
    # More of the passage that answers is worth more to a reader than a stray line from elsewhere.
    beside = [e for e in scored if e.excerpt.evidence is best.excerpt.evidence and e.excerpt.form != "row"]
    behind = {each.excerpt: best.score - each.score - _AT_HOME * (each in beside) for each in scored}
    if briefly:
        for excerpt in behind:
            behind[excerpt] += _AT_HOME * (excerpt.evidence.document != best.excerpt.evidence.document)
    else:
        for steps, excerpt in enumerate(_after(best.excerpt, scored), 1):
            behind[excerpt] = min(behind[excerpt], 0.35 * steps)
    close = [each for each in scored if behind[each.excerpt] <= margin]
    if doubt <= 3 and not briefly:  # beside a sure answer, another passage must earn its place
        earned = {each.excerpt.evidence.key for each in close if behind[each.excerpt] <= margin - 0.5}
        close = [each for each in close if each.excerpt.evidence.key in earned]
    needed = _few_from_elsewhere(sorted(close, key=lambda each: behind[each.excerpt]))
    if briefly:
        needed = needed[:_MOST_BRIEFLY]
        settled = len(needed) == 1 and gives_expected(relevance.part.asked, best.excerpt.text)
        if len(beside) > _FEWEST_BRIEFLY and not settled:
            needed += beside[:_FEWEST_BRIEFLY]
    elif doubt <= 3 and relevance.reranks(best.excerpt.text) and _nearly_all(beside, needed):
        needed += beside  # a passage with a few holes reads worse than the whole
    listed = [excerpt for each in needed for excerpt in (each.excerpt, *_rest_of_list(each, scored))]
    whole = dict.fromkeys([listed[0], *_referred_to(relevance, listed, matches), *listed])
    spare = [excerpt for excerpt, gap in behind.items() if gap <= margin + 2 and excerpt not in whole]
    return Choice(list(whole), spare)


def choose_read(relevance: Relevance, reading: Reading, matches: Sequence[Match]) -> Choice:
    """The likelier a passage is to answer, the more of it. A rival of the best gets a line or two."""
    needed: list[Excerpt] = []
    spare: list[Excerpt] = []
    quoted = reading.worth_quoting()
    for found, chance in reading.chances[:_PASSAGES]:
        scored = relevance.excerpts([Match(found, 0, 0)])
        spare += [each.excerpt for each in scored[: _FROM_ELSEWHERE if spare else None]]
        if found not in quoted:
            continue
        likely = reading.of_section(found)
        # An item brings its lead-in and its fellows, so it must be nearer the best than a sentence need be.
        margins = {"item": 0.9, "row": 0.5}
        close = [e for e in scored if scored[0].score - e.score <= margins.get(e.excerpt.form, 0.7 + likely)]
        close = close[: 1 + (2 * chance > reading.chances[0][1]) + int(4 * likely)]
        if likely > _READ_ON:
            needed += [excerpt for each in close for excerpt in (each.excerpt, *_rest_of_list(each, scored))]
            needed += _after(scored[0].excerpt, scored)[:2]
            needed += _between(needed, scored)
        else:
            needed += [each.excerpt for each in close]
    whole = {each.place: each for each in [needed[0], *_referred_to(relevance, needed, matches), *needed]}
    return Choice(list(whole.values()), [each for each in spare if each.place not in whole])


def choose_chain(relevance: Relevance, evidence: Sequence[Evidence], matches: Sequence[Match]) -> Choice:
    """For an answer in several steps: from each of the search's first passages, its step.

    That is its best sentence, and the one that names another of them.
    """
    by_key = {match.evidence.key: match for match in matches}
    steps = [by_key[found.key] for found in evidence[:_STEPS] if found.key in by_key]
    scored = [each.excerpt for each in relevance.excerpts(steps, every=True)]
    needed: list[Excerpt] = []
    spare: list[Excerpt] = []
    for step in steps:
        own = [excerpt for excerpt in scored if excerpt.evidence is step.evidence]
        names = [
            set(terms(other.evidence.title)) for other in steps if other.evidence.title != step.evidence.title
        ]
        links = [each for each in own if any(name and name <= set(terms(each.text)) for name in names)]
        needed += dict.fromkeys([*own[:1], *links[:1]])
        spare += [excerpt for excerpt in own[1:3] if excerpt not in needed]
    return Choice(needed, spare)


def choose_all(evidence: Sequence[Evidence]) -> list[Excerpt]:
    """All of it in its own order, for what a tool or a user's executor returned, however terse."""
    chosen = []
    for found in evidence:
        excerpts = excerpts_of(found)
        start, end = len(found.text) - len(found.text.lstrip()), len(found.text.rstrip())
        chosen += excerpts or ([Excerpt(found, start, end, start)] if start < end else [])
    return chosen


def _nearly_all(passage: Sequence[Scored], needed: Sequence[Scored]) -> bool:
    return sum(each in needed for each in passage) >= 0.6 * len(passage)


def _few_from_elsewhere(ranked: Sequence[Scored]) -> list[Scored]:
    """Beyond the leading passage, only the best lines of the next few."""
    taken: Counter[str] = Counter()
    kept: list[Scored] = []
    for each in ranked:
        key = each.excerpt.evidence.key
        if key in taken or len(taken) < _PASSAGES:
            taken[key] += each.excerpt.form != "row" or key not in taken  # a table's rows go together
            if taken[key] <= _FROM_ELSEWHERE or each.excerpt.evidence is ranked[0].excerpt.evidence:
                kept.append(each)
    return kept


def _after(excerpt: Excerpt, scored: Sequence[Scored]) -> list[Excerpt]:
    """The rest of its paragraph, which goes on with the same thought."""
    beside = [each.excerpt for each in scored if each.excerpt.evidence is excerpt.evidence]
    later = [each for each in beside if each.line == excerpt.line and each.start > excerpt.start]
    return sorted(later, key=lambda each: each.start)


def _between(chosen: Sequence[Excerpt], scored: Sequence[Scored]) -> list[Excerpt]:
    """A sentence whose neighbours are both quoted reads better than a hole."""
    ordered = sorted((each.excerpt for each in scored), key=lambda each: each.start)
    return [
        middle
        for before, middle, after in zip(ordered, ordered[1:], ordered[2:], strict=False)
        if before.line == after.line and before in chosen and after in chosen
    ]


def _referred_to(relevance: Relevance, chosen: Sequence[Excerpt], matches: Sequence[Match]) -> list[Excerpt]:
    """What another document says, where the answer's paragraph sends the reader to it."""
    home = chosen[0]
    for pointer in (each for each in chosen if each.evidence is home.evidence and each.line == home.line):
        for title in dict.fromkeys(match.evidence.title for match in matches):
            if word_count(title) > 1 and title not in home.evidence.title and title in pointer.text:
                sought = relevance.about(pointer.text.replace(title, "").strip())
                there = sought.passages(
                    [match.evidence for match in matches if match.evidence.title == title]
                )
                found = sought.excerpts(there[:1])
                if found and found[0].answers > _PLAINLY_THERE:
                    return [found[0].excerpt, *_after(found[0].excerpt, found)[:2]]
    return []


def _rest_of_list(chosen: Scored, scored: Sequence[Scored]) -> list[Excerpt]:
    """A short list is quoted whole, unless one item of it is the answer."""
    excerpt = chosen.excerpt
    if excerpt.form != "item" or not (excerpt.needs and excerpt.needs[-1].introduces):
        return []
    listed = [
        each
        for each in excerpts_of(excerpt.evidence)
        if each.needs and each.needs[-1].place == excerpt.needs[-1].place and is_quotable(each)
    ]
    items = list({each.line: each for each in reversed(listed)}.values())[::-1]
    places = {item.place for item in items} - {excerpt.place}
    stands_out = all(each.answers < chosen.answers - 3 for each in scored if each.excerpt.place in places)
    most = _WHOLE_LIST_WORDS // (1 if excerpt.evidence is scored[0].excerpt.evidence else 3)
    return [] if stands_out or sum(word_count(item.text) for item in items) > most else items
