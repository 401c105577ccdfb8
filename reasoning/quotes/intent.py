"""A question's intent, which decides its route and its task types."""

import re

from ...language.questions import is_comparison, points_back, split, subject, subject_terms
from ...language.terms import terms

_DOCUMENTS = (
    r"(?:documents?|docs|files?|contracts?|agreements?|polic(?:y|ies)|reports?|papers?|leases?|proposals?"
    r"|articles?|notes|memos?|invoices?|minutes|records|manuals?|statements?|resumes?|cvs?|sources)"
)
_HAS = (
    r"(?:have|has|contains?|includes?|mentions?|covers?|address(?:es)?|discuss(?:es)?|specif(?:y|ies)"
    r"|refers? to)"
)
_LACKS = (
    rf"(?:lacks?|omits?|(?:are|is) missing|(?:ha(?:ve|s)|contains?) no|(?:do(?:es)?(?: not|n['’]t)"
    rf"|fails? to|never) {_HAS}?|without)"
)
_EACH = re.compile(
    rf"(?:(?:which|what|how many|list|find|are there|do any|does any)\b.{{0,40}}?\b{_DOCUMENTS}(?: that"
    rf"| which)?"
    rf"|(?:do(?:es)?) (?:all|each|every)\b.{{0,30}}?\b{_DOCUMENTS}) (?:{_LACKS}|{_HAS}) ?(?P<a>.+)"
    rf"|which (?:of (?:the|our|my|these) )?(?:[\w-]+ ){{0,2}}[\w-]+s (?:lack|omit|are missing|do(?: not"
    rf"|n['’]t) mention) (?P<b>.+)"
    r"|哪些.{0,8}?(?:文档|文件|合同|协议|政策|报告|制度)[中里]?"
    r"(?:没有|缺少|缺乏|未|不)?(?:包含|提到|提及|涉及|规定|约定|含有|有)?了?(?P<c>.+)",
    re.I,
)
_BROAD = re.compile(
    r"\b(?:(?:main|key|major|common|recurring|overall) (?:themes?|topics?|subjects|points|ideas)|overview"
    r"|summari[sz]e|summary of|(?:write|prepare|draft|give|produce)\b.{0,30}\b(?:report|brief|briefing"
    r"|survey)"
    r"|tell (?:me|us) (?:all |everything )?about|everything about|brief (?:me|us))\b|^(?:a )?report on\b"
    rf"|what (?:are|is|do) (?:all )?(?:the|these|this|my|our) (?:{_DOCUMENTS}|folder|library) (?:about"
    rf"|cover|say)\W*$"
    r"|主题|概述|综述|总结|概览|介绍一下|(?:写|撰写|生成).{0,30}报告|(?:文档|文件"
    r"|资料).{0,4}(?:主要内容|讲了?什么)",
    re.I,
)
_ABOUT_THE_LIBRARY = frozenset(
    terms(
        """main key major common recurring overall theme topic subject point idea document docs file folder
        library collection corpus source cover across everything whole produce survey short detailed full
        word report"""
    )
)
_ABOUT_THE_LIBRARY_ZH = re.compile(
    r"这些|所有|全部|文档|文件|资料|主要|主题|内容|综述|概览|报告|一份|关于|撰?写|生成|有哪些|讲了?"
)
_DEEP = re.compile(r"\bin (?:\w+ )?(?:depth|detail)\b|\bthorough|深入|详细", re.I)
_DEEPER = re.compile(
    r"^(?:please )?(?:investigate|cross-check)\b|\b(?:every|all) angles?\b|全面调查|交叉核对", re.I
)
_CONTRACTS = frozenset(terms("contract agreement 合同 协议"))
_RELATIVE = re.compile(r"(?<=\w) (?:where|which|who|whose|whom|that|when)\b|['’]s\b| of\b|的", re.I)


def sought_in_each(question: str) -> str | None:
    """The X of "which documents have, or lack, X?"."""
    match = _EACH.fullmatch(question.strip().rstrip("?.？。"))
    if not match:
        return None
    sought = re.sub(r"^(?:an?|any|the) |,? and which\b.*", "", match["a"] or match["b"] or match["c"])
    return sought if subject_terms(sought) else None


def is_of_kind(question: str, name: str) -> bool:
    """Whether a document's name shows it to be of the kind that "which contracts ...?" asks about."""
    kind = re.search(rf"\b{_DOCUMENTS}\b|合同|协议|政策|报告|制度", question, re.I)
    words = set(terms(kind[0])) if kind else set()
    return not (_CONTRACTS if words & _CONTRACTS else words).isdisjoint(terms(name))


def without_kind(sought: str) -> str:
    """An audit clause speaks of audits, and seldom calls itself a clause."""
    kinds = (
        r"\b(?:clauses?|provisions?|sections?|paragraphs?|wording|language)\b(?: (?:on|about|for))?|的?条款"
    )
    rest = re.sub(kinds, "", sought, flags=re.I).strip()
    return rest if subject_terms(rest) else sought


def denies_having(sentence: str) -> bool:
    """ "This contract has no audit clause" is about audit clauses, and is not one."""
    return bool(
        re.search(r"\b(?:has|contains|includes|is) no (?:[\w-]+ ){1,3}(?:clause|provision)", sentence)
    )


def is_broad(question: str) -> bool:
    """Whether it asks for a survey of a subject, or of the library, and not for a fact."""
    return bool(_BROAD.search(question))


def broad_subject(question: str) -> str:
    """What a broad question is about. Empty if it is about the library as a whole."""
    words = subject(_ABOUT_THE_LIBRARY_ZH.sub(" ", question)).split()
    return " ".join(word for word in words if not set(terms(word)) <= _ABOUT_THE_LIBRARY)


def is_about_library(question: str) -> bool:
    return is_broad(question) and not broad_subject(question)


def is_multi_hop(question: str) -> bool:
    """Whether it names its subject through another: "the founder of the firm that makes X"."""
    return len(_RELATIVE.findall(question)) >= 2


def depth_asked_for(question: str) -> str | None:
    """The research task type that a request for thoroughness calls for."""
    return (
        "deeper_research" if _DEEPER.search(question) else "deep_research" if _DEEP.search(question) else None
    )


def needs_research(question: str) -> bool:
    asked = split(question)
    # "Who were they, and what did they do?" is one short answer.
    one_subject = len(asked) == 2 and points_back(asked[1].asked) and len(subject_terms(asked[1].asked)) < 2
    many = len(asked) > 1 and not one_subject
    return (
        many
        or bool(depth_asked_for(question))
        or is_broad(question)
        or is_comparison(question)
        or sought_in_each(question) is not None
    )
