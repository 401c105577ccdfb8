"""What the user asked to have remembered across threads, and nothing else."""

from langgraph.store.base import BaseStore

from ..errors import NotFoundError, UsageError
from ..evidence import digest
from ..language.typed_text import clean_text
from ..schemas import Note
from .namespace import Namespace
from .run_store import ROOT, now

# Every note goes into every prompt.
MAX_NOTES = 30
MAX_NOTE_CHARS = 300


class Memory:
    def __init__(self, store: BaseStore) -> None:
        self._notes = Namespace[Note](store, ROOT, "memory")

    async def entries(self) -> list[Note]:
        return sorted(await self._notes.values(), key=lambda entry: entry["created_at"])

    async def notes(self) -> list[str]:
        return [entry["text"] for entry in await self.entries()]

    async def add(self, text: str) -> Note:
        text = clean_text(text, "note")
        if len(text) > MAX_NOTE_CHARS or len(set(await self.notes()) - {text}) >= MAX_NOTES:
            raise UsageError(f"Memory holds up to {MAX_NOTES} notes of {MAX_NOTE_CHARS} characters.")
        entry: Note = {"id": digest(text)[:8], "text": text, "created_at": now()}
        await self._notes.put(entry["id"], entry)
        return entry

    async def erase(self, note_id: str | None) -> None:
        if note_id is None:
            await self._notes.clear()
        elif await self._notes.get(note_id):
            await self._notes.put_all({note_id: None})
        else:
            raise NotFoundError(f"There is no note '{note_id}'. `sourcebook memory` lists them.")
