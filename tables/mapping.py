"""From a question to its likely readings, with no chat model. benchmarks/fit_tables.py fits the weights."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..library.memo import Memo
from ..models.local import LocalModels
from .figure_readings import figure_readings
from .labels import label_of
from .question import TableQuestion, bits, is_content, words_of
from .readings import OPERATIONS, Operands, Operation, Wording
from .row_readings import is_sheet, row_readings
from .sources import TableSource, stems

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
_SIMILAR = 0.55  # the cosine of two words that may stand for each other
_LOOSELY = 0.45  # for the nearest header of a sheet, since a query that rests on it is marked unsure
_CONTRACTION = re.compile("(?:[a-z]{3}|[a-z][b-df-hj-np-tv-z]{1,2})[b-df-hj-np-tv-z]")  # "Dept", "Amt", "Qty"
_MOST_EMBEDDED = 120
_vectors = Memo(5000)


@dataclass
class TableReading:
    operation: Operation
    operands: Operands
    probability: float

    @property
    def ignored(self) -> list[str]:
        """Runs of words that neither the table nor any known wording of the operation accounts for."""
        runs: list[tuple[str, int]] = []
        for word in self.operands.spare:
            if word.stem not in _weights()[0].of(self.operation, self.operands):
                before = runs.pop()[0] if runs and runs[-1][1] == word.start else ""
                runs.append((before + word.text, word.end))
        ranks = self.operands.rank > 1 and not self.operation.startswith(("greatest", "least"))
        return [text for text, _ in runs] + [str(self.operands.rank)] * ranks


class TableVocabulary:
    """The stems of the wordings that the weights were fitted on."""

    def __init__(self, cues: Iterable[str], by_operation: Mapping[str, str]) -> None:
        self.cues = frozenset(cues)
        self._stems = {name: frozenset(text.split()) for name, text in by_operation.items()}

    def of(self, operation: Operation, operands: Operands) -> frozenset[str]:
        """A grouped query has more: "total" belongs in "largest total by region", and not in "largest"."""
        is_grouped = any(query.group_by is not None for _, query in operands.queries)
        names = [operation, f"{operation} by group"][: 1 + is_grouped]
        return self._stems["*"].union(*(self._stems.get(name, ()) for name in names))


@cache
def _weights() -> tuple[TableVocabulary, dict[str, NDArray[np.float64]]]:
    """With each feature's weight for each operation."""
    stored = json.loads(WEIGHTS_FILE.read_bytes())
    return TableVocabulary(stored["cues"], stored["vocabulary"]), {
        name: np.array([own.get("*", 0) + own.get(operation, 0) for operation in OPERATIONS])
        for name, own in stored["weights"].items()
    }


def cue_words() -> frozenset[str]:
    return _weights()[0].cues


def read(text: str, sources: Sequence[TableSource], models: LocalModels) -> list[TableReading]:
    """The likeliest first. One of them is that no table answers it."""
    vocabulary, weights = _weights()
    scored = []
    for operands in candidates(text, sources, models, vocabulary):
        known = [
            (weights[name], value) for name, value in operands.features.items() if value and name in weights
        ]
        scores = np.array([value for _, value in known], float) @ np.array([each for each, _ in known])
        scored += [TableReading(op, operands, scores[OPERATIONS.index(op)]) for op in operands.operations]
    odds = np.exp((logits := np.array([each.probability for each in scored])) - logits.max())
    for each, probability in zip(scored, (odds / odds.sum()).tolist(), strict=True):
        each.probability = probability
    return sorted(scored, key=lambda each: -each.probability)


def candidates(
    text: str, sources: Sequence[TableSource], models: LocalModels, vocabulary: TableVocabulary
) -> list[Operands]:
    question, cues = TableQuestion(text), vocabulary.cues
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
    headers = [f.name for s in sources if s.frame and is_sheet(s.frame) for f in s.frame.fields]
    for short in (w for name in headers for w in words_of(name) if _CONTRACTION.fullmatch(w.text)):
        spelt = [at for at, w in enumerate(question.words) if _is_short_for(short.text, w.text)]
        if spelt:
            question.places.setdefault(short.stem, spelt)
    wording = Wording(question, cues, sum(1 << at for stem in known for at in question.places.get(stem, ())))
    if labels and models.can_embed_locally(text):
        named = known.union(*(source.about for source in sources))
        texts = [*(source.rows for source in sources), *(label.text for label in labels)]
        question.similar = _similar(question, named, cues, texts, stems(headers), models)
    found = [part for each in row_readings(wording, sources) for part in _by_fit(each, vocabulary)]
    found += figure_readings(wording, sources)
    free = [word for at, word in enumerate(question.words) if not wording.labelled >> at & 1]
    words = {f"word {word.stem}": 1.0 for word in free if word.stem in cues and is_content(word)}
    words |= {
        f"word {word.text}": 1.0 for word in free if word.text in ("why", "how", "who", "when", "where")
    }
    found.append(Operands(["none"], words))
    for operands in found:
        operands.features["bias"] = 1
    return found


def _is_short_for(short: str, word: str) -> bool:
    """A contraction keeps the word's last letter, and all that stands before a vowel that it keeps."""
    kept = short[:3] if re.search("[aeiou]", short[1:]) else short[0]
    return word.startswith(kept) and bool(re.fullmatch(".*".join(short), word))


def _by_fit(operands: Operands, vocabulary: TableVocabulary) -> Iterator[Operands]:
    """Its operations, parted by how many of the spare words belong to other operations' wordings."""
    cues, parts = {word.stem for word in operands.spare} & vocabulary.cues, dict[int, list[Operation]]()
    for operation in operands.operations:
        parts.setdefault(min(2, len(cues - vocabulary.of(operation, operands))), []).append(operation)
    for count, own in parts.items():
        yield replace(operands, operations=own, features=operands.features | {"cues ignored": count})


def _similar(
    question: TableQuestion,
    known: set[str],
    cues: frozenset[str],
    labels: list[str],
    loose: frozenset[str],
    models: LocalModels,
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
    chosen = list(words)[:_MOST_EMBEDDED]
    if not chosen:
        return {}

    def vectors(texts: list[str]) -> NDArray[np.float32]:
        name = models.embedding_name
        return np.stack([_vectors.get((name, t), lambda t=t: models.embed([t])[0]) for t in texts])  # type: ignore[misc]

    cosines = vectors([words[stem] for stem in chosen]) @ vectors([word.text for _, word in asked]).T
    found = {}
    for stem, row in zip(chosen, cosines, strict=True):
        at, cosine = asked[int(row.argmax())][0], row.max()
        is_nearest = stem in loose and cosine >= max(_LOOSELY, cosines[:, row.argmax()].max())
        if is_nearest or cosine >= _SIMILAR:
            found[stem] = at
    return found
