"""From a model's name to the place it runs, and the key that may be sent there. Everything here blocks."""

import functools
import os
from collections.abc import Mapping
from typing import Any, NamedTuple

import httpx
from dotenv import dotenv_values

from ..errors import UsageError
from ..settings import Settings
from .exchange import Habits, Provider
from .faults import plain_line
from .openai_protocol import OpenAIProtocol

ROLES = ("planner", "researcher", "writer", "checker")
OLLAMA_CONTEXT = 4096  # its default on most machines; past it, it cuts the prompt and says nothing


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
_HOSTS = {httpx.URL(service.url).host: name for name, service in SERVICES.items() if service.url}


def connect(settings: Settings) -> dict[str, Provider]:
    """A provider for each role. Roles that name one model share it."""
    chosen = {role: getattr(settings, f"{role}_model") or settings.model for role in ROLES}
    if chosen["writer"] is None:
        raise UsageError("No chat model is set. Name one with `model`, such as openai:gpt-4.1-mini.")
    dotenv = dotenv_values(".env", encoding="utf-8-sig")
    variables = {name: value.strip() for name, value in {**dotenv, **os.environ}.items() if value}
    names = [model for model in (settings.model, *chosen.values()) if isinstance(model, str)]
    made: dict[str | int, Provider] = {}
    providers = {}
    for role, model in chosen.items():
        identity = model if isinstance(model, str) else id(model)
        if identity not in made:
            made[identity] = (
                _named(model, names[0], settings, variables) if isinstance(model, str) else _given(model)
            )
        providers[role] = made[identity]
    return providers


@functools.lru_cache(maxsize=256)
def _habits(endpoint: str, model: str) -> Habits:
    return Habits()


def _split(name: str) -> tuple[str | None, str]:
    """The provider that a name begins with, if any. In `llama3:8b` the colon belongs to the model."""
    prefix, colon, rest = name.strip().partition(":")
    prefix = prefix.lower().replace("-", "_")
    if colon and (prefix in SERVICES or prefix in _langchain_providers()):
        return prefix, rest.strip()
    return None, name.strip()


def _langchain_providers() -> Mapping[str, Any]:
    from langchain.chat_models.base import _BUILTIN_PROVIDERS

    return _BUILTIN_PROVIDERS


def _named(name: str, main: str, settings: Settings, variables: Mapping[str, str]) -> Provider:
    prefix, model = _split(name)
    if not model:
        raise UsageError(f"The model '{name}' has no name after its provider.")
    # `base_url` and `api_key` belong to the main model's provider, and go to no other.
    home = _provider_of(main, settings)
    provider = (home if home in SERVICES and settings.base_url else None) if prefix is None else prefix
    provider = provider or _provider_of(name, settings)
    base_url = settings.base_url if provider == home else None
    key = settings.api_key.get_secret_value().strip() if settings.api_key and provider == home else None
    if provider not in SERVICES:
        key = key or variables.get(f"{provider.upper()}_API_KEY")
        return _initialised(name, provider, model, base_url, key, settings)

    service = SERVICES[provider]
    address = base_url or variables.get(service.url_variable) or service.url
    if address is None:
        raise UsageError(f"The model '{name}' needs `base_url` or {service.url_variable}.")
    url = _chat_url(provider, address, model, variables)
    owner = "azure_openai" if url.host.endswith(".azure.com") else _HOSTS.get(url.host)
    local = url.host in ("localhost", "127.0.0.1", "::1")
    # A key from the environment goes to its own service, or where the user pointed that service.
    vendor = owner or (provider if _split(main if prefix is None else name)[0] or not base_url else None)
    variable = SERVICES[vendor or "openai"].key_variable if vendor or local else None
    key = key or variables.get(variable or "")
    hint = "set `api_key`" + (f" or {variable}" if variable else "")
    if not key and owner and not local:
        raise UsageError(f"The model '{name}' needs a key: {hint}.")
    if key and not (key.isascii() and key.isprintable()):
        raise UsageError(f"The key for '{name}' has a character that no key has: copy it again.")
    header = {"api-key": key or ""} if vendor == "azure_openai" else {"authorization": f"Bearer {key}"}
    lengths = ("max_completion_tokens", "max_tokens")
    return OpenAIProtocol(
        name=name,
        model=model,
        vendor=vendor,
        url=url,
        headers=header if key else {},
        secrets=[secret for secret in (key, url.password) if secret],
        key_hint=hint,
        habits=_habits(str(url), model),
        temperature=settings.temperature,
        length_fields=lengths if owner in ("openai", "azure_openai") else (lengths[1], lengths[0]),
        context_tokens=OLLAMA_CONTEXT if provider == "ollama" or url.port == 11434 else None,
    )


def _provider_of(name: str, settings: Settings) -> str:
    if provider := _split(name)[0] or (settings.base_url and "openai"):
        return provider
    from langchain.chat_models.base import _attempt_infer_model_provider

    # A name with a tag or a vendor is a local or routed model: guessing could send documents elsewhere.
    if not set(name) & set(":/") and (provider := _attempt_infer_model_provider(name.strip())):
        return provider
    raise UsageError(
        f"Cannot tell where the model '{name}' runs. Put its provider first, as in ollama:{name}, "
        "or set `base_url`."
    )


def _chat_url(provider: str, address: str, model: str, variables: Mapping[str, str]) -> httpx.URL:
    try:
        url = httpx.URL(address if "://" in address else f"http://{address}")
    except httpx.InvalidURL as error:
        raise UsageError(f"The model's address is not a URL: {error}") from None
    if provider == "ollama" and "://" not in address and url.port is None:
        url = url.copy_with(port=11434)
    path = url.path.rstrip("/").removesuffix("/chat/completions")
    if not path and (provider == "azure_openai" or url.host.endswith(".azure.com")):
        version = variables.get("OPENAI_API_VERSION")
        path = f"/openai/deployments/{model}" if version else "/openai/v1"
        url = url.copy_merge_params({"api-version": version}) if version else url
    return url.copy_with(path=f"{path or '/v1'}/chat/completions")


def _initialised(
    name: str, provider: str, model: str, base_url: str | None, key: str | None, settings: Settings
) -> Provider:
    from langchain.chat_models import init_chat_model

    from .langchain_model import LangChainModel

    given = {"base_url": base_url, "api_key": key, "temperature": settings.temperature, "max_retries": 0}
    options: dict[str, Any] = {option: value for option, value in given.items() if value is not None}
    try:
        chat = init_chat_model(model, model_provider=provider, **options)
    except ImportError:
        package = _langchain_providers()[provider][0].partition(".")[0].replace("_", "-")
        problem = f"needs a package: run pip install {package}"
    except Exception as error:  # each integration raises its own classes
        problem = f"cannot be set up: {plain_line(str(error), [key or ''])}"
    else:
        hint = "set `api_key`, or the provider's own variable"
        return LangChainModel(name, model, provider, chat, _habits(base_url or provider, model), hint)
    raise UsageError(f"The model '{name}' {problem}.")


def _given(chat: Any) -> Provider:
    from .langchain_model import LangChainModel

    names = (getattr(chat, field, None) for field in ("model_name", "model", "model_id"))
    name = next((each for each in names if isinstance(each, str)), type(chat).__name__)
    address = getattr(chat, "openai_api_base", None) or getattr(chat, "base_url", None)
    kind = f"{type(chat).__module__}.{type(chat).__qualname__} {address}"
    return LangChainModel(name, name, None, chat, _habits(kind, name))
