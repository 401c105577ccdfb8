"""The model's part in checking: it judges a section's sentences, and rewrites the wrong ones."""

from collections.abc import Sequence
from itertools import count, groupby
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from ...checking.judging import Case, Judgement
from ...checking.statements import Statement
from ...checking.versions import superseded
from ...models.gateway import Gateway, Prompt
from .prompting import origin, prompt, require_room, tagged
from .replies import Rewrites


class JudgedSentence(BaseModel):
    number: int
    lines: list[int] = Field(default=[], max_length=20)
    reason: Annotated[str, Field(max_length=400)] = ""
    verdict: Literal["supported", "unsupported", "unchecked"]


class Judgements(BaseModel):
    judgements: list[JudgedSentence] = Field(max_length=100)


class ModelEditor:
    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway

    async def judge(self, cases: Sequence[Case], statements: Sequence[Statement]) -> list[Judgement | None]:
        asked, room = _prompt("judge", cases, statements), 100 + 80 * len(cases)
        reply = await self._gateway.structured("checker", asked, Judgements, max_tokens=room, final=True)
        judged = {
            each.number: Judgement(
                each.verdict,
                [statements[line - 1] for line in dict.fromkeys(each.lines) if 0 < line <= len(statements)],
                " ".join(each.reason.split()),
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

    async def rewrite(self, cases: Sequence[Case], statements: Sequence[Statement]) -> list[str]:
        asked, room = _prompt("rewrite", cases, statements), 100 + 120 * len(cases)
        reply = await self._gateway.structured("checker", asked, Rewrites, max_tokens=room, final=True)
        texts = {rewrite.number: rewrite.text for rewrite in reply.rewrites}
        return [texts.get(number, "") for number in range(1, len(cases) + 1)]


def _prompt(role: str, cases: Sequence[Case], statements: Sequence[Statement]) -> Prompt:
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
    return prompt(role, {"sentences": [_case(number, case) for number, case in enumerate(cases, 1)]}, sources)


def _passages(statements: Sequence[Statement]) -> list[list[Statement]]:
    return [list(run) for _, run in groupby(statements, lambda statement: id(statement.evidence))]


def _line(statement: Statement) -> str:
    piece = statement.piece
    is_item = piece.lead.endswith((":", "：")) and not piece.is_row
    return f"{'# ' if piece.is_heading else '- ' * is_item}{piece.text}"


def _case(number: int, case: Case) -> str:
    notes = [
        "inference" * case.inferred,
        case.follows and f"follows: {case.follows}",
        case.fault and f"fault: {case.fault}",
    ]
    return " ".join([f"{number}. {case.text}", *(f"[{note}]" for note in notes if note)])
