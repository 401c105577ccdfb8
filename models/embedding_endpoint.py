"""Embeddings from an OpenAI-compatible endpoint. Quote mode uses them too, so no chat library is loaded."""

import re
from collections.abc import Sequence
from typing import Any

import httpx2
import numpy as np
from numpy.typing import NDArray
from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_attempt

from ..errors import ModelError
from ..settings import Settings
from .endpoints import AZURE_DEPLOYMENT, api_root, azure_root, environment, secrets_in, service_at
from .failures import Failure, classify
from .network import client_options, connection_problem
from .redaction import plain_line

BATCH = 32
# OpenAI takes 8,192 tokens an input and 300,000 a request. A token is at least one byte.
_MAX_INPUT_BYTES = 8000
_LONGEST_WAIT = 120.0
_BATCH_LIMIT = re.compile(r"(?:larger than|more than|at most|maximum[a-z ]*|exceeds?[a-z ]*)\W*(\d+)", re.I)

_batch_sizes: dict[tuple[str, str], int] = {}  # by address and model, once one has refused a larger batch


class _RequestError(Exception):
    def __init__(self, failure: Failure) -> None:
        self.failure = failure


def embed_remotely(texts: Sequence[str], settings: Settings) -> NDArray[np.float32]:
    inputs = [text.encode(errors="replace")[:_MAX_INPUT_BYTES].decode(errors="ignore") for text in texts]
    inputs = [text if text.strip() else "." for text in inputs]  # an empty input is refused
    url = _address(settings)
    key = settings.embedding_api_key.get_secret_value().strip() if settings.embedding_api_key else ""
    headers = {b"authorization": f"Bearer {key}".encode()} if key else {}
    if key and (service_at(url) == "azure_openai" or AZURE_DEPLOYMENT.match(url.path)):
        headers[b"api-key"] = key.encode()
    try:
        with httpx2.Client(
            **client_options(url.host), headers=headers, timeout=settings.request_timeout
        ) as client:
            vectors: NDArray[np.float32] = np.array(_in_batches(client, url, inputs, settings), np.float32)
        if vectors.ndim == 2 and vectors.size and np.isfinite(vectors).all():
            return vectors
    except _RequestError as error:
        status, message = error.failure.status, error.failure.message
        cause = message if status in (None, 200) else f"HTTP {status}: {message}"
        raise ModelError(_failed(settings, plain_line(cause, [key, *secrets_in(url)]))) from None
    except (ValueError, KeyError, TypeError, AttributeError):
        pass  # reported below, like a reply of the wrong shape
    raise ModelError(_failed(settings, "its reply is not a list of embeddings"))


def _failed(settings: Settings, cause: str) -> str:
    return f"The endpoint at embedding_base_url failed for the model {settings.embedding_model}: {cause}."


def _address(settings: Settings) -> httpx2.URL:
    root = api_root(str(settings.embedding_base_url))
    if service_at(root) == "azure_openai" and not root.path.strip("/"):
        root = azure_root(root, settings.embedding_model, environment().get("OPENAI_API_VERSION"))
    return root.copy_with(path=f"{root.path.rstrip('/')}/embeddings")


def _in_batches(client: httpx2.Client, url: httpx2.URL, inputs: list[str], settings: Settings) -> list[Any]:
    """A batch that is refused is made smaller, and the size that works is remembered."""
    endpoint = (str(url), settings.embedding_model)
    size, rows = _batch_sizes.get(endpoint, BATCH), list[Any]()

    def wait(state: RetryCallState) -> float:
        error = state.outcome.exception() if state.outcome else None
        asked = error.failure.wait if isinstance(error, _RequestError) else None
        return settings.retry_wait * 2.0 ** (state.attempt_number - 1) if asked is None else asked

    retrying = Retrying(
        retry=retry_if_exception(_is_transient),
        stop=stop_after_attempt(settings.model_max_attempts),
        wait=wait,
        reraise=True,
    )
    while batch := inputs[len(rows) : len(rows) + size]:
        try:
            rows += retrying(_post, client, url, settings.embedding_model, batch)
        except _RequestError as error:
            if error.failure.kind not in ("rejected", "too_long") or len(batch) == 1:
                raise
            named = (int(number) for number in _BATCH_LIMIT.findall(error.failure.message))
            size = next((limit for limit in named if 0 < limit < len(batch)), len(batch) // 2)
        else:
            _batch_sizes[endpoint] = size
    return rows


def _is_transient(error: BaseException) -> bool:
    return (
        isinstance(error, _RequestError)
        and error.failure.kind in ("rate_limit", "unavailable", "timeout", "dropped")
        and (error.failure.wait or 0) <= _LONGEST_WAIT
    )


def _post(client: httpx2.Client, url: httpx2.URL, model: str, batch: list[str]) -> list[Any]:
    try:
        response = client.post(url, json={"model": model, "input": batch})
    except (httpx2.LocalProtocolError, httpx2.InvalidURL):
        raise _RequestError(Failure("key", "the URL or the key has characters that cannot be sent")) from None
    except httpx2.HTTPError as error:
        raise _RequestError(Failure("unavailable", connection_problem(error))) from None
    try:
        body = response.json()
    except ValueError:
        body = response.text
    if not response.is_success or (isinstance(body, dict) and body.get("error")):
        raise _RequestError(classify(response.status_code, body, response.headers))
    data = sorted(body["data"], key=lambda row: row.get("index", 0))
    if len(data) != len(batch):
        raise _RequestError(Failure("rejected", f"it sent {len(data)} vectors for {len(batch)} texts"))
    return [row["embedding"] for row in data]
