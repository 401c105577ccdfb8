"""Turn a model's draft into claims: check each sentence, then cite it rightly, rewrite it or remove it."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import Protocol

from ..errors import BudgetError
from ..evidence import Evidence
from ..report.structure import Written
from .checker import Checker
from .drafts import read_draft
from .review import Review, tidy

ROUNDS = 2
_BATCH = 20  # cases in one call


class Editor(Protocol):
    async def judge(self, cases: Sequence[tuple[str, str]]) -> list[bool]:
        """For each (sentence, source): whether the source supports it."""

    async def rewrite(self, cases: Sequence[tuple[str, str, str]]) -> list[str]:
        """For each (sentence, fault, source): a sentence that the source supports, or an empty text."""


async def check_draft(
    section_id: str,
    draft: str,
    keyed: Mapping[str, Evidence],
    checker: Checker,
    editor: Editor,
    title: str = "",
) -> Written:
    """The editor is the model that wrote the draft, so it never overrules a fault that a rule has found."""
    sentences = [s for s in read_draft(draft) if s.text.strip(".:： ").casefold() != title.strip().casefold()]
    reviews = await asyncio.to_thread(lambda: [Review(sentence, keyed, checker) for sentence in sentences])
    written = Written()
    try:
        await _judge(reviews, editor)
        for _ in range(ROUNDS):
            await _judge(await _rewrite(reviews, editor), editor)
    except BudgetError as error:  # what the local checker passed stands, and the rest is removed
        written.out_of_budget = str(error)
    kept = tidy(reviews)
    written.claims = [review.claim(section_id) for review in kept]
    written.findings = [f for review in reviews if (f := review.finding(section_id, review in kept))]
    return written


async def _judge(reviews: Sequence[Review], editor: Editor) -> None:
    for batch in _batches([review for review in reviews if review.doubtful]):
        verdicts = await editor.judge([(review.sentence.in_context, review.source) for review in batch])
        for review, supported in zip(batch, verdicts, strict=True):
            review.judged(supported)


async def _rewrite(reviews: Sequence[Review], editor: Editor) -> list[Review]:
    wrong = [review for review in reviews if review.repairable]
    for batch in _batches(wrong):
        texts = await editor.rewrite(
            [(review.sentence.text, review.reason, review.source) for review in batch]
        )
        for review, text in zip(batch, texts, strict=True):
            await asyncio.to_thread(review.rewritten, text)
    return wrong


def _batches(reviews: Sequence[Review]) -> list[Sequence[Review]]:
    return [reviews[start : start + _BATCH] for start in range(0, len(reviews), _BATCH)]
