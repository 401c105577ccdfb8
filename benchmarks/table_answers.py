"""Answers from tables with no chat model, and the speed of a query.

python benchmarks/table_answers.py answers SHARED [FIRST_NOTE]    TAT-QA, each question limited to its file
python benchmarks/table_answers.py speed [ROWS]                   against the same SQL on a loaded table

An answer is right if it, or a figure within rounding of it, is in the first 400 characters of the claims.
The baseline is the same length of the best passages by BM25.
"""

import json
import random
import re
import sqlite3
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from table_sheets import KINDS, rows_of, write

from sourcebook import Sourcebook
from sourcebook.library import Library
from sourcebook.settings import Settings
from sourcebook.tables.frame import frame_of
from sourcebook.tables.queries import Filter, TableQuery, run

SHOWN = 400
PENDING = (Filter(2, "=", ("pending",)),)
QUERIES = {
    "How many orders are pending?": (
        TableQuery("count", None, PENDING),
        "count(*) FROM t WHERE status = 'pending'",
    ),
    "What is the total quantity of pending orders?": (
        TableQuery("sum", 4, PENDING),
        "sum(quantity) FROM t WHERE status = 'pending'",
    ),
    "Average quantity by region": (
        TableQuery("average", 4, (), 1),
        "region, avg(quantity) FROM t GROUP BY 1",
    ),
    "Top 5 orders by total cost": (
        TableQuery("list", 5, order="descending", limit=5),
        "* FROM t ORDER BY cost DESC LIMIT 5",
    ),
}


def holds(answer, text: str) -> bool:
    """A computed answer needs its sign too."""
    text = text[:SHOWN].replace("-$", "-").replace("-€", "-").replace("-£", "-")
    if isinstance(answer, list):
        return all(each.lower() in text.lower() or _holds_figure(each, text) for each in answer)
    figures = [float(each.replace(",", "")) for each in re.findall(r"-?\d[\d,]*(?:\.\d+)?", text)]
    return any(abs(figure - answer) <= 0.00501 for figure in figures)


def _holds_figure(answer: str, text: str) -> bool:
    figure = re.fullmatch(r"\D*(\d[\d,]*(?:\.\d+)?)\D*", answer)
    return bool(figure) and any(holds(sign * float(figure[1].replace(",", "")), text) for sign in (1, -1))


def answers(folder: Path, first: int) -> None:
    rows = [json.loads(line) for line in (folder / "questions.jsonl").read_text("utf-8").splitlines()]
    tally: Counter = Counter()
    with tempfile.TemporaryDirectory() as home, Sourcebook(home) as book:
        library = Library(Settings(home=home))
        for row in (row for row in rows if int(row["file"][5:7]) >= first):
            path, kind = (
                folder / "files" / row["file"],
                "computed" if row["answer_type"] == "arithmetic" else "looked up",
            )
            claims = book.ask_with_trace(row["question"], sources=[path])["payload"]["report"]["claims"]
            right = holds(row["answer"], " ".join(claim["text"] for claim in claims))
            hits = library.search(row["question"], 3, "words", [str(path)])
            tally.update(
                {
                    kind: 1,
                    f"{kind} right": right,
                    f"{kind} by BM25": holds(row["answer"], " ".join(h.text for h in hits)),
                }
            )
            if claims and claims[0]["calculation"]:
                state = "sure" if claims[0]["verdict"] == "supported" else "unsure"
                tally.update({state: 1, f"{state} wrong": not holds(row["answer"], claims[0]["text"])})
            if not right:
                print(
                    row["file"],
                    row["question"],
                    row["answer"],
                    "→",
                    claims[0]["text"][:100] if claims else "",
                    flush=True,
                )
    for kind in ("looked up", "computed"):
        print(
            f"{kind}: {tally[f'{kind} right']} of {tally[kind]} right, and by BM25 {tally[f'{kind} by BM25']}"
        )
    for state in ("sure", "unsure"):
        print(f"calculations given as {state}: {tally[state]}, of which {tally[f'{state} wrong']} are wrong")


def seconds(work, repeats: int = 3) -> float:
    def once() -> float:
        started = time.process_time()
        work()
        return time.process_time() - started

    return min(once() for _ in range(repeats))


def speed(count: int) -> None:
    with tempfile.TemporaryDirectory() as home:
        rows, books, added = rows_of(KINDS[0], count, random.Random(0)), {}, {}
        for size in (count // 100, count // 10, count):
            path = write(Path(home, f"{size}/orders.csv"), rows[: size + 1])
            book = books[size] = Sourcebook(
                Path(home, "home"), f"rows{size}", local_models=False, cache=False
            )
            added[size] = seconds(lambda: book.add(path, vectors=False), 1)  # noqa: B023
        print(f"ten times the rows take {added[count] / added[count // 10]:.1f} times as long to add")
        db = sqlite3.connect(":memory:")
        db.execute("CREATE TABLE t (id, region, status, supplier, quantity INTEGER, cost INTEGER, day)")
        db.executemany(
            "INSERT INTO t VALUES (?,?,?,?,?,?,?)",
            [[*r[:5], re.sub(r"\D", "", r[5]), r[6]] for r in rows[1:]],
        )
        small, large = books[count // 100], books[count]
        small.ask(next(iter(QUERIES)))
        print(f"the first question: {seconds(lambda: large.ask(next(iter(QUERIES))), 1):.2f} s")
        frame = frame_of(
            Library(Settings(home=Path(home, "home"), library=f"rows{count}")).load_tables(path)[0]
        )
        for question, (query, sql) in QUERIES.items():
            baseline = seconds(lambda: db.execute(f"SELECT {sql}").fetchall())  # noqa: B023
            alone = seconds(lambda: run(frame, query))  # noqa: B023
            fixed, whole = (seconds(lambda: book.ask(question)) for book in (small, large))  # noqa: B023
            print(
                f"{question:48} SQL {baseline * 1000:.0f} ms; the query {alone / baseline:.1f} times that; ",
                end="",
            )
            print(f"the question {(whole - fixed) / baseline:.1f} times, beyond {fixed * 1000:.0f} ms")
        for book in books.values():
            book.close()


if __name__ == "__main__":
    if sys.argv[1] == "speed":
        speed(int(sys.argv[2]) if sys.argv[2:] else 100_000)
    else:
        answers(Path(sys.argv[2]) / "data/work/tables", int(sys.argv[3]) if sys.argv[3:] else 0)
