"""The shapes that a model is asked to reply in. Lengths are bounded, or a small model never stops."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from ...plans import Task
from ..protocol import Edit
from .catalogue import Catalogue

Name = Annotated[str, Field(max_length=80)]
Line = Annotated[str, Field(max_length=400)]


class PlannedTask(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    task_id: Annotated[str, Field(min_length=1, max_length=40)]
    task_type: Name
    description: Annotated[str, Field(min_length=1, max_length=400)]
    query: Line = ""
    documents: list[int] = Field(default=[], max_length=50)
    depends_on: list[Name] = Field(default=[], max_length=50)
    priority: int = 2
    entities: list[Name] = Field(default=[], max_length=10)

    def task(self, catalogue: Catalogue) -> Task:
        parameters = {"query": self.query, "documents": catalogue.names(self.documents)}
        return Task(
            **self.model_dump(exclude={"query", "priority", "documents"}),
            priority=min(3, max(1, self.priority)),
            parameters={name: value for name, value in parameters.items() if value},
        )


class Understanding(BaseModel):
    # A model writes the fields in this order. A small one fills in whatever comes first, needed or not.
    parts: list[Line] = Field(default=[], max_length=20)
    tasks: list[PlannedTask] = Field(max_length=50)
    problem: Line = ""
    assumptions: list[Line] = Field(default=[], max_length=8)
    questions: list[Line] = Field(default=[], max_length=4)
    ambiguity: list[Literal["subject", "period", "depth"]] = Field(default=[], max_length=4)
    skill: Name | None = None


class MoreTasks(BaseModel):
    tasks: list[PlannedTask] = Field(max_length=20)


class PlannedEdit(BaseModel):
    action: Literal["rewrite", "add", "drop", "move"] = "rewrite"
    sections: list[int] = Field(default=[], max_length=50)
    summary: bool = False
    scale: float = 1.0
    before: int = 0
    title: Name = ""
    instruction: Line = ""

    def edit(self, message: str) -> Edit:
        changes = {
            "scale": min(max(self.scale, 0), 5),
            "instruction": self.instruction or self.title or message,
        }
        return Edit.model_validate(self.model_dump() | changes)


class FollowUp(BaseModel):
    kind: Literal["chat", "revise", "follow_up", "new"]
    question: Annotated[str, Field(max_length=1500)]
    edits: list[PlannedEdit] = Field(default=[], max_length=20)


class Queries(BaseModel):
    queries: list[Line] = Field(max_length=6)


class Numbers(BaseModel):
    numbers: list[int] = Field(max_length=200)


class OpenPart(BaseModel):
    part: int
    missing: Line = ""


class Coverage(BaseModel):
    unanswered: list[OpenPart] = Field(max_length=20)


class SourceScore(BaseModel):
    source: int
    score: int


class Relevance(BaseModel):
    scores: list[SourceScore] = Field(max_length=400)
    leads: list[Line] = Field(default=[], max_length=3)


class PlannedSearch(BaseModel):
    query: Line
    documents: list[int] = Field(default=[], max_length=50)


class PlannedColumn(BaseModel):
    heading: Name
    documents: list[int] = Field(default=[], max_length=50)


class PlannedSection(BaseModel):
    title: Line
    question: Line
    passages: list[int] = Field(max_length=400)
    searches: list[PlannedSearch] = Field(default=[], max_length=8)
    words: int = 0
    columns: list[PlannedColumn] = Field(default=[], max_length=6)
    rows: list[Name] = Field(default=[], max_length=15)


class PlannedOutline(BaseModel):
    title: Line
    audience: Line = ""
    terms: list[Line] = Field(default=[], max_length=8)
    sections: list[PlannedSection] = Field(max_length=50)
    recommends: bool = False
    unanswered: list[int] = Field(default=[], max_length=50)
    absent: list[Name] = Field(default=[], max_length=6)


class Rewrite(BaseModel):
    number: int
    text: Annotated[str, Field(max_length=800)]


class Polish(BaseModel):
    repeats: list[int] = Field(default=[], max_length=100)
    rewrites: list[Rewrite] = Field(default=[], max_length=50)
