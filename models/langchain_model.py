"""Any LangChain chat model as a provider."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from langchain_core import exceptions
from langchain_core.callbacks import BaseCallbackHandler, BaseCallbackManager
from langchain_core.messages import AIMessage, BaseMessage, convert_to_messages
from langchain_core.runnables import RunnableConfig
from pydantic import SecretStr

from .exchange import Capabilities, ChatRequest, Message, RawToolCall, Reply
from .failures import Failure, FailureKind, classify
from .redaction import without_keys

_LENGTH_FIELDS = ("max_tokens", "max_output_tokens", "num_predict", "max_new_tokens")
_FINISH_FIELDS = ("normalized_finish_reason", "finish_reason", "stop_reason", "stopReason", "done_reason")
_OPTIONAL_FIELDS = ("temperature", "reasoning_effort")
_CACHE_WRITES = ("cache_creation", "ephemeral_5m_input_tokens", "ephemeral_1h_input_tokens")
# For errors that carry no HTTP status.
_KINDS: dict[type[Exception], FailureKind] = {
    exceptions.ModelAuthenticationError: "key",
    exceptions.ModelPermissionDeniedError: "key",
    exceptions.ModelNotFoundError: "not_found",
    exceptions.ModelRateLimitError: "rate_limit",
    exceptions.ModelTimeoutError: "timeout",
    exceptions.IncompleteStreamError: "dropped",
    exceptions.ModelConnectionError: "unavailable",
    exceptions.ModelAPIError: "unavailable",
}


@dataclass
class LangChainModel:
    name: str
    model: str
    vendor: str | None
    chat: Any = field(repr=False)
    capabilities: Capabilities
    key_hint: str = "check the key that the model was given"

    def __post_init__(self) -> None:
        self.place = type(self.chat).__name__
        values = getattr(self.chat, "__dict__", {})
        self.secrets = [v.get_secret_value() for v in values.values() if isinstance(v, SecretStr)]
        self.context_tokens: int | None = (values.get("profile") or {}).get("max_input_tokens")
        self.thinks = is_set_to_think(self.chat)
        self._fields = getattr(type(self.chat), "model_fields", {})

    def features(self, request: ChatRequest) -> list[str]:
        used = [name for name in _OPTIONAL_FIELDS if getattr(self.chat, name, None) is not None]
        used += ["tool_choice"] if request.schema else []
        return [name for name in used if name not in request.refused]

    async def send(self, request: ChatRequest, config: RunnableConfig) -> Reply:
        changes: dict[str, Any] = dict.fromkeys(_LENGTH_FIELDS, request.max_tokens)
        changes |= dict.fromkeys(request.refused.intersection(_OPTIONAL_FIELDS))
        if request.responses_api is not None:
            changes["use_responses_api"] = request.responses_api
        changes = {name: value for name, value in changes.items() if name in self._fields}
        chat = self.chat.model_copy(update=changes) if changes else self.chat
        try:
            if request.schema and "tool_choice" in self.features(request):
                form = {"name": request.schema["name"], "description": "The reply."}
                chat = chat.bind_tools(
                    [form | {"parameters": request.schema["schema"]}], tool_choice=form["name"]
                )
            elif request.tools:
                chat = chat.bind_tools(request.tools)
        except (NotImplementedError, AttributeError, TypeError, ValueError) as error:
            return Reply(failure=Failure("rejected", f"it cannot call tools ({error!r})", sent=False))
        try:
            messages = [to_langchain(each) for each in request.messages]
            answer = await chat.ainvoke(messages, _KeyRemover(self.secrets).first_in(config))
        except Exception as error:  # each integration raises its own SDK's classes
            failure = failure_of(error)
            if failure.asks_for_responses_api and "use_responses_api" in self._fields:
                failure.responses_api = True
            return Reply(failure=failure)
        return reply_of(
            answer if isinstance(answer, AIMessage) else AIMessage(getattr(answer, "content", answer))
        )

    async def close(self) -> None:
        """The model's clients belong to LangChain."""


class _KeyRemover(BaseCallbackHandler):
    """A provider may quote the key in an error. This takes it out before any other handler sees that."""

    run_inline = True

    def __init__(self, secrets: Sequence[str]) -> None:
        self._secrets = secrets

    def first_in(self, config: RunnableConfig) -> RunnableConfig:
        callbacks = config.get("callbacks") or []
        if isinstance(callbacks, BaseCallbackManager):
            callbacks = callbacks.copy()
            callbacks.handlers.insert(0, self)
        else:
            callbacks = [self, *callbacks]
        return {**config, "callbacks": callbacks}

    def on_llm_error(self, error: BaseException, **details: Any) -> None:
        seen: list[BaseException] = []
        cause: BaseException | None = error
        while cause and cause not in seen:
            seen.append(cause)
            cause.args = tuple(self._clean(list(cause.args)))
            vars(cause).update(self._clean(vars(cause)))
            cause = cause.__cause__ or cause.__context__
        for generations in getattr(details.get("response"), "generations", []):
            for generation in generations:  # LangChain copies the response's body and headers here
                generation.message.response_metadata = self._clean(generation.message.response_metadata)

    def _clean(self, value: Any) -> Any:
        if type(value) is dict:
            return {name: self._clean(each) for name, each in value.items()}
        if type(value) is list:
            return [self._clean(each) for each in value]
        return without_keys(value, self._secrets) if type(value) is str else value


def is_set_to_think(chat: Any) -> bool | None:
    if effort := getattr(chat, "reasoning_effort", None):
        return bool(effort != "none")
    thinks: bool | None = (getattr(chat, "profile", None) or {}).get("reasoning_output")
    return thinks


def to_langchain(message: Message) -> BaseMessage:
    if "langchain" in message:
        return AIMessage(**message["langchain"])
    return convert_to_messages([message])[0]


def reply_of(answer: AIMessage) -> Reply:
    finish = {str(answer.response_metadata.get(name)).lower() for name in _FINISH_FIELDS}
    calls = [
        RawToolCall(id=c["id"], name=c["name"], arguments=json.dumps(c["args"])) for c in answer.tool_calls
    ]
    calls += [
        RawToolCall(id=c["id"], name=c["name"] or "", arguments=c["args"] or "")
        for c in answer.invalid_tool_calls
    ]
    blocks = [block for block in answer.content if isinstance(block, dict)]
    refusals = [answer.additional_kwargs.get("refusal"), *(block.get("refusal") for block in blocks)]
    filtered = "a content filter" if finish & {"refusal", "content_filter", "safety"} else ""
    reply = Reply(
        content=str(answer.text),
        tool_calls=calls,
        reasoning=str(answer.additional_kwargs.get("reasoning_content") or ""),
        refusal=next(filter(None, refusals), filtered),
        cut_off=bool(finish & {"length", "max_tokens"}),
    )
    if answer.tool_calls and not answer.invalid_tool_calls and all(call["id"] for call in calls):
        # Signed thinking must go back exactly as it came.
        kept = answer.model_dump_json(include={"content", "additional_kwargs", "tool_calls"}, fallback=str)
        reply.native = {"langchain": json.loads(kept)}
    if usage := answer.usage_metadata:
        read, written = usage.get("input_token_details", {}), usage.get("output_token_details", {})
        # Gemini counts its thinking in the total only.
        hidden = max(0, usage["total_tokens"] - usage["input_tokens"] - usage["output_tokens"])
        reply.input_tokens = usage["input_tokens"] or None
        reply.output_tokens = usage["output_tokens"] + hidden or None
        reply.reasoning_tokens = max(hidden, _count(written, "reasoning"))
        reply.cache_read_tokens = _count(read, "cache_read")
        reply.cache_write_tokens = _count(read, *_CACHE_WRITES)
    return reply


def _count(details: Mapping[str, Any], *names: str) -> int:
    """A name may have a service tier before it, as in `priority_cache_read`."""
    return sum(tokens or 0 for name, tokens in details.items() if name.endswith(names))


def failure_of(error: Exception) -> Failure:
    said = f"{type(error).__name__}: {error}"
    status = next(filter(None, map(_status, _causes(error))), None)
    # ChatOpenAI raises an error that came inside a 200 as ValueError(body).
    body = getattr(error, "body", None) or next((each for each in error.args if isinstance(each, dict)), None)
    headers = getattr(getattr(error, "response", None), "headers", None) or {}
    failure = classify(status, body or said, headers)
    if isinstance(error, exceptions.ContextOverflowError):
        failure.kind = "too_long"
    elif status is None and body is None and failure.kind == "unavailable":
        failure.kind = _kind_by_class(error)
    return failure


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    """An integration may wrap its SDK's error in one of its own."""
    while error:
        yield error
        error = error.__cause__


def _status(error: BaseException) -> int | None:
    places = (error, getattr(error, "response", None))
    found = (*(getattr(each, "status_code", None) for each in places), getattr(error, "code", None))
    return next((each for each in found if isinstance(each, int)), None)


def _kind_by_class(error: Exception) -> FailureKind:
    if kind := next((kind for standard, kind in _KINDS.items() if isinstance(error, standard)), None):
        return kind
    # Not every integration raises LangChain's standard classes.
    family = " ".join(each.__name__ for each in type(error).__mro__)
    if "Timeout" in family:
        return "timeout"
    passing = any(word in family for word in ("Connect", "Transport", "RateLimit", "Unavailable"))
    return "unavailable" if passing else "rejected"
