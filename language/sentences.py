"""Sentence boundaries in English and Chinese, as spans of the text."""

import re

Span = tuple[int, int]

# Closing marks belong to the sentence, even where a tokeniser has set them off by a space.
_STOP = re.compile(
    r"""[.!?…]+(?:["'”’)\]⁰¹²³⁴-⁹]|\[\d{1,3}\]| (?:''|[)”])(?=\s|$))*"""
    r"""|[。！？।؟][。！？!?]*[”’」』）》】]*|\n"""
)
_NEXT_WORD = re.compile(r"""\s+["'“‘(\[`*]* ?(\w+|\S)""")
_LAST_WORD = re.compile(r"[\w.&/’'-]*\Z")
_INITIALS = re.compile(r"(?:\w+[-/])?(?:[^\W\d]{1,2}\.-?)+[^\W\d]")
_LABEL = re.compile(
    r"(?:[-*#>|] *)*(?:(?i:article|section|step|part|table|figure) )?"
    r"(?:\d{1,3}(?:\.\d+)*|[A-Za-z]|[ivx]+|[IVX]+)"
)
_HAN = re.compile("[\u3400-\u9fff]")
_QUOTE_GOES_ON = re.compile(r"[，、；的等]|[^\s。！？“「]{0,4}(?:说|问|喊|答)道?[。，]")


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_NEVER_LAST = _words(
    """Mr Mrs Ms Messrs Dr Prof Rev Hon Gen Col Lt Capt Sgt Maj Adm Gov Sen Rep Pres Fr Mt Ft
    vs v cf Cf viz e.g i.e E.g I.e eg ie approx incl excl esp resp a.k.a"""
)
_BEFORE_A_NUMBER = _words(
    """no nos art arts sec secs fig figs eq vol vols p pp para paras ch chap cl sch ref reg op tel ext ver est
    c ca b d r fl max min jan feb mar apr jun jul aug sep sept oct nov dec rs"""
)
_SOMETIMES_LAST = _words(
    """inc ltd co corp bros jr sr st ave blvd rd dept univ assn etc al seq esq ed eds govt intl plc pty
    cal civ stat fed cir supp ct misc avg lb lbs oz ft sq hr hrs mo yr yrs pct"""
)
# After "Inc." or "U.S.", only a word that is no name shows that a new sentence has begun.
_OPENERS = _words(
    """The This That These Those It Its He She They We You I His Her Their Our Your There In On At If As For
    But However When While After Before Each Any All An No Such Please See What Which Who How Why
    Since Although"""
)
_LOWER_OPENERS = _words("the this these it he she they we you i there please what how why")


def sentence_spans(text: str) -> list[Span]:
    """Each sentence without its surrounding space. A line break always ends one, and a table row is one."""
    ends, start = [], 0
    in_row = text.startswith("| ")
    for stop in _STOP.finditer(text):
        if stop[0] == "\n":
            in_row = text.startswith("| ", stop.end())
        elif in_row or not _ends_sentence(text, start, stop):
            continue
        ends.append(start := stop.end())
    spans = []
    for start, end in zip([0, *ends], [*ends, len(text)], strict=True):
        piece = text[start:end]
        if piece.strip():
            spans.append((end - len(piece.lstrip()), start + len(piece.rstrip())))
    return spans


def sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]


def _ends_sentence(text: str, start: int, stop: re.Match[str]) -> bool:
    mark, before = stop[0], text[max(start, stop.start() - 30) : stop.start()]
    if mark[0] in "।؟":
        return True
    if mark[0] in "。！？":
        closed = mark[-1] not in "。！？!?"
        in_title = before.rfind("《") > before.rfind("》")
        return not (in_title or (closed and _QUOTE_GOES_ON.match(text, stop.end())))
    following = _NEXT_WORD.match(text, stop.end())
    if following is None:  # Chinese typed with Western marks has no space after them
        return (
            mark[0] != "…"
            and ".." not in mark
            and bool(_HAN.match(before[-1:]) and _HAN.match(text, stop.end()))
        )
    after: str = following[1]
    if after in (",", ";", ":", ")", ".", "?", "!"):
        return False
    if mark[0] != "." or ".." in mark:
        return after[0].isupper() and (mark[0] in "!?" or after in _OPENERS - {"I"})
    if mark != "." or before.endswith(" "):
        return not after[0].islower() or (before.endswith(" ") and after in _LOWER_OPENERS)
    if stop.start() - start <= 30 and _LABEL.fullmatch(before.lstrip()):
        return False
    word = last[0] if (last := _LAST_WORD.search(before)) else ""
    if before.endswith(("°C", "°F")):
        return after[0].isupper()
    if word in _NEVER_LAST or (word.lower() in _BEFORE_A_NUMBER and after[0].isdigit()):
        return False
    if word.lower() in _SOMETIMES_LAST or (len(word) == 1 and word.isupper()) or _INITIALS.fullmatch(word):
        labelled = before.endswith(
            tuple(f"{kind} {word}" for kind in ("Schedule", "Exhibit", "Annex", "Appendix"))
        )
        return after in _OPENERS or (after[0].isupper() and (labelled or word == "etc"))
    if after.islower():
        return after in _LOWER_OPENERS and len(word) > 3
    return True
