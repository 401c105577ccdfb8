"""From flags to settings."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from ...book import Sourcebook
from ...errors import UsageError
from ...settings import Settings, parse_setting


def settings_of(args: Namespace) -> dict[str, Any]:
    settings = {}
    for pair in args.set:
        name, equals, value = pair.partition("=")
        if not equals:
            raise UsageError(f"--set takes NAME=VALUE, not '{name}'.")
        settings[name] = parse_setting(name, value)
    return settings | {k: v for k, v in vars(args).items() if k in Settings.model_fields and v is not None}


def open_book(args: Namespace) -> Sourcebook:
    return Sourcebook(**settings_of(args))


def read_text(path: str) -> str:
    try:
        return Path(path).read_text("utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise UsageError(
            f"Cannot read {path}: {getattr(error, 'strerror', None) or 'it is not UTF-8'}."
        ) from error
