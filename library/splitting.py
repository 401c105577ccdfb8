"""Cuts a document into passages that follow its headings, pages, paragraphs and sentences."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass

from ..language.sentences import Span, sentence_spans
from .parsers.comments import COMMENT_START, is_comment
from .parsers.document import LONGEST_HEADING, ReadDocument

LONGEST = 1000
_SHORTEST = 250  # a better boundary is not worth a passage shorter than this

_HEADING_OR_FENCE = re.compile(rf"\n(?:(#{{1,6}}) ([^\n]{{1,{LONGEST_HEADING}}})|```)(?=\n|\Z)")
_ITEM = re.compile(
    r"( *)(?:- |\d[\d.]{0,8}[.)]? |\(?[a-zA-Z]{1,4}\) |\(\d+\) |[a-zA-Z]\. |[ivx]+\. "
    r"|[（(]\w{1,3}）|\w{1,3}、)"
)
_TEXT = re.compile(r"\S")
_COLONS = (":", "：")


@dataclass
class Chunk:
    start: int
    end: int
    headings: list[str]
    page: int | None = None
    lead: Span | None = None  # the table header or list lead-in that it continues, if outside it


def split(document: ReadDocument) -> list[Chunk]:
    text = document.text
    offsets = [offset for offset, _ in document.pages]
    pieces = []
    headless = {table.start for table in document.tables if not table.has_header}
    for start, end, headings in _sections(text):
        leads = _Leads(text, start, headless)
        while found := _TEXT.search(text, start, end):
            start = found.start()
            turned = bisect_right(offsets, start)
            cut = _cut_comment(text, start, end) or _cut(text, start, end)
            if comment := COMMENT_START.search(text, start, cut):
                cut = comment.start()
            if turned < len(offsets) and offsets[turned] < cut:
                cut = _end_of_sentence(text, start, offsets[turned], cut)
            page = document.pages[turned - 1][1] if turned else None
            pieces.append(
                Chunk(start, start + len(text[start:cut].rstrip()), headings, page, leads.at(start))
            )
            start = cut
    return pieces


def _sections(text: str) -> Iterator[tuple[int, int, list[str]]]:
    """The text between headings, with the headings above it."""
    path: list[tuple[int, str]] = []
    start, in_code = 0, False
    for match in _HEADING_OR_FENCE.finditer("\n" + text):  # so offsets are one too high
        if not match[1]:
            in_code = not in_code
        elif not in_code:
            yield start, match.start(), [name for _, name in path]
            level = len(match[1])
            path = [*(above for above in path if above[0] < level), (level, match[2].strip())]
            start = match.end() - 1
    yield start, len(text), [name for _, name in path]


def _cut_comment(text: str, start: int, end: int) -> int | None:
    """A comment has passages of its own, and each starts with its mark."""
    if not is_comment(text[start : start + 20]):
        return None
    latest = min(end, start + LONGEST)
    if (cut := text.find("\n", start, latest + 1)) > 0:
        return cut
    return end if end == latest else max(text.rfind(" [comment: ", start, latest), 0)


def _cut(text: str, start: int, end: int) -> int:
    """Where the passage that begins at `start` ends: at the strongest boundary within reach."""
    if end - start <= LONGEST + 2 and len(text[start:end].rstrip()) <= LONGEST:
        return end
    earliest, latest = start + _SHORTEST, start + LONGEST
    for gap in ("\n\n", "\n"):
        cut = text.rfind(gap, earliest, latest + len(gap))
        # A lead-in stays with what follows it.
        while cut > 0 and text.endswith((*_COLONS, "\n", "\n\n```"), start, cut):
            cut = text.rfind(gap, earliest, cut)
        if cut > 0:
            return cut
    # Looking past the limit shows whether the last full stop ends a sentence.
    window = text[start : min(end, latest + 40)]
    ends = [start + stop for _, stop in sentence_spans(window) if stop <= LONGEST]
    if ends:
        return next((cut for cut in reversed(ends) if earliest <= cut <= end - _SHORTEST), ends[-1])
    for marks in ((" | ", "; ", "；"), (", ", "，", "、"), (" ",)):
        cut, mark = max((text.rfind(mark, earliest, latest), mark) for mark in marks)
        if cut > 0:
            return cut + len(mark)
    return latest


def _end_of_sentence(text: str, start: int, turn: int, limit: int) -> int:
    """A passage ends with its page, or with the sentence that runs over the page."""
    last_word = start + len(text[start:turn].rstrip())
    return next(start + end for _, end in sentence_spans(text[start:limit]) if start + end >= last_word)


class _Leads:
    """Finds what introduces the table or list at an offset. Offsets only rise, which keeps it linear."""

    def __init__(self, text: str, start: int, headless: set[int]) -> None:
        self.text = text
        self.headless = headless  # where the tables start that have no header
        self.section = self.searched = self.block = self.line = start

    def at(self, offset: int) -> Span | None:
        text = self.text
        if (gap := text.rfind("\n\n", self.searched, offset)) >= 0:
            self.block = gap + 2
        self.line = max(self.line, text.rfind("\n", self.searched, offset) + 1)
        self.searched = offset
        if text.startswith("\n", self.block):
            self.block += 1
        if text.startswith("| ", self.block):
            end = text.find("\n", self.block, min(offset, self.block + 4 * LONGEST))
            return (self.block, end) if end > 0 and self.block not in self.headless else None
        item = _ITEM.match(text, self.line)
        if item is None or not _ITEM.match(text, self.block):
            return None
        return self._parent(len(item[1])) or self._lead_in()

    def _parent(self, indent: int) -> Span | None:
        end = self.line - 1
        while indent and end > max(self.block, self.line - 10 * LONGEST):
            start = max(self.block, self.text.rfind("\n", self.block, end) + 1)
            if (item := _ITEM.match(self.text, start)) and len(item[1]) < indent:
                return self._last_sentence(start, end)
            end = start - 1
        return None

    def _lead_in(self) -> Span | None:
        end = self.block - 2
        if end <= self.section or not self.text.endswith(_COLONS, self.section, end):
            return None
        return self._last_sentence(self.section, end)

    def _last_sentence(self, start: int, end: int) -> Span:
        start = max(start, end - LONGEST)
        first, last = sentence_spans(self.text[start:end])[-1]
        return start + first, start + last
