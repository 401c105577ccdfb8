"""What leaves the machine names documents, never the folders that they lie in."""

import re
from typing import Any

_ABSOLUTE = re.compile(r"/|\\\\|[A-Za-z]:[\\/]|file://")
# In a message: a quoted path, which may hold spaces, or the folders of a bare one.
_QUOTED_FOLDERS = re.compile(
    r"""(?<=['"])(?:[A-Za-z]:\\|/(?!/))[^'"\n]{0,1000}[\\/](?=[^'"\n\\/]{1,255}['"])"""
)
_BARE_FOLDERS = re.compile(r"""(?<![^\s(\[=：])(?:[A-Za-z]:\\|/)(?:[^\s\\/]+[\\/]+)+(?=[^\s\\/])""")
_NAMES = frozenset({"document", "name", "path", "sources", "scope"})
_MESSAGES = frozenset({"reason", "error", "missing", "notes"})


def shareable(data: Any) -> Any:
    """A copy of plain data with names in place of absolute paths. Source text is left as it is."""
    return _share(data, "")


def _share(data: Any, key: str) -> Any:
    if isinstance(data, dict):
        shared = {name: _share(value, name) for name, value in data.items()}
        for field in ("document", "path"):
            if shared.get("name") and isinstance(data.get(field), str) and _ABSOLUTE.match(data[field]):
                shared[field] = shared["name"]
        return shared
    if isinstance(data, list | tuple):
        return [_share(item, key) for item in data]
    if isinstance(data, str) and key in _NAMES:
        return public_name(data)
    if isinstance(data, str) and key in _MESSAGES:
        return without_folders(data)
    return data


def public_name(name: str) -> str:
    """The last part of an absolute path. Anything else is already fit to show."""
    return re.split(r"[\\/]", name.rstrip("\\/"))[-1] if _ABSOLUTE.match(name) else name


def without_folders(message: str) -> str:
    """A message in which each absolute path is cut down to its last part."""
    return _BARE_FOLDERS.sub("", _QUOTED_FOLDERS.sub("", message))
