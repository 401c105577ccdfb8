"""The checker with no chat model, on each domain with weights fitted on the others, beside a baseline.

python benchmarks/checking.py SHARED CACHE [--ablate]
"""

import math
from collections import Counter
from statistics import mean

from checking_cases import NATURAL, UNSTATED
from fit_checker import examined, fit, parser

from sourcebook.checking.checker import verdict_of
from sourcebook.checking.probability import stance_of
from sourcebook.language.sentences import sentences
from sourcebook.language.terms import terms


def left_out(results, without=()):
    """For each domain, (case, verdict, stance) with weights that never saw it."""
    judged = {}
    for name, pairs in results.items():
        weights = fit({other: each for other, each in results.items() if other != name}, without)
        judged[name] = []
        for case, found in pairs:
            stance = stance_of(found.features, weights) if found.features else found.stance
            verdict = verdict_of(stance, found.features["coverage"]) if found.features else found.verdict
            judged[name].append((case, verdict, stance))
    return judged


def by_words(case):
    """The baseline: 72% of the claim's words are in the best three sentences."""
    left = wanted = set(terms(case.claim))
    found = [set(terms(sentence)) for item in case.evidence for sentence in sentences(item.text)]
    for _ in range(3):
        left = left - max(found, key=lambda each: len(left & each))
    return "supported" if len(left) <= 0.28 * len(wanted) else "unsupported"


def shares(verdicts):
    true, false = ([v for case, v in verdicts if (case.kind == "true") == side] for side in (True, False))
    stopped, ticked = mean(v != "supported" for v in false), mean(v == "supported" for v in true)
    accused, named = (mean(v == "unsupported" for v in side) for side in (true, false))
    figures = (stopped, ticked, 1 - accused, named, (stopped + ticked) / 2)
    return f"{len(true):5}{len(false):6}" + "".join(f"{100 * figure:13.1f}" for figure in figures)


def report(judged):
    natural = [each for name in NATURAL for each in judged[name]]
    titles = ("false stopped", "true ticked", "not accused", "false named", "balanced")
    print(f"{'':20} true false", *(f"{title:>12}" for title in titles))
    for name, rows in {**judged, "natural, all four": natural}.items():
        print(f"{name:20}{shares([(case, verdict) for case, verdict, _ in rows])}")
        print(f"{'  baseline':20}{shares([(case, by_words(case)) for case, _, _ in rows])}")
    for name, rows in {"natural": natural, "planted": judged["planted"]}.items():
        kinds, stopped = (
            Counter(c.kind for c, _, _ in rows),
            Counter(c.kind for c, v, _ in rows if v != "supported"),
        )
        print(f"{name}, not ticked:", ", ".join(f"{kind} {stopped[kind]}/{n}" for kind, n in kinds.items()))
    for low, high in ((0, 0.1), (0.1, 0.5), (0.5, 0.8), (0.8, 1.01)):
        band = [(c.kind == "true", s.supports) for c, _, s in natural if low <= s.supports < high]
        true, score = map(mean, zip(*band, strict=True))
        print(f"score from {low}: {len(band)} sentences, mean score {score:.2f}, true {true:.2f}")
    right = [
        stance.index(max(stance)) == (0 if case.kind == "true" else 2 if case.kind in UNSTATED else 1)
        for case, _, stance in judged["ndas"]
    ]
    commonest = max(Counter(case.kind for case, _, _ in judged["ndas"]).values()) / len(right)
    print(f"ndas, stance of three: {100 * mean(right):.1f} (always the commonest: {100 * commonest:.1f})")


def loss(judged):
    """Mean log loss over the domains, in which true and false sentences count alike."""
    return mean(
        mean(
            -math.log(max(0.01, s.supports if side else 1 - s.supports))
            for c, _, s in rows
            if (c.kind == "true") == side
        )
        for name, rows in judged.items()
        for side in (True, False)
        if name != "prose"  # it has four false sentences
    )


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument(
        "--ablate", action="store_true", help="show what each feature's removal adds to the loss"
    )
    arguments = arguments.parse_args()
    results = examined(arguments)
    report(judged := left_out(results))
    seen = [(case, found.verdict) for case, found in results["WiCE"]]
    print(f"{'WiCE, as shipped':20}{shares(seen)}")
    for feature in list(fit(results)["supports"])[1:] if arguments.ablate else ():
        print(f"{feature:24}{1000 * (loss(left_out(results, [feature])) - loss(judged)):+7.1f}")
