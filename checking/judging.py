"""What a chat model is asked about sentences, and how its judgement becomes a verdict."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from .checker import NOTHING_BEARS, UNCONFIRMED, Examination, Outcome
from .drafts import Sentence
from .probability import Stance
from .statements import Statement


class Case(NamedTuple):
    text: str
    follows: str = ""  # the sentence that it refers back to
    inferred: bool = False
    fault: str = ""  # what an exact check found, which only a correction can remove
    written: str = ""  # without its lead-in or its columns' names: the form that a correction must have


class Judgement(NamedTuple):
    verdict: Outcome
    statements: list[Statement]
    reason: str = ""
    correction: str = ""  # of an unsupported sentence, if the statements allow one


class Editor(Protocol):
    tokens: int  # the most for one call: its sentences, their sources and the reply

    async def judge(self, cases: Sequence[Case], statements: Sequence[Statement]) -> list[Judgement | None]:
        """In one call. None for a case that the model left out."""


def case_of(sentence: Sentence, inferred: bool) -> Case:
    return Case(sentence.in_context, sentence.follows, inferred)


def examination_of(judgement: Judgement, closest: Sequence[Statement]) -> Examination:
    """A tick needs a passage to open, so one that the model gave without any is unchecked."""
    verdict, statements, reason, _ = judgement
    if verdict == "supported" and statements:
        return Examination(verdict, "The model found it in the source.", Stance(1, 0, 0), statements)
    if verdict == "unsupported" and statements:
        return Examination(verdict, reason or "The source does not say this.", Stance(0, 1, 0), statements)
    if verdict == "unsupported":
        return Examination(verdict, reason or NOTHING_BEARS)
    return Examination("unchecked", f"{UNCONFIRMED} {reason}".strip(), statements=statements or list(closest))
