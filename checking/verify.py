"""Check a draft that was written elsewhere, sentence by sentence."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from ..errors import UsageError
from ..evidence import Claim, Evidence
from .alignment import Alignment
from .checker import Checker, Examination
from .drafts import Sentence, read_draft
from .facts import facts_of
from .inferences import is_opinion
from .judging import Case, Judgement, case_of, examination_of
from .statements import Statement, statements_of
from .versions import superseded
from .words import words_of

Search = Callable[[str], Sequence[Evidence]]
Judge = Callable[[Sequence[Case], Sequence[Statement]], Sequence[Judgement | None]]
Progress = Callable[[int, int], None]  # sentences done, and in all

LONGEST_DRAFT = 500_000  # characters
STATES_NO_FACT = "It states no fact."
CHECKED_WITH_ITEMS = "It is checked with what it introduces."

_JUDGED_TOGETHER = 12  # sentences, each of which brings its own passages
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


@dataclass
class _Entry:
    sentence: Sentence
    evidence: Sequence[Evidence]

    @property
    def inferred(self) -> bool:
        return self.sentence.inferred or is_opinion(self.sentence.text)


def verify_draft(
    markdown: str,
    search: Search,
    checker: Checker,
    judge: Judge | None = None,
    progress: Progress | None = None,
) -> list[Claim]:
    """A claim for each sentence, item and row. An unsupported one cites what the sources say instead."""
    if len(markdown) > LONGEST_DRAFT:
        raise UsageError(f"A draft may have {LONGEST_DRAFT:,} characters. Verify this one in parts.")
    sentences, step = read_draft(markdown), _JUDGED_TOGETHER if judge else 1
    claims: list[Claim] = []
    for start in range(0, len(sentences), step):
        batch = sentences[start : start + step]
        entries = [_Entry(s, evidence_for(_query(s), search)) for s in batch if not _states_nothing(s)]
        found = _judged(entries, checker, judge) if judge else [_examined(e, checker) for e in entries]
        decided = {e.sentence: _claim(e, each, checker) for e, each in zip(entries, found, strict=True)}
        claims += [decided.get(sentence) or _passed_over(sentence) for sentence in batch]
        if progress:
            progress(len(claims), len(sentences))
    return claims


def evidence_for(sentence: str, search: Search) -> list[Evidence]:
    """The passages for the whole sentence, and for each of its facts that those do not cover."""
    found, facts = list(search(sentence)), facts_of(sentence)
    for fact in facts if len(facts) > 1 else ():
        if Alignment(fact, statements_of(found)).coverage < 0.6:
            found += search(fact)[:2]
    return list({item.key: item for item in found}.values())


def _query(sentence: Sentence) -> str:
    text = f"{sentence.follows} {sentence.text}" if sentence.follows else sentence.in_context
    # "Invoices are due in 30 days" is about the supplier that its heading names.
    return f"{sentence.heading[:100]}: {text[-900:]}".strip(": ")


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


def _bare_claim(sentence: Sentence, reason: str) -> Claim:
    return Claim(
        text=sentence.text, block=sentence.block, form=sentence.form, cells=sentence.cells, reason=reason
    )


def _passed_over(sentence: Sentence) -> Claim:
    return _bare_claim(sentence, CHECKED_WITH_ITEMS if sentence.introduces else STATES_NO_FACT)


def _examined(entry: _Entry, checker: Checker) -> Examination:
    """By the current sources, unless only a superseded one supports it."""
    found = _examined_by(entry, checker, current=True)
    if found.supported or not superseded(entry.evidence):
        return found
    earlier = _examined_by(entry, checker, current=False)
    return earlier if earlier.supported or (earlier.statements and not found.statements) else found


def _examined_by(entry: _Entry, checker: Checker, current: bool) -> Examination:
    old = superseded(entry.evidence)
    evidence = [item for item in entry.evidence if (item.document not in old) == current]
    return checker.examine(entry.sentence.in_context, evidence, entry.inferred, entry.sentence.follows)


def _judged(entries: Sequence[_Entry], checker: Checker, judge: Judge) -> list[Examination]:
    found = [
        checker.examine_exactly(e.sentence.in_context, e.evidence, e.inferred, e.sentence.follows)
        for e in entries
    ]
    undecided = [at for at, each in enumerate(found) if not each.is_exact and entries[at].evidence]
    if undecided:
        evidence = {item.key: item for at in undecided for item in entries[at].evidence}
        in_order = sorted(evidence.values(), key=lambda item: (item.document, item.start))
        cases = [case_of(entries[at].sentence, entries[at].inferred) for at in undecided]
        for at, judgement in zip(undecided, judge(cases, statements_of(in_order)), strict=True):
            closest = found[at].statements
            found[at] = examination_of(judgement, closest) if judgement else _examined(entries[at], checker)
    return found


def _claim(entry: _Entry, found: Examination, checker: Checker) -> Claim:
    old = superseded([*entry.evidence, *(statement.evidence for statement in found.statements)])
    outdated = found.supported and all(s.evidence.document in old for s in found.statements)
    if outdated:
        current = _examined_by(entry, checker, current=True)
        outdated = not current.supported
        found = _outdated(entry.sentence, current, found) if outdated else current
    if entry.inferred and not (found.is_exact or found.contradicted or outdated):
        claim = _bare_claim(entry.sentence, "It is the writer's own reasoning or advice.")
        return claim.model_copy(update={"verdict": "inference"})
    claim = _bare_claim(entry.sentence, found.reason)
    claim.verdict = "quoted" if found.verbatim and found.supported else found.verdict
    claim.citations, claim.superseded = found.citations, outdated
    return claim


def _outdated(sentence: Sentence, current: Examination, earlier: Examination) -> Examination:
    """What only a superseded source says is wrong today, if a current one says otherwise."""
    reason = f"Only a superseded source says this ({earlier.statements[0].evidence.name})."
    if sentence.outdated or _ABOUT_THE_PAST.search(sentence.text) or not current.statements:
        return replace(earlier, reason=reason)
    statements = [*current.statements[:1], *earlier.statements]
    return replace(current, reason=f"{reason} {current.reason}", statements=statements)
