"""Route a message: small talk, a simple question, research, a review, or a change to the last report."""

import asyncio
import re

from ..events import think
from ..language.detect import language_code, language_of
from ..reasoning.preferences import note_to_keep, preferred_language, with_house_terms
from ..reasoning.protocol import Reading
from ..report.labels import label
from ..schemas import plain
from ..state import PlanExecuteState, Planning, Progress, blank_route
from ..storage.memory import Memory
from .history import history, last_report
from .plan_edits import planned
from .request import parse_request
from .review_tables import review_plan, review_request
from .run import Run
from .simple_plan import simple_plan

_COUNT = r"(?:about |around |roughly |approximately |some )?(\d[\d,]{1,5})"
_ORDER = r"\b(?:write|draft|prepare|produce|compose|give|(?:I|we) (?:need|want)) (?:me |us )?"
# After an order to write, any kind of text may be named. Elsewhere "500-word" may be the question's subject.
_LENGTH = re.compile(
    rf"{_ORDER}(?:an? (?:[a-z]+,? )?)?{_COUNT}[- ]words?\b(?! (?:limit|maximum|minimum))"
    rf"|{_ORDER}an? (?:[a-z]+ ){{1,2}}of {_COUNT} words\b"
    r"|\b(\d[\d,]{1,5})[- ]word (?:report|brief|summary|answer|overview)"
    rf"|\bin {_COUNT} words\b"
    r"|(\d{2,5})\s*字(?:左右)?的",
    re.IGNORECASE,
)


async def route(state: PlanExecuteState, run: Run) -> PlanExecuteState:
    message, request, settings = state["query"], parse_request(state["request"]), run.settings
    preferences = await Memory(run.store).notes()
    language = language_code(settings.language or preferred_language(preferences) or language_of(message))
    report_type = request.report_type or "auto"
    if report_type == "auto":
        report_type = settings.default_report_type

    wanted = state["wanted_route"]
    may_review = wanted == "auto" or (wanted != "chat" and request.columns)
    review = await review_request(message, request, language, run) if may_review else None
    if review:
        reading = Reading(route="quick", query=message)
    elif wanted == "chat" or (wanted == "auto" and not request.plan and note_to_keep(message)):
        reading = Reading(route="chat", query=message)
    else:
        reading = await run.reasoner.read(message, await history(run))
    if wanted != "auto":
        reading.route = "research" if request.plan and wanted == "quick" else wanted  # type: ignore[assignment]
    elif request.plan or (
        reading.route == "quick" and (request.outline or settings.skill or report_type == "long_document")
    ):
        reading.route = "research"

    previous = await last_report(run) if reading.follows_up or reading.revision else None
    revision = reading.revision if previous and not (request.plan or request.outline) else None
    previous, taken = (review.earlier, "review") if review else (previous, reading.route)
    choice = "revise" if revision else taken
    think("route", f"Route: {choice}", router="auto", choices=[choice])
    update: PlanExecuteState = {
        **blank_route(),
        "route": taken,
        "asked": with_house_terms(reading.query, preferences),
        "follows": previous["payload"]["run_id"] if previous and not review else None,
        "review_columns": review.columns if review else [],
        "revision": plain(revision) if revision else None,
        "language": language,
        "length": "long_document" if reading.route == "research" else "short_answer",
        "preferences": preferences,
        "assumed": request.assumptions,
    }
    if report_type != "auto":
        update["length"] = report_type
    if review and review.answer:
        update["report"], update["notes"] = await run.save_report(review.answer), review.answer.notes
    header = state["run"].copy()
    header["web"], header["urls"] = request.web, request.urls
    if revision and previous and "edits" not in header:
        version = previous["payload"]["version"]
        header["edits"] = {"run_id": previous["payload"]["run_id"], "version": version}
        header["version"] = version + 1
    if not settings.words and not revision and (words := _words_asked_for(message)):
        header["overrides"] = header["overrides"] | {"words": words}
    if request.sources:
        header["scope"] = await asyncio.to_thread(request.paths)
    elif previous:  # a follow-up is about the documents that its question was about
        earlier = previous["state"]["run"]
        library = (earlier["settings"] | earlier["overrides"] | earlier["routed"])["library"]
        unnamed = settings.library == "default" and "library" not in header["overrides"]
        if revision or unnamed or settings.library == library:
            header["scope"], header["routed"] = earlier["scope"], header["routed"] | {"library": library}
    update["run"] = header
    return update


def _words_asked_for(message: str) -> int | None:
    match = _LENGTH.search(message)
    words = int("".join(match.groups("")).replace(",", "")) if match else 0
    return words if 20 <= words <= 50_000 else None


async def chat(state: PlanExecuteState, run: Run) -> Progress:
    if note := note_to_keep(state["query"]):
        await Memory(run.store).add(note)
        answer = label("remembered", state["language"], text=note)
    else:
        answer = await run.reasoner.chat(state["query"], await history(run), state["language"])
    return {"answer": answer, "status": "completed"}


async def quick(state: PlanExecuteState, run: Run) -> Planning:
    """A simple question needs no planner, and nor does a review."""
    question = state["asked"]
    if state["route"] == "review":
        return {**planned(await review_plan(state, run)), "refined_query": question}
    return {**planned(await simple_plan(question, run)), "refined_query": question}
