"""List the documents in a folder, and tell a deleted file from one that is out of reach."""

import os
import stat
from collections import deque
from dataclasses import dataclass, field
from pathlib import Path

# Types that people take for documents. Those that cannot be read are reported, where code and media are not.
_DOCUMENT_TYPES = """doc docm dot dotx odt ott rtf pages wpd wps xls xlsb xlsm ods numbers ppt pptm pps ppsx
odp eml msg mbox mht mhtml xps oxps djvu mobi azw azw3 chm one pub vsd vsdx tex adoc asciidoc org ipynb tif
tiff gdoc gsheet gslides zip 7z rar"""
DOCUMENT_SUFFIXES = frozenset(f".{suffix}" for suffix in _DOCUMENT_TYPES.split())
_HIDDEN = (".", "~$")  # the second begins Office's lock files
_MACHINERY = frozenset(
    ["__MACOSX", "__pycache__", "node_modules", "site-packages", "lost+found", "$RECYCLE.BIN"]
)


@dataclass
class Listing:
    files: dict[Path, os.stat_result] = field(default_factory=dict)
    outages: dict[Path, str] = field(default_factory=dict)  # what could not be reached, and why


def identity(status: os.stat_result) -> str:
    return f"{status.st_dev}:{status.st_ino}"


def walk(root: Path, home: Path, readable: frozenset[str]) -> Listing:
    """Every document at or below `root`, once. A file that is named itself counts whatever its type."""
    listing = Listing()
    wanted = readable | DOCUMENT_SUFFIXES
    # A link that leads back up would bring in the folder's neighbours.
    seen = {home, *_real(root).parents} - {_real(root)}
    # Links wait until all else is listed, so that a file is known by its real name.
    waiting = deque([(root, _real(root))])
    while waiting:
        path, real = waiting.popleft()
        if real in seen:
            continue
        try:
            status = path.stat()
            if stat.S_ISDIR(status.st_mode):
                seen.add(real)
                with os.scandir(path) as scan:
                    entries = sorted(scan, key=lambda entry: entry.name)
                for entry in entries:
                    if entry.name.startswith(_HIDDEN) or entry.name in _MACHINERY:
                        continue
                    child = path / entry.name
                    if entry.is_symlink():
                        waiting.append((child, _real(child)))
                    elif entry.is_dir() or child.suffix.lower() in wanted:
                        waiting.appendleft((child, real / entry.name))
            elif stat.S_ISREG(status.st_mode) and (path == root or path.suffix.lower() in wanted):
                seen.add(real)
                listing.files[path] = status
        except FileNotFoundError:
            continue  # deleted just now, or a broken link: `out_of_reach` judges what was known there
        except OSError as error:
            if not os.path.islink(path) or path.suffix.lower() in wanted:  # noqa: PTH114 (never raises)
                listing.outages[path] = error.strerror or str(error)
    return listing


def out_of_reach(file: Path, device: int, root: Path, root_identity: str) -> tuple[Path, str] | None:
    """The folder that hides a missing file, and why; or None if the file was deleted.

    `root` is the folder that was added, or that holds the file that was.
    """
    for folder in file.parents:
        try:
            status = folder.stat()
            if not stat.S_ISDIR(status.st_mode):
                return None
            replaced = status.st_dev != device or (folder == root and identity(status) != root_identity)
            if replaced and all(child.name.startswith(_HIDDEN) for child in folder.iterdir()):
                return folder, "it is empty and is not the folder that was read, as if a drive were unmounted"
            return None
        except (FileNotFoundError, NotADirectoryError):
            if folder == root or folder.is_symlink():
                return folder, "it is missing"
        except OSError as error:
            return folder, error.strerror or str(error)
    return None


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # `resolve` raises on a loop of links
