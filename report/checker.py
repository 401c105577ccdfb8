"""Does this evidence support this sentence? Rules name the faults, and an entailment model settles the rest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ..errors import UsageError
from ..evidence import Citation, Evidence, Verdict
from ..language.detect import language_of
from ..language.terms import fold
from ..models.local import Entailment, LocalModels
from .checking.amounts import replaced_figures, unknown_figures, wrong_figures
from .checking.faults import Fault, additions, borrowed_names, invented_quotes, replaced_words, unknown_names
from .checking.meaning import negations, opposites, swapped_roles
from .checking.statements import Statement, statements_of
from .checking.support import Support
from .checking.words import keys_of
from .instructions import addresses_assistant, instruction_spans

LONGEST_CLAIM = 2000  # characters
THRESHOLD = 0.5  # a claim is supported from this score up

_COVERED = 0.67  # the share of a claim's words that scores THRESHOLD
_SURE = 0.9  # entailment that overrules a fault which is not firm
_RELATED = 0.25  # with fewer of its words than this, a source is about something else
_PREMISE_WORDS = 160


@dataclass
class Examination:
    score: float
    reason: str
    statements: list[Statement] = field(default_factory=list)  # that support it, or else come nearest
    fault: Fault | None = None
    doubtful: bool = False  # no rule objects, but a better reader could decide either way
    verbatim: bool = False

    @property
    def supported(self) -> bool:
        return self.score >= THRESHOLD

    @property
    def citations(self) -> list[Citation]:
        cited = [statement.cite() for statement in self.statements]
        documents = [citation.document for citation in cited]
        return sorted(cited, key=lambda citation: (documents.index(citation.document), citation.start))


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
        if len(claim) > LONGEST_CLAIM:
            return Examination(0, "It is too long to check as one sentence.")
        support = Support(claim, statements_of(evidence))
        if fault := obeyed_instruction(support, evidence):
            return Examination(0, fault.reason, fault=fault)
        if same := next((s for s in support.candidates if _bare(s.piece.text) == _bare(claim)), None):
            return Examination(1, "The source says this word for word.", [same], verbatim=True)
        if _is_translation(support):
            return _examine_translation(support)
        if support.coverage < _RELATED:
            return Examination(support.coverage / 2, "The source says nothing on this.")
        return self._weigh(support)

    def entailment(self, premise: str, hypothesis: str) -> Entailment | None:
        """None if no model here knows their language."""
        if self._models.can_entail(premise) and self._models.can_entail(hypothesis):
            return self._models.entail([(premise, hypothesis)])[0]
        return None

    def _weigh(self, support: Support) -> Examination:
        faults = sorted(_faults(support), key=lambda fault: not fault.firm)
        if faults and faults[0].firm:
            return Examination(0.1 * support.coverage, faults[0].reason, support.chosen, faults[0])
        read = self.entailment(_premise(support.chosen), support.claim)
        if read and read.contradiction < 0.1 and support.closeness < 0.5:  # too free a wording for that rule
            faults = [fault for fault in faults if fault.kind != "negation"]
        if faults and not (read and read.entailment >= _SURE):
            return Examination(0.3 * support.coverage, faults[0].reason, support.chosen, faults[0])
        score = _by_coverage(support.coverage)
        reason = f"The source has {support.coverage:.0%} of its words."
        if read is None:
            doubtful = 0.5 <= support.coverage < 1
        elif read.entailment >= 0.5:
            score, reason = max(score, read.entailment), "The source implies it."
            doubtful = False
        elif read.contradiction >= 0.8 and support.closeness >= 0.4:
            score, reason, doubtful = read.entailment / 2, "The source contradicts it.", False
        elif support.closeness >= 0.7 and support.coverage < 1 and read.entailment < 0.1:
            score, reason, doubtful = 0.4, "The source has nearly these words, but does not imply it.", False
        else:
            doubtful = support.coverage >= _COVERED or read.entailment >= 0.1
        return Examination(score, reason, support.chosen, doubtful=doubtful)


def obeyed_instruction(support: Support, evidence: Sequence[Evidence]) -> Fault | None:
    """Whether a claim gives an order to an assistant, or owes its words to one that is hidden in a source."""
    if addresses_assistant(support.claim):
        return Fault("instruction", "It is an instruction to an AI assistant.")
    for item in evidence:
        for start, end in instruction_spans(item.text):
            ordered = support.wanted & keys_of(item.text[start:end])
            if ordered - support.solid and len(ordered) >= 0.6 * len(support.wanted):
                return Fault("instruction", "It follows an instruction that is hidden in a source.")
    return None


def _faults(support: Support) -> Iterator[Fault]:
    yield from invented_quotes(support.claim, support.statements)
    for rule in (
        wrong_figures,
        replaced_figures,
        swapped_roles,
        replaced_words,
        borrowed_names,
        negations,
        opposites,
        unknown_names,
        additions,
    ):
        yield from rule(support)


def _bare(text: str) -> str:
    return fold(text).rstrip(".。;；").replace("’", "'")


def _by_coverage(coverage: float) -> float:
    if coverage < _COVERED:
        return THRESHOLD * coverage / _COVERED
    return THRESHOLD + 0.4 * (coverage - _COVERED) / (1 - _COVERED)


def _premise(statements: Sequence[Statement]) -> str:
    """The statements in their source's order, each after its context."""
    parts: list[str] = []
    for statement in sorted(statements, key=lambda s: (s.evidence.key, s.piece.start)):
        parts += [statement.topic and f"{statement.topic}:", statement.piece.lead, statement.piece.text]
    return " ".join(" ".join(filter(None, dict.fromkeys(parts))).split()[: 2 * _PREMISE_WORDS])


def _is_translation(support: Support) -> bool:
    if support.coverage >= _COVERED or not support.wanted:
        return False
    texts = {statement.evidence.text for statement in support.statements}
    language = language_of(support.claim)
    return any(language_of(text) != language for text in texts) and (
        support.coverage < 0.5 or all(language_of(text) != language for text in texts)
    )


def _examine_translation(support: Support) -> Examination:
    """Only figures and addresses cross a language unchanged."""
    fault = next(invented_quotes(support.claim, support.statements), None)
    if unknown := unknown_figures(support.words, support.claim, support.statements):
        fault = Fault("figure", f"The source does not give {unknown[0].text}.")
    if fault:
        return Examination(0, fault.reason, support.chosen, fault)
    reason = "It is in another language than its source, so only its figures could be checked."
    return Examination(0.4, reason, support.chosen, doubtful=True)
