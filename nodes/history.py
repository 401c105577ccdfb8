"""What a run takes from earlier ones."""

import asyncio
from collections.abc import Sequence

from ..evidence import Evidence
from ..plans import ExecutionRecord, Plan
from ..reasoning.protocol import Turn
from ..refresh.anchors import Anchors
from ..refresh.snapshots import carried_by, documents_of, records_of, report_of
from ..report.structure import Report
from ..schemas import EvidenceRef, PlanData
from ..state import PlanExecuteState
from ..storage.run_store import LibraryVersion, RunEntry, Snapshot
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


async def _earlier(run: Run) -> list[RunEntry]:
    return [e for e in await run.thread.runs() if e["run_id"] != run.header["id"] and e.get("turn")]


async def history(run: Run) -> list[Turn]:
    """The thread's turns, condensed to fit any prompt: older ones keep only their question."""
    entries = await _earlier(run)
    turns = [Turn.model_validate(entry["turn"]) for entry in entries if entry["route"] != "chat"][-_TURNS:]
    for turn in turns[:-_TURNS_WITH_ANSWERS]:
        turn.question, turn.answer, turn.sections = turn.question[:_QUESTION_CHARS], "", []
    return turns


async def last_report(run: Run, run_id: str | None = None) -> Snapshot | None:
    """The newest version of a named run, or of the thread's latest one that searched."""
    for entry in reversed(await _earlier(run)):
        if entry["route"] in ("quick", "research", "review") and run_id in (None, entry["run_id"]):
            return await run.thread.find_snapshot(entry["run_id"], entry["version"])
    return None


async def restore(
    plan: PlanData,
    records: Sequence[ExecutionRecord],
    carried: list[Evidence],
    library: LibraryVersion | None,
    run: Run,
) -> PlanExecuteState:
    """A published version's results, as this run's state."""
    tasks = {task.task_id: task for task in Plan.model_validate(plan).tasks}
    return {
        "records": {r.task_id: await run.artifacts.save_record(r, tasks[r.task_id]) for r in records},
        "carried": await run.artifacts.save_evidence(carried),
        "library_version": (await run.artifacts.save([library]))[0] if library else "",
    }


async def adopt(snapshot: Snapshot, run: Run) -> PlanExecuteState:
    """Make an earlier run's plan and evidence this run's own, so that it outlives the other."""
    old, carried = snapshot["state"], [*carried_by(snapshot), *report_of(snapshot).passages.values()]
    return {
        **await restore(old["task_plan"], records_of(snapshot), carried, snapshot["library"], run),
        "route": old["route"],
        "refined_query": old["refined_query"],
        "language": old["language"],
        "length": old["length"],
        "clarification": old["clarification"],
        "assumed": old["assumed"],
        "task_plan": old["task_plan"],
        "planned": old["task_plan"],
        "plan_is_given": old["plan_is_given"],
        "goal": old["goal"],
        "report_outline": old["report_outline"],
        "gaps": old["gaps"],
    }


async def carry_over(state: PlanExecuteState, run: Run) -> list[EvidenceRef]:
    """Offer a follow-up the evidence that the last report cited, as far as it still stands."""
    if not state["follows"] or not (snapshot := await last_report(run, state["follows"])):
        return []
    cited = Report.model_validate(snapshot["payload"]["report"]).passages.values()
    return await run.artifacts.save_evidence(
        await asyncio.to_thread(Anchors(documents_of(snapshot, run.library, run.scope)).standing, cited)
    )
