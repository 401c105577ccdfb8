"""Passages' vectors, stored under a hash of the embedded text: an edit or a move reuses all that it can."""

import json
import sqlite3
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from ..errors import ModelError
from ..models.local import LocalModels
from .indexing import in_context
from .results import Progress
from .store import Store, meta

Vector = NDArray[np.float32]

QUICK = 1200  # passages: the local model embeds them in about half a minute
MISSING, FOREIGN = -1, -2  # a passage that waits, and one in a language that the model does not know
_BATCH = 64


def waiting(db: sqlite3.Connection, models: LocalModels, documents: Sequence[int] | None) -> list[int]:
    """The passages, of these documents or of all, that the model in use has not seen."""
    held = "digest IN (SELECT digest FROM vectors)" if _same_model(db, models) else "0"
    chosen = "document IN (SELECT value FROM json_each(?))" if documents is not None else "?"
    query = f"SELECT id FROM passages INDEXED BY passages_in_order WHERE {chosen} AND NOT {held}"
    return [id_ for (id_,) in db.execute(query, (1 if documents is None else json.dumps(documents),))]


def made_by_another_model(db: sqlite3.Connection, models: LocalModels) -> bool:
    return meta(db, "embedding_model") is not None and not _same_model(db, models)


def _same_model(db: sqlite3.Connection, models: LocalModels) -> bool:
    return models.made_vectors_of(meta(db, "embedding_model"))


def embed(store: Store, models: LocalModels, passages: Sequence[int], progress: Progress) -> None:
    """Holds no lock while the model runs, so other processes can add and search meanwhile."""
    for done in range(0, len(passages), _BATCH):
        progress("embedding", done, len(passages))
        with store.reading() as db:
            texts = _texts(db, passages[done : done + _BATCH], unseen_only=_same_model(db, models))
        known = [digest for digest, text in texts.items() if models.can_embed(text)]
        made = dict(zip(known, models.embed([texts[digest] for digest in known]), strict=True))
        save(store, models, {digest: made.get(digest) for digest in texts})
    if passages:
        progress("embedding", len(passages), len(passages))


def save(store: Store, models: LocalModels, vectors: Mapping[int, Vector | None]) -> None:
    """None marks a passage in a language that the model does not know."""
    rows = {key: b"" if each is None else each.astype("<f2").tobytes() for key, each in vectors.items()}
    with store.writing("vectors") as db:
        # Only now that the new model has proved to work do the old one's vectors go.
        if not _same_model(db, models):
            db.execute("DELETE FROM vectors")
            db.execute("UPDATE meta SET value = ? WHERE key = 'embedding_model'", (models.embedding_name,))
        old = db.execute("SELECT length(vector) FROM vectors WHERE vector != x''").fetchone()
        if old and any(len(row) not in (0, old[0]) for row in rows.values()):
            raise resized(models)
        db.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows.items())


def resized(models: LocalModels) -> ModelError:
    return ModelError(
        f"{models.embedding_name} now gives vectors of another size than this library holds. "
        "Give the new model another name in embedding_model, and add again."
    )


def _texts(db: sqlite3.Connection, passages: Sequence[int], unseen_only: bool) -> dict[int, str]:
    rows = db.execute(
        """SELECT digest, title, headings, lead, passages.text
           FROM passages JOIN documents ON documents.id = document
           WHERE passages.id IN (SELECT value FROM json_each(?))
             AND NOT (? AND digest IN (SELECT digest FROM vectors))""",
        (json.dumps(passages), unseen_only),
    )
    return {
        digest: in_context(title, headings.split("\n"), json.loads(lead)[2] if lead else "", text)
        for digest, title, headings, lead, text in rows
    }


def drop_unused(store: Store) -> None:
    with store.writing("vectors") as db:
        for table in ("vectors", "multilingual_vectors"):
            db.execute(f"DELETE FROM {table} WHERE digest NOT IN (SELECT digest FROM passages)")


def waiting_multilingual(db: sqlite3.Connection, models: LocalModels) -> list[int]:
    """The passages that the English model could not read, and that the multilingual one has not seen."""
    query = """SELECT id FROM passages INDEXED BY passages_in_order
               WHERE digest IN (SELECT digest FROM vectors WHERE vector = x'')
                 AND digest NOT IN (SELECT digest FROM multilingual_vectors WHERE model = ?)"""
    return [id_ for (id_,) in db.execute(query, (models.multilingual_name,))]


def embed_multilingual(
    store: Store, models: LocalModels, passages: Sequence[int], progress: Progress
) -> None:
    for done in range(0, len(passages), _BATCH):
        progress("embedding other languages", done, len(passages))
        with store.reading() as db:
            texts = _texts(db, passages[done : done + _BATCH], unseen_only=False)
        save_multilingual(store, models, dict(zip(texts, models.embed([*texts.values()], True), strict=True)))
    if passages:
        progress("embedding other languages", len(passages), len(passages))


def save_multilingual(store: Store, models: LocalModels, vectors: Mapping[int, Vector]) -> None:
    rows = [(key, models.multilingual_name, each.astype("<f2").tobytes()) for key, each in vectors.items()]
    with store.writing("vectors") as db:
        db.executemany("INSERT OR REPLACE INTO multilingual_vectors VALUES (?, ?, ?)", rows)


def read(db: sqlite3.Connection, digests: Sequence[int], multilingual: str | None) -> dict[int, Vector]:
    """Those of these passages' vectors that are stored."""
    source = "multilingual_vectors WHERE model = ?" if multilingual else "vectors WHERE ? IS NULL"
    query = f"SELECT digest, vector FROM {source} AND digest IN (SELECT value FROM json_each(?))"
    rows = db.execute(query, (multilingual, json.dumps(digests)))
    return {key: np.frombuffer(vector, "<f2").astype(np.float32) for key, vector in rows if vector}


class StoredVectors:
    """One model's vectors in memory. `rows` gives each passage's row of `matrix`, or MISSING or FOREIGN."""

    def __init__(self, db: sqlite3.Connection, digests: NDArray[np.int64], multilingual: str | None) -> None:
        source = "multilingual_vectors WHERE model = ?" if multilingual else "vectors WHERE ? IS NULL"
        count = db.execute(f"SELECT count(*) FROM {source}", (multilingual,)).fetchone()[0]
        self.matrix = np.zeros((0, 0), np.float32)
        row_of: dict[int, int] = {}
        for row, (digest, vector) in enumerate(
            db.execute(f"SELECT digest, vector FROM {source}", (multilingual,))
        ):
            row_of[digest] = row if vector else FOREIGN
            if vector:
                if not len(self.matrix):
                    self.matrix = np.zeros((count, len(vector) // 2), np.float32)
                self.matrix[row] = np.frombuffer(vector, "<f2")
        self.rows = np.array([row_of.get(digest, MISSING) for digest in digests.tolist()], np.int64)
