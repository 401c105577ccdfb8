"""Quote mode: reasoning with no language model."""

from .reasoner import QuoteReasoner

__all__ = ["QuoteReasoner"]
