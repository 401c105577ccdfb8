"""Does this evidence support this sentence? Rules name the faults, and entailment settles the rest."""

import re
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, field, replace
from itertools import groupby

from ..errors import UsageError
from ..evidence import Citation, Evidence, Verdict
from ..language.detect import language_of
from ..language.terms import fold
from ..models.local import Entailment, LocalModels
from .additions import additions
from .amounts import replaced_figures, unknown_figures, wrong_figures
from .drafts import Sentence
from .faults import Fault, invented_quotes, obeyed_instruction
from .meaning import negations, opposites, swapped_roles, toggled_negations
from .names import borrowed_names, mixed_rows, replaced_words, unknown_names
from .statements import Statement, passage_of, statements_of
from .support import Support, phrase
from .words import keys_of, words_of

LONGEST_CLAIM = 2000  # characters
THRESHOLD = 0.5  # a claim is supported from this score up

_COVERED = 0.67  # the share of a claim's words that scores THRESHOLD
_COVERED_IF_READ = 0.62  # enough for a longer claim in which the model has found no contradiction
_MOST_WORDS = 300
_LABEL = re.compile(r"[^\s:]+(?: [^\s:]+){0,2}: (?=[A-Z])")
_SHORT = 6  # words
_SURE = 0.9  # entailment that overrules a fault which is not firm
_TRANSLATED_FROM = 12  # statements that a translation is judged against, when no figure places it
_RELATED = 0.25  # with fewer of its words than this, a source is about something else


@dataclass
class Examination:
    score: float
    reason: str
    statements: list[Statement] = field(default_factory=list)  # that support it, or else come nearest
    fault: Fault | None = None
    doubtful: bool = False  # no rule objects, but a better reader could decide either way
    verbatim: bool = False
    wanted: Set[str] = frozenset()  # the words that its citations must hold
    coverage: float = 0.0
    translated: bool = False  # it is not in its source's language
    distorts: bool = False  # it has a source's wording, with the meaning changed
    with_lead: bool = False  # an item was read as going on from its lead-in

    @property
    def supported(self) -> bool:
        return self.score >= THRESHOLD

    @property
    def citations(self) -> list[Citation]:
        cited = [statement.cite(self.wanted) for statement in self.statements]
        documents = [citation.document for citation in cited]
        cited.sort(key=lambda citation: (documents.index(citation.document), citation.start))
        return list({(c.document, c.start): c for c in cited}.values())


class Checker:
    def __init__(self, models: LocalModels) -> None:
        self._models = models

    def check(self, claim: str, evidence: str | Evidence | Sequence[str | Evidence]) -> Verdict:
        if len(claim) > LONGEST_CLAIM:
            raise UsageError(f"A claim may have {LONGEST_CLAIM:,} characters. Use verify for a longer text.")
        given = [evidence] if isinstance(evidence, str | Evidence) else evidence
        found = self.examine(
            claim, [Evidence(document="", text=e) if isinstance(e, str) else e for e in given]
        )
        return Verdict(supported=found.supported, score=round(found.score, 3), reason=found.reason)

    def examine(self, claim: str, evidence: Sequence[Evidence]) -> Examination:
        claim = " ".join(claim.split())
        if len(claim) > LONGEST_CLAIM or len(words_of(claim)) > _MOST_WORDS:
            return Examination(0, "It is too long to check as one sentence.")
        support = Support(claim, statements_of(evidence))
        if fault := obeyed_instruction(support, evidence):
            return Examination(0, fault.reason, fault=fault)
        bare = _bare(claim)
        if same := next(
            (s for s in support.candidates if _bare(s.piece.text) == bare and not s.piece.denied), None
        ):
            return Examination(1, "The source says this word for word.", [same], verbatim=True)
        if _is_translation(support):
            return _examine_translation(support)
        if support.coverage < _RELATED:
            return Examination(support.coverage / 2, "The source says nothing on this.")
        return replace(self._weigh(support), wanted=support.wanted, coverage=support.coverage)

    def examine_sentence(self, sentence: Sentence, evidence: Sequence[Evidence]) -> Examination:
        """An item is read after its lead-in and a row under its header. Where those only label it, alone."""
        if sentence.lead is None:
            return self.examine(sentence.in_context, evidence)
        lead = words_of(sentence.lead.text)
        denies = any(word.denies for word in lead) and not sentence.cells
        if sentence.stands_alone and not denies:
            return self.examine(sentence.text, evidence)
        whole = self.examine(sentence.in_context if sentence.cells else sentence.after_lead, evidence)
        given = {key for statement in whole.statements for key in statement.piece.keys | statement.context}
        own = keys_of(sentence.lead.text)
        if denies or (whole.supported and (sentence.cells or len(own & given) >= len(own) / 2)):
            return replace(whole, with_lead=len(own & given) >= len(own) / 2)
        blamed = {"negation", "opposite", "roles"} | (set() if any(w.figure for w in lead) else {"figure"})
        if whole.fault and whole.fault.kind in blamed:
            return whole
        return self.examine("; ".join(sentence.cells) or sentence.text, evidence)

    def entailment(self, premise: str, hypothesis: str) -> Entailment | None:
        """None if no model here knows their language."""
        if self._models.can_entail(premise) and self._models.can_entail(hypothesis):
            return self._models.entail([(premise, hypothesis)])[0]
        return None

    def _weigh(self, support: Support) -> Examination:
        faults = []
        for fault in _faults(support):
            if fault.firm:
                return _rejected(support, fault)
            faults.append(fault)
        premise, label = passage_of(support.chosen), _LABEL.match(support.claim)
        read = self.entailment(premise, support.claim)
        if read and label and read.contradiction >= 0.5:  # the model takes "Fees: ..." for the subject
            read = self.entailment(premise, support.claim[label.end() :])
        if read and read.contradiction < 0.1 and support.closeness < 0.5:  # too free a wording for that rule
            faults = [fault for fault in faults if fault.kind != "negation"]
        if faults and not (read and read.entailment >= _SURE):
            return _rejected(support, faults[0])
        needed = _COVERED_IF_READ if read and len(support.wanted) > _SHORT else _COVERED
        score = _by_coverage(support.coverage, needed)
        reason = (
            "The source has its words, and no check objects." if score >= THRESHOLD else _lacking(support)
        )
        if read is None:
            doubtful = _COVERED <= support.coverage < 1
        elif read.entailment >= 0.5:
            score, reason = max(score, read.entailment), "The source implies it."
            doubtful = label is not None and not keys_of(label[0]) <= support.found
        elif read.contradiction >= (0.8 if support.closeness >= 0.4 else 0.99):
            reason, distorts = "The source contradicts it.", support.closeness >= 0.6
            return Examination(read.entailment / 2, reason, support.chosen, distorts=distorts)
        elif support.closeness >= 0.7 and support.coverage < 1 and read.entailment < 0.1:
            score, reason, doubtful = 0.4, _lacking(support), False
        else:
            doubtful = score >= THRESHOLD or read.entailment >= 0.1
        return Examination(score, reason, support.chosen, doubtful=doubtful)


def _rejected(support: Support, fault: Fault) -> Examination:
    distorts = fault.kind != "addition" and support.closeness >= 0.6 and support.coverage >= _COVERED
    score = (0.1 if fault.firm else 0.3) * support.coverage
    reason = _lacking(support) if support.coverage < 0.5 and fault.kind != "quote" else fault.reason
    return Examination(score, reason, support.chosen, fault, distorts=distorts)


def _lacking(support: Support) -> str:
    runs = groupby(support.words, lambda word: word.counts and word.key not in support.found)
    missing = [f"“{phrase(support.claim, list(run))}”" for lacks, run in runs if lacks]
    return f"The source does not say {', '.join(missing[:4])}."


def _faults(support: Support) -> Iterator[Fault]:
    yield from invented_quotes(support.claim, support.statements)
    for rule in (
        wrong_figures,
        replaced_figures,
        swapped_roles,
        replaced_words,
        borrowed_names,
        mixed_rows,
        toggled_negations,
        negations,
        opposites,
        unknown_names,
        additions,
    ):
        yield from rule(support)


def _bare(text: str) -> str:
    return fold(text).strip('"“”').rstrip(".。;；").replace("’", "'")


def _by_coverage(coverage: float, needed: float) -> float:
    if coverage < needed:
        return THRESHOLD * coverage / needed
    return THRESHOLD + 0.4 * (coverage - needed) / (1 - needed)


def _is_translation(support: Support) -> bool:
    if not support.wanted or not support.statements:
        return False
    language = language_of(support.claim)
    texts = [s.piece.text for s in support.statements if len(s.piece.words) > _SHORT]
    if any(language_of(text) == language for text in texts or {s.evidence.text for s in support.statements}):
        return False
    # A short sentence's language is a guess, so its words must be foreign to the source as well.
    plain = {word.key for word in support.words if word.kind == "word"}
    return 2 * len(plain & support.anywhere) < len(plain)


def _examine_translation(support: Support) -> Examination:
    """Only figures and addresses cross a language unchanged."""
    fault = next(invented_quotes(support.claim, support.statements), None)
    if unknown := unknown_figures(support.words, support.claim, support.statements):
        fault = Fault("figure", f"The source does not give {unknown[0].text}.")
    figures = {word.key for word in support.words if word.figure and word.counts}
    placed = [statement for statement in support.candidates if figures & support.shared(statement)][:3]
    nearest = placed or [s for s in support.statements if not s.piece.is_heading][:_TRANSLATED_FROM]
    if fault:
        return Examination(0, fault.reason, nearest, fault, translated=True)
    reason = "It is in another language than its source, so only its figures could be checked."
    return Examination(0.4, reason, nearest, doubtful=True, translated=True)
