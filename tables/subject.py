"""What a question is about, once the parser has found its scope, and whether tables should answer it."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..language.questions import is_instruction
from ..language.sentences import sentences
from ..language.terms import terms
from ..library import Library, Scope
from ..retrieval import Retriever
from .mapping import cue_words
from .question import words_of
from .row_readings import with_denials
from .solving import UNSURE, solve
from .sources import TableSource, find_sources, stems

Use = Literal["no", "beside", "instead"]  # of a search
_LEAST_DOCUMENTS, _NEARLY_ALL = 4, 0.75


@dataclass
class Subject:
    text: str  # the question, spelt as the library spells it and without instructions
    scope: Scope
    sources: list[TableSource]
    wants_a_figure: bool


def subject_of(question: str, library: Library, scope: Scope) -> Subject:
    query = Retriever(library, scope).parse(question)
    text = " ".join(each for each in sentences(question) if not is_instruction(each)) or question
    sources = find_sources(query.text or text, library, query.scope)
    # The words that chose the documents, such as a company's name, need no row to account for them.
    chose = stems([question]) - stems([query.limits.text])
    known = cue_words().union(
        *(stems(label.text for f in s.facts for label in (f.row, f.column)) for s in sources if s.frame)
    )
    text = with_denials(text, sources)
    changes = query.interpretation.get("corrections", {}) | query.interpretation.get("abbreviations", {})
    for typed, meant in changes.items():
        if not known.issuperset(word.stem for word in words_of(typed)):
            text = re.sub(rf"\b{re.escape(typed)}\b", meant.replace("\\", ""), text)
    common = _in_all_documents(text, library, query.scope)
    for source in sources:
        source.about |= chose | (stems(changes) & stems([text]) - known) | (common - known)
    return Subject(text, query.scope, sources, query.answer_type in ("number", "amount"))


def _in_all_documents(text: str, library: Library, scope: Scope) -> frozenset[str]:
    """A word that nearly every document has, such as their owner's name, picks out no rows."""
    with library.view(scope) as view:
        least = max(_LEAST_DOCUMENTS, _NEARLY_ALL * view.document_count)
        return frozenset(
            word.stem
            for word in words_of(text)
            for term in terms(word.text)
            if len(np.unique(view.layout.documents[view.holding(term)])) >= least
        )


def use_of_tables(question: str, library: Library, scope: Scope, with_model: bool) -> Use:
    subject = subject_of(question, library, scope)
    solution = solve(subject.text, subject.sources, library.models)
    if not with_model:
        return (
            "instead" if solution.is_sure and solution.is_computed else "beside" if solution.answer else "no"
        )
    # A chat model also knows formulas whose parts the question does not name.
    has_statements = any(
        source.frame and any(fact.years for fact in source.facts) for source in subject.sources
    )
    # A figure that prose states outright is the writer's to read.
    needs_code = solution.is_computed or any(source.frame for source in subject.sources)
    is_likely = needs_code and solution.probability >= UNSURE
    return "beside" if is_likely or (subject.wants_a_figure and has_statements) else "no"
