"""Puts each value of a filled form beside its label."""

from .pdf_annotations import FormField
from .pdf_page import PdfWord, TextRun, joined

_USUAL_SIZE = 10.0


def with_fields(runs: list[TextRun], fields: list[FormField]) -> list[TextRun]:
    """A value with no label of its own, as in a table, stays where it stands."""
    runs = list(runs)
    for field in sorted(fields, key=lambda field: field.box[0]):
        left, top, right, bottom = field.box
        line = [
            run
            for run in runs
            if top - 0.2 * run.size < run.baseline - 0.3 * run.size < min(bottom, top + 26)
        ]
        line = [part for run in line for part in _cut_for(field, run, runs)]
        before = max((run for run in line if run.left < left), key=lambda run: run.right, default=None)
        after = min((run for run in line if run.left >= left), key=lambda run: run.left, default=None)
        size = min(beside.size if (beside := before or after) else _USUAL_SIZE, max(bottom - top, 6))
        baseline = beside.baseline if beside else min(bottom - 0.3 * size, top + 1.3 * size)
        value = TextRun(
            [PdfWord(field.value, left, right)], baseline, size, beside.order if beside else len(runs)
        )
        after = after if after and after.left - right < 2 * size else None
        in_column = sum(abs(other.box[0] - left) < 2 for other in fields) > 1
        in_row = sum(abs(other.box[1] - top) < 2 for other in fields) > 1
        in_table = in_column and in_row and not (before and before.text.endswith((":", "：")))
        above = _label_above(field, runs)
        parts: list[TextRun | None]
        if field.is_tick and after:
            parts = [before, value, after] if before and (before.is_field or not in_table) else [value, after]
        elif before and not in_table and not (before.is_field and above):
            parts = [before if after or field.is_tick else _as_label(before), value, after]
        elif above and not (in_table and _heads_a_column(field, fields)):
            runs.remove(above)
            value.baseline, value.order = above.baseline, above.order
            runs.append(_as_field([_as_label(above), value]))
            continue
        elif in_table or not field.name or after:
            parts = [value]
        else:
            parts = [value.with_words([PdfWord(f"{field.name.rstrip(':')}:", left, left)]), value]
        used = [part for part in parts if part]
        lefts = {(part.left, part.baseline) for part in used}
        runs = [run for run in runs if (run.left, run.baseline) not in lefts]
        runs.append(_as_field(used) if len(used) > 1 else value)
    return runs


def _cut_for(field: FormField, run: TextRun, runs: list[TextRun]) -> list[TextRun]:
    """Takes out the blank that the field lies on, and parts the words on its two sides."""
    left, _, right, _ = field.box
    if run.right <= left or run.left >= right:
        return [run]
    words = [word._replace(text=word.text.strip("_")) for word in run.words]
    words = [
        word for word in words if word.text.strip(".…☐□❑❒○❍") or not (word.right > left and word.left < right)
    ]
    sides = [[word for word in words if word.text and (word.left < left) == first] for first in (True, False)]
    parts = [run.with_words(side) for side in sides if side]
    runs.remove(run)
    runs += parts
    return parts


def _label_above(field: FormField, runs: list[TextRun]) -> TextRun | None:
    left, top, _, _ = field.box
    near = [
        run
        for run in runs
        if -0.2 < (top - run.baseline) / run.size < 1.2 and abs(run.left - left) < 1.5 * run.size
    ]
    return next((run for run in near if not run.is_field and any(map(str.isalpha, run.text))), None)


def _heads_a_column(field: FormField, fields: list[FormField]) -> bool:
    """Whether fields follow one another down the page with no label between."""
    left, top, _, bottom = field.box
    return any(
        abs(other.box[0] - left) < 2 and min(abs(other.box[1] - bottom), abs(other.box[3] - top)) < 7
        for other in fields
        if other is not field
    )


def _as_label(run: TextRun) -> TextRun:
    last = run.words[-1]
    if not (last.text[-1].isalnum() or last.text[-1] == ")"):
        return run
    return run.with_words([*run.words[:-1], last._replace(text=last.text + ":")])


def _as_field(parts: list[TextRun]) -> TextRun:
    run = joined(parts)
    run.is_field = True
    return run
