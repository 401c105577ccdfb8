"""Fits retrieval/weights.json, and the weights with each domain left out.

python benchmarks/fit_retrieval.py SHARED WORK [--collect DOMAIN...] [--isolation]

WORK keeps the libraries, the models' results, the examples and the left-out weights. The first run takes
about half an hour of processor time. Each stage sees the passages that the weights before it let through, so
after a large change collect and fit twice.
"""

import argparse
import json
import pickle
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
from domains import DOMAINS, plain, sources, training_cases
from model_cache import cache_models

from sourcebook.library import Library
from sourcebook.retrieval import Retriever, weights
from sourcebook.retrieval.features import Scorer
from sourcebook.retrieval.ranking import SHOWN, confidence_features
from sourcebook.retrieval.selection import quotable, sentence_stages
from sourcebook.settings import Settings

TARGET = Path(__file__).parents[1] / "retrieval/weights.json"
# More of any other feature never makes a passage less likely. That keeps one set's quirks out of a fit.
EITHER_SIGN = {"bias", "length", "figures", "first", "same language"}
NEGATIVE = {"unknown words", "lead with unknown words", "isolated", "further", "nothing open", "long source"}
PENALTY = 4.0  # L2, on standardised features
# Against a question that has an answer: one that has none, and one whose documents are hidden.
UNANSWERABLE_WEIGHT, HIDDEN_WEIGHT = 1.5, 0.25


class Example(NamedTuple):
    model: str
    features: dict
    prior: np.ndarray
    relevant: np.ndarray
    each: bool = False  # every relevant row is needed, and not just one


def open_library(name, data, work, **settings):
    library = Library(Settings(home=work / "home", library=name, **settings))
    # Filings are embedded as questions name them, as they are for a user.
    library.add(*sources(name, data, work), vectors=name != "filings" and library.models.enabled)
    return library


def collect(domain, data, work):
    """The rankings to learn from, the rankings to calibrate on, and the links."""
    libraries, examples, endings, links = {}, [], [], []
    for number, case in enumerate(training_cases(domain, data)):
        for models in (True, False):
            if (case.library, models) not in libraries:
                libraries[case.library, models] = open_library(case.library, data, work, local_models=models)
            library = libraries[case.library, models]
            retriever = Retriever(library)
            follows = models and (domain == "multi-hop" or (domain != "languages" and number % 5 == 0))
            found = retriever.retrieve(
                retriever.parse(case.part, case.whole), 3, "auto" if follows else "hybrid"
            )
            for cascade, same_language in found.cascades:
                for stage in cascade:
                    relevant = np.array([case.is_evidence(passage) for passage in stage.passages])
                    examples.append(
                        Example(stage.model, stage.features, stage.prior, relevant, len(case.documents) > 1)
                    )
                    if stage is cascade[-1] or stage.model.endswith("vectors"):
                        endings.append((case, found.query, stage, relevant, same_language))
                scorer = Scorer(library, found.query, english=not cascade[-1].model.startswith("multi"))
                examples += sentence_examples(case, found.query, cascade[-1], scorer) if models else []
            for link in found.linker.considered if found.linker else ():
                with library.view(found.query.scope) as view:
                    source, target = (
                        case.is_evidence(view.passage(each.place)) for each in (link.source, link)
                    )
                if source:
                    links.append((link.features, target))
    return examples, endings, links


def sentence_examples(case, query, stage, scorer):
    for passage in [stage.passages[at] for at in stage.order if case.is_evidence(stage.passages[at])][:1]:
        if excerpts := quotable(query, passage):
            relevant = np.array(
                [
                    case.is_answered_by(each.text) or any(plain(each.text) in plain(f) for f in case.facts)
                    for each in excerpts
                ]
            )
            for model, features, _ in sentence_stages(query, excerpts, scorer):
                yield Example(model, features, np.zeros(len(excerpts)), relevant)


def minimise(names, matrix, gradient):
    """Projected gradient descent on standardised features. `gradient` is the loss's, by the logits."""
    scale = np.array(
        [1.0 if name == "bias" else spread or 1.0 for name, spread in zip(names, matrix.std(0), strict=True)]
    )
    centre = matrix.mean(0) * [name != "bias" and "bias" in names for name in names]
    standard = (matrix - centre) / scale
    low = [-np.inf if name in EITHER_SIGN | NEGATIVE else 0 for name in names]
    high = [0 if name in NEGATIVE else np.inf for name in names]
    penalty = PENALTY * np.array([name != "bias" for name in names])
    found, mean, square = np.zeros((3, len(names)))
    for step in range(1, 601):
        slope = standard.T @ gradient(standard @ found) + penalty * found
        mean, square = 0.9 * mean + 0.1 * slope, 0.99 * square + 0.01 * slope**2
        found = np.clip(found - 0.05 * (1 - step / 620) * mean / (np.sqrt(square) + 1e-9), low, high)
    fitted = dict(zip(names, found / scale, strict=True))
    if "bias" in fitted:
        fitted["bias"] -= float(centre @ (found / scale))
    return {name: round(float(value), 3) for name, value in fitted.items() if round(value, 3)}


def fit_ranking(examples):
    """A conditional logit: the softmax over a question's rows should fall on a relevant one."""
    groups = []
    for example in (each for each in examples if 0 < each.relevant.sum() < len(each.relevant)):
        rows = np.arange(len(example.relevant))
        kept = (
            [~example.relevant | (rows == at) for at in rows[example.relevant]]
            if example.each
            else [rows >= 0]
        )
        groups += [(example, keep, 1 / len(kept)) for keep in kept]
    names = list(groups[0][0].features)
    matrix = np.concatenate(
        [np.stack([e.features[name] for name in names], 1)[keep] for e, keep, _ in groups]
    )
    prior, relevant = (
        np.concatenate([getattr(e, part)[keep] for e, keep, _ in groups]) for part in ("prior", "relevant")
    )
    group = np.repeat(np.arange(len(groups)), [keep.sum() for _, keep, _ in groups])
    weight = np.array([share for *_, share in groups])[group]

    def gradient(logits):
        odds = np.exp(logits + prior)
        right = odds * relevant
        return weight * (odds / np.bincount(group, odds)[group] - right / np.bincount(group, right)[group])

    return minimise(names, matrix, gradient)


def fit_logistic(rows, offset=0.0, bias=True):
    """Each row is its features, its label and its weight."""
    names = ["bias"] * bias + list(rows[0][0])
    matrix = np.array([[features.get(name, 1.0) for name in names] for features, _, _ in rows], float)
    labels, weight = (np.array([row[at] for row in rows], float) for at in (1, 2))
    return minimise(names, matrix, lambda found: weight * ((1 + np.tanh((found + offset) / 2)) / 2 - labels))


def confidence_rows(endings):
    """By model. A question whose evidence is hidden is a further example of one without an answer."""
    rows = defaultdict(list)
    for case, query, stage, relevant, same_language in endings:
        model = f"{stage.model} confidence"
        weight = 1.0 if case.facts or case.documents else UNANSWERABLE_WEIGHT
        shown = relevant[stage.order[:SHOWN]].any()
        rows[model].append((confidence_features(query, stage, same_language), shown, weight))
        hidden = {stage.passages[at].document for at in np.flatnonzero(relevant)}
        rest = [at for at, passage in enumerate(stage.passages) if passage.document not in hidden]
        if hidden and rest and len(case.documents) <= 1:
            rest = stage.subset(stage.model, rest)
            rows[model].append((confidence_features(query, rest, same_language), False, HIDDEN_WEIGHT))
    return rows


def with_isolation(fitted, endings):
    """Few libraries have isolated passages, so their terms are fitted last, on those questions alone."""
    model = "reader confidence"
    rest = {name: value for name, value in fitted[model].items() if "isolated" not in name}
    rows = [row for row in confidence_rows(endings)[model] if row[0]["isolated"]]
    offset = np.array([sum(value * f.get(name, 1.0) for name, value in rest.items()) for f, _, _ in rows])
    own = [({name: value for name, value in f.items() if "isolated" in name}, *more) for f, *more in rows]
    return fitted | {model: rest | fit_logistic(own, offset, bias=False)}


def fit(collected):
    examples, endings, links = ([each for domain in collected for each in domain[at]] for at in range(3))
    by_model = defaultdict(list)
    for example in examples:
        by_model[example.model].append(example)
    fitted = {model: fit_ranking(own) for model, own in by_model.items()}
    weights.WEIGHTS.update(fitted)
    fitted |= {model: fit_logistic(rows) for model, rows in confidence_rows(endings).items()}
    unread = [
        ({name: value for name, value in f.items() if name != "reranker"}, label, 1) for f, label in links
    ]
    fitted["link"] = fit_logistic(unread)
    fitted["link reranker"] = fit_logistic([(f, label, 1) for f, label in links if "reranker" in f])
    return dict(sorted(fitted.items()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path, help="the folder that holds data/")
    parser.add_argument("work", type=Path)
    parser.add_argument("--collect", nargs="+", choices=DOMAINS, help="only collect these domains again")
    parser.add_argument("--isolation", action="store_true", help="only fit the terms for isolated passages")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    cache_models(options.work / "models.db")
    needed = ["clapnq"] if options.isolation else DOMAINS
    files = {domain: options.work / f"{domain}.pickle" for domain in DOMAINS}
    for domain in options.collect or [domain for domain in needed if not files[domain].exists()]:
        files[domain].write_bytes(pickle.dumps(collect(domain, options.shared / "data", options.work)))
        print(f"collected {domain}", flush=True)
    if options.collect:
        return
    collected = {domain: pickle.loads(files[domain].read_bytes()) for domain in needed}
    fitted = weights.WEIGHTS if options.isolation else fit(collected.values())
    TARGET.write_text(json.dumps(with_isolation(fitted, collected["clapnq"][1]), indent=1) + "\n")
    for domain in () if options.isolation else DOMAINS[:6]:
        without = fit([own for name, own in collected.items() if name != domain])
        (options.work / f"without-{domain}.json").write_text(json.dumps(without, indent=1))


if __name__ == "__main__":
    main()
