"""Reading the notes that a user asked to have remembered, as far as rules can."""

import re
from collections.abc import Sequence

from ..language.detect import language_code

_REMEMBER = re.compile(r"(?:(?:please\s+)?remember(?:\s+that\b|\s*:)|请?记住[:：,，]?)\s*(.+)", re.I | re.S)
_LANGUAGE = re.compile(
    r"\b(?:answers?|reports?|repl(?:y|ies)|write|respond)\b.{0,30}?\bin (\w+)|用(\w{1,3}[文语])", re.I
)
_TERM = re.compile(r"""["“']?(\w[\w -]{0,40}?)["”']?\s*(?:\bmeans\b|\bstands for\b|=|是指|指的是)\s*(.+)""")


def note_to_keep(message: str) -> str | None:
    """The note in "Remember that ...". "Remember that clause? What does it say?" is a question."""
    match = _REMEMBER.fullmatch(message.strip())
    return match[1] if match and not re.search("[?？]", message) else None


def preferred_language(notes: Sequence[str]) -> str | None:
    for note in reversed(notes):
        for match in _LANGUAGE.finditer(note):
            name = match[1] or match[2]
            if len(code := language_code(name)) == 2 and code != name.lower():
                return code
    return None


def with_house_terms(question: str, notes: Sequence[str]) -> str:
    """Spell out each "X means Y", so that a search finds the documents' own words."""
    for note in notes:
        if match := _TERM.fullmatch(note):
            term, meaning = match[1], match[2].strip(" .。\"“”'")
            found = re.search(rf"(?<![A-Za-z0-9]){re.escape(term)}(?![A-Za-z0-9])", question, re.I)
            if found and meaning not in question:
                question = f"{question[: found.end()]} ({meaning}){question[found.end() :]}"
    return question
