"""Keeps the local models' results on disk by a hash of their input, so that a second run takes seconds."""

import hashlib
import sqlite3
import threading

import numpy as np

from sourcebook.models.encoder import Encoder


def cache_models(file):
    db = sqlite3.connect(file, timeout=120, isolation_level=None, check_same_thread=False)
    db.executescript(
        """PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;
           CREATE TABLE IF NOT EXISTS results (key BLOB PRIMARY KEY, value BLOB) WITHOUT ROWID"""
    )
    lock, run = threading.Lock(), Encoder.run

    def cached(encoder, *texts):
        model = [encoder.config.get(key) for key in ("_name_or_path", "vocab_size", "num_hidden_layers")]
        key = hashlib.sha256(ascii((model, texts)).encode()).digest()[:16]
        with lock:
            row = db.execute("SELECT value FROM results WHERE key = ?", (key,)).fetchone()
        if row:
            return np.frombuffer(row[0], np.float32).reshape(1, -1).copy()
        # Pooled here, as it would be later.
        result = run(encoder, *texts)[: 1 if encoder.config["first_token_pooling"] else None].mean(axis=0)
        with lock:
            db.execute("INSERT OR IGNORE INTO results VALUES (?, ?)", (key, result.tobytes()))
        return result.reshape(1, -1)

    Encoder.run = cached
