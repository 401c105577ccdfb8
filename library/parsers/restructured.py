"""reStructuredText, read a paragraph at a time. A full parser takes a hundred times as long."""

import csv
import re
from itertools import pairwise

from .dates import parse_date
from .document import Block, Content
from .restructured_inline import inline_text
from .table_builder import table_blocks

_BLANK_LINES = re.compile(r"\n(?: *\n)+")
_ADORNMENT = re.compile(r"""([-=~^"'`#*+_.:<>!$%&])\1+ *$""")
_ITEM = re.compile(r"( *)([-*+•]|\d{1,3}[.)]|#\.|\((?:\d{1,3}|[a-z]|[ivx]+)\)|[a-z][.)]|:[\w -]{1,40}:) +")
_FIELD = re.compile(r"^:?([A-Za-z][\w -]{0,30}):(?: +|$)(.*(?:\n +.*)*)", re.MULTILINE)
_DIRECTIVE = re.compile(r"\.\. +([\w:-]+?) ?::(?: +|$)(.*)")
_OPTION = re.compile(r" *:[\w-]+:(?: |$)")
_FOOTNOTE = re.compile(r"\.\. +\[([^\]\s]+)\]\s*")
_SUBSTITUTION = re.compile(r"\.\. \|([^|\n]+)\| replace:: (.*)")
_SIMPLE_RULE = re.compile(r"=+(?: +=+)+ *$")

_CODE = {
    "code",
    "code-block",
    "sourcecode",
    "parsed-literal",
    "productionlist",
    "math",
    "doctest",
    "testcode",
}
_UNSHOWN = {"raw", "toctree", "contents", "highlight", "include", "literalinclude", "index", "meta", "image"}
_UNSHOWN |= {"sectnum", "role", "default-role", "currentmodule", "module"}
_UNSHOWN_ARGUMENT = {"figure", "class", "container", "only", "rst-class"}
_ASIDES = {"note", "warning", "attention", "caution", "important", "tip", "hint", "danger", "seealso"}


def read_restructured(text: str) -> Content:
    return _Reader(text.expandtabs() if "\t" in text else text).read()


class _Reader:
    def __init__(self, text: str) -> None:
        self.chunks = [
            chunk for chunk in _BLANK_LINES.split(text.strip("\n")) if chunk and not chunk.isspace()
        ]
        self.substitutions = dict(_SUBSTITUTION.findall(text)) if ".. |" in text else {}
        self.content = Content()
        self.blocks = self.content.blocks
        self.position = 0
        self.styles: list[str] = []  # of headings, in order of first use
        self.indents: list[int] = []  # of the open lists
        self.number = 0

    def read(self) -> Content:
        self._header()
        while self.position < len(self.chunks):
            self.position += 1
            chunk: str | None = self.chunks[self.position - 1]
            while chunk:
                chunk = self._chunk(chunk)
        return self.content

    def _header(self) -> None:
        """Leading "Name: value" lines, as in mail."""
        fields = _FIELD.findall(self.chunks[0]) if self.chunks and _FIELD.match(self.chunks[0]) else []
        if len(fields) < 2 or _FIELD.sub("", self.chunks[0]).strip():
            return
        self.position = 1
        values = {name: self._inline(value) for name, value in fields}
        self.content.title = values.pop("Title", "")
        first, number = fields[0][0], values.get(fields[0][0], "")
        if self.content.title and first.isupper() and number.isdigit():  # a numbered series
            self.content.title = f"{first} {number} – {self.content.title}"
        self.content.date = parse_date(values.get("Date") or values.get("Created") or "")
        self.blocks += [Block("item", f"- {name}: {value}") for name, value in values.items() if value]

    def _inline(self, text: str) -> str:
        return inline_text(text, self.substitutions)

    def _chunk(self, chunk: str) -> str | None:
        """Reads the start of the chunk, and returns what is left of it."""
        body = chunk.lstrip()
        if not body:
            return None
        indent = len(chunk) - len(body)
        first, _, rest = body.partition("\n")
        if not first[0].isalnum():
            if first.startswith(".. ") or first == "..":
                return self._explicit(first, rest, indent)
            if first.startswith("__ "):
                return None
            if first.startswith(">>> "):
                self._code([chunk])
                return None
            if first.startswith(("+--", "+==")):
                self._table(_grid_rows(chunk.split("\n")))
                return None
            if _SIMPLE_RULE.match(first):
                self._simple_table(chunk)
                return None
            if len(first) > 2 and _ADORNMENT.match(first):
                lines = rest.split("\n", 2)
                if len(lines) > 1 and _ADORNMENT.match(lines[1]):
                    self._heading(lines[0], first[0] * 2)
                    return "".join(lines[2:])
                return rest
            if first.startswith("| "):
                self.blocks += [
                    Block("paragraph", self._inline(line)) for line in re.split(r"(?m)^ *\|", chunk)
                ]
                return None
        if rest and not indent and not rest[0].isalnum():
            second, _, after = rest.partition("\n")
            if _ADORNMENT.match(second) and len(second) >= min(len(first.rstrip()), 3):
                self._heading(first, second[0])
                return after
        if _ITEM.match(chunk):
            self._items(chunk)
            return None
        if not indent:
            self.indents = []
        if rest.startswith(" " * (indent + 1)) and not first.endswith("::"):  # a term and its definition
            if _ITEM.match(rest) or rest.lstrip().startswith(".. "):
                self._prose(Block("paragraph", first), indent)
                return rest
            if len(first) < 50:
                body = f"{first.rstrip(': ')}: {rest}"
                indent = len(rest) - len(rest.lstrip())
        self._prose(Block("paragraph", body), indent)
        return None

    def _heading(self, text: str, style: str) -> None:
        if style not in self.styles:
            self.styles.append(style)
        self.blocks.append(Block("heading", self._inline(text), self.styles.index(style) + 1))
        self.indents = []

    def _items(self, chunk: str) -> None:
        items: list[tuple[re.Match[str], list[str]]] = []
        for line in chunk.split("\n"):
            if match := _ITEM.match(line):
                items.append((match, [line[match.end() :]]))
            else:
                items[-1][1].append(line)
        for match, lines in items:
            indent, marker = len(match[1]), match[2]
            self.number = self.number + 1 if marker == "#." and self.indents else 1
            self.indents = [*(other for other in self.indents if other < indent), indent]
            if marker[0] == ":":
                marker = "- " + marker[1:]
            elif len(marker) == 1 or marker == "#.":
                marker = "-" if len(marker) == 1 else f"{self.number}."
            item = Block("item", marker + " " + "\n".join(lines), len(self.indents) - 1)
            self._prose(item, match.end())

    def _prose(self, block: Block, indent: int) -> None:
        text = block.text = self._inline(block.text)
        self.blocks.append(block)
        if text.endswith("::"):
            block.text = text[:-2].rstrip() if text[-3:-2] in ("", " ") else text[:-1]
            self._code(self._indented(indent))

    def _indented(self, indent: int) -> list[str]:
        """Takes the chunks ahead that are indented further."""
        start, margin = self.position, " " * (indent + 1)
        while self.position < len(self.chunks) and self.chunks[self.position].startswith(margin):
            self.position += 1
        return self.chunks[start : self.position]

    def _code(self, chunks: list[str]) -> None:
        if chunks:
            margin = min(len(chunk) - len(chunk.lstrip(" ")) for chunk in chunks)
            code = "\n".join(["", *chunks]).replace("\n" + " " * margin, "\n")
            self.blocks.append(Block("code", code.strip("\n").rstrip()))

    def _explicit(self, first: str, rest: str, indent: int) -> str | None:
        """A directive, footnote, link target or comment."""
        lines = rest.split("\n") if rest else []
        margin = " " * (indent + 1)
        count = next((i for i, line in enumerate(lines) if not line.startswith(margin)), len(lines))
        own = lines[:count]
        if count < len(lines):  # a run of targets or footnotes: queue them apart, to stay linear
            self.chunks[self.position : self.position] = re.split(
                rf"\n(?= {{0,{indent}}}\.\. )", "\n".join(lines[count:])
            )
        if note := _FOOTNOTE.match(first):
            label = "" if note[1][0] in "#*" else f"[{note[1]}] "
            self._prose(Block("paragraph", "\n".join([label + first[note.end() :], *own])), indent + 3)
        elif directive := _DIRECTIVE.match(first):
            options = next((i for i, line in enumerate(own) if _OPTION.match(line)), len(own))
            return self._directive(directive[1].lower(), directive[2], "\n".join(own[:options]), indent)
        elif not first.startswith(".. _") and (own or first != ".."):
            self._indented(indent)
        return None

    def _directive(self, name: str, argument: str, text: str, indent: int) -> str | None:
        if name in _CODE:
            self._code(
                [
                    chunk
                    for chunk in [argument if name == "math" else "", text, *self._indented(indent)]
                    if chunk
                ]
            )
        elif name in _UNSHOWN:
            self._indented(indent)
        elif name in ("list-table", "csv-table"):
            self.blocks.append(Block("paragraph", self._inline(argument)))
            body = "\n".join(self._indented(indent))
            lines = [line.strip() for line in body.split("\n")]
            self._table(
                _list_rows(body) if name == "list-table" else list(csv.reader(lines, skipinitialspace=True))
            )
        elif name not in _UNSHOWN_ARGUMENT and (argument or text):
            label = "" if name in _ASIDES | {"admonition", "topic", "rubric", "table", "sidebar"} else name
            label = label and label.replace("version", "version ").replace("-", " ").capitalize() + ": "
            self._prose(Block("paragraph", f"{label}{argument}\n{text}"), indent + 3)
        return None

    def _simple_table(self, chunk: str) -> None:
        lines = chunk.split("\n")
        rule = lines[0].rstrip()
        while (len(lines) == 1 or lines[-1].rstrip() != rule) and self.position < len(self.chunks):
            if _ADORNMENT.match(self.chunks[self.position].rpartition("\n")[2]):
                break  # never closed: the next heading ends it
            lines += self.chunks[self.position].split("\n")
            self.position += 1
        starts = [column.start() for column in re.finditer("=+", rule)]
        rows: list[list[str]] = []
        for line in lines:
            if line.strip(" =-"):
                cells = [
                    line[start:end] for start, end in zip([0, *starts[1:]], [*starts[1:], None], strict=True)
                ]
                if rows and not cells[0].strip():
                    rows[-1] = [f"{above} {cell}" for above, cell in zip(rows[-1], cells, strict=True)]
                else:
                    rows.append(cells)
        self._table(rows)

    def _table(self, rows: list[list[str]]) -> None:
        self.blocks += table_blocks([[self._inline(cell) for cell in row] for row in rows])


def _grid_rows(lines: list[str]) -> list[list[str]]:
    edges = [index for index, character in enumerate(lines[0]) if character == "+"]
    rows: list[list[list[str]]] = [[]]
    for line in lines:
        if not line.strip(" +-=|:") and "+" in line:
            rows.append([])
            continue
        bars = [edge for edge in edges if line[edge : edge + 1] in ("|", "+")]
        aligned = len(bars) > 1 and bars[-1] == len(line.rstrip()) - 1 and not line[: bars[0]].strip()
        if aligned:  # a cell over several columns stands in the first of them
            texts = {a: line[a + 1 : b] for a, b in pairwise(bars)}
            cells = [texts.get(edge, "") for edge in edges[:-1]]
        else:
            cells = line.strip().strip("|").split("|")
        rows[-1] += [[] for _ in cells[len(rows[-1]) :]]
        for parts, cell in zip(rows[-1], cells, strict=False):
            parts.append("" if cell.startswith(("---", "===")) else cell)
    return [["\n".join(parts) for parts in row] for row in rows]


def _list_rows(body: str) -> list[list[str]]:
    rows = re.split(rf"(?m)^ {{{len(body) - len(body.lstrip())}}}[*-](?= |$)", body)
    first = re.match(r"\s*?( *[*-] +)[-*]", body)  # a list inside a cell is indented further
    margin = len(first[1]) if first else len(body) - len(body.lstrip()) + 2
    return [re.split(rf"(?:\A\s*|\n {{{margin}}})[-*](?=\s|$)", row)[1:] or [row] for row in rows]
