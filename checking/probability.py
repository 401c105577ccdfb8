"""From a claim's features to how likely the source says so, says the opposite, or is silent.

`benchmarks/fit_checker.py` writes the weights.
"""

import json
import math
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import NamedTuple

Weights = Mapping[str, Mapping[str, float]]


class Stance(NamedTuple):
    """Probabilities that sum to one."""

    supports: float
    contradicts: float
    silent: float


@cache
def fitted_weights() -> Weights:
    return dict(json.loads(files(__package__).joinpath("weights.json").read_bytes()))


def stance_of(features: Mapping[str, float], weights: Weights) -> Stance:
    """Two logistic regressions: whether it is supported, and if not, whether it is contradicted."""
    supports, contradicts = (_logistic(features, weights[name]) for name in ("supports", "contradicts"))
    return Stance(supports, (1 - supports) * contradicts, (1 - supports) * (1 - contradicts))


def _logistic(features: Mapping[str, float], weights: Mapping[str, float]) -> float:
    total = sum(weight * (1 if name == "intercept" else features[name]) for name, weight in weights.items())
    return 1 / (1 + math.exp(-total))
