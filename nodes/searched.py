"""What a run's searches tell its reader: how the question was read, and the leads where it has no answer."""

from collections.abc import Sequence

from ..evidence import Evidence
from ..plans import ExecutionRecord
from ..report.structure import Report
from ..retrieval import UNSURE
from ..schemas import Interpretation
from ..state import PlanExecuteState

_LEADS_A_TASK = 3
_FAR_BEHIND = 0.02  # of the best lead's probability


def interpretation_of(state: PlanExecuteState, records: Sequence[ExecutionRecord]) -> Interpretation:
    calls = [call for record in records for call in record.tool_calls]
    searches: list[Interpretation] = [
        c.arguments["interpretation"] for c in calls if "interpretation" in c.arguments
    ]
    read = Interpretation()
    if state["follows"] and state["asked"] not in ("", state["query"]):
        read["question"] = state["asked"]
    for search in searches:
        for key in ("corrections", "abbreviations"):
            if key in search:
                read[key] = read.get(key, {}) | search[key]
        if "unknown" in search:
            read["unknown"] = list(dict.fromkeys([*read.get("unknown", []), *search["unknown"]]))
        if "location" in search:
            read["location"] = search["location"]
        if "unembedded" in search:
            read["unembedded"] = search["unembedded"]
    if searches and all("documents" in search for search in searches):
        read["documents"] = sorted({name for search in searches for name in search["documents"]})
    return read


def leads_of(records: Sequence[ExecutionRecord], report: Report) -> list[Evidence]:
    """The closest passages of each search that found no answer."""
    leads: dict[str, Evidence] = {}
    for record in records:
        ranked = sorted((item for item in record.evidence if item.query), key=lambda item: -item.score)
        if ranked and (not report.claims or (report.gaps and ranked[0].score < UNSURE)):
            close = [item for item in ranked[:_LEADS_A_TASK] if item.score >= _FAR_BEHIND * ranked[0].score]
            leads |= {item.key: item for item in close if item.key not in report.passages}
    return list(leads.values())
