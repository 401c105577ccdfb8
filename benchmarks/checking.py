"""The local checker: agreement with people's labels, errors caught, and true rewordings kept.

python benchmarks/checking.py SHARED [--only labelled|planted|written] [--no-local-models]
"""

import argparse
import calendar
import json
import random
import re
import statistics
import time
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

from sourcebook import Sourcebook
from sourcebook.language.sentences import sentences
from sourcebook.language.terms import terms

A_KIND = 60  # planted errors of each kind, in each corpus
MONTHS = list(calendar.month_name)[1:]
UNITS = [
    ["hours", "days", "weeks", "months", "years"],
    ["miles", "km", "feet", "metres"],
    ["million", "billion"],
    ["公里", "米", "厘米"],
    ["小时", "分钟", "天"],
]
CLAUSES = {
    "en": [
        ", which caused a public outcry",
        " because of a shortage of funds",
        " and was later sold to a rival",
        ", according to an independent audit",
        " after a lengthy legal dispute",
        ", unless the weather is bad",
        " with the help of foreign investors",
        " and pays a small fee",
    ],
    "zh": ["，并因此获得了政府奖励", "，但随后遭到强烈反对", "，原因是资金短缺", "，这引起了媒体的广泛关注"],
}
NAME = re.compile(rf"(?<=[a-z,] )(?!(?:{'|'.join(MONTHS)})\b)[A-Z][a-z]{{2,}}(?: [A-Z][a-z]+)*")
YEAR = re.compile(r"(?<![\d,.])(?:1[5-9]|20)\d\d(?![\d,])")


# Planting errors. It shares no code with the checker.


def is_chinese(text):
    return bool(re.search("[\u4e00-\u9fff]{4}", text))


def put(sentence, match, text):
    return sentence[: match.start()] + text + sentence[match.end() :]


def number(sentence, passage, rng):
    """Half the time, another number of the same passage."""
    pattern = re.compile(r"(?<![\dA-Za-z,.])\d{1,3}(?![\dA-Za-z]|[,.]\d)")
    if match := pattern.search(sentence):
        others = sorted(set(pattern.findall(passage)) - set(pattern.findall(sentence)))
        borrow = others and rng.random() < 0.5
        return put(sentence, match, rng.choice(others) if borrow else str(int(match[0]) + rng.randint(1, 9)))
    return None


def unit(sentence, passage, rng):
    for group in UNITS:
        if match := re.search(rf"(?:(?<=\d )|(?<=\d))(?:{'|'.join(group)})(?![a-z])", sentence):
            return put(sentence, match, rng.choice([name for name in group if name != match[0]]))
    return None


def date(sentence, passage, rng):
    if (match := re.search("|".join(MONTHS), sentence)) and rng.random() < 0.5:
        return put(sentence, match, rng.choice([month for month in MONTHS if month not in sentence]))
    if match := YEAR.search(sentence):
        others = sorted(set(YEAR.findall(passage)) - set(YEAR.findall(sentence)))
        borrow = others and rng.random() < 0.5
        return put(sentence, match, rng.choice(others) if borrow else str(int(match[0]) + rng.randint(1, 9)))
    return None


def name(sentence, passage, rng):
    if match := NAME.search(sentence):
        others = sorted({n for n in NAME.findall(passage) if not any(w in sentence for w in n.split())})
        strangers = ["Helena Marsh", "Portugal", "Nakamura", "Redwood Group"]
        return put(sentence, match, rng.choice(others if others and rng.random() < 0.5 else strangers))
    return None


def negation(sentence, passage, rng):
    if match := re.search(r"(?<= )(?:not|never) (?!only|limited)|不(?=[能会是再可得])", sentence):
        return put(sentence, match, "")
    if match := re.search(
        r" (?:is|are|was|were|can|will|must|may|should) |(?<!不)(?=位于|属于|可以)", sentence
    ):
        return put(sentence, match, f"{match[0]}not " if match[0] else "不")
    return None


def roles(sentence, passage, rng):
    """Two names change places around a verb or a preposition."""
    names = list(NAME.finditer(sentence))
    for first, second in pairwise(names):
        between = sentence[first.end() : second.start()]
        directed = re.search(r"\w{3}ed\b|\b(?:by|to|from)\b", between)
        mutual = re.search(r"[,;(]|\b(?:and|or|married|called|named)\b", between)
        if directed and not mutual and first[0] not in second[0] and second[0] not in first[0]:
            return sentence[: first.start()] + second[0] + between + first[0] + sentence[second.end() :]
    return None


def addition(sentence, passage, rng):
    if is_chinese(sentence):
        return f"{sentence.rstrip('。')}{rng.choice(CLAUSES['zh'])}。"
    return f"{sentence.rstrip('. ')}{rng.choice(CLAUSES['en'])}."


PLANTS = [number, unit, date, name, negation, roles, addition]


# The sets, and their measurement.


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
