"""Write and check one section."""

import asyncio

from ..checking.conflicts import find_conflicts
from ..errors import BudgetError
from ..reasoning.protocol import Brief
from ..report.structure import SectionPlan, Written
from ..runs.restoring import with_standing
from ..runs.run import Run, emit
from ..state import Assignment, Data, PlanExecuteState


async def write(assignment: Assignment, run: Run) -> PlanExecuteState:
    round, section_id = assignment["round"], assignment["item"]
    orders = await run.shared(f"orders {round}", lambda: run.ledger.paper(f"round {round}"))
    section = SectionPlan(**orders["sections"][section_id])
    stored = await run.ledger.sections.get(section_id)
    if not stored or stored["round"] != round:
        kept = orders["kept"].get(section_id)
        stored = {"written": kept} if kept else await _written(section, Brief(**orders["brief"]), round, run)
        await run.ledger.sections.put(section_id, stored | {"round": round})
    if orders.get("withheld"):  # a router's later step may redact it
        return {}
    claims, gathered = stored["written"]["claims"], await run.shared(f"evidence {round}", run.evidence)
    cited = {citation["passage"] for claim in claims for citation in claim["citations"]}
    passages = {key: item.model_dump(mode="json") for key, item in gathered.items() if key in cited}
    emit("section", section_id=section_id, title=section.title, claims=claims, passages=passages)
    return {}


async def _written(section: SectionPlan, brief: Brief, round: int, run: Run) -> Data:
    gathered = await run.shared(f"evidence {round}", run.evidence)
    keys = [entry.split(":")[0] for entry in section.evidence]
    evidence = {key: gathered[key] for key in keys}
    stored: Data = {}
    written: Written
    try:
        written = await run.reasoner.write(brief, section, evidence)
        if written.out_of_budget:
            stored["out_of_budget"] = written.out_of_budget
            if not written.claims:
                written = await run.local.write(brief, section, evidence)
    except BudgetError as error:  # the report will be `partial`, and say that this section is quotations
        written = await run.local.write(brief, section, evidence)
        stored["out_of_budget"] = str(error)
    written.claims = await with_standing(run.ledger, section.section_id, written.claims)
    # Labelled now, because the section is streamed before the report's conflicts are listed.
    written.claims, _ = await asyncio.to_thread(
        find_conflicts, written.claims, list(gathered.values()), run.checker
    )
    return stored | {"written": written.model_dump(mode="json")}
