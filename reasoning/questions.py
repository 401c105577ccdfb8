"""Whether a plan covers the question."""

from collections.abc import Sequence

from ..language.questions import split, subject_terms
from ..language.terms import terms
from ..plans import Task


def uncovered_parts(question: str, tasks: Sequence[Task]) -> list[str]:
    """Parts that a plan plainly leaves out.

    A plan may paraphrase, so a part counts as left out only if no task has a word of its own, and no
    task is spare: each is taken by one of the other parts.
    """
    asked = split(question)
    wordings = [set(terms(" ".join([task.description, task.query, *task.entities]))) for task in tasks]
    if len(asked) < 2 or any(set(subject_terms(question)) <= wording for wording in wordings):
        return []
    wanted = [set(subject_terms(part.asked)) for part in asked]
    own = [mine.difference(*(other for other in wanted if other is not mine)) for mine in wanted]
    if not all(any(wording & words for words in own) for wording in wordings):
        return []
    left_out = [
        part.query
        for part, words in zip(asked, own, strict=True)
        if words and not any(wording & words for wording in wordings)
    ]
    return left_out if len(tasks) < len(asked) else []
