"""One validated model of every setting: argument, then environment or `.env`, then `sourcebook.toml`."""

import difflib
import json
import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from dotenv import dotenv_values
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    JsonValue,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
    model_validator,
)

from .errors import UsageError

SETTINGS_FILE = "sourcebook.toml"
TOOL_SETTINGS = ("tools", "mcp_servers")  # live objects, and entries that may hold keys
SECRETS = frozenset({"api_key", "embedding_api_key", "tavily_api_key", "server_token"})
# The command line's flags, which Python spells otherwise.
_OPTION_NAMES = {"docs": "sources", "thread": "thread_id", "type": "report_type", "assume": "assumptions"}
_SECRET_OPTION = re.compile(
    r"api_?key|secret|password|credential|headers|(access|session|auth|ad)_token", re.I
)
_MANAGED_OPTIONS = {"model", "messages", "base_url", "stream", "max_retries"}
_MANAGED_OPTIONS |= {"max_tokens", "max_completion_tokens", "max_output_tokens"}


def _chat_model(value: Any) -> Any:
    if value is None or (isinstance(value, str) and value.strip()) or hasattr(value, "ainvoke"):
        return value
    raise ValueError("should be a name such as openai:gpt-5.4-mini, or a LangChain chat model")


def _model_options(options: dict[str, JsonValue]) -> dict[str, JsonValue]:
    for name, value in options.items():
        if _SECRET_OPTION.search(name):
            raise ValueError(
                f"'{name}' could hold a key, and these are stored and traced: set `api_key`, "
                "or pass a LangChain chat model"
            )
        if name in _MANAGED_OPTIONS:
            raise ValueError(f"'{name}' is set by sourcebook, from its own settings")
        if name in ("extra_body", "model_kwargs"):
            if not isinstance(value, dict):
                raise ValueError(f"'{name}' should be a table")
            _model_options(value)
    return options


ChatModel = Annotated[Any, AfterValidator(_chat_model)]
ModelOptions = Annotated[dict[str, JsonValue], AfterValidator(_model_options)]
Url = Annotated[str, Field(pattern=r"^https?://\S+$")]
LibraryName = Annotated[str, Field(pattern=r"^\w[\w .-]{0,63}$")]


class KeywordRoute(BaseModel):
    """A `[[routes]]` table. The one without keywords is the default."""

    model_config = ConfigDict(extra="forbid")

    name: str = ""
    keywords: list[str] = []
    library: LibraryName | None = None
    web: bool | None = None
    skill: str | None = None
    report_type: Literal["short_answer", "long_document"] | None = None
    stop: str | None = None


class PipelineSettings(BaseModel):
    """How a run plans, executes and writes. These are also read under the prefix `MA_`."""

    planner_max_tasks: int = Field(default=6, ge=1, le=50)
    stop_on_clarification: bool = True
    allow_unclarified_plan: bool = True
    default_domain: str = "general"
    strict_plan_signal: bool = True
    worker_execution_mode: Literal["parallel", "sequential", "adaptive"] = "parallel"
    worker_max_concurrency: PositiveInt = 3
    reflection_allow_retry: bool = True
    reflection_max_retries: int = Field(default=3, ge=0, le=10)
    auto_generate_report: bool = True
    default_report_type: Literal["auto", "short_answer", "long_document"] = "auto"
    enable_consistency_check: bool = True
    enable_mapreduce: bool = True
    mapreduce_threshold: PositiveInt = 20
    enable_parallel_map: bool = True
    max_tokens_per_reduce: PositiveInt = 8000
    section_max_evidence: PositiveInt = 8
    section_max_context_chars: NonNegativeInt = 800


class Settings(PipelineSettings):
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)

    home: Path = Path(".sourcebook")
    library: LibraryName = "default"
    language: str | None = None
    words: int | None = Field(default=None, ge=20, le=50_000)
    effort: Literal["quick", "standard", "thorough"] = "standard"
    quote_appendix: bool = False
    task_max_attempts: int = Field(default=5, ge=1, le=20)
    retry_wait: NonNegativeFloat = 0.5
    cache: bool = True
    thread_ttl_days: PositiveFloat | None = None

    model: ChatModel = None
    planner_model: ChatModel = None
    researcher_model: ChatModel = None
    writer_model: ChatModel = None
    checker_model: ChatModel = None
    base_url: Url | None = None
    api_key: SecretStr | None = None
    temperature: float | None = Field(default=None, ge=0, le=2)
    reasoning_effort: str | None = Field(default=None, min_length=1)
    model_options: ModelOptions = {}
    context_tokens: int | None = Field(default=None, ge=512)
    request_timeout: PositiveFloat = 120.0
    model_max_attempts: int = Field(default=5, ge=1, le=20)
    prices: dict[str, tuple[NonNegativeFloat, NonNegativeFloat]] = {}  # USD a million tokens: in, out
    max_cost: NonNegativeFloat | None = None
    max_run_tokens: PositiveInt | None = None
    timeout: PositiveFloat | None = None

    local_models: bool = True
    embedding_model: str = "Xenova/all-MiniLM-L6-v2"
    embedding_base_url: Url | None = None
    embedding_api_key: SecretStr | None = None
    rerank_model: str = "cross-encoder/ms-marco-MiniLM-L6-v2"
    reader_model: str = "mixedbread-ai/mxbai-rerank-xsmall-v1"
    extraction_model: str = "deepset/tinyroberta-squad2"
    multilingual_embedding_model: str = "ibm-granite/granite-embedding-107m-multilingual"
    multilingual_rerank_model: str = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
    entailment_model: str = "cross-encoder/nli-deberta-v3-xsmall"
    support_model: str = "MoritzLaurer/deberta-v3-base-zeroshot-v2.0"
    multilingual_entailment_model: str = "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"

    ocr: bool = True
    max_file_mb: PositiveFloat = 100
    max_unpacked_mb: PositiveFloat = 500
    max_pages: PositiveInt = 2000

    searxng_url: Url | None = None
    tavily_api_key: SecretStr | None = None
    tavily_url: Url = "https://api.tavily.com"
    web_results: int = Field(default=5, ge=1, le=20)
    web_max_mb: PositiveFloat = 10
    web_timeout: PositiveFloat = 20
    web_allowed_hosts: list[str] = []

    tools: list[Any] = []
    mcp_servers: dict[str, dict[str, Any]] = Field(default={}, repr=False)
    mcp_config: Path | None = None
    allowed_tools: list[str] = []
    tool_timeout: PositiveFloat = 30
    tool_max_steps: PositiveInt = 6
    skills_dir: Path = Path(".claude/skills")
    skill: str | None = None
    routes: list[KeywordRoute] = []

    server_token: SecretStr | None = None
    server_allowed_hosts: list[str] = []
    server_max_runs: PositiveInt = 8
    server_max_queue: NonNegativeInt = 64

    @model_validator(mode="after")
    def _roles_need_a_model(self) -> Self:
        roles = (self.planner_model, self.researcher_model, self.writer_model, self.checker_model)
        if self.model is None and any(roles) and not all(roles):
            raise ValueError("a model is set for some roles only: set `model` for the others")
        return self

    @property
    def uses_model(self) -> bool:
        return self.model is not None or self.writer_model is not None

    @property
    def concurrency(self) -> int:
        return 1 if self.worker_execution_mode == "sequential" else self.worker_max_concurrency

    def given(self) -> dict[str, Any]:
        """The settings that somebody chose, as opposed to defaults."""
        return {name: getattr(self, name) for name in self.model_fields_set}

    def but(self, /, **changes: Any) -> "Settings":
        return _validated(self.given() | changes) if changes else self

    def anchored(self) -> "Settings":
        """With the home made absolute, so that a change of working folder does not move it."""
        return self.but(home=self.home.expanduser().resolve())

    def storable(self) -> dict[str, Any]:
        """The chosen settings as plain data, without secrets and live objects."""
        names = {
            name
            for name, value in self.given().items()
            if name not in TOOL_SETTINGS
            and not isinstance(value, SecretStr)
            and not hasattr(value, "ainvoke")
        }
        return self.model_dump(mode="json", include=names)

    def storable_part(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        """The changes, validated, that `storable` would keep."""
        return {name: value for name, value in self.but(**changes).storable().items() if name in changes}


def load_settings(**arguments: Any) -> Settings:
    dotenv = dotenv_values(".env", encoding="utf-8-sig")
    return _validated(_from_file() | _from_variables(dotenv) | _from_variables(os.environ) | arguments)


def _from_file() -> dict[str, Any]:
    path = Path(SETTINGS_FILE)
    try:
        return tomllib.loads(path.read_text("utf-8-sig")) if path.exists() else {}
    except (OSError, ValueError) as error:
        raise UsageError(f"Cannot read {SETTINGS_FILE}: {error}") from error


def _from_variables(variables: Mapping[str, str | None]) -> dict[str, Any]:
    found = {}
    for prefix in ("MA_", "SOURCEBOOK_"):
        for variable, value in variables.items():
            name = variable.removeprefix(prefix).lower()
            # Other programs use MA_ too, so an unknown name there is not ours to refuse.
            ours = prefix != "MA_" or name in PipelineSettings.model_fields
            if variable.startswith(prefix) and ours and value:
                found[name] = parse_setting(name, value)
    return found


def parse_setting(name: str, text: str) -> Any:
    """A setting as typed in a shell, where lists and tables are JSON."""
    field = Settings.model_fields.get(name)
    if field is None or not isinstance(field.default, list | dict):
        return text
    try:
        return json.loads(text)
    except ValueError as error:
        raise UsageError(f"Setting '{name}' should be JSON: {error}") from error


def _validated(values: dict[str, Any]) -> Settings:
    for name in values.keys() - Settings.model_fields.keys():
        known = [*Settings.model_fields, *(option for option in _OPTION_NAMES.values() if option != name)]
        close = [_OPTION_NAMES[name]] if name in _OPTION_NAMES else difflib.get_close_matches(name, known, 1)
        raise UsageError(f"Unknown setting '{name}'." + (f" Did you mean '{close[0]}'?" if close else ""))
    try:
        return Settings(**values)
    except ValidationError as error:
        raise UsageError(f"Bad setting: {describe_invalid(error)}") from None


def describe_invalid(error: ValidationError) -> str:
    """Pydantic's complaints on one line, without the values, which may be secret."""
    return "; ".join(
        ": ".join(
            filter(None, [".".join(map(str, fault["loc"])), fault["msg"].removeprefix("Value error, ")])
        )
        for fault in error.errors()
    )
