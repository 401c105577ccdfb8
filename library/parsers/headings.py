"""Headings that are marked only by how they look: numbered, in capitals or in bold."""

import re

from .document import Block

_HAN_NUMBER = "[一二三四五六七八九十百零〇\\d]+"
_NUMBERED = re.compile(
    r"(?:(?P<part>(?i:article|chapter|part|schedule|annex|appendix|exhibit) (?:\d+|[IVXL]+|[A-Z])\b[.:]?"
    rf"|第{_HAN_NUMBER}(?:章|编|部分))"
    r"|(?:(?i:section|clause) |§ ?)?(?P<digits>(?:\d{1,2}|[A-Z](?=\.\d))(?:\.\d{1,2}){0,4})"
    r"(?:[.:)]? |[.、](?=[^\x00-\x7f]))"
    rf"|(?:[A-Z]|[IVX]+)\. |第{_HAN_NUMBER}[节条]|{_HAN_NUMBER}、)\s*(?:[-–—] )?(?P<name>.*)"
)
_SENTENCE_MARK = re.compile(r"[,;，；。！!]$|[。；，]|[.:] +\S|\.{3}|[=@]|\d$")
_SMALL_WORDS = {"a", "an", "and", "at", "by", "for", "from", "in", "of", "on", "or", "the", "to", "with"}
_LONGEST = 90
_MOST_WORDS = 12


def promote_headings(blocks: list[Block], numbered: bool = True) -> None:
    """Ranks each under the last marked heading. With `numbered` off, only bold lines count."""
    marked = section = 0
    has_parts = False
    for index, block in enumerate(blocks[:-1]):
        if block.kind == "heading":
            marked, has_parts, section = block.level, False, 0
        elif (numbered or block.bold) and len(block.text) <= _LONGEST and block.kind in ("paragraph", "item"):
            depth = _depth(block, blocks[index - 1] if index else None, blocks[index + 1])
            number = int(top[0]) if (top := re.match(r"\d+", block.text)) else 0
            # Sections count upwards or start again. A "2." in section 6 is an item of a list.
            if depth is not None and not (depth == 1 and 1 < number < section and not block.bold):
                section = number
                has_parts = has_parts or depth == 0
                block.kind, block.level = "heading", marked + depth + has_parts


def has_strayed_clause(blocks: list[Block]) -> bool:
    """Whether a clause such as 5.7 stands under the heading of another, such as 5.2."""
    above = ""
    for block in blocks:
        match = (
            _NUMBERED.match(block.text[:_LONGEST]) if block.kind in ("heading", "paragraph", "item") else None
        )
        number = (match and match["digits"]) or ""
        if block.kind == "heading":
            above = number
        elif (
            above
            and match
            and "." in number
            and match["name"][:1].isupper()
            and not f"{number}.".startswith(f"{above}.")
        ):
            return True
    return False


def is_title(line: str) -> bool:
    """Whether a text's opening line names it."""
    named = len(line) <= _LONGEST and _is_name(line) and not line.endswith((".", ":", "?"))
    return named and line.isascii() and " " in line and _in_title_case(line) and not _NUMBERED.match(line)


def is_numbered_heading(line: str) -> bool:
    match = _NUMBERED.match(line) if len(line) <= _LONGEST else None
    return match is not None and _is_name(match["name"]) and _in_title_case(match["name"])


def _depth(block: Block, before: Block | None, after: Block) -> int | None:
    """0 for a part or chapter, 1 for a section, more for subsections, None for no heading."""
    text = block.text
    if after.kind == "more" or (block.kind == "item" and (block.level or text.startswith("- "))):
        return None
    match = _NUMBERED.match(text)
    if match is None:
        capitals = text.isupper() and text.isascii() and len(text) > 3 and not after.text.isupper()
        plain = block.kind == "paragraph" and text[-1] not in ".:：" and _is_name(text)
        return 1 if plain and (block.bold or capitals) else None
    name, depth = match["name"], _numbering_depth(match)
    if _in_title_case(name) or (block.bold and len(name.split()) < 3):
        name = name.removesuffix(".")
    if name.endswith(".") or not _is_name(name):
        return None
    if not (name or match["part"] or text[0] == "第") or name.endswith((":", "：")):
        return None
    if block.bold:
        return depth
    if re.match(rf"{re.escape(match['digits'] or text[0])}\.[01]\b", after.text):
        return depth  # its first subsection follows
    # In a list, the neighbours are numbered alike or a colon leads in.
    in_list = any(
        other is not None
        and other.kind != "heading"
        and (alike := _NUMBERED.match(other.text)) is not None
        and _numbering_depth(alike) == depth
        for other in (before, after)
    )
    led_in = before is not None and before.text.endswith((":", "："))
    bare_number = match["digits"] and text.startswith(match["digits"] + " ") and depth == 1
    return None if in_list or led_in or (bare_number and not _in_title_case(name)) else depth


def _numbering_depth(match: re.Match[str]) -> int:
    return 0 if match["part"] else (match["digits"] or "").count(".") + 1


def _is_name(text: str) -> bool:
    if not text:
        return True
    short = len(text.split()) <= _MOST_WORDS and (text[0].isascii() or " " in text or len(text) <= 25)
    return short and text[0].isalpha() and not text[0].islower() and not _SENTENCE_MARK.search(text)


def _in_title_case(text: str) -> bool:
    words = text.split()
    return len(words) <= 8 and all(not word[0].islower() or word in _SMALL_WORDS for word in words)
