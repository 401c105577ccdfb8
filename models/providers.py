"""From a model's name to the place it runs, and the key that may be sent there. Everything here blocks."""

import functools
import re
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import httpx2

from ..errors import UsageError
from ..settings import Settings
from .endpoints import SERVICES, api_root, azure_root, environment, secrets_in, service_at
from .exchange import Capabilities, Provider
from .network import bypass_proxy, is_loopback
from .redaction import plain_line

T = TypeVar("T")

ROLES = ("planner", "researcher", "writer", "checker")


def connect(settings: Settings) -> dict[str, Provider]:
    """A provider for each role. Roles that name one model share it."""
    chosen = {role: getattr(settings, f"{role}_model") or settings.model for role in ROLES}
    if chosen["writer"] is None:
        raise UsageError("No chat model is set. Name one with `model`, such as openai:gpt-5.4-mini.")
    variables = {name: value.strip() for name, value in environment().items() if value}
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
def _capabilities(endpoint: str, model: str, *chosen: object) -> Capabilities:
    """`chosen` are settings that the model may refuse, so that another value gets its own try."""
    return Capabilities()


def _split(name: str) -> tuple[str | None, str]:
    """The provider that a name begins with, if any. In `llama3:8b` the colon belongs to the model."""
    prefix, colon, rest = name.strip().partition(":")
    prefix = prefix.lower().replace("-", "_")
    if colon and (prefix in SERVICES or prefix in _langchain_providers()):
        return prefix, rest.strip()
    return None, name.strip()


@functools.cache
def _langchain_providers() -> list[str]:
    """LangChain's public API lists its providers only in the error for an unknown one."""
    from langchain.chat_models import init_chat_model

    try:
        init_chat_model("any", model_provider="unknown")
    except ValueError as error:
        return re.findall(r"\w+", str(error).rpartition(":")[2])
    return []


def _provider_of(name: str, settings: Settings) -> str:
    if provider := _split(name)[0] or (settings.base_url and "openai"):
        return provider
    # A name with a tag or a vendor is a local or routed model: guessing could send documents elsewhere.
    if not set(name) & set(":/") and (provider := _inferred_provider(name.strip())):
        return provider
    raise UsageError(
        f"Cannot tell where the model '{name}' runs. Put its provider first, as in ollama:{name}, "
        "or set `base_url`."
    )


@functools.lru_cache(maxsize=64)
def _inferred_provider(name: str) -> str | None:
    """The provider whose integration LangChain chooses for a bare name."""
    from langchain.chat_models import init_chat_model

    try:
        package = type(init_chat_model(name, api_key="unused")).__module__
    except ImportError as error:
        package = str(error)
    except ValueError:
        return None
    found = re.search(r"langchain[_-]([\w-]+)", package)
    provider = found[1].replace("-", "_") if found else None
    return "bedrock" if provider == "aws" else provider


def _named(name: str, main: str, settings: Settings, variables: Mapping[str, str]) -> Provider:
    prefix, model = _split(name)
    if not model:
        raise UsageError(f"The model '{name}' has no name after its provider.")
    # `base_url`, `api_key` and `model_options` belong to the main model's provider, and go to no other.
    home = _provider_of(main, settings)
    provider = prefix or (home if settings.base_url else _provider_of(name, settings))
    base_url = settings.base_url if provider == home else None
    options = settings.model_options if provider == home else {}
    key = settings.api_key.get_secret_value().strip() if settings.api_key and provider == home else None
    if provider not in SERVICES:
        key = key or variables.get(f"{provider.upper()}_API_KEY")
        return _initialised(name, provider, {"base_url": base_url, "api_key": key, **options}, settings)

    service = SERVICES[provider]
    address = base_url or variables.get(service.url_variable) or service.url
    if address is None:
        raise UsageError(f"The model '{name}' needs `base_url` or {service.url_variable}.")
    url = _chat_root(provider, address, model, variables)
    owner, local = service_at(url), is_loopback(url.host)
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
    secrets = [*filter(None, [key]), *secrets_in(url)]

    from .openai_model import OpenAIModel

    capabilities = _capabilities(str(url), model, settings.temperature, settings.reasoning_effort)
    return _set_up(
        name,
        secrets,
        lambda: OpenAIModel(
            name, model, vendor, url, header if key else {}, secrets, hint, capabilities, settings, options
        ),
    )


def _chat_root(provider: str, address: str, model: str, variables: Mapping[str, str]) -> httpx2.URL:
    url = api_root(address)
    if provider == "ollama" and "://" not in address and url.port is None:
        url = url.copy_with(port=11434)
    if url.path.strip("/"):
        return url
    if "azure_openai" in (provider, service_at(url)):
        return azure_root(url, model, variables.get("OPENAI_API_VERSION"))
    return url.copy_with(path="/v1")


def _initialised(name: str, provider: str, given: dict[str, Any], settings: Settings) -> Provider:
    from langchain.chat_models import init_chat_model

    from .langchain_model import LangChainModel

    model, address = _split(name)[1], given["base_url"]
    chosen = {"temperature": settings.temperature, "reasoning_effort": settings.reasoning_effort}
    options: dict[str, Any] = {key: value for key, value in (chosen | given).items() if value is not None}
    if address:
        bypass_proxy(api_root(address).host)
    chat = _set_up(
        name,
        [given["api_key"] or ""],
        lambda: init_chat_model(model, model_provider=provider, max_retries=0, **options),
    )
    capabilities = _capabilities(address or provider, model, *chosen.values())
    hint = "set `api_key`, or the provider's own variable"
    return LangChainModel(name, model, provider, chat, capabilities, hint)


def _set_up(name: str, secrets: list[str], make: Callable[[], T]) -> T:
    try:
        return make()
    except UsageError:
        raise
    except Exception as error:  # each integration raises its own classes; a missing one names its package
        problem = plain_line(str(error), secrets)
    raise UsageError(f"The model '{name}' cannot be set up: {problem}.")  # outside, to carry no key along


def _given(chat: Any) -> Provider:
    from .langchain_model import LangChainModel

    names = (getattr(chat, field, None) for field in ("model_name", "model", "model_id"))
    name = next((each for each in names if isinstance(each, str)), type(chat).__name__)
    address = getattr(chat, "openai_api_base", None) or getattr(chat, "base_url", None)
    kind = f"{type(chat).__module__}.{type(chat).__qualname__} {address}"
    return LangChainModel(name, name, None, chat, _capabilities(kind, name))
