"""One version of a report, as a document that must make sense away from the conversation."""

import re

from ...language.detect import language_code
from ..blocks import Heading, one_line
from ..labels import label
from ..layout import Layout, title_of
from ..structure import Change, Report

_CONTENTS_FROM = 5000  # characters of text: about two pages


class Edition:
    def __init__(self, report: Report, version: int = 1, changes: list[Change] | None = None) -> None:
        self.report = report
        self.changes = changes  # None unless a refresh made this version
        code = language_code(report.language)
        self.language = code if re.fullmatch("[a-z]{2}", code) else "en"
        question = one_line(report.question).strip()
        self.title = one_line(title_of(report)).strip() or question or self.label("abstract")
        subtitle = [question] if question and not _same_words(question, self.title) else []
        if version > 1:
            subtitle.append(self.label("version", version=version))
        self.subtitle = " · ".join(subtitle)
        self.warning = self.label("partial") if report.missing and report.claims else ""

        layout = Layout(report.language)
        layout.title(self.title)  # each format draws it its own way
        self.blocks = layout.content(report)
        self.bibliography = layout.bibliography
        headings = [block for block in self.blocks if isinstance(block, Heading) and block.level == 2]
        is_long = sum(len(claim.text.encode()) for claim in report.claims) >= _CONTENTS_FROM
        self.contents = headings if is_long and len(report.sections) > 2 else []  # for a contents page

    def label(self, key: str, **values: object) -> str:
        return label(key, self.language, **values)


def _same_words(first: str, second: str) -> bool:
    return re.findall(r"\w+", first.casefold()) == re.findall(r"\w+", second.casefold())
