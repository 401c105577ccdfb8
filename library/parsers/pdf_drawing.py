"""What a PDF page draws besides text: rules, shading and pictures."""

import ctypes
from collections.abc import Iterator
from itertools import groupby, islice
from typing import Any

import pypdfium2.raw as pdfium
from pypdfium2 import PdfMatrix

from .pdf_file import PageFrame
from .pdf_page import Box, Drawing, Rule

_THICKEST_RULE = 2.6  # points
_MOST_PATHS = 20_000  # a page with more is a map or a chart
_MOST_SEGMENTS = 2_000
_DEEPEST = 8


def read_drawing(page: Any, frame: PageFrame) -> Drawing:
    drawing = Drawing()
    fill, stroke = ctypes.c_int(), ctypes.c_int()
    for path, matrix in islice(_objects(page.raw, pdfium.FPDF_PAGEOBJ_PATH), _MOST_PATHS):
        pdfium.FPDFPath_GetDrawMode(path, fill, stroke)
        stroked = bool(stroke.value) and _shows(pdfium.FPDFPageObj_GetStrokeColor, path)
        if not (stroked or (fill.value and _shows(pdfium.FPDFPageObj_GetFillColor, path))):
            continue
        if not stroked and pdfium.FPDFPath_CountSegments(path) <= 5:
            boxes = [_bounds(path, matrix)]
        else:
            boxes = list(_pieces(path, matrix, stroked))
        for box in boxes:
            left, top, right, bottom = frame.rectangle(*box)
            width, height = right - left, bottom - top
            if height <= _THICKEST_RULE and width >= height:
                drawing.horizontal.append(Rule((top + bottom) / 2, left, right))
            elif width <= _THICKEST_RULE:
                drawing.vertical.append(Rule((left + right) / 2, top, bottom))
            elif not stroked:
                drawing.shading += [Rule(top, left, right), Rule(bottom, left, right)]
    return Drawing(_merged(drawing.horizontal), _merged(drawing.vertical), _merged(drawing.shading))


def pictured_share(page: Any) -> float:
    """How much of the page is images, or letters drawn as shapes."""
    boxes = (_bounds(image, matrix) for image, matrix in _objects(page.raw, pdfium.FPDF_PAGEOBJ_IMAGE))
    area = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    shapes = len(list(islice(_objects(page.raw, pdfium.FPDF_PAGEOBJ_PATH), 51)))
    width, height = page.get_size()
    return float(area / max(width * height, 1) + 0.1 * (shapes > 50))


def _objects(holder: Any, kind: int, matrix: Any = None, depth: int = 0) -> Iterator[tuple[Any, Any]]:
    """Each object of a kind, with the matrix of the forms that it is nested in."""
    count, get = (
        (pdfium.FPDFFormObj_CountObjects, pdfium.FPDFFormObj_GetObject)
        if depth
        else (pdfium.FPDFPage_CountObjects, pdfium.FPDFPage_GetObject)
    )
    for index in range(count(holder)):
        item = get(holder, index)
        found = pdfium.FPDFPageObj_GetType(item)
        if found == kind:
            yield item, matrix
        elif found == pdfium.FPDF_PAGEOBJ_FORM and depth < _DEEPEST:
            yield from _objects(item, kind, _matrix(item, matrix), depth + 1)


def _matrix(item: Any, outer: Any) -> Any:
    raw = pdfium.FS_MATRIX()
    pdfium.FPDFPageObj_GetMatrix(item, raw)
    own = PdfMatrix.from_raw(raw)
    return own.multiply(outer) if outer else own


def _bounds(item: Any, matrix: Any) -> Box:
    left, bottom, right, top = ctypes.c_float(), ctypes.c_float(), ctypes.c_float(), ctypes.c_float()
    pdfium.FPDFPageObj_GetBounds(item, left, bottom, right, top)
    box: Box = (left.value, bottom.value, right.value, top.value)
    return matrix.on_rect(*box) if matrix else box


def _shows(get_colour: Any, path: Any) -> bool:
    red, green, blue, alpha = ctypes.c_uint(), ctypes.c_uint(), ctypes.c_uint(), ctypes.c_uint()
    if not get_colour(path, red, green, blue, alpha):  # a pattern
        return True
    return alpha.value > 0 and min(red.value, green.value, blue.value) < 252


def _pieces(path: Any, outer: Any, stroked: bool) -> Iterator[Box]:
    """The box of each straight stroke, or of each filled shape without curves."""
    count = pdfium.FPDFPath_CountSegments(path)
    if count > _MOST_SEGMENTS:
        return
    matrix, x, y = _matrix(path, outer), ctypes.c_float(), ctypes.c_float()
    shapes: list[list[tuple[int, float, float]]] = []
    for index in range(count):
        segment = pdfium.FPDFPath_GetPathSegment(path, index)
        pdfium.FPDFPathSegment_GetPoint(segment, x, y)
        kind = pdfium.FPDFPathSegment_GetType(segment)
        if kind == pdfium.FPDF_SEGMENT_MOVETO or not shapes:
            shapes.append([])
        shapes[-1].append((kind, *matrix.on_point(x.value, y.value)))
    for shape in shapes:
        kinds, xs, ys = zip(*shape, strict=True)
        if stroked:
            for kind, x0, y0, x1, y1 in zip(kinds[1:], xs, ys, xs[1:], ys[1:], strict=False):
                if kind == pdfium.FPDF_SEGMENT_LINETO and min(abs(x1 - x0), abs(y1 - y0)) < 0.6:
                    yield x0, y0, x1, y1
        elif pdfium.FPDF_SEGMENT_BEZIERTO not in kinds:
            yield min(xs), min(ys), max(xs), max(ys)


def _merged(rules: list[Rule]) -> list[Rule]:
    """Tables are drawn cell by cell, so pieces that touch become one rule."""
    levels, level = [], float("-inf")
    for rule in sorted(rules):
        level = level if rule.at - level < 0.8 else rule.at
        levels.append((level, rule.start, rule.end))
    merged: list[Rule] = []
    for level, pieces in groupby(sorted(levels), key=lambda piece: piece[0]):
        first = len(merged)
        for _, start, end in pieces:
            if len(merged) > first and start < merged[-1].end + 1.2:
                merged[-1] = Rule(level, merged[-1].start, max(end, merged[-1].end))
            else:
                merged.append(Rule(level, start, end))
    return [rule for rule in merged if rule.end - rule.start > 2]
