"""The spans of a passage that can be quoted, each with what it needs in order to stand alone."""

import re
from dataclasses import dataclass, replace
from itertools import islice
from typing import Literal

from ..checking.instructions import instruction_spans
from ..checking.tables import cells_of
from ..evidence import Evidence
from ..language.sentences import sentence_spans
from ..language.terms import HAN

Form = Literal["sentence", "item", "header", "row"]

_MARKER = re.compile(r"( *)(?:[-*•]|\d{1,3}[.)]|\((?:[a-z]|[ivx]{1,4}|\d{1,2})\)) +")
_RUNS_INTO_LIST = re.compile(rf"[a-z,]\s*\n{_MARKER.pattern}[a-z]")
_CONTINUES = re.compile(
    r"(?:(?:however|also|but|so|yet|then|thus|therefore|in addition),? )?(?:this|these|that|those|it"
    r"|its|they|their|he|she|his|her|such)\b"
    r"(?! (?:agreement|policy|document|statement|section|contract|guide|page|terms|article|paper|report"
    r"|proposal)\b)"
    r"(?! is (?:\w+ ){1,2}(?:to|that)\b)"
    r"|(?:otherwise|however|instead|for example|for instance|if (?:so|not)|in (?:that|this|such|these"
    r"|those) |as such|(?:but|or|therefore)\b)"
    r"|[这该其它他她]|此外|因此|但是|否则|然而",
    re.I,
)
_EXCEPTION = re.compile(
    r"^(?:however|but|otherwise|notwithstanding|但|否则)|\b(?:unless|except|not apply)\b|除非", re.I
)
_SHORT_LIST = 70  # words
_BOILERPLATE = re.compile(
    r"^(?:for (?:more|further|additional) (?:information|details)|see (?:also|below|above)|click here"
    r"|copyright\b|©"
    r"|table of contents|last (?:updated|modified)|to learn more"
    r"|(?:you can )?(?:learn|read|find out) more|thanks? (?:you )?for"
    r"|(?:I|we) (?:would like to )?thank\b|welcome to\b|详见|版权所有)"
    r"|all rights reserved|has been placed in the public domain",
    re.I,
)
_DEBRIS = re.compile(r"\{[{%]|[%}]\}|\]\(|</\w+>|^\.\. |^>>>|^[-=~*_|+ ]{4,}$")
_FINISHED = re.compile(r"""[.!。！।;；:：]["'”’)\]」』）]*$""")


@dataclass(frozen=True, eq=False)
class Excerpt:
    """One sentence or table row of `evidence.text`."""

    evidence: Evidence
    start: int
    end: int
    line: int  # where its paragraph, item or row starts
    form: Form = "sentence"
    needs: "tuple[Excerpt, ...]" = ()  # its lead-in, header or antecedent, in reading order
    opens_list: bool = False  # it runs on into a list, with no colon

    @property
    def text(self) -> str:
        return self.evidence.text[self.start : self.end]

    @property
    def place(self) -> tuple[str, int]:
        """Where it is in its document, whichever passage it was found in."""
        return self.evidence.document + self.evidence.version, self.evidence.start + self.start

    @property
    def entry(self) -> str:
        """As an outline names it."""
        return f"{self.evidence.key}:{self.start}:{self.end}"

    @property
    def introduces(self) -> bool:
        return self.opens_list or self.form == "header" or self.text.endswith((":", "："))

    @property
    def cells(self) -> list[str]:
        return cells_of(self.text) if self.form in ("header", "row") else []

    @property
    def in_context(self) -> str:
        """What it says, for scoring."""
        if self.form == "row" and self.needs:
            named = zip(self.needs[-1].cells, self.cells, strict=False)
            return "; ".join(f"{name}: {value}" for name, value in named)
        return " ".join(excerpt.text for excerpt in (*self.needs[-1:], self))


def excerpts_of(evidence: Evidence) -> list[Excerpt]:
    """Every sentence and row in order, without headings and code."""
    found: list[Excerpt] = []
    leads = _outside_lead(evidence)  # by the depth of the items that they introduce
    header = leads.pop(0) if leads and leads[0].form == "header" else None
    in_code = False
    for line in re.finditer(r"[^\r\n]*\S", evidence.text):
        text, at = line[0], line.start()
        if text.lstrip().startswith("```"):
            in_code = not in_code
        elif in_code or re.match(r"#{1,6} ", text):
            continue
        elif text.startswith("|") and text.endswith("|"):
            form: Form = "row" if header else "header"
            found.append(Excerpt(evidence, at, line.end(), at, form, (header,) if header else ()))
            header = header or found[-1]
        else:
            header = None
            marker = _MARKER.match(text)
            depth = len(marker[1]) // 2 if marker else -1
            above = tuple(lead for level, lead in sorted(leads.items()) if level <= depth)
            spoken = _sentences(evidence, line, marker.end() if marker else 0, above)
            if spoken and not marker and _RUNS_INTO_LIST.match(evidence.text, line.end() - 1):
                spoken[-1] = replace(spoken[-1], opens_list=True)
            found += spoken
            leads = {level: lead for level, lead in leads.items() if level <= depth}
            if spoken and (spoken[-1].introduces or (marker and len(spoken) == 1)):
                leads[depth + 1] = spoken[-1]
    return found


def continuation(excerpt: Excerpt) -> list[Excerpt]:
    """The sentence after it, if that makes an exception to it."""
    later = (each for each in excerpts_of(excerpt.evidence) if each.start > excerpt.start)
    return [
        e for e in islice(later, 1) if e.line == excerpt.line and _EXCEPTION.search(e.text) and is_clean(e)
    ]


def whole_list(excerpt: Excerpt) -> list[Excerpt]:
    """The items of the list that it belongs to, if that is short."""
    if excerpt.form != "item" or not (excerpt.needs and excerpt.needs[-1].introduces):
        return []
    lead = excerpt.needs[-1].place
    items = [
        e for e in excerpts_of(excerpt.evidence) if e.needs and e.needs[-1].place == lead and is_quotable(e)
    ]
    return items if sum(word_count(item.text) for item in items) <= _SHORT_LIST else []


def is_quotable(excerpt: Excerpt) -> bool:
    """Whether it says something, as opposed to a label, a pointer elsewhere or left-over markup."""
    text = excerpt.text
    if excerpt.introduces or text.endswith(("?", "？")) or not is_clean(excerpt):
        return False
    if text.startswith("Or ") and excerpt.needs and excerpt.needs[-1].text.endswith("?"):
        return False  # the second half of a rhetorical question
    if excerpt.form == "row" or (excerpt.form == "item" and excerpt.needs and excerpt.needs[-1].introduces):
        return bool(re.search(r"\w", text))
    if not _FINISHED.search(text) and _is_label(text):
        return False
    labelled_value = re.search(r"\w[:：=] ?\S|\d", text)
    fewest = 7 if not _FINISHED.search(text) else 4 if _is_label(text) else 3  # "Smoking is prohibited."
    return word_count(text) >= (3 if labelled_value else fewest)


def stands_alone(excerpt: Excerpt) -> bool:
    """Whether it can be read without the sentence before it."""
    return is_quotable(excerpt) and not _CONTINUES.match(excerpt.text)


def is_clean(excerpt: Excerpt) -> bool:
    text, hidden = excerpt.text, instruction_spans(excerpt.evidence.text)
    ordered = any(start < excerpt.end and excerpt.start < end for start, end in hidden)
    return not (ordered or _BOILERPLATE.search(text) or _DEBRIS.search(text))


def word_count(text: str) -> int:
    """Words, at two Chinese characters a word."""
    return len(re.findall(rf"[{HAN}]{{1,2}}|[^\W{HAN}][^\s{HAN}]*", text))


def _is_label(text: str) -> bool:
    """A heading that is not marked as one."""
    words = [word for word in re.findall(r"[^\W\d]{4,}", text) if word.isascii()]
    return len(words) > 1 and all(word[0].isupper() for word in words) and not re.search(r"\d|: ", text[3:])


def _sentences(
    evidence: Evidence, line: re.Match[str], skip: int, above: tuple[Excerpt, ...]
) -> list[Excerpt]:
    found: list[Excerpt] = []
    at = line.start() + skip
    for start, end in sentence_spans(line[0][skip:]):
        excerpt = Excerpt(evidence, at + start, at + end, line.start(), "item" if skip else "sentence", above)
        if found and _CONTINUES.match(excerpt.text):
            excerpt = replace(excerpt, needs=(*above, *(*found[-1].needs[len(above) :], found[-1])[-2:]))
        elif found and skip and word_count(found[0].text) < 8:
            excerpt = replace(excerpt, needs=(*above, found[0]))  # the item's label
        found.append(excerpt)
    return found


def _outside_lead(evidence: Evidence) -> dict[int, Excerpt]:
    lead = excerpts_of(evidence.lead) if evidence.lead else []
    return {0: lead[-1]} if lead else {}
