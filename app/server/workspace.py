"""All that one server has open: the home's threads, its libraries, and the runs in hand."""

import asyncio
import threading
from contextlib import ExitStack
from typing import Annotated, Self

from fastapi import Depends
from fastapi.requests import HTTPConnection

from ...book import Sourcebook
from ...errors import NotFoundError
from ...settings import Settings
from .runner import Runner


class Workspace:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        with ExitStack() as opened:
            self.book = opened.enter_context(Sourcebook(**settings.given()))
            self.book.runs()  # loads the graph now, and refuses a damaged home before anyone connects
            self.runner = Runner(self.book, settings)
            opened.callback(self.runner.loop.close)
            self._closing = opened.pop_all()
        # Indexing, checking and drawing each fill a core, so a crowd of them would starve the runs.
        self.heavy_work = asyncio.Semaphore(2)
        self._books = {settings.library: self.book}
        self._opening = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.close()

    def library_names(self) -> list[str]:
        stored = {path.stem for path in (self.settings.home / "libraries").glob("*.db")}
        return sorted(stored | {self.settings.library})

    def library(self, name: str | None, *, create: bool = False) -> Sourcebook:
        name = name or self.settings.library
        with self._opening:
            if name not in self._books:
                if not create and name not in self.library_names():
                    raise NotFoundError(f"There is no library '{name}'. Uploading a file to it makes it.")
                book = Sourcebook(**self.settings.but(library=name).given())
                self._books[name] = self._closing.enter_context(book)
            return self._books[name]


async def _workspace(connection: HTTPConnection) -> Workspace:
    workspace: Workspace = connection.app.state.workspace
    return workspace


Here = Annotated[Workspace, Depends(_workspace)]
