"""What passes between the gateway and a provider."""

import json
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol, TypedDict

from .failures import Failure
from .tokens import count_tokens

if TYPE_CHECKING:
    from langchain_core.runnables import RunnableConfig

Message = dict[str, Any]  # in the form of OpenAI's chat completions, with any fields that a provider adds


class ReplyFormat(TypedDict):
    name: str
    schema: dict[str, Any]
    strict: bool


class RawToolCall(TypedDict):
    id: str | None
    name: str
    arguments: str  # JSON text, as the model wrote it


def compact(data: Any) -> str:
    return json.dumps(data, ensure_ascii=False, separators=(",", ":"))


def size_of(messages: list[Message]) -> int:
    return sum(
        4 + count_tokens(str(m.get("content") or "")) + count_tokens(compact(m.get("tool_calls", ""))) - 1
        for m in messages
    )


@dataclass
class ChatRequest:
    messages: list[Message]
    max_tokens: int
    schema: ReplyFormat | None = None
    tools: list[dict[str, Any]] = field(default_factory=list)
    refused: frozenset[str] = frozenset()  # the features to do without
    responses_api: bool | None = None  # None leaves the choice to the integration

    @property
    def tokens(self) -> int:
        attached = [self.schema["schema"]] if self.schema else self.tools
        return size_of(self.messages) + sum(count_tokens(compact(each)) for each in attached)


@dataclass
class Reply:
    content: str = ""
    tool_calls: list[RawToolCall] = field(default_factory=list)
    reasoning: str = ""
    refusal: str = ""
    cut_off: bool = False
    input_tokens: int | None = None  # None when the provider does not say
    output_tokens: int | None = None  # thinking included
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    reasoning_tokens: int = 0
    cost: float | None = None
    native: dict[str, Any] | None = None  # what the provider wants back, untouched, with a tool's result
    failure: Failure | None = None


@dataclass
class Capabilities:
    """What a model has shown about itself. It is learned from replies, and kept for the process."""

    refused: set[str] = field(default_factory=set)
    context_tokens: int | None = None
    thinking_tokens: int | None = None  # the room that it needs to think; None until a reply shows it
    output_tokens: int | None = None  # the longest reply that it allows
    ignores_schema: bool = False
    responses_api: bool | None = None


class Provider(Protocol):
    name: str  # as the user gave it
    place: str  # where it runs, for messages
    capabilities: Capabilities
    secrets: list[str]
    key_hint: str  # how to give it a key
    vendor: str | None  # whose price list applies
    model: str  # its name in that list
    context_tokens: int | None
    thinks: bool | None  # by its profile or its settings; None if they do not say

    def features(self, request: ChatRequest) -> list[str]:
        """The optional features that sending this request would use."""

    async def send(self, request: ChatRequest, config: "RunnableConfig") -> Reply:
        """Make one attempt. A failure is returned, because an exception could carry the key with it."""

    async def close(self) -> None: ...
