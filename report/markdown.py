"""A report as Markdown that reads well both raw and rendered."""

import re
from collections.abc import Mapping, Sequence

from ..evidence import Claim, Evidence
from .blocks import (
    Block,
    Bullets,
    Heading,
    Line,
    Paragraph,
    Quotation,
    Quotes,
    References,
    SourceList,
    Span,
    TableBlock,
    one_line,
)
from .layout import Layout, sections_of
from .structure import ABSTRACT, Report, Section

_LIVE = re.compile(
    r"""  \\(?=[!-/:-@\[-`{-~]|$) | `
        | (?<!\ )[*~] | [*~](?!\ )            # not one that stands between spaces
        | (?<![^\W_])_ | _(?![^\W_])          # not one inside a word
        | <(?![\ =]|\d[^\ @]{0,64}(?:\ |$))   # tags and autolinks, not "< 5" or "<5"
        | &(?=\#?\w{1,32};)
        | \](?=[(:])                          # the hinge of every link, image and definition
        | \[(?=[\d^!\[]|[\ xX]\])             # what would pass for a citation, footnote or tick box
        | \$(?=\$|[^\s\d$][^$]{0,200}\$)      # mathematics, not money
    """,
    re.VERBOSE,
)
_BLOCK_START = re.compile(r"^(?:\d{1,9}(?=[.)](?: |$))|(?=>|#{1,6}(?: |$)|[-+*](?: |$)|[-=|:][-=|: ]*$))")


def escape(text: str) -> str:
    """Plain text as one line of Markdown. Only what could become markup is escaped."""
    return _guard(_inline(one_line(text).strip()))


def to_markdown(report: Report) -> str:
    return _blocks(Layout(report.language).whole(report))[:-1]


def with_content(report: Report) -> Report:
    """A copy with each section's Markdown and the abstract filled in, numbered as in `to_markdown`."""
    layout = Layout(report.language)
    layout.bibliography.learn(report.passages)
    content = {key: _blocks(layout.body(claims)).rstrip() for key, _, claims in sections_of(report)}
    sections = [
        Section(section_id=s.section_id, title=s.title, content=content.get(s.section_id, ""))
        for s in report.sections or report.outline.sections
    ]
    outline = report.outline.model_copy(update={"abstract": content.get(ABSTRACT, "")})
    return report.model_copy(update={"sections": sections, "outline": outline})


class MarkdownWriter:
    """Writes a report piece by piece. Joined as they are, the pieces equal `to_markdown`."""

    def __init__(self, language: str) -> None:
        self._layout = Layout(language)

    def title(self, report_title: str) -> str:
        return _blocks(self._layout.title(report_title))

    def section(
        self, title: str, claims: Sequence[Claim], passages: Mapping[str, Evidence] | None = None
    ) -> str:
        """`passages`, by key, give quotations their document's title. Without them it is the file's name."""
        self._layout.bibliography.learn(passages or {})
        return _blocks(self._layout.section(title, claims))

    def closing(self, report: Report) -> str:
        return _blocks(self._layout.closing(report))[:-1]


def _blocks(blocks: Sequence[Block]) -> str:
    return "".join(f"{_block(block)}\n\n" for block in blocks)


def _block(block: Block) -> str:
    match block:
        case Heading(text, 3):
            return f"**{_inline(text)}**"
        case Heading(text, level):
            return f"{'#' * level} " + re.sub(r"(?<= )(?=#+$)", r"\\", _inline(text))
        case Paragraph(line):
            return _guard(_line(line))
        case Bullets(items, None):
            return "\n".join(f"- {_guard(_line(item))}" for item in items)
        case Bullets(items, int(start)):
            return "\n".join(f"{number}. {_guard(_line(item))}" for number, item in enumerate(items, start))
        case SourceList(documents):
            return "\n".join(
                f"* {_guard(_line(document.line))}\n  * "
                + "; ".join(f"[{number}] {_inline(place)}".strip() for number, place in document.places)
                for document in documents
            )
        case Quotes(quoted):
            return "\n".join(f"* [{number}] {_inline(' '.join(quotes))}" for number, quotes in quoted)
        case TableBlock(header, rows):
            head, *body = [[_line(cell).replace("|", r"\|") for cell in row] for row in [header, *rows]]
            head = head or [""] * len(body[0])
            return "\n".join(f"| {' | '.join(row)} |" for row in [head, ["---"] * len(head), *body])
        case Quotation(blocks, source):
            lines = f"{_blocks(blocks)}— {_line(source)}".split("\n")
            return "\n".join(f"> {line}".rstrip() for line in lines)
        case References(entries):
            # The bullet differs from other lists', or Markdown would join this one to a list above it.
            return "\n".join(
                f"* [{entry.number}] {_line(entry.line)}"
                + "".join(f"\n  > {_inline(quote)}" for quote in entry.reworded)
                for entry in entries
            )
    raise AssertionError(block)


def _line(line: Line) -> str:
    """Neighbouring plain spans are escaped as one, so that no markup forms across their seam."""
    pieces, plain = [], ""
    for span in line:
        if span.style in ("text", "detail"):
            plain += span.text
        else:
            pieces += [_inline(plain), _span(span)]
            plain = ""
    return "".join([*pieces, _inline(plain)]).strip()


def _span(span: Span) -> str:
    if span.style == "cite":
        return f"[{span.text}]"
    if span.style == "mark":  # a mark may be cut in two by the numbers inside it
        return "*" * span.text.startswith("(") + span.text + "*" * span.text.endswith(")")
    if span.style == "source":
        return f"*{_inline(span.text.strip())}*"
    if span.style == "link":
        return f"<{span.text}>"
    return _inline(span.text)


def _inline(text: str) -> str:
    return _LIVE.sub(r"\\\g<0>", text)


def _guard(line: str) -> str:
    """Keep the start of a line from opening a heading, list, quotation or rule."""
    return _BLOCK_START.sub(r"\g<0>\\", line)
