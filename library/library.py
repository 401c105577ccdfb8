"""A named library: one SQLite file of documents, kept true to the disk and searched in several ways."""

import copy
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from ..errors import StorageError, UsageError
from ..evidence import Passage, Unread, digest
from ..language.terms import fold
from ..models.local import LocalModels
from ..settings import Settings
from . import vectors as embedding
from .catalog import Catalog
from .chains import follow
from .communities import communities, survey
from .graph import Graph
from .guards import require_sources, spare_sources
from .meanings import meanings
from .memo import Memo
from .neighbourhoods import neighbourhood
from .passages import Row, passage_of
from .places import absolute, exists, holder, real, shown
from .ranking import Ranker
from .removing import remove
from .results import Community, DocumentInfo, Hop, Progress, Scope, SyncResult, TableInfo
from .store import Store, meta
from .syncing import Sync
from .tables import StoredTable, list_tables, load_tables
from .view import Layout, View

MODES = ("auto", "naive", "hybrid", "local", "global", "chain", "words")
MAX_QUERY_CHARACTERS = 20_000
_REMEMBERED_VECTORS = 5000


class Library:
    """Safe to share between threads, and its file between processes."""

    def __init__(self, settings: Settings) -> None:
        self.models = LocalModels(settings)
        self._settings = settings
        self._home = real(absolute(settings.home))
        self._store = Store(self._home / "libraries" / f"{settings.library}.db")
        self._has_embedder = settings.local_models or bool(settings.embedding_base_url)
        self._catalogs, self._layouts, self._vectors = Memo(1), Memo(1), Memo(1)
        self._tables = Memo(4)
        self._made: dict[str, embedding.Vector] = {}
        self._embedding = threading.Lock()

    def close(self) -> None:
        self._store.close()
        self._catalogs, self._layouts, self._vectors = Memo(1), Memo(1), Memo(1)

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

    def search(self, query: str, k: int = 5, mode: str = "auto", scope: Scope = None) -> list[Passage]:
        """The best passages, best first."""
        if mode not in MODES:
            raise UsageError(f"Unknown search mode '{mode}'. Choose from: {', '.join(MODES)}.")
        with self._ranker(query, k, scope) as ranker:
            if mode in ("auto", "chain"):
                return [hop.passage for hop in follow(ranker, k, eager=mode == "chain")]
            if mode == "local":
                return neighbourhood(ranker, k, ())[1]
            if mode == "global":
                return survey(ranker, k)
            ranked = {"words": ranker.by_words, "naive": ranker.by_vectors, "hybrid": ranker.hybrid}[mode](k)
            return [ranker.view.passage(place, score) for place, score in ranked]

    def nearest(self, query: str, k: int, scope: Scope = None) -> list[Passage]:
        """As a naive search, but empty where there are no vectors to compare."""
        if not self.models.can_embed(query):
            return []
        with self._ranker(query, k, scope) as ranker:
            return [ranker.view.passage(place, score) for place, score in ranker.nearest(k) or ()]

    def chain(self, query: str, k: int = 8, scope: Scope = None, entities: Sequence[str] = ()) -> list[Hop]:
        """Passages found by following entities from the question's best matches, each with its path."""
        query = " ".join([query, *(name for name in entities if fold(name) not in fold(query))])
        with self._ranker(query, k, scope) as ranker:
            return follow(ranker, k, eager=True)

    def neighbourhood(
        self, query: str, k: int = 8, scope: Scope = None, entities: Sequence[str] = ()
    ) -> tuple[list[str], list[Passage]]:
        """The entities named together with those in the query, and the passages that name them."""
        with self._ranker(query, k, scope) as ranker:
            return neighbourhood(ranker, k, entities)

    def communities(self, scope: Scope = None, limit: int = 12) -> list[Community]:
        """The main themes, largest first."""
        with self._view(scope) as view:
            return communities(view, limit)

    def entities_in(self, text: str, scope: Scope = None) -> list[str]:
        with self._view(scope) as view:
            graph = Graph(view)
            return [graph.spelling(entity) for entity in graph.named_in(text)]

    def meanings(self, term: str, scope: Scope = None) -> list[str]:
        """The different things that a bare term names. Under two if it is clear."""
        with self._view(scope) as view:
            return meanings(Graph(view), term)

    def rarity(self, terms: Iterable[str], scope: Scope = None) -> dict[str, float]:
        """The IDF of each of `language.terms`. Absent ones are left out."""
        with self._view(scope) as view:
            counts = {term: len(view.holding(term)) for term in terms}
            return {term: view.rarity(count) for term, count in counts.items() if count}

    def vectors(self, texts: Sequence[str]) -> dict[str, embedding.Vector]:
        """For each text in a language that the embedding model knows. A stored one is not made again."""
        with self._store.reading() as db:
            found = embedding.stored(db, self.models, texts)
        with self._embedding:
            new = [t for t in dict.fromkeys(texts) if t not in found and self.models.can_embed(t)]
            if len(self._made) > _REMEMBERED_VECTORS:
                self._made.clear()
            unseen = [text for text in new if text not in self._made]
            self._made.update(zip(unseen, self.models.embed(unseen), strict=True))
            return found | {text: self._made[text] for text in new}

    def check(self) -> list[str]:
        """What is wrong with the file, if anything."""
        try:
            return self._store.problems()
        except StorageError as error:
            return [str(error)]

    def _sync(
        self, paths: Sequence[str | Path], adding: bool, vectors: bool | Literal["auto"], progress: Progress
    ) -> SyncResult:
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
        return 0

    def _tidy(self) -> None:
        embedding.drop_unused(self._store)
        self._store.give_space_back()

    def _catalog(self, db: sqlite3.Connection) -> Catalog:
        return self._catalogs.get(meta(db, "texts"), lambda: Catalog(db, self._store.path))

    @contextmanager
    def _view(self, scope: Scope) -> Iterator[View]:
        with self._store.reading() as db:
            catalog = self._catalog(db)
            yield View(db, catalog, self._layouts.get(meta(db, "texts"), lambda: Layout(db, catalog)), scope)

    @contextmanager
    def _ranker(self, query: str, k: int, scope: Scope) -> Iterator[Ranker]:
        if k < 1:
            raise UsageError(f"k should be at least 1, not {k}.")
        if len(query) > MAX_QUERY_CHARACTERS:
            raise UsageError(
                f"The query has {len(query):,} characters; the limit is {MAX_QUERY_CHARACTERS:,}."
            )
        with self._view(scope) as view:

            def vectors() -> embedding.Vectors:
                state = meta(view.db, "texts"), meta(view.db, "vectors")
                return self._vectors.get(state, lambda: embedding.Vectors(view.db, view.layout.digests))

            query = query.encode(errors="replace").decode()
            yield Ranker(view, query, self.models, vectors if self._has_embedder else None)


def _silence(stage: str, done: int, total: int) -> None:
    return
