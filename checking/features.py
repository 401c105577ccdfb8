"""What the fitted model knows about a claim: entailment scores, and how its words line up with the source's.

`benchmarks/checking.py --ablate` shows what each adds on domains left out of the fit.
"""

import math
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import pairwise

from ..models.local import LocalModels
from . import lexicon
from .alignment import Alignment
from .amounts import ClaimedAmount, trace_amounts
from .facts import facts_of
from .premises import premise_of
from .words import Word, words_of

Features = dict[str, float]

_SUREST = 7.0  # log-odds beyond this say no more


def features_of(alignment: Alignment, amounts: Sequence[ClaimedAmount], models: LocalModels) -> Features:
    features = _word_features(alignment, amounts) | _entailment_features(alignment, amounts, models)
    # Entailment models are less reliable on a long claim that draws on several statements.
    return features | {
        "coverage_x_spread": features["coverage"] * features["spread"],
        "entailment_x_spread": features["entailment"] * features["spread"],
        "entailment_x_length": features["entailment"] * features["length"],
    }


def _entailment_features(
    alignment: Alignment, amounts: Sequence[ClaimedAmount], models: LocalModels
) -> Features:
    claim, premise = alignment.claim, premise_of(alignment, amounts)
    support = weakest = models.support(premise, claim)
    [small] = models.entail([(premise, claim)])
    if len(facts := facts_of(claim)) > 1:
        weakest = min(_support_for(Alignment(fact, alignment.statements), models) for fact in facts)
    return {
        "support": _log_odds(support),
        "weaker_fact": max(0, _log_odds(support) - _log_odds(weakest)),
        "entailment": _log_odds(small.entailment),
        "contradiction": _log_odds(small.contradiction),
        "clear_contradiction": max(0, _log_odds(small.contradiction)),
    }


def _support_for(fact: Alignment, models: LocalModels) -> float:
    return models.support(premise_of(fact, trace_amounts(fact)), fact.claim) if fact.chosen else 0


def _log_odds(probability: float) -> float:
    odds = max(probability, 1e-9) / max(1 - probability, 1e-9)
    return max(-_SUREST, min(_SUREST, math.log(odds)))


def _word_features(alignment: Alignment, amounts: Sequence[ClaimedAmount]) -> Features:
    closest, mine, size = alignment.chosen[0], alignment.words, len(alignment.wanted)
    said = {word.plain for word in mine}
    given = {word.plain for s in alignment.chosen for word in (*words_of(s.piece.lead), *s.piece.words)}
    by_closest = len(alignment.shared(closest)) / size
    spread = alignment.coverage - by_closest  # the share of its words that other statements supply
    denied = closest.piece.denied or any(word.denies for word in closest.piece.words)
    pairs = _pairs(mine)
    theirs = {pair for statement in alignment.candidates for pair in _pairs(statement.piece.words)}
    optional = (
        given & (lexicon.MODALS["may"] | lexicon.MODALS["should"]) and not given & lexicon.MODALS["must"]
    )
    return {
        "coverage": alignment.coverage,
        "full_coverage": alignment.coverage > 0.95,
        "missing_run": math.log1p(_longest_run(mine, alignment.wanted - alignment.found)),
        # Entailment models overlook one added name or date in a long claim.
        "unknown_names": math.log1p(len({w.key for w in mine if w.kind == "name"} - alignment.anywhere)),
        "unknown_figure": not all(amount.known for amount in amounts),
        "shared_pairs": len(pairs & theirs) / max(1, len(pairs)),
        "statements": len(alignment.chosen),
        "length": math.log(size),
        "spread": spread,
        "spread_by_word": spread / size,  # a short claim made of two statements often mixes them up
        "figures_agree": bool(amounts) and all(amount.source for amount in amounts),
        "derived_figure": any(amount.step and not amount.meant for amount in amounts),
        "rival_figure": min(2, max([0, *(amount.margin for amount in amounts)])),
        "replaced_name": _replaces_a_name(mine, closest.piece.words),
        "negation_differs": (any(word.denies for word in mine) != denied) * by_closest,
        "absolute_added": bool(said & lexicon.ABSOLUTES - given),
        "duty_added": bool(optional and said & lexicon.MODALS["must"]),
    }


def _pairs(words: Sequence[Word]) -> set[tuple[str, str]]:
    return set(pairwise(word.key for word in words if word.counts))


def _longest_run(words: Sequence[Word], missing: set[str]) -> int:
    longest = run = 0
    for word in words:
        if word.counts:
            run = run + 1 if word.key in missing else 0
            longest = max(longest, run)
    return longest


def _replaces_a_name(mine: Sequence[Word], theirs: Sequence[Word]) -> bool:
    """Whether a name or figure stands where the source has another, amid words that both share."""
    keys = [[word.key for word in words] for words in (mine, theirs)]
    steps = SequenceMatcher(None, keys[0], keys[1], autojunk=False).get_opcodes()
    for at, (step, start, end, their_start, their_end) in enumerate(steps):
        shared = sum(each[2] - each[1] for each in (*steps[at - 1 : at], *steps[at + 1 : at + 2]))
        ours = [word for word in mine[start:end] if word.counts]
        others = [word for word in theirs[their_start:their_end] if word.counts]
        named = all(any(word.kind != "word" for word in side) for side in (ours, others))
        rounded = any(a.figure and b.figure and a.figure.rounds(b.figure) for a in ours for b in others)
        if step == "replace" and shared >= 4 and len(ours) <= 3 and named and not rounded:
            return True
    return False
