"""The evidence pipeline: parse, candidates, features, rank, select. docs/retrieval.md describes it."""

from .query import Interpretation, Query
from .retriever import ANSWER, LEAD, MODES, UNSURE, Outcome, Retrieval, Retriever, outcome_of

__all__ = [
    "ANSWER",
    "LEAD",
    "MODES",
    "UNSURE",
    "Interpretation",
    "Outcome",
    "Query",
    "Retrieval",
    "Retriever",
    "outcome_of",
]
