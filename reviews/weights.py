"""The fitted linear models. `benchmarks/fit_reviews.py` writes weights.json."""

import json
import math
from collections.abc import Mapping
from pathlib import Path

WEIGHTS: dict[str, dict[str, float]] = json.loads(Path(__file__).with_name("weights.json").read_bytes())


def logit(model: str, features: Mapping[str, float]) -> float:
    weights = WEIGHTS[model]
    return weights.get("bias", 0.0) + sum(weights.get(name, 0.0) * value for name, value in features.items())


def probability(model: str, features: Mapping[str, float]) -> float:
    return (1 + math.tanh(logit(model, features) / 2)) / 2
