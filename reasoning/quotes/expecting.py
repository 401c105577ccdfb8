"""The kind of answer that a question asks for, and whether a text gives one."""

import re

_NUMBER = (
    r"(?:\d|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|twelve|fifteen|twenty|thirty|sixty|ninety"
    r"|hundred)\b|[一二两三四五六七八九十百千万])"
)
_PERIOD = (
    rf"{_NUMBER}\)?[ -]?(?:business |calendar |working )?"
    r"(?:(?:second|minute|hour|day|week|month|year)s?\b|个?[秒分小天日周月年])"
)
_DATE = (
    r"\b(?:1\d|20)\d\d\b|\d:\d\d|\b(?:january|february|march|april|june|july|august|september|october"
    r"|november|december)\b"
)
_AMOUNT = rf"[$€£¥] ?\d|{_NUMBER} ?(?:%|percent|per cent|dollars|euros?|pounds|元|美元)"
_PERMISSION = (
    r"\b(?:approv|permi|allow|consent|prohibit|forbid|(?:may|must|shall|can) ?(?:not|only)\b|nobody may)"
    r"|不得|禁止|允许|批准"
)
_ASKED_AND_GIVEN = [
    (
        r"\bhow (?:long|soon|quickly|often|old|much (?:notice|warning|time))\b|\bdeadline|多久|多长时间|期限",
        _PERIOD,
    ),
    (r"(?:^|, )(?:when )?(?:may|can|could)\b|\b(?:allowed|permitted)\b|可以|允许|能否", _PERMISSION),
    (r"(?:^|, )when\b|\bwh(?:at|ich) (?:year|date|time)\b|何时|什么时候|哪一?[年天]", f"{_PERIOD}|{_DATE}"),
    (r"\b(?:costs?|charges?|prices?|fees?|owes?|penalty|cap|the most)\b|多少钱|费用|价格", _AMOUNT),
    (r"\bhow (?:much|many|wide|thick|far|fast|big|large|high|deep|cold|hot)\b|多[少大高远深]|几", _NUMBER),
]
_ANY = re.compile(f"{_PERIOD}|{_AMOUNT}", re.I)


def has_figure(question: str, text: str) -> bool:
    """Whether the text states a period or an amount, which is what a reader most often came for."""
    return _expected(question) != _PERMISSION and bool(_ANY.search(text))


def gives_expected(question: str, text: str) -> bool:
    """Whether the question asks for a period, permission, date, amount or count that the text gives."""
    expected = _expected(question)
    return bool(expected and re.search(expected, text, re.I))


def _expected(question: str) -> str | None:
    return next((given for asked, given in _ASKED_AND_GIVEN if re.search(asked, question, re.I)), None)
