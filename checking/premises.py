"""The text that the entailment model reads: statements in their context, with the arithmetic done."""

import re
from collections.abc import Sequence

from .alignment import Alignment
from .amounts import ClaimedAmount
from .figures import figures_in
from .lexicon import MONTHS
from .statements import Statement
from .tables import FigureCell
from .words import Word, keys_of

_LONGEST = 1300  # characters, which leaves the model room for the claim
_MOST_CELLS = 4
_ISO_DATE = re.compile(r"\b(\d{4})-(0[1-9]|1[0-2])-([0-3]\d)\b")
# How a result is written beside the first figure that it comes from, and as a sentence about cells.
_NOTES = dict.fromkeys(("sum", "product"), "{} in total") | {
    "cost": "{} for {}",
    "quotient": "{} for each of {}",
    "year": "ending in {}",
}
_WORKED_OUT = {
    "sum": "{rows} together came to a total of {0} in {columns}.",
    "mean": "{rows} averaged {0} in {columns}.",
    "share": "{1} made up {0} of {2} in {columns}.",
}


def statements_for(alignment: Alignment, amounts: Sequence[ClaimedAmount]) -> list[Statement]:
    """Those that hold the claim's words, after those that its calculations start from."""
    inputs = [each.statement for amount in amounts if amount.meant for each in amount.inputs if each]
    return list(dict.fromkeys([*inputs, *alignment.in_context]))


def premise_of(alignment: Alignment, amounts: Sequence[ClaimedAmount]) -> str:
    """As many of its statements as there is room for, in their source's order."""
    texts: dict[Statement, str] = {}
    for statement in statements_for(alignment, amounts):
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
    parts += [_worked_out(amount) for amount in amounts if _from_cells(amount)]
    premise = " ".join(filter(None, dict.fromkeys(parts)))
    return premise if _ISO_DATE.search(alignment.claim) else _ISO_DATE.sub(_date_in_words, premise)


def _date_in_words(iso: re.Match[str]) -> str:
    return f"{int(iso[3])} {MONTHS.split()[int(iso[2]) - 1].title()} {iso[1]}"


def _prose(statement: Statement, amounts: Sequence[ClaimedAmount]) -> str:
    """Models cannot convert, round or calculate, so the claim's figure is put beside the source's."""
    text = statement.piece.text
    for word in reversed(statement.piece.words):
        if word.figure and (note := next(filter(None, (_note(word, each) for each in amounts)), "")):
            text = f"{text[: word.end]} ({note}){text[word.end :]}"
    return text if text.endswith(tuple(".!?:。！？：")) else f"{text.rstrip(';,')}."


def _note(word: Word, amount: ClaimedAmount) -> str:
    if amount.source:
        return _as_claimed(amount) if _reworded(amount) and word.text == amount.source.text else ""
    places = [each.word if each else None for each in amount.inputs]
    if not (amount.step and amount.meant and word in places):
        return ""
    step, result = amount.step, _as_claimed(amount)
    if step.operation == "difference":
        return f"{result} {'more' if (step.value > 0) == (word is places[0]) else 'less'}"
    if step.operation == "change":
        later = max(places, key=lambda place: place.start if place else 0)
        return f"{'up' if (step.value > 0) == (word is places[0]) else 'down'} {result}" * (word is later)
    return _NOTES.get(step.operation, "{}").format(result, step.operands[-1].text) * (word is places[0])


def _from_cells(amount: ClaimedAmount) -> bool:
    return amount.meant and amount.step is not None and all(each.cell for each in amount.step.operands)


def _worked_out(amount: ClaimedAmount) -> str:
    """A calculation on a table's cells, in the words of their rows and columns."""
    assert amount.step
    cells, result = [each.cell for each in amount.step.operands if each.cell], _as_claimed(amount)
    rows = " and ".join(dict.fromkeys(cell.row for cell in cells))
    columns = " and ".join(dict.fromkeys(cell.column for cell in cells))
    first, second, operation = cells[0], cells[1], amount.step.operation
    if operation not in ("difference", "change"):
        wording = _WORKED_OUT.get(operation, "{rows} came to {0} in {columns}.")
        return wording.format(result, first.row, second.row, rows=rows, columns=columns)
    higher = _signed(first) > _signed(second)
    if first.row != second.row:
        return f"{first.row} was {result} {'more' if higher else 'less'} than {second.row} in {columns}."
    if _years(first) < _years(second):
        first, second, higher = second, first, not higher
    change = "increased" if higher else "decreased"
    return f"{first.row} {change} by {result} in {first.column}, from {second.column}."


def _signed(cell: FigureCell) -> float:
    return float(cell.figure.value) * (-1 if cell.text.startswith("-") else 1)


def _years(cell: FigureCell) -> list[float]:
    return [float(figure.value) for figure in figures_in(cell.column) if figure.is_year]


def _row(statement: Statement, alignment: Alignment, amounts: Sequence[ClaimedAmount]) -> str:
    cells = statement.piece.cells
    if len(cells) < len(re.findall(r"; [^;]*\w", statement.piece.text)):  # it has words as well as figures
        return _prose(statement, amounts)
    claimed = {a.source.cell: a for a in amounts if a.source and a.source.cell}
    named = sorted(cells, key=lambda c: (c not in claimed, -len(keys_of(c.column) & alignment.wanted)))
    inputs = {each.cell for amount in amounts if _from_cells(amount) for each in amount.inputs if each}
    shown = inputs | claimed.keys() if inputs & set(cells) else set(named[:_MOST_CELLS])
    sentences = []
    for cell in (cell for cell in cells if cell in shown):
        value = _as_claimed(claimed[cell]) if cell in claimed else cell.text
        value = cell.text if cell.text.startswith("-") else value
        sentences.append(f"{cell.row} was {value}{f' in {cell.column}' if cell.column else ''}.")
    return " ".join(sentences)


def _reworded(amount: ClaimedAmount) -> bool:
    source = amount.source
    return source is not None and source.figure.value != amount.figure.value


def _as_claimed(amount: ClaimedAmount) -> str:
    exact = amount.source is not None and amount.figure.equals(amount.source.figure)
    exact = exact or (amount.step is not None and amount.figure.value == abs(amount.step.value))
    hedge = {"least": "over ", "most": "under ", "about": "about "}.get(amount.figure.bound, "")
    return amount.word.text if exact else f"{hedge}{amount.word.text}"
