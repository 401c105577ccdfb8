"""Find what is ambiguous in the question, and ask, twice at most."""

from ..events import think
from ..plans import Clarification
from ..schemas import Pending, plain
from ..state import Clarifying, PlanExecuteState
from .run import Run

MAX_ROUNDS = 2


async def clarify(state: PlanExecuteState, run: Run) -> Clarifying:
    request, settings, answers = state["request"], run.settings, state["answers"]
    if request["plan"]:
        return {"refined_query": state["asked"]}

    brief = await run.planning_brief(state)
    brief.query = state["asked"]
    if declined := bool(answers) and not answers[-1][1]:
        brief.assumptions = [*brief.assumptions, *state["clarification"].get("assumptions", [])]
    found = Clarification() if request["assumptions"] or declined else await run.reasoner.clarify(brief)
    if (
        found.needs_clarification
        and len(answers) < MAX_ROUNDS
        and (settings.stop_on_clarification or not settings.allow_unclarified_plan)
    ):
        pending: Pending = {
            "id": f"clarification-{len(answers) + 1}",
            "kind": "clarification",
            "data": plain(found),
        }
        return {
            "clarification": plain(found),
            "status": "needs_clarification",
            "pending": [pending] if settings.stop_on_clarification else [],
        }

    if found.needs_clarification:
        brief.assumptions = [*brief.assumptions, *found.assumptions]
    refined = await run.reasoner.refine(brief)
    think("clarify", f"The question is: {refined}", assumptions=brief.assumptions)
    return {"clarification": plain(found), "assumed": brief.assumptions, "refined_query": refined}
