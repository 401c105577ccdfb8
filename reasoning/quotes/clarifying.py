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
_EVERY = re.compile(r"(?:all|both|any|either|every)(?: of them| one)?|都要?|全部|所有", re.I)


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
        if not reply or _EVERY.fullmatch(reply):
            return query
        chosen = _chosen(reply, meanings)
        return query.replace(term, chosen, 1) if chosen else Part(query, reply).query
    if not has_no_subject(query):
        return Part(query, reply).query
    if not reply or _EVERY.fullmatch(reply):
        return phrase("main_themes", brief.language)
    return _chosen(reply, _subjects(library, scope), by_words=False) or reply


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


def _chosen(reply: str, choices: list[str], by_words: bool = True) -> str | None:
    """The choice that a reply picks: by number, by name, or by a word that only it has."""
    ordinals = [r"first|一", r"second|二", r"third|三", r"fourth|四", r"fifth|五"]
    for number, choice in enumerate(choices, 1):
        ordinal = f"|{ordinals[number - 1]}" if number <= len(ordinals) else ""
        by_number = rf"(?:the |number |option |#|第)?(?:{number}{ordinal})(?: one|个)?[.)]?"
        if re.fullmatch(by_number, reply, re.I) or reply.casefold() == choice.casefold():
            return choice
    shared = [len(set(terms(reply)) & set(terms(choice))) for choice in choices]
    if by_words and shared and shared.count(max(shared)) == 1:
        return choices[shared.index(max(shared))]
    return None
