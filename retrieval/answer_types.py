"""The type of answer that a question asks for, and whether a text gives one."""

import re
from typing import Literal

AnswerType = Literal["duration", "date", "amount", "number", "permission", "text"]

_NUMBER = (
    r"(?:\d|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|twelve|fifteen|twenty|thirty|sixty|ninety"
    r"|hundred)\b|[一二两三四五六七八九十百千万])"
)
_DURATION = (
    rf"{_NUMBER}\)?[ -]?(?:business |calendar |working )?"
    r"(?:(?:second|minute|hour|day|week|month|year)s?\b|个?[秒分小天日周月年])"
)
_DATE = (
    r"\b(?:1\d|20)\d\d\b|\d:\d\d|\b(?:january|february|march|april|june|july|august|september|october"
    r"|november|december)\b"
)
# For each type: how it is asked for, and how it is given. The first that is asked for counts.
_PATTERNS: dict[AnswerType, tuple[str, str]] = {
    "duration": (
        r"\bhow (?:long|soon|quickly|often|old|much (?:notice|warning|time))\b"
        r"|\b(?:deadline|period|interval|duration)\b|多久|多长时间|期限",
        _DURATION,
    ),
    "date": (
        r"(?:^|, )when\b(?! (?:may|can)\b)|\b(?:date|wh(?:at|ich) (?:year|time))\b|何时|什么时候|哪一?[年天]",
        f"{_DURATION}|{_DATE}",
    ),
    "amount": (
        r"\b(?:costs?|charges?|prices?|fees?|owes?|penalty|cap|salary|budget)\b|多少钱|费用|价格",
        rf"[$€£¥] ?\d|\d,\d{{3}}|{_NUMBER} ?(?:%|percent|per cent|dollars|euros?|pounds|eur|usd|gbp|元|美元)",
    ),
    "number": (
        r"\bhow (?:much|many|wide|thick|far|fast|big|large|high|deep|cold|hot)\b|%|多[少大高远深]|几"
        r"|\b(?:amount|total|number|percent(?:age)?|ratio|rate|limit|max(?:imum)?|min(?:imum)?|size|average)\b",
        _NUMBER,
    ),
    "permission": (
        r"(?:^|, )(?:when )?(?:may|can|could)\b|\b(?:allowed|permitted)\b|可以|允许|能否",
        r"\b(?:approv|permi|allow|consent|prohibit|forbid|(?:may|must|shall|can) ?(?:not|only)\b|nobody may)"
        r"|不得|禁止|允许|批准",
    ),
}
_EXPLANATION = re.compile(r"\b(?:why|explain|describe|reasons?|caused?|dr[io]ve[ns]?)\b|为什么|原因", re.I)


def answer_type(question: str, names_a_period: bool = False) -> AnswerType:
    """A question about a reporting period asks for a figure, unless it asks for reasons."""
    if _EXPLANATION.search(question):
        return "text"
    asked = (kind for kind, (pattern, _) in _PATTERNS.items() if re.search(pattern, question, re.I))
    return next(asked, "number" if names_a_period else "text")


def gives(kind: AnswerType, text: str) -> bool:
    return kind in _PATTERNS and bool(re.search(_PATTERNS[kind][1], text, re.I))


def has_quantity(text: str) -> bool:
    """A duration or an amount, which is what a reader most often came for."""
    return gives("duration", text) or gives("amount", text)
