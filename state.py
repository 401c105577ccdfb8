"""The graph's state: plain, versioned data, in a group of fields for each phase that writes them."""

from typing import Annotated, Any, Literal, NotRequired

from langgraph.channels import EphemeralValue
from pydantic import Field
from typing_extensions import TypedDict

from .schemas import (
    ClaimData,
    ClarificationData,
    ColumnData,
    Decision,
    EvidenceRef,
    ExecutionRecordData,
    FindingData,
    Goal,
    Json,
    OutlineData,
    Payload,
    Pending,
    PlanData,
    ReportData,
    ReportType,
    RevisionData,
    SectionData,
    SectionPlanData,
    TaskData,
)

STATE_FORMAT = 2
MAIN = "main"  # the router's branch that holds the built-in routes
DELETE: Any = None  # written to a field that is merged by key, it deletes one key or all


def merge_by_key(old: Json, new: Json | None) -> Json:
    return {} if new is None else {key: value for key, value in (old | new).items() if value is not None}


def _last(old: Any, new: Any) -> Any:
    return new


class Options(TypedDict, total=False):
    """These last one step, so the next question cannot inherit them."""

    sources: Annotated[list[str], Field(description="Files, folders or URLs to answer from."), EphemeralValue]
    report_type: Annotated[Literal["auto", "short_answer", "long_document"], EphemeralValue]
    assumptions: Annotated[list[str], Field(description="Given these, nothing is asked."), EphemeralValue]
    plan: Annotated[list[TaskData], Field(description="Tasks to run in place of a plan."), EphemeralValue]
    columns: Annotated[list[str | Json], Field(description="Those of a review table."), EphemeralValue]
    outline: Annotated[list[str] | Json, Field(description="The report's headings."), EphemeralValue]
    approve: Annotated[bool, Field(description="Pause to approve the plan."), EphemeralValue]
    web: Annotated[bool, Field(description="Search the web too."), EphemeralValue]
    settings: Annotated[Json, Field(description="Settings for this run."), EphemeralValue]


class GraphInput(Options):
    query: Annotated[str, Field(description="The question.")]


class GraphOutput(TypedDict, total=False):
    answer: str
    payload: Payload


class RequestData(TypedDict):
    """The question's options, validated and kept for the whole run."""

    sources: list[str]
    report_type: str | None
    assumptions: list[str]
    plan: list[TaskData] | None
    columns: NotRequired[list[ColumnData] | None]
    outline: Json | None
    approve: bool
    web: bool


class RunVersion(TypedDict):
    run_id: str
    version: int


class RunHeader(TypedDict):
    """All that a node needs to open its run's services in a new process."""

    format: int
    id: str
    thread_id: str
    query: str
    version: int
    edits: NotRequired[RunVersion]  # the report that it edits, whose version numbers it continues
    uses_model: bool
    tool_settings: list[str]  # those that were given, and cannot be stored
    settings: Json  # those of the process that began the run, without secrets
    overrides: Json  # those given for this run alone
    routed: Json  # those that a router's steps set
    scope: list[str] | None  # the files and folders that the question is limited to
    urls: list[str]
    web: bool


class Branch(TypedDict):
    """One line of router steps. Parallel steps have a branch each."""

    agenda: list[str]  # the steps still to come
    writes: Json
    choices: list[str]
    shapes: NotRequired[dict[str, str]]  # what the choices taken and their steps were made of
    ended: NotRequired[bool]
    stop: NotRequired[str]


class RouterPosition(TypedDict, total=False):
    branches: Annotated[dict[str, Branch], merge_by_key]
    extras: Json  # what router steps returned beyond the fields known here


class Progress(GraphOutput, total=False):
    """Any phase may write these."""

    status: str
    pending: list[Pending]
    notes: list[str]
    out_of_budget: str | None


class Routing(RouterPosition, total=False):
    query: str
    run: Annotated[RunHeader, _last]  # every branch of a fork's first superstep writes the new id
    request: RequestData
    can_pause: bool
    reopened: RunVersion | None  # the published version that this pass starts from
    refreshing: RunVersion | None  # the published version that is being brought up to date
    wanted_route: str
    returned: RouterPosition  # as the built-in route left it: a new version goes on from there
    route: str
    asked: str  # the question, made to stand alone
    follows: str | None  # the run that this one follows up
    revision: RevisionData | None
    review_columns: list[ColumnData]  # of the review that was asked for
    language: str
    length: ReportType
    preferences: list[str]


class Sources(Progress, total=False):
    library_version: str  # the store's key for the versions of the documents that were searched
    carried: list[EvidenceRef]  # from the thread's last report, or this one's last version
    embedded: bool
    cache_key: str | None
    cached: bool


class Clarifying(Progress, total=False):
    clarification: ClarificationData
    answers: list[list[str]]
    assumed: list[str]
    refined_query: str


class Planning(Clarifying, total=False):
    task_plan: PlanData
    planned: PlanData  # `task_plan` as a node last wrote it, so that a person's edit shows
    plan_is_given: bool
    plan_faults: list[str]
    plan_attempts: int


class Records(TypedDict, total=False):
    records: Annotated[dict[str, ExecutionRecordData], merge_by_key]  # by task id


class Research(Planning, Records, total=False):
    decisions: dict[str, Decision]  # on tool calls, by id
    reflections: int
    goal: Goal
    writes_report: bool


class Sections(TypedDict, total=False):
    sections: Annotated[dict[str, SectionData], merge_by_key]  # by section id


class Writing(Sources, Sections, total=False):
    report_outline: OutlineData
    gaps: list[str]
    superseded: list[str]  # the documents in the evidence that are out of date
    standing: dict[str, list[ClaimData]]  # by section, the claims that a refresh must keep word for word
    repairs: int
    sent_back: list[FindingData]
    report: ReportData


class Published(Progress, total=False):
    library_version: str
    report: ReportData
    goal: Goal


class PlanExecuteState(Options, Routing, Research, Writing, total=False):
    """The whole run."""


class TaskInput(TypedDict):
    """What `execute` is sent."""

    run: RunHeader
    task: TaskData
    key: str  # a digest of all these inputs: the task's entry in the journal
    earlier: ExecutionRecordData | None
    dependencies: dict[str, ExecutionRecordData]  # those that have finished
    waits_for: dict[str, str]  # the others, each with its key
    decisions: dict[str, Decision]
    carried: list[EvidenceRef]
    alone: NotRequired[bool]  # it is a review, and the plan's only task
    private: bool  # a router's step may yet redact the answer, so no event shows a source's text


class BriefData(TypedDict):
    query: str
    asked: str
    language: str
    report_type: ReportType
    assumptions: list[str]
    answers: list[list[str]]
    preferences: list[str]
    skill: str | None
    outline: NotRequired[Json]  # what all its writers share: titles, questions, audience and terms


class SectionInput(TypedDict):
    """What `write` is sent."""

    run: RunHeader
    section: SectionPlanData
    brief: BriefData
    evidence: list[EvidenceRef]
    superseded: list[str]
    standing: list[ClaimData]
    private: bool


def blank_state() -> PlanExecuteState:
    """Every field of a run at its start: nothing is left over from the thread's last question."""
    return {
        **blank_route(),
        "answer": "",
        "payload": {},
        "branches": DELETE,
        "extras": {},
        "reopened": None,
        "wanted_route": "auto",
        "answers": [],
        "decisions": {},
    }


def blank_route() -> PlanExecuteState:
    """The fields of one pass through a built-in route. A router may take several."""
    return {
        **blank_report(),
        "refreshing": None,
        "returned": {},
        "route": "",
        "asked": "",
        "follows": None,
        "revision": None,
        "review_columns": [],
        "language": "en",
        "length": "short_answer",
        "preferences": [],
        "notes": [],
        "library_version": "",
        "carried": [],
        "embedded": False,
        "cache_key": None,
        "clarification": {},
        "assumed": [],
        "refined_query": "",
        "task_plan": {},
        "planned": {},
        "plan_is_given": False,
        "plan_faults": [],
        "plan_attempts": 0,
        "records": DELETE,
        "reflections": 0,
        "writes_report": True,
    }


def blank_report() -> PlanExecuteState:
    """The fields that a reopened run works out again."""
    return {
        "status": "running",
        "pending": [],
        "out_of_budget": None,
        "cached": False,
        "goal": {},
        "report_outline": {},
        "gaps": [],
        "superseded": [],
        "standing": {},
        "sections": DELETE,
        "repairs": 0,
        "sent_back": [],
        "report": {},
    }
