"""Sentence boundaries, as spans of the text."""

import re

Span = tuple[int, int]

_END = re.compile(r"""[.!?]+["'”’)\]]*(?=\s+["'“‘(\[`]*[^\sa-z])|[。！？]+[”’」』）]*|\n""")
_ABBREVIATION = re.compile(
    r"(?:\b(?:[A-Z]|(?:[A-Za-z]\.)+[A-Za-z]|Mr|Mrs|Ms|Dr|Prof|St|Inc|Ltd|Co|Corp|No|Art|Sec|Fig|vs|cf)|^\W*\d+)$"
)


def sentence_spans(text: str) -> list[Span]:
    """Each sentence without its surrounding space. A line break always ends one."""
    ends, start = [], 0
    for match in _END.finditer(text):
        before = text[max(start, match.start() - 12) : match.start()]
        if match[0] != "." or not _ABBREVIATION.search(before):
            ends.append(start := match.end())
    spans = []
    for start, end in zip([0, *ends], [*ends, len(text)], strict=True):
        piece = text[start:end]
        if piece.strip():
            spans.append((end - len(piece.lstrip()), start + len(piece.rstrip())))
    return spans


def sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]
