"""The same question on unchanged documents and settings is answered once."""

import asyncio
from importlib.metadata import version
from typing import Any

from langgraph.store.base import BaseStore

from ..evidence import digest
from ..executors.registry import BUILT_IN
from ..plans import Plan
from ..state import Data, PlanExecuteState
from .history import history
from .ledger import ROOT, ThreadLedger
from .run import Run
from .shelf import Shelf


async def cache_key(state: PlanExecuteState, run: Run) -> str | None:
    """All that the answer depends on. None when it should be worked out afresh."""
    request, settings = state["request"], run.settings
    if not settings.cache or request["approve"] or run.header["web"] or run.header["urls"]:
        return None
    chosen = {name: _identity(value) for name, value in settings if name not in ("home", "server_token")}
    return digest(
        await asyncio.to_thread(version, "sourcebook"),
        [state["query"], state["asked"], state["route"], state["preferences"]],
        request,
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


async def cached_dossier(store: BaseStore, key: str) -> Data | None:
    pointer = await Shelf(store, ROOT, "cache").get(key)
    return await ThreadLedger(store, pointer["thread_id"]).dossier(pointer["run_id"], 1) if pointer else None


async def offer_to_cache(state: PlanExecuteState, run: Run) -> None:
    """Keep a finished answer that rests on the library alone: anything else may change unseen."""
    outside = any(run.executors[task].reads == "outside" for task in Plan(**state["task_plan"]).tasks)
    finished = state["status"] in ("completed", "no_evidence") and run.header["version"] == 1
    if state["cache_key"] and finished and not (outside or state["answers"]):
        pointer = {"thread_id": run.header["thread_id"], "run_id": run.header["id"]}
        await Shelf(run.store, ROOT, "cache").put(state["cache_key"], pointer)


async def drop_from_cache(store: BaseStore, thread_id: str) -> None:
    shelf = Shelf(store, ROOT, "cache")
    await shelf.put_all(
        {key: None for key, to in (await shelf.items()).items() if to["thread_id"] == thread_id}
    )
