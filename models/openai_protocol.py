"""Chat completions over HTTP, as OpenAI and the many servers like it speak them.

Speaking it directly keeps what an SDK drops: the usage of a failed reply, and an error inside a 200.
"""

import functools
import json
import ssl
from dataclasses import dataclass, field
from typing import Any

import httpx

from .exchange import Habits, Reply, Request, compact
from .faults import Fault, classify


@functools.cache
def tls_context() -> ssl.SSLContext:
    """Loading the certificates is slow and blocks, so it is done once, in a thread."""
    return httpx.create_ssl_context()


@dataclass
class OpenAIProtocol:
    name: str
    model: str
    vendor: str | None
    url: httpx.URL = field(repr=False)
    headers: dict[str, str] = field(repr=False)
    secrets: list[str] = field(repr=False)
    key_hint: str
    habits: Habits
    temperature: float | None
    length_fields: tuple[str, str]  # the two names for the reply's length, the likelier first
    context_tokens: int | None = None

    def __post_init__(self) -> None:
        self.place = self.url.netloc.decode()
        self._client = httpx.AsyncClient(
            verify=tls_context(), timeout=None, limits=httpx.Limits(max_connections=None)
        )

    def features(self, request: Request) -> list[str]:
        choices = [
            ["temperature"] if self.temperature is not None else [],
            self.length_fields,
            ["json_schema", "json_object"] if request.schema else [],
        ]
        allowed = ([name for name in names if name not in request.refused] for names in choices)
        return [names[0] for names in allowed if names]

    async def send(self, request: Request) -> Reply:
        values: dict[str, dict[str, Any]] = {
            "temperature": {"temperature": self.temperature},
            "max_tokens": {"max_tokens": request.max_tokens},
            "max_completion_tokens": {"max_completion_tokens": request.max_tokens},
            "json_schema": {"response_format": {"type": "json_schema", "json_schema": request.schema}},
            "json_object": {"response_format": {"type": "json_object"}},
        }
        body: dict[str, Any] = {"model": self.model, "messages": request.messages}
        if request.tools:
            body["tools"] = request.tools
        for feature in self.features(request):
            body |= values[feature]
        try:
            response = await self._client.post(
                self.url,
                content=compact(body).encode(errors="replace"),
                headers={"content-type": "application/json", **self.headers},
            )
        except (httpx.ConnectError, httpx.ProxyError) as error:
            return Reply(fault=Fault("unavailable", f"cannot connect: {error}"))
        except httpx.HTTPError as error:
            return Reply(fault=Fault("dropped", f"the connection was lost: {error or type(error).__name__}"))
        return _read(response)

    async def close(self) -> None:
        await self._client.aclose()


def _read(response: httpx.Response) -> Reply:
    try:
        body = response.json()
    except ValueError:
        if response.is_success and response.text.lstrip()[:1] in ("", "{"):
            return Reply(fault=Fault("dropped", "the reply stopped before its end"))
        body = response.text
    if response.is_redirect:
        body = f"it redirects to {response.headers.get('location')}; check `base_url`"
    if not response.is_success:
        return Reply(fault=classify(response.status_code, body, response.headers))
    try:
        return _completion(body, response.headers)
    except (AttributeError, LookupError, TypeError, ValueError):
        return Reply(fault=Fault("not_found", f"the reply is not a chat completion: {response.text}"))


def _completion(body: dict[str, Any], headers: httpx.Headers) -> Reply:
    usage = body.get("usage") or {}
    reply = Reply(
        input_tokens=int(usage.get("prompt_tokens") or 0) or None,
        output_tokens=int(usage.get("completion_tokens") or 0) or None,
        cached_tokens=int((usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0),
        reasoning_tokens=int((usage.get("completion_tokens_details") or {}).get("reasoning_tokens") or 0),
        cost=usage["cost"] if isinstance(usage.get("cost"), int | float) else None,
    )
    choice = (body.get("choices") or [{}])[0]
    finish = choice.get("finish_reason")
    if error := body.get("error") or choice.get("error") or (body.get("object") == "error" and body):
        reply.fault = classify(200, error, headers)
    elif finish in ("error", "insufficient_system_resource"):
        reply.fault = Fault("unavailable", f"generation ended with '{finish}'")
    elif "choices" not in body:
        raise KeyError("choices")
    message = choice.get("message") or {}
    content = message.get("content") or ""
    if not isinstance(content, str):
        content = "".join(part["text"] for part in content if part.get("type") == "text")
    reply.content = content
    reply.reasoning = str(message.get("reasoning_content") or message.get("reasoning") or "")
    reply.refusal = message.get("refusal") or ("a content filter" if finish == "content_filter" else "")
    reply.cut_off = finish == "length"
    for call in message.get("tool_calls") or []:
        arguments = call["function"].get("arguments") or "{}"
        arguments = arguments if isinstance(arguments, str) else json.dumps(arguments)
        reply.tool_calls.append(
            {"id": call.get("id"), "name": call["function"]["name"], "arguments": arguments}
        )
    reply.native = {k: message[k] for k in ("reasoning_content", "reasoning_details") if message.get(k)}
    return reply
