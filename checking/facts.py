"""A sentence as the separate facts that it states."""

import re

from .words import keys_of

_JOINT = re.compile(r"; |；|, (?:and|but|while|whereas|although|though|which) |，(?:并且?|而|但)")
_FEWEST_WORDS = 3  # fewer are the last item of a list
_MOST_FACTS = 4


def facts_of(sentence: str) -> list[str]:
    """Its main clauses. A sentence with one fact is returned as it is."""
    facts: list[str] = []
    start = 0
    for joint in _JOINT.finditer(sentence):
        before, after = sentence[start : joint.start()], sentence[joint.end() :]
        if min(len(keys_of(before)), len(keys_of(after))) >= _FEWEST_WORDS and len(facts) < _MOST_FACTS - 1:
            facts.append(f"{before}.")
            start = joint.end()
    return [*facts, sentence[start:]]
