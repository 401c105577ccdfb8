"""The libraries that a process has open."""

import threading
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from ..settings import Settings
from . import Library
from .home import current_name, library_names

# A run that changes one of these reads or searches differently, so it gets its own `Library`.
_SETTINGS = (
    *("home", "library", "local_models", "rerank_model", "reader_model", "entailment_model"),
    *("support_model", "multilingual_entailment_model"),
    *("embedding_model", "embedding_base_url", "embedding_api_key"),
    *("multilingual_embedding_model", "multilingual_rerank_model"),
    *("ocr", "max_file_mb", "max_unpacked_mb", "max_pages"),
)


class Libraries:
    def __init__(self) -> None:
        self._open: dict[tuple[object, ...], Library] = {}
        self._lock = threading.Lock()

    def get(self, settings: Settings) -> Library:
        if (renamed := current_name(settings.home, settings.library)) != settings.library:
            settings = settings.model_copy(update={"library": renamed})
        key = tuple(getattr(settings, name) for name in _SETTINGS)
        with self._lock:
            if key not in self._open:
                self._open[key] = Library(settings)
            return self._open[key]

    def close(self) -> None:
        with self._lock:
            while self._open:
                self._open.popitem()[1].close()


def spare_sources(target: Path, settings: Settings, given: Sequence[str] = ()) -> None:
    """Raise if writing to `target` would destroy a source of any library in the home, or one of `given`."""
    if target.is_file():
        chosen = [current_name(settings.home, settings.library)] if given else []
        for name in sorted({*library_names(settings.home), *chosen}):
            with closing(Library(settings.model_copy(update={"library": name}))) as library:
                library.spare(target, given)
