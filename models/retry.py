"""One call to a model: what to send next, given how the last attempt went. No input or output here."""

import random
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from ..errors import ContextError, ModelError
from ..settings import Settings
from .exchange import ChatRequest, Message, Provider, Reply, ReplyFormat, compact, size_of
from .failures import Failure
from .fitting import Conversation, Prompt
from .replies import UnusableError, thinks
from .schemas import Constraints, constrained
from .tokens import count_tokens

T = TypeVar("T")

MOST_UNUSABLE = 3  # replies to one call
MOST_SHRINKS = 5
LONGEST_WAIT = 120.0
CONTEXT_FILL = 0.9  # our token counts are estimates
# Tokens added to the output limit, which providers also count hidden thinking against.
THINKING_ROOM = 4096
MOST_THINKING_ROOM = 32_768
UNKNOWN_MODEL_ROOM = 1024  # until a reply shows whether the model thinks

_CHECK_THE_SERVER = (
    "Check that its server is running, and that `base_url` and any proxy are right, then resume."
)
_NEXT_STEPS = {
    "timeout": "Check that its server is running, or raise `request_timeout` if it is slow, then resume.",
    "rate_limit": "Wait a little, or lower `worker_max_concurrency`, then resume.",
}


class StopError(ModelError):
    """No other call to this provider would fare better."""


class NoUsableReplyError(ModelError):
    """The model answers, but not with what was asked for."""


@dataclass
class ModelCall(Generic[T]):
    prompt: Prompt | Conversation
    read: Callable[[Reply], T]
    max_tokens: int  # for the visible reply
    schema: ReplyFormat | None = None
    tools: list[dict[str, Any]] = field(default_factory=list)
    constraints: Constraints = field(default_factory=dict)


class Retries(Generic[T]):
    def __init__(
        self, call: ModelCall[T], provider: Provider, settings: Settings, warn: Callable[[str], None]
    ) -> None:
        self._call, self._provider, self._settings, self._warn = call, provider, settings, warn
        self._capabilities = provider.capabilities
        self._who = f"The model '{provider.name}' ({provider.place})"
        self._schema = constrained(call.schema, call.constraints) if call.schema else None
        self._room = call.max_tokens
        self._ceiling: int | None = None  # for the prompt, once the provider has found one too long
        self._complaint = ""
        self._failures = self._unusable = self._shrinks = 0
        self._apis_tried: set[bool] = set()
        self.retry_notice = ""  # for the user, if the last failure used up a try
        self.left_out = 0  # blocks of evidence that the last request did not hold whole

    def request(self) -> ChatRequest:
        prompt, known = self._call.prompt, self._capabilities
        needed, optional = self._thinking_room()
        request = ChatRequest([], 0, self._schema, self._call.tools, frozenset(known.refused))
        request.responses_api = known.responses_api
        note = self._note(request)
        extra = request.tokens + size_of([{"content": note}])
        whole = prompt.fit(None)
        limits = [self._ceiling] if self._ceiling else []
        room = self._room + needed + optional
        if window := self._window():
            # In a small context the optional room goes first, and then the reply's, down to half of it.
            spare = int(window * CONTEXT_FILL) - size_of(whole) - extra
            room = min(room, max(min(self._room + needed, window // 2), spare))
        request.max_tokens = min(room, known.output_tokens or room)
        if window:
            limits.append(int(window * CONTEXT_FILL) - request.max_tokens)
        messages = prompt.fit(min(limits) - extra) if limits else whole
        self.left_out = prompt.missing_from(messages)
        request.messages = _with_note(messages, note)
        if "system" in request.refused and messages[0]["role"] == "system":
            system, first, *rest = request.messages
            request.messages = [first | {"content": f"{system['content']}\n\n{first['content']}"}, *rest]
        return request

    def _thinking_room(self) -> tuple[int, int]:
        """The tokens that the model is known to need, and those that it gets in case it thinks."""
        if learned := self._capabilities.thinking_tokens:
            return learned, 0
        if self._provider.thinks:
            return THINKING_ROOM, 0
        # Under a cap the whole output limit is reserved, so a guess could stop a run that would fit.
        capped = self._settings.max_cost is not None or self._settings.max_run_tokens is not None
        unknown = learned is None and self._provider.thinks is None
        return 0, UNKNOWN_MODEL_ROOM if unknown and not capped and not self._shrinks else 0

    def _window(self) -> int | None:
        learned, given = self._capabilities.context_tokens, self._settings.context_tokens
        if given:
            return min(given, learned or given) if self._shrinks else given
        return learned or self._provider.context_tokens

    def _note(self, request: ChatRequest) -> str:
        notes = [self._call.prompt.reminder] if self._call.prompt.reminder else []
        if self._complaint:
            notes.append(f"Your last reply could not be used: {self._complaint}.")
        enforced = {"json_schema", "tool_choice"} & set(self._provider.features(request))
        if request.schema and (not enforced or self._capabilities.ignores_schema or self._complaint):
            notes.append(
                f"Reply with one JSON object only, of this schema: {compact(request.schema['schema'])}"
            )
        return "\n".join(notes)

    def read(self, reply: Reply) -> T:
        if reply.refusal:
            raise UnusableError(f"it was a refusal ({reply.refusal})")
        if reply.cut_off:
            raise UnusableError("it was cut off at the length limit, so be briefer")
        room = max(THINKING_ROOM, 2 * reply.reasoning_tokens) if thinks(reply) else 0
        self._learn_thinking_room(room)
        return self._call.read(reply)

    def _learn_thinking_room(self, tokens: int) -> None:
        known = self._capabilities
        known.thinking_tokens = max(known.thinking_tokens or 0, min(tokens, MOST_THINKING_ROOM))

    def after_unusable(self, request: ChatRequest, reply: Reply, reason: str) -> None:
        if reply.cut_off and _spent_on_thinking(reply):
            self._learn_thinking_room(max(THINKING_ROOM, 3 * (request.max_tokens - self._room)))
            if self.request().max_tokens > request.max_tokens:
                return  # the limit was ours, so the model has used none of its tries
        elif reply.cut_off:
            self._learn_thinking_room(0)
            self._room *= 2
        elif request.schema and reply.content.strip() and not reply.refusal:
            self._capabilities.ignores_schema = True
        self._unusable += 1
        self._complaint = reason
        if self._unusable == MOST_UNUSABLE:
            last = reason.removesuffix(", so be briefer")
            raise NoUsableReplyError(
                f"{self._who} gave no usable reply in {MOST_UNUSABLE} tries. The last: {last}."
            )

    def after_failure(self, request: ChatRequest, failure: Failure) -> float:
        """Adapt to a failure and return the seconds to wait, or raise."""
        said, self.retry_notice = failure.message, ""
        if failure.status not in (None, 200):
            said = f"HTTP {failure.status}: {said}"
        if self._adapt(request, failure, said):
            return 0
        match failure.kind:
            case "key":
                raise StopError(
                    f"{self._who} refused access ({said}): {self._provider.key_hint}, then resume."
                )
            case "quota":
                raise StopError(f"{self._who} is out of credit or quota ({said}). Add some, then resume.")
            case "not_found":
                raise StopError(f"{self._who} was not found ({said}). Check `model` and `base_url`.")
            case "rejected":
                hint = (
                    " Other fields of the request are set in `model_options`."
                    if failure.names_a_field
                    else ""
                )
                raise ModelError(f"{self._who} rejected the request ({said}).{hint}")
            case "too_long":
                self._shrink(request, failure, said)
                return 0
        self._failures += 1
        if self._failures >= self._settings.model_max_attempts:
            tries = "once" if self._failures == 1 else f"{self._failures} times"
            advice = _NEXT_STEPS.get(failure.kind, _CHECK_THE_SERVER)
            raise ModelError(f"{self._who} failed {tries} ({said}). {advice}")
        self.retry_notice = (
            f"{self._who} failed ({said}). "
            f"Starting try {self._failures + 1} of {self._settings.model_max_attempts}"
        )
        if failure.wait is None:
            backoff = self._settings.retry_wait * 2.0 ** (self._failures - 1)
            return min(backoff * random.uniform(1, 1.25), LONGEST_WAIT / 2)
        if failure.wait > LONGEST_WAIT:
            raise StopError(
                f"{self._who} asks for a wait of {failure.wait:.0f} s ({said}). Resume after that."
            )
        return failure.wait

    def _adapt(self, request: ChatRequest, failure: Failure, said: str) -> bool:
        """Learn what the model does not support. True if another form of the request may work."""
        known = self._capabilities
        if failure.responses_api is not None and failure.responses_api not in self._apis_tried:
            self._apis_tried.add(failure.responses_api)
            known.responses_api = failure.responses_api
            return True
        if (most := failure.output_limit()) and most < request.max_tokens:
            known.output_tokens = most
            return True
        used = [*self._provider.features(request), *({"system"} - request.refused)]
        if feature := failure.refused_feature(used):
            known.refused.add(feature)
            if feature in ("temperature", "reasoning_effort"):  # the user chose these
                self._warn(f"{self._who} refused `{feature}` ({said}), so it is not sent.")
        return feature is not None

    def _shrink(self, request: ChatRequest, failure: Failure, said: str) -> None:
        self._shrinks += 1
        known = self._capabilities
        if failure.limit:
            # If by our count the request was within the limit, this model's tokens are smaller than ours.
            size = (
                failure.limit
                if _total_tokens(request) > failure.limit
                else max(failure.limit // 2, int(_total_tokens(request) * 0.75))
            )
            known.context_tokens = min(size, known.context_tokens or size)
        if _total_tokens(self.request()) > 0.9 * _total_tokens(request):
            self._ceiling = int(request.tokens * 0.6)
        if self._shrinks > MOST_SHRINKS or _total_tokens(self.request()) >= _total_tokens(request):
            raise ContextError(
                f"{self._who} has too small a context, even with the evidence shortened ({said}). "
                "Give it a larger one, or use another model."
            )


def _spent_on_thinking(reply: Reply) -> bool:
    """A provider may hide the thinking and its count, and then only the lack of a reply shows it."""
    visible = count_tokens(reply.content + "".join(call["arguments"] for call in reply.tool_calls))
    return thinks(reply) or not visible or (reply.output_tokens or 0) > 2 * visible + 20


def _total_tokens(request: ChatRequest) -> int:
    return request.tokens + request.max_tokens


def _with_note(messages: list[Message], note: str) -> list[Message]:
    if not note:
        return messages
    if messages[-1]["role"] == "user":  # some chat templates refuse two user turns in a row
        return [*messages[:-1], messages[-1] | {"content": f"{messages[-1]['content']}\n\n{note}"}]
    return [*messages, {"role": "user", "content": note}]
