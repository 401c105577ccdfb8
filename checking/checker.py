"""Does this evidence support this sentence? Code decides what is exact, and a fitted probability the rest."""

from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass, field
from typing import Literal

from ..errors import UsageError
from ..evidence import Citation, Evidence, Verdict
from ..language.detect import language_of
from ..language.terms import fold
from ..models.local import Entailment, LocalModels
from .alignment import Alignment
from .amounts import ClaimedAmount, trace_amounts
from .exact import Mismatch, exact_mismatch
from .features import Features, features_of
from .premises import statements_for
from .probability import Stance, fitted_weights, stance_of
from .statements import Statement, statements_of
from .words import Word, words_of

Outcome = Literal["supported", "unsupported", "unchecked"]

LONGEST_CLAIM = 2000  # characters
SUPPORTED_FROM = 0.5
UNSUPPORTED_BELOW = 0.1
UNCONFIRMED = "Could not confirm it from the closest passage."
NOTHING_BEARS = "Nothing in the sources bears on it."

_MOST_WORDS = 300
_RELATED = 0.34  # with less than this share of its words, a statement is about something else
_SHORT = 6  # words; too few to tell a language by
_TRANSLATED_FROM = 3  # statements shown for a translation that no figure places
_SILENT, _UNKNOWN = Stance(0, 0, 1), Stance(0.4, 0.2, 0.4)


@dataclass
class Examination:
    verdict: Outcome
    reason: str
    stance: Stance = _SILENT
    statements: list[Statement] = field(default_factory=list)  # that support it, or else come closest
    wanted: Set[str] = frozenset()  # the words that its citations must hold
    mismatch: Mismatch | None = None
    verbatim: bool = False
    features: Features = field(default_factory=dict)  # where the fitted model decided

    @property
    def supported(self) -> bool:
        return self.verdict == "supported"

    @property
    def contradicted(self) -> bool:
        return self.verdict == "unsupported" and self.stance.contradicts > self.stance.silent

    @property
    def is_exact(self) -> bool:
        """Whether no reader could decide otherwise."""
        return self.verbatim or self.mismatch is not None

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
        score = int(1000 * found.stance.supports) / 1000  # never rounded up to the threshold
        return Verdict(supported=found.supported, score=score, reason=found.reason, verdict=found.verdict)

    def examine(
        self, claim: str, evidence: Sequence[Evidence], calculates: bool = False, follows: str = ""
    ) -> Examination:
        """A claim that `calculates` may bring a small factor. It refers back to the sentence it `follows`."""
        read = self._weigh if self._models.enabled else _by_words
        return _examine(claim, evidence, calculates, follows, read)

    def examine_exactly(
        self, claim: str, evidence: Sequence[Evidence], calculates: bool = False, follows: str = ""
    ) -> Examination:
        """Runs no model. Unless the result `is_exact`, it only holds the closest statements."""
        return _examine(claim, evidence, calculates, follows, _by_words)

    def entailment(self, premise: str, hypothesis: str) -> Entailment | None:
        """None without local models."""
        return self._models.entail([(premise, hypothesis)])[0] if self._models.enabled else None

    def _weigh(self, alignment: Alignment, amounts: Sequence[ClaimedAmount]) -> Examination:
        features = features_of(alignment, amounts, self._models)
        stance = stance_of(features, fitted_weights())
        verdict, statements = verdict_of(stance, alignment.coverage), statements_for(alignment, amounts)
        if verdict != "unsupported":
            reason = "The source implies it." if verdict == "supported" else UNCONFIRMED
            reason += "".join(f" {a.word.text} is {a.step}." for a in amounts if a.step and a.meant)
        elif stance.contradicts > stance.silent:
            reason = _difference(alignment, amounts) or "The source says otherwise."
        else:
            reason, statements = NOTHING_BEARS, []
        return Examination(verdict, reason, stance, statements, alignment.wanted, features=features)


def _examine(
    claim: str,
    evidence: Sequence[Evidence],
    calculates: bool,
    follows: str,
    read: Callable[[Alignment, Sequence[ClaimedAmount]], Examination],
) -> Examination:
    claim = " ".join(claim.split())
    if len(claim) > LONGEST_CLAIM or len(words_of(claim)) > _MOST_WORDS:
        return Examination("unchecked", "It is too long to check as one sentence.", _UNKNOWN)
    alignment = Alignment(claim, statements_of(evidence), follows)
    if same := _restated(alignment):
        verbatim = _bare(same.piece.text) == _bare(claim)
        reason = "The source says this word for word." if verbatim else "The source says this."
        return Examination("supported", reason, Stance(1, 0, 0), [same], verbatim=verbatim)
    amounts = trace_amounts(alignment, own_factors=calculates)
    if mismatch := exact_mismatch(alignment, amounts, evidence):
        return _refuted(mismatch, alignment)
    if _is_translation(alignment):
        reason = "It is in another language than its source, so only its figures could be checked."
        return Examination("unchecked", reason, _UNKNOWN, _placed_by_figures(alignment))
    return read(alignment, amounts) if alignment.chosen else Examination("unsupported", NOTHING_BEARS)


def _by_words(alignment: Alignment, amounts: Sequence[ClaimedAmount]) -> Examination:
    """Shared words show that a passage bears on a claim, and never that it supports it."""
    if alignment.coverage < _RELATED:
        return Examination("unsupported", NOTHING_BEARS)
    reason = "Could not confirm it: with local_models = false, no model reads the source."
    return Examination("unchecked", reason, _UNKNOWN, alignment.in_context, alignment.wanted)


def verdict_of(stance: Stance, coverage: float) -> Outcome:
    if stance.supports >= SUPPORTED_FROM:
        return "supported"
    decided = stance.contradicts > stance.silent or coverage < _RELATED
    return "unsupported" if decided and stance.supports < UNSUPPORTED_BELOW else "unchecked"


def _difference(alignment: Alignment, amounts: Sequence[ClaimedAmount]) -> str:
    """Names a figure only where the closest statement lacks the claim's and has another of its kind."""
    closest = alignment.chosen[0]
    for amount in amounts:
        borrowed = amount.source and amount.word.key not in alignment.shared(closest)
        if borrowed and amount.rival and amount.rival.statement is closest:
            return f"The source says {amount.rival.text}, not {amount.word.text}."
    return ""


def _refuted(mismatch: Mismatch, alignment: Alignment) -> Examination:
    related = alignment.coverage >= _RELATED and mismatch.kind != "instruction"
    other = [mismatch.statement] if mismatch.statement else []
    stance = Stance(0, 1, 0) if other else _SILENT
    statements = other or (alignment.chosen if related else [])
    return Examination("unsupported", mismatch.reason, stance, statements, mismatch=mismatch)


def _restated(alignment: Alignment) -> Statement | None:
    """A whole statement with the claim's very words, in their order, unless its list's lead-in denies it."""
    said = _wording(alignment.words)
    for statement in alignment.candidates:
        piece = statement.piece
        if not piece.denied and not piece.cells and _wording(piece.words) == said:
            return statement
        # A draft's row may leave columns out. Figures under a scale need the scale as well.
        ours, theirs = (fold(text).split("; ") for text in (alignment.claim, piece.text))
        unscaled = piece.is_row and all(cell.figure == cell.unscaled for cell in piece.cells)
        if unscaled and len(ours) > 1 and ours[0] == theirs[0] and set(ours) <= set(theirs):
            return statement
    return None


def _wording(words: Sequence[Word]) -> list[str]:
    return [word.plain for word in words if word.plain not in ("a", "an", "the")]


def _bare(text: str) -> str:
    return fold(text).strip('"“”').rstrip(".。;；").replace("’", "'")


def _is_translation(alignment: Alignment) -> bool:
    statements = alignment.statements
    if not alignment.wanted or not statements:
        return False
    language = language_of(alignment.claim)
    texts = [s.piece.text for s in statements if len(s.piece.words) > _SHORT]
    if any(language_of(text) == language for text in texts or {s.evidence.text for s in statements}):
        return False
    # A short sentence's language is a guess, so its words must be foreign to the source as well.
    plain = {word.key for word in alignment.words if word.kind == "word"}
    return 2 * len(plain & alignment.anywhere) < len(plain)


def _placed_by_figures(alignment: Alignment) -> list[Statement]:
    figures = {word.key for word in alignment.words if word.figure and word.counts}
    placed = [statement for statement in alignment.candidates if figures & alignment.shared(statement)]
    return (placed or [s for s in alignment.statements if not s.piece.is_heading])[:_TRANSLATED_FROM]
