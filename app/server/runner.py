"""Runs belong to the server, not to the request that began them: so many at once, and the rest queued."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from fastapi.concurrency import run_in_threadpool

from ...book import Sourcebook
from ...bridge import LoopThread
from ...errors import BusyError, NotFoundError, SourcebookError
from ...language.typed_text import clean_text
from ...nodes.request import Request, parse_request
from ...schemas import Event, Json, Result, RunSummary
from ...settings import Settings
from ...storage.run_store import now
from .backlog import Backlog, QueuedQuestion
from .feed import Feed, status_event
from .replies import QueueFullError, StateError

Work = Callable[..., Coroutine[Any, Any, Result]]

_LAST_EVENTS = ("paused", "final_response", "error")
_SECONDS_TO_BEGIN = 1.0
_REMEMBERED_FAULTS = 1000


@dataclass
class Job:
    session_id: str
    action: str
    queued: bool
    run_id: str | None = None  # of a refresh
    question: QueuedQuestion | None = None  # of an ask
    task: asyncio.Task[Result] = field(init=False)
    began: asyncio.Future[Any] = field(default_factory=asyncio.Future)
    asked_at: str = field(default_factory=now)
    told_its_end: bool = False
    attended: bool = True  # a caller is waiting, and will hear of a fault

    async def result(self) -> Result:
        """A caller that goes away leaves the run going."""
        await asyncio.wait([self.task])
        if self.task.cancelled():
            error = StateError("The run was stopped. Resume it to go on.")
            error.thread_id = self.session_id
            raise error
        return self.task.result()

    async def accepted(self) -> None:
        """Wait for its first step, so that a bad answer is refused to the one who gave it."""
        if not self.queued:
            await asyncio.wait(
                [self.task, self.began], timeout=_SECONDS_TO_BEGIN, return_when="FIRST_COMPLETED"
            )
        if self.task.done() and not self.told_its_end:
            await self.result()
        self.attended = False


class Runner:
    def __init__(self, book: Sourcebook, settings: Settings) -> None:
        self._book, self._settings = book, settings
        self._places = asyncio.Semaphore(settings.server_max_runs)
        self._backlog = Backlog(settings.home / "queue")
        self._faults: dict[str, str] = {}
        self.jobs: dict[str, Job] = {}
        self.feed = Feed(self._catch_up)
        self.loop = LoopThread()  # so that requests are answered, however busy the runs are

    async def ask(self, session_id: str, message: str, options: Json) -> Job:
        query = clean_text(message, "question")
        parse_request(options)
        self._settings.but(**{k: v for k, v in options.items() if k not in Request.model_fields})
        job = await self._admit(session_id, "ask")
        job.question = {"session_id": session_id, "query": query, "options": options, "at": job.asked_at}
        if job.queued:
            self._backlog.keep(job.question)
        return self._start(job, partial(self._book.aask_with_trace, query, thread_id=session_id, **options))

    async def resume(self, session_id: str, answer: object, caps: Json) -> Job:
        if answer is None and (question := self._backlog.questions.get(session_id)):
            return await self.ask(session_id, question["query"], question["options"] | caps)
        job = await self._admit(session_id, "resume")
        return self._start(job, partial(self._book.aresume, session_id, answer, **caps))

    async def refresh(self, session_id: str, run_id: str | None, caps: Json) -> Job:
        job = await self._admit(session_id, "refresh")
        job.run_id = run_id
        return self._start(job, partial(self._book.arefresh, session_id, run_id=run_id, **caps))

    async def cancel(self, session_id: str) -> None:
        if not (job := self.jobs.get(session_id)):
            await self.runs(session_id)
            raise StateError(f"This server is running nothing on session '{session_id}'.")
        # Stopped before its first checkpoint, a question would leave nothing to resume.
        while job.question and not job.queued and not job.task.done():
            if (await self.runs(session_id))[0]["run_id"]:
                break
            await asyncio.sleep(0.02)
        job.task.cancel()
        await asyncio.wait([job.task])

    async def cancel_all(self) -> None:
        tasks = [job.task for job in self.jobs.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def delete(self, session_id: str) -> None:
        await self._require_idle(session_id)
        self._faults.pop(session_id, None)
        was_queued = self._backlog.drop(session_id)
        try:
            await run_in_threadpool(self._book.delete, session_id)
        except NotFoundError:
            if not was_queued:
                raise
        self.feed.publish(status_event({"session_id": session_id, "state": "deleted"}))

    async def runs(self, session_id: str | None = None) -> list[RunSummary]:
        """Newest first, with the questions that have not begun."""
        asked = self._backlog.questions | {
            name: job.question for name, job in self.jobs.items() if job.question
        }
        runs = await run_in_threadpool(self._book.runs, session_id)
        latest = {run["thread_id"]: run["created_at"] for run in reversed(runs)}
        runs += [
            self._unbegun(question)
            for name, question in asked.items()
            if session_id in (None, name) and latest.get(name, "") < question["at"]
        ]
        if session_id and not runs:
            raise NotFoundError(f"There is no session '{session_id}'.")
        return sorted(runs, key=lambda run: run["created_at"], reverse=True)

    def _unbegun(self, question: QueuedQuestion) -> RunSummary:
        status = self.status(question["session_id"])
        return {
            "thread_id": question["session_id"],
            "run_id": None,
            "query": question["query"],
            "status": "interrupted" if status["state"] == "idle" else status["state"],
            "route": None,
            "version": 0,
            "library": question["options"].get("library", self._settings.library),
            "error": status["error"],
            "created_at": question["at"],
            "updated_at": question["at"],
        }

    def status(self, session_id: str) -> Json:
        job, question = self.jobs.get(session_id), self._backlog.questions.get(session_id)
        return {
            "session_id": session_id,
            "state": "idle" if job is None else "queued" if job.queued else "running",
            "action": job.action if job else None,
            "run_id": job.run_id if job else None,
            "query": question["query"] if question else None,
            "error": self._faults.get(session_id),
        }

    async def _catch_up(self, session_id: str, after: int) -> tuple[Json, bool, list[Event]]:
        # The status is taken first: "idle" must never arrive ahead of the events that ended the run.
        status, elsewhere = self.status(session_id), False
        if status["state"] == "idle":
            runs = await run_in_threadpool(self._book.runs, session_id)
            if elsewhere := any(run["status"] == "running" for run in runs):
                status["state"] = "running"
        events = await run_in_threadpool(self._book.events, session_id, after)
        if events and (job := self.jobs.get(session_id)) and events[-1]["timestamp"] > job.asked_at:
            job.told_its_end |= events[-1]["type"] in _LAST_EVENTS  # the store may be ahead of the listener
        return status, elsewhere, events

    async def _require_idle(self, session_id: str) -> None:
        # A client that answers a pause at once is ahead of the job's last tidying.
        if (job := self.jobs.get(session_id)) and job.told_its_end:
            await asyncio.wait([job.task])
        if session_id in self.jobs:
            raise BusyError(f"Session '{session_id}' is busy. Wait for its run to end, or stop it first.")

    async def _admit(self, session_id: str, action: str) -> Job:
        await self._require_idle(session_id)
        running, waiting = self._settings.server_max_runs, self._settings.server_max_queue
        if len(self.jobs) >= running + waiting:
            raise QueueFullError(f"The server is full ({running} running, {waiting} queued). Try again soon.")
        return Job(session_id, action, queued=len(self.jobs) >= running)

    def _start(self, job: Job, work: Work) -> Job:
        self.jobs[job.session_id] = job
        self._faults.pop(job.session_id, None)
        job.task = asyncio.create_task(self._run(job, work))
        job.task.add_done_callback(lambda _: self._end(job))
        self._tell_status(job)
        return job

    async def _run(self, job: Job, work: Work) -> Result:
        def on_event(event: Event) -> None:
            if not job.began.done():
                job.began.set_result(None)
            job.told_its_end |= event["type"] in _LAST_EVENTS
            self.feed.publish(event)
            if event["type"] == "question" and self._backlog.drop(job.session_id):
                self._tell_status(job)

        async with self._places:
            if job.queued:
                job.queued = False
                self._tell_status(job)
            hand_over = asyncio.get_running_loop().call_soon_threadsafe
            return await self.loop.run(work(on_event=lambda event: hand_over(on_event, event)))

    def _end(self, job: Job) -> None:
        del self.jobs[job.session_id]
        error = None if job.task.cancelled() else job.task.exception()
        if error and not isinstance(error, SourcebookError):
            logging.getLogger("uvicorn.error").error("A run failed", exc_info=error)
        if error and not job.told_its_end and not job.attended:
            self._faults[job.session_id] = str(error) or type(error).__name__
            if len(self._faults) > _REMEMBERED_FAULTS:
                del self._faults[next(iter(self._faults))]
        self._tell_status(job)

    def _tell_status(self, job: Job) -> None:
        self.feed.publish(status_event(self.status(job.session_id)))
