"""A report as data. Every format is drawn from this, so source text never passes through markup."""

from typing import Literal

from pydantic import BaseModel

from ..evidence import Claim, Evidence, Unread
from ..plans import ReportType
from ..schemas import Interpretation

ABSTRACT = "abstract"  # the section id of the claims that lead a long report


class Search(BaseModel):
    query: str
    documents: list[str] = []  # the names of those that it is limited to


class SectionPlan(BaseModel):
    section_id: str
    title: str  # empty for the one section of a short answer
    question: str = ""  # what the section must answer
    evidence: list[str] = []  # evidence keys, best first
    words: int = 200
    doubtful: bool = False  # its quotes are the closest found, and may not answer
    draft: str = ""  # its earlier text, when it is written again
    instruction: str = ""  # what to change in that text
    searches: list[Search] = []  # for more evidence, once the outline is known
    columns: list[Search] = []  # of a comparison: each heading, with its documents
    rows: list[str] = []  # its points of comparison


class Outline(BaseModel):
    title: str = ""
    abstract: str = ""
    sections: list[SectionPlan] = []
    audience: str = ""
    terms: list[str] = []  # what every writer calls each party
    recommends: bool = False  # its summary ends with recommendations
    absent: list[str] = []  # documents that the sources rely on, and the library lacks
    summary: SectionPlan | None = None  # what a follow-up asked of it; 0 words drops it


class Section(BaseModel):
    section_id: str
    title: str
    content: str = ""  # Markdown


class Finding(BaseModel):
    """A fault that checking found, and what was done about it."""

    kind: Literal["fact_error", "citation_missing", "logic_conflict", "data_mismatch"]
    severity: Literal["low", "medium", "high"]
    section_id: str
    sentence: str
    detail: str
    repair: Literal["recited", "rewritten", "removed", "marked", "none"] = "none"
    correction: str = ""  # what it was rewritten as


class Conflict(BaseModel):
    """Sources that disagree. The current side comes first, where one is plainly superseded."""

    kind: Literal["figure", "date", "rule"]
    sides: list[Claim]


class Lead(BaseModel):
    """Where one of the closest passages stands."""

    name: str
    heading: str = ""
    page: int | None = None


class Searched(BaseModel):
    documents: int = 0
    unread: list[Unread] = []
    interpretation: Interpretation = {}
    leads: list[Lead] = []


class Draft(BaseModel):
    """A model's text, as it wrote it."""

    text: str
    passages: list[str]  # the key of the evidence that it calls E1, E2 and so on


class Written(BaseModel):
    """One section, written and checked."""

    claims: list[Claim] = []
    findings: list[Finding] = []
    gaps: list[str] = []  # what its sources leave open
    out_of_budget: str = ""  # why its repair was cut short
    draft: Draft | None = None  # until its sentences have been judged, and its gaps searched for
    # Of a summary: what the last pass made of the claims that it was written from, by their index.
    last_pass: dict[int, Claim | None] = {}


class Change(BaseModel):
    """What a refresh did to one claim."""

    kind: Literal["added", "changed", "withdrawn"]
    section_id: str
    old: Claim | None = None
    new: Claim | None = None


class Report(BaseModel):
    question: str = ""
    language: str = "en"
    report_type: ReportType = "short_answer"
    outline: Outline = Outline()
    sections: list[Section] = []  # without the abstract
    claims: list[Claim] = []  # in reading order
    findings: list[Finding] = []
    conflicts: list[Conflict] = []
    gaps: list[str] = []  # parts of the question that the sources do not answer
    missing: list[str] = []  # work that failed or ran out of budget, with its cause
    assumptions: list[str] = []
    notes: list[str] = []  # other things a reader should know about the run
    quote_appendix: bool = False  # a long report ends with the quotes behind its references
    searched: Searched = Searched()
    passages: dict[str, Evidence] = {}  # the report's own copy of what it cites, by `Citation.passage`
