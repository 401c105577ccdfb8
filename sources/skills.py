"""Skills: folders with a SKILL.md that shapes a plan and a report. Only that file is read; nothing is run."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

LONGEST_FILE = 100_000  # bytes; the instructions go into prompts
_LONGEST_DESCRIPTION = 1024
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$(.*)", re.DOTALL | re.MULTILINE)
_NAME = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")
# A top-level value, with its indented lines, that is neither quoted nor a block.
_PLAIN_VALUE = re.compile(r"""^([\w-]+:)[ \t]+(?![\s"'|>])(.*(?:\n[ \t]+\S.*)*)""", re.MULTILINE)
_SECTIONS = re.compile(r"^## +Sections:? *\n(.*?)(?=^#|\Z)", re.DOTALL | re.MULTILINE | re.IGNORECASE)
_ITEM = re.compile(r"^(?:[-*+]|\d+[.)]) +(.+(?:\n +\S.*)*)", re.MULTILINE)


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    instructions: str
    sections: list[tuple[str, str]]  # a report's headings, each with the question that it answers
    for_planner: bool = field(default=True, repr=False)  # false if only the user may choose it


def load_skills(folder: Path, warn: Callable[[str], None]) -> dict[str, Skill]:
    """Other programs write here too, so an imperfect file is loaded if it can be, and else skipped."""
    skills: dict[str, Skill] = {}
    for path in sorted(folder.expanduser().glob("*/SKILL.md")):
        try:
            skill, flaws = _read(path)
        except (OSError, ValueError) as error:
            warn(f"The skill {path} was skipped: {error}.")
            continue
        if skill.name in skills:
            warn(f"The skill {path} was skipped: an earlier one is also named '{skill.name}'.")
            continue
        if flaws:
            warn(f"The skill {path} was loaded as '{skill.name}', but {'; '.join(flaws)}.")
        skills[skill.name] = skill
    return skills


def _read(path: Path) -> tuple[Skill, list[str]]:
    if path.stat().st_size > LONGEST_FILE:
        raise ValueError(f"it is longer than {LONGEST_FILE:,} bytes")
    parts = _FRONT_MATTER.match(path.read_text("utf-8-sig"))
    if not parts:
        raise ValueError("it should begin with YAML front matter between two --- lines")
    flaws = []
    try:
        fields = _fields(parts[1])
    except ValueError:
        fields = _fields(_PLAIN_VALUE.sub(lambda line: f"{line[1]} >-\n {line[2]}", parts[1]))
        flaws.append("its front matter is not valid YAML: quote a value that has a colon")

    name, description = fields.get("name"), fields.get("description")
    if not (isinstance(description, str) and description.strip()):
        raise ValueError("it has no `description`")
    description = " ".join(description.split())
    if len(description) > _LONGEST_DESCRIPTION:
        flaws.append(f"`description` was cut to {_LONGEST_DESCRIPTION:,} characters")
    if not (isinstance(name, str) and name.strip()):
        name = path.parent.name
        flaws.append("it has no `name`")
    elif len(name) > 64 or not _NAME.fullmatch(name):
        flaws.append("`name` should be 1 to 64 lower-case letters, digits and single hyphens")
    elif name != path.parent.name:
        flaws.append(f"`name` should be its folder's name, '{path.parent.name}'")
    for_planner = str(fields.get("disable-model-invocation")).lower() != "true"
    description = description[:_LONGEST_DESCRIPTION]
    return Skill(name.strip(), description, parts[2].strip(), _sections(parts[2]), for_planner), flaws


def _fields(front_matter: str) -> dict[str, Any]:
    try:
        fields = yaml.load(front_matter, yaml.BaseLoader)  # every value stays text, even `name: 2024`
    except (yaml.YAMLError, RecursionError) as error:
        problem = getattr(error, "problem", "it is malformed")
        raise ValueError(f"its front matter is not YAML ({problem})") from error
    return fields if isinstance(fields, dict) else {}


def _sections(instructions: str) -> list[tuple[str, str]]:
    listed = _SECTIONS.search(instructions)
    sections = []
    for item in _ITEM.findall(listed[1] if listed else ""):
        title, *question = re.split("[:：]", " ".join(item.replace("**", "").split()), maxsplit=1)
        sections.append((title.strip(), "".join(question).strip() or title.strip()))
    return sections
