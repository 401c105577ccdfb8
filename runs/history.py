"""What a run takes from earlier ones."""

import asyncio

from ..errors import StorageError
from ..evidence import Evidence
from ..plans import ExecutionRecord
from ..reasoning.protocol import Turn
from ..report.structure import Report
from ..state import Data, PlanExecuteState
from .anchoring import Anchors
from .run import Run

_TURNS_WITH_ANSWERS = 2
_TURNS = 12
_ANSWER_CHARS = 500
_QUESTION_CHARS = 400


def turn_of(state: PlanExecuteState, report: Report | None) -> Turn:
    text = " ".join(claim.text for claim in report.claims) if report else state["answer"]
    return Turn(
        question=state["refined_query"] or state["asked"] or state["query"],
        answer=text[:_ANSWER_CHARS],
        sections=[section.title for section in report.sections] if report else [],
    )


async def _earlier(run: Run) -> list[Data]:
    return [e for e in await run.thread.runs() if e["run_id"] != run.header["id"] and e.get("turn")]


async def history(run: Run) -> list[Turn]:
    """The thread's turns, condensed to fit any prompt: older ones keep only their question."""
    entries = await _earlier(run)
    turns = [Turn(**entry["turn"]) for entry in entries if entry["route"] != "chat"][-_TURNS:]
    for turn in turns[:-_TURNS_WITH_ANSWERS]:
        turn.question, turn.answer, turn.sections = turn.question[:_QUESTION_CHARS], "", []
    return turns


async def last_report(run: Run) -> Data | None:
    """The dossier of the thread's latest run that searched."""
    searched = [entry for entry in await _earlier(run) if entry["route"] in ("quick", "research")]
    return await run.thread.dossier(searched[-1]["run_id"], searched[-1]["version"]) if searched else None


async def last_version(run: Run) -> Data:
    """The dossier that a refresh starts from."""
    dossier = await run.thread.dossier(run.header["id"], run.header["version"] - 1)
    if dossier is None:
        raise StorageError("The store has lost the version that is being refreshed.")
    return as_written(dossier)


def as_written(dossier: Data) -> Data:
    """With the report as it was before a router's later steps: to work from, and never to show."""
    return dossier | {
        "payload": dossier["payload"] | {"report": dossier.get("written") or dossier["payload"]["report"]}
    }


def records_of(dossier: Data) -> list[ExecutionRecord]:
    return [ExecutionRecord(**record) for record in dossier["payload"]["execution_records"]]


async def adopt(dossier: Data, state: PlanExecuteState, run: Run) -> PlanExecuteState:
    """Make an earlier run's plan, evidence and report this run's own, so that it outlives the other."""
    old, report = dossier["state"], dossier["payload"]["report"]
    await run.ledger.keep_records(state["round"], *records_of(dossier))
    await run.carry([Evidence(**item) for item in [*dossier["carried"], *report["passages"].values()]])
    await run.ledger.papers.put("report", report)
    await run.ledger.papers.put("library", dossier["library"])
    return {
        "route": old["route"],
        "refined_query": old["refined_query"],
        "language": old["language"],
        "length": old["length"],
        "clarification": old["clarification"],
        "assumed": old["assumed"],
        "task_plan": old["task_plan"],
        "plan_is_given": old["plan_is_given"],
        "goal": old["goal"],
        "report_outline": old["report_outline"],
        "gaps": old["gaps"],
    }


async def carry_over(state: PlanExecuteState, run: Run) -> None:
    """Offer a follow-up the evidence that the last report cited, as far as it still stands."""
    if state["follows"] and (dossier := await last_report(run)):
        cited = list(Report(**dossier["payload"]["report"]).passages.values())
        anchors = Anchors(run.library, run.scope)
        await run.carry(await asyncio.to_thread(anchors.standing, cited))
