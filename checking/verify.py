"""Check a draft that was written elsewhere, sentence by sentence."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from ..errors import UsageError
from ..evidence import Claim, Evidence
from .checker import Checker, Examination
from .drafts import Sentence, read_draft
from .inferences import invention, is_opinion
from .statements import refers_back
from .versions import superseded
from .words import words_of

LONGEST_DRAFT = 500_000  # characters

_ABOUT_THE_PAST = re.compile(
    r"(?i)\b(?:previous(?:ly)?|former(?:ly)?|earlier|old|used to|archived|superseded|draft|(?:19|20)\d\d)\b"
    r"|以前|原来|过去|旧"
)
_ADDRESSING = re.compile(
    r"(?i)(?:dear|hi|hello|thanks?|(?:kind|best|warm) regards|yours|sincerely)\b.{0,40}"
    r"|searched \d+ documents?\b.*|(?:to|from|cc|date|subject|re|author|收件人|日期|主题)[:：].*"
    r"|(?:this|the following) (?:memo|note|draft|brief|briefing|summary|section) (?:summari[sz]es|sets out"
    r"|describes|covers|explains|outlines)\D*"
)


def verify_draft(markdown: str, search: Callable[[str], Sequence[Evidence]], checker: Checker) -> list[Claim]:
    """A claim for each sentence, item and row. An unsupported one cites what the sources say instead."""
    if len(markdown) > LONGEST_DRAFT:
        raise UsageError(f"A draft may have {LONGEST_DRAFT:,} characters. Verify this one in parts.")
    claims, before = [], ""
    for sentence in read_draft(markdown):
        claim = Claim(text=sentence.text, block=sentence.block, form=sentence.form, cells=sentence.cells)
        if _states_nothing(sentence):
            claim.reason = (
                "It is checked with what it introduces." if sentence.introduces else "It states no fact."
            )
        else:
            query = f"{before} {sentence.text}" if refers_back(sentence.text) else sentence.in_context
            _decide(claim, sentence, search(query.strip()[-1000:]), checker)
        claims.append(claim)
        before = sentence.text
    return claims


def _states_nothing(sentence: Sentence) -> bool:
    if (
        sentence.form == "header"
        or sentence.text.endswith(("?", "？"))
        or _ADDRESSING.fullmatch(sentence.text)
    ):
        return True
    words = [word for word in words_of(sentence.text) if word.counts]
    if sentence.lead or any(word.figure for word in words):
        return not words
    unfinished = sentence.form == "sentence" and sentence.text[-1] not in '.!。！"”'
    return not words or sentence.introduces or (unfinished and len(words) < 3)


def _decide(claim: Claim, sentence: Sentence, evidence: Sequence[Evidence], checker: Checker) -> None:
    old = superseded(evidence)
    found = checker.examine_sentence(sentence, [item for item in evidence if item.document not in old])
    if old and not found.supported:
        earlier = checker.examine_sentence(sentence, [item for item in evidence if item.document in old])
        if earlier.supported:
            found, claim.superseded = _outdated(sentence, found, earlier), True
    claim.reason, claim.citations = found.reason, found.citations
    if found.supported:
        claim.verdict = "quoted" if found.verbatim else "supported"
    elif (sentence.inferred or is_opinion(sentence.text)) and not found.distorts:
        fault = invention(sentence.text, evidence)
        claim.verdict, claim.citations = "unsupported" if fault else "inference", []
        claim.reason = fault.reason if fault else "It is the writer's own reasoning or advice."
    else:
        claim.verdict = "unchecked" if found.translated and not found.fault else "unsupported"
        claim.citations = claim.citations[:3] if found.coverage >= 0.5 or found.translated else []


def _outdated(sentence: Sentence, current: Examination, earlier: Examination) -> Examination:
    """What only a superseded source says is wrong today, if a current one says otherwise."""
    name = earlier.statements[0].evidence.name
    reason = f"Only a superseded source says this ({name})."
    if current.fault and not (sentence.outdated or _ABOUT_THE_PAST.search(sentence.text)):
        statements = [*current.statements[:1], *earlier.statements]
        return replace(current, reason=f"{reason} {current.reason}", statements=statements)
    return replace(earlier, reason=reason)
