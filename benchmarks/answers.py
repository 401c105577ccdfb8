"""Quote mode's answers, through the facade: facts found, citations exact, questions declined.

python benchmarks/answers.py SHARED [--only reports|clapnq|musique|cmrc2018] [--limit N]
    [--no-vectors] [--no-local-models]
"""

import argparse
import json
import re
import sqlite3
import statistics
import tempfile
import time
from pathlib import Path

from sourcebook import Sourcebook

FIRST_CHARACTERS = 6000


def rows(path, limit=None):
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines][:limit]


def plain(text):
    return " ".join(text.casefold().split())


def percent(outcomes):
    return f"{100 * statistics.mean(outcomes):.1f}% of {len(outcomes)}"


class Asker:
    """Asks, and holds every quote of every answer against the indexed text."""

    def __init__(self, book, vectors):
        self.vectors = vectors
        self.book = book
        self.exact = []
        self.seconds = []

    def ask(self, question):
        started = time.perf_counter()
        payload = self.book.ask_with_trace(question)["payload"]
        self.seconds.append(time.perf_counter() - started)
        report = payload.get("report") or {}
        claims = report.get("claims", [])
        for claim in claims:
            if claim["verdict"] == "quoted":
                spans = [self.book.text(c["document"])[c["start"] : c["end"]] for c in claim["citations"]]
                quotes = [citation["quote"] for citation in claim["citations"]]
                self.exact.append(spans == quotes and claim["text"] in spans)
        return claims, report.get("gaps", [])

    def summary(self):
        print(f"  quotes exact: {percent(self.exact)}")
        median = statistics.median(self.seconds)
        print(f"  seconds a question: median {median:.1f}, most {max(self.seconds):.1f}")


def bm25_passages(book, folder):
    """The baseline: paragraphs of the same text in plain FTS5."""
    index = sqlite3.connect(":memory:")
    index.execute("CREATE VIRTUAL TABLE passages USING fts5(text, tokenize='porter unicode61')")
    for path in sorted(folder.rglob("*.md")):
        passage = ""
        for paragraph in book.text(str(path.resolve())).split("\n\n"):
            if passage and len(passage) + len(paragraph) > 1000:
                index.execute("INSERT INTO passages VALUES (?)", [passage])
                passage = ""
            passage += paragraph + "\n"
        index.execute("INSERT INTO passages VALUES (?)", [passage])

    def search(question):
        words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", question))
        found = index.execute(
            "SELECT text FROM passages WHERE passages MATCH ? ORDER BY rank LIMIT 40", [words]
        )
        return [text for (text,) in found]

    return search


def facts_in(texts, facts):
    beginning = plain(" ".join(texts)[:FIRST_CHARACTERS])
    return [any(plain(wording) in beginning for wording in fact) for fact in facts]


def reports(asker, data, limit):
    folder = data / "corpora/site-policy"
    asker.book.add(folder, vectors=asker.vectors)
    baseline = bm25_passages(asker.book, folder)
    ours, theirs, searches = [], [], []
    for row in rows(data / "report/site-policy.jsonl", limit):
        claims, _ = asker.ask(row["question"])
        ours += facts_in([claim["text"] for claim in claims], row["facts"])
        started = time.perf_counter()
        asker.book.search(row["question"], k=10)
        searches.append(time.perf_counter() - started)
        theirs += facts_in(baseline(row["question"]), row["facts"])
    print(f"  facts in the first {FIRST_CHARACTERS} characters: {percent(ours)}; top BM25: {percent(theirs)}")
    print(f"  a report takes {sum(asker.seconds) / sum(searches):.1f} times as long as one search")
    for row in rows(data / "report/unanswerable.jsonl", limit):
        claims, gaps = asker.ask(row["question"])
        outcome = "no evidence" if not claims else "stated gap" if gaps else "ANSWERED"
        print(f"  {outcome}: {row['question']}")


def sentence_f1(quotes, gold):
    """A quote and a gold sentence match if one holds the other, since they may be split differently."""
    quotes, gold = set(map(plain, quotes)), set(map(plain, gold))
    if not quotes:
        return 0.0
    precision = statistics.mean(any(q in g or g in q for g in gold) for q in quotes)
    recall = statistics.mean(any(q in g or g in q for q in quotes) for g in gold)
    return statistics.harmonic_mean([precision, recall])


def clapnq(asker, data, limit):
    folder = data / "answer/clapnq"
    asker.book.add(folder / "corpus.jsonl", vectors=asker.vectors)
    answered, f1 = [], []
    for row in rows(folder / "questions.jsonl", limit):
        claims, _ = asker.ask(row["question"])
        answered.append(bool(claims))
        f1.append(sentence_f1([claim["text"] for claim in claims], row["sentences"]))
    declined = [not asker.ask(row["question"])[0] for row in rows(folder / "unanswerable.jsonl", limit)]
    print(f"  answered: {percent(answered)}; declined: {percent(declined)}")
    print(f"  sentence F1, with 0 for an answer wrongly declined: {statistics.mean(f1):.3f}")


def short_answers(asker, folder, limit):
    asker.book.add(folder / "corpus.jsonl", vectors=asker.vectors)
    answered, right = [], []
    for row in rows(folder / "questions.jsonl", limit):
        claims, _ = asker.ask(row["question"])
        answered.append(bool(claims))
        right += facts_in([claim["text"] for claim in claims], [row["answers"]])
    print(f"  answered: {percent(answered)}; a gold answer is in the quotes: {percent(right)}")


SETS = {
    "reports": reports,
    "clapnq": clapnq,
    "musique": lambda asker, data, limit: short_answers(asker, data / "search/musique", limit),
    "cmrc2018": lambda asker, data, limit: short_answers(asker, data / "search/cmrc2018", limit),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path, help="the folder that holds data/")
    parser.add_argument("--only", choices=SETS, action="append")
    parser.add_argument("--limit", type=int, help="the first N questions of each set")
    parser.add_argument("--no-local-models", action="store_true")
    parser.add_argument("--no-vectors", action="store_true", help="as before a folder is embedded")
    parser.add_argument("--home", type=Path, help="keep the libraries here, to save indexing next time")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.only or SETS:
            print(name, flush=True)
            settings = {"cache": False, "local_models": not options.no_local_models}
            with Sourcebook(home=options.home or scratch, library=name, **settings) as book:
                asker = Asker(book, not options.no_vectors)
                SETS[name](asker, options.shared / "data", options.limit)
                asker.summary()


if __name__ == "__main__":
    main()
