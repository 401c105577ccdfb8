"""From flags to settings."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from ...book import Sourcebook
from ...errors import UsageError
from ...library.home import require_library
from ...settings import Settings, load_settings, parse_setting


def settings_of(args: Namespace) -> dict[str, Any]:
    settings = {}
    for pair in args.set:
        name, equals, value = pair.partition("=")
        if not equals:
            raise UsageError(f"--set takes NAME=VALUE, not '{name}'.")
        settings[name] = parse_setting(name, value)
    return settings | {k: v for k, v in vars(args).items() if k in Settings.model_fields and v is not None}


def open_book(args: Namespace) -> Sourcebook:
    """Only a command that adds documents may create the library that `--library` names."""
    given = settings_of(args)
    if (
        "library" in given
        and not (args.handler == "documents:add" and args.paths)
        and not vars(args).get("docs")
    ):
        settings = load_settings(**given).anchored()
        if settings.library != Settings.model_fields["library"].default:
            require_library(settings.home, settings.library)
    return Sourcebook(**given)


def read_text(path: str) -> str:
    try:
        return Path(path).read_text("utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise UsageError(
            f"Cannot read {path}: {getattr(error, 'strerror', None) or 'it is not UTF-8'}."
        ) from error
