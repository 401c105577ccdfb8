"""Text, tables and charts in Office's drawing markup, which slides and sheets share."""

from collections import Counter
from collections.abc import Iterator

from .characters import clean, unwrap
from .document import Block
from .equations import from_omml
from .inline import Element, Position, TextRun, join_runs
from .numbering import DEEPEST_LEVEL, integer, list_number
from .table_builder import Merge, table_blocks

_NUMBER_STYLES = {"alphaLc": "a", "alphaUc": "A", "romanLc": "i", "romanUc": "I"}


def is_hidden(shape: Element) -> bool:
    return bool(shape.xpath("ancestor-or-self::*/*/cNvPr[@hidden='1' or @hidden='true']"))


def drawn_text(element: Element) -> str:
    return " ".join(filter(None, (unwrap(clean(join_runs(_runs(p)))) for p in element.iter("p"))))


def _runs(paragraph: Element) -> Iterator[TextRun]:
    for child in paragraph:
        if child.tag == "br":
            yield TextRun(" ")
        elif child.tag in ("r", "fld"):
            look, text = child.find("rPr"), child.findtext("t", "")
            if look is None:
                yield TextRun(text)
                continue
            offset = look.get("baseline", "0")
            position: Position = (
                "" if not offset.strip("-0%") else "lowered" if offset[0] == "-" else "raised"
            )
            # The symbol font is only for the characters that were moved to U+F000.
            names = ("sym", "latin") if "\uf000" <= text.strip()[:1] <= "\uf0ff" else ("latin",)
            font = next((face.get("typeface", "") for name in names for face in look.iterfind(name)), "")
            yield TextRun(text, position, look.get("strike", "noStrike") != "noStrike", font)
        elif child.tag != "pPr":
            yield from (TextRun(from_omml(math)) for math in child.iter("oMath"))


def shape_blocks(shape: Element, bulleted: bool = False) -> Iterator[Block]:
    counts: Counter[int] = Counter()
    for paragraph in () if is_hidden(shape) else shape.iter("p"):
        if not (text := drawn_text(paragraph)):
            continue
        marks = {child.tag: child for child in paragraph.iterfind("pPr/*")}
        depth = min(
            next((integer(look.get("lvl"), 0) for look in paragraph.iterfind("pPr")), 0), DEEPEST_LEVEL
        )
        counts = Counter({at: count for at, count in counts.items() if at < depth + ("buAutoNum" in marks)})
        if (scheme := marks.get("buAutoNum")) is not None:
            kind = scheme.get("type", "")
            number = list_number(
                integer(scheme.get("startAt"), 1) + counts[depth], _NUMBER_STYLES.get(kind[:7])
            )
            marker = (
                f"({number})" if kind.endswith("Both") else f"{number}{')' if kind.endswith('R') else '.'}"
            )
            counts[depth] += 1
            yield Block("item", f"{marker} {text}", depth)
        elif (bulleted or "buChar" in marks) and "buNone" not in marks:
            yield Block("item", f"- {text}", depth)
        else:
            yield Block("paragraph", text)


def drawn_table(table: Element) -> list[Block]:
    rows = [row.findall("tc") for row in table.iter("tr")]
    merges = [
        Merge(top, left, integer(cell.get("rowSpan"), 1), integer(cell.get("gridSpan"), 1))
        for top, row in enumerate(rows)
        for left, cell in enumerate(row)
        if not {cell.get("hMerge"), cell.get("vMerge")} & {"1", "true"}
    ]
    return table_blocks([list(map(drawn_text, row)) for row in rows], merges)


def chart_blocks(chart: Element) -> list[Block]:
    """Its title, and its figures with a row for each category."""
    header = [""]
    rows: dict[str, list[str]] = {}
    for series in chart.iter("ser"):
        names = {point.get("idx"): point.findtext("v", "") for point in series.iterfind("cat//pt")}
        percent = "%" in series.findtext("val//formatCode", "")
        for point in series.iterfind("val//pt"):
            row = rows.setdefault(point.get("idx"), [names.get(point.get("idx"), "")])
            figure = point.findtext("v", "")
            if figure.replace(".", "", 1).lstrip("-").isdecimal():
                figure = f"{float(figure) * 100:.12g}%" if percent else f"{float(figure):.12g}"
            row += [""] * (len(header) - len(row)) + [figure]
        header.append(series.findtext("tx//v", ""))
    caption = " ".join(map(drawn_text, chart.iterfind("chart/title")))
    return table_blocks([header, *rows.values()] if rows else [], header_rows=1, caption=caption)
