"""Plans, their tasks, and the record that each task leaves."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from .evidence import Claim, Evidence, Unread, digest
from .schemas import Pending
from .schemas import ReportType as ReportType

TaskStatus = Literal["not_started", "in_progress", "completed", "failed", "cancelled", "blocked"]


class Task(BaseModel):
    """One step of a plan. `task_type` names its executor."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    task_id: str = Field(min_length=1)
    task_type: str
    description: str = Field(min_length=1)
    depends_on: list[str] = []
    priority: int = Field(default=2, ge=1, le=3)
    parameters: dict[str, Any] = {}  # `query` is what to search for, if not the description
    entities: list[str] = []

    @property
    def query(self) -> str:
        return str(self.parameters.get("query") or self.description)

    @property
    def digest(self) -> str:
        """Changes with any edit that could change the task's result."""
        return digest(self.model_dump(mode="json", exclude={"priority"}, exclude_defaults=True))


class Clarification(BaseModel):
    needs_clarification: bool = False
    questions: list[str] = []
    ambiguity_types: list[Literal["subject", "period", "depth"]] = []
    choices: list[str] = []  # answers to offer for the first question
    assumptions: list[str] = []  # what to go on with if nobody answers


class AcceptanceCriteria(BaseModel):
    completion_conditions: list[str] = []  # the parts of the question, each a question that stands alone
    quality_requirements: list[str] = []
    min_evidence_count: int = 1
    min_confidence: float = Field(default=0.5, ge=0, le=1)


class Plan(BaseModel):
    tasks: list[Task] = []
    problem_statement: str = ""
    assumptions: list[str] = []
    acceptance_criteria: AcceptanceCriteria = AcceptanceCriteria()
    skill: str | None = None


class Reflection(BaseModel):
    """How well evidence answers what was asked."""

    confidence: float = Field(ge=0, le=1)  # 0.5 is the line between an answer and none
    reasoning: str = ""
    queries: list[str] = []  # every wording tried, in order


class ToolCall(BaseModel):
    tool: str
    arguments: dict[str, Any] = {}
    result: str = ""


class DocumentAnswer(BaseModel):
    """One row of an `each_document` task."""

    document: str
    name: str
    outcome: Literal["found", "unsure", "not_found", "unreadable"]
    evidence: Evidence | None = None  # the sentence that answers, or may
    reason: str = ""  # why it is unreadable


class TableAnswer(BaseModel):
    """What a `table_query` task found, as code wrote it."""

    claims: list[Claim]
    complete: bool = False  # a search would add nothing to it


class TaskMetadata(BaseModel):
    started_at: str | None = None
    completed_at: str | None = None
    latency_seconds: float = 0.0
    evidence_count: int = 0
    tokens: int = 0
    cost_usd: float | None = 0.0
    attempts: int = 0


class ExecutionRecord(BaseModel):
    task_id: str
    worker_type: str
    status: TaskStatus = "not_started"
    inputs: dict[str, Any] = {}
    tool_calls: list[ToolCall] = []
    evidence: list[Evidence] = []
    documents: list[DocumentAnswer] = []
    table: TableAnswer | None = None
    review: Any = Field(default=None, exclude=True)  # a review's `TableData`, which a payload has once
    unread: list[Unread] = []  # web pages that could not be read
    awaits: Pending | None = None  # the tool call that a blocked task needs approved
    reflection: Reflection | None = None
    error: str | None = None
    metadata: TaskMetadata = TaskMetadata()
