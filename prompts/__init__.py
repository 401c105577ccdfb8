"""The instructions for each role, a file each."""

from pathlib import Path

# Read at import, because they are used from async code, which must not touch the disk.
TEMPLATES = {path.stem: path.read_text("utf-8").strip() for path in Path(__file__).parent.glob("*.txt")}
