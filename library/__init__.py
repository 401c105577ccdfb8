"""Read, split, store, link and search a person's documents. It knows nothing of runs."""

from .library import Library
from .results import Community, DocumentInfo, Hop, Progress, Scope, SyncResult, TableInfo
from .tables import StoredTable

__all__ = [
    "Community",
    "DocumentInfo",
    "Hop",
    "Library",
    "Progress",
    "Scope",
    "StoredTable",
    "SyncResult",
    "TableInfo",
]
