"""The addresses of OpenAI-compatible services, however they are written."""

import os
import re
from typing import NamedTuple

import httpx2
from dotenv import dotenv_values

from ..errors import UsageError

AZURE_DEPLOYMENT = re.compile(r"(?P<root>.*)/openai/deployments/(?P<deployment>[^/]+)")


class Service(NamedTuple):
    url: str | None
    url_variable: str
    key_variable: str


SERVICES = {
    "openai": Service("https://api.openai.com/v1", "OPENAI_BASE_URL", "OPENAI_API_KEY"),
    "azure_openai": Service(None, "AZURE_OPENAI_ENDPOINT", "AZURE_OPENAI_API_KEY"),
    "deepseek": Service("https://api.deepseek.com/v1", "DEEPSEEK_API_BASE", "DEEPSEEK_API_KEY"),
    "openrouter": Service("https://openrouter.ai/api/v1", "OPENROUTER_API_BASE", "OPENROUTER_API_KEY"),
    "ollama": Service("http://localhost:11434/v1", "OLLAMA_HOST", "OLLAMA_API_KEY"),
}
_HOSTS = {httpx2.URL(service.url).host: name for name, service in SERVICES.items() if service.url}


def environment() -> dict[str, str]:
    """The process's variables, over those in `.env`. Blocks."""
    variables = dotenv_values(".env", encoding="utf-8-sig") | os.environ
    return {name: value for name, value in variables.items() if value is not None}


def service_at(url: httpx2.URL) -> str | None:
    """The service that owns this host."""
    return "azure_openai" if url.host.endswith(".azure.com") else _HOSTS.get(url.host)


def api_root(address: str) -> httpx2.URL:
    """An address without the operation that may have been copied with it. Its query stays."""
    try:
        url = httpx2.URL(address if "://" in address else f"http://{address}")
    except httpx2.InvalidURL as error:
        raise UsageError(f"The model's address is not a URL: {error}") from None
    return url.copy_with(path=re.sub(r"(/(chat/completions|responses|embeddings))?/*$", "", url.path))


def azure_root(resource: httpx2.URL, deployment: str, version: str | None) -> httpx2.URL:
    """The v1 API of an Azure resource, or the deployment's own if a version is named."""
    if version := resource.params.get("api-version") or version:
        url = resource.copy_with(path=f"/openai/deployments/{deployment}")
        return url.copy_set_param("api-version", version)
    return resource.copy_with(path="/openai/v1")


def secrets_in(url: httpx2.URL) -> list[str]:
    values = [url.password, *(value for name, value in url.params.items() if name != "api-version")]
    return list(filter(None, values))
