"""Cells by a chat model: one call reads a document for all columns, and code holds each quote to the text."""

import asyncio
from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel

from ..errors import ModelError
from ..evidence import Passage, digest
from ..library import DocumentInfo, Library
from ..models.gateway import Gateway
from ..models.tokens import count_tokens
from ..prompts import TEMPLATES
from ..reasoning.model.estimate import review_tokens
from ..reasoning.model.prompting import current_task, numbered, prompt, require_room, source_blocks
from ..retrieval import Query
from ..schemas import CellData, ColumnData
from ..settings import Settings
from .candidates import OPENING_CHARS, ColumnSearch, Document
from .cells import cell, cite_span, find_quote
from .columns import particular_of
from .filling import Exemplars
from .values import TYPED, short, typed_values, with_value

LARGE = 20  # documents: from here on, the cost is told before the first call

# A model's own word is not a probability. These only order the outcomes.
_CONFIDENCE = {"found": 0.9, "unsure": 0.5, "not_found": 0.1}
_CANDIDATES = 6  # passages for a column
_WHOLE_A_COLUMN, _WHOLE_AT_MOST = 1500, 16_000  # tokens of a document that is sent whole
_COLUMNS_A_CALL = 25
_TOKENS_A_CELL = 220


class Answer(BaseModel):
    column: int
    source: str
    quote: str
    outcome: Literal["found", "unsure", "not_found"]
    value: str


class Answers(BaseModel):
    cells: list[Answer]


class ModelReader:
    uses_exemplars = False

    def __init__(
        self,
        columns: Sequence[ColumnData],
        queries: Sequence[Query],
        library: Library,
        gateway: Gateway,
        settings: Settings,
    ) -> None:
        self._columns, self._queries, self._library, self._gateway = columns, queries, library, gateway
        model = settings.researcher_model or settings.model
        name = model if isinstance(model, str) else repr(getattr(model, "_identifying_params", type(model)))
        self.method = digest(name, TEMPLATES["cells"])
        self.concurrency = settings.concurrency

    async def prepare(self, documents: Sequence[DocumentInfo], columns: int) -> None:
        if len(documents) >= LARGE:
            tokens = review_tokens([info.passages for info in documents], columns)
            cost = await self._gateway.estimate("researcher", *tokens)
            price = "its price is unknown" if cost is None else f"about ${cost:.2f}"
            self._gateway.warn(
                f"The model will read {len(documents):,} documents, at an estimated cost of "
                f"{sum(tokens):,} tokens ({price}). `max_cost` caps it."
            )

    async def read(self, document: DocumentInfo, wanted: Exemplars) -> dict[int, CellData]:
        opened = await asyncio.to_thread(Document, self._library, document)
        text = await asyncio.to_thread(self._library.text, document.document)
        columns, cells = list(wanted), dict[int, CellData]()
        for start in range(0, len(columns), _COLUMNS_A_CALL):
            batch = columns[start : start + _COLUMNS_A_CALL]
            passages = await asyncio.to_thread(self._passages, opened, text, batch)
            cells |= await self._ask(batch, passages, opened, text)
        return cells

    def _passages(self, document: Document, text: str, columns: Sequence[int]) -> list[Passage]:
        room = min(_WHOLE_AT_MOST, _WHOLE_A_COLUMN * len(columns))
        if len(text) < 8 * room and count_tokens(text) <= room:
            return document.passages
        searches = [ColumnSearch(self._queries[at], self._columns[at]["kind"], document) for at in columns]
        chosen = {each.passage.start for search in searches for each in search.first_stage(_CANDIDATES)}
        if any(particular_of(self._columns[at]) for at in columns):
            chosen |= {passage.start for passage in document.passages if passage.start < OPENING_CHARS}
        return [passage for passage in document.passages if passage.start in chosen]

    async def _ask(
        self, columns: Sequence[int], passages: Sequence[Passage], document: Document, text: str
    ) -> dict[int, CellData]:
        if not passages:
            return {column: cell("not_found") for column in columns}
        asked = [f"{self._columns[at]['question']} ({self._columns[at]['kind']})" for at in columns]
        request = prompt("cells", {"columns": numbered(asked)}, source_blocks(passages))
        reply = await self._gateway.structured(
            "researcher",
            request,
            Answers,
            max_tokens=40 + _TOKENS_A_CELL * len(columns),
            task_id=current_task.get(),
            constraints={"cells": {"minItems": len(columns), "maxItems": len(columns)}},
        )
        require_room(request)
        answers = {columns[a.column - 1]: a for a in reversed(reply.cells) if 0 < a.column <= len(columns)}
        if not answers:
            raise ModelError(f"The model answered none of the columns for {document.info.name}.")
        cells = {at: self._held(at, answer, passages, document, text) for at, answer in answers.items()}
        # What the model skipped, or had no room to see, has not been read, and must not count as absent.
        open_still = [at for at, each in cells.items() if each["outcome"] != "found"]
        if request.left_out and open_still:
            more = await self._ask(open_still, passages[-request.left_out :], document, text)
            cells |= {at: each for at, each in more.items() if each["confidence"] > cells[at]["confidence"]}
        if skipped := [at for at in columns if at not in answers]:
            cells |= await self._ask(skipped, passages, document, text)
        return cells

    def _held(
        self, column: int, answer: Answer, passages: Sequence[Passage], document: Document, text: str
    ) -> CellData:
        if answer.outcome == "not_found":
            return cell("not_found", _CONFIDENCE["not_found"])
        named = {f"E{number}": passage for number, passage in enumerate(passages, 1)}.get(answer.source)
        span = find_quote(answer.quote.strip(' "“”.…'), text, named.start if named else 0)
        if not span or not any(p.start < span[1] and span[0] < p.end for p in passages):
            reason = "The model's quote is not in the document."
            return cell("unsure", _CONFIDENCE["unsure"], [named.cite()] if named else [], reason)
        citation = cite_span(document.passages, text, span[0], span[1] + text.startswith(".", span[1]))
        kind, value, reason = self._columns[column]["kind"], " ".join(answer.value.split()), ""
        if kind == "yes_no":
            value = value.lower().rstrip(".")
            if value not in ("yes", "no"):
                value, reason = "", "The model said neither yes nor no."
        elif kind in TYPED and (typed := typed_values(kind, value)):
            quoted = typed_values(kind, citation.quote)
            if not any(typed[0].text == q.text or (q.number and q.number == typed[0].number) for q in quoted):
                reason = "The model's value is not written in the quote."
            value = typed[0].text
        elif kind == "name" and value and not find_quote(value.split()[0].strip(","), citation.quote):
            reason = "The model's value is not written in the quote."
        outcome = "unsure" if reason else answer.outcome
        return with_value(cell(outcome, _CONFIDENCE[outcome], [citation], reason), kind, short(value) or None)
