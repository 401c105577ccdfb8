"""The separate things that a question asks, and the background that they share."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from .detect import language_of
from .sentences import sentences
from .terms import STOP_WORDS, terms

_WH = r"(?:what|which|who|whom|whose|when|where|why|how)"
_AUXILIARY = r"(?:is|are|was|were|do|does|did|can|could|will|would|shall|should|may|might|must|has|have)"
_PRONOUN = r"(?:i|we|you|he|she|it|they|there)"
_PREPOSITION = (
    r"(?:for|in|on|to|with|by|at|from|under|about|during|after|before|against|within|until|above|below)"
)
_ORDER = (
    r"(?:please )?(?:compare|contrast|describe|explain|summari[sz]e|list|outline|tell (?:me|us)"
    r"|give (?:me|us)"
    r"|show (?:me|us)|write|prepare|draft|find|identify|analy[sz]e|review|discuss|assess|define"
    r"|investigate|cross-check"
    r"|brief (?:me|us))"
)
_OPENING = rf"(?:(?:{_PREPOSITION} )?{_WH}|{_AUXILIARY}|{_ORDER})\b"
_OPENS = re.compile(_OPENING, re.I)
_OPENS_ORDER = re.compile(rf"{_ORDER}\b", re.I)
_CONDITION = r"(?:if|when(?= (?:an?|the|our|my|someone|i|we|you|he|she|it|they)\b)|once|unless|suppose|given)"
_BACKGROUND = re.compile(rf"(.{{3,}}?)[,:;] (?={_OPENING})", re.I)
_GOES_ON = re.compile(r"^(?:(?:and|but|also|so|then),? )+", re.I)
_WISH = re.compile(
    r"(?:I|we)(?: also| would|['’]d)* (?:need|want|like) to know,? (?:about )?(.+)"
    rf"|(?:also|plus),? (?!.*\b{_AUXILIARY}\b)(the .+)",
    re.I,
)
_NUMBERED = re.compile(r"(?:,? and|[,;])? \(?\d\) ")
_EMPTY_CONDITION = re.compile(r"if (?:so|not|yes)", re.I)
_JOINT = re.compile(
    rf"(?:; (?:and )?|, (?:and|or|but|plus) )(?:also |then )?(?={_OPENING}|{_CONDITION}\b|whether\b)"
    rf"| and (?:also |then )?(?=(?:{_PREPOSITION} )?{_WH}\b|{_AUXILIARY} {_PRONOUN}\b|whether\b)",
    re.I,
)
_SERIES = re.compile(rf", (?={_OPENING})", re.I)
_AFTERTHOUGHT = re.compile(rf"{_WH}(?: not)?|how \w+|{_PREPOSITION} {_WH}(?: \w+)?", re.I)
_TWO_CASES = re.compile(
    rf"(.+?),? ({_PREPOSITION}|if|when) ((?:(?! \2 )[^,])+?),? (?:and|or|versus|vs\.?) \2 ([^,]+)", re.I
)
_COMPARISON = re.compile(
    r"(?:compare|contrast) (?P<a>.+?) (?:with|to|against|and|versus|vs\.?) (?P<b>.+)"
    r"|.*\b(?:differences?|similarities|comparison) (?:between|of) (?P<c>.+?) (?:and|with) (?P<d>.+)"
    r"|how (?:do|does|did|is|are) (?P<e>.+?) (?:differ|compare|different) (?:from|with|to) (?P<f>.+)"
    r"|how (?:do|did) (?P<g>.+?) and (?P<h>.+?) (?:differ|compare)(?P<i> .+)?"
    r"|请?(?:比较|对比)一?下?(?P<j>.+?)[和与跟](?P<k>.+?)(?:的(?:区别|异同|不同|差异))?"
    r"|(?P<l>.+?)[和与跟](?P<m>.+?)(?:之间)?(?:有什么|有何|有哪些|的)(?:区别|不同|差异|异同).*",
    re.I,
)
_LIST_COMMA = re.compile(r",? (?:and|or) |, |[、和与及]")
_POINTS_BACK = re.compile(
    r"\b(?:it|its|they|them|their|he|she|his|her|him|this|these|those)\b"
    rf"|(?:{_AUXILIARY}|{_PREPOSITION}|of) that\b|\bthat$|[它他她该其]|这[个些种项]",
    re.I,
)
_DEMONSTRATIVE = re.compile(r"\b(?:that|this|these|those)\b|[这该]", re.I)
_ASKS_FOR_A_THING = re.compile(
    rf"^(?:(?:{_PREPOSITION} )?(?:who|whom|which)|what (?!{_AUXILIARY}\b|happens|if)\w+|(?:is|are) there)\b"
    r"|谁|哪",
    re.I,
)
_ADJECTIVE = re.compile(r"\w+(?:ed|al|ic|ary|ive)|\w*paid|free|new|old|private|short|long|small|large", re.I)
_ASKS_ZH = re.compile(
    r"什么|哪|谁|多少|多[久长大高远]|几|如何|怎[么样]|为何|是否|能否|可否|有没有|有无|何[时处地种]|[吗呢]$"
    r"|^请?(?:比较|对比|介绍|说明|解释|总结|概述|列出|分析|写)"
)
_WITH_CONTEXT = re.compile(r"(.+?)(?: \((.+)\)|（(.+)）)")
# Words that say how to answer, and not what about.
_FRAMING = """please compare contrast describe explain summarise summarize summary list outline tell give show
write prepare brief briefing overview many much long often must may might shall need get
happen happens say says said mean means kind sort thing things anything something someone know want like
regarding exactly simply really just whether investigate thoroughly"""
_FRAMING_TERMS = frozenset(terms(_FRAMING))
_FRAMING_PHRASES = re.compile(
    r"^[Dd]raft(?= an? )|\b(?:\d[\d,]*[- ]word )?[Rr]eport(?= (?:on|about|covering|comparing)\b)"
    r"|\bin (?:depth|detail)\b|^[Cc]ross-check"
    r"|请问|为什么|什么时[候间]|怎么办|几[个次]|什么样?"
    r"|哪[些个里一儿年]?|谁|多少|多[久长大高远]|如何|怎么样?|怎样|为何|是否|能否"
    r"|可否|有没有|何[时处地种]"
    r"|有着?(?=什么|哪|怎|何|多)|叫做?(?=什么)|大约|大概|[吗呢的了是几]|^请|介绍|一下|总结|概述|列出"
)
_INSTRUCTION = re.compile(
    r"(?:^|, (?:then )?)(?:please |kindly )?(?:assume|imagine|pretend|act as|you are|you['’]re|answer|respond"
    r"|reply|round|use|using|base|rely|refer|cite|keep|be (?:brief|concise|specific)|state|provide|express"
    r"|format|give (?!me|us)|address|calculate|compute|help)\b"
    r"|^(?:according to|based on|by \w+ing)\b"
    r"|^please\b|\b(?:your|the following) (?:answer|question)|\bthe question\b|^(?:请用|请以|假设你|你是)",
    re.I,
)
MOST_PARTS = 24
_LONGEST_CLAUSE = 600  # characters; a longer sentence is pasted text, and is not taken apart


@dataclass(frozen=True)
class Part:
    """One thing asked."""

    asked: str  # in the user's words
    context: str = ""  # what the rest of the question says that it is about
    refers_back: bool = False  # it needs the answer to the part before it

    @property
    def query(self) -> str:
        """Both in one line, which `as_part` reads back."""
        if not self.context:
            return self.asked
        if language_of(self.asked) == "zh":
            return f"{self.asked}（{self.context}）"
        return f"{self.asked} ({self.context})"


def as_part(query: str) -> Part:
    """A query as one thing asked, with any context in closing brackets."""
    query = " ".join(query.split())
    match = _WITH_CONTEXT.fullmatch(query) if query.endswith((")", "）")) else None
    return Part(match[1], match[2] or match[3]) if match else Part(query)


def parts(question: str) -> list[str]:
    """The separate things asked, each able to stand alone as a search."""
    return [part.query for part in split(question)]


def split(question: str) -> list[Part]:
    whole = as_part(question)
    background = [whole.context] if whole.context else []
    clauses: list[Part] = []
    openings = set()  # the clauses that begin a sentence
    for sentence in sentences(whole.asked if whole.context else question):
        sentence = re.sub(r"^(?:[-*•]|\(?\d{1,2}[.)]) ", "", " ".join(sentence.split()))
        if len(sentence) > _LONGEST_CLAUSE:
            return [whole]
        in_chinese = language_of(sentence) == "zh"
        told, asked = _chinese(sentence) if in_chinese else _english(sentence, follows=bool(clauses))
        background += filter(None, told)
        openings.add(len(clauses))
        clauses += asked
    found: list[Part] = []
    for index, clause in enumerate(clauses[:MOST_PARTS]):
        found += _cases(_in_context(clause, clauses[:index], background, index in openings))
    if len(found) == 1 and len(sentences(question)) == 1 and len(subject_terms(question)) < 20:
        return [whole]
    return list(dict.fromkeys(found))[:MOST_PARTS] or [whole]


def subject_terms(text: str) -> list[str]:
    """The distinct terms that say what a question is about."""
    found = terms(_FRAMING_PHRASES.sub(" ", text))
    return [term for term in dict.fromkeys(found) if term not in _FRAMING_TERMS]


def subject(text: str) -> str:
    """A question without its asking words: "How long is the notice period?" gives "notice period"."""
    words = [word.strip(",;:?.!，。？！") for word in _FRAMING_PHRASES.sub(" ", text).split()]
    return " ".join(word for word in words if word.lower() not in STOP_WORDS and subject_terms(word))


def points_back(text: str) -> bool:
    return bool(_POINTS_BACK.search(text.rstrip("?？. ")))


def is_question(text: str) -> bool:
    """Whether it is worded as a question or a request, with or without a question mark."""
    return bool(_OPENS.match(text) or _ASKS_ZH.search(text.rstrip("？?。")))


def is_comparison(question: str) -> bool:
    return any(
        _COMPARISON.fullmatch(sentence.rstrip("?.？。"))
        for sentence in sentences(question)
        if len(sentence) <= _LONGEST_CLAUSE
    )


def is_instruction(sentence: str) -> bool:
    """Whether it says how to answer, or as whom, and nothing about the subject."""
    return bool(_INSTRUCTION.search(sentence)) and not sentence.endswith(("?", "？"))


def _in_context(clause: Part, earlier: Sequence[Part], background: Sequence[str], opens: bool) -> Part:
    """A clause with what it leaves unsaid."""
    context = [*background, clause.context]
    own = len(subject_terms(clause.asked))
    pronoun = _POINTS_BACK.search(clause.asked.rstrip("?？")) if earlier else None
    # A pronoun stands for an answer only if the clause before asks for a thing, and nothing nearer fits:
    # neither the background, nor a noun of its own clause.
    needs_answer = bool(
        pronoun
        and _ASKS_FOR_A_THING.search(earlier[-1].asked)
        and (_DEMONSTRATIVE.search(pronoun[0]) or not background)
        and len(subject_terms(clause.asked[: pronoun.start()])) < 3
    )
    if needs_answer:
        context.append(subject(earlier[-1].asked))
    if earlier and not background and own < (5 if pronoun else 2 if opens else 3):
        context.append(subject(earlier[0].asked))
    return Part(clause.asked, _joined(context), needs_answer)


def _english(sentence: str, follows: bool) -> tuple[list[str], list[Part]]:
    """The background that a sentence gives, and the clauses that it asks.

    A condition that `follows` something asked is no background: it holds for the rest of its own sentence.
    """
    text = sentence.rstrip("?.! ")
    if wish := _WISH.fullmatch(text):
        text = wish[1] or wish[2]
        if not _OPENS.match(text):
            return [], [Part(_capital(text))]
    stem, *listed = _NUMBERED.split(text)
    if len(listed) > 1 and (_OPENS.match(stem) or stem.lower().endswith("questions:")):
        about = subject(re.sub(r"(?i)questions:$", "", stem))
        return [], [Part(_as_asked(each) if _OPENS.match(each) else _capital(each), about) for each in listed]
    told, text = _background(_GOES_ON.sub("", text) if follows else text)
    if not (sentence.endswith("?") or _OPENS.match(text)):
        return [sentence.rstrip(".! ")], []
    pieces = _JOINT.split(text)
    clauses: list[Part] = []
    told, first, standing = ("", told, "") if follows else (told, "", "")
    for index, piece in enumerate(pieces):
        condition, piece = _background(piece) if index else (first, piece)
        # A bare comma parts questions only in a series: elsewhere it opens a relative clause.
        for clause in _SERIES.split(piece) if index < len(pieces) - 1 else [piece]:
            if clauses and _AFTERTHOUGHT.fullmatch(clause):
                clauses[-1] = replace(clauses[-1], asked=f"{clauses[-1].asked.rstrip('?')} and {clause}?")
            else:
                clauses.append(Part(_as_asked(f"{condition}, {clause}"), "" if condition else standing))
            if condition and not _EMPTY_CONDITION.fullmatch(condition):
                standing = condition
            condition = ""
    # "When and where was it signed?" is one question.
    if any(len(clause.asked.split()) < 3 and not subject_terms(clause.asked) for clause in clauses[:-1]):
        return [told], [Part(_as_asked(f"{first}, {text}"))]
    return [told], clauses


def _background(text: str) -> tuple[str, str]:
    """Parts "If we cancel, what do we owe" into its condition and its question."""
    if _OPENS.match(text) and not re.match(_CONDITION, text, re.I):
        return "", text
    match = _BACKGROUND.match(text)
    return (match[1], text[match.end() :]) if match else ("", text)


def _chinese(sentence: str) -> tuple[list[str], list[Part]]:
    told: list[str] = []
    asked: list[Part] = []
    for clause in re.split(r"[，,；;]", sentence.rstrip("？?。！!")):
        clause = re.sub(r"^(?:以及|并且|另外|还有|而且|此外)", "", clause.strip())
        if _ASKS_ZH.search(clause):
            asked.append(Part(clause + ("？" if sentence.endswith(("？", "?")) else "")))
        elif asked:
            asked[-1] = Part(f"{asked[-1].asked.rstrip('？')}，{clause}？")
        else:
            told.append(clause)
    if not asked and sentence.endswith(("？", "?")):
        return [], [Part(sentence)]
    return told, asked


def _cases(part: Part) -> list[Part]:
    """One part for each case, where a clause asks the same of several."""
    text = part.asked.rstrip("?？")
    if match := _COMPARISON.fullmatch(text):
        first, second, *aspect = filter(None, match.groups())
        if all(subject_terms(side) for side in (first, second)) and not points_back(first):
            aspect = [re.sub(r"^ (?:on|in terms of|in|regarding) ", "", each) for each in aspect]
            if tail := re.fullmatch(r"(.+?) (?:on|in terms of|regarding|as to|with respect to) (.+)", second):
                second, aspect = tail[1], [tail[2]]
            # In "primary and secondary sources" the first side borrows its noun.
            borrowed = second.split()[1:] if len(first.split()) == 1 else []
            sides = [re.sub(r"(?i)^the ", "", side.strip()) for side in (first, second)]
            about = "".join(f": {each.strip()}" for each in aspect)
            return [
                Part(_capital(sides[0]) + about, _joined([" ".join(borrowed), part.context])),
                Part(_capital(sides[1]) + about, part.context),
            ]
    if match := _TWO_CASES.fullmatch(text):
        stem, word, *cases = match.groups()
        if _ADJECTIVE.fullmatch(cases[0]):  # "for paid and for free services"
            cases[0] = " ".join([cases[0], *cases[1].split()[1:]])
        # A far longer second case holds the rest of the sentence.
        if len(stem.split()) > 2 and len(cases[1].split()) <= len(cases[0].split()) + 4:
            return [replace(part, asked=_as_asked(f"{stem} {word} {case}")) for case in cases]
    if re.search(r"\b(?:each|these|them)$", text) and (listed := re.search(r": ([^;:]+)", part.context)):
        shared = part.context[: listed.start()]
        return [Part(_capital(item), _joined([shared, subject(text)])) for item in _items(listed[1])]
    listed = re.fullmatch(r"(.+?)(?::|,? (?:covering|including)) (.+,.+|.+ and .+)", text)
    if listed and _OPENS_ORDER.match(text):
        return [
            Part(_capital(item), _joined([subject(listed[1]), part.context])) for item in _items(listed[2])
        ]
    if (order := _OPENS_ORDER.match(text)) and re.search(r", .+ and ", text):
        return [Part(_capital(item), part.context) for item in _items(text[order.end() :])]
    return [part]


def _items(listed: str) -> list[str]:
    return [item.strip() for item in _LIST_COMMA.split(listed) if item.strip()]


def _as_asked(clause: str) -> str:
    clause = _capital(clause.strip(" ,;"))
    return clause if _OPENS_ORDER.match(clause) else clause + "?"


def _capital(text: str) -> str:
    """With a capital first letter, unless its first word is spelt like `iOS` or `asyncio.run`."""
    return text[:1].upper() + text[1:] if re.match(r"[a-z]+(?:[ ,'’-]|$)", text) else text


def _joined(pieces: Sequence[str]) -> str:
    return "; ".join(dict.fromkeys(piece.strip() for piece in pieces if piece.strip()))
