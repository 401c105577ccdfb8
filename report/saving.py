"""Write a result to a file, in the format that its extension names."""

from pathlib import Path

from ..errors import StorageError, UsageError
from ..schemas import Result
from ..storage.database import replacing
from .export import export, format_named


def check_target(path: Path) -> str:
    """The file's format. A run calls this first, so that a slip in the name wastes no work."""
    format = format_named(path.suffix)
    if path.is_dir() or not path.parent.is_dir():
        raise UsageError(f"Cannot write {path}: {'it is a folder' if path.is_dir() else 'no such folder'}.")
    return format


def save(result: Result, path: Path) -> None:
    content = export(result, check_target(path))
    try:
        with replacing(path) as unfinished:  # a full disk must not destroy the file that was there
            unfinished.write_bytes(content)
    except OSError as error:
        raise StorageError(f"Cannot write {path}: {error.strerror}.") from error
