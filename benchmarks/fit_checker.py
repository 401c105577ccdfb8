"""Fit the checker's weights, and write them to checking/weights.json.

python benchmarks/fit_checker.py SHARED CACHE
"""

import argparse
import json
from pathlib import Path

import numpy as np
from checking_cases import NATURAL, UNSTATED, Cache, CachedModels, domains

from sourcebook.checking.checker import Checker

RIDGE = 4.0
WRONG_TICK = 1.5  # on natural sentences, a wrong tick costs this many missed ones
# How much a domain counts, whatever its size. Half goes to its true sentences and half to its false ones.
IMPORTANCE = dict.fromkeys(NATURAL, 150) | {
    "short": 100,
    "calculations": 60,
    "summaries": 200,
    "prose": 10,
    "ndas": 40,
    "WiCE": 600,
    "ExpertQA": 60,
    "planted": 150,
    "partial": 100,
}


def examined(arguments):
    """For each domain, its (case, examination) pairs."""
    cache = Cache(arguments.cache)
    checker = Checker(CachedModels(cache))
    return {
        name: [(case, checker.examine(case.claim, case.evidence)) for case in load()]
        for name, load in domains(arguments.shared / "data", cache).items()
    }


def fit(results, without=()):
    """Only the sentences that no exact check decides take part."""
    supports, contradicts = [], []
    for name, pairs in results.items():
        true = sum(case.kind == "true" for case, _ in pairs)
        for case, found in pairs:
            if not found.features:
                continue
            weight = IMPORTANCE[name] / 2 / (true if case.kind == "true" else len(pairs) - true)
            weight *= WRONG_TICK if name in NATURAL and case.kind != "true" else 1
            supports.append((found.features, case.kind == "true", weight))
            if case.kind not in ("true", "unsupported"):
                contradicts.append((found.features, case.kind not in UNSTATED, weight))
    names = [name for name in supports[0][0] if name not in without]
    return {"supports": regression(supports, names), "contradicts": regression(contradicts, names)}


def regression(examples, names):
    """Weighted logistic regression with a ridge penalty on standardised features, by Newton's method."""
    x = np.array([[features[name] for name in names] for features, _, _ in examples], float)
    y, weights = (np.array([example[at] for example in examples], float) for at in (1, 2))
    mean, spread = x.mean(axis=0), x.std(axis=0) + 1e-9
    x = np.column_stack([np.ones(len(x)), (x - mean) / spread])
    beta, penalty = np.zeros(x.shape[1]), np.diag([0] + [RIDGE] * len(names))
    for _ in range(25):
        p = 1 / (1 + np.exp(-x @ beta))
        gradient = x.T @ (weights * (p - y)) + penalty @ beta
        beta -= np.linalg.solve((x.T * weights * p * (1 - p)) @ x + penalty, gradient)
    slopes = beta[1:] / spread
    fitted = {"intercept": beta[0] - slopes @ mean, **dict(zip(names, slopes, strict=True))}
    return {name: round(float(value), 4) for name, value in fitted.items()}


def parser(description):
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("shared", type=Path)
    arguments.add_argument("cache", type=Path, help="a folder for search results and model scores")
    return arguments


if __name__ == "__main__":
    weights = json.dumps(fit(examined(parser(__doc__).parse_args())), indent=1)
    (Path(__file__).parents[1] / "checking" / "weights.json").write_text(f"{weights}\n", "utf-8")
    print(weights)
