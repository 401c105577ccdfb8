"""End a run: assemble its payload, and keep it as a version that stays readable."""

import asyncio

from ..report.changes import compare_versions
from ..report.markdown import to_markdown
from ..report.structure import Report
from ..runs.cache import offer_to_cache
from ..runs.history import turn_of
from ..runs.novelty import passages_now
from ..runs.payload import payload_of
from ..runs.run import Run
from ..state import PlanExecuteState
from .pause import questions_of

_ANSWERED = ("completed", "partial", "no_evidence")


async def finish(state: PlanExecuteState, run: Run) -> PlanExecuteState:
    if state["status"] == "running":  # a router chose no built-in route
        state["status"] = "completed"
    elif state["status"] == "needs_clarification":  # the settings allow neither a pause nor a guess
        state["answer"] = questions_of(state)
    run_id, version, papers = run.header["id"], run.header["version"], run.ledger.papers
    paper = await papers.get("report")
    report = _as_answered(Report(**paper), state, run) if paper and state["status"] != "stopped" else None
    payload = await payload_of(state, run, report)
    if before := await run.thread.dossier(run_id, version - 1):
        changes = compare_versions(Report(**before["payload"]["report"]), report) if report else []
        payload["changes"] = [change.model_dump(mode="json") for change in changes]

    dossier = {
        "answer": state["answer"],
        "payload": payload,
        "written": paper if paper != payload["report"] else None,
        "state": {name: value for name, value in state.items() if name not in ("answer", "payload")},
        "library": await papers.get("library"),
        "passages": await asyncio.to_thread(passages_now, run.library, (await run.evidence()).values()),
        "carried": [item.model_dump(mode="json") for item in await run.carried()],
    }
    await run.thread.keep_dossier(run_id, version, dossier)
    await offer_to_cache(state, run)
    await run.thread.update(
        run_id,
        status=state["status"],
        route=state["route"],
        version=version,
        seconds=run.seconds,
        turn=turn_of(state, report).model_dump() if state["status"] in _ANSWERED else None,
    )
    return {"answer": state["answer"], "payload": payload, "status": state["status"]}


def _as_answered(report: Report, state: PlanExecuteState, run: Run) -> Report | None:
    """No format may show what a router's later step took out of the answer, or lack what it added."""
    if not run.settings.auto_generate_report:
        return report
    before, published, after = state["answer"].partition(to_markdown(report).strip())
    added = [text.strip() for text in (before, after) if text.strip()]
    return report.model_copy(update={"notes": [*report.notes, *added]}) if published else None
