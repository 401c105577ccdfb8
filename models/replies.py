"""Reading what a model wrote, however it wrapped it."""

import contextlib
import json
import re
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import json_repair
from langchain_core.messages import AIMessage
from pydantic import BaseModel, ValidationError

from ..evidence import digest
from ..settings import describe_invalid
from .escapes import keep_backslashes
from .exchange import Reply

T = TypeVar("T", bound=BaseModel)

_THOUGHT_END = re.compile(r"</think(?:ing)?>", re.IGNORECASE)
_THOUGHT_START = re.compile(r"\s*<think(?:ing)?>", re.IGNORECASE)
_FENCED = re.compile(r"```(?:markdown|md|text)?\n(.*)\n```", re.DOTALL)
_OBJECT_START = re.compile(r"""\{\s*(?:["'“}]|\w+\s*:|//)""")
_STRING_OR_BRACE = re.compile(r'"(?:[^"\\]|\\.)*+"|[{}]', re.DOTALL)
_MOST_OBJECTS = 20


class UnusableError(Exception):
    """Why a reply cannot be used, in words that the model is shown."""


def thinks(reply: Reply) -> bool:
    marked = _THOUGHT_START.match(reply.content) or _THOUGHT_END.search(reply.content)
    return bool(reply.reasoning or reply.reasoning_tokens or marked)


def _answer(content: str) -> str:
    """Without the thinking. Some chat templates write its opening tag themselves, so only the end shows."""
    after = _THOUGHT_END.split(content)[-1]
    return "" if _THOUGHT_START.match(after) else after.strip()


def read_text(reply: Reply, clean: Callable[[str], str] = str) -> str:
    text = clean(_answer(reply.content)).strip()
    if (fenced := _FENCED.fullmatch(text)) and "```" not in fenced[1]:
        text = fenced[1].strip()
    if not text:
        raise UnusableError("it was empty")
    return text


def read_structured(reply: Reply, shape: type[T], clean: Callable[[str], str] = str) -> T:
    text = reply.tool_calls[0]["arguments"] if reply.tool_calls else reply.content
    if not text.strip():
        raise UnusableError("it was empty")
    reasons = []
    for data in _candidates(text):
        try:
            return _validated(_cleaned(data, clean), shape)
        except UnusableError as error:
            reasons.append(str(error))
        except RecursionError:
            reasons.append("it was nested too deeply")
    raise UnusableError(reasons[0] if reasons else "it held no complete JSON object")


def read_step(reply: Reply) -> AIMessage:
    if not reply.tool_calls:
        return AIMessage(read_text(reply))
    calls: list[dict[str, Any]] = []
    for number, call in enumerate(reply.tool_calls):
        arguments = next(_candidates(call["arguments"] or "{}"), None)
        if not isinstance(arguments, dict):
            raise UnusableError(f"the arguments for {call['name']} were not a JSON object")
        unique = call["id"] and all(call["id"] != other["id"] for other in calls)
        call_id = call["id"] if unique else digest(call, number)[:9]
        calls.append({"id": call_id, "name": call["name"], "args": arguments})
    return AIMessage(
        _answer(reply.content), tool_calls=calls, additional_kwargs={"native": reply.native or {}}
    )


def _candidates(text: str) -> Iterator[Any]:
    """The JSON values in a text. The last comes first, since drafts and examples go before an answer."""
    with contextlib.suppress(ValueError, RecursionError):
        data = json.loads(keep_backslashes(text), strict=False)
        if not isinstance(data, str):
            yield data
            return
        text = data  # encoded twice
    text = _THOUGHT_END.split(text)[-1]
    if '{\\"' in text and not _OBJECT_START.search(text):
        text = text.replace('\\"', '"')
    spans = list(_object_spans(text))
    first, last = _OBJECT_START.search(text), text.rfind("}")
    if first and text.count("{") == text.count("}") and (first.start(), last + 1) not in spans:
        spans.insert(0, (first.start(), last + 1))  # a stray quotation mark hides where an object ends
    for start, end in reversed(spans):
        with contextlib.suppress(ValueError, RecursionError):
            yield json_repair.loads(keep_backslashes(text[start:end]))


def _object_spans(text: str) -> Iterator[tuple[int, int]]:
    """Outermost objects that close. Repairing one that does not would pass off half a reply as whole."""
    position = 0
    for _ in range(_MOST_OBJECTS):
        if not (opening := _OBJECT_START.search(text, position)):
            return
        depth = 0
        for mark in _STRING_OR_BRACE.finditer(text, opening.start()):
            depth += {"{": 1, "}": -1}.get(mark[0], 0)
            if depth == 0:
                position = mark.end()
                yield opening.start(), position
                break
        else:
            return


def _validated(data: Any, shape: type[T]) -> T:
    names = [field.alias or name for name, field in shape.model_fields.items()]
    if isinstance(data, list) and len(data) == 1 and isinstance(data[0], dict) and data[0].keys() & names:
        data = data[0]
    elif isinstance(data, list) and len(names) == 1:
        data = {names[0]: data}
    if isinstance(data, dict) and len(data) == 1 and not data.keys() & names:
        data = next(iter(data.values()))  # wrapped in the schema's name
    # Where every field has a default, any object at all would pass.
    if not isinstance(data, dict) or not data.keys() & names:
        raise UnusableError(f"it should be a JSON object with the keys {', '.join(names)}")
    with contextlib.suppress(ValidationError):
        return shape.model_validate(data)
    try:
        return shape.model_validate(_without_nulls(data))
    except ValidationError as error:
        raise UnusableError(describe_invalid(error)[:400]) from None


def _cleaned(data: Any, clean: Callable[[str], str]) -> Any:
    if isinstance(data, dict):
        return {key: _cleaned(value, clean) for key, value in data.items()}
    if isinstance(data, list):
        return [_cleaned(each, clean) for each in data]
    return clean(data) if isinstance(data, str) else data


def _without_nulls(data: Any) -> Any:
    """Models write null for "nothing to say", where the schema has a default."""
    if isinstance(data, dict):
        return {key: _without_nulls(value) for key, value in data.items() if value is not None}
    return [_without_nulls(each) for each in data] if isinstance(data, list) else data
