"""Recall of each search mode beside plain FTS5 BM25, with no language model.

python benchmarks/retrieval.py SHARED [--home DIR] [--questions N] [--modes MODE...] [--sets SET...]

The first run embeds about 11,000 passages. Give --home to keep them for the next.
"""

import argparse
import json
import re
import sqlite3
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import mean, median
from typing import Any

from sourcebook.library import MODES, Library
from sourcebook.settings import Settings

# name: folder, k, the title that replaces every title, target for mode="auto"
SETS = {
    "2wiki": ("search/2wiki", 5, None, "95"),
    "musique": ("search/musique", 5, None, "72"),
    "cmrc2018": ("search/cmrc2018", 1, None, "97"),
    "2wiki-note": ("search/2wiki", 5, "Note", "BM25 + 10"),
    "clapnq": ("answer/clapnq", 1, None, "hybrid"),
}
POLICIES = "site-policy"


def rows(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text("utf-8").split("\n") if line]


def plain_bm25(texts: dict[str, str], k: int) -> Callable[[str], list[str]]:
    def paired(text: str) -> str:
        pairs = lambda run: " ".join(run[i : i + 2] for i in range(max(1, len(run) - 1)))  # noqa: E731
        return re.sub("[\u4e00-\u9fff]+", lambda run: f" {pairs(run[0])} ", text)

    db = sqlite3.connect(":memory:")
    db.execute("CREATE VIRTUAL TABLE t USING fts5(id UNINDEXED, text, tokenize='porter unicode61')")
    db.executemany("INSERT INTO t VALUES (?, ?)", [(key, paired(text)) for key, text in texts.items()])

    def search(question: str) -> list[str]:
        query = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", paired(question)))
        return [key for (key,) in db.execute("SELECT id FROM t(?) ORDER BY rank LIMIT ?", (query, k))]

    return search


def report(method: str, questions: list[dict[str, Any]], recall: Callable[[dict[str, Any]], float]) -> None:
    """The weights were chosen on the even lines of each file, so the odd ones are also shown alone."""
    recalls, seconds = [], []
    for question in questions:
        started = time.perf_counter()
        recalls.append(100 * recall(question))
        seconds.append(time.perf_counter() - started)
    figures = (
        f"{mean(recalls):5.1f}   held-out half {mean(recalls[::2]):5.1f}   {median(seconds):.3f} s a query"
    )
    print(f"  {method:<10} {figures}", flush=True)


def labelled_set(name: str, data: Path, home: Path, count: int | None, modes: list[str]) -> None:
    folder, k, title, target = SETS[name]
    corpus = [row | {"title": title or row["title"]} for row in rows(data / folder / "corpus.jsonl")]
    questions = rows(data / folder / "questions.jsonl")[:count]
    copy = home / f"{name}.jsonl"
    copy.write_text("\n".join(map(json.dumps, corpus)))
    library = Library(Settings(home=home, library=name))
    library.add(copy)

    def recall(search: Callable[[str], list[str]]) -> Callable[[dict[str, Any]], float]:
        return lambda row: len(set(row["gold"]) & set(search(row["question"]))) / len(set(row["gold"]))

    def searching(mode: str) -> Callable[[str], list[str]]:
        return lambda question: [passage.document for passage in library.search(question, k, mode)]

    print(f"{name}: recall@{k} of {len(questions)} questions (target for auto: {target})")
    texts = {row["id"]: f"{row['title']}\n{row['text']}" for row in corpus}
    report("FTS5 BM25", questions, recall(plain_bm25(texts, k)))
    for mode in modes:
        if mode != "naive" or library.models.can_embed(questions[0]["question"]):
            report(mode, questions, recall(searching(mode)))


def long_documents(data: Path, home: Path, modes: list[str], k: int = 8) -> None:
    library = Library(Settings(home=home, library=POLICIES))
    library.add(data / "corpora" / POLICIES)
    questions = rows(data / "report/site-policy.jsonl")
    texts = {p.key: p.text for info in library.documents() for p in library.passages(info.document)}

    def recall(search: Callable[[str], list[str]]) -> Callable[[dict[str, Any]], float]:
        def share(row: dict[str, Any]) -> float:
            found = "\n".join(search(row["question"])).lower()
            return mean(any(wording.lower() in found for wording in fact) for fact in row["facts"])

        return share

    def searching(mode: str) -> Callable[[str], list[str]]:
        return lambda question: [passage.text for passage in library.search(question, k, mode)]

    print(f"{POLICIES}: model-labelled facts in {k} passages, {len(questions)} questions (target: hybrid)")
    plain = plain_bm25(texts, k)
    report("FTS5 BM25", questions, recall(lambda question: [texts[key] for key in plain(question)]))
    for mode in modes:
        report(mode, questions, recall(searching(mode)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--home", type=Path)
    parser.add_argument("--questions", type=int, help="only the first N of each set")
    parser.add_argument("--modes", nargs="*", choices=MODES, default=["hybrid", "auto"])
    parser.add_argument("--sets", nargs="+", choices=[*SETS, POLICIES], default=[*SETS, POLICIES])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        home = arguments.home or Path(scratch)
        home.mkdir(parents=True, exist_ok=True)
        for name in arguments.sets:
            if name == POLICIES:
                long_documents(arguments.shared / "data", home, arguments.modes)
            else:
                labelled_set(name, arguments.shared / "data", home, arguments.questions, arguments.modes)


if __name__ == "__main__":
    main()
