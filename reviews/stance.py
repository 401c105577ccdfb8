"""Whether a clause says what a statement says, or the opposite."""

import math

from ..checking import lexicon
from ..checking.words import keys_of, words_of
from ..models.local import LocalModels
from ..report.changes import overlap

_SUREST = 6.0  # log-odds beyond this say no more


def stance_features(statement: str, clause: str, models: LocalModels) -> dict[str, float]:
    denial, wanted = float(_denies(clause, statement) != _denies(statement, statement)), keys_of(statement)
    # A negation tells more, the more of the statement's words it stands among.
    features = {"denial": denial, "close denial": denial * overlap(wanted, keys_of(clause))}
    if models.can_entail(statement) and models.can_entail(clause):
        [judged] = models.entail([(clause, statement)])
        features["entailment"] = _log_odds(judged.entailment, judged.neutral)
        features["contradiction"] = _log_odds(judged.contradiction, judged.neutral)
        support = models.support(clause, statement)
        features["support"] = _log_odds(support, 1 - support)
    return features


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
