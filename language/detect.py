"""Which language a text is in."""

import re

from .terms import HAN


def language_of(text: str) -> str:
    """An ISO 639-1 code."""
    han = len(re.findall(f"[{HAN}]", text))
    return "zh" if han > len(re.findall("[A-Za-z]+", text)) else "en"
