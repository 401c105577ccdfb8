"""Every fixed phrase that a reader sees, from phrases/<language>.toml."""

import tomllib
from pathlib import Path

from ..language.detect import language_code

# Read at import, because label() is called from async code, which must not touch the disk.
PHRASES: dict[str, dict[str, str]] = {
    path.stem: tomllib.loads(path.read_text(encoding="utf-8"))
    for path in Path(__file__).with_name("phrases").glob("*.toml")
}


def label(key: str, language: str, **values: object) -> str:
    """A phrase as plain text, in English if the language has none.

    A `count` of 1 picks the singular, and a list is joined as the language joins one.
    """
    phrases = PHRASES.get(language_code(language), PHRASES["en"])
    phrase = phrases.get(f"{key}_one", phrases[key]) if values.get("count") == 1 else phrases[key]
    for name, value in values.items():
        if isinstance(value, list | tuple):
            values[name] = phrases["comma"].join(map(str, value))
    return phrase.format_map(values)
