"""All that one server has open: the home's threads, its libraries, and the runs in hand."""

import asyncio
import threading
from contextlib import ExitStack
from typing import Annotated, Self

from fastapi import Depends
from fastapi.requests import HTTPConnection

from ...book import Sourcebook
from ...library.home import current_name, library_names, require_library
from ...settings import Settings
from .runner import Runner
from .uploads import Uploads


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
        return sorted({*library_names(self.settings.home), self.library_name(None)})

    def library_name(self, given: str | None) -> str:
        return current_name(self.settings.home, given or self.settings.library)

    def is_only_named(self, given: str | None) -> bool:
        """Whether it is the server's `--library`, which may be misspelt, and no upload has created it yet."""
        name = self.library_name(given)
        stored = [*library_names(self.settings.home), Settings.model_fields["library"].default]
        return name == self.library_name(None) and name not in stored

    def library(self, name: str | None, *, create: bool = False) -> Sourcebook:
        name = self.library_name(name)
        if not create and name != self.library_name(None):
            require_library(self.settings.home, name)
        with self._opening:
            if name not in self._books:
                book = Sourcebook(**self.settings.but(library=name).given())
                self._books[name] = self._closing.enter_context(book)
            return self._books[name]

    def uploads(self, name: str | None, *, create: bool = False) -> Uploads:
        return Uploads(self.library(name, create=create), self.settings, self.library_name(name))

    def close_libraries(self) -> None:
        with self._opening:
            for book in self._books.values():
                book.close_libraries()


async def _workspace(connection: HTTPConnection) -> Workspace:
    workspace: Workspace = connection.app.state.workspace
    return workspace


Here = Annotated[Workspace, Depends(_workspace)]
