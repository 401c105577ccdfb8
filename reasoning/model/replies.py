"""The shapes that a model is asked to reply in. Lengths are bounded, or a small model never stops."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from ...plans import Task

Name = Annotated[str, Field(max_length=80)]
Line = Annotated[str, Field(max_length=400)]


class PlannedTask(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    task_id: Annotated[str, Field(min_length=1, max_length=40)]
    task_type: Name
    description: Annotated[str, Field(min_length=1, max_length=400)]
    query: Line = ""
    depends_on: list[Name] = Field(default=[], max_length=50)
    priority: int = 2
    entities: list[Name] = Field(default=[], max_length=10)

    def task(self) -> Task:
        return Task(
            **self.model_dump(exclude={"query", "priority"}),
            priority=min(3, max(1, self.priority)),
            parameters={"query": self.query} if self.query else {},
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


class FollowUp(BaseModel):
    kind: Literal["chat", "revise", "follow_up", "new"]
    question: Annotated[str, Field(max_length=1500)]
    sections: list[int] = Field(default=[], max_length=50)
    scale: float = 1.0


class Queries(BaseModel):
    queries: list[Line] = Field(max_length=6)


class Numbers(BaseModel):
    numbers: list[int] = Field(max_length=200)


class PlannedSection(BaseModel):
    title: Line
    question: Line
    passages: list[int] = Field(max_length=100)


class PlannedOutline(BaseModel):
    title: Line
    sections: list[PlannedSection] = Field(max_length=50)
    unanswered: list[int] = Field(default=[], max_length=50)


class Rewrite(BaseModel):
    number: int
    text: Annotated[str, Field(max_length=800)]


class Rewrites(BaseModel):
    rewrites: list[Rewrite] = Field(max_length=50)
