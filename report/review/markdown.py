"""Markdown: the grid and, while it is small enough to read, the quote behind each cell."""

from ...schemas import TableData
from ..labels import label
from ..markdown import escape
from ..structure import Report
from . import wording

_MOST_QUOTES = 300


def table_markdown(table: TableData, report: Report) -> str:
    language, references = report.language, list[str]()
    with_quotes = sum(bool(c["citations"]) for row in table["rows"] for c in row["cells"]) <= _MOST_QUOTES
    header = [label("document", language), *(column["question"] for column in table["columns"])]
    lines = [[escape(text) for text in header], ["---"] * len(header)]
    for row in table["rows"]:
        lines.append([escape(row["name"])])
        for cell in row["cells"]:
            text = escape(f"{wording.shown(cell, language)} {wording.standing(cell, language)}")
            if cell["citations"] and with_quotes:
                origin = ", ".join(filter(None, [row["name"], wording.place(cell["citations"][0], language)]))
                quoted = label("quotation", language, text=wording.quote(cell))
                references.append(f"* [{len(references) + 1}] {escape(f'{origin}: {quoted}')}")
                text += f" [{len(references)}]"
            lines[-1].append(text)
    grid = "\n".join("| " + " | ".join(text.replace("|", r"\|") for text in line) + " |" for line in lines)
    blocks = [grid, *map(escape, wording.remarks(table, report))]
    if references:
        blocks += [f"**{label('references', language)}**", "\n".join(references)]
    return "\n\n".join(blocks) + "\n"
