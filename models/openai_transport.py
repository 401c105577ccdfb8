"""The HTTP client that langchain-openai is given.

It alone holds the key, so nothing that LangChain passes to callbacks and traces can contain it. It also
keeps each response, because the integration drops the fields that OpenAI's own API does not have.
"""

import contextlib
import json
from collections.abc import Iterator, Mapping, Sequence
from contextvars import ContextVar
from typing import Any

import httpx2

from .network import client_options
from .redaction import without_keys, without_secrets

_KEY_HEADERS = ("authorization", "api-key")
_ENCODING_HEADERS = ("content-encoding", "content-length", "transfer-encoding")
_responses: ContextVar[list[httpx2.Response]] = ContextVar("responses")


@contextlib.contextmanager
def recording() -> Iterator[list[httpx2.Response]]:
    """Collects the responses to the requests made inside."""
    token = _responses.set([])
    try:
        yield _responses.get()
    finally:
        _responses.reset(token)


class KeyHoldingClient(httpx2.AsyncClient):
    def __init__(self, url: httpx2.URL, key_headers: Mapping[str, str], secrets: Sequence[str]) -> None:
        """The login and query of `url` are added to each request, like the key."""
        super().__init__(
            **client_options(url.host),
            auth=(url.username, url.password) if url.userinfo else None,
            limits=httpx2.Limits(max_connections=None),
            timeout=None,
        )
        self._query, self._key_headers, self._secrets = url.params, key_headers, secrets

    async def send(self, request: httpx2.Request, **_: Any) -> httpx2.Response:
        headers = {name: value for name, value in request.headers.items() if name not in _KEY_HEADERS}
        signed = httpx2.Request(
            request.method,
            request.url.copy_merge_params(self._query) if self._query else request.url,
            headers=headers | dict(self._key_headers),
            content=await request.aread(),
        )
        received = await super().send(signed)  # redirects are not followed, or the key would go along
        redact = without_secrets if received.is_success else without_keys
        response = httpx2.Response(
            received.status_code,
            headers=[
                (name.encode(), redact(value, self._secrets).encode())
                for name, value in received.headers.items()
                if name not in _ENCODING_HEADERS
            ],
            content=_standardised(redact(received.text, self._secrets)).encode(),
            request=request,
        )
        _responses.get([]).append(response)
        return response


def _standardised(body: str) -> str:
    """LangChain refuses a message with no role, and a tool's arguments as an object. Servers send both."""
    try:
        completion = json.loads(body)
        for choice in completion["choices"]:
            message = choice["message"] = choice.get("message") or {}
            message.setdefault("role", "assistant")
            for call in message.get("tool_calls") or []:
                if not isinstance(arguments := call["function"].get("arguments"), str):
                    call["function"]["arguments"] = json.dumps(arguments or {})
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError):
        return body  # not a chat completion: an error, or a reply of the Responses API
    return json.dumps(completion)
