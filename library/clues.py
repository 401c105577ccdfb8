"""Weigh the clues that a passage is evidence for a question. `docs/library.md` says how they were fitted."""

import math
from dataclasses import dataclass

# Each clue runs from 0 to 1, but for the reranker's logits. A pair of weights is for use without the
# reranker's opinion and with it.
DIRECT = {
    "always": (-6.5, -2.8),
    "match": (6.0, 2.0),  # words and vectors, against the best passage
    "subject": (3.2, 3.2),  # the question names its document's subject, and it is that document's best
    "mention": (1.4, 1.2),  # it names a rare entity that the question names
    "reranker": (0.0, 0.25),  # its logit, less the best
}
LINKED = {
    "always": (-10.5, -7.0),
    "rarity": (5.8, 4.2),  # of the name that links it
    "subject": (2.7, 1.7),  # it is about that name, or defines it
    "cue": (0.9, 1.0),  # a word of the question stands beside the name: "founded by"
    "early": (1.2, 1.2),  # the name comes early in the passage that it is followed from
    "open words": (4.0, 3.4),  # it holds the words of the question that the path so far does not
    "open meaning": (4.0, 0.5),  # the same, by vectors
    "match": (2.0, 1.3),
    "same document": (1.0, 1.0),
    "further": (-0.7, -0.7),  # for each link before this one
    "nothing open": (-2.5, -2.5),  # the path so far holds every word of the question
    "long source": (-1.5, -1.5),  # in a long document, the rest of an answer is mostly a direct hit too
    "reranker": (0.0, 0.2),  # its logit for the open part of the question
    "eager": (1.5, 1.5),  # a chain was asked for
}


@dataclass
class Lead:
    """A passage that may be evidence, and how it was reached."""

    place: int
    clues: dict[str, float]
    source: "Lead | None" = None
    name: str = ""  # the entity followed from `source`
    question: str = ""  # what was still open there

    @property
    def chance(self) -> float:
        """A linked passage is evidence only if the one that led to it is."""
        weights, reranked = LINKED if self.source else DIRECT, "reranker" in self.clues
        odds = sum(weights[clue][reranked] * value for clue, value in {"always": 1, **self.clues}.items())
        return (self.source.chance if self.source else 1.0) * (1 + math.tanh(odds / 2)) / 2

    @property
    def path(self) -> "list[Lead]":
        return [*(self.source.path if self.source else ()), self]
