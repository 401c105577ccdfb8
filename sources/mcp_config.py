"""The usual `mcpServers` configuration, from the settings and from a JSON file."""

import json
import os
import re
from typing import Any, Literal

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError

from ..errors import UsageError
from ..settings import Settings, describe_invalid

_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}")


class ServerConfig(BaseModel):
    """Other programs keep fields of their own in the same file, so unknown ones are passed over."""

    model_config = ConfigDict(coerce_numbers_to_str=True, hide_input_in_errors=True)

    command: str | None = None
    args: list[str] = []
    env: dict[str, str] = Field(default={}, repr=False)
    cwd: str | None = None
    url: str | None = Field(default=None, pattern="^https?://", repr=False)
    headers: dict[str, str] = Field(default={}, repr=False)
    type: Literal["stdio", "http", "streamable-http", "streamable_http", "streamableHttp", "sse"] | None = (
        Field(default=None, validation_alias=AliasChoices("type", "transport"))
    )

    @property
    def secrets(self) -> list[str]:
        """What must not appear in a message about this server."""
        query = (self.url or "").partition("?")[2]
        tokens = [value.rpartition(" ")[2] for value in self.headers.values()]
        return [*self.env.values(), *tokens, *re.findall(r"=([^&]+)", query)]


def configured_servers(settings: Settings) -> dict[str, Any]:
    """Each enabled server's entry as written. Blocks."""
    entries = settings.mcp_servers.get("mcpServers", settings.mcp_servers)
    if path := settings.mcp_config:
        try:
            config = json.loads(path.expanduser().read_text("utf-8-sig"))
        except (OSError, ValueError) as error:
            raise UsageError(f"Cannot read `mcp_config` ({path}): {error}") from None
        if not isinstance(config, dict) or not isinstance(config.get("mcpServers"), dict):
            raise UsageError(f'`mcp_config` ({path}) should be a JSON object with "mcpServers".')
        entries = config["mcpServers"] | entries
    return {
        name: entry
        for name, entry in entries.items()
        if not (isinstance(entry, dict) and entry.get("disabled"))
    }


def parse_server(entry: Any) -> ServerConfig:
    """Raises ValueError with the cause."""
    try:
        config = ServerConfig.model_validate(_expanded(entry))
    except ValidationError as error:
        raise ValueError(describe_invalid(error)) from None
    if bool(config.command) == bool(config.url):
        raise ValueError("it needs either `command` or `url`")
    return config


def _expanded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _expanded(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_expanded(each) for each in value]
    return _VARIABLE.sub(_variable, value) if isinstance(value, str) else value


def _variable(found: re.Match[str]) -> str:
    value = os.environ.get(found[1], found[2])
    if value is None:
        raise ValueError(f"the environment variable {found[1]} is not set")
    return value
