"""Titles and headings, from the question's words and the documents' own."""

import re
from collections import Counter
from collections.abc import Sequence

from ...evidence import Evidence
from ...language.detect import language_of
from ...language.questions import as_part, split, subject
from ...language.terms import terms
from ...report.labels import label
from ...retrieval.excerpts import word_count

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
    """A short question is its own title. A long one is named by its situation, main source or main phrase."""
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
    if times > max(int(doubtful), len(leading) / 2):
        return source
    return _shared_phrase(asked, leading) or label("findings", language_of(question))


def _shared_phrase(question: str, leading: Sequence[Evidence]) -> str:
    """The longest run of the question's subject words that most of the passages have, if it is a phrase."""
    texts = [f" {' '.join(terms(' '.join([e.title, *e.headings, e.text])))} " for e in leading]
    runs = [clause.split() for clause in re.split(r"[,;:.?!]", question)]
    phrases = (
        " ".join(run[at : at + n]) for n in (4, 3, 2) for run in runs for at in range(len(run) - n + 1)
    )
    for each in (each for each in phrases if subject(each) == each):
        if sum(f" {' '.join(terms(each))} " in text for text in texts) > max(1, len(texts) / 2):
            return each[0].upper() + each[1:]
    return ""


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
