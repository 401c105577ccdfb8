"""The task type that asks every document, where a top-k search would silently sample."""

import asyncio

from ..evidence import Evidence
from ..language.detect import language_of
from ..library.names import HAS_HAN
from ..plans import DocumentAnswer, Task
from ..reasoning.quotes.intent import is_of_kind, without_kind
from ..retrieval import Retriever
from .context import TaskContext

_PASSAGES_A_DOCUMENT = 4
_SAMPLE = 5000  # characters
_FOREIGN = "it is in another language than the question"


async def each_document(task: Task, context: TaskContext) -> list[Evidence]:
    library = context.library
    documents = await asyncio.to_thread(library.documents, context.scope)
    unread = await asyncio.to_thread(library.unread, context.scope)
    groups = [await asyncio.to_thread(_best_passages, context, each.document) for each in documents]
    answers = await context.reasoner.find_in_each(context.query, groups)
    # What is not found in a partly read document may be on the page that was not read.
    rows = {
        u.document: DocumentAnswer(document=u.document, name=u.name, outcome="unreadable", reason=u.reason)
        for u in unread
    }
    for document, found, group in zip(documents, answers, groups, strict=True):
        if (
            not found
            and not (group and context.gateway)
            and await asyncio.to_thread(_is_foreign, context, document.document)
        ):
            rows[document.document] = DocumentAnswer(
                document=document.document, name=document.name, outcome="unreadable", reason=_FOREIGN
            )
        elif found or document.document not in rows:
            rows[document.document] = DocumentAnswer(
                document=document.document,
                name=document.name,
                outcome="found" if found else "not_found",
                evidence=found,
            )
    # Asked about contracts, the table opens with them. The rest follow, since a name proves nothing.
    titles = {each.document: each.title for each in documents}
    context.record.documents = sorted(
        rows.values(),
        key=lambda row: (
            not is_of_kind(task.description, f"{row.name} {titles.get(row.document)}"),
            row.name,
        ),
    )
    evidence = [found for found in answers if found]
    context.log("each_document", {"query": context.query}, f"found in {len(evidence)} of {len(rows)}")
    return evidence


def _is_foreign(context: TaskContext, document: str) -> bool:
    """Without models no word of the query could occur in it, so "not found" would say nothing."""
    if context.library.models.enabled:
        return False
    text = context.library.text(document)[:_SAMPLE]
    return not HAS_HAN.search(text) if language_of(context.query) == "zh" else language_of(text) == "zh"


def _best_passages(context: TaskContext, document: str) -> list[Evidence]:
    retriever = Retriever(context.library, [document])
    return list(retriever.retrieve(without_kind(context.query), _PASSAGES_A_DOCUMENT).passages)
