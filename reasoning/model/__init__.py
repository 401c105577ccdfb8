"""Reasoning with a chat model."""

from .reasoner import ModelReasoner

__all__ = ["ModelReasoner"]
