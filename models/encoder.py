"""Runs one prepared model on onnxruntime."""

import json
import os
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from .tokenizer import Encode, load_tokenizer

_MAX_TOKENS = 512
_MAX_CHARACTERS = 16 * _MAX_TOKENS  # the rest would be tokenised only to be cut off
_MAX_THREADS = 4

# One sequence at a time in the whole process: each run already uses the cores, and more only use memory.
_running = threading.Lock()
# XLM-R's vocabulary takes 300 MB, so the models that have it share one tokenizer.
_tokenizers: dict[tuple[str, int], Encode] = {}


class Encoder:
    def __init__(self, folder: Path) -> None:
        self.config: dict[str, Any] = json.loads((folder / "config.json").read_bytes())
        limit = min(_MAX_TOKENS, self.config.get("max_position_embeddings", _MAX_TOKENS))
        key = self.config.get("vocabulary", str(folder)), limit
        if key not in _tokenizers:
            _tokenizers[key] = load_tokenizer(folder / "tokenizer.json", limit)
        self._encode = _tokenizers[key]

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = min(_MAX_THREADS, os.cpu_count() or 1)
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.enable_mem_pattern = False  # it would keep a plan for every sequence length
        options.log_severity_level = 4  # faults are raised, and need not be printed as well
        self._session = onnxruntime.InferenceSession(
            str(folder / "model.onnx"), options, providers=["CPUExecutionProvider"]
        )
        self._inputs = [given.name for given in self._session.get_inputs()]

    def run(self, *texts: str) -> NDArray[np.float32]:
        """For one text or a pair: a row for each token, or one row of logits.

        Sequences are never batched: int8 scales follow the whole input, so a text's result would
        depend on its neighbours.
        """
        cut = [text[:_MAX_CHARACTERS].encode(errors="replace").decode().strip() for text in texts]
        with _running:
            encoding = self._encode(cut)
            output = self._session.run(None, self._feed(encoding.ids, encoding.type_ids))[0]
        return np.asarray(output, np.float32).reshape(-1, output.shape[-1])

    def word_logits(self, question: str, words: Sequence[str]) -> NDArray[np.float32]:
        """An extractive reader's start and end logits: a row for "no answer", then one a word that fits."""
        question, *spaced = (f" {text}".encode(errors="replace").decode() for text in (question, *words))
        with _running:
            marks = len(self._encode([""]).ids)
            room = _MAX_TOKENS - len(self._encode([question.strip(), ""]).ids) - marks
            # Not every version of the tokenizers package gives offsets, and no token spans a space.
            ends = np.cumsum([len(self._encode([word]).ids) - marks for word in spaced])
            ends = ends[ends <= room]
            encoding = self._encode([question.strip(), "".join(spaced[: len(ends)])])
            output = self._session.run(None, self._feed(encoding.ids, encoding.type_ids))[0]
        logits = np.asarray(output, np.float32).reshape(-1, 2)
        by_word = np.split(logits[-1 - ends[-1] : -1], ends[:-1]) if len(ends) else []
        return np.stack([logits[0], *(rows.max(axis=0, initial=-99) for rows in by_word)])

    def _feed(self, ids: list[int], types: list[int]) -> dict[str, NDArray[np.int64]]:
        known: dict[str, Any] = {
            "ids": ids,
            "types": types,
            "positions": range(len(ids)),
            # Graphs exported by other tools have these names, and a batch axis.
            "input_ids": [ids],
            "token_type_ids": [types],
            "attention_mask": [[1] * len(ids)],
            "position_ids": [range(len(ids))],
        }
        if "distances" in self._inputs:
            known |= self._distances(len(ids))
        return {name: np.ascontiguousarray(known[name], np.int64) for name in self._inputs}

    def _distances(self, length: int) -> dict[str, Any]:
        """DeBERTa's bucket for each pair of tokens: exact when they are near, logarithmic beyond."""
        buckets = self.config["position_buckets"]
        near = buckets // 2
        offsets = np.arange(1 - length, length)
        sizes = np.maximum(np.abs(offsets), 1)
        reach = np.log((self.config["max_position_embeddings"] - 1) / near)
        far = (np.ceil(np.log(sizes / near) / reach * (near - 1)) + near) * np.sign(offsets)
        bucket = np.clip(np.where(sizes <= near, offsets, far) + buckets, 0, 2 * buckets - 1).astype(np.int64)
        places = np.arange(length)
        pairs = (bucket - bucket[0])[places[:, None] - places + length - 1]
        return {
            "distances": np.broadcast_to(pairs, (self.config["num_attention_heads"], length, length)),
            "first": [bucket[0]],
            "last": [bucket[-1] + 1],
        }
