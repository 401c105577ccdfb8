"""A question, parsed once against the library."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..evidence import Evidence
from ..language.detect import function_words, language_of
from ..language.questions import Part, is_instruction, is_question, subject_terms
from ..language.sentences import sentences
from ..language.terms import WORDS, fold, terms
from ..library import Scope
from ..library.view import View
from ..schemas import Interpretation
from .answer_types import AnswerType, answer_type
from .scope import Limits, holds_code, limits_of, without
from .vocabulary import Vocabulary, with_other_names

_WORD = re.compile(r"(?<![\w./@-])[^\W_]+(?:&\w+)?(?![\w@]|[./]\w|['’]t)")
_ABOUT_THE_PAST = re.compile(
    r"\b(?:(?<!how )old(?:er)?|previous(?:ly)?|earlier|original(?:ly)?|archived?|superseded|draft|used to"
    r"|changed)\b|旧|以前|之前|原来|过去|草案|变化",
    re.I,
)
_LONGEST = 300  # words that are corrected or expanded; more is pasted text
_SMALL = 30  # passages: too few to tell that a name is everywhere


class Term(NamedTuple):
    forms: frozenset[str]  # index terms
    weight: float  # IDF
    known: bool


@dataclass(frozen=True)
class Query:
    part: Part
    asked: str  # spelt as the library spells it, without instructions or the words that set its scope
    context: str
    entities: tuple[str, ...]  # that a plan says it is about
    language: str  # "und" if it is only known not to be English
    terms: tuple[Term, ...]
    context_terms: tuple[Term, ...]  # of the context and the instructions
    instruction_terms: frozenset[str]
    answer_type: AnswerType
    scope: Scope
    limits: Limits
    about_the_past: bool
    unknown_names: tuple[str, ...]
    interpretation: Interpretation

    @property
    def text(self) -> str:
        """As the models read it."""
        return f"{self.context} {self.asked}".strip()

    @property
    def finds_nothing(self) -> bool:
        return bool(self.limits.unknown and not self.limits.codes) or not re.search(r"\w", self.part.query)

    def beside(self, evidence: Sequence[Evidence]) -> "Query":
        """What the library lacks is not unknown if this evidence, from the web or a tool, has it."""
        text = "\n".join(f"{item.title} {item.text}" for item in evidence if item.kind != "document")
        present = set(terms(text))
        unknown = [code for code in self.limits.unknown if not holds_code(text, code)]
        return replace(
            self,
            terms=tuple(
                Term(term.forms, term.weight / 2, True) if term.forms & present and not term.known else term
                for term in self.terms
            ),
            limits=replace(self.limits, unknown=unknown),
            unknown_names=tuple(name for name in self.unknown_names if not present.issuperset(terms(name))),
        )


def parse(part: Part, view: View, scope: Scope, whole: str = "", entities: Sequence[str] = ()) -> Query:
    """`whole` is the question that the part came from. Its scope holds for a part that names none."""
    vocabulary, entries = Vocabulary(view), view.catalog.within(scope)
    asked, context, instructions = _roles(part)
    language = language_of(asked)
    # The three are read together, since any of them may name a company or a year.
    limits = limits_of("\n".join([asked, context, instructions]), view, entries, vocabulary)
    if whole and not limits.narrowed and (outer := limits_of(whole, view, entries, vocabulary)).narrowed:
        limits = limits_of(limits.text, view, entries if outer.codes else outer.entries, vocabulary)
        limits.narrowed = len(limits.entries) < len(entries)
    for name in _ubiquitous_names(limits.text, view, vocabulary):
        if subject_terms((rest := without(limits.text, name, pronoun=True)).split("\n")[0]):
            limits.text = rest
    if limits.narrowed:
        scope = [entry.document for entry in limits.entries]
        view = View(view.db, view.catalog, view.layout, scope)
        vocabulary = Vocabulary(view)

    words = list(dict.fromkeys(_WORD.findall(limits.text)))[:_LONGEST]
    spoken = language in vocabulary.languages
    corrections = {w: fixed for w in words if spoken and (fixed := vocabulary.corrected(w, language))}
    if language == "en" and _is_foreign(_WORD.findall(asked), corrections, vocabulary):
        language, corrections = "und", {}
    undefined = [word for word in words if language == "en" and f"({word})" not in limits.text]
    expansions = {word: full for word in undefined if (full := vocabulary.expanded(word))}
    changes = corrections | {word: f"{word} ({full})" for word, full in expansions.items()}
    text = _WORD.sub(lambda word: changes.get(word[0], word[0]), limits.text)
    asked, context, instructions = (each.strip() for each in [*text.split("\n"), "", ""][:3])
    instructions = with_other_names(instructions)
    if new := [name for name in entities if fold(name) not in fold(part.query)]:
        context = f"{context} {', '.join(new)}.".strip()

    unknown_names = _unknown_names(asked, vocabulary) if language == "en" and spoken else []
    read = Interpretation(
        corrections=corrections,
        abbreviations={w: full for w, full in expansions.items() if not full.startswith(w)},
        documents=[entry.name for entry in limits.entries if limits.narrowed],
        location=limits.location,
        unknown=limits.unknown + unknown_names,
    )
    return Query(
        part=part,
        asked=asked,
        context=context,
        entities=tuple(entities),
        language=language,
        terms=_terms(asked, language, view, vocabulary) or _terms(context, language, view, vocabulary),
        context_terms=_terms(f"{context} {instructions}", language, view, vocabulary),
        instruction_terms=frozenset(terms(instructions)),
        answer_type=answer_type(asked, limits.names_a_period),
        scope=scope,
        limits=limits,
        about_the_past=bool(_ABOUT_THE_PAST.search(whole or part.query)),
        unknown_names=tuple(unknown_names),
        interpretation=Interpretation(**{key: value for key, value in read.items() if value}),  # type: ignore[typeddict-item]
    )


def parse_for_each(question: str, view: View) -> Query:
    """A question that every document is asked, so no name or period in it narrows the scope."""
    vocabulary, language = Vocabulary(view), language_of(question)
    words = _WORD.findall(question) if language in vocabulary.languages else []
    corrections = {word: fixed for word in words if (fixed := vocabulary.corrected(word, language))}
    asked = _WORD.sub(lambda word: corrections.get(word[0], word[0]), question)
    return Query(
        part=Part(question),
        asked=asked,
        context="",
        entities=(),
        language=language,
        terms=_terms(asked, language, view, vocabulary),
        context_terms=(),
        instruction_terms=frozenset(),
        answer_type=answer_type(asked),
        scope=None,
        limits=Limits(asked, []),
        about_the_past=False,
        unknown_names=(),
        interpretation={"corrections": corrections} if corrections else {},
    )


def _roles(part: Part) -> tuple[str, str, str]:
    """What is asked, the situation that it is asked in, and instructions on how to answer."""
    own = [" ".join(each.split()) for each in sentences(part.asked)] or [""]
    asked = [each for each in own if each.endswith(("?", "？"))]
    asked = asked or [each for each in own if is_question(each) and not is_instruction(each)]
    asked = asked or [each for each in own if not is_instruction(each)] or own[:1]
    rest = [each for each in [*part.context.split("; "), *own] if each and each not in asked]
    for mark in (": ", ", "):
        preamble, _, question = asked[0].partition(mark)
        if is_question(question) and (
            is_instruction(preamble) or (mark == ": " and not is_question(preamble))
        ):
            asked[0], rest = question, [*rest, preamble]
    told = [each.rstrip(".。") + "." for each in rest if not is_instruction(each)]
    return " ".join(asked), " ".join(" ".join(told).split()), " ".join(filter(is_instruction, rest))


def _is_foreign(words: Sequence[str], corrections: dict[str, str], vocabulary: Vocabulary) -> bool:
    """A short text in a language without accents looks English, but its words are unknown."""
    lower = [word for word in words if word.islower() and word.isalpha() and len(word) > 2]
    unknown = [word for word in lower if word not in corrections and vocabulary.is_unknown(word, "en")]
    return len(unknown) >= max(2, len(lower) / 2)


def _ubiquitous_names(text: str, view: View, vocabulary: Vocabulary) -> list[str]:
    """The models take a shared name for an answer, and one that is in most passages proves nothing."""
    # Before a number or another name, it is part of a longer one: "PEP 8".
    words = dict.fromkeys(re.findall(r"\b[A-Za-z]+\b(?! (?:\d|[A-Z]))", text)[:_LONGEST])
    common = [word for word in words if view.size >= _SMALL and vocabulary.frequency(word) > view.size / 2]
    return [word for word in common if vocabulary.is_name(word)]


def _unknown_names(asked: str, vocabulary: Vocabulary) -> list[str]:
    words = _WORD.findall(re.sub(r"\S+ \(.*?\)", "", asked))[1:]
    names = [word for word in words if word.istitle() and word.isalpha() and terms(word)]
    in_title_case = not any(word.islower() for word in words)
    return [] if in_title_case else [name for name in names if not vocabulary.frequency(name)]


def _terms(text: str, language: str, view: View, vocabulary: Vocabulary) -> tuple[Term, ...]:
    forms = {term: {term} for term in subject_terms(text)}
    for _, word in WORDS.findall(text):
        if word and (own := "".join(terms(word))) in forms:
            if language != "en" and word.lower() in function_words(language):
                del forms[own]
                continue
            if not vocabulary.frequency(word):
                forms[own] |= vocabulary.derivations(own)
            for each in {language, *vocabulary.languages[:1]}.intersection(vocabulary.languages):
                forms[own] |= vocabulary.inflections(word, each)
    held = [min(view.size, sum(len(view.holding(form)) for form in each)) for each in forms.values()]
    return tuple(
        Term(frozenset(each), view.rarity(count), count > 0)
        for each, count in zip(forms.values(), held, strict=True)
    )
