"""Numbered clauses whose heading runs into their text. Each opens its own section."""

import re
from dataclasses import dataclass, replace

from .document import Block

_CLAUSE = re.compile(
    r"(?P<number>(?:(?i:section|clause|article|paragraph) |§ ?)?"
    r"(?P<digits>\d{1,2}(?:\.\d{1,2}){0,4})(?: ?\.|\)|:)?"
    r"|\((?P<bracketed>[A-Za-z])\)|(?P<letter>[A-Za-z])[.)])(?: +(?:[-–—] )?|(?<=\.)(?=[A-Z][A-Za-z]{2})|$)"
)
_PART = re.compile(
    r"(?i:article|chapter|part|section|schedule|annex|appendix|exhibit) (?:\d+|[IVXL]+|[A-Z])\b[.:]?"
)
_TITLE_END = re.compile(r"(?<!\b[A-Z])(?:[.:](?= +[^a-z ]|$)|\.(?=[A-Z][a-z]))| [-–—]+ |—")
_ABBREVIATION = re.compile(r"\b(?:Inc|Corp|Co|Ltd|No|Mr|Mrs|Ms|Dr|St)$")
_VERB = re.compile(r"\b(?:shall|will|must|may|can|means?|is|are|was|were|has|have|agrees?)\b", re.IGNORECASE)
_DETERMINERS = {"the", "a", "an", "all", "any", "each", "your", "its", "it"}
_LONGEST_TITLE = 14  # words


@dataclass
class _Clause:
    index: int  # of its block
    path: tuple[int, ...]  # 5.7 is (5, 7), and (b) is (2,)
    style: str  # "1" for digits, or how its letter is written: "(a)", "A."
    number: str
    title: str = ""
    text: str = ""
    opens: bool = False


def open_clauses(blocks: list[Block], leads: dict[int, str]) -> list[Block]:
    """`leads` has the bold, italic or underlined words that begin a block, by the block's id."""
    blocks = _with_parts_named(blocks)
    clauses = [clause for index, block in enumerate(blocks) if (clause := _clause(index, block, leads))]
    _choose_numbered([clause for clause in clauses if clause.style == "1"], blocks)
    _choose_lettered(clauses)
    by_block = {clause.index: clause for clause in clauses}
    opened: list[Block] = []
    outline: list[tuple[int, _Clause | None]] = []  # the headings above, with their levels
    indent = 0  # of the items that were nested in a clause which is now a heading
    for index, block in enumerate(blocks):
        clause = by_block.get(index)
        if block.kind == "item" and not (clause and clause.opens):
            block.level = max(block.level - indent, 0)
        else:
            indent = block.level + 1 if block.kind == "item" else 0
        if block.kind == "heading" and not (clause and clause.opens):
            outline = [*(above for above in outline if above[0] < block.level), (block.level, None)]
        if not (clause and clause.opens):
            opened.append(block)
            continue
        level = _level(clause, block, outline, opened)
        outline = [*(above for above in outline if above[0] < level), (level, clause)]
        if block.kind == "heading":
            opened.append(replace(block, level=level))
            continue
        opened.append(Block("heading", f"{clause.number} {clause.title}".strip(), level, block.page))
        if clause.text:
            opened.append(Block("paragraph", clause.text, page=block.page))
    return opened


def _with_parts_named(blocks: list[Block]) -> list[Block]:
    """ "Article 2" on one line and its name on the next are one heading."""
    merged: list[Block] = []
    for block in blocks:
        last = merged[-1] if merged else None
        numbered = _CLAUSE.match(block.text) or _PART.match(block.text)
        if last and last.kind == block.kind == "heading" and _PART.fullmatch(last.text) and not numbered:
            last.text += f" {block.text}"
        else:
            merged.append(block)
    return merged


def _clause(index: int, block: Block, leads: dict[int, str]) -> _Clause | None:
    match = _CLAUSE.match(block.text) if block.kind in ("heading", "paragraph", "item") else None
    if match is None:
        return None
    number, rest = match["number"].replace(" .", "."), block.text[match.end() :]
    if letter := match["bracketed"] or match["letter"]:
        style = number.replace(letter, "a" if letter.islower() else "A")
        clause = _Clause(index, (ord(letter.lower()) - ord("a") + 1,), style, number)
    elif rest[:1].islower() and number.isdecimal():
        return None
    else:
        path = tuple(map(int, match["digits"].split(".")))
        clause = _Clause(index, path[:-1] if len(path) == 2 and not path[1] else path, "1", number)
    if block.kind == "heading":
        clause.title = rest
    else:
        clause.title, clause.text = _title(rest, leads.get(id(block), ""))
    return clause


def _title(text: str, lead: str) -> tuple[str, str]:
    """The run-in heading and the text after it. Its type sets it off, or else its capitals and full stop."""
    if not (text[:1].isupper() and re.search(r"[^\W\d]{3}", text[:12])):
        return "", text
    if lead and text.startswith(lead) and len(lead.split()) <= _LONGEST_TITLE:
        after = text[len(lead) :].lstrip(" .:-–—")
        closed = lead.endswith((".", ":")) or not text[len(lead) :].startswith(" ") or len(lead.split()) > 1
        if (after[:1].isupper() and closed and not _VERB.search(lead)) or (
            after[:1] == "(" and lead[-1] in ".:"
        ):
            return lead.rstrip(" .:-–—"), after
    end = _TITLE_END.search(text, 0, 160)
    title, after = (text[: end.start()].strip(), text[end.end() :].strip()) if end else (text, "")
    words = title.split()
    lower = sum(word[0].islower() and len(word) > 4 for word in words)
    capitals = sum(word[0].isupper() for word in words)
    phrase = len(words) <= 4 and bool(after) and not _DETERMINERS & set(words[1:2])  # not "Close the valve"
    named = phrase or (lower <= capitals // 4 and 2 * capitals >= len(words))
    sentence = _VERB.search(title) and not (title.istitle() and len(words) < 7)
    if (
        len(words) > _LONGEST_TITLE
        or not named
        or sentence
        or _ABBREVIATION.search(title)
        or title[-1] in ",;"
    ):
        return "", text
    return title, after


def _choose_numbered(clauses: list[_Clause], blocks: list[Block]) -> None:
    """A titled clause opens a section if its number fits those around it. So do its untitled siblings."""
    nested = _nested_lists(clauses, blocks) | _labelled_lists(clauses, blocks)
    clauses = [clause for clause in clauses if clause.index not in nested]
    headed: set[tuple[int, ...]] = set()  # the parents whose clauses have begun to open sections
    for at, clause in enumerate(clauses):
        before, after = clauses[max(at - 40, 0) : at], clauses[at + 1 : at + 41]
        fits = any(_follows(other.path, clause.path) for other in before) or any(
            _follows(clause.path, other.path) for other in after
        )
        is_heading = blocks[clause.index].kind == "heading"
        following = blocks[clause.index + 1] if clause.index + 1 < len(blocks) else None
        # A title with nothing under it is an entry in a list, or in the table of contents.
        listed = not clause.text and (
            following is None
            or (following.kind == "heading" and not (after and after[0].index == clause.index + 1))
            or bool(after and after[0].index == clause.index + 1 and len(after[0].path) <= len(clause.path))
            or bool(
                before and before[-1].index == clause.index - 1 and not (before[-1].opens or before[-1].text)
            )
        )
        if clause.path[-1] == 1:
            headed.discard(clause.path[:-1])
        sibling = any(other.opens and _follows(other.path, clause.path) for other in before)
        titled = bool(clause.title) and (fits or len(clause.path) > 1) and not listed
        closes = sibling and clause.path[:-1] in headed and not clause.number.isdecimal()
        clause.opens = is_heading or titled or closes
        if clause.opens:
            headed.add(clause.path[:-1])
            if not (titled or is_heading):
                clause.title, clause.text = "", blocks[clause.index].text[len(clause.number) :].strip(" ")
                clause.opens = bool(clause.text)


def _follows(before: tuple[int, ...], path: tuple[int, ...]) -> bool:
    """Whether `path` is the next sibling of `before` or of one of its parents, or its first child."""
    return path == (*before, 1) or (
        path[:-1] == before[: len(path) - 1]
        and len(before) >= len(path)
        and path[-1] == before[len(path) - 1] + 1
    )


def _labelled_lists(clauses: list[_Clause], blocks: list[Block]) -> set[int]:
    """The blocks of lists such as "1. Speed: it is quick", which a colon leads in and no paragraph breaks."""
    series: list[list[_Clause]] = []
    for clause in clauses:
        if clause.path == (1,) and clause.index and blocks[clause.index - 1].text.endswith(":"):
            series.append([clause])
        elif series and (series[-1][-1].index + 1, (series[-1][-1].path[0] + 1,)) == (
            clause.index,
            clause.path,
        ):
            series[-1].append(clause)
    return {
        clause.index
        for own in series
        if len(own) > 2
        and all(f"{one.title}:" in blocks[one.index].text and len(one.text) < 400 for one in own)
        for clause in own
    }


def _nested_lists(clauses: list[_Clause], blocks: list[Block]) -> set[int]:
    """The blocks of lists that count from 1 again inside a clause, after which the clauses go on."""
    nested: set[int] = set()
    current = inner = 0
    for at, clause in enumerate(clauses):
        number = clause.path[0]
        if len(clause.path) == 1 and blocks[clause.index].kind != "heading":
            later = next(
                (
                    other.path[0]
                    for other in clauses[at + 1 : at + 40]
                    if len(other.path) > 1 or blocks[other.index].kind == "heading"
                ),
                0,
            )
            if (number == 1 and current and later in (current, current + 1) and later > 1) or (
                inner
                and number == inner + 1
                and (number != current + 1 or not clause.title or later == number)
            ):
                nested.add(clause.index)
                inner = number
                continue
        current, inner = number, 0
    return nested


def _choose_lettered(clauses: list[_Clause]) -> None:
    """Lettered clauses are more often a list, so they open sections only if each has a title and text."""
    series: list[list[_Clause]] = []
    open_series: dict[str, list[_Clause]] = {}
    for clause in clauses:
        if clause.style == "1":
            open_series = {} if clause.opens else open_series
        elif clause.path == (1,):
            series.append([clause])
            open_series[clause.style] = series[-1]
        elif (own := open_series.get(clause.style)) and own[-1].path[0] + 1 == clause.path[0]:
            own.append(clause)
    for own in series:
        starts = {clause.index for clause in own}
        with_text = sum(bool(clause.text) or clause.index + 1 not in starts for clause in own)
        if len(own) > 1 and all(clause.title for clause in own) and 2 * with_text > len(own):
            for clause in own:
                clause.opens = True


def _level(
    clause: _Clause, block: Block, outline: list[tuple[int, _Clause | None]], before: list[Block]
) -> int:
    """That of its sibling, or one under its parent."""
    if clause.style != "1":
        numbered = max((level for level, other in outline if other and other.style == "1"), default=0)
        alike = [
            level for level, other in outline if other and other.style == clause.style and level > numbered
        ]
        if alike or block.kind != "heading" or numbered:
            return alike[-1] if alike else outline[-1][0] + 1 if outline else 1
        return block.level
    for level, other in reversed(outline):
        if other and other.style == "1":
            if other.path == clause.path[: len(other.path)] and len(other.path) < len(clause.path):
                return level + 1
            if len(other.path) == len(clause.path) and other.path < clause.path:
                return level
    if block.kind == "heading":
        return block.level
    plain = next((level for level, other in reversed(outline) if other is None), 0)
    if len(clause.path) > 1 or not plain:
        return plain + 1
    # The clauses of a contract follow its recitals, and are no part of them.
    heading = next(other for other in reversed(before) if other.kind == "heading" and other.level == plain)
    holds = _PART.match(heading.text) or any(other is heading for other in before[:3] + before[-2:])
    return plain + bool(holds)
