"""What the nodes ask of a reasoner. One is chosen for each run, so no node asks which mode it is in."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Protocol

from pydantic import BaseModel, model_validator

from ..evidence import Claim, Evidence
from ..plans import Clarification, ExecutionRecord, Plan, Reflection, ReportType, Task
from ..report.structure import Outline, SectionPlan, Written


class Turn(BaseModel):
    """An earlier question on the thread."""

    question: str  # as understood, so that it stands alone
    answer: str  # plain text, condensed
    sections: list[str] = []  # the titles of its report


class Edit(BaseModel):
    """One change to the last report. With neither `sections` nor `summary`, it is to all of it."""

    action: Literal["rewrite", "add", "drop", "move"] = "rewrite"
    sections: list[int] = []  # counted from 1, as the report stood
    summary: bool = False
    scale: float = 1.0  # new length over old
    before: int = 0  # the section that an added or moved one precedes; 0 is the end
    title: str = ""  # of an added section
    instruction: str = ""  # what to change, or the question that an added section answers


class Revision(BaseModel):
    """A follow-up that edits the last report."""

    edits: list[Edit]

    @model_validator(mode="before")
    @classmethod
    def _from_one_edit(cls, data: Any) -> Any:
        """Earlier releases stored a single edit, in which a scale of 0 dropped sections."""
        return (
            data
            if "edits" in data
            else {"edits": [data | {"action": "rewrite" if data.get("scale", 1) else "drop"}]}
        )


class Reading(BaseModel):
    """What a message asks for."""

    route: Literal["chat", "quick", "research"]
    query: str  # the question made to stand alone
    follows_up: bool = False
    revision: Revision | None = None


class Brief(BaseModel):
    """Everything known about what the user wants."""

    query: str  # with the user's answers worked in, once they are known
    asked: str = ""  # the question before that
    language: str = "en"  # of the report
    report_type: ReportType = "long_document"
    assumptions: list[str] = []
    answers: list[tuple[str, str]] = []  # clarifying questions, with the user's replies
    preferences: list[str] = []  # what the user asked to have remembered
    task_types: dict[str, str] = {}  # the executors that can run, with what each does
    tools: dict[str, str] = {}  # names and descriptions
    skills: dict[str, str] = {}  # names and descriptions
    sections: list[str] = []  # what the sections of the user's own outline must answer
    sent_back: list[Task] = []  # the last plan, when review has refused it
    attempt: int = 1
    skill: str | None = None
    instructions: str = ""  # the chosen skill's Markdown
    outline: Outline = Outline()  # once there is one
    gaps: list[str] = []  # what the sections leave open
    first_draft: bool = False  # no sentence has been published or edited, so a last pass may change any


class Reasoner(Protocol):
    async def read(self, message: str, history: Sequence[Turn]) -> Reading:
        """Route a message, and make a follow-up stand alone."""

    async def chat(self, message: str, history: Sequence[Turn], language: str) -> str:
        """Answer small talk."""

    async def clarify(self, brief: Brief) -> Clarification:
        """Find what is still ambiguous, given the answers so far."""

    async def refine(self, brief: Brief) -> str:
        """The question with the user's answers and assumptions worked in."""

    async def plan(self, brief: Brief, faults: Sequence[str]) -> Plan:
        """Split the question into tasks. `faults` are what review found in the last attempt."""

    async def judge(self, query: str, evidence: Sequence[Evidence]) -> Reflection:
        """How surely the evidence answers the query."""

    async def rephrase(self, query: str, tried: Sequence[str], evidence: Sequence[Evidence]) -> str | None:
        """A new wording for a query that found weak evidence, or None if there is none worth trying."""

    async def still_missing(self, query: str, evidence: Sequence[Evidence]) -> list[str]:
        """Queries for what the evidence leaves open. None when it is enough."""

    async def branches(self, query: str) -> list[str]:
        """Different angles from which to research one query."""

    async def key_points(self, query: str, groups: Sequence[Sequence[Evidence]]) -> list[list[Evidence]]:
        """For each group, the exact excerpts that bear on the query, best first. A group may have none."""

    async def unanswered(
        self, brief: Brief, parts: Sequence[str], records: Sequence[ExecutionRecord], readings: int
    ) -> dict[str, str] | None:
        """The parts that the evidence does not answer, each with what is missing.

        None leaves it to each search's probability. `readings` is how often this was asked before.
        """

    async def tasks_for(self, brief: Brief, uncovered: Sequence[str], plan: Plan) -> list[Task]:
        """New tasks for parts of the goal that no evidence covers yet."""

    async def outline(
        self, brief: Brief, plan: Plan, records: Sequence[ExecutionRecord], given: Outline | None
    ) -> tuple[Outline, list[str]]:
        """The sections that have evidence, and the gaps: parts of the question that have none.

        No section at all means that there is no relevant evidence. A `given` outline keeps its titles
        and order, and gains evidence.
        """

    async def search_again(
        self, sections: Sequence[SectionPlan], known: Mapping[str, Evidence]
    ) -> list[Evidence]:
        """Complete each section's evidence, now that its question is known. Returns the new passages."""

    async def write(self, brief: Brief, section: SectionPlan, evidence: Mapping[str, Evidence]) -> Written:
        """Write one section from its evidence. One that comes with its `draft` still needs the next two."""

    async def search_gaps(self, section: SectionPlan, written: Written) -> list[Evidence]:
        """Passages that its writer has not read, on what it found missing."""

    async def check(
        self, brief: Brief, sections: Mapping[str, Written], evidence: Mapping[str, Evidence]
    ) -> list[Written]:
        """Judge and repair the drafts of these sections, by id, together."""

    async def abstract(
        self, brief: Brief, claims: Sequence[Claim], evidence: Mapping[str, Evidence]
    ) -> Written:
        """The direct answer that leads a long report, from its checked claims."""
