"""Files as clean text. `docs/formats.md` describes each format and the limits."""

from .comments import is_comment
from .document import ReadDocument
from .formats import SUFFIXES, read_bytes, read_file
from .tables import Column, Table

__all__ = ["SUFFIXES", "Column", "ReadDocument", "Table", "is_comment", "read_bytes", "read_file"]
