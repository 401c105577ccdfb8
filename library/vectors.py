"""Passages' vectors, stored under a hash of the embedded text: an edit or a move reuses all that it can."""

import json
import sqlite3
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..errors import ModelError
from ..models.local import LocalModels
from .indexing import embedded_as, in_context
from .results import Progress
from .store import Store, meta

Vector = NDArray[np.float32]

QUICK = 1200  # passages: the local model embeds them in about half a minute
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
            texts = _texts(db, models, passages[done : done + _BATCH])
        known = [digest for digest, text in texts.items() if models.can_embed(text)]
        rows = dict.fromkeys(texts, b"")
        if known:
            vectors = models.embed([texts[digest] for digest in known]).astype("<f2")
            rows |= {digest: vector.tobytes() for digest, vector in zip(known, vectors, strict=True)}
        with store.writing("vectors") as db:
            # Only now that the new model has proved to work do the old one's vectors go.
            if not _same_model(db, models):
                db.execute("DELETE FROM vectors")
                db.execute(
                    "UPDATE meta SET value = ? WHERE key = 'embedding_model'", (models.embedding_name,)
                )
            old = db.execute("SELECT length(vector) FROM vectors WHERE vector != x''").fetchone()
            if known and old and old[0] != len(rows[known[0]]):
                raise resized(models)
            db.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows.items())
    if passages:
        progress("embedding", len(passages), len(passages))


def stored(db: sqlite3.Connection, models: LocalModels, texts: Sequence[str]) -> dict[str, Vector]:
    """The vectors that the library already holds for these texts."""
    keys = {embedded_as(text): text for text in texts} if _same_model(db, models) else {}
    rows = db.execute(
        """SELECT digest, vector FROM vectors
           WHERE digest IN (SELECT value FROM json_each(?)) AND vector != x'' """,
        [json.dumps(list(keys))],
    )
    return {keys[key]: np.frombuffer(vector, "<f2").astype(np.float32) for key, vector in rows}


def resized(models: LocalModels) -> ModelError:
    return ModelError(
        f"{models.embedding_name} now gives vectors of another size than this library holds. "
        "Give the new model another name in embedding_model, and add again."
    )


def _texts(db: sqlite3.Connection, models: LocalModels, passages: Sequence[int]) -> dict[int, str]:
    rows = db.execute(
        """SELECT digest, title, headings, lead, passages.text
           FROM passages JOIN documents ON documents.id = document
           WHERE passages.id IN (SELECT value FROM json_each(?))
             AND NOT (? AND digest IN (SELECT digest FROM vectors))""",
        (json.dumps(passages), _same_model(db, models)),
    )
    return {
        digest: in_context(title, headings.split("\n"), json.loads(lead)[2] if lead else "", text)
        for digest, title, headings, lead, text in rows
    }


def drop_unused(store: Store) -> None:
    with store.writing("vectors") as db:
        db.execute("DELETE FROM vectors WHERE digest NOT IN (SELECT digest FROM passages)")


class Vectors:
    """All usable vectors in memory. `rows` gives each passage's row of `matrix`, or -1."""

    def __init__(self, db: sqlite3.Connection, digests: NDArray[np.int64]) -> None:
        count = db.execute("SELECT count(*) FROM vectors").fetchone()[0]
        self.matrix = np.zeros((0, 0), np.float32)
        row_of: dict[int, int] = {}
        cursor = db.execute("SELECT digest, vector FROM vectors WHERE vector != x''")
        while batch := cursor.fetchmany(4096):
            block = np.frombuffer(b"".join(vector for _, vector in batch), "<f2").reshape(len(batch), -1)
            if not row_of:
                self.matrix = np.zeros((count, block.shape[1]), np.float32)
            self.matrix[len(row_of) : len(row_of) + len(batch)] = block
            row_of |= {digest: row for row, (digest, _) in enumerate(batch, len(row_of))}
        self.rows = np.array([row_of.get(digest, -1) for digest in digests.tolist()], np.int64)
