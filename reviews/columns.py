"""A review's columns: questions, fields' names and statements, each with the kind of value that it takes."""

import re
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any, Literal, get_args

from ..errors import UsageError
from ..language.questions import is_question
from ..language.terms import terms
from ..language.typed_text import clean_text
from ..schemas import ColumnData, ColumnKind

MAX_COLUMNS = 100
MAX_COLUMN_CHARS = 500
MAX_CELLS = 50_000
KINDS: tuple[ColumnKind, ...] = get_args(ColumnKind)

Form = Literal["question", "field", "statement"]
Particular = Literal["title", "parties", "date", "start", "end"]

DOCUMENT_NOUNS = "agreement contract document lease licence license deed policy amendment addendum memorandum"
# What any agreement has, and the words that ask for each. The first that has all of a column's words counts.
_PARTICULARS: dict[Particular, str] = {
    "title": "name title type kind called",
    "date": "date dated signing signature signed execution executed made entered",
    "parties": "party parties counterparty contracting name entered",
    "start": "date effective effect start commencement commence begin take come become force term",
    "end": "date expiry expiration expire end termination initial term run",
}

_BE = "is|are|was|were|has|have|had"
_MODAL = "can|could|may|might|must|shall|should|will|would"
_AUXILIARY = f"{_BE}|{_MODAL}|do|does|did"
_YES_OR_NO = re.compile(rf"(?:[^,?]*, )?(?P<verb>{_AUXILIARY})(?:n['’]t)? (?P<rest>.+)", re.I)
_RULE = re.compile(r"(?i)\b(?:can|could|may|might|must|should)\b")
_HAS_VERB = re.compile(
    rf"\S.* (?:{_AUXILIARY}|cannot)(?:n['’]t)? \w"
    r"|(?:the|an?|each|either|neither|no) (?:\w+ ){1,2}\w+[^s]s (?!of|and|for|in|under)\w"
    r"|.+(?:应当|必须|不得|可以|有权)",
    re.I,
)
_DETERMINED = r"(?:(?:the|an?|any|each|either|our|this|its) )?(?:other )?[\w'’-]+(?: (?-i:[A-Z])\w+)*"
# For each kind: the words that ask for it, and the nouns that name it. The first that fits counts.
_ASKED: dict[ColumnKind, tuple[str, str]] = {
    "duration": (
        r"how (?:long|soon|often|quickly|much (?:\w+ )?(?:notice|time|warning)"
        r"|many (?:\w+ )?(?:hour|day|week|month|year)s)|多久|多长时间",
        "period|term|duration|length|notice|time|期限",
    ),
    "date": (r"^(?:by |from |until )?when|何时|什么时候", "date|expiry|expiration|日期"),
    "amount": (
        r"how (?:much|many)|多少",
        "amount|fee|price|cost|rent|salary|cap|limit|value|total|deposit|rate|charge|penalty|budget"
        "|cover|coverage|minimum|maximum|金额|价格|费用",
    ),
    "name": (
        r"^(?:\w+ )?(?:who|whom|whose|which|where)|谁|哪",
        "name|party|parties|author|owner|supplier|vendor|customer|client|landlord|tenant|signatory"
        "|country|state|city|law|jurisdiction|court|venue",
    ),
    "yes_no": (r"^whether|^any|是否|吗", "clause|provision|right|条款"),
}
_AFTER_THE_NOUN = re.compile(
    rf" (?:of|for|to|on|in|per|under|after|before|if|when|that|applies|governs?|{_AUXILIARY})\b.*| ?\(.*",
    re.I,
)


def parse_columns(given: Any) -> list[ColumnData]:
    """Each is text, or `{"question", "kind"}`. One that is repeated counts once."""
    given = [given] if isinstance(given, str | Mapping) else given
    if not isinstance(given, list | tuple) or not given:
        raise UsageError("A review needs at least one column: a question, a field's name or a statement.")
    if len(given) > MAX_COLUMNS:
        raise UsageError(f"The review has {len(given):,} columns, and the limit is {MAX_COLUMNS}.")
    columns: dict[str, ColumnData] = {}
    for column in map(_column, given):
        columns.setdefault(identity(column["question"]), column)
    return list(columns.values())


def _column(given: Any) -> ColumnData:
    given = {"question": given} if isinstance(given, str) else given
    if not isinstance(given, Mapping) or not given.keys() <= {"question", "kind"}:
        raise UsageError('A column is text, or {"question": text, "kind": kind}.')
    question = " ".join(clean_text(given.get("question"), "column").split())
    if len(question) > MAX_COLUMN_CHARS:
        raise UsageError(f"A column has {len(question):,} characters, and the limit is {MAX_COLUMN_CHARS}.")
    if not re.search(r"\w", question):
        raise UsageError(f"The column '{question}' has no words.")
    kind = given.get("kind") or kind_of(question)
    if kind not in KINDS:
        raise UsageError(f"There is no kind of column '{kind}'. Choose from: {', '.join(KINDS)}.")
    return {"question": question, "kind": kind}


def require_size(documents: int, columns: int) -> None:
    if not documents:
        raise UsageError("There are no documents to review: pass --docs PATH, or run `sourcebook add PATH`.")
    if documents * columns > MAX_CELLS:
        raise UsageError(
            f"{documents:,} documents and {columns} columns make {documents * columns:,} cells, "
            f"and the limit is {MAX_CELLS:,}. Review fewer at a time."
        )


def title_of(columns: Sequence[ColumnData]) -> str:
    """What lists of runs call a review."""
    return textwrap.shorten(
        " · ".join(column["question"] for column in columns), MAX_COLUMN_CHARS + 2, placeholder=" …"
    )


def identity(question: str) -> str:
    """A column is the same one whatever its case and its closing mark."""
    return " ".join(question.casefold().split()).rstrip(".?!:。？")


def form_of(question: str) -> Form:
    opens_as_one = is_question(question) and len(question.split()) > 2
    if question.endswith(("?", "？")) or opens_as_one:
        return "question"
    is_sentence = question.endswith("。") or (question.endswith(".") and len(question.split()) > 3)
    return "statement" if is_sentence or _HAS_VERB.match(question) else "field"


def kind_of(question: str) -> ColumnKind:
    form = form_of(question)
    if form == "statement" or (form == "question" and _YES_OR_NO.match(question) and not _opens_wh(question)):
        return "yes_no"
    subject = re.sub(rf"(?i)^(?:what|which)(?:['’]s| (?:{_BE}))? ", "", question).rstrip("?.:？。")
    noun = _AFTER_THE_NOUN.sub("", subject)
    for kind, (asks, _) in _ASKED.items():
        if kind != "name" and re.search(rf"(?:{asks})(?![a-z])", question, re.I):
            return kind
    for kind, (_, names) in _ASKED.items():
        if re.search(rf"(?<![a-z])(?:{names})(?:(?<!term)s)?$", noun, re.I):
            return kind
    return "name" if re.search(rf"(?:{_ASKED['name'][0]})(?![a-z])", question, re.I) else "text"


def particular_of(column: ColumnData) -> Particular | None:
    """What a column asks of the document itself. "Delivery date" and "Landlord's name" ask something else."""
    question, kind = column["question"], column["kind"]
    asked = set(terms(question)) - set(terms(DOCUMENT_NOUNS))
    # With a modal verb it asks for a rule: "When may it be terminated?"
    if not asked or kind not in ("date", "name", "text") or _RULE.search(question):
        return None
    for name, words in _PARTICULARS.items():
        if asked <= set(terms(words)) and (kind == "date") == (name not in ("title", "parties")):
            return name
    return None


def _opens_wh(question: str) -> bool:
    return bool(re.match(r"(?i)(?:wh\w+|how)\b", question))


def as_question(column: ColumnData) -> str:
    """For the extractive reader, which knows only questions."""
    text = column["question"]
    if form_of(text) == "question":
        return text
    opening = {"duration": "How long", "amount": "How much"}.get(column["kind"], "What")
    return f"{opening} is the {text.lower().removeprefix('the ')}?"


def as_statement(column: ColumnData) -> str | None:
    """What a document says when the answer is yes. None for a bare subject, which is there or is not."""
    text = column["question"]
    if form_of(text) == "statement":
        return text
    if not (asked := _YES_OR_NO.match(text.rstrip("?"))):
        return None
    verb, rest = asked["verb"].lower(), asked["rest"]
    subject = re.match("there", rest, re.I)
    if re.fullmatch(_BE, verb):
        subject = subject or re.match(r".+?(?<!\bthe)(?<!\ban)(?<!\ba)(?= \w+(?:ed|[ai]ble)\b)", rest)
    cut = found.end() if (found := subject or re.match(_DETERMINED, rest, re.I)) else 0
    statement = f"{rest[:cut]} {verb}{rest[cut:]}."
    return statement[0].upper() + statement[1:]
