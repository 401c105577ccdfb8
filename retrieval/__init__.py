"""The evidence pipeline: parse, candidates, features, rank, select. docs/retrieval.md describes it."""

from .query import Query
from .retriever import ANSWER, MODES, UNSURE, Outcome, Retrieval, Retriever, outcome_of

__all__ = [
    "ANSWER",
    "MODES",
    "UNSURE",
    "Outcome",
    "Query",
    "Retrieval",
    "Retriever",
    "outcome_of",
]
