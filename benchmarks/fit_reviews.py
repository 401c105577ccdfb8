"""Fits reviews/weights.json, and the weights with each column left out.

python benchmarks/fit_reviews.py SHARED WORK [--contracts N] [--ndas N]

WORK keeps the libraries, the models' results and the left-out weights. The first run takes about twenty
minutes of processor time for all documents, and a later one about a minute.
"""

import argparse
import json
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from review_scoring import SETS, cache_all_models, labels, marks, overlaps, summary

from sourcebook.library import Library
from sourcebook.reviews.candidates import Document, Exemplar
from sourcebook.reviews.columns import as_statement, parse_columns
from sourcebook.reviews.filling import LEAST_FOR_EXEMPLAR, PILOT, surest
from sourcebook.reviews.finder import CellFinding, LocalReader, queries_for
from sourcebook.reviews.stance import stance_features, stance_model
from sourcebook.reviews.weights import WEIGHTS
from sourcebook.settings import Settings

TARGET = Path(__file__).parents[1] / "reviews/weights.json"
STANCES = Path(__file__).parent / "questions/stances.txt"
PENALTY = 5.0  # L2, on standardised features
# More of any other feature never makes a clause less likely. That keeps one column's quirks out of a fit.
EITHER_SIGN = {"bias", "length"}
NEGATIVE = {"lacks value"}


class Case(NamedTuple):
    name: str
    label: dict
    document: str
    finding: CellFinding


class Example(NamedTuple):
    column: str
    features: dict
    is_positive: bool
    weight: float = 1.0


class Labelled:
    """One set's first documents, with the local models or by words alone."""

    def __init__(self, name, args, local_models):
        settings = Settings(home=args.work / "home", library=name, local_models=local_models)
        self.name, self.labels, self.library = name, labels(args.shared, name), Library(settings)
        self.library.add(args.shared / "data/work" / name / "files", vectors=False)
        self.columns = parse_columns(list(self.labels))
        queries = queries_for(self.columns, self.library, None)
        self.reader = LocalReader(self.columns, queries, self.library, settings)
        self.documents = [
            Document(self.library, each) for each in self.library.documents()[: vars(args)[name]]
        ]

    def cases(self, exemplars):
        return [
            Case(self.name, self.labels[column][document.info.file_name], document.info.document, finding)
            for document in self.documents
            for at, column in enumerate(self.labels)
            if (finding := self.reader.finding(document, at, exemplars.get(column, ()))).candidates
        ]


def logistic(examples, model):
    """Newton's method. A feature whose weight takes the wrong sign is dropped."""
    names = sorted({name for each in examples for name in each.features})
    rows = np.array([[each.features.get(name, 0.0) for name in names] for each in examples])
    wanted, weights = np.array([each[2:] for each in examples], float).T
    is_bias = np.array([name == "bias" for name in names])
    negative = NEGATIVE | ({"entailment", "support", "usual support"} if "stance" in model else set())
    signs = np.array([0 if name in EITHER_SIGN else -1 if name in negative else 1 for name in names])
    penalty = PENALTY * np.where(is_bias, 1e-3, rows.var(axis=0) + 1e-6)
    kept = np.ones(len(names), bool)
    while True:
        own, fitted = rows[:, kept], np.zeros(kept.sum())
        for _ in range(12):
            odds = 1 / (1 + np.exp(-own @ fitted))
            slope = own.T @ (weights * (odds - wanted)) + penalty[kept] * fitted
            fitted -= np.linalg.solve(
                (own.T * weights * odds * (1 - odds)) @ own + np.diag(penalty[kept]), slope
            )
        wrong = fitted * signs[kept] * rows.std(axis=0)[kept]
        if wrong.min() >= 0:
            return {
                name: round(w, 4)
                for name, w in zip(np.array(names)[kept].tolist(), fitted.tolist(), strict=True)
                if w
            }
        kept[np.flatnonzero(kept)[wrong.argmin()]] = False


def pairs(column, rows, relevant):
    """Each relevant row should beat each other one."""
    good, bad = ([row for row, is_so in zip(rows, relevant, strict=True) if is_so == side] for side in (1, 0))
    return [
        Example(column, {name: one[name] - other[name] for name in one}, True, 1 / len(good) / len(bad))
        for one in good
        for other in bad
    ]


def ranking_examples(cases):
    examples = defaultdict(list)
    for _, label, _, finding in cases:
        spans, column = label["spans"], label["column"]
        relevant = [overlaps(each.passage.text, spans) for each in finding.candidates]
        examples[finding.model("ranking")] += pairs(
            column, [c.features for c in finding.candidates], relevant
        )
        for each in finding.candidates:
            relevant = [overlaps(sentence.excerpt.text, spans) for sentence in each.sentences]
            examples[finding.model("sentence")] += pairs(
                column, [s.features for s in each.sentences], relevant
            )
    return examples


def confidence_examples(cases):
    examples = defaultdict(list)
    for _, label, _, unranked in cases:
        finding = replace(unranked)
        features = finding.confidence_features() | {"bias": 1.0}
        examples[finding.model("confidence")].append(Example(label["column"], features, bool(label["spans"])))
    return examples


def stance_examples(cases, models):
    """From the clauses that were found rightly. A contract's labelled clause counts as saying yes."""
    judged = []
    for _, label, _, unranked in cases:
        finding = replace(unranked)
        if overlaps(finding.clause.in_context, label["spans"]) and (features := finding.stance_features()):
            judged.append(Example(label["column"], features, label["value"] == "no"))
    for line in STANCES.read_text("utf-8").splitlines()[1:]:
        question, clause, said = line.split(" | ")
        features = stance_features(as_statement(parse_columns(question)[0]), [clause], models)
        judged.append(Example(question, features, said == "no", 3.0))
    examples = defaultdict(list)
    for each in judged:
        alone = {name: value for name, value in each.features.items() if "usual" not in name}
        for model, features in {stance_model(f): f for f in (alone, each.features)}.items():
            examples[model].append(each._replace(features=features | {"bias": 1.0}))
    return examples


def without_reader(case):
    """Other languages have no slower reranker, and no labels: their weights come from English without it."""
    candidates = [
        replace(each, features={name: v for name, v in each.features.items() if "reader" not in name})
        for each in case.finding.candidates
    ]
    return case._replace(finding=replace(case.finding, models="reranker", candidates=candidates))


def fit(examples, left_out):
    for model, own in examples.items():
        WEIGHTS[model] = logistic(own, model)
        for column, weights in left_out.items():
            weights[model] = logistic([each for each in own if each.column != column], model)


def held_out(cases, left_out, measure):
    """`measure` of each case's finding, under the weights that never saw its column."""
    whole, results = dict(WEIGHTS), []
    for case in cases:
        WEIGHTS.update(left_out[case.label["column"]])
        results.append(measure(replace(case.finding)))
    WEIGHTS.update(whole)
    return results


def exemplars_of(sets, cases, left_out):
    pilot = {document.info.document for each in sets for document in each.documents[:PILOT]}
    read = held_out(cases, left_out, lambda finding: (finding.clause.text, round(finding.confidence(), 3)))
    found = defaultdict(list)
    for case, (clause, confidence) in zip(cases, read, strict=True):
        if case.document in pilot and confidence >= LEAST_FOR_EXEMPLAR:
            found[case.label["column"]].append(Exemplar(case.document, clause, confidence))
    return {column: surest(each) for column, each in found.items()}


def report(title, cases, left_out):
    cells = held_out(cases, left_out, CellFinding.cell)
    for name in SETS:
        own = [marks(name, cell, c.label) for c, cell in zip(cases, cells, strict=True) if c.name == name]
        print(f"{name}, {title}: {summary(own)}", flush=True)


def main(args):
    args.work.mkdir(exist_ok=True)
    cache_all_models(args.work)
    left_out = {column: {} for name in SETS for column in labels(args.shared, name)}
    for local_models in (False, True):
        sets = [Labelled(name, args, local_models) for name in SETS]
        cases = [case for each in sets for case in each.cases({})]
        for examples_of in (ranking_examples, confidence_examples):
            fit(examples_of([*cases, *map(without_reader, cases if local_models else ())]), left_out)
        if local_models:
            exemplars = exemplars_of(sets, cases, left_out)
            cases = [case for each in sets for case in each.cases(exemplars)]
            helped = [case for case in cases if case.finding.exemplars]
            for examples_of in (ranking_examples, confidence_examples):
                fit(examples_of([*helped, *map(without_reader, helped)]), left_out)
        fit(stance_examples(cases, sets[0].library.models), left_out)
        report("local models" if local_models else "words alone", cases, left_out)
    fitted = {model: WEIGHTS[model] for model in sorted(next(iter(left_out.values())))}
    TARGET.write_text(json.dumps(fitted, indent=1) + "\n", "utf-8")
    (args.work / "left-out.json").write_text(json.dumps(left_out), "utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("work", type=Path)
    for name in SETS:
        parser.add_argument(f"--{name}", type=int, help="how many documents (default: all)")
    main(parser.parse_args())
