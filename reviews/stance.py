"""Whether a clause says what a statement says, or the opposite."""

import math
from collections.abc import Mapping, Sequence
from statistics import mean

from ..checking import lexicon
from ..checking.words import keys_of, words_of
from ..models.local import LocalModels
from ..report.changes import overlap

_SUREST = 6.0  # log-odds beyond this say no more


def stance_features(
    statement: str, clauses: Sequence[str], models: LocalModels, exemplars: Sequence[str] = ()
) -> dict[str, float]:
    """`clauses` are those that the cell quotes, the best first."""
    clause, wanted = clauses[0], keys_of(statement)
    denial = float(_denies(clause, statement) != _denies(statement, statement))
    # A negation tells more, the more of the statement's words it stands among.
    features = {"denial": denial, "close denial": denial * overlap(wanted, keys_of(clause))}
    if models.can_entail(statement) and models.can_entail(clause):
        [judged] = models.entail([(clause, statement)])
        features["entailment"] = _log_odds(judged.entailment, judged.neutral)
        features["contradiction"] = _log_odds(judged.contradiction, judged.neutral)
        features["support"] = max(_support(text, statement, models) for text in clauses)
        if exemplars:  # if none of the column's surest clauses says so, such clauses mostly deny it
            features["usual support"] = mean(_support(text, statement, models) for text in exemplars)
    return features


def stance_model(features: Mapping[str, float]) -> str:
    if "entailment" not in features:
        return "words stance"
    return f"entailment stance{' with exemplars' * ('usual support' in features)}"


def _support(clause: str, statement: str, models: LocalModels) -> float:
    support = models.support(clause, statement)
    return _log_odds(support, 1 - support)


def _denies(text: str, statement: str) -> bool:
    """Whether the statement's words are negated. "Not without consent" is a condition, and no denial."""
    words, wanted = words_of(text), keys_of(statement)
    shared = [word.clause for word in words if word.key in wanted]
    clause = max(shared, key=shared.count, default=0)
    denials = [word for word in words if word.denies and word.clause == clause]
    excepted = any(word.plain in lexicon.EXCEPTIONS - {"must"} and word.clause >= clause for word in words)
    return len(denials) % 2 == 1 and not excepted


def _log_odds(one: float, other: float) -> float:
    return max(-_SUREST, min(_SUREST, math.log(max(one, 1e-9) / max(other, 1e-9))))
