"""A Markdown draft as plain sentences, list items and table rows, each with the keys that it cites."""

import html
import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import Literal

from ..language.sentences import sentence_spans
from ..language.terms import HAN
from ..report.labels import PHRASES
from .statements import refers_back
from .tables import cells_of, claim_text
from .words import words_of

Form = Literal["sentence", "item", "header", "row"]

_KEY = r"(?:E ?\d{1,4}(?: ?[-–] ?E?\d{1,4})?|(?i:inference)|推断|推论)"
_OUTDATED = "|".join(re.escape(p[key]) for p in PHRASES.values() for key in ("superseded", "not_in_force"))
_MARK = re.compile(
    rf" ?\*?\((?:{_OUTDATED}|inference, [^()]*)\)\*?|(?<=”) — [^\[\]]{{1,150}}(?= \[\d)|"
    rf" ?(?:[\[(【（]\^?{_KEY}(?:(?:[,;，、] ?| and | )(?:{_KEY}|\d{{1,3}}))*[\])】）](?:\([^()\s]*\))?"
    r"|\[\^[\w-]{1,30}\]|\[\d{1,3}(?:[,–-] ?\d{1,3})*\](?:\([^()\s]*\))?)"
)
_NOT_TEXT = re.compile(
    r"\A---\n\w+:.*?\n---\n|^ *(```|~~~).*?(?:^ *\1[^\n]*|\Z)|<!--.*?(?:-->|\Z)|<think>.*?(?:</think>|\Z)",
    re.S | re.M,
)
_WRAPPER = re.compile(r"\A\s*```(?:markdown|md|text)?\n(.*)\n```\s*\Z", re.S)
_HEADING = re.compile(r"#{1,6} +(.*)|\*\*([^*.。]{1,80})\*\*[:：]?")
_REFERENCES = re.compile(
    r"(?i)\W*(?:references|sources|bibliography|works cited|citations|参考文献|参考资料|来源)\W*"
)
_DECORATION = re.compile(r"[-=*_|: ]{3,}|\[\^?[\w-]+\]: .*|— [^.]{1,150}")
_ITEM = re.compile(r"(?:[-*+•]|\d{1,3}[.)]) +(?:\[[ xX]\] )?")
_FINISHED = re.compile(r"[.!?:。！？：][\"”'’)*_]*$")
_INLINE = [
    (re.compile(r"!\[[^\[\]]*\]\([^()]*\)"), ""),
    (re.compile(r"\[([^\[\]]+)\]\((?:[^()\s]|\([^()\s]*\))*(?: \"[^\"]*\")?\)"), r"\1"),
    (re.compile(r"<(https?://[^<>\s]+)>"), r"\1"),
    (re.compile(r"(?<!\\)</?(?:a|b|i|u|em|strong|span|sup|sub|img|br|p|div|script)\b[^<>]*>"), ""),
    (re.compile(r"(?<!\\)(\*\*|`)(?=\S)(.{1,500}?)\1"), r"\2"),
    (re.compile(r"(?<![\w\\*])([*_])(?=[^\s*_])([^*_]{1,500})(?<=\S)\1(?!\w)"), r"\2"),
    (re.compile(r"\\([!-/:-@\[-`{}~])"), r"\1"),
]


@dataclass(eq=False)
class Sentence:
    text: str
    block: int
    form: Form = "sentence"
    keys: list[str] = field(default_factory=list)
    inferred: bool = False  # its author marked it as an inference
    outdated: bool = False  # its author marked it as superseded
    ordered: bool = False  # it is in a numbered list
    cells: list[str] = field(default_factory=list)
    lead: "Sentence | None" = None  # the lead-in of its list, or the header of its table
    previous: str = ""  # the sentence before it
    heading: str = ""

    @property
    def introduces(self) -> bool:
        return self.form == "header" or self.text.endswith((":", "："))

    @property
    def follows(self) -> str:
        """The sentence before it, if it refers back to that."""
        return self.previous if refers_back(self.text) else ""

    @property
    def stands_alone(self) -> bool:
        """Whether it is a whole sentence, which needs no lead-in."""
        finished = self.text.endswith((".", "。")) and not self.text[0].islower()
        return finished and (len(self.text.split()) > 4 or (len(self.text) > 10 and not self.text.isascii()))

    @property
    def is_denied(self) -> bool:
        """Whether it is an item under a lead-in such as "Visitors must not:"."""
        return (
            self.form == "item" and self.lead is not None and any(w.denies for w in words_of(self.lead.text))
        )

    @property
    def in_context(self) -> str:
        """A row with its columns' names, or an item after its lead-in."""
        if self.form == "row":
            return claim_text(self.lead.cells if self.lead else [], self.cells)
        return self.text if self.stands_alone and not self.is_denied else self.after_lead

    @property
    def after_lead(self) -> str:
        if self.lead is None:
            return self.text
        first, *rest = self.text.split(" ")
        named = not first.istitle() or (rest and rest[0].istitle())
        return " ".join([self.lead.text[:-1], first if named else first.lower(), *rest])


def read_draft(markdown: str) -> list[Sentence]:
    """Without headings, code and the list of references."""
    found: list[Sentence] = []
    lead, block, heading = None, 0, ""
    for line in _lines(markdown):
        done = len(found)
        if not line or line.startswith("\n"):
            lead, heading = None, _unmarked(line) if line else heading
        elif line.startswith("|"):
            in_table = lead is not None and lead.form == "header"
            block += not in_table
            cells = [_unmarked(cell) for cell in cells_of(_MARK.sub("", line))]
            row = Sentence(f"| {' | '.join(cells)} |", block, "row" if in_table else "header", cells=cells)
            _note_marks(row, line)
            row.lead, lead = (lead, lead) if in_table else (None, row)
            found.append(row)
        else:
            block += 1
            item = _ITEM.match(line)
            sentences = _sentences(line[item.end() if item else 0 :], block, "item" if item else "sentence")
            for sentence in sentences:
                sentence.ordered = bool(item) and line[0].isdigit()
            if item and sentences and lead and lead.form != "header":
                sentences[0].lead = lead
            elif sentences:
                lead = sentences[-1] if sentences[-1].introduces else None
            found += sentences
        for sentence in found[done:]:
            sentence.heading = heading
    for earlier, sentence in pairwise(found):
        sentence.previous = earlier.text
    return found


def _lines(markdown: str) -> Iterator[str]:
    """Each paragraph, item and row on one line. A heading starts with a line break, and "" ends a table."""
    text = _NOT_TEXT.sub("", _WRAPPER.sub(r"\1", markdown.replace("\r\n", "\n").lstrip("\ufeff")))
    lines = [" ".join(re.sub(r"^[> ]*>", "", line).split()) for line in text.splitlines()]
    held, in_references = "", False
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        heading = _HEADING.fullmatch(line) or (line and re.fullmatch("={3,}|-{3,}", following) and not held)
        decoration = _DECORATION.fullmatch(line)
        own = (
            heading or decoration or line.startswith("|") or _ITEM.match(line) or _REFERENCES.fullmatch(line)
        )
        if held and line and not own and not held.startswith("|") and _runs_on(held, line):
            held += line if re.match(f"[{HAN}]", line) else f" {line}"
            continue
        if held:
            yield held
            if held.startswith("|") and not line:
                yield ""
        held = ""
        if heading or _REFERENCES.fullmatch(line):
            in_references = bool(_REFERENCES.fullmatch(line))
            yield f"\n{line.strip('#*: ')}"
        elif not decoration and not in_references:
            held = f"| {line}" if " | " in line and line[0] != "|" and line.count("|") > 1 else line
    if held:
        yield held


def _runs_on(held: str, line: str) -> bool:
    """Whether a line break only wraps a paragraph."""
    return not _FINISHED.search(_MARK.sub("", held[-80:])) and (len(held) > 50 or not line[0].isupper())


def _sentences(line: str, block: int, form: Form) -> list[Sentence]:
    """A mark belongs to the sentence that it is in or follows."""
    marks = [match[0] for match in _MARK.finditer(line)]
    parts = _plain(_MARK.sub("\0", line.replace("\0", ""))).split("\0")
    text, places = "".join(parts), accumulate(map(len, parts[:-1]))
    spans = [(start, end) for start, end in sentence_spans(text) if re.search(r"\w", text[start:end])]
    found = [Sentence(text[start:end], block, form) for start, end in spans]
    for place, mark in zip(places, marks, strict=False) if found else ():
        _note_marks(found[max(0, bisect_left(spans, (place, 0)) - 1)], mark)
    for sentence, following in zip(found[-2::-1], found[::-1], strict=False):
        sentence.keys = sentence.keys or list(following.keys)  # one citation may close several sentences
    return found


def _note_marks(sentence: Sentence, text: str) -> None:
    for match in _MARK.finditer(text):
        sentence.outdated |= bool(re.search(_OUTDATED, match[0]))
        sentence.inferred |= bool(re.search("(?i)inference|推[断论]", match[0]))
        for first, last in re.findall(r"(\d+)(?: ?[-–] ?E?(\d+))?", match[0]) if "E" in match[0] else ():
            numbers = range(int(first), min(int(last or first), int(first) + 20) + 1)
            sentence.keys += [f"E{n}" for n in numbers if f"E{n}" not in sentence.keys]


def _unmarked(text: str) -> str:
    return _plain(text).strip()


def _plain(text: str) -> str:
    for pattern, replacement in _INLINE:
        text = pattern.sub(replacement, text)
    return html.unescape(text) if re.search(r"&(?:amp|lt|gt|quot|nbsp|#\d+);", text) else text
