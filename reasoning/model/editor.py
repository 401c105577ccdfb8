"""The model's part in checking: it judges sentences, and corrects the wrong ones in the same reply."""

from collections.abc import Sequence
from itertools import count, groupby
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from ...checking.judging import Case, Judgement
from ...checking.repair import MOST_CASES, TOKENS_A_JUDGEMENT
from ...checking.statements import Statement
from ...checking.versions import superseded
from ...models.gateway import Gateway
from .prompting import origin, prompt, require_room, tagged

_MOST_TOKENS = 45_000  # of one call, however large the context: a judge reads a longer prompt less closely
_CONTEXT_SHARE = 0.75


class JudgedSentence(BaseModel):
    number: int
    lines: list[int] = Field(default=[], max_length=20)
    reason: Annotated[str, Field(max_length=400)] = ""
    verdict: Literal["supported", "unsupported", "unchecked"]
    correction: Annotated[str, Field(max_length=800)] = ""


class Judgements(BaseModel):
    judgements: list[JudgedSentence] = Field(max_length=MOST_CASES)


class ModelEditor:
    def __init__(self, gateway: Gateway, terms: Sequence[str] = (), corrects: bool = True) -> None:
        """`terms` are what the writers were told to call each party."""
        self._gateway, self._terms, self._corrects = gateway, terms, corrects
        context = gateway.context_tokens("checker")
        self.tokens = min(_MOST_TOKENS, int(context * _CONTEXT_SHARE)) if context else _MOST_TOKENS

    async def judge(self, cases: Sequence[Case], statements: Sequence[Statement]) -> list[Judgement | None]:
        fields = {"terms": self._terms, "sentences": [_case(at, cases) for at in range(len(cases))]}
        asked = prompt("judge", fields, _sources(statements), ["correct"] * self._corrects)
        room = 200 + TOKENS_A_JUDGEMENT * len(cases)
        reply = await self._gateway.structured("checker", asked, Judgements, max_tokens=room, final=True)
        judged = {
            each.number: Judgement(
                each.verdict,
                [statements[line - 1] for line in dict.fromkeys(each.lines) if 0 < line <= len(statements)],
                " ".join(each.reason.split()),
                each.correction,
            )
            for each in reply.judgements
        }
        judgements = [judged.get(number) for number in range(1, len(cases) + 1)]
        # Sources that did not fit the context have not been read, and may support the rest.
        require_room(asked)
        unread = [
            s for passage in _passages(statements)[len(asked.evidence) - asked.left_out :] for s in passage
        ]
        doubted = [at for at, each in enumerate(judgements) if not each or each.verdict != "supported"]
        if unread and doubted:
            for at, second in zip(
                doubted, await self.judge([cases[at] for at in doubted], unread), strict=True
            ):
                first = judgements[at]
                if second and (second.verdict == "supported" or not (first and first.statements)):
                    judgements[at] = second
        return judgements


def _sources(statements: Sequence[Statement]) -> list[str]:
    old = superseded([statement.evidence for statement in statements])
    sources, numbers = [], count(1)
    for passage in _passages(statements):
        item = passage[0].evidence
        around = [
            " › ".join(item.headings[-4:-1]),
            item.caption * (item.caption not in item.text),
            item.lead.text if item.lead else "",
        ]
        lines = [*filter(None, around), *(f"{next(numbers)}. {_line(statement)}" for statement in passage)]
        sources.append(tagged("source", "\n".join(["", *lines, ""]), f' from="{origin(item, old)}"'))
    return sources


def _passages(statements: Sequence[Statement]) -> list[list[Statement]]:
    return [list(run) for _, run in groupby(statements, lambda statement: id(statement.evidence))]


def _line(statement: Statement) -> str:
    piece = statement.piece
    is_item = piece.lead.endswith((":", "：")) and not piece.is_row
    return f"{'# ' if piece.is_heading else '- ' * is_item}{piece.text}"


def _case(at: int, cases: Sequence[Case]) -> str:
    case = cases[at]
    notes = [
        "inference" * case.inferred,
        f"follows: {case.follows}" * (case.follows not in ("", cases[at - 1].written if at else "")),
        f"written as: {case.written}" * (case.written not in ("", case.text)),
        case.fault and f"fault: {case.fault}",
    ]
    return " ".join([f"{at + 1}. {case.text}", *(f"[{note}]" for note in notes if note)])
