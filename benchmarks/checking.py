"""The local checker: agreement with people's labels, errors caught, and true rewordings kept.

python benchmarks/checking.py SHARED [--only labelled|planted|written] [--no-local-models]
"""

import argparse
import json
import random
import re
import statistics
import time
from collections import defaultdict
from pathlib import Path

from checking_plants import PLANTS, is_chinese

from sourcebook import Sourcebook
from sourcebook.language.sentences import sentences
from sourcebook.language.terms import terms

A_KIND = 60  # planted errors of each kind, in each corpus


def rows(path):
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def labelled(data, name):
    found = rows(data / "verify" / f"{name}.jsonl")
    return [("true" if row["supported"] else "unsupported", row["claim"], row["evidence"]) for row in found]


def written(name):
    cases, source = [], ""
    for line in Path(__file__).with_name(f"checking-{name}.txt").read_text("utf-8").splitlines():
        if line.startswith(">"):
            source = line[2:].replace("\\n", "\n")
            if source.startswith("@"):
                source = (Path(__file__).parents[1] / "examples/documents" / source[1:]).read_text("utf-8")
        elif line and not line.startswith("#"):
            cases.append((*line.split(": ", 1), source))
    return cases


def references(data):
    """The sentences of answers that people wrote in their own words, each with its passage."""
    folder = data / "answer" / "clapnq"
    passages = {row["id"]: f"# {row['title']}\n{row['text']}" for row in rows(folder / "corpus.jsonl")}
    return [
        (sentence, passages[row["gold"][0]])
        for row in rows(folder / "questions.jsonl")
        for sentence in sentences(row["reference"])
        if len(sentence.split()) >= 5
    ]


def own_sentences(passages):
    return [
        (sentence, passage)
        for passage in passages
        for sentence in sentences(passage)
        if (20 if is_chinese(sentence) else 50) <= len(sentence) <= 300
        and not re.search(r"^\d+\. |\]\(", sentence)
    ]


def planted(pairs, seed):
    rng, cases = random.Random(seed), []
    for plant in PLANTS:
        made = [(plant.__name__, plant(s, p, rng), p) for s, p in rng.sample(pairs, min(len(pairs), 5000))]
        cases += [case for case in made if case[1]][:A_KIND]
    return cases


def sets(data, seed=1):
    policies = sorted((data / "corpora" / "site-policy").rglob("*.md"))
    paragraphs = [part for path in policies for part in path.read_text("utf-8").split("\n\n")]
    wiki, chinese = (
        [row["text"] for row in rows(data / "search" / name / "corpus.jsonl")]
        for name in ("musique", "cmrc2018")
    )
    answers = references(data)
    return {
        "labelled": {"WiCE": labelled(data, "wice"), "ExpertQA": labelled(data, "expertqa")},
        "planted": {
            "CLAPNQ answers": [("true", *pair) for pair in answers] + planted(answers, seed),
            "MuSiQue passages": planted(own_sentences(wiki), seed),
            "site policies": planted(own_sentences(paragraphs), seed),
            "CMRC passages (Chinese)": planted(own_sentences(chinese), seed),
        },
        "written": {f"written, {name}": written(name) for name in ("tuning", "held-out")},
    }


def by_words(claim, evidence):
    """The baseline: 72% of the claim's words are in the best three sentences."""
    left = wanted = set(terms(claim))
    found = [set(terms(sentence)) for sentence in sentences(evidence)]
    for _ in range(3):
        left = left - max(found, key=lambda each: len(left & each))
    return len(left) <= 0.28 * len(wanted)


def measure(cases, supports):
    right, started = defaultdict(list), time.perf_counter()
    for kind, claim, evidence in cases:
        right[kind].append(supports(claim, evidence) == (kind == "true"))
    milliseconds = 1000 * (time.perf_counter() - started) / len(cases)
    kept, caught = right.pop("true", []), [outcome for each in right.values() for outcome in each]
    parts = [f"caught {100 * statistics.mean(caught):.1f}% of {len(caught)}"]
    if kept:
        parts.append(f"kept {100 * statistics.mean(kept):.1f}% of {len(kept)}")
        parts.append(f"balanced {50 * (statistics.mean(kept) + statistics.mean(caught)):.1f}")
    kinds = ", ".join(f"{kind} {sum(each)}/{len(each)}" for kind, each in right.items())
    return f"{', '.join(parts)}, {milliseconds:.1f} ms a claim" + f" ({kinds})" * (len(right) > 1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--only", choices=["labelled", "planted", "written"])
    parser.add_argument("--seed", type=int, default=2, help="for planting; the checker was tuned with 1")
    parser.add_argument("--no-local-models", action="store_true")
    args = parser.parse_args()
    book = Sourcebook(local_models=not args.no_local_models)
    for group, named in sets(args.shared / "data", args.seed).items():
        for name, cases in named.items() if args.only in (None, group) else ():
            print(name)
            print(
                "  checker: ", measure(cases, lambda claim, evidence: book.check(claim, evidence).supported)
            )
            print("  baseline:", measure(cases, by_words), flush=True)


if __name__ == "__main__":
    main()
