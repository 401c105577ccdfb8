"""Build a prompt, so that a user's or a document's text stays text."""

import re
from collections.abc import Awaitable, Collection, Iterable, Mapping, Sequence
from contextvars import ContextVar
from typing import TypeVar

from ...errors import ContextError
from ...evidence import Evidence
from ...models.gateway import Gateway, NoUsableReplyError, Prompt
from ...prompts import TEMPLATES
from .markup import TaggedPrompt, as_text, tagged

__all__ = [
    "Field",
    "as_text",
    "current_task",
    "known_text",
    "numbered",
    "optional",
    "origin",
    "prompt",
    "require_room",
    "safe_label",
    "source_blocks",
    "tagged",
    "with_reminder",
]

# The task that a call is made for, so that its tokens are counted to it.
current_task: ContextVar[str | None] = ContextVar("current_task", default=None)

_LANGUAGES = {
    "en": "English",
    "zh": "Chinese",
    "de": "German",
    "fr": "French",
    "es": "Spanish",
    "pt": "Portuguese",
    "it": "Italian",
    "ja": "Japanese",
}

_Reply = TypeVar("_Reply")
Field = str | int | Sequence[str] | Mapping[str, str]


def prompt(
    role: str, fields: Mapping[str, Field], evidence: Sequence[str] = (), also: Sequence[str] = ()
) -> Prompt:
    """A role's instructions, with each field that has a value in a tag of its name."""
    system = [TEMPLATES[name] for name in (role, *also, *(["data"] if evidence else []))]
    user = [tagged(name, _text(name, value)) for name, value in fields.items() if value]
    return TaggedPrompt("\n\n".join(system), "\n".join(user), evidence)


def with_reminder(request: Prompt, question: str) -> Prompt:
    """Repeat the question after the sources. A small model follows what it read last, or else rambles."""
    request.reminder = TEMPLATES["reminder"].format(question=as_text(question))
    return request


async def optional(call: Awaitable[_Reply], step: str, gateway: Gateway) -> _Reply | None:
    """A step that a report can do without. If the model cannot do it, the user is told."""
    try:
        return await call
    except NoUsableReplyError as error:
        gateway.warn(f"{step} was left out. {error}")
        return None


def require_room(request: Prompt) -> None:
    """Call it before taking a reply to mean that the evidence holds nothing."""
    if request.evidence and request.left_out == len(request.evidence):
        raise ContextError(
            "The evidence does not fit the model's context, so the model could not read it. "
            "Give it a larger context and set `context_tokens` to that, or use another model."
        )


def origin(item: Evidence, old: Collection[str] = ()) -> str:
    """Where a passage is from, without a path or a URL: a model must have none to write."""
    place = " › ".join(dict.fromkeys(filter(None, [item.title, *item.headings[-2:]])))
    notes = [
        item.date,
        item.status if item.status != "current" else "superseded" if item.document in old else None,
        item.kind if item.kind != "document" else None,
    ]
    about = ", ".join(filter(None, notes))
    return as_text(f"{place} ({about})" if about else place).replace('"', "'")


def source_blocks(
    evidence: Iterable[Evidence],
    texts: Mapping[str, str] | None = None,
    old: Collection[str] = (),
    first: int = 1,
) -> list[str]:
    """Sources keyed E1, E2 and so on. `texts` are condensed forms to show, by evidence key."""
    blocks = []
    for number, item in enumerate(evidence, first):
        text = (texts or {}).get(item.key, item.text)
        text = f"{item.lead.text}\n{text}" if item.lead else text
        blocks.append(tagged("source", text, f' key="E{number}" from="{origin(item, old)}"'))
    return blocks


def known_text(evidence: Iterable[Evidence], *others: str) -> str:
    return " ".join([*others, *(f"{origin(item)} {item.text}" for item in evidence)])


def safe_label(label: str, known: str, otherwise: str) -> str:
    """Headings and gaps are not claims, so they may not bring in a link, a quotation or a figure."""
    label = re.sub(r"^[#\s]+|^\d+[.)]\s+|\[E\d+\]|[*`]", "", label).strip()
    invented = any(
        token not in known for token in re.findall(r"\d+(?:[.,]\d+)*|\S+(?:://|@|\.[a-z]{2,}\b)\S*", label)
    )
    return otherwise if invented or not label or re.search(r'["“”]', label) else label


def numbered(lines: Iterable[str]) -> list[str]:
    return [f"{number}. {line}" for number, line in enumerate(lines, 1)]


def _text(name: str, value: Field) -> str:
    if isinstance(value, str | int):
        return _LANGUAGES.get(str(value), str(value)) if name == "language" else str(value)
    lines = [f"{key}: {text}" for key, text in value.items()] if isinstance(value, Mapping) else value
    return "\n".join(["", *lines, ""])
