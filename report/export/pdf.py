"""PDF, set by Typst. The report reaches the template as JSON, so none of its text is read as markup."""

import json
from pathlib import Path
from typing import Any

from ...errors import MissingExtraError, SourcebookError
from ..blocks import (
    Block,
    Bullets,
    Heading,
    Line,
    Paragraph,
    Quotation,
    Quotes,
    References,
    SourceList,
    TableBlock,
)
from .edition import Edition

try:
    import typst
except ImportError as error:
    raise MissingExtraError("PDF export", "pdf") from error

# Typst brings Libertinus. The rest are the usual fonts of Linux, macOS and Windows.
_CHINESE = [
    "Noto Serif CJK SC",
    "Source Han Serif SC",
    "Songti SC",
    "SimSun",
    "Noto Sans CJK SC",
    "PingFang SC",
]
_JAPANESE = ["Noto Serif CJK JP", "Source Han Serif", "Hiragino Mincho ProN", "Yu Mincho", "Noto Sans CJK JP"]
_LAST_LATIN = "\u017f"


def render(edition: Edition) -> bytes:
    east_asian = _JAPANESE + _CHINESE if edition.language == "ja" else _CHINESE + _JAPANESE
    data = {
        "title": edition.title,
        "subtitle": edition.subtitle,
        "warning": edition.warning,
        "contents": edition.label("contents") if edition.contents else "",
        "language": edition.language,
        "fonts": ["Libertinus Serif", *east_asian],
        "blocks": [_block(block) for block in edition.blocks],
    }
    text = json.dumps(data, ensure_ascii=False)
    fonts = typst.Fonts()
    _require_glyphs(text, fonts)
    template = Path(__file__).with_name("report.typ").read_bytes()
    try:
        return typst.compile(template, font_paths=fonts, sys_inputs={"report": text})
    except typst.TypstError as error:
        raise SourcebookError(f"The PDF could not be set: {error.message}") from error


def _require_glyphs(text: str, fonts: typst.Fonts) -> None:
    """Typst draws an empty box for a letter that no font has, except in PDF/A, where it fails."""
    letters = " ".join(sorted(c for c in set(text) if c > _LAST_LATIN and c.isalpha()))
    if not letters:
        return
    probe = b"#set document(date: datetime.today())\n#sys.inputs.letters"
    try:
        typst.compile(probe, font_paths=fonts, sys_inputs={"letters": letters}, pdf_standards="a-2b")
    except typst.TypstError as error:
        if "could not be displayed" in error.message:  # its other rules for PDF/A do not bind the report
            letter = next((c for c in error.message if c > _LAST_LATIN), letters[0])
            raise SourcebookError(
                f"No installed font has the letter '{letter}' (U+{ord(letter):04X}), which this PDF needs. "
                "Install one (for Chinese or Japanese, Noto CJK: apt install fonts-noto-cjk), "
                "or export as html or docx."
            ) from error


def _block(block: Block) -> dict[str, Any]:
    match block:
        case Heading(text, level):
            return {"kind": "heading", "text": text, "level": level - 1}
        case Paragraph(line):
            return {"kind": "paragraph", "line": _line(line)}
        case Bullets(items, start):
            return {"kind": "bullets", "items": [_line(item) for item in items], "start": start}
        case SourceList(documents):
            return {
                "kind": "sources",
                "documents": [{"line": _line(d.line), "places": d.places} for d in documents],
            }
        case Quotes(quoted):
            return {"kind": "quotes", "entries": quoted}
        case TableBlock(header, rows):
            head, *body = [[_line(cell) for cell in row] for row in [header, *rows]]
            return {"kind": "table", "header": head, "rows": body}
        case Quotation(blocks, source):
            return {"kind": "quotation", "blocks": [_block(b) for b in blocks], "source": _line(source)}
        case References(entries):
            listed = [{"number": str(e.number), "line": _line(e.line), "quotes": e.reworded} for e in entries]
            return {"kind": "references", "entries": listed}


def _line(line: Line) -> list[dict[str, str]]:
    return [{"text": span.text, "style": span.style} for span in line]
