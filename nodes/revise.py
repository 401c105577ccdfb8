"""Edit the thread's last report, as a follow-up asks."""

import asyncio
from collections.abc import Mapping
from typing import Any

from ..errors import UsageError
from ..events import emit
from ..library.async_sync import sync_sources
from ..reasoning.protocol import Revision
from ..refresh.anchors import Anchors
from ..refresh.sections import WritingPlan, kept_sections, without_stale
from ..refresh.snapshots import documents_of, records_of, report_of
from ..report.labels import label
from ..report.structure import ABSTRACT, Outline
from ..state import PlanExecuteState
from .branches import later_steps
from .history import adopt, last_report
from .outline import start_writing
from .report_edits import ReportEditor
from .run import Run


async def revise(state: PlanExecuteState, run: Run) -> PlanExecuteState:
    revision, snapshot = Revision.model_validate(state["revision"]), await last_report(run, state["follows"])
    if snapshot is None or not (report := report_of(snapshot)).sections:
        raise UsageError("The thread's last answer has no text to change.")
    if skipped := [step for step in _steps(snapshot["state"]) if step not in _steps(state)]:
        raise UsageError(
            f"The last report passed through a router's steps that this message would skip: "
            f"{', '.join(skipped)}. Send it through a choice of that router that has them."
        )

    update = await adopt(snapshot, run)
    outline, kept = Outline.model_validate(update["report_outline"]), kept_sections(report)
    outline.sections = [section for section in outline.sections if section.section_id in kept]
    numbered = [section.section_id for section in outline.sections]
    carried = []

    await sync_sources(run.library.catch_up, emit)
    documents = documents_of(snapshot, run.library, run.scope)
    read = [*report.passages.values(), *(item for r in records_of(snapshot) for item in r.evidence)]
    changed = await asyncio.to_thread(
        lambda: {item.name for item in read if item.kind == "document" and not documents.unedited(item)}
    )
    if changed:
        current = await asyncio.to_thread(
            without_stale, report, outline, Anchors(documents), bool(run.gateway)
        )
        kept, carried = current.kept, current.carried
        names = sorted(changed & {item.name for item in report.passages.values()})
        if not outline.sections:
            raise UsageError(
                f"All of the last answer came from text that has since changed or been removed "
                f"({', '.join(names)}). Refresh it first."
            )
        if names:
            update["notes"] = [label("sources_changed", update["language"], names=names)]

    kept = {name: written for name, written in kept.items() if name in (*numbered, ABSTRACT)}
    writing = WritingPlan(outline, list(report.gaps), kept, carried=carried)
    edited: PlanExecuteState = {**state, **update}
    await ReportEditor(writing, numbered, edited, run).apply(revision.edits)
    update |= {
        "task_plan": edited["task_plan"],
        "planned": edited["planned"],
        "records": edited["records"],
        "length": edited["length"],
        "out_of_budget": edited["out_of_budget"],
    }
    return {**update, **await start_writing(writing, edited, run)}


def _steps(state: Mapping[str, Any]) -> list[str]:
    branch = later_steps(state)
    return [branch.get("shapes", {}).get(name, name) for name in branch["agenda"]] if branch else []
