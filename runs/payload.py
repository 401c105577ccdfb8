"""The trace that goes with an answer, as plain data."""

from ..plans import Clarification, Plan
from ..report.structure import Report
from ..state import Data, PlanExecuteState
from .run import Run

NO_SPENDING = {"model_calls": 0, "input_tokens": 0, "output_tokens": 0, "cost_usd": 0.0}


async def payload_of(state: PlanExecuteState, run: Run, report: Report | None = None) -> Data:
    plan, records, gateway = Plan(**state["task_plan"]), await run.records(state), run.gateway
    usage = {name: getattr(gateway.usage(), name) for name in NO_SPENDING} if gateway else NO_SPENDING
    return {
        "status": state["status"],
        "thread_id": run.header["thread_id"],
        "run_id": run.header["id"],
        "version": run.header["version"],
        "query": state["query"],
        "route": state["route"],
        "choices": [choice for lane in state["lanes"].values() for choice in lane["choices"]],
        "cached": state["cached"],
        "pending": state["pending"],
        "out_of_budget": state["out_of_budget"],
        "planner": {
            "clarification": Clarification(**state["clarification"]).model_dump(),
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
        "goal": {"statement": plan.problem_statement, "achieved": [], "not_achieved": []} | state["goal"],
        "report": (report or Report(language=state["language"])).model_dump(mode="json"),
        "calls": gateway.calls() if gateway else [],
        "metrics": {
            "total_latency": round(run.seconds, 3),
            "task_count": len(records),
            "evidence_count": len({item.key for record in records for item in record.evidence}),
            **usage,
        },
    }
