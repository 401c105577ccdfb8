"""What a plan is likely to cost, before it runs."""

from collections.abc import Sequence

from ...models.gateway import Gateway, Role
from ...plans import Plan, ReportType
from ...settings import Settings
from .writing import target_words

# Typical tokens of one call, in and out. A passage is about 200 tokens.
_TASK_CALLS = {
    "deep_research": (1100, 60),
    "deeper_research": (3600, 240),
    "global_search": (2000, 150),
    "reason": (1800, 250),
    "tool": (3000, 300),
}
_A_DOCUMENT, _A_PASSAGE, _A_CELL = 300, 190, 70  # of a review: its instructions, and what is read and written
_PASSAGES_A_COLUMN = 6
_OUTLINE_AND_ABSTRACT = (2800, 550)
_A_SECTION = 1400
_TOKENS_A_WORD = 1.6


def review_tokens(documents: Sequence[int], columns: int) -> tuple[int, int]:
    """In and out, for documents of these numbers of passages."""
    read = sum(min(passages, _PASSAGES_A_COLUMN * columns) for passages in documents)
    return len(documents) * (_A_DOCUMENT + 20 * columns) + read * _A_PASSAGE, len(
        documents
    ) * columns * _A_CELL


async def estimate(
    plan: Plan, length: ReportType, documents: Sequence[int], gateway: Gateway | None, settings: Settings
) -> dict[str, float | None]:
    """Tokens and USD still to be spent. The cost is None where a model's price is unknown.

    `documents` has the number of passages of each.
    """
    if gateway is None:
        return {"tokens": 0, "cost_usd": 0.0}
    calls: list[tuple[Role, int, int]] = []
    for task in plan.tasks:
        if task.task_type in ("each_document", "review"):
            columns = task.parameters.get("columns")
            calls.append(
                ("researcher", *review_tokens(documents, len(columns) if isinstance(columns, list) else 1))
            )
        elif task.task_type in _TASK_CALLS:
            calls.append(("researcher", *_TASK_CALLS[task.task_type]))
    sections = len(plan.tasks) if length == "long_document" else 1
    words = target_words(settings, length, sections)
    if any(task.task_type != "review" for task in plan.tasks):
        calls.append(("writer", sections * _A_SECTION, round(words * _TOKENS_A_WORD)))
    if length == "long_document":
        calls.append(("writer", *_OUTLINE_AND_ABSTRACT))
    costs = [await gateway.estimate(*call) for call in calls]
    return {
        "tokens": sum(tokens_in + tokens_out for _, tokens_in, tokens_out in calls),
        "cost_usd": None if None in costs else round(sum(cost or 0 for cost in costs), 6),
    }
