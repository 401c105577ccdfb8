"""The task types that search, read, and search again."""

from ..evidence import Evidence
from ..language.terms import terms
from ..plans import Task
from .context import TaskContext, interleave
from .search import PASSAGES, follow_chain, search_parts

_READINGS = 2
_FOLLOW_UPS = 2
_BRANCHES = 3


async def deep_research(task: Task, context: TaskContext) -> list[Evidence]:
    return await _dig(context, context.query, _READINGS)


async def deeper_research(task: Task, context: TaskContext) -> list[Evidence]:
    """Research several angles and follow their chains. What more than one angle finds comes first."""
    angles = list(dict.fromkeys([context.query, *await context.reasoner.branches(context.query)]))
    branches = [
        interleave([await _dig(context, angle, 1), await follow_chain(context, angle, task.entities)])
        for angle in angles[:_BRANCHES]
    ]
    keys = [{item.key for item in branch} for branch in branches]
    evidence = interleave(branches)
    agreed = [item for item in evidence if sum(item.key in branch for branch in keys) > 1]
    context.log(
        "cross_check",
        {"branches": angles[:_BRANCHES]},
        f"{len(agreed)} of {len(evidence)} passages were found by more than one branch",
    )
    return interleave([[*agreed, *evidence]])[: 2 * PASSAGES]


async def _dig(context: TaskContext, query: str, readings: int) -> list[Evidence]:
    rankings = [await search_parts(context, query, "hybrid")]
    asked = {frozenset(terms(query))}
    for _ in range(readings):
        before = interleave(rankings)
        missing = await context.reasoner.still_missing(query, before)
        context.log("read", {"query": query}, "; ".join(missing) or "nothing is missing")
        for follow_up in missing[:_FOLLOW_UPS]:
            if (words := frozenset(terms(follow_up))) not in asked:
                asked.add(words)
                rankings.append(await context.search(follow_up, PASSAGES // 2, "hybrid"))
        if len(interleave(rankings)) == len(before):
            break
    return interleave(rankings)
