"""Routes for sessions: ask, follow, steer, read and delete. A session is a thread."""

import asyncio
from contextlib import aclosing, suppress
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Query, Response, WebSocket, WebSocketDisconnect
from fastapi.concurrency import run_in_threadpool

from ...errors import SourcebookError
from ...library.home import current_name
from ...nodes.begin import new_id
from ...report.export import export, format_named
from ...report.sharing import without_folders
from ...schemas import Payload
from .replies import JsonReply, encoded, event_to_send
from .runner import Job
from .schemas import Question, Refresh, ResultBody, Resumption, Status
from .view import published, so_far
from .workspace import Here, Workspace

After = Annotated[int, Query(ge=0, description="The `seq` of the last event that you have.")]
Version = Annotated[int | None, Query(ge=1, description="Left out, the newest.")]
Limit = Annotated[int, Query(ge=1, le=10_000)]
Background = Annotated[bool, Query(description="Return 202 at once, and follow the session's events.")]

_MEDIA_TYPES = {
    "md": "text/markdown",
    "json": "application/json",
    "csv": "text/csv",
    "html": "text/html",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "pdf": "application/pdf",
    "docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
}
_EITHER: dict[int | str, dict[str, Any]] = {200: {"model": ResultBody}, 202: {"model": Status}}

router = APIRouter(tags=["Sessions"])


@router.post("/chat/agentic", response_model=ResultBody)
async def ask(here: Here, question: Question) -> JsonReply:
    """Ask, and wait for the answer or for a pause. The run goes on even if the caller leaves."""
    return await _reply(here, await _asked(here, question), background=False)


@router.post("/runs", status_code=202, response_model=Status)
async def start_a_run(here: Here, question: Question) -> JsonReply:
    """Ask in the background. Follow it on the WebSocket `/ws/{session_id}`, or poll the session."""
    return await _reply(here, await _asked(here, question), background=True)


@router.get("/runs")
async def list_runs(here: Here, limit: Limit = 200) -> JsonReply:
    """Every session's `runs`, newest first."""
    return JsonReply({"runs": (await here.runner.runs())[:limit]})


@router.get("/sessions")
async def list_sessions(here: Here, limit: Limit = 200) -> JsonReply:
    """The `sessions`, newest first, each with its first question and its latest status."""
    sessions: dict[str, dict[str, str]] = {}
    for run in await here.runner.runs():
        latest = {"session_id": run["thread_id"], "status": run["status"], "updated_at": run["updated_at"]}
        sessions.setdefault(run["thread_id"], latest)["title"] = run["query"]
    for session_id, job in here.runner.jobs.items():
        if session_id in sessions:
            sessions[session_id]["status"] = "queued" if job.queued else "running"
    return JsonReply({"sessions": list(sessions.values())[:limit]})


@router.get("/sessions/{session_id}")
async def describe_a_session(here: Here, session_id: str) -> JsonReply:
    """Its `state` on this server, and its `runs`, newest first."""
    status = here.runner.status(session_id)
    runs = await here.runner.runs(session_id)
    for run in runs:
        run["library"] = run["library"] and current_name(here.settings.home, run["library"])
    return JsonReply(status | {"runs": runs})


@router.delete("/sessions/{session_id}", status_code=204)
async def delete_a_session(here: Here, session_id: str) -> None:
    """Erase its runs, reports and events."""
    await here.runner.delete(session_id)


@router.post("/sessions/{session_id}/resume", responses=_EITHER)
async def answer_or_resume(
    here: Here, session_id: str, body: Resumption | None = None, background: Background = False
) -> JsonReply:
    """Answer a question, decide on a plan or a tool call, or go on after a stop, a fault or a restart."""
    body = body or Resumption()
    caps = body.options(here.settings, "answer")
    await here.runner.runs(session_id)
    return await _reply(here, await here.runner.resume(session_id, body.answer, caps), background)


@router.post("/sessions/{session_id}/cancel", response_model=Status)
async def stop_a_run(here: Here, session_id: str) -> JsonReply:
    """Stop what is running or queued. Finished work is kept, and `resume` goes on from there."""
    await here.runner.cancel(session_id)
    return JsonReply(here.runner.status(session_id))


@router.post("/sessions/{session_id}/refresh", responses=_EITHER)
async def refresh_a_report(
    here: Here, session_id: str, body: Refresh | None = None, background: Background = False
) -> JsonReply:
    """Sync the sources and redo only what they changed. `payload.changes` lists the claims that differ."""
    body = body or Refresh()
    caps = body.options(here.settings, "run_id")
    await here.runner.runs(session_id)
    return await _reply(here, await here.runner.refresh(session_id, body.run_id, caps), background)


@router.post("/sessions/{session_id}/outdated")
async def find_what_is_outdated(here: Here, session_id: str, run_id: str | None = None) -> JsonReply:
    """Sync the sources, and only tell the `claims` and `tasks` that a refresh would work on."""
    async with here.heavy_work:
        return JsonReply(await run_in_threadpool(here.book.outdated, session_id, run_id=run_id))


@router.get("/sessions/{session_id}/result", response_model=ResultBody)
def read_a_result(
    here: Here, session_id: str, run_id: str | None = None, version: Version = None
) -> JsonReply:
    """What a run returned: the latest run's, unless one is named."""
    return JsonReply(here.book.show(session_id, run_id=run_id, version=version))


@router.get("/sessions/{session_id}/layout")
def lay_out_a_report(
    here: Here, session_id: str, run_id: str | None = None, version: Version = None
) -> JsonReply:
    """A report as blocks of plain text, with the passage behind each sentence. The web page draws this."""
    result = here.book.show(session_id, run_id=run_id, version=version)
    payload, changed = result["payload"], here.book.changed_sources(result)
    library = _library_of(here, session_id, payload["run_id"])
    return JsonReply(
        published(payload, changed["claims"]) | {"library": library, "changed_sources": changed["documents"]}
    )


@router.get("/sessions/{session_id}/layout/draft")
def lay_out_the_sections_so_far(here: Here, session_id: str) -> JsonReply:
    """The same for the report that is being written."""
    return JsonReply(so_far(here.book.events(session_id)) | {"library": _library_of(here, session_id, None)})


@router.get("/sessions/{session_id}/export", response_class=Response)
async def export_a_report(
    here: Here, session_id: str, format: str = "md", run_id: str | None = None, version: Version = None
) -> Response:
    """A report as a file: `md`, `html`, `pdf`, `docx`, `csv` or `json`. A review also has `xlsx`."""
    format = format_named(format)
    result = await run_in_threadpool(here.book.report, session_id, run_id=run_id, version=version)
    async with here.heavy_work:
        content = await run_in_threadpool(export, result, format)
    name = quote(f"{_file_stem(result['payload'])}.{format}")
    headers = {"Content-Disposition": f"attachment; filename=report.{format}; filename*=UTF-8''{name}"}
    return Response(content, media_type=_MEDIA_TYPES[format], headers=headers)


@router.get("/sessions/{session_id}/events")
async def list_events(here: Here, session_id: str, after: After = 0) -> JsonReply:
    """The stored `events`. The WebSocket `/ws/{session_id}?after=` sends the same, and then stays live."""
    events = await run_in_threadpool(here.book.events, session_id, after)
    if not events:
        await here.runner.runs(session_id)
    return JsonReply({"events": list(map(event_to_send, events))})


@router.websocket("/ws/{session_id}")
async def follow(here: Here, socket: WebSocket, session_id: str, after: After = 0) -> None:
    async def send() -> None:
        try:
            async with aclosing(here.runner.feed.follow(session_id, after)) as events:
                async for event in events:
                    await socket.send_text(encoded(event_to_send(event)).decode())
                    if event["type"] == "status" and event["data"]["state"] == "deleted":
                        return await socket.close()
        except SourcebookError as error:
            await socket.close(1011, without_folders(str(error)).encode()[:120].decode(errors="ignore"))

    async def listen() -> None:
        while (await socket.receive())["type"] != "websocket.disconnect":
            pass

    await socket.accept()
    tasks = [asyncio.create_task(send()), asyncio.create_task(listen())]
    try:
        with suppress(WebSocketDisconnect):
            await next(asyncio.as_completed(tasks))
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def _asked(here: Workspace, question: Question) -> Job:
    options = question.options(here.settings, "message", "session_id")
    if question.library:
        await run_in_threadpool(here.library, question.library)
    return await here.runner.ask(question.session_id or new_id(), question.message, options)


async def _reply(here: Workspace, job: Job, background: bool) -> JsonReply:
    if not background:
        return JsonReply(await job.result())
    await job.accepted()
    return JsonReply(here.runner.status(job.session_id), 202)


def _library_of(here: Workspace, session_id: str, run_id: str | None) -> str | None:
    runs = here.book.runs(session_id)
    name = next((run["library"] for run in runs if run_id in (None, run["run_id"])), None)
    return name and current_name(here.settings.home, name)


def _file_stem(payload: Payload) -> str:
    title = payload["report"]["outline"]["title"] or payload["query"]
    words = "".join(c if c.isalnum() else " " for c in title[:60]).lower().split()
    return "-".join([*(words or ["report"]), *([f"v{payload['version']}"] if payload["version"] > 1 else [])])
