"""The bodies of requests and replies. A request can set only what is listed here."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from ...errors import UsageError
from ...language.typed_text import MAX_QUESTION_CHARS
from ...nodes.request import MAX_SECTIONS, MAX_TASKS
from ...plans import Task
from ...schemas import Json
from ...settings import LibraryName, Settings

MAX_DRAFT_CHARS = 100_000
SessionId = Annotated[str, Field(pattern=r"^\w[\w.:@-]{0,199}$")]
Effort = Literal["quick", "standard", "thorough"]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Caps(_Strict):
    """A request may lower the server's own caps, and never raise them."""

    max_cost: float | None = Field(default=None, ge=0, description="In USD.")
    max_run_tokens: int | None = Field(default=None, gt=0)
    timeout: float | None = Field(default=None, gt=0, description="In seconds.")

    def options(self, server: Settings, *apart_from: str) -> Json:
        for name in Caps.model_fields:
            asked, allowed = getattr(self, name), getattr(server, name)
            if asked is not None and allowed is not None and asked > allowed:
                raise UsageError(f"This server allows a `{name}` of {allowed:g} at most.")
        return self.model_dump(mode="json", exclude_none=True, exclude=set(apart_from))


class Question(Caps):
    message: str = Field(min_length=1, max_length=MAX_QUESTION_CHARS)
    session_id: SessionId | None = Field(default=None, description="Left out, a new session begins.")
    library: LibraryName | None = None
    report_type: Literal["auto", "short_answer", "long_document"] | None = None
    assumptions: list[str] | None = Field(default=None, max_length=50)
    plan: list[Task] | None = Field(default=None, min_length=1, max_length=MAX_TASKS)
    outline: list[str] | None = Field(default=None, min_length=1, max_length=MAX_SECTIONS)
    approve: bool | None = Field(default=None, description="Pause for the plan's approval.")
    web: bool | None = None
    language: str | None = Field(default=None, max_length=40)
    words: int | None = None
    effort: Effort | None = None
    cache: bool | None = None
    stop_on_clarification: bool | None = None
    planner_max_tasks: int | None = None
    worker_execution_mode: Literal["parallel", "sequential", "adaptive"] | None = None
    reflection_allow_retry: bool | None = None
    reflection_max_retries: int | None = None


class Resumption(Caps):
    answer: str | Json | None = Field(
        default=None,
        description='Text for a clarification, {"action": "accept" | "edit" | "reject", "plan": ...} for a '
        "plan or a tool call, or a map of those by pending id. None after a stop, a fault or a cap.",
    )
    effort: Effort | None = Field(default=None, description="For the rest of the run.")


class Refresh(Caps):
    run_id: str | None = Field(default=None, description="Left out, the session's latest report.")


class Draft(_Strict):
    text: str = Field(min_length=1, max_length=MAX_DRAFT_CHARS, description="Markdown or plain text.")
    library: LibraryName | None = None
    apart_from: str | None = Field(default=None, description="A document that may not support it.")


class NamedLibrary(_Strict):
    name: LibraryName


class RefusedFile(_Strict):
    name: str
    size: int = Field(ge=0, le=2**63, description="In bytes.")


class Login(_Strict):
    token: str


class ResultBody(BaseModel):
    answer: str = Field(description="Markdown.")
    payload: dict[str, Any] = Field(description="The trace. Its `thread_id` is the session's id.")


class Status(BaseModel):
    session_id: str
    state: Literal["queued", "running", "idle"]
    action: Literal["ask", "resume", "refresh"] | None = None
    run_id: str | None = Field(default=None, description="The run that a refresh named.")
    query: str | None = Field(default=None, description="A question that has not begun yet.")
    error: str | None = Field(default=None, description="Why the last request could not begin.")


class ErrorBody(BaseModel):
    detail: str
