"""A reading of a question: an operation and its operands, with the features that say how well they fit."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal, get_args

from .facts import Fact
from .frame import Frame
from .queries import TableQuery
from .question import Comparison, QuestionWord, TableQuestion, bits
from .sources import TableSource

Operation = Literal[
    "none",  # no table answers it
    "lookup",
    "list",
    "count",
    "distinct",
    "sum",
    "average",
    "median",
    "greatest",
    "least",
    "greatest_average",
    "least_average",
    "change",
    "percent_change",
    "change_in_average",
    "difference",
    "ratio",
    "share",
    "product",
]
OPERATIONS: tuple[Operation, ...] = get_args(Operation)
Features = dict[str, float]
# Articles and tenses say nothing about the operation.
_ALIKE = {
    **dict.fromkeys(("the", "a", "an"), ""),
    **dict.fromkeys(("is", "are", "was", "were"), "be"),
    **dict.fromkeys(("does", "did"), "do"),
    **dict.fromkeys(("has", "had"), "have"),
}


@dataclass
class Operands:
    """Either figures, or queries over rows."""

    operations: list[Operation]  # that could be meant
    features: Features
    facts: Sequence[Fact] = ()  # in the order of time, or else of the question
    queries: Sequence[tuple[Frame, TableQuery]] = ()  # without their aggregate and order
    comparison: Comparison | None = None  # that facts are held to
    rank: int = 1  # the N of "top N"
    ordinal: bool = False  # the Nth alone is wanted
    noun: str = ""  # what the question calls the rows
    in_order: bool = False  # "A as a share of B" fixes which is divided by which
    base_is_last: bool = False  # a change runs from the second figure to the first
    spare: Sequence[QuestionWord] = ()  # the question's words that nothing in the table accounts for


@dataclass
class Wording:
    """Features of the words that a reading's labels leave over."""

    question: TableQuestion
    cues: frozenset[str]  # stems that say what to do, and not what to do it with
    labelled: int = 0  # words that some table has in a label
    _known: dict[object, Features] = field(default_factory=dict)

    def features(self, roles: Mapping[str, int], sources: Iterable[TableSource], prefix: str) -> Features:
        """`roles` has the words that each part of the reading accounts for."""
        sources = tuple(dict.fromkeys(sources))
        key = *roles.items(), sources, prefix
        if key not in self._known:
            self._known[key] = self._features(roles, sources, prefix)
        return dict(self._known[key])

    def _features(self, roles: Mapping[str, int], sources: Sequence[TableSource], prefix: str) -> Features:
        question, found = self.question, Features()
        role_at = {at: role for role, mask in reversed(list(roles.items())) for at in bits(mask)}
        used = {question.words[at].stem for at in role_at}

        def count(name: str) -> None:
            found[name] = min(3, found.get(name, 0) + 1)

        tokens = ["<start>"]
        for at, word in enumerate(question.words):
            is_cue = word.stem in self.cues or not question.content >> at & 1
            if at in role_at:
                token = f"<{role_at[at]}>"
                if role_at[at] == "similar" and is_cue:
                    token = word.stem
                elif is_cue and question.content >> at & 1:
                    count(f"{prefix}cue taken by a label")
            elif question.year_mask >> at & 1:
                token = "<year>"
            elif is_cue:
                token = "or" if word.text == "/" and at - 1 not in role_at else word.stem
                if self.labelled >> at & 1 and word.stem not in used:
                    count(f"{prefix}cue in another label")
            elif word.stem in used:
                token = "<label>"
            else:
                token = self._leftover(at, sources)
                count(prefix + token)
                found[f"any {token}"] = 1
            token = _ALIKE.get(token, token)
            if token and token != tokens[-1]:
                tokens.append(token)
        tokens.append("<end>")
        found |= {f"word {token}": 1 for token in tokens[1:-1]}
        found |= {f"words {a} {b}": 1 for a, b in pairwise(tokens)}
        if sources:
            found[f"{prefix}rank"] = min(source.rank for source in sources) / 5
            found["outdated"] = any(source.outdated for source in sources)
        return found

    def _leftover(self, at: int, sources: Sequence[TableSource]) -> str:
        stem = self.question.words[at].stem
        labelled = self.labelled >> at & 1
        if any(stem in source.about for source in sources):
            return "<place>" if self._names_a_place(at, sources) else "<caption>"
        if stem[0].isdigit():
            return "<number>"
        if labelled:
            return "<other label>"
        return "<nearby>" if any(stem in source.nearby for source in sources) else "<unknown>"

    def _names_a_place(self, at: int, sources: Sequence[TableSource]) -> bool:
        """As the caption's words do in "how many rows are in the spring price list"."""
        for word in reversed(self.question.words[:at]):
            if word.text not in ("the", "our") and not any(word.stem in source.about for source in sources):
                return word.text in ("in", "on", "from")
        return False
