"""Any LangChain chat model as a provider."""

import json
from dataclasses import dataclass, field
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, convert_to_messages
from pydantic import SecretStr

from .exchange import Habits, Message, Reply, Request
from .faults import Fault, classify

_LENGTH_FIELDS = ("max_tokens", "max_output_tokens", "num_predict", "max_new_tokens")
_FINISH_FIELDS = ("finish_reason", "stop_reason", "stopReason", "done_reason")


@dataclass
class LangChainModel:
    name: str
    model: str
    vendor: str | None
    chat: Any = field(repr=False)
    habits: Habits
    key_hint: str = "check the key that the model was given"

    def __post_init__(self) -> None:
        self.place = type(self.chat).__name__
        values = getattr(self.chat, "__dict__", {})
        self.secrets = [v.get_secret_value() for v in values.values() if isinstance(v, SecretStr)]
        self.context_tokens: int | None = (values.get("profile") or {}).get("max_input_tokens")
        self._fields = getattr(type(self.chat), "model_fields", {})

    def features(self, request: Request) -> list[str]:
        used = {
            "temperature": "temperature" in self._fields and self.chat.temperature is not None,
            "tool_choice": request.schema is not None,
        }
        return [name for name, wanted in used.items() if wanted and name not in request.refused]

    async def send(self, request: Request) -> Reply:
        changes: dict[str, Any] = {n: request.max_tokens for n in _LENGTH_FIELDS if n in self._fields}
        if "temperature" in request.refused:
            changes["temperature"] = None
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
            return Reply(fault=Fault("rejected", f"it cannot call tools ({error!r})", sent=False))
        try:
            answer = await chat.ainvoke([_message(each) for each in request.messages])
        except Exception as error:  # each integration raises its own SDK's classes
            return Reply(fault=_fault(error))
        return _reply(
            answer if isinstance(answer, AIMessage) else AIMessage(getattr(answer, "content", answer))
        )

    async def close(self) -> None:
        """The model's clients belong to LangChain."""


def _message(message: Message) -> BaseMessage:
    if "langchain" in message:
        return AIMessage(**message["langchain"])
    return convert_to_messages([message])[0]


def _reply(answer: AIMessage) -> Reply:
    usage: Any = answer.usage_metadata or {}
    finish = {str(answer.response_metadata.get(name)).lower() for name in _FINISH_FIELDS}
    calls = [
        {"id": c["id"], "name": c["name"], "arguments": json.dumps(c["args"])} for c in answer.tool_calls
    ]
    calls += [
        {"id": c["id"], "name": c["name"], "arguments": c["args"] or ""} for c in answer.invalid_tool_calls
    ]
    filtered = "a content filter" if finish & {"refusal", "content_filter", "safety"} else ""
    # Signed thinking blocks must go back exactly as they came.
    kept = json.loads(
        answer.model_dump_json(include={"content", "additional_kwargs", "tool_calls"}, fallback=str)
    )
    return Reply(
        content=str(answer.text),
        tool_calls=calls,
        refusal=answer.additional_kwargs.get("refusal") or filtered,
        cut_off=bool(finish & {"length", "max_tokens"}),
        input_tokens=usage.get("input_tokens") or None,
        output_tokens=usage.get("output_tokens") or None,
        cached_tokens=usage.get("input_token_details", {}).get("cache_read") or 0,
        reasoning_tokens=usage.get("output_token_details", {}).get("reasoning") or 0,
        native={"langchain": kept} if answer.tool_calls and all(c["id"] for c in calls) else None,
    )


def _fault(error: Exception) -> Fault:
    response = getattr(error, "response", None)
    statuses = (
        getattr(error, "status_code", None),
        getattr(response, "status_code", None),
        getattr(error, "code", None),
    )
    status = next((each for each in statuses if isinstance(each, int)), None)
    # ChatOpenAI raises an error that came inside a 200 as ValueError(body).
    body = getattr(error, "body", None) or next((each for each in error.args if isinstance(each, dict)), None)
    said = f"{type(error).__name__}: {error}"
    fault = classify(status, body or said, getattr(response, "headers", None) or {})
    if status is None and body is None and fault.kind == "unavailable":
        family = " ".join(each.__name__ for each in type(error).__mro__)
        if "Timeout" in family:
            return Fault("timeout", said)
        if not any(word in family for word in ("Connect", "Transport", "RateLimit", "Unavailable")):
            return Fault("rejected", said)
    return fault
