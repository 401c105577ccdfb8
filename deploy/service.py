"""The graph and its guard, for Aegra.

They share a file on purpose. Aegra serves without authentication when its auth file fails to load,
but does not start when its graph fails to.
"""

import secrets
from typing import Any

from langgraph_sdk import Auth

from sourcebook.graph import graph
from sourcebook.settings import load_settings

__all__ = ["auth", "graph"]

_token = load_settings().server_token
if _token is None:
    raise RuntimeError("Set SOURCEBOOK_SERVER_TOKEN: this service does not run without authentication.")
_EXPECTED = f"Bearer {_token.get_secret_value()}".encode()

# Anything else could name a path on a worker, a model endpoint or a command.
_OPTIONS = {"query", "report_type", "assumptions", "plan", "columns", "outline", "approve", "web", "settings"}
_SETTINGS = {"library", "language", "words"}

auth = Auth()


@auth.authenticate
async def authenticate(headers: dict[str, str]) -> Auth.types.MinimalUserDict:
    if not secrets.compare_digest(headers.get("authorization", "").encode(), _EXPECTED):
        raise Auth.exceptions.HTTPException(401, "Send the header 'Authorization: Bearer TOKEN'.")
    return {"identity": "team"}


@auth.on
async def authorize(ctx: Auth.types.AuthContext, value: Any) -> bool:
    if ctx.resource != "threads":
        return ctx.resource == "assistants" and ctx.action in ("read", "search")
    if ctx.action == "update":  # a run may be cancelled, and its state may not be rewritten
        return not value.get("values")
    if ctx.action == "create_run" and (refused := _refused(value)):
        raise Auth.exceptions.HTTPException(403, f"A run may not set: {', '.join(sorted(refused))}.")
    return True


def _refused(run: dict[str, Any]) -> set[str]:
    options = run.get("input") or {}
    settings = options.get("settings") or {}
    return {
        *(name for name in ("config", "context", "checkpoint", "params") if run.get(name)),
        *(options.keys() - _OPTIONS),
        *(settings.keys() - _SETTINGS if isinstance(settings, dict) else ["settings"]),
        *(name for name, given in (run.get("command") or {}).items() if given and name != "resume"),
    }
