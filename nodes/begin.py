"""Begin a run: validate the question, mint its ids, and clear what the last one left."""

import asyncio
import secrets

from ..language.typed_text import clean_text
from ..schemas import Json
from ..settings import TOOL_SETTINGS, Settings
from ..state import STATE_FORMAT, PlanExecuteState, blank_state
from .request import parse_request


def new_id() -> str:
    return secrets.token_hex(6)


async def begin(
    state: PlanExecuteState, settings: Settings, overrides: Json, thread_id: str
) -> PlanExecuteState:
    query, request = clean_text(state.get("query"), "question"), parse_request(state)
    request.sources = [*await asyncio.to_thread(request.paths), *request.urls]
    if "library" in settings.given():  # so that a follow-up can tell a named library from none
        overrides = {"library": settings.library} | overrides
    chosen = settings.but(**overrides)
    return {
        **blank_state(),
        "query": query,
        "request": request.plain(),
        "run": {
            "format": STATE_FORMAT,
            "id": new_id(),
            "thread_id": thread_id,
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
