"""A user's answer to a pause, in any of its accepted forms."""

import json
from collections.abc import Sequence
from typing import Any

from ..errors import UsageError
from ..language.typed_text import clean_text
from ..schemas import Pending
from .request import parse_request

_WORDS = {
    "accept": "accept",
    "yes": "accept",
    "y": "accept",
    "reject": "reject",
    "no": "reject",
    "n": "reject",
}


def parse_answer(pending: Sequence[Pending], answer: Any) -> dict[str, Any]:
    """By pending id: the text of a clarification, or a decision with its `action`."""
    ids = [item["id"] for item in pending]
    if isinstance(answer, str) and pending[0]["kind"] != "clarification" and answer.lstrip().startswith("{"):
        try:
            answer = json.loads(answer)
        except ValueError as error:
            raise UsageError(f"The answer is not valid JSON: {error}") from error
    if not isinstance(answer, dict) or "action" in answer:
        answer = dict.fromkeys(ids, answer)
    if set(answer) != set(ids):
        raise UsageError(f"The pause waits for an answer to each of: {', '.join(ids)}.")
    return {item["id"]: _parse(item["kind"], answer[item["id"]]) for item in pending}


def _parse(kind: str, answer: Any) -> Any:
    if kind == "clarification":
        if not isinstance(answer, str):
            raise UsageError("The run asked a question: answer it with text.")
        return clean_text(answer, "answer") if answer.strip() else ""
    decision = {"action": _WORDS.get(answer.strip().lower())} if isinstance(answer, str) else answer
    if not isinstance(decision, dict) or decision.get("action") not in ("accept", "edit", "reject"):
        raise UsageError('Answer with "accept", "reject", or {"action": "edit", "plan": ...}.')
    accepts_own_plan = kind == "plan" and decision["action"] == "accept" and decision.get("plan")
    if decision["action"] != "edit" and not accepts_own_plan:
        return {"action": decision["action"]}
    if kind == "plan":
        tasks = parse_request({"plan": decision.get("plan") or []}).plan or []
        return {"action": "edit", "plan": [task.model_dump(mode="json") for task in tasks]}
    arguments = decision.get("arguments", decision.get("plan"))
    if not isinstance(arguments, dict):
        raise UsageError('Edit a tool call with {"action": "edit", "arguments": {...}}.')
    return {"action": "edit", "arguments": arguments}
