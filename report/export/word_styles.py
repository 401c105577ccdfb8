"""The page and the named styles of the DOCX file."""

from docx.document import Document
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Cm

TEXT_WIDTH = 16.0  # centimetres

_SERIF = '<w:rFonts w:ascii="Cambria" w:hAnsi="Cambria"/>'
_SANS = '<w:rFonts w:ascii="Calibri" w:hAnsi="Calibri"/>'
_ACCENT, _MUTED, _CAUTION, _RULE = "1F5673", "5F6670", "9A4A0B", "CFD6DB"
_BAR = f'<w:pBdr><w:left w:val="single" w:sz="12" w:space="10" w:color="{_RULE}"/></w:pBdr>'
_NO_TAB = '<w:tabs><w:tab w:val="clear" w:pos="360"/></w:tabs>'  # the template's stop for bullets
_PAGE_TAB = f'<w:tabs><w:tab w:val="right" w:leader="dot" w:pos="{Cm(TEXT_WIDTH).twips}"/></w:tabs>'
_KEEP = "<w:keepNext/>"
_EAST_ASIAN = {"zh": ("zh-CN", "Microsoft YaHei"), "ja": ("ja-JP", "Yu Gothic")}


def _text(font: str = "", points: float = 0, colour: str = "", face: str = "") -> str:
    colour = colour and f'<w:color w:val="{colour}"/>'
    size = f'<w:sz w:val="{round(points * 2)}"/>' if points else ""
    return f"<w:rPr>{font}{face and f'<w:{face}/>'}{colour}{size}</w:rPr>"


def _space(before: int, after: int, line: float = 1.0) -> str:
    height = f'w:line="{round(line * 240)}" w:lineRule="auto"'
    return f'<w:spacing w:before="{before * 20}" w:after="{after * 20}" {height}/>'


def _indent(left: int, hanging: int = 0) -> str:
    return f'<w:ind w:left="{left * 20}" w:hanging="{hanging * 20}"/>'


def _paragraph_styles(bullet: str) -> dict[str, tuple[str, str]]:
    """Each style's paragraph and text properties, in the order that the schema demands."""
    return {
        "Normal": (_space(0, 8, 1.15), _text(_SERIF, 11)),
        "Title": (_KEEP + _space(0, 8), _text(_SERIF, 24, face="b")),
        "Subtitle": (_space(0, 16), _text(_SANS, 11, _MUTED)),
        "Heading 1": (_KEEP + _space(20, 6) + '<w:outlineLvl w:val="0"/>', _text(_SANS, 15, _ACCENT, "b")),
        "Heading 2": (_KEEP + _space(12, 4) + '<w:outlineLvl w:val="1"/>', _text(_SANS, 11, _ACCENT, "b")),
        "List Bullet": (bullet + _space(0, 4, 1.15) + _indent(18, 14), ""),
        "List Number": (_space(0, 4, 1.15) + _indent(22, 18), ""),
        "TOC Heading": (_KEEP + _space(20, 6), _text(_SANS, 15, _ACCENT, "b")),
        "TOC 1": (_PAGE_TAB + _space(0, 5), _text(_SANS, 11)),
        "Quote": (_BAR + _space(0, 4, 1.15) + _indent(12), ""),
        "Quote Bullet": (bullet + _BAR + _NO_TAB + _space(0, 4, 1.15) + _indent(26, 14), ""),
        "Quote Source": (_space(0, 10) + _indent(12), _text(_SANS, 9.5, _MUTED)),
        "Table Text": (_space(3, 3), _text(_SANS, 10)),
        "Table Heading": (_KEEP + _space(3, 3), _text(_SANS, 10, _ACCENT, "b")),
        "Table Gap": (_space(0, 0), _text(points=6)),
        "Reference": (_space(6, 2) + _indent(26, 26), _text(_SANS, 10)),
        "Reference Places": (_space(0, 2) + _indent(14), _text(_SANS, 9.5)),
        "Reference Quote": (_space(0, 2) + _indent(26), _text(_SERIF, 9.5, _MUTED)),
        "Footer": ('<w:jc w:val="center"/>', _text(_SANS, 9, _MUTED)),
    }


_CHARACTER_STYLES = {
    "Citation": _text(_SANS, 9, _ACCENT),
    "Caution": _text(_SANS, 0, _CAUTION, "i"),
    "Detail": _text(_SANS, 0, _MUTED),
    "Hyperlink": _text(colour=_ACCENT),
}
_TABLE_STYLE = "<w:tblPr><w:tblBorders>{}</w:tblBorders><w:tblCellMar>{}</w:tblCellMar></w:tblPr>".format(
    "".join(
        f'<w:{side} w:val="single" w:sz="4" w:color="{_RULE}"/>' for side in ("top", "bottom", "insideH")
    ),
    "".join(f'<w:{side} w:w="90" w:type="dxa"/>' for side in ("left", "right")),
)


def set_styles(document: Document, language: str) -> None:
    page = document.sections[0]
    page.page_width, page.page_height = Cm(21), Cm(29.7)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Cm((21 - TEXT_WIDTH) / 2)

    styles = document.styles.element
    east_asian, font = _EAST_ASIAN.get(language, _EAST_ASIAN["zh"])
    western = "en" if language in _EAST_ASIAN else language
    defaults = f'<w:rFonts w:eastAsia="{font}"/><w:lang w:val="{western}" w:eastAsia="{east_asian}"/>'
    styles.xpath("w:docDefaults/w:rPrDefault")[0][:] = [
        parse_xml(f"<w:rPr {nsdecls('w')}>{defaults}</w:rPr>")
    ]

    def define(kind: str, name: str, properties: str) -> None:
        style_id = name.replace(" ", "")
        old = styles.get_by_id(style_id)
        if old is not None:
            styles.remove(old)
            name = old.name_val
        default = ' w:default="1"' if style_id == "Normal" else ""
        based = '<w:basedOn w:val="Normal"/>' if kind == "paragraph" and not default else ""
        head = f'<w:style {nsdecls("w")} w:type="{kind}" w:styleId="{style_id}"{default}>'
        styles.append(parse_xml(f'{head}<w:name w:val="{name}"/>{based}<w:qFormat/>{properties}</w:style>'))

    number = styles.get_by_id("ListBullet").pPr.numPr.numId.val
    for name, (paragraph, text) in _paragraph_styles(
        f'<w:numPr><w:numId w:val="{number}"/></w:numPr>'
    ).items():
        define("paragraph", name, f"<w:pPr>{paragraph}</w:pPr>{text}")
    for name, text in _CHARACTER_STYLES.items():
        define("character", name, text)
    define("table", "Report Table", _TABLE_STYLE)
