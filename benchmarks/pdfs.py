"""How well PDFs are read: financial statements cell by cell, the cases, and speed on all cores.

Usage: python benchmarks/pdfs.py SHARED_FOLDER [statements|cases|speed]...

`statements/` holds the income statement, balance sheet and cash flow statement of five filings. They are
model-labelled: poppler's `pdftotext -layout` gave the words, and headers, wrapped labels and empty cells were
set from the rendered pages. A figure is right if its text, its row's whole label and its column's whole
header are.
"""

import json
import re
import resource
import sys
import time
from collections import Counter
from pathlib import Path

import pypdfium2

from sourcebook.library.parsers import pdf_workers, read_file
from sourcebook.settings import Settings


def figures(text: str) -> Counter:
    """Each figure of each table, with its label and its header."""
    found = Counter()
    for table in re.findall(r"(?m)(?:^\| .* \|$\n?)+", text):
        header, *rows = (line[2:-2].split(" | ") for line in table.strip("\n").split("\n"))
        for label, *cells in rows:
            found.update((label, name, cell) for name, cell in zip(header[1:], cells, strict=True) if cell)
    return found


def page_span(document, page: int) -> tuple[int, int]:
    offsets = [offset for offset, number in document.pages if number >= page]
    return offsets[0], offsets[1]


def statements(data: Path) -> None:
    totals = Counter()
    for reference in sorted((Path(__file__).parent / "statements").glob("*.txt")):
        document = next(read_file(data / "work/filings/files" / f"{reference.stem}.pdf", Settings(ocr=False)))
        counts = Counter()
        for statement in reference.read_text("utf-8").strip().split("\n\n"):
            page, printed, scale = map(int, re.findall(r"\d+", statement.partition("\n")[0]))
            start, end = page_span(document, page)
            expected, read = figures(statement), figures(document.text[start:end])
            tables = [table for table in document.tables if start <= table.start < end]
            counts["figures"] += expected.total()
            counts["right"] += (expected & read).total()
            counts["not on the page"] += (read - expected).total()
            counts["statements"] += 1
            counts["one table, right scale"] += [table.scale for table in tables] == [scale]
            counts["right page label"] += document.page_labels.get(page, str(page)) == str(printed)
            for cell in expected - read:
                print("  missed", page, cell)
        print(reference.stem, dict(counts))
        totals.update(counts)
    print(f"{totals['right'] / totals['figures']:.1%} of figures are right", dict(totals))


def cases(data: Path) -> None:
    for row in map(json.loads, (data / "cases/cases.jsonl").read_text("utf-8").splitlines()):
        if row["name"].startswith("pdf-") and not row["question"]:
            text = next(read_file(next((data / "cases" / row["name"]).iterdir()), Settings())).text
            holds = all(part in text for part in row["must_contain"])
            print(
                "holds" if holds and not any(part in text for part in row["must_not_contain"]) else "FAILS",
                row["name"],
            )


def speed(data: Path) -> None:
    paths = sorted((data / "work/filings/files").glob("*_2017_*.pdf"))
    start = time.process_time()
    pages = sum(
        bool(page.get_textpage().get_text_range()) for path in paths for page in pypdfium2.PdfDocument(path)
    )
    plain, cores = time.process_time() - start, pdf_workers.cores()
    print(f"{pages} pages; pdfium's plain text: {plain:.1f} s of CPU")
    for count in (1, cores):
        pdf_workers.cores = lambda count=count: count
        start, clock = time.process_time(), time.monotonic()
        for path in paths:
            next(read_file(path, Settings(ocr=False)))
        own = time.process_time() - start
        clock = time.monotonic() - clock
        print(
            f"{count} cores: {own:.1f} s of the caller's CPU (ratio {own / plain:.1f}), {clock:.1f} s in all"
        )
    while worker := pdf_workers._pool.take_idle():
        worker.stop()
    peaks = (
        resource.getrusage(who).ru_maxrss // 1024 for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    )
    print("peak memory: caller {} MB, a worker at most {} MB".format(*peaks))


if __name__ == "__main__":
    for part in (speed, statements, cases):
        if part.__name__ in sys.argv[2:] or not sys.argv[2:]:
            part(Path(sys.argv[1]) / "data")
