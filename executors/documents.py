"""The task type that asks every document, where a top-k search would silently sample."""

import asyncio

from ..evidence import Evidence
from ..plans import DocumentAnswer, Task
from .context import TaskContext

_PASSAGES_A_DOCUMENT = 3


async def each_document(task: Task, context: TaskContext) -> list[Evidence]:
    library = context.library
    documents = await asyncio.to_thread(library.documents, context.scope)
    unread = await asyncio.to_thread(library.unread, context.scope)
    groups = [
        await asyncio.to_thread(library.search, context.query, _PASSAGES_A_DOCUMENT, "hybrid", [d.document])
        for d in documents
    ]
    answers = await context.reasoner.find_in_each(context.query, groups)
    # What is not found in a partly read document may be on the page that was not read.
    rows = {
        u.document: DocumentAnswer(document=u.document, name=u.name, outcome="unreadable", reason=u.reason)
        for u in unread
    }
    for document, found in zip(documents, answers, strict=True):
        if found or document.document not in rows:
            rows[document.document] = DocumentAnswer(
                document=document.document,
                name=document.name,
                outcome="found" if found else "not_found",
                evidence=found,
            )
    context.record.documents = sorted(rows.values(), key=lambda row: row.name)
    evidence = [found for found in answers if found]
    context.log("each_document", {"query": context.query}, f"found in {len(evidence)} of {len(rows)}")
    return evidence
