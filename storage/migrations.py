"""Read what format 1 stored. Its state held ids, and its results lay in the store, round by round."""

from collections.abc import Mapping
from typing import Annotated, Any

from ..errors import StorageError
from ..evidence import Claim, Evidence
from ..plans import ExecutionRecord, Task
from ..schemas import Json, SectionData
from ..state import STATE_FORMAT, PlanExecuteState, blank_state, merge_by_key
from .artifacts import Artifacts
from .namespace import Namespace


class StoredState(PlanExecuteState, total=False):
    """The state with the one channel that only an old checkpoint fills."""

    lanes: Annotated[Any, lambda old, new: merge_by_key(old or {}, new)]


def require_known_format(stored: Mapping[str, Any], what: str) -> None:
    if stored["format"] > STATE_FORMAT:
        raise StorageError(
            f"{what} has format {stored['format']}, newer than this sourcebook reads. Upgrade sourcebook."
        )


def upgrade_fields(old: Mapping[str, Any]) -> PlanExecuteState:
    """The fields that need no store. The header keeps its format until the results have come over too."""
    state: Any = {name: old.get(name, blank) for name, blank in blank_state().items()}
    state |= {name: old[name] for name in ("query", "run", "request", "can_pause")}
    state |= {name: state[name] or {} for name in ("records", "sections")}
    state["branches"] = (old.get("lanes") or {}) | (old.get("branches") or {})
    state["planned"] = state["planned"] or state["task_plan"]
    if "lanes" in state["returned"]:
        state["returned"] = {"branches": state["returned"]["lanes"], "extras": state["returned"]["extras"]}
    run_id, version = old["run"]["id"], old["run"]["version"]
    state["refreshing"] = {"run_id": run_id, "version": version - 1} if state["refreshing"] else None
    own = {"run_id": run_id, "version": version}
    state["reopened"] = (state["refreshing"] or own) if state["reopened"] else None
    upgraded: PlanExecuteState = state
    return upgraded


async def upgrade_results(state: Any, stored: Namespace[Json], artifacts: Artifacts) -> None:
    """Bring an unfinished run's results into its state. What a fan-out had not finished is left due."""
    papers = await (stored / "papers").items()
    rounds = {int(name[6:]): paper for name, paper in papers.items() if name.startswith("round ")}
    rounds = dict(sorted(rounds.items()))
    state["run"] = state["run"] | {"format": STATE_FORMAT}
    state["records"] = (
        await _records(state, await (stored / "tasks").values(), rounds, artifacts) | state["records"]
    )
    if state["report_outline"]:
        _add_sections(state, await (stored / "sections").items(), rounds)
    carried = [Evidence(**item) for item in papers.get("carried", {}).get("evidence", [])]
    state["carried"] = await artifacts.save_evidence(carried)
    state["superseded"] = sorted(
        {
            c["document"]
            for s in state["sections"].values()
            for claim in s["claims"]
            if claim.get("superseded")
            for c in claim["citations"]
        }
    )
    if library := papers.get("library"):
        [state["library_version"]] = await artifacts.save([library])
    state["standing"] = {n[9:]: paper["claims"] for n, paper in papers.items() if n.startswith("standing ")}
    state["sent_back"] = papers.get("sent back", {}).get("findings", []) if state["repairs"] else []
    if abstract := papers.get("abstract"):
        state["sections"]["abstract"] = _section(abstract, "")
    if report := papers.get("report"):
        refs = await artifacts.save_evidence([Evidence(**item) for item in report["passages"].values()])
        state["report"] = report | {
            "passages": {ref["key"]: ref for ref in refs},
            "checked": _checked(report),
        }


async def _records(state: Any, stored: list[Json], rounds: dict[int, Json], artifacts: Artifacts) -> Json:
    number, sent = next((item for item in reversed(rounds.items()) if "tasks" in item[1]), (0, {}))
    tasks = {
        task["task_id"]: Task(**task) for task in sent.get("tasks") or state["task_plan"].get("tasks", [])
    }
    records = {}
    for item in stored:
        record = ExecutionRecord(**item["record"])
        if task := tasks.get(record.task_id):
            records[task.task_id] = data = await artifacts.save_record(record, task)
            if item["round"] != number and task.task_id in sent.get("batch", ()):
                if retry := sent["retry"].get(task.task_id):
                    data["retry"] = retry
                else:
                    data["status"] = "not_started"
    return records


def _add_sections(state: Any, stored: dict[str, Json], rounds: dict[int, Json]) -> None:
    sent = {name: (number, paper) for number, paper in rounds.items() for name in paper.get("sections", ())}
    plans = []
    for name in (section["section_id"] for section in state["report_outline"]["sections"]):
        if name not in sent:  # the report came whole from the cache
            return
        number, paper = sent[name]
        plans.append(paper["sections"][name])
        done = stored[name] if name in stored and stored[name]["round"] == number else {}
        if written := done.get("written") or paper["kept"].get(name):
            section = _section(written, plans[-1]["title"])
            section["out_of_budget"] = section["missing"] = done.get("out_of_budget", "")
            state["sections"].setdefault(name, section)
    state["report_outline"] = state["report_outline"] | {"sections": plans}


def _section(written: Json, title: str) -> SectionData:
    return {
        "title": title,
        "claims": written["claims"],
        "findings": written["findings"],
        "checked": _checked(written),
    }


def _checked(written: Json) -> list[str]:
    return [Claim(**claim).digest for claim in written["claims"]]
