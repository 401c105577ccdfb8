"""PDF files, page by page. A page that cannot be read is named, and the rest are kept."""

import re
from contextlib import closing

from ...settings import Settings
from .document import Content, check_pages
from .pdf_blocks import content_of
from .pdf_file import PDFIUM, open_pdf
from .pdf_page import Page
from .pdf_workers import read_all_pages
from .progress import report_pages

_LONGEST_LABEL = 20


def read_pdf(data: bytes, settings: Settings) -> Content:
    pages: dict[int, Page] = {}
    problems: dict[int, str] = {}
    with open_pdf(data) as document:
        with PDFIUM:
            count, title = len(document), document.get_metadata_value("Title")
            check_pages(count, settings)
            stated = {number: document.get_page_label(number - 1) for number in range(1, count + 1)}
        with closing(read_all_pages(data, document, count, settings.ocr)) as finished:
            for number, page, cause in finished:
                pages[number] = page
                if cause:
                    problems[number] = cause
                report_pages(len(pages), count)
    content = content_of(dict(sorted(pages.items())))
    content.problems = sorted(problems.items())
    content.page_labels = _differing(stated) or content.page_labels
    # The stored title is often a template's or a file's name, so it counts only if the page shows it.
    opening = _letters(" ".join(block.text for block in content.blocks[:8]))
    if len(_letters(title)) > 5 and _letters(title) in opening[:400]:
        content.title = title
    return content


def _differing(labels: dict[int, str]) -> dict[int, str]:
    tidy = {number: " ".join(label.split()) for number, label in labels.items()}
    return {
        number: label
        for number, label in tidy.items()
        if label != str(number) and label.isprintable() and 0 < len(label) <= _LONGEST_LABEL
    }


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text).casefold()
