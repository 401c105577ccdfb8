"""A run's events as Markdown, a section at a time."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable

from ..evidence import Claim, Evidence
from ..report.labels import label
from ..report.markdown import MarkdownWriter
from ..report.structure import ABSTRACT, Report
from ..schemas import Event, Json, Result
from ..storage.event_log import Listener


async def stream_markdown(
    ask: Callable[[Listener], Awaitable[Result]], listener: Listener | None
) -> AsyncIterator[str]:
    events: asyncio.Queue[Event | None] = asyncio.Queue()
    running = asyncio.ensure_future(ask(events.put_nowait))
    running.add_done_callback(lambda _: events.put_nowait(None))
    draft: _Draft | None = None
    try:
        while event := await events.get():
            if listener:
                listener(event)
            if event["type"] == "outline":
                draft = _Draft(event["data"])
            elif event["type"] == "section" and draft:
                for piece in draft.add(event["data"]):
                    yield piece
        result = await running
        yield (
            draft.end(Report.model_validate(result["payload"]["report"]))
            if draft and draft.shown
            else result["answer"]
        )
    finally:
        running.cancel()
        await asyncio.wait([running])


class _Draft:
    def __init__(self, outline: Json) -> None:
        self._writer, self._title = MarkdownWriter(outline["language"]), outline["title"]
        self._waiting = [section["section_id"] for section in outline["sections"]]
        self._arrived: dict[str, Json] = {}
        self.shown: dict[str, set[str]] = {}

    def add(self, section: Json) -> list[str]:
        """The sections that can be shown now, in the outline's order."""
        self._arrived[section["section_id"]] = section
        pieces = []
        while self._waiting and self._waiting[0] in self._arrived:
            ready = self._arrived[self._waiting.pop(0)]
            if claims := [Claim(**claim) for claim in ready["claims"]]:
                passages = {key: Evidence(**item) for key, item in ready["passages"].items()}
                title = "" if self.shown else self._writer.title(self._title)
                pieces.append(title + self._writer.section(ready["title"], claims, passages))
                self.shown[ready["section_id"]] = {claim.text for claim in claims}
        return pieces

    def end(self, report: Report) -> str:
        """What could only be written last: a section that the final check changed, the summary, the rest."""
        titles = {section.section_id: section.title for section in report.sections}
        pieces = []
        for section_id, title in (titles | {ABSTRACT: label("abstract", report.language)}).items():
            claims = [claim for claim in report.claims if claim.section_id == section_id]
            if not {claim.text for claim in claims} <= self.shown.get(section_id, set()):
                pieces.append(self._writer.section(title, claims, report.passages))
        return "".join([*pieces, self._writer.closing(report)])
