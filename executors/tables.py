"""The task type that filters, counts and computes over tables. Code does the arithmetic in both modes."""

import asyncio

from ..evidence import Claim, Evidence, digest
from ..language.detect import language_of
from ..models.gateway import Gateway
from ..plans import TableAnswer, Task
from ..reasoning.model.prompting import prompt, require_room, tagged
from ..tables.answers import WorkedAnswer
from ..tables.formulas import QueryError
from ..tables.solving import mark_doubt, refusal, solve
from ..tables.sources import TableSource, find_sources
from ..tables.subject import Subject, subject_of
from ..tables.typed_replies import TableReply, Workbook
from .context import TaskContext

_CALLS = 3  # one may search for more tables, and one fix a fault
_TABLES_A_SEARCH = 2
_MOST_SHOWN = 8


async def table_query(task: Task, context: TaskContext) -> list[Evidence]:
    # A chat model's `query` is search words, and its description is the question.
    question = task.description if context.gateway else context.query
    language = context.settings.language or language_of(question)
    subject = await asyncio.to_thread(subject_of, question, context.library, context.scope)
    names = ", ".join(dict.fromkeys(s.frame.info.name for s in subject.sources if s.frame))
    context.log("tables", {"query": question}, names)
    if context.gateway and subject.sources:
        answer, complete = await _by_model(question, language, subject, context, context.gateway)
    else:
        solution = await asyncio.to_thread(
            solve, subject.text, subject.sources, context.library.models, language
        )
        answer, complete = solution.answer, solution.is_sure and solution.is_computed
        if solution.reading:
            arguments = {
                "operation": solution.reading.operation,
                "probability": round(solution.probability, 2),
            }
            context.log("table_query", arguments, answer.claims[0].text if answer else "")
    context.record.table = TableAnswer(claims=answer.claims, complete=complete) if answer else None
    if not answer:
        return []
    computed = [claim for claim in answer.claims if claim.calculation and claim.verdict == "supported"]
    return [
        *map(_as_evidence, computed),
        *(p.model_copy(update={"score": 1.0}) for p in answer.passages.values()),
    ]


async def _by_model(
    question: str, language: str, subject: Subject, context: TaskContext, gateway: Gateway
) -> tuple[WorkedAnswer | None, bool]:
    sources, searched, fault, last = _shown(subject.sources), False, "", ""
    for _ in range(_CALLS):
        workbook = await asyncio.to_thread(Workbook, question, sources)
        fields = {"question": question, "language": language, "last_reply": last, "fault": fault}
        request = prompt(
            "table", fields, [tagged("source", block) for block in await asyncio.to_thread(workbook.blocks)]
        )
        reply = await gateway.structured(
            "researcher", request, TableReply, max_tokens=700, task_id=context.task.task_id
        )
        last = reply.model_dump_json(exclude_defaults=True)
        if reply.queries or reply.figures:
            try:
                answer = await asyncio.to_thread(workbook.answer, reply, language)
            except QueryError as error:
                fault = str(error)
                context.log("table_query", reply.model_dump(exclude_defaults=True), fault)
                continue
            context.log("table_query", reply.model_dump(exclude_defaults=True), answer.claims[0].text)
            if answer.doubt:
                mark_doubt(answer, answer.doubt)
            return answer, reply.complete
        require_room(request)
        if searched or not reply.search:
            break
        searched, last = True, ""
        found = [
            await asyncio.to_thread(find_sources, words, context.library, subject.scope)
            for words in reply.search
        ]
        context.log("tables", {"search": reply.search}, f"{sum(map(len, found))} sources")
        sources = _shown([source for each in found for source in each[:_TABLES_A_SEARCH]] + sources)
    return (refusal(fault, language) if fault else None), False


def _shown(sources: list[TableSource]) -> list[TableSource]:
    """Each table once, and then the prose."""
    tables = list({source.frame: source for source in sources if source.frame}.values())
    return tables[:_MOST_SHOWN] + [source for source in sources if not source.frame][:_MOST_SHOWN]


def _as_evidence(claim: Claim) -> Evidence:
    """So that a model may cite a computed figure. `with_calculations` puts its inputs in its place."""
    assert claim.calculation
    calculation = claim.calculation.model_copy(update={"more_rows": []})
    return Evidence(
        document=f"calculation:{digest(claim.text)}",
        name="calculation",
        title="Computed from the tables",
        text=claim.text,
        kind="tool",
        score=1.0,
        calculation=calculation,
    )
