"""The labelled review sets, and how a table is scored against them."""

import json
import re
from collections import defaultdict

import numpy as np
from model_cache import cache_models

from sourcebook.evidence import digest
from sourcebook.models.encoder import Encoder

SETS = ("contracts", "ndas")
_RUN = 8  # words in a row that a quote must share with a labelled span
_QUOTED = 1200  # characters of a cell's quotes that count


def labels(shared, name):
    """By column, and then by file."""
    found = defaultdict(dict)
    for line in (shared / "data/work" / name / "cells.jsonl").read_text("utf-8").splitlines():
        row = json.loads(line)
        found[row["column"]][row["file"]] = row
    return dict(found)


def overlaps(text, spans):
    words = " ".join(["", *_words(text), ""])
    return any(
        f" {' '.join(own[at : at + _RUN])} " in words
        for own in map(_words, spans)
        for at in range(max(1, len(own) - _RUN + 1))
    )


def _words(text):
    return re.findall(r"\w+", text.lower())


def marks(name, cell, label):
    """Each measure that applies to this cell, and whether the cell meets it."""
    denied, spans = cell["outcome"] == "not_found", label["spans"]
    quoted = " ".join(citation["quote"] for citation in cell["citations"])[:_QUOTED]
    shown = not denied and overlaps(quoted, spans)
    if name == "ndas":
        stance = {"stance": ("not_found" if denied else cell["value"]) == label["value"]}
        return stance | ({"evidence": shown} if spans else {})
    found = {"shown": shown, "not denied": not denied} if spans else {}
    found = found or {"absent not claimed": cell["outcome"] != "found"}
    found["decided"] = cell["outcome"] != "unsure"
    if spans and label["value"]:
        found["values right"] = _is_right(cell["value"] or "", label["value"])
    return found


def _is_right(value, label):
    if digits := re.findall(r"\d+", label):
        return len(value) <= 80 and set(digits) <= set(re.findall(r"\d+", value))
    return len(value) <= 80 and label.split()[0].lower() in value.lower()


def summary(all_marks):
    names = sorted({name for each in all_marks for name in each})
    met = {name: [each[name] for each in all_marks if name in each] for name in names}
    return ", ".join(f"{name} {100 * np.mean(each):.0f} (of {len(each)})" for name, each in met.items())


def cache_all_models(work):
    """The extractive reader's results too, which have a row for each word."""
    cache_models(work / "models.db")
    (folder := work / "spans").mkdir(exist_ok=True)
    word_logits = Encoder.word_logits

    def cached(encoder, question, words):
        file = folder / f"{digest(encoder.config['revision'], question, words)}.npy"
        if not file.exists():
            np.save(file, word_logits(encoder, question, words))
        return np.load(file)

    Encoder.word_logits = cached
