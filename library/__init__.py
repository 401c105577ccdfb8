"""Read, split, store, link and search a person's documents. It knows nothing of runs."""

from .library import MODES, Library
from .results import Community, DocumentInfo, Hop, Progress, Scope, SyncResult

__all__ = ["MODES", "Community", "DocumentInfo", "Hop", "Library", "Progress", "Scope", "SyncResult"]
