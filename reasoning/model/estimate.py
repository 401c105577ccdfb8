"""What a plan is likely to cost, before it runs."""

from collections.abc import Sequence

from ...models.gateway import Gateway, Role
from ...plans import Plan, ReportType
from ...settings import Settings
from .effort import Effort, effort_of
from .lengths import summary_words, target_words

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
_INSTRUCTIONS, _FOUND_A_TASK = 500, 2200
_FILLED = 0.7  # of the room for a section's evidence
_CITED = 0.7  # of that evidence, which the checker reads
_JUDGED_A_WORD = 1.3  # tokens of a checker's reply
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
    if any(task.task_type != "review" for task in plan.tasks):
        calls += _writing(len(plan.tasks), length, effort_of(settings, gateway), settings)
    costs = [await gateway.estimate(*call) for call in calls]
    return {
        "tokens": sum(tokens_in + tokens_out for _, tokens_in, tokens_out in calls),
        "cost_usd": None if None in costs else round(sum(cost or 0 for cost in costs), 6),
    }


def _writing(
    tasks: int, length: ReportType, effort: Effort, settings: Settings
) -> list[tuple[Role, int, int]]:
    """The calls that follow the tasks."""
    is_long = length == "long_document"
    sections, words = tasks if is_long else 1, target_words(settings, length, tasks)
    read = sections * (_INSTRUCTIONS + round(_FILLED * (effort.section if is_long else effort.answer)))
    draft = round(words * _TOKENS_A_WORD)
    calls: list[tuple[Role, int, int]] = [
        ("writer", read, draft),
        ("checker", round(_CITED * read) + draft, round(words * _JUDGED_A_WORD)),
    ]
    if effort.scorings:
        calls.append(("researcher", read, 300 * sections))
    if is_long:
        found = _INSTRUCTIONS + effort.catalogue // 2 + min(effort.outline, tasks * _FOUND_A_TASK)
        summary = round(summary_words(settings, words) * _TOKENS_A_WORD)
        calls += [("writer", found, 150 * sections), ("writer", draft, summary), ("checker", draft, summary)]
        calls += [("planner", found, 200), ("writer", draft, 100)] * effort.polishes
    return calls
