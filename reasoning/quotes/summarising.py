"""A request about one whole document, such as "summarise the travel policy", is answered by reading it."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import PurePosixPath

from ...errors import UsageError
from ...evidence import Evidence
from ...language.terms import terms
from ...library import Library, Scope
from ...retrieval.excerpts import Excerpt, excerpts_of, is_quotable
from .titles import chapter_of

_PASSAGES = 3
_SUMMARY = re.compile(r"abstract|(?:executive )?summary|摘要", re.I)


def document_named(about: str, library: Library, scope: Scope) -> str | None:
    """The name of the document whose title or file these words give. Of several editions, the latest."""
    words = terms(about)
    named = []
    for info in library.documents(scope) if words else ():
        title, file = terms(info.title), PurePosixPath(info.name)
        numbered = len(words) > 1 and words[-1].isdigit() and title[: len(words)] == words
        nearly_all = set(words) <= set(title) and len(set(words)) > max(1, 0.6 * len(set(title)))
        if numbered or nearly_all or words in (title, terms(file.name)):
            named.append(info)
    return max(named, key=lambda info: info.date or "").name if named else None


def chapters(name: str, library: Library, limit: int) -> list[str]:
    """A document's longest chapters, in its own order."""
    lengths: Counter[str] = Counter()
    for passage in library.passages(name):
        lengths[chapter_of(passage)] += len(passage.text)
    del lengths[""]
    longest = dict(lengths.most_common(limit))
    return [chapter for chapter in lengths if chapter in longest]


def beginning(name: str, chapter: str, library: Library, scope: Scope) -> list[Evidence]:
    """The first passages of a chapter, or else its own summary, or what comes before its chapters."""
    if name not in {info.name for info in library.documents(scope)}:
        raise UsageError(f"There is no document '{name}' among those of this question.")
    passages = library.passages(name)
    before = next((at for at, passage in enumerate(passages) if chapter_of(passage)), len(passages))
    own = [each for each in passages if chapter_of(each) == chapter] if chapter else passages[: before or 1]
    if not chapter:
        own = [each for each in passages[:8] if any(map(_SUMMARY.fullmatch, each.headings))] or own
    return list(own[:_PASSAGES])


def leading_lines(passages: Sequence[Evidence]) -> list[Excerpt]:
    """The first sentence of each paragraph before any second one. Fields such as "Author:" are left out."""
    quotable = [
        excerpt
        for passage in passages
        for excerpt in excerpts_of(passage)
        if is_quotable(excerpt) and (excerpt.form != "item" or excerpt.needs or excerpt.text[-1] in ".。")
    ]
    return sorted(quotable, key=lambda excerpt: excerpt.form == "sentence" and excerpt.start > excerpt.line)
