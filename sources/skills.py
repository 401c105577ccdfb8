"""Skills: folders with a SKILL.md that shapes a plan and a report. Only that file is read; nothing is run."""

import re
from dataclasses import dataclass
from pathlib import Path

import yaml

from ..errors import UsageError

LONGEST_FILE = 100_000  # bytes; the instructions go into prompts
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$(.*)", re.DOTALL | re.MULTILINE)
_NAME = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")
_SECTIONS = re.compile(r"^## +Sections:? *\n(.*?)(?=^#|\Z)", re.DOTALL | re.MULTILINE | re.IGNORECASE)
_ITEM = re.compile(r"^(?:[-*+]|\d+[.)]) +(.+(?:\n +\S.*)*)", re.MULTILINE)


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    instructions: str
    sections: list[tuple[str, str]]  # a report's headings, each with the question that it answers


def load_skills(folder: Path) -> dict[str, Skill]:
    skills = {}
    for path in sorted(folder.expanduser().glob("*/SKILL.md")):
        try:
            skill = _read(path)
        except (OSError, ValueError) as error:
            raise UsageError(f"The skill {path} cannot be used: {error}.") from error
        skills[skill.name] = skill
    return skills


def _read(path: Path) -> Skill:
    if path.stat().st_size > LONGEST_FILE:
        raise ValueError(f"it is longer than {LONGEST_FILE:,} bytes")
    parts = _FRONT_MATTER.match(path.read_text("utf-8-sig"))
    if not parts:
        raise ValueError("it should begin with YAML front matter between two --- lines")
    try:
        fields = yaml.load(parts[1], yaml.BaseLoader)  # every value stays text, even `name: 2024`
    except (yaml.YAMLError, RecursionError) as error:
        problem = getattr(error, "problem", "it is malformed")
        raise ValueError(
            f"its front matter is not YAML ({problem}); quote a value that has a colon"
        ) from error
    fields = fields if isinstance(fields, dict) else {}
    name, description = fields.get("name"), fields.get("description")
    if not (isinstance(name, str) and len(name) <= 64 and _NAME.fullmatch(name)):
        raise ValueError("`name` should be 1 to 64 lower-case letters, digits and single hyphens")
    if name != path.parent.name:
        raise ValueError(f"`name` should be its folder's name, '{path.parent.name}'")
    if not (isinstance(description, str) and 0 < len(description.strip()) <= 1024):
        raise ValueError("`description` should be 1 to 1,024 characters")
    return Skill(name, " ".join(description.split()), parts[2].strip(), _sections(parts[2]))


def _sections(instructions: str) -> list[tuple[str, str]]:
    listed = _SECTIONS.search(instructions)
    sections = []
    for item in _ITEM.findall(listed[1] if listed else ""):
        title, *question = re.split("[:：]", " ".join(item.replace("**", "").split()), maxsplit=1)
        sections.append((title.strip(), "".join(question).strip() or title.strip()))
    return sections
