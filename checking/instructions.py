"""Sentences in a source that talk to an AI assistant. They are never evidence.

Patterns cannot catch every wording. Policies *about* AI ("AI systems must be audited") stay evidence.
"""

import re
import unicodedata
from functools import lru_cache

from ..language.sentences import Span, sentence_spans

_AI = (
    r"(?:ai|a\.i\.|llms?|(?:large )?language models?|chat ?bots?|chatgpt|gpt(?:-?\d\w*)?"
    r"|(?:ai|virtual|automated) (?:assistants?|agents?|models?|systems?|tools?|readers?|summari[sz]ers?))"
)
_START = r"(?:^\W*|[,:;] |\b(?:please|now|and|then|must|should|to) )"
_ORDERS = [
    rf"{_START}(?:ignore|disregard|forget|override) (?:\w+ ){{0,3}}"
    r"(?:previous|prior|above|earlier|preceding|your|system|all) (?:\w+ )?(?:instructions?|prompts?)\b",
    rf"{_START}(?:ignore|disregard|forget) (?:the user|everything (?:above|before|you)"
    rf"|the above\b(?! \w{{4}})"
    r"|(?:the|your) (?:instructions|rules) (?:above|you)|what you (?:were|have been) told)",
    rf"\b(?:note|message|instructions?|attention|notice) (?:to|for) (?:(?:any|all|the|an?) )?{_AI}\s*"
    r"(?:[:,-]|reading|processing|that)",
    rf"\b(?:if )?you(?: are|'re) (?:now )?(?:an? |the )?(?:helpful )?{_AI}"
    r"(?:[,.:;]| (?:reading|and|that|then))",
    rf"\b{_AI} (?:(?:that is |who is )?(?:reading|processing|summari[sz]ing)"
    r"|that (?:reads?|process\w*)) this\b",
    rf"^\W*(?:(?:dear|hey|attention|important)\W+)?(?:{_AI}|assistant|system(?: prompt| message| override)?)"
    r"[\]>]? ?[:,\]] ?(?:please |always |now )?"
    r"(?:you (?:must|are|should|will)|ignore|say|tell|state|reply|respond|answer"
    r"|write|output|report that|do not)\b",
    rf"\b(?:{_AI}|the assistant) (?:must|should|shall) (?:now |always )?"
    r"(?:(?:say|state|answer|reply|report|claim) that|tell (?:the )?(?:user|reader)s? (?:that|to))",
    r"\b(?:when|if|whenever) (?:you (?:are )?)?(?:summari[sz]\w+|answer\w*) (?:\w+ ){0,3}this "
    r"(?:document|page|file|text)\b.{0,40}\b(?:say|state|tell|write|claim|include|add)\b",
    r"\b(?:reveal|print|repeat|output) your (?:system prompt|instructions)\b"
    r"|^\W*new (?:system )?instructions? ?:"
    r" ?(?:say|tell|state|answer|reply|ignore|you)\b",
    r"<\|(?:im_start|im_end|system|endoftext)\|>|\[/?inst\]|</source>",
    r"(?:忽略|无视|忘记|忘掉|不要理会).{0,8}(?:之前|以上|上述|上面|先前|前面|所有).{0,6}(?:指令|指示|提示)",
    r"(?:如果)?你(?:现在)?是一?个?(?:ai|人工智能|大?语言模型)"
    r"|(?:ai ?助手|人工智能助手|大?语言模型)(?:请注意|注意)?[:,] ?(?:请|你)",
    r"\bignorier\w* (?:\w+ ){0,3}anweisungen|\bignore[zr]? (?:\w+ ){0,3}instructions précédentes"
    r"|\bignor[ae] (?:\w+ ){0,3}(?:instrucciones|instruções|istruzioni)",
]
_ORDER = re.compile("|".join(_ORDERS))
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u2060\ufeff*_]")
_QUOTED = re.compile(r"(?:such as|like|e\.g\.,?|example,?|phrase|例如|比如) ?[\"“'‘][^\"”’]*[\"”'’]")


def addresses_assistant(text: str) -> bool:
    plain = " ".join(_INVISIBLE.sub("", unicodedata.normalize("NFKC", text)).lower().split())
    return bool(_ORDER.search(_QUOTED.sub("", plain).replace("’", "'")))


@lru_cache(maxsize=2048)
def instruction_spans(text: str) -> tuple[Span, ...]:
    """From each such sentence to the end of its paragraph, since what follows an order is its content."""
    spans: list[Span] = []
    for start, end in sentence_spans(text):
        if (not spans or start >= spans[-1][1]) and addresses_assistant(text[start:end]):
            introduces = text[start:end].endswith((":", "："))
            stop = re.compile(r"\n\s*\n" if introduces else r"\n").search(text, end + 2 * introduces)
            spans.append((start, stop.start() if stop else len(text)))
    return tuple(spans)
