"""The `Sourcebook` facade. It imports the graph only when a question needs it."""

from __future__ import annotations

import asyncio
import os
import threading
import warnings
from collections.abc import AsyncIterator, Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self
from uuid import UUID

from .bridge import wait_for
from .errors import ReadError, UsageError
from .evidence import Claim, Evidence, Passage, Unread, Verdict
from .library.pool import Libraries, spare_sources
from .settings import load_settings

if TYPE_CHECKING:
    from .executors.registry import Executor, Registry
    from .graph.compiled import Graph
    from .graph.threads import Threads
    from .library import DocumentInfo, Library, SyncResult
    from .refresh.changed_sources import ChangedSources
    from .routers import Router
    from .schemas import CellData, Event, Json, Note, Result, RunSummary
    from .storage.event_log import Listener

Place = str | os.PathLike[str]
ThreadId = str | UUID
Columns = Sequence[str | Mapping[str, Any]] | os.PathLike[str]  # a path is a checklist's


def _each(places: Sequence[Place | Iterable[Place]]) -> list[str]:
    """Paths, given one by one or in lists."""
    listed = ([place] if isinstance(place, str | os.PathLike) else place for place in places)
    return [os.fspath(place) for group in listed for place in group]


def _id(thread_id: ThreadId) -> str:
    return str(thread_id) if isinstance(thread_id, UUID) else thread_id


class Sourcebook:
    """A home folder's libraries and threads.

    Every way to ask takes `thread_id`, `sources`, `report_type`, `assumptions`, `plan`, `outline`,
    `approve`, `web`, and any setting for that run. `on_event` is called with each event as it happens.
    """

    def __init__(
        self,
        home: Place | None = None,
        library: str | None = None,
        *,
        router: Router | None = None,
        executors: Mapping[str, Executor] | None = None,
        **settings: Any,
    ) -> None:
        named = {name: value for name, value in (("home", home), ("library", library)) if value is not None}
        self._settings = load_settings(**named, **settings).anchored()
        self._router = router
        self._libraries = Libraries()
        self._registry: Registry | None = None
        self._opened: Threads | None = None
        self._opening = threading.RLock()
        for name, executor in (executors or {}).items():
            self.register_executor(name, executor)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._opening:
            if self._opened:
                self._opened.close()
            self._opened = None
        self._libraries.close()

    def close_libraries(self) -> None:
        """Let go of their files. They are opened again when they are needed."""
        self._libraries.close()

    # The library

    def add(
        self, *paths: Place, vectors: bool = True, progress: Callable[[str, int, int], None] | None = None
    ) -> SyncResult:
        """Sync files and folders. With no path, sync all that were added before."""
        if not paths:
            return self._library.sync(vectors=vectors, progress=progress)
        return self._library.add(*_each(paths), vectors=vectors, progress=progress)

    def remove(self, *paths: Place) -> list[str]:
        return self._library.remove(*_each(paths))

    def documents(self) -> list[DocumentInfo]:
        return self._library.documents()

    def unread(self) -> list[Unread]:
        """The files and pages that could not be read."""
        return self._library.unread()

    def search(self, query: str, k: int = 5, mode: str = "auto") -> list[Passage]:
        from .retrieval import Retriever

        return Retriever(self._library).search(query, k, mode)

    def text(self, document: Place) -> str:
        """A document's text as it was indexed, by its path, id or name."""
        return self._library.text(os.fspath(document))

    # Checking

    def check(self, claim: str, evidence: str | Evidence | Sequence[str | Evidence]) -> Verdict:
        from .checking.checker import Checker
        from .models.local import LocalModels

        return Checker(LocalModels(self._settings)).check(claim, evidence)

    def verify(
        self,
        markdown: str | os.PathLike[str],
        *,
        sources: Place | Iterable[Place] | None = None,
        apart_from: Place | None = None,
        progress: Callable[[str, int, int], None] | None = None,
    ) -> list[Claim]:
        """Check a draft written elsewhere against the library, sentence by sentence.

        The draft is text, or the `Path` of a file in any format that the library reads.
        `apart_from` is the draft's own file, which must not vouch for itself if it is in the library.
        If a chat model is set, it judges the sentences. `progress` gets a stage, a count and a total.
        """
        from .checking.checker import Checker
        from .checking.verify import verify_draft
        from .library.places import absolute
        from .retrieval import Retriever

        if isinstance(markdown, os.PathLike):
            markdown, apart_from = self._read_draft(absolute(Path(markdown))), apart_from or markdown
        library = self._library
        scope = [str(absolute(source)) for source in _each([sources])] if sources else None
        if scope:
            library.add(*scope, vectors="auto", progress=progress)
        elif behind := library.catch_up():
            warnings.warn(
                f"These files changed, and cannot be read again now: {', '.join(behind[:5])}", stacklevel=2
            )
        if apart_from and (
            own := {info.document for info in library.documents([str(absolute(os.fspath(apart_from)))])}
        ):
            scope = [info.document for info in library.documents(scope) if info.document not in own]
        if not library.count(scope):
            raise UsageError(f"The library '{self._settings.library}' has no documents to check against.")
        verify = partial(
            verify_draft,
            markdown,
            lambda sentence: Retriever(library, scope).search(sentence, 5, "hybrid"),
            Checker(library.models),
            progress=progress and partial(progress, "checking"),
        )
        if not self._settings.uses_model:
            return verify()
        from .graph.judged_draft import with_judge

        return wait_for(with_judge(verify, self._settings))

    def _read_draft(self, path: Path) -> str:
        from .library.parsers import read_file

        try:
            return "\n\n".join(document.text for document in read_file(path, self._settings))
        except ReadError as error:
            raise UsageError(f"Cannot read {path}: {error}") from error

    # Asking

    def ask(self, question: str, **options: Any) -> str:
        """The answer, as Markdown."""
        return wait_for(self.aask(question, **options))

    def ask_with_trace(self, question: str, **options: Any) -> Result:
        """`{"answer": Markdown, "payload": the trace}`."""
        return wait_for(self.aask_with_trace(question, **options))

    def review(self, columns: Columns, **options: Any) -> Result:
        """Put each column to every document, with the options of `ask`. See `payload["table"]`."""
        return wait_for(self.areview(columns, **options))

    def correct(
        self,
        thread_id: ThreadId,
        document: Place,
        column: str | int,
        value: Any = ...,
        quote: str | None = None,
        *,
        run_id: str | None = None,
    ) -> CellData:
        """Set a cell of the thread's review. With no `value` it is confirmed, and None says "not found"."""
        return wait_for(
            self._threads.correct(_id(thread_id), os.fspath(document), column, value, quote, run_id)
        )

    def undo_correction(
        self, thread_id: ThreadId, document: Place, column: str | int, *, run_id: str | None = None
    ) -> CellData:
        """Take back a cell's last correction. It returns to the one before, or to what was read."""
        return wait_for(self._threads.undo_correction(_id(thread_id), os.fspath(document), column, run_id))

    def resume(self, thread_id: ThreadId, answer: Any = None, **settings: Any) -> Result:
        """Go on after a pause, a fault, a kill or a cap."""
        return wait_for(self.aresume(thread_id, answer, **settings))

    def refresh(self, thread_id: ThreadId, **options: Any) -> Result:
        """Bring a report up to date with its sources. `payload["changes"]` lists what that changed."""
        return wait_for(self.arefresh(thread_id, **options))

    def outdated(self, thread_id: ThreadId, *, run_id: str | None = None) -> Json:
        """Sync the sources, and tell the `claims` and `tasks` that refreshing would work on.

        With no `run_id` it covers all of the thread's reports. If any but the latest is out of date,
        `runs` lists each one that is.
        """
        thread_id, threads = _id(thread_id), self._threads

        def check(run_id: str | None) -> Json:
            stale = wait_for(threads.check(thread_id, run_id, None))
            return {"claims": [claim.model_dump(mode="json") for claim in stale.claims], "tasks": stale.tasks}

        latest = check(run_id)
        runs = [
            {"run_id": run["run_id"], "query": run["query"], **stale}
            for number, run in enumerate([] if run_id else wait_for(threads.archive.reports(thread_id)))
            if any((stale := check(run["run_id"]) if number else latest).values())
        ]
        earlier = runs[any(latest.values()) :]
        if not earlier:
            return latest
        tasks = {f"{run['run_id']}/{name}": why for run in earlier for name, why in run["tasks"].items()}
        claims = [claim for run in runs for claim in run["claims"]]
        return {"claims": claims, "tasks": latest["tasks"] | tasks, "runs": runs}

    def changed_sources(self, result: Result) -> ChangedSources:
        """The cited documents that were edited or removed since. It syncs nothing."""
        payload = result["payload"]
        return wait_for(
            self._threads.changed_sources(payload["thread_id"], payload["run_id"], payload["version"])
        )

    async def aask(self, question: str, **options: Any) -> str:
        answer: str = (await self.aask_with_trace(question, **options))["answer"]
        return answer

    async def aask_with_trace(
        self,
        question: str,
        *,
        thread_id: ThreadId | None = None,
        on_event: Listener | None = None,
        **options: Any,
    ) -> Result:
        return await (await self._athreads()).ask(
            question, None if thread_id is None else _id(thread_id), options, on_event
        )

    async def areview(self, columns: Columns, **options: Any) -> Result:
        from .reviews.checklist import read_checklist
        from .reviews.columns import parse_columns, title_of

        if isinstance(columns, os.PathLike):
            columns = await asyncio.to_thread(read_checklist, Path(columns))
        parsed = parse_columns(columns)
        return await self.aask_with_trace(title_of(parsed), columns=parsed, **options)

    async def aresume(
        self, thread_id: ThreadId, answer: Any = None, *, on_event: Listener | None = None, **settings: Any
    ) -> Result:
        return await (await self._athreads()).resume(_id(thread_id), answer, settings, on_event)

    async def arefresh(
        self,
        thread_id: ThreadId,
        *,
        run_id: str | None = None,
        on_event: Listener | None = None,
        **settings: Any,
    ) -> Result:
        return await (await self._athreads()).refresh(_id(thread_id), run_id, settings, on_event)

    async def aadd(self, *paths: Place, **options: Any) -> SyncResult:
        return await asyncio.to_thread(self.add, *paths, **options)

    async def asearch(self, query: str, k: int = 5, mode: str = "auto") -> list[Passage]:
        return await asyncio.to_thread(self.search, query, k, mode)

    async def averify(self, markdown: str | os.PathLike[str], **options: Any) -> list[Claim]:
        return await asyncio.to_thread(self.verify, markdown, **options)

    def ask_stream(
        self, question: str, *, on_event: Listener | None = None, **options: Any
    ) -> AsyncIterator[str]:
        """Markdown, a section at a time, each as soon as it and those before it are checked."""
        from .graph.streaming import stream_markdown

        return stream_markdown(
            lambda listener: self.aask_with_trace(question, on_event=listener, **options), on_event
        )

    def register_executor(self, name: str, executor: Executor) -> None:
        """Make `name` a task type, done by `async executor(task, context) -> list[Evidence]`."""
        self._executors.register(name, executor)

    @property
    def graph(self) -> Graph:
        """The compiled graph, checkpointed to the home's SQLite file."""
        return self._threads.graph

    # Threads

    def runs(self, thread_id: ThreadId | None = None) -> list[RunSummary]:
        """Every run, or one thread's, newest first."""
        return wait_for(self._threads.archive.runs(_id(thread_id) if thread_id else None))

    def show(self, thread_id: ThreadId, *, run_id: str | None = None, version: int | None = None) -> Result:
        """What a run returned. The thread's latest, unless one is named."""
        return wait_for(self._threads.show(_id(thread_id), run_id, version))

    def report(self, thread_id: ThreadId, *, run_id: str | None = None, version: int | None = None) -> Result:
        """As `show`, but small talk or a rejected plan does not hide the report before it."""
        run_id = run_id or wait_for(self._threads.archive.run_to_export(_id(thread_id)))
        return self.show(thread_id, run_id=run_id, version=version)

    def export(
        self, thread_id: ThreadId, path: Place, *, run_id: str | None = None, version: int | None = None
    ) -> None:
        """Write a run's report in the format that the file's extension names."""
        from .report.saving import save

        if Path(path).suffix.lower() == ".xlsx" and run_id is None:
            run_id = self._review_id(_id(thread_id))
        result, target = self.report(thread_id, run_id=run_id, version=version), Path(path).expanduser()
        spare_sources(target, self._settings)
        save(result, target)

    def events(self, thread_id: ThreadId, after: int = 0) -> list[Event]:
        """A thread's messages, thinking steps and task updates, in order, past the `seq` given."""
        return wait_for(self._threads.archive.events(_id(thread_id), after))

    def delete(self, thread_id: ThreadId) -> None:
        wait_for(self._threads.archive.delete(_id(thread_id)))

    # Memory across threads

    def remember(self, note: str) -> Note:
        return wait_for(self._threads.memory.add(note))

    def memories(self) -> list[Note]:
        return wait_for(self._threads.memory.entries())

    def forget(self, note_id: str | None = None) -> None:
        """Erase one note, or all."""
        wait_for(self._threads.memory.erase(note_id))

    def _review_id(self, thread_id: str) -> str | None:
        return wait_for(self._threads.review_id(thread_id))

    @property
    def _library(self) -> Library:
        return self._libraries.get(self._settings)

    @property
    def _executors(self) -> Registry:
        with self._opening:
            if self._registry is None:
                from .executors.registry import Registry

                self._registry = Registry()
            return self._registry

    @property
    def _threads(self) -> Threads:
        with self._opening:
            if self._opened is None:
                from .graph.context import Services
                from .graph.threads import Threads

                self._opened = Threads(
                    Services(lambda: self._settings, self._executors, self._libraries), self._router
                )
            return self._opened

    async def _athreads(self) -> Threads:
        return self._opened or await asyncio.to_thread(lambda: self._threads)
