"""Files as clean text. `docs/formats.md` describes each format and the limits."""

from .document import ReadDocument
from .formats import SUFFIXES, read_bytes, read_file

__all__ = ["SUFFIXES", "ReadDocument", "read_bytes", "read_file"]
