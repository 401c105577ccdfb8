"""The task types that search the library once."""

import asyncio
from collections.abc import Sequence

from ..evidence import Evidence
from ..language.questions import Part, as_part
from ..language.terms import terms
from ..plans import Task
from ..reasoning.quotes.planning import parts_of
from ..reasoning.quotes.summarising import beginning
from ..retrieval import Retrieval, Retriever
from .context import TaskContext, interleave

PASSAGES = 10
_HOPELESS = 0.0005  # of the best passage's probability
_FINDINGS_READ = 3
_NAMES = 3
_THEMES = 8
_POINTS_A_THEME = 3


async def naive_search(task: Task, context: TaskContext) -> list[Evidence]:
    return await search_parts(context, context.query, "naive")


async def hybrid_search(task: Task, context: TaskContext) -> list[Evidence]:
    if name := str(task.parameters.get("document", "")):
        chapter = str(task.parameters.get("chapter", ""))
        found = await asyncio.to_thread(beginning, name, chapter, context.library, context.scope)
        context.log("read", {"document": name, "chapter": chapter}, f"{len(found)} passages")
        return found
    return await search_parts(context, context.query, str(task.parameters.get("mode", "hybrid")))


async def local_search(task: Task, context: TaskContext) -> list[Evidence]:
    entities = [*task.entities, *await linking_names(context)]
    found = await _retrieve(context, context.query, "local", entities)
    arguments = {"query": context.query, "entities": entities, "interpretation": found.query.interpretation}
    context.log("neighbourhood", arguments, ", ".join(found.related))
    return list(found.passages)


async def chain_exploration(task: Task, context: TaskContext) -> list[Evidence]:
    return await follow_chain(context, context.query, [*task.entities, *await linking_names(context)])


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
    found = await _retrieve(context, query, "chain", entities)
    for passage in found.passages:
        path, read = found.paths.get(passage.key, []), found.query.interpretation
        context.log("hop", {"query": query, "path": path, "interpretation": read}, passage.name)
    return list(found.passages)


async def search_parts(context: TaskContext, query: str, mode: str) -> list[Evidence]:
    """Search for the query and the task's other parts, about what its dependencies found."""
    names, rankings = await linking_names(context), []
    wordings = [part.query for part in parts_of(context.task)]
    for each in wordings if query == context.task.query else [query]:
        found = await _retrieve(context, each, mode, names)
        sources = ", ".join(dict.fromkeys(passage.name for passage in found.passages))
        context.log(
            "search", {"query": each, "mode": mode, "interpretation": found.query.interpretation}, sources
        )
        rankings.append(found.passages)
    return interleave(rankings)


async def _retrieve(context: TaskContext, wording: str, mode: str, entities: Sequence[str]) -> Retrieval:
    planned: dict[str, Part] = {part.query: part for part in parts_of(context.task)}
    retriever, whole = Retriever(context.library, context.scope), context.task.parameters.get("question", "")

    def retrieve() -> Retrieval:
        query = retriever.parse(planned.get(wording) or as_part(wording), str(whole), entities)
        found = retriever.retrieve(query, PASSAGES, mode)
        if mode in ("hybrid", "auto") and not entities:
            found.passages = [each for each in found.passages if each.score >= _HOPELESS * found.confidence]
        return found

    return await asyncio.to_thread(retrieve)


async def linking_names(context: TaskContext) -> list[str]:
    """The names that the dependencies gave as their answers."""
    names: list[str] = []
    for evidence in filter(None, context.dependencies.values()):
        names += await asyncio.to_thread(_names_in_answer, evidence, context)
    return [name for name in dict.fromkeys(names) if name.casefold() not in context.query.casefold()]


def _names_in_answer(evidence: Sequence[Evidence], context: TaskContext) -> list[str]:
    """Those in the best sentence that names anything new. The rest of its passage is about other things."""
    question, texts = evidence[0].query, [evidence[0].text]
    if question:
        retriever = Retriever(context.library, context.scope)
        ranked = retriever.rank(question, evidence)[:_FINDINGS_READ]
        texts = [each.excerpt.text for each in retriever.select(as_part(question), ranked)[:_FINDINGS_READ]]
    asked = set(terms(question))
    for text in texts:
        named = context.library.entities_in(text, context.scope)
        if new := [name for name in named if name.casefold() not in question.casefold()]:
            # "Who designed the lamp?" is answered by the designer, and not by the Kestrel Lamp.
            return ([name for name in new if asked.isdisjoint(terms(name))] or new)[:_NAMES]
    return []
