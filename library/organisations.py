"""The organisations that a document's first page names: whose it is, and the parties to it."""

import re

from ..language.terms import HAN, STOP_WORDS

_MOST = 8
_FORMS = """Inc Incorporated Corp Corporation Co Company Ltd Limited LLC L.L.C LLP L.L.P LP L.P PLC plc Pty
Pte GmbH AG KG SE SA S.A SAS SARL S.p.A SpA S.r.l BV B.V NV N.V AB AS A/S ASA Oy K.K N.A"""
_LEGAL_FORM = "(?:{})(?![\\w-]|,? \\d{{5}})\\.?".format(
    "|".join(sorted({re.escape(f) for form in _FORMS.split() for f in (form, form.upper())}, key=len)[::-1])
)
_ENDING = re.compile(rf"(?:,? (?:& |and )?{_LEGAL_FORM})+$")
_NEXT_SENTENCE = re.compile(rf"( {_LEGAL_FORM})(?<=\.) [A-Z][a-z]*$")  # "Halden Depot LLC. It"
_INSTITUTION = re.compile(
    r"(?i)\b(?:university|college|institute|bank|foundation|association|authority|council|ministry|hospital"
    r"|society|group|holdings|partners|laboratories|agency|organi[sz]ation)$"
    r"|\b(?:university|bank|ministry|department|institute|city|county|college) of \w"
)
_WORD = r"(?:[A-ZÀ-Þ]|\d+[A-Z]|[a-z]{1,2}[A-Z])[\w'’&/-]*(?:\.\w+)*"
_NAME = re.compile(
    rf"(?<![\w.'’-])(?:\d{{1,4}} (?=[A-Z]{{2}}))?{_WORD}"
    rf"(?:,? {_LEGAL_FORM}| (?:(?:of the|of|de|du|&) )?{_WORD}){{0,9}}"
)
# In a line of capitals, these stand between names.
_BETWEEN_NAMES = re.compile(
    r"\b(?:AND|BY|BETWEEN|AMONG|WITH|FOR|TO|THIS|THE|WHEREAS|IF|YOU|SUCH|AGREEMENT|CONTRACT|Agreement|Between|Whereas)\b"
)
# A row such as "| Client: | Acme Ltd |" names a party. Other rows list things.
_UNLABELLED_ROW = re.compile(r"(?m)^\|(?![^|\n]*[:：] \|).*")
_TICKER = re.compile(r"(?:,? ?\([^()]{1,40}\))?? ?\((?:[A-Za-z]{3,8}(?: \w+)?): ?([A-Z][A-Z.]{0,5})\)")
_CAPTION = re.compile(
    r"(?im)^[^\w\n]*(\w[^\n|(]{1,80}?)[\s|]*\((?:exact )?name of (?:the )?(?:registrant|issuer)"
)
_SYMBOL_COLUMN = re.compile(r"(?im)^(\|.*?)(?:trading|ticker) symbol.*\n(\|.*)")
_DESCRIBED = re.compile(
    r"(?:,|,? \([^()]{1,40}\),?) an? (?:[\w.-]+ ){0,5}?(?:corporation|company|partnership)\b", re.IGNORECASE
)
_PARTY = re.compile(r"(?i)\b(?:between|among|amongst):?\s+(?:\(1\) )?(?:the )?$")
_SECOND_PARTY = re.compile(r"[”\"]\),? and (?:the )?$")
_DEFINED = re.compile(r",? \((?:the |hereinafter )?[\"“]")
_CHINESE = re.compile(
    rf"[{HAN}（）]{{2,20}}?(?:有限责任公司|股份有限公司|有限公司|公司|集团|银行|大学|研究院|研究所)"
)
_BEFORE_CHINESE = re.compile(r".*(?:[的与由是在及对向]|甲方|乙方|关于|[年月日])")
_CHINESE_FORM = re.compile("(?:股份|集团|有限|责任|公司)+$")
# A filing names these, and is not about them.
_MARKET = re.compile(r"(?i)stock (?:exchange|market)|\bnasdaq\b")
_KINDS = """limited liability public private holding holdings parent company corporation group bank agency
authority college council legal government party"""
_GENERIC = STOP_WORDS | frozenset(_KINDS.split())


def organisations_in(page: str) -> tuple[list[str], list[str]]:
    """Their names as printed, the issuer's first; and what else they go by: short names and tickers."""
    issuers, tickers, others = _CAPTION.findall(page), _listed_symbols(page), []
    text = _BETWEEN_NAMES.sub(lambda word: word[0].lower(), _UNLABELLED_ROW.sub("", page))
    for match in _NAME.finditer(text):
        name = match[0] if _ENDING.search(match[0]) else _NEXT_SENTENCE.sub(r"\1", match[0])
        name = name.removeprefix("The ").removesuffix("’s").removesuffix("'s")
        before = text[max(0, match.start() - 30) : match.start()]
        if ticker := _TICKER.match(text, match.end()):
            issuers.append(name)
            tickers.append(ticker[1])
        elif before.endswith((" a ", " an ", " A ", "“", '"')):
            continue  # "a Delaware Corporation", or a defined term
        elif _ENDING.search(name) or _INSTITUTION.search(name) or _is_party(before, text, match.end()):
            others.append(name)
    if not page.isascii():
        others += [_BEFORE_CHINESE.sub("", name) for name in _CHINESE.findall(page)]
    names: dict[str, str] = {}
    for name in issuers + others:
        short = short_name(name)
        if len(short) > 1 and not _MARKET.search(name) and not _GENERIC.issuperset(short.lower().split()):
            names.setdefault(short.casefold(), name)
    found = list(names.values())[:_MOST]
    return found, list(dict.fromkeys([*(s for name in found if (s := short_name(name)) != name), *tickers]))


def short_name(name: str) -> str:
    """Without its legal form: "AMAZON.COM, INC." is "AMAZON"."""
    return re.sub(r"(?i)\.com$", "", _CHINESE_FORM.sub("", _ENDING.sub("", name)))


def _is_party(before: str, text: str, end: int) -> bool:
    introduced = _PARTY.search(before) or _SECOND_PARTY.search(before)
    described = _DESCRIBED.match(text, end) and not before.endswith((", ", " of ", " in "))
    return bool(described or (introduced and _DEFINED.match(text, end)))


def _listed_symbols(page: str) -> list[str]:
    table = _SYMBOL_COLUMN.search(page)
    cells = table[2].split("|")[table[1].count("|") :] if table else []
    return [cell.strip() for cell in cells[:1] if re.fullmatch(r" ?[A-Z][A-Z.]{0,5} ?", cell)]
