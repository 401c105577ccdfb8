"""The trace that goes with an answer, as plain data."""

from collections.abc import Sequence
from typing import cast

from ..plans import Clarification, ExecutionRecord, ToolCall
from ..report.structure import Report
from ..schemas import Payload, Spending, plain
from ..state import PlanExecuteState
from .fan_out import current_plan
from .run import Run
from .searched import leads_of

NO_SPENDING: Spending = {"model_calls": 0, "input_tokens": 0, "output_tokens": 0, "cost_usd": 0.0}


def payload_of(
    state: PlanExecuteState, run: Run, records: Sequence[ExecutionRecord], report: Report | None = None
) -> Payload:
    plan, gateway = current_plan(state), run.gateway
    usage = (
        cast(Spending, {name: getattr(gateway.usage(), name) for name in NO_SPENDING})
        if gateway
        else NO_SPENDING
    )
    return {
        "status": state["status"],
        "thread_id": run.header["thread_id"],
        "run_id": run.header["id"],
        "version": run.header["version"],
        "query": state["query"],
        "route": state["route"],
        "choices": [choice for branch in state["branches"].values() for choice in branch["choices"]],
        "cached": state["cached"],
        "pending": state["pending"],
        "out_of_budget": state["out_of_budget"],
        "planner": {
            "clarification": Clarification.model_validate(state["clarification"]).model_dump(),
            "refined_query": state["refined_query"] or state["asked"] or state["query"],
            "problem_statement": plan.problem_statement,
            "assumptions": plan.assumptions or state["assumed"],
            "acceptance_criteria": plan.acceptance_criteria.model_dump(),
            "task_graph": {
                "nodes": [task.model_dump(mode="json") for task in plan.tasks],
                "execution_mode": run.settings.worker_execution_mode,
            },
            "skill": run.settings.skill or plan.skill,
        },
        "execution_records": [record.model_dump(mode="json") for record in records],
        "goal": {"statement": plan.problem_statement, "achieved": [], "not_achieved": [], **state["goal"]},
        "report": plain(report or Report(language=state["language"])),
        "interpretation": report.searched.interpretation if report else {},
        "leads": [plain(lead) for lead in leads_of(records, report)]
        if report and report.searched.leads
        else [],
        "calls": gateway.calls() if gateway else [],
        "metrics": {
            "total_latency": round(run.seconds, 3),
            "task_count": len(records),
            "evidence_count": len({item.key for record in records for item in record.evidence}),
            **usage,
        },
    }


def without_text(record: ExecutionRecord) -> ExecutionRecord:
    """A record that shows nothing of what its sources say, for an answer that a router's step governs."""
    calls = [ToolCall(tool=call.tool) for call in record.tool_calls]
    reflection = record.reflection and record.reflection.model_copy(update={"reasoning": ""})
    return record.model_copy(
        update={"evidence": [], "documents": [], "table": None, "tool_calls": calls, "reflection": reflection}
    )
