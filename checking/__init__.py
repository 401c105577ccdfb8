"""Verdicts on sentences, conflicts between sources, and repair."""
