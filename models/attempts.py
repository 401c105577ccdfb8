"""One question to a model: what to send next, given how the last attempt went. No input or output here."""

import random
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from ..errors import ModelError
from ..settings import Settings
from .exchange import Message, Provider, Reply, Request, compact, size_of
from .faults import Fault
from .fitting import Conversation, Prompt
from .replies import UnusableError, thinks

T = TypeVar("T")

MOST_UNUSABLE = 3  # replies to one question
MOST_SHRINKS = 5
LONGEST_WAIT = 120.0
THINKING_ROOM = 2048
CONTEXT_FILL = 0.9  # our token counts are estimates


class StopError(ModelError):
    """No other call to this provider would fare better."""


@dataclass
class Question(Generic[T]):
    prompt: Prompt | Conversation
    read: Callable[[Reply], T]
    max_tokens: int
    schema: dict[str, Any] | None = None
    tools: list[dict[str, Any]] = field(default_factory=list)


class Attempts(Generic[T]):
    def __init__(self, question: Question[T], provider: Provider, settings: Settings) -> None:
        self._question, self._provider, self._settings = question, provider, settings
        self._habits = provider.habits
        self._who = f"The model '{provider.name}' ({provider.place})"
        self._room = question.max_tokens
        self._ceiling: int | None = None  # for the prompt, once the provider has found one too long
        self._complaint = ""
        self._failures = self._unusable = self._shrinks = 0
        self.shortened = False

    def request(self) -> Request:
        question, habits = self._question, self._habits
        room = self._room + habits.thinking_tokens
        room = min(room, habits.output_tokens or room)
        request = Request([], room, question.schema, question.tools, frozenset(habits.refused))
        note = self._note(request)
        extra = request.tokens + size_of([{"content": note}])
        whole = question.prompt.fit(None)
        limits = [self._ceiling] if self._ceiling else []
        if window := self._window():
            # In a small context the reply gives way too, down to half of it.
            spare = int(window * CONTEXT_FILL) - size_of(whole) - extra
            request.max_tokens = min(room, max(window // 2, spare))
            limits.append(int(window * CONTEXT_FILL) - request.max_tokens)
        messages = question.prompt.fit(min(limits) - extra) if limits else whole
        self.shortened = messages != whole
        request.messages = _with_note(messages, note)
        if "system" in request.refused and messages[0]["role"] == "system":
            system, first, *rest = request.messages
            request.messages = [first | {"content": f"{system['content']}\n\n{first['content']}"}, *rest]
        return request

    def _window(self) -> int | None:
        learned, given = self._habits.context_tokens, self._settings.context_tokens
        if given:
            return min(given, learned or given) if self._shrinks else given
        return learned or self._provider.context_tokens

    def _note(self, request: Request) -> str:
        notes = [f"Your last reply could not be used: {self._complaint}."] if self._complaint else []
        enforced = {"json_schema", "tool_choice"} & set(self._provider.features(request))
        if request.schema and (not enforced or self._habits.ignores_schema or self._complaint):
            notes.append(
                f"Reply with one JSON object only, of this schema: {compact(request.schema['schema'])}"
            )
        return "\n".join(notes)

    def read(self, reply: Reply) -> T:
        if reply.refusal:
            raise UnusableError(f"it was a refusal ({reply.refusal})")
        if reply.cut_off:
            raise UnusableError("it was cut off at the length limit, so be briefer")
        return self._question.read(reply)

    def after_unusable(self, request: Request, reply: Reply, reason: str) -> None:
        self._unusable += 1
        self._complaint = reason
        if reply.cut_off and thinks(reply):
            grown = max(THINKING_ROOM, 3 * (request.max_tokens - self._room))
            self._habits.thinking_tokens = max(self._habits.thinking_tokens, min(grown, 16 * THINKING_ROOM))
        elif reply.cut_off:
            self._room *= 2
        elif request.schema and reply.content.strip() and not reply.refusal:
            self._habits.ignores_schema = True
        if self._unusable == MOST_UNUSABLE:
            last = reason.removesuffix(", so be briefer")
            raise ModelError(f"{self._who} gave no usable reply in {MOST_UNUSABLE} tries. The last: {last}.")

    def after_fault(self, request: Request, fault: Fault) -> float:
        """Adapt to a fault and return the seconds to wait, or raise."""
        said = f"HTTP {fault.status}: {fault.message}" if fault.status not in (None, 200) else fault.message
        if (most := fault.output_limit()) and most < request.max_tokens:
            self._habits.output_tokens = most
            return 0
        used = [*self._provider.features(request), *({"system"} - request.refused)]
        if feature := fault.refused_feature(used):
            self._habits.refused.add(feature)
            return 0
        match fault.kind:
            case "key":
                raise StopError(
                    f"{self._who} refused access ({said}): {self._provider.key_hint}, then resume."
                )
            case "quota":
                raise StopError(f"{self._who} is out of credit or quota ({said}). Add some, then resume.")
            case "not_found":
                raise StopError(f"{self._who} was not found ({said}). Check `model` and `base_url`.")
            case "rejected":
                raise ModelError(f"{self._who} rejected the request ({said}).")
            case "too_long":
                self._shrink(request, fault, said)
                return 0
        self._failures += 1
        if self._failures >= self._settings.model_max_attempts:
            tries = "once" if self._failures == 1 else f"{self._failures} times"
            raise ModelError(f"{self._who} failed {tries} ({said}).")
        if fault.wait is None:
            backoff = self._settings.retry_wait * 2.0 ** (self._failures - 1)
            return min(backoff * random.uniform(1, 1.25), LONGEST_WAIT / 2)
        if fault.wait > LONGEST_WAIT:
            raise StopError(f"{self._who} asks for a wait of {fault.wait:.0f} s ({said}). Resume after that.")
        return fault.wait

    def _shrink(self, request: Request, fault: Fault, said: str) -> None:
        self._shrinks += 1
        if fault.limit:
            # If by our count the request was within the limit, this model's tokens are smaller than ours.
            size = (
                fault.limit
                if _bulk(request) > fault.limit
                else max(fault.limit // 2, int(_bulk(request) * 0.75))
            )
            self._habits.context_tokens = min(size, self._habits.context_tokens or size)
        if _bulk(self.request()) > 0.9 * _bulk(request):
            self._ceiling = int(request.tokens * 0.6)
        if self._shrinks > MOST_SHRINKS or _bulk(self.request()) >= _bulk(request):
            raise ModelError(
                f"{self._who} has too small a context, even with the evidence shortened ({said}). "
                "Give it a larger one, or use another model."
            )


def _bulk(request: Request) -> int:
    return request.tokens + request.max_tokens


def _with_note(messages: list[Message], note: str) -> list[Message]:
    if not note:
        return messages
    if messages[-1]["role"] == "user":  # some chat templates refuse two user turns in a row
        return [*messages[:-1], messages[-1] | {"content": f"{messages[-1]['content']}\n\n{note}"}]
    return [*messages, {"role": "user", "content": note}]
