"""Recall of the search modes beside plain FTS5 BM25, on the odd lines of each set, which are not fitted on.

python benchmarks/retrieval.py SHARED WORK [--questions N] [--modes MODE...] [--sets SET...]
"""

import argparse
from pathlib import Path
from statistics import mean

from answers import plain_bm25
from domains import rows
from fit_retrieval import open_library
from model_cache import cache_models

from sourcebook.retrieval import MODES, Retriever

SETS = {"2wiki": 5, "musique": 5, "cmrc2018": 1}  # each with its k


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--questions", type=int, help="only the first N of each set")
    parser.add_argument("--modes", nargs="*", choices=MODES, default=["auto"])
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    cache_models(options.work / "models.db")
    for name in options.sets:
        library, k = open_library(name, options.shared / "data", options.work), SETS[name]
        questions = rows(options.shared / f"data/search/{name}/questions.jsonl")[1::2][: options.questions]
        baseline = plain_bm25([p for info in library.documents() for p in library.passages(info.document)])
        print(f"{name}: recall@{k} of {len(questions)} questions")
        for mode in ("BM25", *options.modes):
            recalls = []
            for row in questions:
                found = (
                    baseline(row["question"])
                    if mode == "BM25"
                    else Retriever(library).search(row["question"], k, mode)
                )
                recalls.append(mean(gold in {p.document for p in found[:k]} for gold in row["gold"]))
            print(f"  {mode}: {100 * mean(recalls):.1f}", flush=True)


if __name__ == "__main__":
    main()
