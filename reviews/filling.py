"""Fill a table a document at a time. A cell that the thread has is never worked out again."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from pathlib import PurePath
from typing import Protocol

from ..evidence import Unread, digest
from ..library import DocumentInfo, Library, Scope
from ..schemas import CellData, ColumnData, RowData, TableData
from .candidates import Exemplar
from .cells import cell, in_row
from .corrections import Corrections
from .store import ReviewStore

NOT_READ = "The run stopped before this document was read."
EXEMPLARS, LEAST_FOR_EXEMPLAR = 4, 0.6
PILOT = 32  # documents that are read first, for the exemplars

_PILOT_CELLS = 640  # their scores must stay in the models' memory, so that the second reading is cheap
_FEWEST_FOR_PILOT = 3
_ROWS_AN_EVENT = 100

Exemplars = Mapping[int, Sequence[Exemplar]]  # by the index of each column that is wanted


class Reader(Protocol):
    method: str  # changes with anything that could change a cell
    uses_exemplars: bool
    concurrency: int

    async def prepare(self, documents: Sequence[DocumentInfo], columns: int) -> None:
        """Called once, with the documents that are still to be read and the most columns that one lacks."""

    async def read(self, document: DocumentInfo, wanted: Exemplars) -> dict[int, CellData]:
        """A cell for each column that is wanted."""


class Filling:
    """`table` is whole at every moment, so a run that stops at a cap still has what it read."""

    def __init__(
        self,
        columns: list[ColumnData],
        library: Library,
        reader: Reader,
        store: ReviewStore,
        announce: Callable[..., None],
    ) -> None:
        self.table: TableData = {"columns": columns, "rows": []}
        self.read = 0  # cells that were worked out, and not taken from the store
        self._columns, self._library, self._reader = columns, library, reader
        self._store, self._announce = store, announce
        self._documents: dict[int, DocumentInfo] = {}  # by row
        self._cells: dict[int, dict[int, CellData]] = {}  # by row and column: those that are final
        self._faults: dict[str, Unread] = {}

    async def fill(self, scope: Scope, comes_first: Callable[[str], bool]) -> None:
        """`comes_first` is given each document's name and title."""
        self._corrections = Corrections(await self._store.corrections(), self._columns, self._library)
        await asyncio.to_thread(self._lay_out, scope, comes_first)
        self._cells = await self._stored(list(self._documents), final=True)
        rows = self.table["rows"]
        await asyncio.to_thread(self._show_all)
        pending = [at for at in self._documents if self._missing(at)]
        self._announce("review_started", columns=self._columns, rows=len(rows), pending=len(pending))
        for start in range(0, len(rows), _ROWS_AN_EVENT):
            self._tell(range(start, min(len(rows), start + _ROWS_AN_EVENT)))
        if not pending:
            return
        most = max(len(self._missing(at)) for at in pending)
        await self._reader.prepare([self._documents[at] for at in pending], most)
        exemplars = await self._exemplars({column for at in pending for column in self._missing(at)})
        waiting, finished = iter(pending), []

        async def work() -> None:
            for at in waiting:
                cells = await self._read(
                    at, {column: exemplars[column] for column in self._missing(at)}, True
                )
                self._cells[at] |= cells
                self.read += len(cells)
                await asyncio.to_thread(self._show, at, self._cells[at])
                finished.append(at)
                self._tell([at])
                self._announce("progress", stage="reviewing", done=len(finished), total=len(pending))

        workers = [asyncio.ensure_future(work()) for _ in range(self._reader.concurrency)]
        try:  # a call that is under way is paid for, so one worker's fault waits for the others' documents
            await asyncio.wait(workers, return_when=asyncio.FIRST_EXCEPTION)
            list(waiting)
            await asyncio.wait(workers)
        finally:
            for worker in workers:
                worker.cancel()
        if faults := [fault for worker in workers if (fault := worker.exception())]:
            raise faults[0]

    def _lay_out(self, scope: Scope, comes_first: Callable[[str], bool]) -> None:
        documents = {info.document: info for info in self._library.documents(scope)}
        self._faults = {fault.document: fault for fault in self._library.unread(scope)}
        rows = {path: _row(path, fault.name) for path, fault in self._faults.items()}
        rows |= {path: _row(path, info.name, info.id, info.version) for path, info in documents.items()}
        # A corrected document that has left the library keeps its row, since nobody else has that work.
        ids = {row["id"] for row in rows.values()}
        for _, each in self._corrections.by_column:
            path = each["document"]
            inside = scope is None or any(PurePath(path).is_relative_to(place) for place in scope)
            if inside and path not in rows and each["id"] not in ids:
                rows[path] = _row(path, each["name"], each["id"])
                self._faults[path] = Unread(document=path, name=each["name"], reason="It is no longer there.")

        def order(row: RowData) -> tuple[bool, str]:
            title = documents[row["document"]].title if row["document"] in documents else ""
            return not comes_first(f"{row['name']} {title}"), row["name"]

        self.table["rows"] = ordered = sorted(rows.values(), key=order)
        self._documents = {
            at: documents[row["document"]] for at, row in enumerate(ordered) if row["document"] in documents
        }

    async def _exemplars(self, columns: set[int]) -> Exemplars:
        """Each column's surest cells among the first documents, after those that a person confirmed."""
        found: dict[int, list[Exemplar]] = {column: [] for column in columns}
        if not self._reader.uses_exemplars:
            return found
        pilot = list(self._documents)[: max(8, min(PILOT, _PILOT_CELLS // len(columns)))]
        pilot = pilot if len(pilot) >= _FEWEST_FOR_PILOT else []
        first_readings = await self._stored(pilot, final=False)
        for done, (at, cells) in enumerate(first_readings.items(), 1):
            if missing := columns - cells.keys():
                cells |= await self._read(at, dict.fromkeys(sorted(missing), ()), final=False)
                await asyncio.to_thread(self._show, at, cells | self._cells[at])
                self._tell([at])
                self._announce("progress", stage="first reading", done=done, total=len(pilot))
        judged = {(each["document"], column): each["cell"] for column, each in self._corrections.by_column}
        read = {
            (self._documents[at].document, column): each
            for at, cells in first_readings.items()
            for column, each in cells.items()
        }
        for (document, column), each in (read | judged).items():
            if column in columns and each["citations"] and each["confidence"] >= LEAST_FOR_EXEMPLAR:
                found[column].append(Exemplar(document, each["citations"][0]["quote"], each["confidence"]))
        return {column: surest(each) for column, each in found.items()}

    async def _read(self, at: int, wanted: Exemplars, final: bool) -> dict[int, CellData]:
        cells = await self._reader.read(self._documents[at], wanted)
        keyed = {self._key(at, column, final): each for column, each in cells.items()}
        await asyncio.shield(self._store.cells.put_all(keyed))
        return cells

    async def _stored(self, rows: Sequence[int], final: bool) -> dict[int, dict[int, CellData]]:
        keys = {at: [self._key(at, column, final) for column in range(len(self._columns))] for at in rows}
        stored = await self._store.cells.get_all([key for row in keys.values() for key in row])
        return {
            at: {column: stored[key] for column, key in enumerate(row) if key in stored}
            for at, row in keys.items()
        }

    def _key(self, at: int, column: int, final: bool) -> str:
        info = self._documents[at]
        return digest(info.id, info.version, self._columns[column], self._reader.method, final)

    def _missing(self, at: int) -> list[int]:
        return [column for column in range(len(self._columns)) if column not in self._cells[at]]

    def _show_all(self) -> None:
        for at in range(len(self.table["rows"])):
            self._show(at, self._cells.get(at, {}))

    def _show(self, at: int, cells: Mapping[int, CellData]) -> None:
        row = self.table["rows"][at]
        fault, shown = self._faults.get(row["document"]), []
        for column in range(len(self._columns)):
            each = cells.get(column)
            # What is not found in a partly read document may be on the page that was not read.
            if fault and (at not in self._documents or (each and each["outcome"] == "not_found")):
                each = cell("unreadable", reason=fault.reason)
            shown.append(in_row(each, row) if each else cell("unreadable", reason=NOT_READ))
        self.table["rows"][at] = self._corrections.over({**row, "cells": shown})

    def _tell(self, places: Sequence[int]) -> None:
        """`pending` lists the columns of a row that are not final."""
        rows = [
            {**self.table["rows"][at], "index": at, "pending": self._missing(at) if at in self._cells else []}
            for at in places
        ]
        self._announce("review_rows", rows=rows)


def surest(exemplars: Sequence[Exemplar]) -> list[Exemplar]:
    """One more than are used, since a document's own does not count for it."""
    return sorted(exemplars, key=lambda each: -each.confidence)[: EXEMPLARS + 1]


def _row(document: str, name: str, id_: str = "", version: str = "") -> RowData:
    return {
        "document": document,
        "name": name,
        "id": id_ or digest(document),
        "version": version,
        "cells": [],
    }
