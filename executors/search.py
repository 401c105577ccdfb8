"""The task types that search the library once."""

import asyncio
from collections.abc import Sequence

from ..evidence import Evidence
from ..plans import Task
from ..reasoning.quotes.gathering import gather
from ..reasoning.quotes.planning import queries_of
from ..reasoning.quotes.summarising import beginning
from .context import TaskContext, interleave

PASSAGES = 10
_FINDINGS_READ = 3
_LEADS = 3
_THEMES = 8
_POINTS_A_THEME = 3


async def naive_search(task: Task, context: TaskContext) -> list[Evidence]:
    return await search_with_leads(context, context.query, "naive")


async def hybrid_search(task: Task, context: TaskContext) -> list[Evidence]:
    if name := str(task.parameters.get("document", "")):
        chapter = str(task.parameters.get("chapter", ""))
        found = await asyncio.to_thread(beginning, name, chapter, context.library, context.scope)
        context.log("read", {"document": name, "chapter": chapter}, f"{len(found)} passages")
        return found
    return await search_with_leads(context, context.query, str(task.parameters.get("mode", "hybrid")))


async def local_search(task: Task, context: TaskContext) -> list[Evidence]:
    entities = [*task.entities, *await leads(context)]
    related, passages = await asyncio.to_thread(
        context.library.neighbourhood, context.query, PASSAGES, context.scope, entities
    )
    context.log("neighbourhood", {"query": context.query, "entities": entities}, ", ".join(related))
    return list(passages)


async def chain_exploration(task: Task, context: TaskContext) -> list[Evidence]:
    return await follow_chain(context, context.query, [*task.entities, *await leads(context)])


async def global_search(task: Task, context: TaskContext) -> list[Evidence]:
    """Map: what each community says on the query. Reduce: each one's best points, the largest first."""
    communities = await asyncio.to_thread(context.library.communities, context.scope, _THEMES)
    points = await context.reasoner.key_points(context.query, [c.summary for c in communities])
    # A question about the whole, such as its themes, names nothing that one community would match.
    kept: Sequence[Sequence[Evidence]] = points if any(points) else [c.summary for c in communities]
    for community, found in zip(communities, kept, strict=True):
        arguments = {"title": community.title, "documents": community.documents}
        context.log("community", arguments, f"{len(found[:_POINTS_A_THEME])} points")
    return interleave([found[:_POINTS_A_THEME] for found in kept])


async def follow_chain(context: TaskContext, query: str, entities: list[str]) -> list[Evidence]:
    hops = await asyncio.to_thread(context.library.chain, query, PASSAGES, context.scope, entities)
    for hop in hops:
        context.log("hop", {"query": query, "path": hop.via}, hop.passage.name)
    return [hop.passage for hop in hops]


async def search_with_leads(context: TaskContext, query: str, mode: str) -> list[Evidence]:
    """Search for the query, and for the query about what the task's dependencies found."""
    rankings = [] if mode == "hybrid" else [await context.search(query, PASSAGES, mode)]
    if mode == "hybrid":
        rankings += [await _gather(context, each) for each in (query, *queries_of(context.task)[1:])]
    if names := await leads(context):
        rankings.append(await context.search(f"{query} {' '.join(names)}", PASSAGES // 2, mode))
    return interleave(rankings)


async def _gather(context: TaskContext, query: str) -> list[Evidence]:
    """A hybrid search that also knows the whole question, if the task has it as its `question`."""
    whole = str(context.task.parameters.get("question", ""))
    found = await asyncio.to_thread(gather, query, whole, context.library, context.scope)
    names = ", ".join(dict.fromkeys(passage.name for passage in found[:PASSAGES]))
    context.log("search", {"query": query, "mode": "hybrid"}, names)
    return found[:PASSAGES]


async def leads(context: TaskContext) -> list[str]:
    """The names that the dependencies' best findings add to the query."""
    findings = context.findings[:_FINDINGS_READ]
    if not findings:
        return []
    text = "\n".join(item.text for item in findings)
    names = await asyncio.to_thread(context.library.entities_in, text, context.scope)
    return [name for name in names if name.casefold() not in context.query.casefold()][:_LEADS]
