"""Turn a model's drafts into claims: check each sentence, then cite it rightly, correct it or remove it."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ..errors import BudgetError, ContextError
from ..evidence import Evidence
from ..models.tokens import count_tokens
from ..report.structure import Written
from .checker import Checker
from .drafts import read_draft
from .judging import Editor
from .review import SentenceReview, tidy
from .statements import statements_of

CORRECTIONS = 2  # of one sentence
MOST_CASES = 120  # in one call
TOKENS_A_JUDGEMENT = 60
_TOKENS_A_LABEL = 30  # of a source: its title and headings


class KeyedDraft(NamedTuple):
    section_id: str
    text: str
    keyed: Mapping[str, Evidence]
    title: str = ""


def check_exactly(draft: KeyedDraft, checker: Checker) -> tuple[Written, bool]:
    """The claims as they stand with no call, and whether any waits for the judge."""
    reviews = _reviews(draft, checker)
    return _written(draft, reviews), any(review.pending or review.repairable for review in reviews)


async def check_drafts(drafts: Sequence[KeyedDraft], checker: Checker, editor: Editor) -> list[Written]:
    """The editor judges every sentence that no exact check decides, in as few calls as its context allows."""
    by_draft = await asyncio.to_thread(lambda: [_reviews(draft, checker) for draft in drafts])
    unpaid: dict[SentenceReview, str] = {}

    async def judge(batch: Sequence[SentenceReview], corrects: bool) -> None:
        sources = {item.key: item for review in batch for item in review.sources}
        try:
            judgements = await editor.judge([r.case for r in batch], statements_of(list(sources.values())))
        except ContextError:  # the context is smaller than was known
            if len(batch) == 1:
                raise
            for half in (batch[: len(batch) // 2], batch[len(batch) // 2 :]):
                await judge(half, corrects)
        except BudgetError as error:
            unpaid.update(dict.fromkeys(batch, str(error)))
        else:
            for review, judgement in zip(batch, judgements, strict=True):
                await asyncio.to_thread(review.judged, judgement, corrects)

    for number in range(CORRECTIONS + 1):
        corrects = number < CORRECTIONS
        due = [r for own in by_draft for r in own if r.pending or (corrects and r.repairable)]
        batches = _batches([review for review in due if review not in unpaid], editor.tokens)
        await asyncio.gather(*(judge(batch, corrects) for batch in batches))
    for review in unpaid:
        await asyncio.to_thread(review.give_up)
    return [
        _written(draft, own, next((unpaid[review] for review in own if review in unpaid), ""))
        for draft, own in zip(drafts, by_draft, strict=True)
    ]


def _reviews(draft: KeyedDraft, checker: Checker) -> list[SentenceReview]:
    title = draft.title.strip().casefold()
    sentences = [s for s in read_draft(draft.text) if s.text.strip(".:： ").casefold() != title]
    return [SentenceReview(sentence, draft.keyed, checker) for sentence in sentences]


def _written(draft: KeyedDraft, reviews: Sequence[SentenceReview], out_of_budget: str = "") -> Written:
    kept = tidy(reviews)
    return Written(
        claims=[review.claim(draft.section_id) for review in kept],
        findings=[f for review in reviews if (f := review.finding(draft.section_id, review in kept))],
        out_of_budget=out_of_budget,
    )


def _tokens(source: Evidence) -> int:
    """As the judge reads it, with each table row under its columns' names."""
    return _TOKENS_A_LABEL + sum(count_tokens(s.piece.text) + 3 for s in statements_of([source]))


def _batches(reviews: Sequence[SentenceReview], tokens: int) -> Iterator[list[SentenceReview]]:
    """Runs of sentences that fit one call. One that brings no new source stays with those before it."""
    batch: list[SentenceReview] = []
    sizes: dict[str, int] = {}
    for review in reviews:
        own = {item.key: sizes.get(item.key) or _tokens(item) for item in review.sources}
        said = sum(count_tokens(each.case.text) + TOKENS_A_JUDGEMENT for each in (*batch, review))
        too_big = said + sum((sizes | own).values()) > tokens and (own.keys() - sizes or 2 * said > tokens)
        if batch and (too_big or len(batch) == MOST_CASES):
            yield batch
            batch, sizes = [], {}
        batch.append(review)
        sizes |= own
    if batch:
        yield batch
