"""Stopping to ask, which is only for a term with several meanings or a question with no subject."""

import re

from ...language.questions import Part, subject, subject_terms
from ...language.terms import terms
from ...library import Library, Scope
from ...plans import Clarification
from ..protocol import Brief
from .intent import is_broad
from .phrases import phrase

_BARE = re.compile(
    r"(?:(?:what|who) (?:is|are|was|were)|what['’]s|tell (?:me|us) about|describe|explain|summari[sz]e|define"
    r"|(?:write |give me )?(?:an? )?(?:report|overview|summary|brief) (?:on|of|about)|请?介绍一?下?"
    r"|什么是)? ?(?:the )?"
    r"(?P<term>.{1,40}?)(?:是什么|是谁)?[?？.。]?",
    re.I,
)
_EVERY = re.compile(r"(?:all|both|any|either|every)\b(?: of them| one)?|都要?|全部|所有", re.I)
_NEGATION = re.compile(
    r"\b(?:not|neither|except|(?:anything|everything|all) but|other than)\b|n['’]t\b|不是|不要|除了", re.I
)
_CLAUSE_BREAK = re.compile(r"[,;，；]|(?<!thing)(?<!all) but |而是", re.I)
_LIST_BREAK = re.compile(r" (?:and|n?or) |[&和与、]", re.I)


def clarify(brief: Brief, library: Library, scope: Scope) -> Clarification:
    if brief.answers:
        if not has_no_subject(refine(brief, library, scope)):
            return Clarification()
    elif ambiguous := ambiguity(brief.query, library, scope):
        term, meanings = ambiguous
        return Clarification(
            needs_clarification=True,
            questions=[phrase("which_meaning", brief.language, term=term)],
            ambiguity_types=["subject"],
            choices=meanings,
            assumptions=[phrase("every_meaning", brief.language, term=term)],
        )
    elif not has_no_subject(brief.query):
        return Clarification()
    return Clarification(
        needs_clarification=True,
        questions=[phrase("which_subject", brief.language)],
        ambiguity_types=["subject"],
        choices=_subjects(library, scope),
        assumptions=[phrase("themes_assumed", brief.language)],
    )


def refine(brief: Brief, library: Library, scope: Scope) -> str:
    """The question with the user's answer in it. Assumptions narrow only a question that is unclear."""
    query = brief.query
    ambiguous = ambiguity(query, library, scope)
    ours = {phrase("themes_assumed", brief.language)}
    if ambiguous:
        ours.add(phrase("every_meaning", brief.language, term=ambiguous[0]))
    replies = [reply for _, reply in brief.answers[-1:]]
    if not replies and (ambiguous or has_no_subject(query)):
        replies = [assumption for assumption in brief.assumptions if assumption not in ours]
    reply = " ".join(replies).strip()
    if ambiguous:
        term, meanings = ambiguous
        if not (chosen := _meant(reply, term, meanings)):
            return Part(query, reply).query
        asked = query if len(chosen) == 1 or query.endswith(tuple("?？.。")) else f"{query}?"
        return " ".join(asked.replace(term, meaning, 1) for meaning in chosen)
    if not has_no_subject(query):
        return Part(query, reply).query
    if not reply or _EVERY.fullmatch(reply):
        return phrase("main_themes", brief.language)
    return _picked(reply, _subjects(library, scope)) or reply


def ambiguity(query: str, library: Library, scope: Scope) -> tuple[str, list[str]] | None:
    """The bare term that is all a question asks about, with its meanings, if it has several."""
    match = _BARE.fullmatch(query.strip())
    if not match or not subject(match["term"]) or len(match["term"].split()) > 2:
        return None
    meanings = library.meanings(match["term"], scope)
    return (match["term"], meanings) if len(meanings) > 1 else None


def has_no_subject(query: str) -> bool:
    vague = {"more", "work", "stuff", "info", "inform", "detail", "go"}
    return set(subject_terms(query)) <= vague and not (is_broad(query) and "about" not in query.lower())


def _subjects(library: Library, scope: Scope) -> list[str]:
    return [community.title for community in library.communities(scope, limit=5)]


def _meant(reply: str, term: str, meanings: list[str]) -> list[str]:
    """The meanings that a reply names, or else those that it does not rule out."""

    def named(text: str) -> list[str]:
        found = []
        for item in [text] if _picked(text, meanings) else map(str.strip, _LIST_BREAK.split(text)):
            words = set(terms(item)) - set(terms(term))
            shared = [len(words & set(terms(meaning))) for meaning in meanings]
            if picked := _picked(item, meanings):
                found.append(picked)
            elif shared.count(max(shared)) == 1:
                found.append(meanings[shared.index(max(shared))])
        return found

    if picked := _picked(reply, meanings):
        return [picked]
    wanted, unwanted = set[str](), set[str]()
    for clause in _CLAUSE_BREAK.split(reply.strip(".!。 ")):
        said, *denied = (piece.strip() for piece in _NEGATION.split(clause, maxsplit=1))
        wanted.update(meanings if _EVERY.match(said) and not named(said) else named(said))
        unwanted.update(*map(named, denied))
    if not wanted and (unwanted or not reply):
        wanted = set(meanings)
    return [meaning for meaning in meanings if meaning in wanted - unwanted]


def _picked(reply: str, choices: list[str]) -> str | None:
    """The choice that a reply gives by its number or its whole name."""
    ordinals = [r"first|一", r"second|二", r"third|三", r"fourth|四", r"fifth|五"]
    for number, choice in enumerate(choices, 1):
        ordinal = f"|{ordinals[number - 1]}" if number <= len(ordinals) else ""
        by_number = rf"(?:the |number |option |#|第)?(?:{number}{ordinal})(?: one|个)?[.)]?"
        if re.fullmatch(by_number, reply, re.I) or reply.casefold() == choice.casefold():
            return choice
    return None
