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
    links: dict[Path, Path] = field(default_factory=dict)  # the symbolic links met, and where each leads
    targets: dict[Path, Path] = field(default_factory=dict)  # the real path of each file behind a link

    def include(self, inner: "Listing") -> None:
        """Add what a walk of a path within found, but no file a second time under another name."""
        listed = {*self.files, *self.targets.values()} if inner.targets else ()
        for path, status in inner.files.items():
            if path not in inner.targets:
                self.files[path] = status
            elif inner.targets[path] not in listed:
                self.files[path], self.targets[path] = status, inner.targets[path]
        self.outages |= inner.outages
        self.links |= inner.links


def identity(status: os.stat_result) -> str:
    return f"{status.st_dev}:{status.st_ino}"


def is_walked(relative: Path) -> bool:
    """Whether a walk goes down to this path."""
    return not any(part.startswith(_HIDDEN) or part in _MACHINERY for part in relative.parts)


def walk(root: Path, home: Path, readable: frozenset[str]) -> Listing:
    """Every document at or below `root`, once. A file that is named itself counts whatever its type."""
    listing = Listing()
    wanted = readable | DOCUMENT_SUFFIXES
    # A link that leads back up would bring in the folder's neighbours.
    barred = {home, *_real(root).parents} - {_real(root)}
    seen = set(barred)
    # Links wait until all else is listed, so that a file is known by its real name.
    waiting = deque([(root, _real(root))])
    if os.path.islink(root):  # noqa: PTH114 (never raises)
        listing.links[root] = waiting[0][1]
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
                        waiting.append((child, target := _real(child)))
                        if target not in barred and (child.suffix.lower() in wanted or os.path.isdir(child)):  # noqa: PTH112
                            listing.links[child] = target
                    elif entry.is_dir() or child.suffix.lower() in wanted:
                        waiting.appendleft((child, real / entry.name))
            elif stat.S_ISREG(status.st_mode) and (path == root or path.suffix.lower() in wanted):
                seen.add(real)
                listing.files[path] = status
                if real != path:
                    listing.targets[path] = real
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
