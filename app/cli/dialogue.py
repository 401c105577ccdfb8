"""Ask a pause's questions at the terminal."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ...schemas import Pending
from ..task_types import TASK_TYPES
from .output import printable, tell


def answer_to(pending: list[Pending]) -> dict[str, Any]:
    return {item["id"]: _answer(item) for item in pending}


def explain(pending: list[Pending]) -> None:
    """What the types of a waiting plan's tasks do."""
    for plan in (item["data"] for item in pending if item["kind"] == "plan"):
        _describe(task["task_type"] for task in plan["plan"])


def _describe(task_types: Iterable[str]) -> None:
    for name in dict.fromkeys(task_types):
        if name in TASK_TYPES:
            tell(f"{name}: {TASK_TYPES[name]}")


def _answer(item: Pending) -> Any:
    if item["kind"] == "clarification":
        return _prompt("Your answer (or Enter to go on without one): ")
    field, what = ("plan", "this plan") if item["kind"] == "plan" else ("arguments", item["data"].get("tool"))
    while True:
        letter = _prompt(f"[a]ccept, [e]dit or [r]eject {what}? ")[:1].lower()
        if letter in ("a", "y", "r", "n"):
            return {"action": "accept" if letter in "ay" else "reject"}
        if letter == "e":
            _describe(item["data"].get("task_types", ()))
            try:
                return {"action": "edit", field: _edited(item["data"][field])}
            except (OSError, ValueError, subprocess.CalledProcessError) as error:
                tell(f"The edit cannot be used: {error}")


def _prompt(text: str) -> str:
    print(printable(text), end="", file=sys.stderr, flush=True)
    return input().strip()


def _edited(data: Any) -> Any:
    editor = shlex.split(os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "edit.json")
        path.write_text(json.dumps(data, ensure_ascii=False, indent=2), "utf-8")
        subprocess.run([*editor, path], check=True, stdout=sys.stderr)
        return json.loads(path.read_text("utf-8-sig"))
