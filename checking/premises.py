"""The text that the entailment model reads: statements in their context, with the arithmetic done."""

import re
from collections.abc import Sequence

from .alignment import Alignment
from .amounts import Amount
from .statements import Statement
from .words import keys_of

_LONGEST = 1300  # characters, which leaves the model room for the claim
_MOST_CELLS = 4


def premise_of(alignment: Alignment, amounts: Sequence[Amount]) -> str:
    """As many of its statements as there is room for, in their source's order."""
    texts: dict[Statement, str] = {}
    for statement in alignment.in_context:
        text = _row(statement, alignment, amounts) if statement.piece.cells else _prose(statement, amounts)
        if not texts or sum(map(len, texts.values())) + len(text) <= _LONGEST:
            texts[statement] = text
    parts: list[str] = []
    for statement in sorted(texts, key=lambda s: (s.evidence.name, s.evidence.start, s.piece.start)):
        lead, text = statement.piece.lead, texts[statement]
        titles = statement.titles
        parts += [f"{title[:100].rstrip('.:')}:" for title in (*titles[:1], *titles[1:][-2:])]
        if lead.endswith((":", "：")) and not statement.piece.is_row:
            # Each item repeats its lead-in, since a "must not" reaches no further than the first.
            parts = [part for part in parts if part != lead]
            parts.append(f"{lead[-300:-1] if text[:1].islower() else lead[-300:]} {text}")
        else:
            parts += [lead, text]
    parts += [f"{amount.derivation} is {_as_claimed(amount)}." for amount in amounts if amount.derivation]
    return " ".join(filter(None, dict.fromkeys(parts)))


def _prose(statement: Statement, amounts: Sequence[Amount]) -> str:
    """Models cannot convert or round, so the claim's form of a figure is put beside the source's."""
    text = statement.piece.text
    for word in reversed(statement.piece.words):
        for amount in amounts:
            if word.figure and amount.source and _reworded(amount) and word.text == amount.source.text:
                text = f"{text[: word.end]} ({_as_claimed(amount)}){text[word.end :]}"
                break
    return text if text.endswith(tuple(".!?:。！？：")) else f"{text.rstrip(';,')}."


def _row(statement: Statement, alignment: Alignment, amounts: Sequence[Amount]) -> str:
    cells = statement.piece.cells
    if len(cells) < len(re.findall(r"; [^;]*\w", statement.piece.text)):  # it has words as well as figures
        return _prose(statement, amounts)
    claimed = {a.source.cell: a for a in amounts if a.source and a.source.cell}
    named = sorted(cells, key=lambda c: (c not in claimed, -len(keys_of(c.column) & alignment.wanted)))
    sentences = []
    for cell in (cell for cell in cells if cell in named[:_MOST_CELLS]):
        value = _as_claimed(claimed[cell]) if cell in claimed else cell.text
        value = cell.text if cell.text.startswith("-") else value
        sentences.append(f"{cell.row} was {value}{f' in {cell.column}' if cell.column else ''}.")
    return " ".join(sentences)


def _reworded(amount: Amount) -> bool:
    source = amount.source
    return source is not None and source.figure.value != amount.figure.value


def _as_claimed(amount: Amount) -> str:
    exact = amount.source is not None and amount.figure.equals(amount.source.figure)
    hedge = {"least": "over ", "most": "under ", "about": "about "}.get(amount.figure.bound, "")
    return amount.word.text if exact else f"{hedge}{amount.word.text}"
