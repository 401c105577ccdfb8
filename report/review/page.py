"""HTML: one file with no script, in which each cell opens to its quotes."""

from html import escape

from ...schemas import CellData, TableData
from ..blocks import one_line
from ..labels import label
from ..sharing import without_folders
from ..structure import Report
from . import wording

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_STYLE = """
body { margin: 1.5rem; color: #1e2226; background: #fdfcf9; font: 14px/1.45 system-ui, sans-serif; }
table { border-collapse: separate; border-spacing: 0; }
th, td { min-width: 9rem; max-width: 26rem; padding: .45rem .7rem; border-bottom: 1px solid #e6e3da;
  text-align: start; vertical-align: top; overflow-wrap: anywhere; }
thead th { position: sticky; top: 0; background: #dce6ee; }
summary { cursor: pointer; }
blockquote { margin: .5rem 0; padding-left: .6rem; border-left: 3px solid #e8c85a; }
small, .not_found { color: #646b74; }
.unsure { background: #fff2cc; } .unreadable { background: #f8d7da; }
.corrected { background: #dff0e2; } .flagged { background: #fcd5b4; }
"""


def render(table: TableData, report: Report) -> bytes:
    language = report.language
    title = _text(label("review", language))
    header = [label("document", language), *(column["question"] for column in table["columns"])]
    lines = [
        f'<!doctype html><html lang="{escape(language)}"><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        f"<title>{title}</title><style>{_STYLE}</style><h1>{title}</h1>",
        *(f"<p>{_text(line)}</p>" for line in wording.remarks(table, report)),
        "<table><thead><tr>",
        *(f'<th scope="col">{_text(text)}</th>' for text in header),
        "</tr></thead><tbody>",
    ]
    for row in table["rows"]:
        cells = "".join(_cell(cell, language) for cell in row["cells"])
        lines.append(f'<tr><th scope="row">{_text(row["name"])}</th>{cells}</tr>')
    return "\n".join([*lines, "</tbody></table></html>\n"]).encode()


def _cell(cell: CellData, language: str) -> str:
    content = (
        f"{_text(wording.shown(cell, language))} <small>{_text(wording.standing(cell, language))}</small>"
    )
    inside = [f"<p>{_text(without_folders(cell['reason']))}</p>"] if "reason" in cell else []
    inside += [
        f"<blockquote>{_text(each['quote'])} "
        f"<small>{_text(wording.place(each, language))}</small></blockquote>"
        for each in cell["citations"]
    ]
    if inside:
        content = f"<details><summary>{content}</summary>{''.join(inside)}</details>"
    return f'<td class="{wording.tone(cell)}" dir="auto">{content}</td>'


def _text(text: str) -> str:
    return escape(one_line(text))
