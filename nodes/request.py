"""A question and its options, validated."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from ..errors import UsageError
from ..library.places import absolute
from ..plans import Task
from ..report.structure import Outline
from ..reviews.columns import parse_columns
from ..schemas import ColumnData, plain
from ..settings import describe_invalid
from ..state import RequestData

MAX_TASKS = 200
MAX_SECTIONS = 50


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid")

    sources: list[str] = []
    report_type: Literal["auto", "short_answer", "long_document"] | None = None
    assumptions: list[str] = []
    plan: list[Task] | None = Field(default=None, min_length=1, max_length=MAX_TASKS)
    columns: list[ColumnData] | None = None
    outline: Outline | None = None
    approve: bool = False
    web: bool = False

    @field_validator("sources", "assumptions", mode="before")
    @classmethod
    def _one_or_many(cls, value: Any) -> Any:
        values = [value] if isinstance(value, str | os.PathLike) else value
        if not isinstance(values, Iterable) or isinstance(values, Mapping | bytes):
            return values
        return [os.fspath(item) if isinstance(item, os.PathLike) else item for item in values]

    @field_validator("outline", mode="before")
    @classmethod
    def _headings_are_enough(cls, value: Any) -> Any:
        outline = {"sections": value} if isinstance(value, list) else value
        if not isinstance(outline, dict) or not isinstance(sections := outline.get("sections"), list):
            return outline
        if not 0 < len(sections) <= MAX_SECTIONS:
            raise ValueError(f"should have 1 to {MAX_SECTIONS} sections")
        sections = [s if isinstance(s, dict) else {"title": s} for s in sections]
        return outline | {
            "sections": [
                section
                | {"section_id": f"s{number}", "question": section.get("question") or section.get("title")}
                for number, section in enumerate(sections, 1)
            ]
        }

    def plain(self) -> RequestData:
        """As plain data. An outline keeps only what was given, so a word budget left out stays open."""
        outline = self.outline.model_dump(exclude_unset=True) if self.outline else None
        data: RequestData = plain(self) | {"outline": outline}
        return data

    @property
    def urls(self) -> list[str]:
        return [source for source in self.sources if source.lower().startswith(("http://", "https://"))]

    def paths(self) -> list[str]:
        """The sources on disk, absolute, so that a resume may start in another folder."""
        paths = []
        for source in self.sources:
            if source not in self.urls:
                path = Path(source).expanduser()
                if not source or not os.path.exists(path):  # noqa: PTH110 - Path.exists raises on a long name
                    raise UsageError(f"No such file or folder: {source}")
                paths.append(str(absolute(source)))  # a link stays one, since it may be pointed elsewhere
        return paths


def parse_request(options: Mapping[str, Any]) -> Request:
    given = {name: value for name in Request.model_fields if (value := options.get(name)) is not None}
    if "columns" in given:
        if "plan" in given or "outline" in given:
            raise UsageError("A review has its columns in place of a `plan` and an `outline`.")
        given["columns"] = parse_columns(given["columns"])
    try:
        return Request(**given)
    except ValidationError as error:
        raise UsageError(f"Bad option: {describe_invalid(error)}") from None
