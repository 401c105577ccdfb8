"""MCP servers as other clients configure them, from the settings and from a JSON file."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import json5
from dotenv import dotenv_values
from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError

from ..errors import UsageError
from ..models.endpoints import environment
from ..settings import Settings, describe_invalid

_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+|/|input:[^}]*)(?::-([^}]*))?\}")
_EDITOR_FOLDERS = (".vscode", ".cursor")


class ServerConfig(BaseModel):
    """Other programs keep fields of their own in the same file, so unknown ones are passed over."""

    model_config = ConfigDict(coerce_numbers_to_str=True, hide_input_in_errors=True)

    command: str | None = None
    args: list[str] = []
    env: dict[str, str] = Field(default={}, repr=False)
    env_file: Path | None = Field(default=None, validation_alias="envFile")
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
    listed = _listed(settings.mcp_servers)
    entries = settings.mcp_servers if listed is None else listed
    if path := settings.mcp_config:
        try:
            # VS Code allows comments and trailing commas.
            in_file = _listed(json5.loads(path.expanduser().read_text("utf-8-sig")))
        except (OSError, RecursionError, ValueError) as error:
            raise UsageError(f"Cannot read `mcp_config` ({path}): {error}") from None
        if in_file is None:
            raise UsageError(f'`mcp_config` ({path}) should be a JSON object with "mcpServers" or "servers".')
        entries = in_file | entries
    return {
        name: entry
        for name, entry in entries.items()
        if not (isinstance(entry, dict) and entry.get("disabled"))
    }


def _listed(config: Any) -> dict[str, Any] | None:
    """The entries under `mcpServers`, or under VS Code's `servers`."""
    for key in ("mcpServers", "servers") if isinstance(config, dict) else ():
        entries = config.get(key)
        # In the settings, one server may itself be named "servers".
        if isinstance(entries, dict) and not any(isinstance(entries.get(f), str) for f in ("command", "url")):
            return entries
    return None


def parse_server(entry: Any, settings: Settings) -> ServerConfig:
    """Raises ValueError with the cause. Blocks."""
    workspace = _workspace(settings.mcp_config)
    variables = environment() | {
        "workspaceFolder": str(workspace),
        "workspaceFolderBasename": workspace.name,
        "userHome": os.path.expanduser("~"),  # noqa: PTH111 (Path.home raises for a user without one)
        "pathSeparator": os.sep,
        "/": os.sep,
    }
    try:
        config = ServerConfig.model_validate(_expanded(entry, variables))
    except ValidationError as error:
        raise ValueError(describe_invalid(error)) from None
    if bool(config.command) == bool(config.url):
        raise ValueError("it needs either `command` or `url`")
    if config.env_file:
        with (workspace / config.env_file).open(encoding="utf-8-sig") as file:
            config.env = {k: v for k, v in dotenv_values(stream=file).items() if v is not None} | config.env
    return config


def _workspace(config_file: Path | None) -> Path:
    """The project that an editor's file belongs to, or else the working folder."""
    folder = config_file.expanduser().absolute().parent if config_file else None
    return folder.parent if folder and folder.name in _EDITOR_FOLDERS else Path.cwd()


def _expanded(value: Any, variables: Mapping[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _expanded(each, variables) for key, each in value.items()}
    if isinstance(value, list):
        return [_expanded(each, variables) for each in value]
    return (
        _VARIABLE.sub(lambda found: _variable(found, variables), value) if isinstance(value, str) else value
    )


def _variable(found: re.Match[str], variables: Mapping[str, str]) -> str:
    if found[1].startswith("input:"):
        raise ValueError(
            f"only an editor can ask for {found[0]}; use a variable from the environment or .env"
        )
    value = variables.get(found[1], found[2])
    if value is None:
        raise ValueError(f"the environment variable {found[1]} is not set, nor is it in .env")
    return value
