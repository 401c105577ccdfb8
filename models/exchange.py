"""What passes between the gateway and a provider."""

import json
from dataclasses import dataclass, field
from typing import Any, Protocol

from .faults import Fault
from .tokens import count_tokens

Message = dict[str, Any]  # in the form of OpenAI's chat completions


def compact(data: Any) -> str:
    return json.dumps(data, ensure_ascii=False, separators=(",", ":"))


def size_of(messages: list[Message]) -> int:
    return sum(
        4 + count_tokens(str(m.get("content") or "")) + count_tokens(compact(m.get("tool_calls", ""))) - 1
        for m in messages
    )


@dataclass
class Request:
    messages: list[Message]
    max_tokens: int
    schema: dict[str, Any] | None = None  # name, schema, strict
    tools: list[dict[str, Any]] = field(default_factory=list)
    refused: frozenset[str] = frozenset()  # the features to do without

    @property
    def tokens(self) -> int:
        attached = [self.schema["schema"]] if self.schema else self.tools
        return size_of(self.messages) + sum(count_tokens(compact(each)) for each in attached)


@dataclass
class Reply:
    content: str = ""
    tool_calls: list[dict[str, Any]] = field(default_factory=list)  # id, name, arguments (JSON text)
    reasoning: str = ""
    refusal: str = ""
    cut_off: bool = False
    input_tokens: int | None = None  # None when the provider does not say
    output_tokens: int | None = None
    cached_tokens: int = 0
    reasoning_tokens: int = 0
    cost: float | None = None
    native: dict[str, Any] | None = None  # what the provider wants back, untouched, with a tool's result
    fault: Fault | None = None


@dataclass
class Habits:
    """What a model has shown about itself. It is learned from replies, and kept for the process."""

    refused: set[str] = field(default_factory=set)
    context_tokens: int | None = None
    thinking_tokens: int = 0  # room that it needs before it starts to answer
    output_tokens: int | None = None  # the longest reply that it allows
    ignores_schema: bool = False


class Provider(Protocol):
    name: str  # as the user gave it
    place: str  # where it runs, for messages
    habits: Habits
    secrets: list[str]
    key_hint: str  # how to give it a key
    vendor: str | None  # whose price list applies
    model: str  # its name in that list
    context_tokens: int | None

    def features(self, request: Request) -> list[str]:
        """The optional features that sending this request would use."""

    async def send(self, request: Request) -> Reply:
        """Make one attempt. A failure is returned, because an exception could carry the key with it."""

    async def close(self) -> None: ...
