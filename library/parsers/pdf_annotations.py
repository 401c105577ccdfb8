"""What was added to a PDF page afterwards: form values, comments and strikes."""

import ctypes
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pypdfium2.raw as pdfium

from .characters import clean
from .inline import tick_box
from .pdf_file import PageFrame
from .pdf_page import Box, Comment, Rule, TextRun

_MOST_ANNOTATIONS = 5_000
_UNSEEN = pdfium.FPDF_ANNOT_FLAG_HIDDEN | pdfium.FPDF_ANNOT_FLAG_NOVIEW
_NOT_COMMENTS = (pdfium.FPDF_ANNOT_LINK, pdfium.FPDF_ANNOT_POPUP, pdfium.FPDF_ANNOT_UNKNOWN)
_TICKED = (pdfium.FPDF_FORMFIELD_CHECKBOX, pdfium.FPDF_FORMFIELD_RADIOBUTTON)
_CHOSEN = (pdfium.FPDF_FORMFIELD_COMBOBOX, pdfium.FPDF_FORMFIELD_LISTBOX)


class FormField(NamedTuple):
    box: Box
    value: str
    name: str = ""  # what the form calls it, for when the page shows no label
    is_tick: bool = False


class Annotation(NamedTuple):
    text: str
    author: str
    boxes: list[Box]  # of the text that it marks


@dataclass
class Annotations:
    fields: list[FormField] = field(default_factory=list)
    notes: list[Annotation] = field(default_factory=list)
    strikes: list[Rule] = field(default_factory=list)


def read_annotations(page: Any, frame: PageFrame) -> Annotations:
    found = Annotations()
    for index in range(min(pdfium.FPDFPage_GetAnnotCount(page.raw), _MOST_ANNOTATIONS)):
        annotation = pdfium.FPDFPage_GetAnnot(page.raw, index)
        try:
            kind = pdfium.FPDFAnnot_GetSubtype(annotation)
            if kind not in _NOT_COMMENTS and not pdfium.FPDFAnnot_GetFlags(annotation) & _UNSEEN:
                _read(annotation, kind, page.formenv, frame, found)
        finally:
            pdfium.FPDFPage_CloseAnnot(annotation)
    return found


def _read(annotation: Any, kind: int, form: Any, frame: PageFrame, found: Annotations) -> None:
    rect = pdfium.FS_RECTF()
    pdfium.FPDFAnnot_GetRect(annotation, rect)
    box = frame.rectangle(rect.left, rect.bottom, rect.right, rect.top)
    if kind == pdfium.FPDF_ANNOT_WIDGET:
        if box[2] > box[0] and (entry := _field(annotation, form, box)).value:
            found.fields.append(entry)
        return
    boxes, quad = [], pdfium.FS_QUADPOINTSF()
    for index in range(pdfium.FPDFAnnot_CountAttachmentPoints(annotation)):
        pdfium.FPDFAnnot_GetAttachmentPoints(annotation, index, quad)
        xs, ys = (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)
        boxes.append(frame.rectangle(min(xs), min(ys), max(xs), max(ys)))
    if kind == pdfium.FPDF_ANNOT_STRIKEOUT:
        found.strikes += [
            Rule((top + bottom) / 2, left, right) for left, top, right, bottom in boxes or [box]
        ]
    text, author = _entry(annotation, b"Contents"), _entry(annotation, b"T")
    if text and _entry(annotation, b"IT").lower() == "freetexttypewriter":  # typed onto a form without fields
        found.fields.append(FormField(box, text))
    elif text:
        found.notes.append(Annotation(text, author, boxes))


def _field(annotation: Any, form: Any, box: Box) -> FormField:
    if not form:  # the file has lost its list of fields, as after merging
        name, value = _entry(annotation, b"TU") or _entry(annotation, b"T"), _entry(annotation, b"V")
        if _entry(annotation, b"FT") == "Btn" or _entry(annotation, b"AS"):
            state = _entry(annotation, b"AS")
            return FormField(box, tick_box(state != "Off") if state else "", name, is_tick=True)
        return FormField(box, value, name)
    kind = pdfium.FPDFAnnot_GetFormFieldType(form, annotation)
    name = _string(pdfium.FPDFAnnot_GetFormFieldAlternateName, form, annotation)
    name = name or _string(pdfium.FPDFAnnot_GetFormFieldName, form, annotation).rpartition(".")[2]
    if kind in _TICKED:
        return FormField(
            box, tick_box(bool(pdfium.FPDFAnnot_IsChecked(form, annotation))), name, is_tick=True
        )
    if kind not in (pdfium.FPDF_FORMFIELD_TEXTFIELD, *_CHOSEN):
        return FormField(box, "")
    if (
        kind not in _CHOSEN
        and pdfium.FPDFAnnot_GetFormFieldFlags(form, annotation) & pdfium.FPDF_FORMFLAG_TEXT_PASSWORD
    ):
        return FormField(box, "")
    options = range(pdfium.FPDFAnnot_GetOptionCount(form, annotation) if kind in _CHOSEN else 0)
    chosen = [
        _string(pdfium.FPDFAnnot_GetOptionLabel, form, annotation, index)
        for index in options
        if pdfium.FPDFAnnot_IsOptionSelected(form, annotation, index)
    ]
    return FormField(
        box, ", ".join(chosen) or _string(pdfium.FPDFAnnot_GetFormFieldValue, form, annotation), name
    )


def _entry(annotation: Any, key: bytes) -> str:
    return _string(pdfium.FPDFAnnot_GetStringValue, annotation, key)


def _string(getter: Any, *arguments: Any) -> str:
    length = getter(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(length)
    getter(*arguments, ctypes.cast(buffer, ctypes.POINTER(pdfium.FPDF_WCHAR)), length)
    return " ".join(clean(buffer.raw.decode("utf-16-le", "ignore")).split())


def comments_of(notes: list[Annotation], runs: list[TextRun]) -> list[Comment]:
    comments = []
    for note in notes:
        marked = " ".join(
            word.text
            for left, top, right, bottom in note.boxes[:20]
            for run in runs
            if top < run.baseline - 0.3 * run.size < bottom
            for word in run.words
            if left < (word.left + word.right) / 2 < right
        )
        if note.text != marked:  # some viewers copy the marked words into the comment
            comments.append(Comment(note.text, note.author, marked))
    return comments
