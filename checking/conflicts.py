"""Sources that disagree, and which of them is out of date."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from ..evidence import Claim, Evidence
from ..report.structure import Conflict
from .checker import Checker
from .disagreement import Kind, disagreement, may_disagree, subject_of
from .statements import Statement, statements_of
from .versions import are_versions, have_one_subject, superseded

__all__ = ["find_conflicts", "superseded"]

_FORM_LETTER = 3  # with this many others that each differ from it, a sentence is a form that is filled in


def find_conflicts(claims: Sequence[Claim], evidence: list[Evidence], checker: Checker) -> list[Conflict]:
    """Where the evidence disagrees with what the claims cite."""
    old = superseded(evidence)
    sources = statements_of([item for item in evidence if item.kind != "inference"])
    subjects = {s: subject_of(s.piece.text) for s in sources if not s.piece.is_heading}
    conflicts: list[Conflict] = []
    shown: set[tuple[str, str]] = set()
    for own in _cited(claims, list(subjects)):
        if _identity(own) in shown:
            continue
        rivals = _rivals(own, subjects, checker)
        if rivals:
            sides = sorted([own, *rivals], key=lambda side: side.evidence.document in old)
            shown.update(map(_identity, sides))
            kind = next(iter(rivals.values()))
            conflicts.append(Conflict(kind=kind, sides=[_side(s, s.evidence.document in old) for s in sides]))
    return conflicts


def _identity(statement: Statement) -> tuple[str, str]:
    return statement.evidence.document, statement.piece.text


def _cited(claims: Sequence[Claim], statements: Sequence[Statement]) -> Iterator[Statement]:
    by_passage = defaultdict(list)
    for statement in statements:
        by_passage[statement.evidence.key].append(statement)
    for claim in claims:
        for citation in claim.citations if claim.verdict in ("quoted", "supported") else ():
            for statement in by_passage[citation.passage]:
                start, piece = statement.evidence.start, statement.piece
                if start + piece.start < citation.end and citation.start < start + piece.end:
                    yield statement


def _rivals(own: Statement, subjects: dict[Statement, set[str]], checker: Checker) -> dict[Statement, Kind]:
    """From each other document, its likest statement, if that disagrees."""
    likest: dict[str, Statement] = {}
    for other, subject in subjects.items():
        document = other.evidence.document
        if document != own.evidence.document and may_disagree(subjects[own], subject) and _alike(own, other):
            likest[document] = max(likest.get(document, other), other, key=lambda s: _likeness(own, s))
    rivals: dict[Statement, Kind] = {}
    neighbours = [s for s in subjects if s.evidence.document == own.evidence.document]
    for other in likest.values():
        # "Its likest" must hold both ways, or a rule would be set against its neighbour's counterpart.
        if any(_likeness(s, other) > _likeness(own, other) for s in neighbours if _alike(s, other)):
            continue
        versions = are_versions(own.evidence, other.evidence)
        if versions or _comparable(own, other, subjects[own] & subjects[other]):
            kind = disagreement(own.piece.text, other.piece.text, checker, versions)
            if kind and all(other.piece.text != rival.piece.text for rival in rivals):
                rivals[other] = kind
    in_series = all(are_versions(own.evidence, rival.evidence) for rival in rivals)
    return rivals if in_series or len(rivals) < _FORM_LETTER else {}


def _alike(first: Statement, second: Statement) -> bool:
    """Rows are compared with rows that start alike."""
    rows = first.piece.is_row, second.piece.is_row
    return first.piece.text.partition(";")[0] == second.piece.text.partition(";")[0] if any(rows) else True


def _likeness(first: Statement, second: Statement) -> float:
    ours, theirs = first.piece.keys, second.piece.keys
    return len(ours & theirs) / len(ours | theirs or {""})


def _comparable(first: Statement, second: Statement, said: set[str]) -> bool:
    if subject_of(first.piece.lead) != subject_of(second.piece.lead):
        return False  # "it" and a list's item mean what came before them
    return have_one_subject(first.evidence, second.evidence, said)


def _side(statement: Statement, is_old: bool) -> Claim:
    citation = statement.cite()
    if statement.piece.is_row:
        return Claim(text=statement.piece.text, verdict="supported", citations=[citation], superseded=is_old)
    return Claim(text=citation.quote, verdict="quoted", citations=[citation], superseded=is_old)
