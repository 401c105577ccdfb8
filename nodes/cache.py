"""The same question on unchanged documents and settings is answered once."""

import asyncio
from datetime import date
from importlib.metadata import version
from typing import Any

from ..evidence import digest
from ..executors.registry import BUILT_IN
from ..reviews.store import ReviewStore
from ..state import PlanExecuteState
from ..storage.cache import Cache
from ..tables.periods import depends_on_today
from .fan_out import current_plan
from .history import history
from .run import Run


async def cache_key(state: PlanExecuteState, run: Run) -> str | None:
    """All that the answer depends on. None when it should be worked out afresh."""
    request, settings = state["request"], run.settings
    if not settings.cache or request["approve"] or run.header["web"] or run.header["urls"]:
        return None
    if state["route"] == "review":  # its cells are kept by its thread, with their corrections
        return None
    chosen = {name: _identity(value) for name, value in settings if name not in ("home", "server_token")}
    return digest(
        await asyncio.to_thread(version, "sourcebook"),
        [state["query"], state["asked"], state["route"], state["preferences"]],
        request,
        str(date.today()) if depends_on_today(state["query"]) else None,
        chosen,
        run.scope,
        await asyncio.to_thread(run.library.fingerprint, run.scope),
        [u.model_dump() for u in await asyncio.to_thread(run.library.unread, run.scope)],
        [turn.model_dump() for turn in await history(run)],
        {name: repr(skill) for name, skill in (await run.skills()).items()},
        {name: kind is BUILT_IN.get(name) for name, kind in run.executors.types.items()},
    )


def _identity(value: Any) -> str:
    if hasattr(value, "_identifying_params"):  # a LangChain model, whose repr holds its clients' addresses
        return repr((type(value), value._identifying_params))
    return repr(value)


async def offer_to_cache(state: PlanExecuteState, run: Run) -> None:
    """Keep a finished answer that rests on the question and the library alone."""
    finished = state["status"] in ("completed", "no_evidence") and run.header["version"] == 1
    if not (state["cache_key"] and finished and run.unedited) or state["answers"]:
        return
    if await ReviewStore(run.thread).corrections():
        return
    if all(run.executors[task].reads != "outside" for task in current_plan(state).tasks):
        await Cache(run.store).put(state["cache_key"], run.header["thread_id"], run.header["id"])
