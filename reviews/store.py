"""What a thread keeps of its reviews, apart from their versions: finished cells, and corrections."""

from typing import NotRequired

from typing_extensions import TypedDict

from ..evidence import digest
from ..schemas import CellData
from ..storage.namespace import Namespace
from ..storage.run_store import RunStore
from .columns import identity


class Correction(TypedDict):
    """A person's word on one cell. Only undoing it, or deleting the thread, erases it."""

    id: str  # of the document
    document: str
    name: str
    version: str  # of the text that the person saw
    question: str
    cell: CellData
    context: list[str]  # the paragraph around each citation
    seen: list[str]  # the quotes that the cell had before
    alike: dict[str, str]  # by document id, the quote of each unsure cell that is worded like this one
    replaced: NotRequired["Correction"]  # what undoing it brings back


class ReviewStore:
    def __init__(self, thread: RunStore) -> None:
        self.cells: Namespace[CellData] = thread.data / "cells"  # under a digest of all that made them
        self._corrections: Namespace[Correction] = thread.data / "corrections"

    async def corrections(self) -> list[Correction]:
        """Oldest first."""
        return sorted(await self._corrections.values(), key=lambda each: each["cell"]["corrected_at"])

    async def keep(self, correction: Correction) -> None:
        if earlier := await self._corrections.get(_key(correction)):
            correction = {**correction, "replaced": earlier}
        await self._corrections.put(_key(correction), correction)

    async def undo(self, correction: Correction) -> None:
        await self._corrections.put_all({_key(correction): correction.get("replaced")})


def _key(correction: Correction) -> str:
    return digest(correction["id"], identity(correction["question"]))
