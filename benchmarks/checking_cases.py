"""The labelled sentences that the checker is fitted and measured on, and a cache of model scores."""

import hashlib
import json
import random
import re
import sqlite3
from pathlib import Path
from typing import NamedTuple

from planted_errors import is_chinese, planted, without_a_detail

from sourcebook import Evidence, Sourcebook
from sourcebook.checking.verify import evidence_for
from sourcebook.language.sentences import sentences
from sourcebook.language.terms import terms
from sourcebook.models.local import LocalModels
from sourcebook.settings import Settings

HERE = Path(__file__).parent
NATURAL = ("contracts", "filings", "policies", "peps")
# Errors in which the source says nothing, and does not say otherwise. "unsupported" is either.
UNSTATED = ("silent", "addition")
# "planted" is the number of each kind of error in each corpus.
SAMPLE = {"ExpertQA": 200, "ndas": 200, "rewordings": 60, "partial": 70, "planted": 8}


class Case(NamedTuple):
    kind: str  # "true", or a kind of error
    claim: str
    evidence: list[Evidence]


class Cache:
    def __init__(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self._database = sqlite3.connect(folder / "cache.db", isolation_level=None)
        self._database.execute("PRAGMA synchronous = off")
        self._database.execute("CREATE TABLE IF NOT EXISTS cache (key TEXT PRIMARY KEY, value TEXT)")

    def get(self, parts, compute):
        key = hashlib.sha256(json.dumps(parts).encode()).hexdigest()
        if row := self._database.execute("SELECT value FROM cache WHERE key = ?", (key,)).fetchone():
            return json.loads(row[0])
        value = compute()
        self._database.execute("REPLACE INTO cache VALUES (?, ?)", (key, json.dumps(value)))
        return value


class CachedModels(LocalModels):
    def __init__(self, cache):
        super().__init__(Settings())
        self._cache = cache

    def _probabilities(self, role, pair, labels):
        compute = super()._probabilities
        return self._cache.get([getattr(self._settings, role), *pair], lambda: compute(role, pair, labels))


def domains(data, cache):
    """Each domain's name, and a function that loads its cases."""
    return {
        **{name: lambda name=name: natural(data, name, cache) for name in NATURAL},
        **{name: lambda name=name: short(name) for name in ("short", "calculations")},
        "summaries": lambda: summaries(data),
        "prose": lambda: labelled(data, "prose"),
        "ndas": lambda: sample(ndas(data), "ndas"),
        "WiCE": lambda: labelled(data, "wice"),
        "ExpertQA": lambda: sample(labelled(data, "expertqa"), "ExpertQA"),
        "planted": lambda: planted_and_reworded(data),
        "partial": lambda: partly_supported(data),
    }


def sample(cases, name):
    shuffled = random.Random(1).sample(cases, len(cases))
    return shuffled[: SAMPLE[name]]


def rows(path):
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def given(kind, claim, *texts):
    return Case(kind, claim, [Evidence(document="", text=text, start=at) for at, text in enumerate(texts)])


def written(name):
    """(source, kind, sentence) for each line of one of our own sets."""
    source = ""
    for line in (HERE / "sentences" / f"{name}.txt").read_text("utf-8").splitlines():
        if line.startswith((">", "@")):
            source = line[2:]
        elif line and not line.startswith("#"):
            yield source, *line.split(": ", 1)


def natural(data, name, cache):
    """The evidence is what a word search finds in the sentence's document, so no ranker moves the figures."""
    book, added = Sourcebook(cache.folder / "home"), set()

    def search(pattern, claim):
        path = str(next(data.glob(pattern)))
        if path not in added:
            book.add(path, vectors=False)
            added.add(path)
        return [
            passage.model_dump()
            for passage in evidence_for(claim, lambda q: book._library.search(q, 6, "words", [path]))
        ]

    found = [
        (kind, claim, cache.get(["passages", pattern, claim], lambda p=pattern, c=claim: search(p, c)))
        for pattern, kind, claim in written(name)
    ]
    book.close()
    return [Case(kind, claim, [Evidence(**item) for item in evidence]) for kind, claim, evidence in found]


def short(name):
    def text(source):
        example = HERE.parent / "examples" / "documents" / source[1:]
        return example.read_text("utf-8") if source.startswith("@") else source.replace("\\n", "\n")

    return [given(kind, claim, text(source)) for source, kind, claim in written(name)]


def encyclopaedia(data):
    return {
        r["id"]: f"# {r['title']}\n{r['text']}" for r in rows(data / "answer" / "clapnq" / "corpus.jsonl")
    }


def summaries(data):
    passages = encyclopaedia(data)
    return [given(kind, claim, passages[source]) for source, kind, claim in written("summaries")]


def labelled(data, name):
    found = rows(data / "verify" / f"{name}.jsonl")
    return [given("true" if r["supported"] else "unsupported", r["claim"], r["evidence"]) for r in found]


def ndas(data):
    """The evidence is the labelled spans, and the three paragraphs with most of the statement's words."""
    folder, cases = data / "work" / "ndas", []
    for row in rows(folder / "cells.jsonl"):
        wanted, lines = (
            set(terms(row["column"])),
            (folder / "files" / row["file"]).read_text("utf-8").split("\n"),
        )
        closest = sorted(lines, key=lambda line: -len(wanted & set(terms(line))))[:3]
        kind = {"yes": "true", "no": "opposite", "not_found": "silent"}[row["value"]]
        cases.append(given(kind, row["column"], *filter(None, ["\n".join(row["spans"]), *closest])))
    return cases


def planted_and_reworded(data):
    policies = sorted((data / "corpora" / "site-policy").rglob("*.md"))
    paragraphs = [part for path in policies for part in path.read_text("utf-8").split("\n\n")]
    wiki, chinese = (
        [row["text"] for row in rows(data / "search" / name / "corpus.jsonl")]
        for name in ("musique", "cmrc2018")
    )
    answers = references(data)
    cases = [("true", *pair) for pair in sample(answers, "rewordings")]
    for pairs in (answers, *map(own_sentences, (wiki, paragraphs, chinese))):
        cases += planted(pairs, 2, SAMPLE["planted"])
    return [given(*case) for case in cases]


def partly_supported(data):
    """People's answers against their passage, and against it without a name or a year that they give."""
    rng, planted_too = random.Random(3), sample(references(data), "rewordings")
    found = [(*pair, without_a_detail(*pair, rng)) for pair in references(data) if pair not in planted_too]
    return [
        given(kind, claim, text)
        for claim, whole, less in sample([each for each in found if each[2]], "partial")
        for kind, text in (("true", whole), ("addition", less))
    ]


def references(data):
    """The sentences of answers that people wrote in their own words, each with its passage."""
    folder, passages = data / "answer" / "clapnq", encyclopaedia(data)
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
