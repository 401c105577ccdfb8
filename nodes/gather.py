"""Bring the question's documents up to date, and see whether it has been answered from them before."""

import asyncio

from ..errors import UsageError
from ..events import emit, think
from ..library.async_sync import sync_sources
from ..reasoning.quotes.clarifying import ambiguity
from ..refresh.novelty import library_version
from ..refresh.snapshots import report_of
from ..report.labels import label
from ..reviews.columns import require_size
from ..state import PlanExecuteState
from ..storage.cache import Cache
from .cache import cache_key
from .history import adopt, carry_over
from .request import parse_request
from .run import Run
from .table_answers import shortcut

_NAMED = 5


async def gather(state: PlanExecuteState, run: Run) -> PlanExecuteState:
    """A cached answer brings the whole of its run."""
    request, notes, unembedded = parse_request(state["request"]), [], 0
    behind: list[str] = []  # files that changed, where the library cannot be synced now
    if request.sources and run.scope:
        paths = run.scope
        synced = await sync_sources(
            lambda progress: run.library.add(*paths, vectors="auto", progress=progress), emit
        )
        unembedded = synced.unembedded
        if (
            unembedded
            and state["route"] != "review"
            and (run.settings.local_models or run.settings.embedding_base_url)
        ):
            notes.append(
                label("vectors_pending", state["language"], count=unembedded, command="sourcebook add")
            )
    elif behind := await sync_sources(run.library.catch_up, emit):
        notes.append(
            label("not_synced", state["language"], names=behind[:_NAMED] + ["…"] * (len(behind) > _NAMED))
        )
        emit("warning", message=notes[-1])

    documents = await asyncio.to_thread(run.library.count, run.scope)
    has_tools = run.gateway and (run.settings.tools or run.settings.mcp_servers or run.settings.mcp_config)
    if (
        not documents
        and state["route"] == "review"
        and not await asyncio.to_thread(run.library.unread, run.scope)
    ):
        require_size(documents, len(state["review_columns"]))
    if not (documents or request.plan or request.web or request.urls or has_tools or state["follows"]):
        raise UsageError(await _why_empty(run))

    if state["route"] == "quick" and await _is_ambiguous(state["asked"], run):
        state = {**state, "route": "research"}  # which asks what is meant, and can plan for several meanings

    key = None if behind else await cache_key(state, run)
    if key and (snapshot := await Cache(run.store).get(key)):
        think("gather", label("from_cache", state["language"]), cached=True)
        report = await run.save_report(report_of(snapshot))
        return {**await adopt(snapshot, run), "report": report, "cached": True}
    [version] = await run.artifacts.save([await asyncio.to_thread(library_version, run.library, run.scope)])
    return {
        "route": state["route"],
        **await shortcut(state, run),
        "library_version": version,
        "carried": await carry_over(state, run),
        "cache_key": key,
        "notes": notes,
        "embedded": not unembedded and await asyncio.to_thread(run.library.models.can_embed, state["asked"]),
    }


async def _is_ambiguous(question: str, run: Run) -> bool:
    found = await asyncio.to_thread(ambiguity, question, run.library, run.scope)
    return found is not None


async def _why_empty(run: Run) -> str:
    if unread := await asyncio.to_thread(run.library.unread, run.scope):
        return f"None of the documents could be read. {unread[0].name}: {unread[0].reason}"
    return f"The library '{run.settings.library}' is empty: pass --docs PATH, or run `sourcebook add PATH`."
