"""Quote mode's answers, through the facade, beside the top passages of plain BM25.

python benchmarks/answers.py SHARED WORK [--only SET...] [--no-local-models] [--show]

Run fit_retrieval.py on WORK first: each set is asked with the weights that were fitted without its domain.
"""

import argparse
import json
import re
import sqlite3
import statistics
import time
from pathlib import Path

from domains import TYPED, UNSEEN, plain, rows, sources, typed
from model_cache import cache_models

from sourcebook import Sourcebook
from sourcebook.retrieval.weights import WEIGHTS

SHIPPED = dict(WEIGHTS)


def percent(outcomes):
    return f"{100 * statistics.mean(outcomes):.0f}% of {len(outcomes)}" if outcomes else "none"


def facts_in(texts, facts, characters=6000):
    beginning = plain(" ".join(texts)[:characters])
    return [any(plain(wording) in beginning for wording in fact) for fact in facts]


def plain_bm25(passages):
    """The baseline: the same passages in FTS5, with Chinese in pairs of characters."""

    def paired(text):
        return re.sub(
            "[\u4e00-\u9fff]+", lambda run: " ".join(["", *re.findall("(?=(..))", run[0]), ""]), text
        )

    index = sqlite3.connect(":memory:")
    index.execute("CREATE VIRTUAL TABLE t USING fts5(text, tokenize='porter unicode61')")
    index.executemany(
        "INSERT INTO t VALUES (?)",
        [(paired(f"{p.title} {' '.join(p.headings)} {p.text}"),) for p in passages],
    )

    def search(question):
        words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", paired(question)))
        return [
            passages[row - 1]
            for (row,) in index.execute("SELECT rowid FROM t(?) ORDER BY rank LIMIT 20", [words])
        ]

    return search


class Asker:
    """Asks one library, and holds every quote against the indexed text."""

    def __init__(self, library, left_out, options):
        held_out = options.work / f"without-{left_out}.json"
        WEIGHTS.update(json.loads(held_out.read_bytes()) if left_out else SHIPPED)
        models = not options.no_local_models
        self.book = Sourcebook(options.work / "home", library, cache=False, local_models=models)
        files = sources(library, options.shared / "data", options.work)
        self.book.add(files, vectors=models and library != "filings")
        stored = self.book._library
        self.baseline = plain_bm25([p for info in stored.documents() for p in stored.passages(info.document)])
        self.show = options.show

    def ask(self, question):
        """The outcome, and the claims."""
        result = self.book.ask_with_trace(question)
        report = result["payload"]["report"]
        for cited in (cited for claim in report["claims"] for cited in claim["citations"]):
            assert self.book.text(cited["document"])[cited["start"] : cited["end"]] == cited["quote"]
        unsure = any(section["doubtful"] for section in report["outline"]["sections"])
        self.last = question, result
        return "not found" if not report["claims"] else "unsure" if unsure else "answer", report["claims"]

    def holds(self, claims, facts, characters):
        found = facts_in([claim["text"] for claim in claims], facts, characters)
        if self.show and not all(found):
            question, result = self.last
            sure = [
                round(record["reflection"]["confidence"], 2)
                for record in result["payload"]["execution_records"]
            ]
            missed = [fact[0] for fact, there in zip(facts, found, strict=True) if not there]
            print(f"    MISS {question} {sure} {missed}: {' '.join(c['text'] for c in claims)[:200]}")
        return found

    def baseline_holds(self, question, facts, characters):
        return facts_in([passage.text for passage in self.baseline(question)], facts, characters)


def typed_questions(domain, options):
    asker, ours, theirs, absent, lengths = Asker(domain, domain in TYPED and domain, options), [], [], [], []
    for case in typed(domain):
        outcome, claims = asker.ask(case.part.asked)
        if not case.facts:
            absent.append(outcome)
            continue
        ours.append((outcome, asker.holds(claims, [case.facts], 1500)[0]))
        theirs += asker.baseline_holds(case.part.asked, [case.facts], 1500)
        lengths.append(sum(len(claim["text"]) for claim in claims))
    print(f"  facts in 1,500 characters: {percent([right for _, right in ours])}; BM25: {percent(theirs)}")
    for outcome in ("answer", "unsure", "not found"):
        right = [right for own, right in ours if own == outcome]
        print(f"  {outcome}: {sum(right)} right of {len(right)}, and {absent.count(outcome)} unanswerable")
    print(f"  median length: {statistics.median(lengths):.0f} characters")


def analysts(options):
    asker, hits, cited, own, theirs = Asker("filings", "filings", options), [], [], [], []
    for row in rows(options.shared / "data/work/filings/questions.jsonl"):
        wanted = {(row["file"], page) for page in row["pages"]}
        hits.append(any((p.name, p.page) in wanted for p in asker.book.search(row["question"], k=10)))
        theirs.append(any((p.name, p.page) in wanted for p in asker.baseline(row["question"])[:10]))
        outcome, claims = asker.ask(row["question"])
        pages = list(dict.fromkeys((c["name"], c["page"]) for claim in claims for c in claim["citations"]))
        cited.append(bool(wanted.intersection(pages[:5])))
        own.append(all(name.split("_")[0] == row["file"].split("_")[0] for name, _ in pages))
        if options.show and not cited[-1]:
            print(f"    MISS {row['question'][:150]} hit={hits[-1]} {outcome} {row['pages']} {pages}")
    print(f"  evidence page in 10 hits: {percent(hits)}; BM25: {percent(theirs)}")
    print(f"  among the first five cited: {percent(cited)}; no other company cited: {percent(own)}")


def languages(options):
    folder = options.shared / "data/work/languages"
    for asked, written in [
        ("en", "en"),
        ("de", "de"),
        ("zh", "zh"),
        ("en", "zh"),
        ("zh", "en"),
        ("de", "zh"),
    ]:
        asker, ours, theirs = Asker(written, None, options), [], []
        both = zip(*(rows(folder / each / "questions.jsonl") for each in (asked, written)), strict=True)
        for question, answer in list(both)[1::2][: options.limit]:
            ours += asker.holds(asker.ask(question["question"])[1], [answer["answers"]], 600)
            theirs += asker.baseline_holds(question["question"], [answer["answers"]], 600)
        print(
            f"  {asked} on {written}, answer in 600 characters: {percent(ours)}; BM25: {percent(theirs)}",
            flush=True,
        )


def reports(options):
    asker, ours, theirs = Asker("policies", "policies", options), [], []
    for row in rows(options.shared / "data/report/site-policy.jsonl"):
        ours += asker.holds(asker.ask(row["question"])[1], row["facts"], 6000)
        theirs += asker.baseline_holds(row["question"], row["facts"], 6000)
    print(f"  facts in 6,000 characters: {percent(ours)}; BM25: {percent(theirs)}")
    absent = rows(options.shared / "data/report/unanswerable.jsonl")
    print(f"  with no answer: {[asker.ask(row['question'])[0] for row in absent]}")


def stories(options):
    for domain in ("policies", "peps"):
        asker, ours, theirs = Asker(domain, domain, options), [], []
        for row in rows(Path(__file__).parent / f"questions/{domain}-held-out.jsonl")[: options.limit]:
            facts = [fact for part in row["parts"] for fact in part["facts"]]
            ours += asker.holds(asker.ask(row["question"])[1], facts, 6000)
            theirs += asker.baseline_holds(row["question"], facts, 6000)
        print(f"  {domain}, facts in 6,000 characters: {percent(ours)}; BM25: {percent(theirs)}")


def sentence_f1(quotes, gold):
    """A quote and a gold sentence match if one holds the other, since they may be split differently."""
    quotes, gold = set(map(plain, quotes)), set(map(plain, gold))
    if not quotes:
        return 0.0
    precision = statistics.mean(any(q in g or g in q for g in gold) for q in quotes)
    recall = statistics.mean(any(q in g or g in q for q in quotes) for g in gold)
    return statistics.harmonic_mean([precision, recall])


def clapnq(options):
    asker, folder = Asker("clapnq", None, options), options.shared / "data/answer/clapnq"
    answers = [
        (asker.ask(row["question"])[1], row["sentences"]) for row in rows(folder / "questions.jsonl")[1::2]
    ]
    absent = [asker.ask(row["question"])[0] for row in rows(folder / "unanswerable.jsonl")[1::2]]
    f1 = statistics.mean(sentence_f1([claim["text"] for claim in claims], gold) for claims, gold in answers)
    print(f"  answered: {percent([bool(claims) for claims, _ in answers])}; sentence F1: {f1:.2f}")
    print(
        f"  declined: {percent([each == 'not found' for each in absent])}; unsure: {absent.count('unsure')}"
    )


def speed(options):
    """It must run alone, since the other sets cache the models' results."""
    asker, questions = (
        Asker("policies", None, options),
        rows(options.shared / "data/report/site-policy.jsonl")[::2],
    )
    asker.ask("Who may appeal, and how?")
    seconds = []
    for work in (asker.book.ask, asker.book.search):
        started = time.process_time()
        for row in questions:
            work(row["question"])
        seconds.append((time.process_time() - started) / len(questions))
    print(f"  a brief takes {seconds[0]:.1f} s, {seconds[0] / seconds[1]:.1f} times as long as one search")


SETS = {
    domain: lambda options, domain=domain: typed_questions(domain, options) for domain in (*TYPED, *UNSEEN)
}
SETS |= {each.__name__: each for each in (analysts, languages, reports, stories, clapnq)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path, help="the folder that holds data/")
    parser.add_argument("work", type=Path)
    parser.add_argument("--only", choices=[*SETS, "speed"], nargs="+", default=list(SETS))
    parser.add_argument("--limit", type=int, help="the first N of the languages' and stories' questions")
    parser.add_argument("--no-local-models", action="store_true")
    parser.add_argument("--show", action="store_true", help="print each miss")
    options = parser.parse_args()
    if options.only == ["speed"]:
        return speed(options)
    cache_models(options.work / "models.db")
    for name in options.only:
        print(name, flush=True)
        SETS[name](options)
    return None


if __name__ == "__main__":
    main()
