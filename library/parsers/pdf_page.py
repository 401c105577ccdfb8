"""A page as placed words and drawn lines. Places are points from the top left of the upright page."""

from dataclasses import dataclass, field
from typing import NamedTuple

from .table_builder import Merge

Box = tuple[float, float, float, float]  # left, top, right, bottom

# Noncharacters that enclose each struck word, until its paragraph or cell is whole.
STRUCK_START, STRUCK_END = "\ufdd0", "\ufdd1"


class Font(NamedTuple):
    name: str = ""
    bold: bool = False
    italic: bool = False
    monospaced: bool = False


@dataclass(slots=True)
class Fragment:
    """Characters of one word that share a font, a size and a baseline."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    font: Font
    starts_word: bool = True
    struck: bool = False
    underlined: bool = False


class PdfWord(NamedTuple):
    text: str
    left: float
    right: float
    bold: bool = False
    emphasised: bool = False  # bold, italic or underlined


class Rule(NamedTuple):
    """A drawn line. A horizontal one lies at the height `at`, and runs from `start` to `end` across."""

    at: float
    start: float
    end: float


@dataclass
class Grid:
    """A table's cells, as the table builder takes them."""

    rows: list[list[str]]
    merges: list[Merge]
    header_rows: int | None  # None where the layout does not show it
    lefts: list[float]  # of the columns


@dataclass(slots=True)
class TextRun:
    """Words close together on a line."""

    words: list[PdfWord]
    baseline: float
    size: float
    order: int  # in which the page draws it
    monospaced: bool = False
    is_field: bool = False  # a form's value, with its label
    grid: Grid | None = None  # a ruled table, which takes a run's place in the reading order
    text: str = field(init=False)
    left: float = field(init=False)
    right: float = field(init=False)
    bold: bool = field(init=False)

    def __post_init__(self) -> None:
        self.text = " ".join([word.text for word in self.words])
        self.left, self.right = self.words[0].left, self.words[-1].right
        self.bold = any(word.bold for word in self.words) and all(
            word.bold or not any(map(str.isalpha, word.text)) for word in self.words
        )

    @property
    def centre(self) -> float:
        return (self.left + self.right) / 2

    def with_words(self, words: list[PdfWord]) -> "TextRun":
        return TextRun(words, self.baseline, self.size, self.order, self.monospaced, self.is_field)


Row = list[TextRun]  # from left to right


@dataclass
class Drawing:
    horizontal: list[Rule] = field(default_factory=list)  # from the top down
    vertical: list[Rule] = field(default_factory=list)
    shading: list[Rule] = field(default_factory=list)  # the upper and lower edges of filled areas


class Comment(NamedTuple):
    text: str
    author: str
    subject: str  # the words that it marks


@dataclass
class Page:
    runs: list[TextRun]
    height: float
    turn: int = 0  # degrees clockwise that set the shown page's text upright
    drawing: Drawing = field(default_factory=Drawing)
    sideways: list[str] = field(default_factory=list)  # text at another angle
    comments: list[Comment] = field(default_factory=list)
    garbled: str = ""  # text that was left out because its font maps glyphs to the wrong characters
    scanned: bool = False

    @property
    def length(self) -> int:
        return sum(len(run.text) for run in self.runs)


def rows_of(runs: list[TextRun]) -> list[Row]:
    rows: list[Row] = []
    for run in sorted(runs, key=lambda run: run.baseline):
        if rows and run.baseline - rows[-1][0].baseline < 0.55 * min(
            run.size, max(rows[-1][0].size, 0.8 * run.size)
        ):
            rows[-1].append(run)
        else:
            rows.append([run])
    return [sorted(row, key=lambda run: run.left) for row in rows]


def text_of(row: Row) -> str:
    return " ".join(run.text for run in row)


def joined(runs: list[TextRun]) -> TextRun:
    """Runs of one row as one, in the style of the longest."""
    if len(runs) == 1:
        return runs[0]
    run = max(runs, key=lambda run: len(run.text)).with_words([word for run in runs for word in run.words])
    run.is_field = any(run.is_field for run in runs)
    return run
