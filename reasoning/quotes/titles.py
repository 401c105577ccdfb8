"""Titles and headings, from the question's words and the documents' own."""

import re
from collections import Counter
from collections.abc import Sequence

from ...evidence import Evidence
from ...language.detect import language_of
from ...language.questions import as_part, split
from ...retrieval.excerpts import word_count
from .phrases import phrase

_TITLE_WORDS = 16
_NUMBERING = re.compile(
    r"^(?:(?:[A-Z]|\d[\w.]*)[.)] |\d+(?:\.\d+)+\b|[一二三四五六七八九十]+、|第.{1,3}[章节条]) *"
)
_NOT_A_TOPIC = re.compile(
    r"abstract|introduction|summary|overview|references|copyright|contents|acknowledg\w+|footnotes|contact.*"
    r"|questions|see also|further reading|appendix.*|general|process|scope|purpose|background|definitions"
    r"|entire agreement|miscellaneous|severability|change ?(?:log|history)|history of changes"
    r"|引言|简介|概述|目录|参考文献|附录|总则",
    re.I,
)
_REQUEST = re.compile(
    r"(?:please )?(?:(?:write|prepare|draft|give (?:me|us)) an? [\w, -]{0,30}?"
    r"(?:report|brief|briefing|overview|summary) (?:on|of|about)"
    r"|tell (?:me|us) (?:all |everything )?about|brief (?:me|us) on|summari[sz]e) ((?:(?!\. )[^?])+)",
    re.I,
)


def title_of(question: str, leading: Sequence[Evidence], doubtful: bool = False) -> str:
    """A short question is its own title. A long one is named by its situation, or by its main source."""
    asked = as_part(question).asked
    if requested := _REQUEST.fullmatch(asked.rstrip(".")):
        if leading and leading[0].title and leading[0].name.endswith(requested[1]):
            return leading[0].title
        asked = requested[1][0].upper() + requested[1][1:]
    parts = split(question)
    if word_count(asked) <= _TITLE_WORDS and (len(parts) == 1 or requested):
        return asked
    situation = parts[0].context.split("; ")[0]
    if question.startswith(situation) and 3 <= word_count(situation) <= _TITLE_WORDS:
        return situation
    if word_count(asked) <= _TITLE_WORDS - 4 or not leading:
        return asked
    sources = Counter(found.title or found.name for found in leading)
    source, times = sources.most_common(1)[0]
    # One stray passage's document would misname the report.
    return source if times > max(int(doubtful), len(leading) / 2) else asked


def topic_of(evidence: Evidence) -> str:
    """The nearest heading that names a subject, or else the document's title."""
    headings = (_NUMBERING.sub("", heading).rstrip(".:：") for heading in reversed(evidence.headings))
    named = (heading for heading in headings if heading and not _NOT_A_TOPIC.fullmatch(heading))
    return next(named, evidence.title or evidence.name)


def chapter_of(evidence: Evidence) -> str:
    """The outermost heading below the title, if it names a subject."""
    heading = next((heading for heading in evidence.headings if heading != evidence.title), "")
    heading = _NUMBERING.sub("", heading).rstrip(".:：")
    return "" if _NOT_A_TOPIC.fullmatch(heading) else heading


def joint_heading(first: str, second: str) -> str:
    """Two questions as one heading, without the words that both begin with."""
    one, other = first.split(), second.split()
    shared = next((at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), 0)
    if shared >= 4:
        return f"{first.rstrip('?')} and {' '.join(other[shared - 1 :])}"
    if first.endswith(("?", "？")):
        return f"{first}{' ' * first.endswith('?')}{second}"
    return phrase("and", language_of(first), first=first, last=second)
