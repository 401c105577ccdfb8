"""Bring the question's documents up to date, and see whether it has been answered from them before."""

import asyncio

from ..errors import UsageError
from ..report.labels import label
from ..runs.cache import cache_key, cached_dossier
from ..runs.history import adopt, as_written, carry_over
from ..runs.novelty import library_now
from ..runs.request import Request
from ..runs.run import Run, think
from ..runs.syncing import sync_sources
from ..state import PlanExecuteState


async def gather(state: PlanExecuteState, run: Run) -> PlanExecuteState:
    request, notes, unembedded = Request(**state["request"]), [], 0
    if request.sources and run.scope:
        paths = run.scope
        synced = await sync_sources(
            lambda progress: run.library.add(*paths, vectors="auto", progress=progress)
        )
        unembedded = synced.unembedded
        if unembedded and (run.settings.local_models or run.settings.embedding_base_url):
            notes.append(
                label("vectors_pending", state["language"], count=unembedded, command="sourcebook add")
            )

    documents = await asyncio.to_thread(run.library.count, run.scope)
    has_tools = run.gateway and (run.settings.tools or run.settings.mcp_servers or run.settings.mcp_config)
    if not (documents or request.plan or request.web or request.urls or has_tools or state["follows"]):
        raise UsageError(await _why_empty(run))

    key = await cache_key(state, run)
    if key and (dossier := await cached_dossier(run.store, key)):
        think("gather", label("from_cache", state["language"]), cached=True)
        return {**await adopt(as_written(dossier), state, run), "cached": True}
    await carry_over(state, run)
    await run.ledger.papers.put("library", await asyncio.to_thread(library_now, run.library, run.scope))
    return {
        "cache_key": key,
        "notes": notes,
        "embedded": not unembedded and await asyncio.to_thread(run.library.models.can_embed, state["asked"]),
    }


async def _why_empty(run: Run) -> str:
    if unread := await asyncio.to_thread(run.library.unread, run.scope):
        return f"None of the documents could be read. {unread[0].name}: {unread[0].reason}"
    return f"The library '{run.settings.library}' is empty: pass --docs PATH, or run `sourcebook add PATH`."
