"""Turn a model's draft into claims: check each sentence, then cite it rightly, rewrite it or remove it."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from ..errors import BudgetError
from ..evidence import Evidence
from ..report.structure import Written
from .checker import Checker
from .drafts import read_draft
from .judging import Editor
from .review import Review, tidy
from .statements import Statement, statements_of

ROUNDS = 2
_BATCH = 60  # sentences in one call; a section rarely has as many

Reply = TypeVar("Reply")


async def check_draft(
    section_id: str,
    draft: str,
    keyed: Mapping[str, Evidence],
    checker: Checker,
    editor: Editor,
    title: str = "",
) -> Written:
    """The editor judges every sentence that no exact check decides, and never overrules one that does."""
    sentences = [s for s in read_draft(draft) if s.text.strip(".:： ").casefold() != title.strip().casefold()]
    reviews = await asyncio.to_thread(lambda: [Review(sentence, keyed, checker) for sentence in sentences])
    statements, written = statements_of(list(keyed.values())), Written()
    try:
        await _judge(reviews, statements, editor)
        for _ in range(ROUNDS):
            await _rewrite(reviews, statements, editor)
            await _judge(reviews, statements, editor)
    except BudgetError as error:
        written.out_of_budget = str(error)
        for review in reviews:
            await asyncio.to_thread(review.give_up)
    kept = tidy(reviews)
    written.claims = [review.claim(section_id) for review in kept]
    written.findings = [f for review in reviews if (f := review.finding(section_id, review in kept))]
    return written


async def _judge(reviews: Sequence[Review], statements: Sequence[Statement], editor: Editor) -> None:
    for batch in _batches([review for review in reviews if review.pending]):
        await _apply(Review.judged, batch, await editor.judge([review.case for review in batch], statements))


async def _rewrite(reviews: Sequence[Review], statements: Sequence[Statement], editor: Editor) -> None:
    for batch in _batches([review for review in reviews if review.repairable]):
        texts = await editor.rewrite([review.case for review in batch], statements)
        await _apply(Review.rewritten, batch, texts)


async def _apply(
    step: Callable[[Review, Reply], None], batch: Sequence[Review], replies: list[Reply]
) -> None:
    for review, reply in zip(batch, replies, strict=True):
        await asyncio.to_thread(step, review, reply)


def _batches(reviews: Sequence[Review]) -> list[Sequence[Review]]:
    return [reviews[start : start + _BATCH] for start in range(0, len(reviews), _BATCH)]
