"""A named library: one SQLite file of documents, kept true to the disk and searched in several ways."""

import copy
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from ..errors import StorageError, UsageError
from ..evidence import Passage, Unread, digest
from ..language.terms import terms
from ..models.local import LocalModels
from ..settings import Settings
from . import vectors as embedding
from .catalog import Catalog
from .communities import communities
from .graph import EntityGraph
from .guards import require_sources, spare_sources
from .meanings import meanings
from .memo import Memo
from .passages import Row, passage_of
from .places import absolute, exists, holder, real, shown
from .removing import remove
from .results import Community, DocumentInfo, Progress, Scope, SyncResult, TableInfo
from .similarity import Similarity
from .store import Store, meta
from .syncing import Sync
from .tables import StoredTable, list_tables, load_tables
from .view import IndexLayout, View, best

MAX_QUERY_CHARACTERS = 20_000


class Library:
    """Safe to share between threads, and its file between processes."""

    def __init__(self, settings: Settings) -> None:
        self.models = LocalModels(settings)
        self._settings = settings
        self._home = real(absolute(settings.home))
        self._store = Store(self._home / "libraries" / f"{settings.library}.db")
        self._has_embedder = settings.local_models or bool(settings.embedding_base_url)
        self._catalogs, self._layouts = Memo(1), Memo(1)
        self._tables = Memo(12)  # a question reads the tables of up to ten documents
        self._similarities = [Similarity(self._store, self.models, each) for each in (False, True)]

    def close(self) -> None:
        self._store.close()
        self._catalogs, self._layouts = Memo(1), Memo(1)
        self._similarities = [Similarity(self._store, self.models, each) for each in (False, True)]

    def add(
        self, *paths: str | Path, vectors: bool | Literal["auto"] = True, progress: Progress | None = None
    ) -> SyncResult:
        """Sync files and folders. `vectors=True` also embeds whatever an earlier add left."""
        for path in paths:
            if not str(path) or not exists(absolute(path)):
                raise UsageError(f"Cannot add '{shown(path)}': there is no such file or folder.")
        return self._sync(paths, True, vectors, progress or _silence)

    def sync(
        self, scope: Scope = None, vectors: bool | Literal["auto"] = "auto", progress: Progress | None = None
    ) -> SyncResult:
        """Sync again what was added before. What was removed stays out."""
        with self._store.reading() as db:
            catalog = self._catalog(db)
        sources = catalog.places.sources
        paths = list(sources)
        if scope is not None:
            asked = {catalog.file_of(item) for item in scope if item}
            paths = [path for path in paths if holder(path, asked)]
            paths += [path for path in asked if holder(path, sources)]
        return self._sync(paths, False, vectors, progress or _silence)

    def unsynced(self) -> list[Path]:
        """The files that were edited, added or deleted since the last sync."""
        return Sync(self._store, self._settings, _silence).differences()

    def catch_up(self, progress: Progress | None = None) -> list[str]:
        """Sync if any file has changed. If the library cannot be written now, return those files' names."""
        changed = self.unsynced()
        if changed and (self._store.read_only or self._store.is_busy()):
            return sorted(shown(path.name) for path in changed)
        if changed:
            self.sync(progress=progress)
        return []

    def require(self, scope: Scope, cited: Iterable[str] = ()) -> None:
        """Raise if the scope or a cited document is out of reach, since its absence is no news."""
        with self._store.reading() as db:
            require_sources(db, self._catalog(db), scope, cited)

    def spare(self, target: Path, sources: Iterable[str] = ()) -> None:
        """Raise if writing to `target` would destroy a document of the library, or one under `sources`."""
        with self._store.reading() as db:
            catalog = self._catalog(db)
        spare_sources(target, catalog, sources, self._settings)

    @contextmanager
    def snapshot(self) -> Iterator["Library"]:
        """This library as it is now, whatever any process writes until the block ends."""
        frozen = copy.copy(self)
        with self._store.snapshot() as frozen._store:
            yield frozen

    def remove(self, *paths: str | Path) -> list[str]:
        """Forget files, folders or documents, and return the documents."""
        with self._store.sole_writer(_silence):
            with self._store.writing("texts") as db:
                removed = remove(db, Catalog(db, self._store.path), paths)
            self._tidy()
        return removed

    def documents(self, scope: Scope = None) -> list[DocumentInfo]:
        with self._store.reading() as db:
            return [entry.info() for entry in self._catalog(db).within(scope)]

    def narrowed(self, scope: Scope, documents: Sequence[str]) -> list[str]:
        """The scope of those named documents, files or folders that lie within `scope`."""
        named = {info.document for info in self.documents(list(documents))}
        return [info.document for info in self.documents(scope) if info.document in named]

    def count(self, scope: Scope = None) -> int:
        with self._store.reading() as db:
            return len(self._catalog(db).within(scope))

    def document(self, document_or_name: str | Path) -> DocumentInfo:
        with self._store.reading() as db:
            return self._catalog(db).find(document_or_name).info()

    def text(self, document_or_name: str | Path) -> str:
        with self._store.reading() as db:
            entry = self._catalog(db).find(document_or_name)
            return str(db.execute("SELECT text FROM documents WHERE id = ?", (entry.id,)).fetchone()[0])

    def passages(self, document_or_name: str | Path) -> list[Passage]:
        query = f"SELECT {', '.join(Row._fields)} FROM passages WHERE document = ? ORDER BY start"
        with self._store.reading() as db:
            entry = self._catalog(db).find(document_or_name)
            return [passage_of(entry, Row(*row)) for row in db.execute(query, (entry.id,))]

    def tables(self, scope: Scope = None) -> list[TableInfo]:
        """The tables in scope, without their rows."""
        with self._store.reading() as db:
            return [info for entry in self._catalog(db).within(scope) for info in list_tables(db, entry)]

    def load_tables(self, document: str | Path, start: int = 0, end: int | None = None) -> list[StoredTable]:
        """A document's tables that overlap a span, with their rows. They are shared, so do not edit them."""
        with self._store.reading() as db:
            entry = self._catalog(db).find(document)
            key = entry.document, entry.name, entry.content, start, end
            return list(self._tables.get(key, lambda: load_tables(db, entry, start, end)))

    def left_out(self, scope: Scope = None) -> list[Unread]:
        with self._store.reading() as db:
            return self._catalog(db).left_out(scope)

    def unread(self, scope: Scope = None) -> list[Unread]:
        with self._store.reading() as db:
            return self._catalog(db).unread(scope)

    def fingerprint(self, scope: Scope = None) -> str:
        """Changes when any text in scope does, or whether it is embedded."""
        with self._store.reading() as db:
            catalog = self._catalog(db)
            entries = catalog.within(scope)
            waiting = len(embedding.waiting(db, self.models, [entry.id for entry in entries]))
            model = meta(db, "embedding_model") if waiting < sum(e.passages for e in entries) else None
        unread = [(fault.name, fault.page, fault.reason) for fault in catalog.unread(scope)]
        return digest([(e.document, e.name, e.content) for e in entries], unread, waiting, model)

    def search(self, query: str, k: int = 5, mode: str = "words", scope: Scope = None) -> list[Passage]:
        """The best passages by BM25 alone. `Retriever` has the other modes."""
        if mode != "words":
            raise UsageError(f"The index is searched by words, not by '{mode}': use a Retriever.")
        check_query(query, k)
        with self.view(scope) as view:
            scores = view.bm25(terms(query))
            return [view.passage(place, float(scores[place])) for place in best(scores, k)]

    def similarity(self, multilingual: bool = False) -> Similarity | None:
        """None if no embedding model is in use."""
        if not self._has_embedder:
            return None
        return self._similarities[multilingual and self.models.needs_multilingual("embedding_model")]

    def communities(self, scope: Scope = None, limit: int = 12) -> list[Community]:
        """The main themes, largest first."""
        with self.view(scope) as view:
            return communities(view, limit)

    def entities_in(self, text: str, scope: Scope = None) -> list[str]:
        with self.view(scope) as view:
            graph = EntityGraph(view)
            return [graph.spelling(entity) for entity in graph.named_in(text)]

    def meanings(self, term: str, scope: Scope = None) -> list[str]:
        """The different things that a bare term names. Under two if it is clear."""
        with self.view(scope) as view:
            return meanings(EntityGraph(view), term)

    def check(self) -> list[str]:
        """What is wrong with the file, if anything."""
        try:
            return self._store.problems()
        except StorageError as error:
            return [str(error)]

    def _sync(
        self, paths: Sequence[str | Path], adding: bool, vectors: bool | Literal["auto"], progress: Progress
    ) -> SyncResult:
        if not paths and not self._store.exists:
            return SyncResult()
        with self._store.sole_writer(progress):
            with self._store.reading() as db:
                before = self._catalog(db)
            sync = Sync(self._store, self._settings, progress, adding)
            sync.run(paths, before)
            with self._store.reading() as db:
                after = self._catalog(db)
            result = sync.result(before, after)
            if result.removed or sync.replaced:
                self._tidy()
        documents = [entry.id for entry in after.within(sync.scope)]
        result.unembedded = self._embed(documents, vectors, progress)
        return result

    def _embed(self, documents: list[int], vectors: bool | Literal["auto"], progress: Progress) -> int:
        """Returns how many passages still wait."""
        with self._store.reading() as db:
            # Another model's vectors all go at once, so a change of model is quick only if all is.
            whole = vectors is True or embedding.made_by_another_model(db, self.models)
            waiting = embedding.waiting(db, self.models, None if whole else documents)
        quick = len(waiting) <= embedding.QUICK and not self._store.read_only
        if not self._has_embedder or not (quick if vectors == "auto" else vectors):
            return len(waiting)
        embedding.embed(self._store, self.models, waiting, progress)
        if self.models.needs_multilingual("embedding_model") and not self._store.read_only:
            with self._store.reading() as db:
                foreign = embedding.waiting_multilingual(db, self.models)
            if vectors is True or len(foreign) <= embedding.QUICK:
                embedding.embed_multilingual(self._store, self.models, foreign, progress)
        return 0

    def _tidy(self) -> None:
        embedding.drop_unused(self._store)
        self._store.give_space_back()

    def _catalog(self, db: sqlite3.Connection) -> Catalog:
        return self._catalogs.get(meta(db, "texts"), lambda: Catalog(db, self._store.path))

    @contextmanager
    def view(self, scope: Scope) -> Iterator[View]:
        with self._store.reading() as db:
            catalog = self._catalog(db)
            yield View(
                db, catalog, self._layouts.get(meta(db, "texts"), lambda: IndexLayout(db, catalog)), scope
            )


def check_query(query: str, k: int) -> None:
    if k < 1:
        raise UsageError(f"k should be at least 1, not {k}.")
    if len(query) > MAX_QUERY_CHARACTERS:
        raise UsageError(f"The query has {len(query):,} characters; the limit is {MAX_QUERY_CHARACTERS:,}.")


def _silence(stage: str, done: int, total: int) -> None:
    return
