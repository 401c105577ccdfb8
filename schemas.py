"""The shapes of the plain data that is checkpointed, streamed and returned.

Each `...Data` is the plain form of the pydantic model of that name. A model would not do in a checkpoint:
once its class has moved, it loads as a dict, silently.
"""

from typing import TYPE_CHECKING, Any, Literal, NotRequired

from typing_extensions import TypedDict

if TYPE_CHECKING:
    from pydantic import BaseModel

Json = dict[str, Any]  # where the shape is a user's or a tool's, or depends on a `type` beside it
ReportType = Literal["short_answer", "long_document"]
ColumnKind = Literal["text", "yes_no", "date", "duration", "amount", "name"]
CellOutcome = Literal["found", "unsure", "not_found", "unreadable"]


def plain(model: "BaseModel") -> Any:
    return model.model_dump(mode="json")


class TaskData(TypedDict):
    task_id: str
    task_type: str
    description: str
    depends_on: NotRequired[list[str]]
    priority: NotRequired[int]
    parameters: NotRequired[Json]
    entities: NotRequired[list[str]]


class AcceptanceCriteriaData(TypedDict):
    completion_conditions: list[str]
    quality_requirements: list[str]
    min_evidence_count: int
    min_confidence: float


class PlanData(TypedDict, total=False):
    tasks: list[TaskData]
    problem_statement: str
    assumptions: list[str]
    acceptance_criteria: AcceptanceCriteriaData
    skill: str | None


class ClarificationData(TypedDict, total=False):
    needs_clarification: bool
    questions: list[str]
    ambiguity_types: list[str]
    choices: list[str]
    assumptions: list[str]


class RevisionData(TypedDict):
    edits: list[Json]


class TurnData(TypedDict):
    question: str
    answer: str
    sections: list[str]


class EvidenceRef(TypedDict):
    """Evidence in the state. Its full text is in the store, under `hash`."""

    key: str  # what outlines and citations call it
    hash: str
    name: str
    score: float
    query: NotRequired[str]
    preview: str
    lead: NotRequired[str]  # the key of the lead-in or table header that comes with it


class DocumentAnswerData(TypedDict):
    document: str
    name: str
    outcome: str
    evidence: EvidenceRef | None
    reason: str


class ColumnData(TypedDict):
    question: str  # or a field's name, or a statement
    kind: ColumnKind


class CellData(TypedDict):
    outcome: CellOutcome
    value: str | None
    confidence: float
    citations: list["CitationData"]
    corrected: bool
    number: NotRequired[float]  # what a duration or an amount sorts by
    unit: NotRequired[str]  # of that number
    reading: NotRequired["CellData"]  # what was found, where a correction has changed it
    reason: NotRequired[str]  # why it is unreadable or unsure, where the confidence does not tell
    flagged: NotRequired[bool]  # the text behind a person's correction has changed
    corrected_at: NotRequired[str]


class RowData(TypedDict):
    document: str
    name: str
    id: str  # stays the same when the file is edited or moved
    version: str
    cells: list[CellData]


class TableData(TypedDict):
    """A review table."""

    columns: list[ColumnData]
    rows: list[RowData]


class Pending(TypedDict):
    """What a pause waits for."""

    id: str
    kind: Literal["clarification", "plan", "tool"]
    data: Json


class Decision(TypedDict):
    action: Literal["accept", "edit", "reject"]
    plan: NotRequired[list[TaskData]]
    arguments: NotRequired[Json]


class ExecutionRecordData(TypedDict):
    task_id: str
    worker_type: str
    status: str
    inputs: Json
    tool_calls: list[Json]
    evidence: list[EvidenceRef]
    documents: list[DocumentAnswerData]
    table: NotRequired[Json | None]
    unread: list[Json]
    awaits: Pending | None
    reflection: Json | None
    error: str | None
    metadata: Json
    review: NotRequired[str]  # the hash of a review's table, which is in the store
    task_digest: str  # of the task as it was run, so that an edited task has no record
    retry: NotRequired[str]  # a changed query that it is due to try


class CitationData(TypedDict):
    document: str
    version: str
    page: int | None
    page_label: NotRequired[str | None]
    start: int
    end: int
    quote: str
    name: str
    passage: str


class CalculationData(TypedDict):
    expression: str
    result: str
    unit: str
    inputs: list[CitationData]
    input_rows: str
    more_rows: list[list[str]]


class ClaimData(TypedDict):
    text: str
    section_id: NotRequired[str]
    verdict: NotRequired[str]
    citations: NotRequired[list[CitationData]]
    reason: NotRequired[str]
    block: NotRequired[int]
    form: NotRequired[str]
    cells: NotRequired[list[str]]
    cell_passages: NotRequired[list[list[str]]]
    ordered: NotRequired[bool]
    superseded: NotRequired[bool]
    calculation: NotRequired[CalculationData | None]


class FindingData(TypedDict):
    kind: str
    severity: str
    section_id: str
    sentence: str
    detail: str
    repair: str
    correction: NotRequired[str]


class SectionPlanData(TypedDict):
    section_id: str
    title: str
    question: str
    evidence: list[str]
    words: int
    draft: str
    instruction: str
    searches: NotRequired[list[Json]]
    columns: NotRequired[list[Json]]
    rows: NotRequired[list[str]]


class OutlineData(TypedDict, total=False):
    title: str
    abstract: str
    sections: list[SectionPlanData]
    audience: str
    terms: list[str]
    recommends: bool
    absent: list[str]
    summary: SectionPlanData | None


class SectionData(TypedDict, total=False):
    """One section, as `write` returns it."""

    title: str
    claims: list[ClaimData]
    findings: list[FindingData]
    gaps: list[str]  # what its sources leave open
    draft: Json  # a model's text, until `check` has judged it
    out_of_budget: str  # the cap that cut it short
    missing: str  # what that cost it, in the report's words
    checked: list[str]  # a digest of each claim as it was checked, so that an edited one is checked again


class Interpretation(TypedDict, total=False):
    """How a question was read. Each key is there only where that differs from what was typed."""

    question: str  # a follow-up's full form
    corrections: dict[str, str]
    abbreviations: dict[str, str]
    documents: list[str]  # the names of those that the search was limited to
    location: str  # a clause or a page
    unknown: list[str]  # codes, files and names that no document has
    unembedded: int  # passages that were too many to embed for a search across languages


class ReportData(TypedDict, total=False):
    question: str
    language: str
    report_type: ReportType
    outline: OutlineData
    sections: list[Json]
    claims: list[ClaimData]
    findings: list[FindingData]
    conflicts: list[Json]
    gaps: list[str]
    missing: list[str]
    assumptions: list[str]
    notes: list[str]
    quote_appendix: bool
    searched: Json
    passages: Json  # references in the state, and whole evidence in a payload
    checked: list[str]  # in the state only


class Goal(TypedDict, total=False):
    statement: str
    achieved: list[str]
    not_achieved: list[str]


class Spending(TypedDict):
    model_calls: int
    input_tokens: int
    output_tokens: int
    cost_usd: float | None


class Metrics(Spending):
    total_latency: float
    task_count: int
    evidence_count: int


class Payload(TypedDict, total=False):
    """The trace that goes with an answer. docs/python.md describes each key."""

    status: str
    thread_id: str
    run_id: str
    version: int
    query: str
    route: str
    choices: list[str]
    cached: bool
    pending: list[Pending]
    out_of_budget: str | None
    planner: Json
    execution_records: list[Json]
    goal: Goal
    report: ReportData
    interpretation: Interpretation
    leads: list[Json]
    table: TableData
    calls: list[Any]
    metrics: Metrics
    changes: list[Json]


class Result(TypedDict):
    answer: str
    payload: Payload


class Event(TypedDict):
    type: str
    session_id: str
    timestamp: str
    data: Json
    seq: NotRequired[int]


class RunSummary(TypedDict):
    thread_id: str
    run_id: Any  # None for a question that waits in a server's queue
    query: str
    status: str
    route: str | None
    version: int  # the newest that was published, or 0
    library: str | None
    error: str | None
    created_at: str
    updated_at: str


class Note(TypedDict):
    id: str
    text: str
    created_at: str
