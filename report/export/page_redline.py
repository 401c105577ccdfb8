"""What a refresh changed, in the HTML page: a list at the top, and marks in the text."""

import re
from collections import Counter
from difflib import SequenceMatcher
from html import escape

from ...evidence import Claim
from ...language.terms import HAN
from ..blocks import one_line, without_pipes
from ..references import name_of, page_of
from ..structure import ABSTRACT, Change
from .edition import Edition

_TOKEN = re.compile(rf"\d+(?:[.,]\d+)*|[^\W\d{HAN}]+|.")
_LONGEST_DIFF = 600  # tokens; comparing takes quadratic time, so longer texts are replaced whole


class Redline:
    def __init__(self, edition: Edition) -> None:
        self._edition = edition
        self._by_claim = {(c.section_id, c.new.text): c for c in edition.changes or [] if c.new}
        self._titles = {ABSTRACT: edition.label("abstract")}
        self._titles |= {section.section_id: section.title for section in edition.report.sections}

    def in_place(self, claim: Claim, shown: str) -> str:
        """The HTML for `shown`, which is a claim's text (perhaps in quotation marks) or one of its cells."""
        change = self._by_claim.get((claim.section_id, claim.text))
        if change is None:
            return escape(shown)
        if change.old is None:
            return f"<ins>{escape(shown)}</ins>"
        if claim.form in ("header", "row"):
            return escape(shown) if shown in change.old.cells else f"<ins>{escape(shown)}</ins>"
        return _difference(shown.replace(_plain(claim.text), _plain(change.old.text)), shown)

    def summary(self) -> str:
        changes, label = self._edition.changes, self._edition.label
        if changes is None:
            return ""
        if not changes:
            return f'<p class="subtitle">{escape(label("no_changes"))}</p>'
        counts = Counter(change.kind for change in changes)
        badges = "".join(
            f'<span class="badge {kind}">{escape(label(kind))} {counts[kind]}</span>'
            for kind in ("added", "changed", "withdrawn")
            if counts[kind]
        )
        return (
            f'<details class="changes" open><summary>{escape(label("changes"))}{badges}</summary>'
            f"<ul>{''.join(map(self._entry, changes))}</ul></details>"
        )

    def _entry(self, change: Change) -> str:
        badge = f'<span class="badge {change.kind}">{escape(self._edition.label(change.kind))}</span>'
        section = escape(_plain(self._titles.get(change.section_id, "")))
        old, new = (_plain(without_pipes(claim.text)) if claim else "" for claim in (change.old, change.new))
        text = _difference(old, new) + self._marks(change.new)
        quotes = self._quotes("old_quote", change.old) + self._quotes("new_quote", change.new)
        return f'<li><p class="where">{badge}{section}</p><p>{text}</p><dl>{quotes}</dl></li>'

    def _marks(self, claim: Claim | None) -> str:
        if claim is None:
            return ""
        keys = [] if claim.verdict in ("quoted", "supported") else [claim.verdict]
        marks = [self._edition.label(key) for key in (*keys, *["superseded"] * claim.superseded)]
        return "".join(f' <em class="mark">({escape(mark)})</em>' for mark in marks)

    def _quotes(self, key: str, claim: Claim | None) -> str:
        if claim is None or not claim.citations or claim.verdict == "unsupported":
            return ""
        label = self._edition.label
        html = f"<dt>{escape(label(key))}</dt>"
        for citation in claim.citations:
            where = name_of(citation) + (
                f" · {page_of(citation, self._edition.language)}" if citation.page else ""
            )
            quote = label("quotation", text=_plain(without_pipes(citation.quote)))
            html += f'<dd>{escape(quote)} <span class="detail">{escape(_plain(where))}</span></dd>'
        return html


def _plain(text: str) -> str:
    return one_line(text).strip()


def edits(old: str, new: str) -> list[tuple[str, str]]:
    """Pairs of what went and what came: word by word where the two are much alike, or else the whole."""
    before, after = _TOKEN.findall(old), _TOKEN.findall(new)
    if max(len(before), len(after)) <= _LONGEST_DIFF:
        matcher = SequenceMatcher(str.isspace, before, after, autojunk=False)
        if matcher.ratio() > 0.5:
            return [("".join(before[a:b]), "".join(after[c:d])) for _, a, b, c, d in matcher.get_opcodes()]
    return [(old, new)]


def _difference(old: str, new: str) -> str:
    return "".join(
        escape(come) if gone == come else _tagged("del", gone) + _tagged("ins", come)
        for gone, come in edits(old, new)
    )


def _tagged(tag: str, text: str) -> str:
    return f"<{tag}>{escape(text)}</{tag}>" if text else ""
