"""Embeddings from an OpenAI-compatible endpoint."""

import time
from collections.abc import Sequence
from typing import Any

import httpx
import numpy as np
from numpy.typing import NDArray

from ..errors import ModelError
from ..settings import Settings

# OpenAI takes 8,192 tokens an input and 300,000 a request. A token is at least one byte.
_MAX_INPUT_BYTES = 8000
_BATCH = 32
_MAX_WAIT = 120.0


def embed_remotely(texts: Sequence[str], settings: Settings) -> NDArray[np.float32]:
    inputs = [text.encode(errors="replace")[:_MAX_INPUT_BYTES].decode(errors="ignore") for text in texts]
    inputs = [text if text.strip() else "." for text in inputs]  # an empty input is refused
    headers = {b"Authorization": f"Bearer {key}".encode()} if (key := _key(settings)) else {}
    rows: list[Any] = []
    with httpx.Client(headers=headers, timeout=settings.request_timeout) as client:
        try:
            for start in range(0, len(inputs), _BATCH):
                batch = inputs[start : start + _BATCH]
                data = sorted(_post(client, batch, settings)["data"], key=lambda row: row.get("index", 0))
                if len(data) != len(batch):
                    raise _fault(f"it sent {len(data)} vectors for {len(batch)} texts", settings)
                rows += [np.array(row["embedding"], np.float32) for row in data]
            vectors: NDArray[np.float32] = np.stack(rows)
        except (ValueError, KeyError, TypeError, AttributeError):
            raise _fault("its reply is not a list of embeddings", settings) from None
    if vectors.ndim != 2 or not vectors.size or not np.isfinite(vectors).all():
        raise _fault("its reply is not a list of embeddings", settings)
    return vectors


def _post(client: httpx.Client, batch: list[str], settings: Settings) -> Any:
    url = f"{str(settings.embedding_base_url).rstrip('/')}/embeddings"
    for attempt in range(1, settings.model_max_attempts + 1):
        wait = settings.retry_wait * 2 ** (attempt - 1)
        try:
            response = client.post(url, json={"model": settings.embedding_model, "input": batch})
        except (httpx.LocalProtocolError, httpx.InvalidURL):
            raise _fault("the URL or the key has characters that cannot be sent", settings) from None
        except httpx.HTTPError as error:
            cause = f"{type(error).__name__}: {error}"
        else:
            if response.is_success and "error" not in (body := response.json()):
                return body
            cause = f"HTTP {response.status_code}: {response.text}"
            passing = response.status_code in (408, 409, 429) or response.is_server_error
            if not passing or "insufficient_quota" in response.text:
                break
            if (asked := response.headers.get("retry-after", "")).replace(".", "", 1).isdecimal():
                wait = float(asked)
        if wait > _MAX_WAIT or attempt == settings.model_max_attempts:
            break
        time.sleep(wait)
    raise _fault(cause, settings)


def _key(settings: Settings) -> str:
    return settings.embedding_api_key.get_secret_value().strip() if settings.embedding_api_key else ""


def _fault(cause: str, settings: Settings) -> ModelError:
    if key := _key(settings):
        cause = cause.replace(key, "[key]")
    return ModelError(
        f"The endpoint at embedding_base_url failed for the model {settings.embedding_model}: "
        + " ".join(cause.split())[:300]
    )
