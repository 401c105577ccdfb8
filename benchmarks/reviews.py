"""Review tables: how right they are, what a cell costs, and how they grow.

python benchmarks/reviews.py SHARED WORK accuracy [--documents N] [--fitted]
python benchmarks/reviews.py SHARED WORK cost
python benchmarks/reviews.py SHARED WORK growth [--documents N] [--words]
python benchmarks/reviews.py SHARED WORK model [--documents N] [--relay FOLDER]

`accuracy` reviews each column under the weights that `fit_reviews.py` fitted without it, or with `--fitted`
under those that ship. `model` uses the configured chat model, or a relay whose replies are files.
"""

import argparse
import json
import resource
import shutil
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from review_scoring import SETS, cache_all_models, labels, marks, summary

from sourcebook import Sourcebook
from sourcebook.language.questions import subject_terms
from sourcebook.language.terms import terms
from sourcebook.reviews.columns import kind_of
from sourcebook.reviews.values import TYPED, typed_values
from sourcebook.reviews.weights import WEIGHTS


def files(args, name, count):
    return sorted((args.shared / "data/work" / name / "files").iterdir())[:count]


def scored(name, result, wanted):
    """Each cell with its label and its marks."""
    table = result["payload"]["table"]
    return [
        (cell, label := wanted[column["question"]][Path(row["document"]).name], marks(name, cell, label))
        for row in table["rows"]
        for column, cell in zip(table["columns"], row["cells"], strict=True)
    ]


def by_bm25(book, column, file):
    """The document's best passage, if it has half of the column's words, and its first figure."""
    hits, words = book._library.search(column, 1, scope=[str(file)]), set(subject_terms(column))
    if not hits or 2 * len(words & set(terms(hits[0].text))) < len(words):
        return {"outcome": "not_found", "value": None, "citations": []}
    figures = typed_values(kind_of(column), hits[0].text) if kind_of(column) in TYPED else []
    value = "yes" if kind_of(column) == "yes_no" else figures[0].text if figures else None
    return {"outcome": "found", "value": value, "citations": [{"quote": hits[0].text}]}


def accuracy(args):
    cache_all_models(args.work)
    left_out = {} if args.fitted else json.loads((args.work / "left-out.json").read_bytes())
    for name in args.sets:
        wanted, sources, cells = labels(args.shared, name), files(args, name, args.documents), []
        with Sourcebook(args.work / "home", name) as book:
            for columns in [[column] for column in wanted] if left_out else [list(wanted)]:
                WEIGHTS.update(left_out.get(columns[0], {}))
                own = scored(name, book.review(columns, sources=sources), wanted)
                print(f"  {columns[0][:50]:50}  {summary([each[2] for each in own])}", flush=True)
                cells += own
            plain = [marks(name, by_bm25(book, c, f), wanted[c][f.name]) for c in wanted for f in sources]
        print(f"{name}: {summary([each[2] for each in cells])}\n{name}, BM25: {summary(plain)}")
        for outcome in ("found", "unsure", "not_found"):
            own = [
                (c["confidence"], bool(label["spans"])) for c, label, _ in cells if c["outcome"] == outcome
            ]
            confidence, present = np.mean(own, axis=0)
            print(f"  {outcome}: {len(own)} cells, mean confidence {confidence:.2f}, present {present:.2f}")
        (args.work / f"{name}-cells.json").write_text(json.dumps(cells), "utf-8")


def cost(args):
    """Processor time with nothing cached. Reading the PDFs counts for neither side."""
    columns = list(labels(args.shared, "contracts"))
    with tempfile.TemporaryDirectory() as home, Sourcebook(home) as book:
        book.add(files(args, "contracts", args.documents or 4), vectors=False)
        book._library.models.fetch()
        book.runs()
        started = time.process_time()
        rows = book.review(columns)["payload"]["table"]["rows"]
        cell = (time.process_time() - started) / len(rows) / len(columns)
        started = time.process_time()
        for column in columns:
            book.search(column)
        search = (time.process_time() - started) / len(columns)
    print(f"a cell {cell:.2f} s, embedding included; a search {search:.2f} s; ratio {cell / search:.2f}")


def growth(args):
    """Short invented agreements, no two alike, so that no model's result is used twice."""
    columns, seconds = ["Who is the carrier?", "Payment period", "The carrier must insure the goods."], []
    for count in (2, args.documents or 100, 10 * (args.documents or 100)):  # the first loads the models
        with tempfile.TemporaryDirectory() as home, Sourcebook(home, local_models=not args.words) as book:
            (folder := Path(home).with_suffix(".documents")).mkdir()
            for number in range(count):
                clauses = [
                    f"# Agreement {count}-{number}\n\nThe carrier is Haulage {count}-{number} Limited.",
                    f"## Payment\n\nInvoices of series {count}-{number} are due within {number + 7} days.",
                    f"## Risk\n\nThe carrier shall insure the goods for ${count * 1000 + number:,}.",
                ]
                (folder / f"{number}.md").write_text("\n\n".join(clauses), "utf-8")
            started = time.process_time()
            book.review(columns, sources=[folder])
            seconds.append(time.process_time() - started)
            shutil.rmtree(folder)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print(f"{seconds[1]:.1f} s, then {seconds[2]:.1f} s: {seconds[2] / seconds[1]:.1f} times; {peak:.0f} MB")


def model(args):
    wanted, settings = labels(args.shared, "contracts"), {}
    with ExitStack() as stack:
        if args.relay:
            sys.path[:0] = [str(Path(__file__).parents[1] / "tests" / name) for name in ("", "replay")]
            from relay import ScriptedServer, relay

            args.relay.mkdir(exist_ok=True)
            server = stack.enter_context(ScriptedServer(relay(args.relay, [])))
            settings = server.settings | {"request_timeout": 3600, "worker_max_concurrency": 5}
        book = stack.enter_context(Sourcebook(args.work / "home", "contracts", **settings))
        book.add(files(args, "contracts", None), vectors=False)
        # Each request of a relay is read and answered one by one, so it takes the shorter contracts.
        chosen = [
            info.path for info in book.documents() if not args.relay or len(book.text(info.path)) < 24_000
        ]
        result = book.review(list(wanted), sources=chosen[: args.documents or 5])
    cells = scored("contracts", result, wanted)
    print(summary([each[2] for each in cells]), result["payload"]["metrics"], sep="\n")
    print("held back:", [cell["reason"] for cell, _, _ in cells if "reason" in cell])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("shared", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("measure", choices=["accuracy", "cost", "growth", "model"])
    parser.add_argument("--documents", type=int)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--fitted", action="store_true")
    parser.add_argument("--words", action="store_true", help="without the local models")
    parser.add_argument("--relay", type=Path)
    arguments = parser.parse_args()
    globals()[arguments.measure](arguments)
