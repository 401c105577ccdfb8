"""OpenAI, Azure and the many servers like them, through langchain-openai."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import httpx2
from langchain_core.messages import AIMessage
from langchain_core.runnables import RunnableConfig
from langchain_openai import AzureChatOpenAI, ChatOpenAI

from ..settings import Settings
from .endpoints import AZURE_DEPLOYMENT, service_at
from .exchange import Capabilities, ChatRequest, Message, Reply
from .failures import Failure, classify
from .langchain_model import failure_of, is_set_to_think, reply_of, to_langchain
from .network import connection_problem, tls_context
from .openai_transport import KeyHoldingClient, recording

OLLAMA_CONTEXT = 4096  # its default on most machines; past it, it cuts the prompt and says nothing
_MESSAGE_FIELDS = {"role", "content", "tool_calls", "tool_call_id", "refusal", "annotations", "audio", "name"}
_TOOL_CALL_FIELDS = {"id", "type", "function", "index"}
_FAILED_FINISHES = ("error", "insufficient_system_resource")


@dataclass
class OpenAIModel:
    name: str
    model: str
    vendor: str | None
    url: httpx2.URL = field(repr=False)
    headers: dict[str, str] = field(repr=False)  # the key's
    secrets: list[str] = field(repr=False)
    key_hint: str
    capabilities: Capabilities
    settings: Settings = field(repr=False)
    options: Mapping[str, Any]

    def __post_init__(self) -> None:
        self.place = self.url.netloc.decode()
        self._client = KeyHoldingClient(self.url, self.headers, self.secrets)
        self._chat = self._integration()
        profile = self._chat.profile or {}
        on_ollama = self.vendor == "ollama" or self.url.port == 11434
        self.context_tokens = OLLAMA_CONTEXT if on_ollama else profile.get("max_input_tokens")
        self.thinks = is_set_to_think(self._chat)
        # Other servers may ignore OpenAI's newer name for the output limit, and then have no limit.
        self._length_fields = ["max_completion_tokens", "max_tokens"]
        if not profile and service_at(self.url) not in ("openai", "azure_openai"):
            self._length_fields.reverse()

    def _integration(self) -> ChatOpenAI | AzureChatOpenAI:
        root = self.url.copy_with(userinfo=b"", query=None)
        kind: type[ChatOpenAI | AzureChatOpenAI] = ChatOpenAI
        address: dict[str, Any] = {"base_url": str(root)}
        version = self.url.params.get("api-version")
        if version and (azure := AZURE_DEPLOYMENT.fullmatch(str(root))):
            kind = AzureChatOpenAI
            address = {"azure_endpoint": azure["root"], "azure_deployment": azure["deployment"]}
            address |= {"api_version": version, "base_url": None}
        # An option that the integration does not know is a field of the request.
        known = {name for key, info in kind.model_fields.items() for name in (key, info.alias)}
        body = {name: value for name, value in self.options.items() if name not in known}
        body |= self.options.get("model_kwargs", {}) | self.options.get("extra_body", {})
        arguments = {
            "temperature": self.settings.temperature,
            "reasoning_effort": self.settings.reasoning_effort,
            **{name: value for name, value in self.options.items() if name in known},
            **address,
            "model": self.model,
            "model_kwargs": {},
            "extra_body": body,
            "api_key": "held by the client",
            "http_async_client": self._client,
            # Never used, but its default would load the certificates again and need a valid proxy.
            "http_client": httpx2.Client(verify=tls_context(), trust_env=False),
            "openai_proxy": None,
            "max_retries": 0,
            # In a stream the integration loses refusals and thinking, and many servers send no usage.
            "disable_streaming": True,
        }
        return kind(**arguments)

    def features(self, request: ChatRequest) -> list[str]:
        choices = [
            ["temperature"] if self._chat.temperature is not None else [],
            ["reasoning_effort"] if self._chat.reasoning_effort is not None else [],
            self._length_fields,
            ["json_schema", "json_object"] if request.schema else [],
        ]
        allowed = ([name for name in names if name not in request.refused] for names in choices)
        return [names[0] for names in allowed if names]

    async def send(self, request: ChatRequest, config: RunnableConfig) -> Reply:
        # Half a surrogate pair cannot be sent.
        messages = json.loads(json.dumps(request.messages, ensure_ascii=False).encode(errors="replace"))
        chat, arguments = self._prepared(request, messages)
        with recording() as responses:
            try:
                answer = await chat.ainvoke([to_langchain(each) for each in messages], config, **arguments)
            except Exception as error:  # the SDK's own classes, and whatever a malformed reply causes
                if not responses:
                    return Reply(failure=_unanswered(error))
                return _read(None, responses[-1])
        # A LangChain cache answers with no request.
        return _read(answer, responses[-1]) if responses else reply_of(answer)

    def _prepared(
        self, request: ChatRequest, messages: list[Message]
    ) -> tuple[ChatOpenAI | AzureChatOpenAI, dict[str, Any]]:
        """The model with this request's settings, and the arguments of the call."""
        features = self.features(request)
        changes: dict[str, Any] = dict.fromkeys(request.refused & {"temperature", "reasoning_effort"})
        if request.responses_api is not None:
            changes["use_responses_api"] = request.responses_api
        on_responses = changes.get("use_responses_api", self._chat.use_responses_api)

        arguments: dict[str, Any] = {"tools": request.tools} if request.tools else {}
        body = dict(self._chat.extra_body or {})
        if "max_tokens" in features and not on_responses:
            body["max_tokens"] = request.max_tokens  # as an argument, it would be renamed
        elif {"max_tokens", "max_completion_tokens"} & set(features):
            arguments["max_completion_tokens"] = request.max_tokens
        # As an argument, it would make the SDK raise on a reply that is cut off.
        place = arguments if on_responses else body
        if "json_schema" in features:
            place["response_format"] = {"type": "json_schema", "json_schema": request.schema}
        elif "json_object" in features:
            place["response_format"] = {"type": "json_object"}
        # The Responses API stores what it is sent unless told not to, and then needs the reasoning back.
        # The integration may also choose it for a reasoning model's tools.
        may_choose = request.tools and (self._chat.profile or {}).get("reasoning_output")
        if self._chat.store is None and (on_responses or may_choose):
            arguments["store"] = False
        if on_responses and request.tools and self.thinks is not False and not self._chat.include:
            arguments["include"] = ["reasoning.encrypted_content"]
        if not on_responses and any(each.keys() - _MESSAGE_FIELDS - {"langchain"} for each in messages):
            body["messages"] = [_as_returned(each) for each in messages]
        return self._chat.model_copy(update=changes | {"extra_body": body or None}), arguments

    async def close(self) -> None:
        await self._client.aclose()


def _as_returned(message: Message) -> Message:
    """A message with the provider's own fields where it had put them."""
    restored = {key: value for key, value in message.items() if key not in ("tool_call_fields", "langchain")}
    if fields := message.get("tool_call_fields"):
        restored["tool_calls"] = [call | own for call, own in zip(message["tool_calls"], fields, strict=True)]
    return restored


def _unanswered(error: Exception) -> Failure:
    cause = error.__cause__
    while cause and not isinstance(cause, httpx2.HTTPError):
        cause = cause.__cause__
    if isinstance(cause, httpx2.ConnectError | httpx2.ProxyError):
        return Failure("unavailable", f"cannot connect: {connection_problem(cause)}")
    if cause:
        return Failure("dropped", f"the connection was lost: {connection_problem(cause)}")
    return failure_of(error)


def _read(answer: AIMessage | None, response: httpx2.Response) -> Reply:
    """The integration's message, if it made one, with what only the response itself says."""
    try:
        body = response.json()
    except ValueError:
        if response.is_success and response.text.lstrip()[:1] in ("", "{"):
            return Reply(failure=Failure("dropped", "the reply stopped before its end"))
        body = response.text
    on_responses = response.url.path.endswith("/responses")
    if response.is_redirect:
        body = f"it redirects to {response.headers.get('location')}; check `base_url`"
    if not response.is_success:
        failure = classify(response.status_code, body, response.headers)
        if on_responses and response.status_code in (404, 405, 501):
            failure.responses_api = False
        elif not on_responses and failure.asks_for_responses_api:
            failure.responses_api = True
        return Reply(failure=failure)
    try:
        if on_responses and answer:
            return reply_of(answer)
        return _completion(answer, body, response.headers)
    except (AttributeError, LookupError, TypeError, ValueError):
        return Reply(failure=Failure("not_found", f"the reply is not a chat completion: {response.text}"))


def _completion(answer: AIMessage | None, body: dict[str, Any], headers: httpx2.Headers) -> Reply:
    usage = body.get("usage") or {}
    choice = (body.get("choices") or [{}])[0]
    finish = choice.get("finish_reason")
    reply = reply_of(answer) if answer else Reply("", input_tokens=usage.get("prompt_tokens"))
    reply.cost = usage["cost"] if isinstance(usage.get("cost"), int | float) else None
    # Anthropic's name for it, which some gateways and DashScope pass on.
    counts = usage | (usage.get("prompt_tokens_details") or {})
    reply.cache_write_tokens = reply.cache_write_tokens or int(counts.get("cache_creation_input_tokens") or 0)
    if error := body.get("error") or choice.get("error") or (body.get("object") == "error" and body):
        reply.failure = classify(200, error, headers)
    elif finish in _FAILED_FINISHES:
        reply.failure = Failure("unavailable", f"generation ended with '{finish}'")
    elif finish == "content_filter":  # for which AzureChatOpenAI raises
        reply.refusal = reply.refusal or "a content filter"
    elif answer is None and body["choices"]:
        raise ValueError("the integration could not read it")

    message = choice.get("message") or {}
    reply.reasoning = str(message.get("reasoning_content") or message.get("reasoning") or "")
    calls = message.get("tool_calls") or []
    reply.tool_calls = [
        {"id": call.get("id"), "name": call["function"]["name"], "arguments": call["function"]["arguments"]}
        for call in calls
    ]
    # DeepSeek's reasoning and Gemini's thought signatures must go back with the tools' results.
    reply.native = _own_fields(message, _MESSAGE_FIELDS) if calls else {}
    if any(fields := [_own_fields(call, _TOOL_CALL_FIELDS) for call in calls]):
        reply.native["tool_call_fields"] = fields
    return reply


def _own_fields(item: dict[str, Any], standard: set[str]) -> dict[str, Any]:
    return {name: value for name, value in item.items() if value and name not in standard}
