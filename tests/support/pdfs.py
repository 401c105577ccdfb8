"""PDFs with drawings, other fonts and annotations. Places are points from the top left."""

import re

from support.files import pdf


def line(x0, y0, x1, y1):
    return f"0.5 w {x0} {792 - y0} m {x1} {792 - y1} l S"


def in_font(font, x, y, data, size=10):
    """`font` is S (Symbol), W (Wingdings), Z (ZapfDingbats) or C (Helvetica, mapped to other letters)."""
    return f"BT /{font} {size} Tf {x} {792 - y} Td <{data.hex()}> Tj ET"


def flowing(x, y, *parts):
    """One line of (text[, size[, rise[, font]]]), each part starting where the last one ended."""
    shown = []
    for text, size, rise, font in (part + (10, 0, "F0")[len(part) - 1 :] for part in parts):
        shown.append(f"/{font} {size} Tf {rise} Ts <{text.encode('latin-1').hex()}> Tj")
    return f"BT {x} {792 - y} Td {' '.join(shown)} 0 Ts ET"


def rect(left, top, right, bottom):
    return f"/Rect [{left} {792 - bottom} {right} {792 - top}]"


def marking(kind, left, top, right, bottom, more=""):
    corners = f"{left} {792 - top} {right} {792 - top} {left} {792 - bottom} {right} {792 - bottom}"
    return f"/Subtype /{kind} {rect(left, top, right, bottom)} /QuadPoints [{corners}] {more}"


def table(rows, xs, y=120, step=14):
    return [
        (x, y + step * at, cell)
        for at, row in enumerate(rows)
        for x, cell in zip(xs, row, strict=False)
        if cell
    ]


def with_extras(*pages, annotations=(), catalog="", shift=3):
    """As `pdf`, with the fonts of `in_font`, and annotations on the first page."""
    letters = [*range(65, 91), *range(97, 123)]
    pairs = " ".join(
        f"<{code:02x}> <{(code & 96) + ((code & 31) - 1 + shift) % 26 + 1:04x}>" for code in letters
    )
    cmap = f"1 begincodespacerange <00> <FF> endcodespacerange 52 beginbfchar {pairs} endbfchar"
    extra = [
        f"<< /Length {len(cmap)} >>\nstream\n{cmap}\nendstream",
        *(f"<< /Type /Annot {a} >>" for a in annotations),
    ]
    listed = " ".join(f"{901 + at} 0 R" for at in range(len(annotations)))
    fields = " ".join(f"{901 + at} 0 R" for at, body in enumerate(annotations) if "/Widget" in body)
    names = {
        "S": "Symbol",
        "W": "Wingdings-Regular /Encoding /WinAnsiEncoding",
        "Z": "ZapfDingbats",
        "C": "Helvetica-Oblique /ToUnicode 900 0 R",
    }
    fonts = " ".join(
        f"/{key} << /Type /Font /Subtype /Type1 /BaseFont /{name} >>" for key, name in names.items()
    )
    data = pdf(*pages).partition(b"xref\n")[0].replace(b"/Font << /F0", f"/Font << {fonts} /F0".encode())
    data = data.replace(b"/Type /Page ", f"/Type /Page /Annots [{listed}] ".encode(), 1)
    form = f"/AcroForm << /Fields [{fields}] >>" if fields else ""
    data = data.replace(b"/Type /Catalog", f"/Type /Catalog {form} {catalog}".encode())
    data += "".join(f"{900 + at} 0 obj\n{body}\nendobj\n" for at, body in enumerate(extra)).encode()
    entries = "".join(
        f"{m[1].decode()} 1\n{m.start():010} 00000 n \n" for m in re.finditer(rb"(?m)^(\d+) 0 obj", data)
    )
    return (
        data + f"xref\n{entries}trailer\n<< /Size 999 /Root 1 0 R >>\nstartxref\n{len(data)}\n%%EOF".encode()
    )
