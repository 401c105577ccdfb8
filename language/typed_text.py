"""Text that a user typed."""

from typing import Any

from ..errors import UsageError

MAX_QUESTION_CHARS = 8000


def clean_text(text: Any, what: str) -> str:
    """Typed text, without the characters that no store can hold."""
    if not isinstance(text, str) or not text.strip():
        raise UsageError(f"The {what} is empty.")
    if len(text) > MAX_QUESTION_CHARS:
        raise UsageError(f"The {what} has {len(text):,} characters, and the limit is {MAX_QUESTION_CHARS:,}.")
    return text.replace("\0", "").encode(errors="replace").decode().strip()
