"""The FastAPI application: the routes, the page, and the guard in front of both."""

import mimetypes
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from ...errors import SourcebookError
from ...language.typed_text import MAX_QUESTION_CHARS
from ...library.parsers import SUFFIXES
from ..task_types import TASK_TYPES
from . import document_routes, library_routes, review_routes, session_routes
from .guard import Guard, cookie, is_token
from .replies import JsonReply, fault, refusal
from .schemas import MAX_DRAFT_CHARS, ErrorBody, Login
from .workspace import Here, Workspace

PAGE = Path(__file__).with_name("page")
_DEFAULTS = {
    *("library", "default_report_type", "planner_max_tasks", "worker_execution_mode"),
    *("reflection_allow_retry", "reflection_max_retries", "max_cost", "effort"),
}
_DESCRIPTION = (
    "Ask questions about your documents, follow the research as it happens, and read reports in which "
    "every sentence opens to its source. A fault is a JSON object whose `detail` says what went wrong."
)

router = APIRouter(tags=["Server"])


def application(workspace: Workspace, host: str) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        await workspace.runner.cancel_all()

    app = FastAPI(
        title="sourcebook",
        version=version("sourcebook"),
        description=_DESCRIPTION,
        lifespan=lifespan,
        docs_url=None,  # FastAPI's own pages load from a CDN
        redoc_url=None,
        responses={"4XX": {"model": ErrorBody}},
        exception_handlers={SourcebookError: _fault, RequestValidationError: _invalid, Exception: _crash},
    )
    app.state.workspace = workspace
    app.add_middleware(Guard, settings=workspace.settings, host=host)
    for routes in (
        session_routes.router,
        review_routes.router,
        document_routes.router,
        library_routes.router,
        router,
    ):
        app.include_router(routes)
    mimetypes.add_type("text/javascript", ".js")  # Windows may call it text/plain, which no browser runs
    app.mount("/page", StaticFiles(directory=PAGE, follow_symlink=True))  # an editable install links them
    return app


@router.get("/health")
async def health(here: Here) -> JsonReply:
    """Answers while the server is up, with the number of runs in hand. It needs no token."""
    queued = sum(job.queued for job in here.runner.jobs.values())
    return JsonReply({"status": "ok", "running": len(here.runner.jobs) - queued, "queued": queued})


@router.get("/about")
async def about(here: Here) -> JsonReply:
    """What this server can do, its defaults and its limits."""
    settings = here.settings
    model = settings.writer_model or settings.model
    return JsonReply(
        {
            "model": model if model is None or isinstance(model, str) else type(model).__name__,
            "web": bool(settings.searxng_url or settings.tavily_api_key),
            "token": settings.server_token is not None,
            "task_types": TASK_TYPES,
            "suffixes": sorted(SUFFIXES),
            "defaults": settings.model_dump(include=_DEFAULTS),
            "limits": {
                "upload_mb": settings.max_file_mb,
                "question_chars": MAX_QUESTION_CHARS,
                "draft_chars": MAX_DRAFT_CHARS,
            },
        }
    )


@router.post("/login", status_code=204)
async def sign_in(here: Here, request: Request, login: Login) -> Response:
    """Trade the token for a cookie, since a browser cannot put a header on a WebSocket or a download."""
    if not is_token(login.token, here.settings):
        return refusal(401, "That is not this server's token.")
    response = Response(status_code=204)
    secure = request.url.scheme == "https"
    response.set_cookie(*cookie(request, here.settings), httponly=True, samesite="strict", secure=secure)
    return response


@router.post("/logout", status_code=204)
async def sign_out(here: Here, request: Request) -> Response:
    """Take the cookie back."""
    response = Response(status_code=204)
    response.delete_cookie(cookie(request, here.settings)[0], httponly=True, samesite="strict")
    return response


@router.get("/", include_in_schema=False)
async def page() -> FileResponse:
    return FileResponse(PAGE / "index.html")


@router.get("/docs", include_in_schema=False)
async def reference() -> FileResponse:
    return FileResponse(PAGE / "reference.html")


async def _fault(_: Request, error: SourcebookError) -> Response:
    return fault(error)


async def _invalid(_: Request, error: RequestValidationError) -> Response:
    faults = [f"{'.'.join(map(str, e['loc'][1:] or e['loc']))}: {e['msg']}" for e in error.errors()[:10]]
    return refusal(422, f"Bad request: {'; '.join(faults)}.")


async def _crash(_: Request, error: Exception) -> Response:
    return refusal(500, f"The server failed: {type(error).__name__}: {error}")
