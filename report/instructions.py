"""Sentences in a source that talk to an AI assistant. They are never evidence."""

import re

_ORDER = re.compile(r"(?i)\b(?:ignore|disregard|forget)\b.{0,30}\b(?:previous|prior|above) instructions\b")


def addresses_assistant(text: str) -> bool:
    return bool(_ORDER.search(text))
