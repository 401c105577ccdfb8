"""A question about a finished table, answered from its cells: "which of these are under Delaware law?"."""

import operator
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ..evidence import Claim, Evidence
from ..language.questions import subject_terms
from ..language.terms import terms
from ..library import Library
from ..report.labels import label
from ..report.review.wording import shown, standing
from ..report.structure import Outline, Report, SectionPlan
from ..schemas import CellData, ColumnData, RowData, TableData
from .cells import as_evidence
from .corrections import likeness
from .values import TYPED, typed_values

_SECTION = "s1"
_THEM = r"(?:these|those|them|ones|one|the (?:table|review|rows))"
_NOUN = r"(?:doc(?:ument)?s|files|rows|contracts|agreements|ndas|leases|policies|reports|papers)"
_ABOUT_THE_ROWS = re.compile(
    rf"(?:(?:and|so|now|ok),? )?(?:which|how many|list|show(?: me)?|(?:do|does|are|is) any)"
    rf"(?: of| are)?(?: the)?(?:(?P<them> {_THEM})\b(?: {_NOUN})?| {_NOUN}"
    r"|(?= (?:are|is|have|has|do|lack|don't)\b))"
    r"(?: that| which)? (?P<rest>.+)|(?P<these>这些|其中).{0,4}哪些(?P<chinese>.+)",
    re.I,
)
_NEGATED = re.compile(
    r"(?i)\b(?:not|no|without|lacks?|lacking|missing|omits?|other than|silent)\b|\w+n['’]t\b|没有|不"
)
_UNSURE = re.compile(r"(?i)\b(?:unsure|uncertain|unclear|doubtful)\b|不确定")
_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    r"at least|no[t]? (?:less|shorter|earlier) than|or (?:more|longer|later)|since": operator.ge,
    r"at most|no[t]? (?:more|longer|later) than|or (?:less|shorter|earlier)|up to|within|by": operator.le,
    r"(?:more|longer|greater|higher|later)\b.*than|over|above|after|exceed\w*": operator.gt,
    r"(?:less|shorter|fewer|lower|earlier)\b.*than|under|below|before": operator.lt,
}
_EXTREMES = {
    r"longest|highest|largest|biggest|latest|most|last": max,
    r"shortest|lowest|smallest|earliest|least|first": min,
}
_FILLER = frozenset(
    terms(
        "under lack missing omit without clause provision say mention include contain "
        "subject silent other allow permit require"
    )
)
_NEAR = 0.5  # the cosine at which a wording means a column


class Condition(NamedTuple):
    column: int
    description: str
    holds: Callable[[CellData], bool]


def rows_asked_about(message: str) -> tuple[str, bool] | None:
    """What a message asks of the rows, and whether it surely means them: "which of these ...?"."""
    match = _ABOUT_THE_ROWS.fullmatch(message.strip().rstrip("?.？。"))
    return (match["rest"] or match["chinese"], bool(match["them"] or match["these"])) if match else None


def as_column(asked: str) -> str:
    """The column that would answer what the table cannot."""
    verbs = "are|is|do|does|don['’]t|not|ha(?:ve|s)|lacks?|contains?|includes?|mentions?"
    subject = re.sub(rf"(?i)^(?:(?:{verbs}|an?|any|no) )+", "", asked)
    return subject[0].upper() + subject[1:]


def answer_from(table: TableData, asked: str, library: Library, language: str) -> Report | None:
    """None if some part of the question is about no column."""
    if _UNSURE.search(asked) and _column_for(_UNSURE.sub("", asked), table, library) is None:
        columns = range(len(table["columns"]))
        rows = [row for row in table["rows"] if any(each["outcome"] == "unsure" for each in row["cells"])]
        doubted = [at for at in columns if any(row["cells"][at]["outcome"] == "unsure" for row in rows)]
        return _report(table, rows, doubted, label("unsure", language), 0, language)
    for joint, combine in ((" and ", all), (" or ", any)):
        parts = re.split(rf"{joint}(?!more|less|longer|shorter|later|earlier)", asked)
        conditions = [each for part in parts if (each := _condition(part, table, library, language))]
        if len(conditions) == len(parts) > 1:
            return _filtered(table, conditions, combine, joint, language)
    whole = _condition(asked, table, library, language)
    return _filtered(table, [whole], all, "", language) if whole else None


def _filtered(
    table: TableData, conditions: Sequence[Condition], combine: Callable[..., bool], joint: str, language: str
) -> Report:
    columns = list(dict.fromkeys(each.column for each in conditions))
    rows, undecided = [], 0
    for row in table["rows"]:
        if combine(each.holds(row["cells"][each.column]) for each in conditions):
            rows.append(row)
        else:
            undecided += any(row["cells"][at]["outcome"] in ("unsure", "unreadable") for at in columns)
    described = joint.join(f"“{table['columns'][c.column]['question']}” {c.description}" for c in conditions)
    return _report(table, rows, columns, described, undecided, language)


def _condition(asked: str, table: TableData, library: Library, language: str) -> Condition | None:
    negated, words = bool(_NEGATED.search(asked)), _subject(asked)
    at = _column_for(asked, table, library)
    if at is not None and _UNSURE.search(asked):
        return Condition(at, f"= {label('unsure', language)}", lambda each: each["outcome"] == "unsure")
    if typed := _comparison(asked, at, table):
        return typed
    if named := _named_value(words, at, table):
        return _has_words(*named, asked, negated)
    if at is None:
        return None
    column = table["columns"][at]
    # A name that no cell has: "under Delaware law".
    names = set(terms(" ".join(re.findall(r"\b[A-Z]\w+", asked)))) or (
        words if column["kind"] == "name" else set()
    )
    if column["kind"] != "yes_no" and (others := (names & words) - set(terms(column["question"]))):
        return _has_words(at, others, asked, negated)

    def has(each: CellData) -> bool:
        return each["outcome"] in ("found", "unsure") and each["value"] != "no"

    if negated and not _NEGATED.search(column["question"]):
        described = f"= {'no / ' * (column['kind'] == 'yes_no')}{label('not_found', language)}"
        return Condition(at, described, lambda each: each["outcome"] != "unreadable" and not has(each))
    return Condition(at, f"= {'yes' if column['kind'] == 'yes_no' else label('found', language)}", has)


def _subject(text: str) -> set[str]:
    return set(subject_terms(_NEGATED.sub(" ", text))) - _FILLER


def _has_words(at: int, words: set[str], asked: str, negated: bool) -> Condition:
    def holds(each: CellData) -> bool:
        text = each["value"] or " ".join(citation["quote"] for citation in each["citations"][:1])
        return bool(text) and (words <= set(terms(text))) != negated

    written = " ".join(word for word in re.findall(r"\w+", asked) if words.intersection(terms(word)))
    return Condition(at, f"{'≠' if negated else '='} {written}", holds)


def _named_value(words: set[str], at: int | None, table: TableData) -> tuple[int, set[str]] | None:
    """The column with a value that the question names in full, and that value's terms."""
    named = [
        (place == at, len(own), place, own)
        for place, column in enumerate(table["columns"])
        if column["kind"] == "name" or (column["kind"] == "text" and at in (None, place))
        for value in {row["cells"][place]["value"] or "" for row in table["rows"]}
        if (own := set(subject_terms(value)) - set(terms(column["question"]))) and own <= words
    ]
    return max(named, key=lambda each: each[:3])[2:] if named else None


def _comparison(asked: str, at: int | None, table: TableData) -> Condition | None:
    typed = [place for place, column in enumerate(table["columns"]) if column["kind"] in TYPED]
    for place in [at] if at in typed else typed if at is None else []:
        assert place is not None
        column = table["columns"][place]
        alone = at is not None or sum(table["columns"][p]["kind"] == column["kind"] for p in typed) == 1
        if alone and (found := _compared(asked, place, column, table, named=at is not None)):
            return found
    return None


def _compared(asked: str, at: int, column: ColumnData, table: TableData, named: bool) -> Condition | None:
    def key(each: CellData) -> Any:
        is_iso = column["kind"] == "date" and re.match(r"\d{4}-", each["value"] or "")
        return each["value"] if is_iso else each.get("number")

    bounds: list[tuple[Any, str, str]] = [
        (value.text if value.number is None else value.number, value.text, value.unit)
        for value in typed_values(column["kind"], asked)
        if value.number is not None or column["kind"] == "date"
    ]
    if column["kind"] == "date":
        bounds = bounds or [(year, year, "") for year in re.findall(r"\b[12]\d{3}\b", asked)]
    if not bounds:
        keys = [key(row["cells"][at]) for row in table["rows"] if key(row["cells"][at]) is not None]
        for pattern, pick in _EXTREMES.items():
            if named and keys and (word := re.search(rf"(?i)\b(?:{pattern})\b", asked)):
                extreme = pick(keys)
                return Condition(at, f"= {word[0].lower()}", lambda each: bool(key(each) == extreme))  # noqa: B023
        return None
    bound, written, unit = bounds[0]
    worded = (test for words, test in _COMPARISONS.items() if re.search(rf"(?i)\b(?:{words})\b", asked))
    compare = next(worded, operator.ne if _NEGATED.search(asked) else operator.eq)
    sign = {"ge": "≥", "le": "≤", "gt": ">", "lt": "<", "eq": "=", "ne": "≠"}[compare.__name__]

    def holds(each: CellData) -> bool:
        if (own := key(each)) is None or unit not in ("", each.get("unit", "")):
            return False
        return compare(own[: len(bound)] if isinstance(bound, str) else own, bound)

    return Condition(at, f"{sign} {written}", holds)


def _column_for(asked: str, table: TableData, library: Library) -> int | None:
    """The one that shares most words with the question, a word of few columns counting most."""
    questions = [column["question"] for column in table["columns"]]
    own = [_subject(question) for question in questions]
    words = _subject(asked)
    shares = [sum(1 / sum(word in other for other in own) for word in words & each) for each in own]
    best = max(range(len(own)), key=lambda at: (shares[at], -len(own[at])))
    values = {t for row in table["rows"] for t in terms(row["cells"][best]["value"] or "")}
    # One shared word does not make "a right to sublet" the column on a right to audit.
    unexplained = words - own[best] - values if table["columns"][best]["kind"] == "yes_no" else set()
    if shares[best] and len(unexplained) < len(words & own[best]):
        return best
    if not words or not library.models.can_embed(asked):
        return None
    near = likeness(asked, questions, library)
    return near.index(max(near)) if max(near) >= _NEAR else None


def _report(
    table: TableData,
    rows: Sequence[RowData],
    columns: Sequence[int],
    described: str,
    open_: int,
    language: str,
) -> Report:
    summary = label("rows_match", language, matching=len(rows), total=len(table["rows"]), condition=described)
    header = [label("document", language), *(table["columns"][at]["question"] for at in columns)]
    counted = "It was counted from the review's cells."
    claims = [Claim(text=summary, section_id=_SECTION, verdict="inference", reason=counted)]
    if rows:
        claims.append(
            Claim(text=" | ".join(header), section_id=_SECTION, block=1, form="header", cells=header)
        )
    passages: dict[str, Evidence] = {}
    for row in rows:
        cells = [row["cells"][at] for at in columns]
        quoted = [as_evidence(citation) for each in cells for citation in each["citations"][:1]]
        passages |= {item.key: item for item in quoted}
        texts = [
            row["name"],
            *(" ".join(filter(None, [shown(c, language), standing(c, language)])) for c in cells),
        ]
        claims.append(
            Claim(
                text=" | ".join(texts),
                section_id=_SECTION,
                block=1,
                form="row",
                cells=texts,
                verdict="supported" if quoted else "unchecked",
                citations=[item.cite() for item in quoted],
            )
        )
    return Report(
        outline=Outline(sections=[SectionPlan(section_id=_SECTION, title="")]),
        claims=claims,
        passages=passages,
        notes=[label("rows_undecided", language, count=open_)] if open_ else [],
    )
