"""The graph's state. It is plain, versioned data, and holds ids where results would be large."""

from typing import Annotated, Any, Literal, NotRequired

from langgraph.channels import EphemeralValue
from pydantic import Field
from typing_extensions import TypedDict

STATE_FORMAT = 1
MAIN = "main"  # the lane that holds the built-in routes

Data = dict[str, Any]


class Options(TypedDict, total=False):
    """These last one step, so the next question cannot inherit them."""

    sources: Annotated[list[str], Field(description="Files, folders or URLs to answer from."), EphemeralValue]
    report_type: Annotated[Literal["auto", "short_answer", "long_document"], EphemeralValue]
    assumptions: Annotated[list[str], Field(description="Given these, nothing is asked."), EphemeralValue]
    plan: Annotated[list[Data], Field(description="Tasks to run in place of the planner's."), EphemeralValue]
    outline: Annotated[list[str] | Data, Field(description="The report's headings."), EphemeralValue]
    approve: Annotated[bool, Field(description="Pause to approve the plan."), EphemeralValue]
    web: Annotated[bool, Field(description="Search the web too."), EphemeralValue]
    settings: Annotated[Data, Field(description="Settings for this run."), EphemeralValue]


class Question(Options):
    """What a user fills in."""

    query: Annotated[str, Field(description="The question.")]


class Answer(TypedDict, total=False):
    answer: str
    payload: Data


class RunHeader(TypedDict):
    """All that a node needs to find its run again in a new process."""

    format: int
    id: str
    thread_id: str
    query: str
    version: int
    uses_model: bool
    tool_settings: list[str]  # those that were given, and cannot be stored
    settings: Data  # those of the process that began the run, without secrets
    overrides: Data  # those given for this run alone
    routed: Data  # those that a router's steps set
    scope: list[str] | None  # the files and folders that the question is limited to
    urls: list[str]
    web: bool


class Lane(TypedDict):
    """One line of router steps. Parallel steps have a lane each."""

    agenda: list[str]  # the steps still to come
    writes: Data
    choices: list[str]
    shapes: NotRequired[dict[str, str]]  # what the choices taken and their steps were made of
    ended: NotRequired[bool]
    stop: NotRequired[str]


def _merge_lanes(old: dict[str, Lane], new: dict[str, Lane] | None) -> dict[str, Lane]:
    return {} if new is None else old | new


class PlanExecuteState(Options, Answer, total=False):
    query: str
    run: RunHeader
    request: Data  # the question's options: a `Request`
    reopened: bool
    can_pause: bool
    status: str
    pending: list[Data]

    lanes: Annotated[dict[str, Lane], _merge_lanes]
    extras: Data  # what router steps returned beyond the fields known here
    wanted_route: str
    returned: Data  # `lanes` and `extras` as the built-in route left them: a new version goes on from there

    route: str
    asked: str  # the question, made to stand alone
    follows: str | None  # the run that this one follows up
    revision: Data | None
    language: str
    length: Literal["short_answer", "long_document"]
    preferences: list[str]
    embedded: bool
    writes_report: bool
    cache_key: str | None
    cached: bool

    clarification: Data
    answers: list[list[str]]
    assumed: list[str]
    refined_query: str

    task_plan: Data
    plan_is_given: bool
    plan_faults: list[str]
    plan_attempts: int
    decisions: dict[str, Data]  # on tool calls, by id

    round: int  # counts fan-outs, of tasks and of sections
    batch: list[str]  # the tasks or sections of this round
    reflections: int
    goal: Data

    report_outline: Data
    gaps: list[str]
    repairs: int
    notes: list[str]
    out_of_budget: str | None
    refreshing: bool


class Assignment(TypedDict):
    """What one branch of a fan-out is sent: a task's or a section's id."""

    run: RunHeader
    round: int
    item: str


def blank_state() -> PlanExecuteState:
    """Every field of a run at its start: nothing is left over from the thread's last question."""
    return {
        **blank_route(),
        "answer": "",
        "payload": {},
        "reopened": False,
        "writes_report": True,
        "extras": {},
        "wanted_route": "auto",
        "route": "",
        "asked": "",
        "language": "en",
        "length": "short_answer",
        "preferences": [],
        "embedded": False,
        "answers": [],
        "decisions": {},
        "round": 0,
    }


def blank_route() -> PlanExecuteState:
    """The fields of one pass through a built-in route. A router may take several."""
    return {
        "status": "running",
        "pending": [],
        "follows": None,
        "revision": None,
        "cache_key": None,
        "cached": False,
        "clarification": {},
        "assumed": [],
        "refined_query": "",
        "task_plan": {},
        "plan_is_given": False,
        "plan_faults": [],
        "plan_attempts": 0,
        "batch": [],
        "reflections": 0,
        "goal": {},
        "report_outline": {},
        "gaps": [],
        "repairs": 0,
        "notes": [],
        "out_of_budget": None,
        "refreshing": False,
        "returned": {},
    }
