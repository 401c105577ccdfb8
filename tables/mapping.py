"""From a question to its likely readings, with no chat model. benchmarks/fit_tables.py fits the weights."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..library.memo import Memo
from ..models.local import LocalModels
from .figure_readings import figure_readings
from .labels import label_of
from .question import Question, bits, is_content, words_of
from .readings import OPERATIONS, Operands, Operation, Wording
from .row_readings import row_readings
from .sources import Source

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
_SIMILAR = 0.55  # the cosine of two words that may stand for each other
_MOST_EMBEDDED = 120
_vectors = Memo(5000)


@dataclass
class Reading:
    operation: Operation
    operands: Operands
    probability: float


@cache
def _weights() -> tuple[frozenset[str], dict[str, NDArray[np.float64]]]:
    """The cue words, and each feature's weight for each operation."""
    stored = json.loads(WEIGHTS_FILE.read_bytes())
    return frozenset(stored["cues"]), {
        name: np.array([own.get("*", 0) + own.get(operation, 0) for operation in OPERATIONS])
        for name, own in stored["weights"].items()
    }


def cue_words() -> frozenset[str]:
    return _weights()[0]


def read(text: str, sources: Sequence[Source], models: LocalModels) -> list[Reading]:
    """The likeliest first. One of them is that no table answers it."""
    cues, weights = _weights()
    scored = []
    for operands in candidates(text, sources, models, cues):
        known = [
            (weights[name], value) for name, value in operands.features.items() if value and name in weights
        ]
        scores = np.array([value for _, value in known], float) @ np.array([each for each, _ in known])
        scored += [Reading(op, operands, scores[OPERATIONS.index(op)]) for op in operands.operations]
    odds = np.exp((logits := np.array([each.probability for each in scored])) - logits.max())
    for each, probability in zip(scored, (odds / odds.sum()).tolist(), strict=True):
        each.probability = probability
    return sorted(scored, key=lambda each: -each.probability)


def candidates(
    text: str, sources: Sequence[Source], models: LocalModels, cues: frozenset[str]
) -> list[Operands]:
    question = Question(text)
    labels = dict.fromkeys(
        label
        for source in sources
        if source.frame
        for label in (
            *(label_of(each.column.name) for each in source.frame.fields),
            *(label for fact in source.facts for label in (fact.row, fact.group)),
        )
    )
    known = {stem for label in labels for stem in label.stems}
    wording = Wording(question, cues, sum(1 << at for stem in known for at in question.places.get(stem, ())))
    if labels and models.can_embed_locally(text):
        named = known.union(*(source.about for source in sources))
        question.similar = _similar(question, named, cues, [label.text for label in labels], models)
    found = [*row_readings(wording, sources), *figure_readings(wording, sources)]
    free = [word for at, word in enumerate(question.words) if not wording.labelled >> at & 1]
    words = {f"word {word.stem}": 1.0 for word in free if word.stem in cues and is_content(word)}
    words |= {
        f"word {word.text}": 1.0 for word in free if word.text in ("why", "how", "who", "when", "where")
    }
    found.append(Operands(["none"], words))
    for operands in found:
        operands.features["bias"] = 1
    return found


def _similar(
    question: Question, known: set[str], cues: frozenset[str], labels: list[str], models: LocalModels
) -> dict[str, int]:
    """For words that no label has, the labels' words that are nearest in meaning."""
    asked = [(at, question.words[at]) for at in bits(question.content)]
    asked = [(at, w) for at, w in asked if w.text.isalpha() and w.stem not in known and w.stem not in cues]
    if not asked:
        return {}
    labels = sorted(
        labels,
        key=lambda text: -sum(word.stem in question.places for word in words_of(text) if is_content(word)),
    )
    words = {
        w.stem: w.text
        for text in labels
        for w in words_of(text)
        if is_content(w) and w.text.isalpha() and w.stem not in question.places
    }
    stems = list(words)[:_MOST_EMBEDDED]
    if not stems:
        return {}

    def vectors(texts: list[str]) -> NDArray[np.float32]:
        name = models.embedding_name
        return np.stack([_vectors.get((name, t), lambda t=t: models.embed([t])[0]) for t in texts])  # type: ignore[misc]

    cosines = vectors([words[stem] for stem in stems]) @ vectors([word.text for _, word in asked]).T
    return {
        stem: asked[int(row.argmax())][0]
        for stem, row in zip(stems, cosines, strict=True)
        if row.max() >= _SIMILAR
    }
