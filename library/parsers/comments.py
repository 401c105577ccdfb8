"""Reviewers' comments. They are searchable, and marked so that none is taken for the document's own words."""

import re

from .characters import clean, unwrap
from .document import Block
from .inline import sentences

_COMMENT = re.compile(r"\[comment(?: by | on |: )")
COMMENT_START = re.compile(rf"\n\n{_COMMENT.pattern}")
_LONGEST_NAME = 60


def comment_block(text: str, author: str = "", on: str = "", page: int | None = None) -> Block:
    """`on` is the text or the cell that it is attached to. Each sentence has its own mark."""
    author, on, text = (unwrap(clean(part)) for part in (author, on, text))
    by = f" by {author[:_LONGEST_NAME]}" if author else ""
    if len(on) > _LONGEST_NAME:
        on = on[:_LONGEST_NAME].rsplit(" ", 1)[0] + "…"
    # A full stop inside the label would end a sentence, and part the comment from its mark.
    label = re.sub(
        r"[.!?。！？](?=\s|$|[^\x00-\x7f])|[。！？]", "", by + (f" on “{on.rstrip('.!?')}”" if on else "")
    )
    marked = [f"[comment{'' if at else label}: {part}]" for at, part in enumerate(sentences(text))]
    return Block("comment", " ".join(marked), page=page)


def is_comment(text: str) -> bool:
    """Whether a passage, or a sentence from one, is a comment. Comments have passages of their own."""
    return _COMMENT.match(text.lstrip()) is not None
