"""Begin a run: validate the question, mint its ids, and clear what the last one left."""

import asyncio
import secrets

from langgraph.store.base import BaseStore

from ..runs.ledger import UNFINISHED, ThreadLedger
from ..runs.request import clean_text, parse_request
from ..settings import TOOL_SETTINGS, Settings
from ..state import STATE_FORMAT, Data, PlanExecuteState, blank_state


def new_id() -> str:
    return secrets.token_hex(6)


async def begin(
    state: PlanExecuteState, settings: Settings, overrides: Data, store: BaseStore, thread_id: str | None
) -> PlanExecuteState:
    query = clean_text(state.get("query"), "question")
    request = parse_request(state)
    request.sources = [*await asyncio.to_thread(request.paths), *request.urls]
    thread = ThreadLedger(store, thread_id or new_id())
    for entry in await thread.runs():
        if entry["status"] in UNFINISHED:  # the thread's checkpoint is about to move on
            await thread.update(entry["run_id"], status="cancelled")
    if "library" in settings.given():  # so that a follow-up can tell a named library from none
        overrides = {"library": settings.library} | overrides
    chosen = settings.but(**overrides)
    return {
        **blank_state(),
        "query": query,
        "request": request.plain(),
        "lanes": None,  # type: ignore[typeddict-item]  # the reducer's word for "clear"
        "run": {
            "format": STATE_FORMAT,
            "id": new_id(),
            "thread_id": thread.thread_id,
            "query": query,
            "version": 1,
            "uses_model": chosen.uses_model,
            "tool_settings": [name for name in TOOL_SETTINGS if getattr(chosen, name)],
            "settings": settings.storable() | {"library": settings.library},
            "overrides": settings.storable_part(overrides),
            "routed": {},
            "scope": None,
            "urls": [],
            "web": False,
        },
    }
