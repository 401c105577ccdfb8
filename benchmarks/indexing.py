"""Time and memory of indexing and searching, beside a plain FTS5 index, at one and ten times a corpus.

python benchmarks/indexing.py SHARED

Each measurement runs in a fresh process. Times are processor seconds, so that a busy machine does not skew
the ratios, with the time on the clock beside them. Imports are left out of both sides.
"""

import re
import resource
import shutil
import sqlite3
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import numpy as np

from sourcebook.library import Library
from sourcebook.retrieval import Retriever
from sourcebook.settings import Settings

QUERIES = [
    "How are type hints evaluated at run time?",
    "Why was the global interpreter lock made optional?",
    "Which metadata fields describe a package's dependencies?",
    "Who elects the steering council?",
    "What does the walrus operator do in a comprehension?",
    "How does an asynchronous generator finalise?",
    "What replaced distutils?",
    "When does a release stop getting security fixes?",
    "How is a wheel's platform tag chosen?",
]


class Cost(NamedTuple):
    cpu: float
    clock: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.cpu:.3f} s ({self.clock:.3f} s on the clock, peak {self.megabytes:.0f} MB)"


def timed(work: Callable[[], object]) -> Cost:
    cpu, clock = time.process_time(), time.perf_counter()
    work()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return Cost(time.process_time() - cpu, time.perf_counter() - clock, peak)


def apart(measure: Callable[..., Cost], *arguments: Any, times: int = 1) -> Cost:
    """The median of some runs."""
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        return sorted(pool.submit(measure, *arguments).result() for _ in range(times))[times // 2]


def plain_index(corpus: Path, file: Path) -> Cost:
    """Read each file, split it at blank lines, index the paragraphs on disk, and search once."""

    def work() -> None:
        db = sqlite3.connect(file)
        db.execute("CREATE VIRTUAL TABLE t USING fts5(path UNINDEXED, text, tokenize='porter unicode61')")
        for path in corpus.rglob("*.rst"):
            rows = [(path.name, text) for text in path.read_text("utf-8").split("\n\n")]
            db.executemany("INSERT INTO t VALUES (?, ?)", rows)
        db.commit()
        assert db.execute("SELECT text FROM t('type OR hints') ORDER BY rank LIMIT 5").fetchall()

    file.unlink(missing_ok=True)
    return timed(work)


def first_result(corpus: Path, home: Path, local_models: bool) -> Cost:
    def work() -> None:
        library = Library(Settings(home=home, local_models=local_models))
        library.add(corpus, vectors=False)
        assert Retriever(library).search(QUERIES[0])

    shutil.rmtree(home, ignore_errors=True)
    return timed(work)


def add(corpus: Path, home: Path, fresh: bool) -> Cost:
    if fresh:
        shutil.rmtree(home, ignore_errors=True)
    return timed(lambda: Library(Settings(home=home)).add(corpus, vectors=False))


def search(home: Path, mode: str, local_models: bool) -> Cost:
    """The median of queries that are each new to a process that has answered one."""
    library = Library(Settings(home=home, local_models=local_models))
    Retriever(library).search("warming up", mode=mode)
    costs = [timed(lambda query=query: Retriever(library).search(query, mode=mode)) for query in QUERIES]  # type: ignore[misc]
    return Cost(median(c.cpu for c in costs), median(c.clock for c in costs), costs[-1].megabytes)


def tenfold(corpus: Path, folder: Path) -> None:
    """Each copy gives a tenth of the long words a new ending, so that passages and vocabulary grow too."""
    for copy in range(10):
        (folder / str(copy)).mkdir(parents=True)

        def vary(word: re.Match[str], copy: int = copy) -> str:
            changes = copy and sum(word[0].encode()) % 10 == copy
            return word[0][:-1] + "q" if changes else word[0]

        for path in corpus.rglob("*.rst"):
            text = re.sub("[a-z]{6,}", vary, path.read_text("utf-8"))
            (folder / str(copy) / path.name).write_text(text, "utf-8")


def synthetic_vectors(home: Path) -> None:
    settings, generator = Settings(home=home), np.random.default_rng(0)
    library = Library(settings)
    size = library.models.embed(["size"]).shape[1]
    with sqlite3.connect(home / "libraries/default.db") as db:
        for (digest,) in db.execute("SELECT DISTINCT digest FROM passages ORDER BY 1").fetchall():
            vector = generator.standard_normal(size) / size**0.5
            db.execute("INSERT INTO vectors VALUES (?, ?)", (digest, vector.astype("<f2").tobytes()))
        db.execute(
            "UPDATE meta SET value = ? WHERE key = 'embedding_model'", (library.models.embedding_name,)
        )
    db.close()


def each_document(folder: Path, count: int) -> Cost:
    """The calls that a task makes once for each of `count` small documents."""
    (folder / "docs").mkdir(parents=True)
    for number in range(count):
        (folder / f"docs/{number}.md").write_text(
            f"# Hut {number}\n\n| Item | Count |\n|-|-|\n| Beds | {number} |"
        )
    library = Library(Settings(home=folder / "home", local_models=False))
    documents = library.add(folder / "docs").added

    def work() -> None:
        for document in documents:
            for of_scope in (
                library.count,
                library.documents,
                library.unread,
                library.fingerprint,
                library.tables,
            ):
                of_scope([document])
            for of_document in library.document, library.text, library.passages, library.load_tables:
                of_document(document)

    return timed(work)


def long_table(folder: Path, rows: int) -> Cost:
    """Add one table, and load it."""
    folder.mkdir()
    lines = (f"INV-{n},Customer {n % 97},{n * 7 % 5000}.50,2025-01-{n % 28 + 1:02}\n" for n in range(rows))
    (folder / "invoices.csv").write_text("Invoice,Customer,Amount,Due\n" + "".join(lines))

    def work() -> None:
        library = Library(Settings(home=folder / "home", local_models=False))
        library.add(folder / "invoices.csv")
        assert len(library.load_tables("invoices.csv")[0].grid.rows) == rows

    return timed(work)


def main(corpus: Path, scratch: Path) -> None:
    def compare(what: str, cost: Cost, baseline: Cost, target: str) -> None:
        print(f"{what}: {cost} = {cost.cpu / baseline.cpu:.2f} times ({target})", flush=True)

    small, large = scratch / "small", scratch / "large"
    Library(Settings(home=small)).models.rerank("fetch", ["the model before anything is timed"])
    plain = apart(plain_index, corpus, scratch / "plain.db", times=3)
    print(f"plain FTS5 index: {plain}")
    for label, models in ("", True), (", local_models = false", False):
        cost = apart(first_result, corpus, small, models, times=3)
        compare(f"first result without vectors{label}", cost, plain, "target: 10, and under 1000 MB")
    once = apart(add, corpus, small, True, times=3)
    compare("unchanged re-add", apart(add, corpus, small, False, times=3), plain, "target: 0.5")

    for what, measure, size in (
        ("asking about each document", each_document, 200),
        ("a table", long_table, 10_000),
    ):
        one, ten = (apart(measure, scratch / f"{measure.__name__}{n}", n) for n in (size, 10 * size))
        compare(f"{what}, {10 * size:,} against {size:,}", ten, one, "target: 13")

    tenfold(corpus, scratch / "tenfold")
    print(f"indexing: {once}")
    compare("indexing ten times the corpus", apart(add, scratch / "tenfold", large, True), once, "target: 12")
    for home in small, large:
        synthetic_vectors(home)
    for label, mode, models, target in [
        ("auto, synthetic vectors", "auto", True, "target: 2"),
        ("auto, local_models = false", "auto", False, "no target"),
        ("words", "words", False, "no target"),
    ]:
        one = apart(search, small, mode, models)
        print(f"search ({label}): {one}")
        compare("  at ten times the corpus", apart(search, large, mode, models), one, target)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]) / "data/corpora/peps", Path(folder))
