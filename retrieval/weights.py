"""The fitted linear models. `benchmarks/fit_retrieval.py` writes weights.json."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Column = NDArray[np.float64]
Features = dict[str, Column]  # each has a value for every row

WEIGHTS: dict[str, dict[str, float]] = json.loads(Path(__file__).with_name("weights.json").read_bytes())


def logits(model: str, features: Mapping[str, Any]) -> Any:
    """For columns of features, or for one row of them."""
    weights = WEIGHTS[model]
    return weights.get("bias", 0.0) + sum(weights.get(name, 0.0) * value for name, value in features.items())


def probability(model: str, features: Mapping[str, float]) -> float:
    return float(1 + np.tanh(logits(model, features) / 2)) / 2


def columns(rows: list[dict[str, float]]) -> Features:
    return {name: np.array([row[name] for row in rows], np.float64) for name in rows[0]}
