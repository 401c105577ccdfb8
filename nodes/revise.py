"""Reshape the thread's last report from the evidence that it already has."""

from collections.abc import Mapping
from typing import Any

from ..errors import UsageError
from ..reasoning.model.writing import count_words
from ..reasoning.protocol import Revision
from ..report.structure import Outline, Report
from ..runs.history import adopt, as_written, last_report
from ..runs.lanes import later_steps
from ..runs.refreshing import kept_sections, plain_text
from ..runs.run import Run
from ..state import PlanExecuteState
from .outline import send_sections

_FEWEST_WORDS = 15


async def revise(state: PlanExecuteState, run: Run) -> PlanExecuteState:
    revision, dossier = Revision(**state["revision"] or {}), await last_report(run)
    dossier = dossier and as_written(dossier)
    if dossier is None or not dossier["payload"]["report"]["sections"]:
        raise UsageError("The thread's last answer has no text to change.")
    if skipped := [step for step in _steps(dossier["state"]) if step not in _steps(state)]:
        raise UsageError(
            f"The last report passed through a router's steps that this message would skip: "
            f"{', '.join(skipped)}. Send it through a choice of that router that has them."
        )
    report = Report(**dossier["payload"]["report"])
    if wrong := [number for number in revision.sections if not 0 < number <= len(report.sections)]:
        raise UsageError(
            f"There is no section {wrong[0]}: the last report ends with section {len(report.sections)}."
        )

    update = await adopt(dossier, state, run)
    drawn, kept = Outline(**dossier["state"]["report_outline"]), kept_sections(report)
    drawn.sections = [section for section in drawn.sections if section.section_id in kept]
    for number, section in enumerate(list(drawn.sections), 1):
        if revision.sections and number not in revision.sections:
            continue
        if revision.scale == 0:
            drawn.sections.remove(section)
        elif section.evidence:  # a table of every document has none, and stays whole
            written = kept.pop(section.section_id)
            section.draft, section.instruction = plain_text(written.claims), revision.instruction
            section.words = max(_FEWEST_WORDS, round(count_words(section.draft) * revision.scale))
    if not drawn.sections:
        raise UsageError("That would leave the report with no sections.")
    return {**update, **await send_sections(drawn, kept, {**state, **update}, run)}


def _steps(state: Mapping[str, Any]) -> list[str]:
    lane = later_steps(state)
    return [lane.get("shapes", {}).get(name, name) for name in lane["agenda"]] if lane else []
