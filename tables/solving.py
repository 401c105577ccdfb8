"""Answer a question from tables with no chat model, or say that it is unsure, or leave it to a search."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from ..evidence import Claim
from ..models.local import LocalModels
from .answers import WorkedAnswer
from .facts import ProseFigure
from .formulas import QueryError
from .mapping import TableReading, read
from .operations import carry_out, show_sources
from .sources import TableSource

SURE, UNSURE = 0.7, 0.4  # the least probability of each
_CARRIED_OUT = 5
_NEGLIGIBLE = 0.03
_CLOSE = 0.2
_LIKELY, _FAINT = 0.55, 0.02


@dataclass
class Solution:
    answer: WorkedAnswer | None
    probability: float  # that the answer is the one meant, or with none that some table has it
    reading: TableReading | None = None

    @property
    def is_sure(self) -> bool:
        return self.answer is not None and self.probability >= SURE and not self.answer.doubt

    @property
    def is_computed(self) -> bool:
        return self.answer is not None and self.answer.computed


def solve(
    question: str, sources: Sequence[TableSource], models: LocalModels, language: str = "en"
) -> Solution:
    if not sources:
        return Solution(None, 0)
    readings = read(question, sources, models)
    tabular = 1 - next(each.probability for each in readings if each.operation == "none")
    found: list[Solution] = []
    for reading in readings[:_CARRIED_OUT]:
        if reading.operation == "none" or reading.probability < _NEGLIGIBLE:
            continue
        if reading.ignored and reading.operands.features.get("unanchored"):
            continue  # "how many disputed invoices" is not answered, even unsurely, by counting them all
        try:
            answer = carry_out(reading.operation, reading.operands, language)
        except QueryError as error:
            if reading is readings[0] and reading.probability >= SURE:
                refused = refusal(str(error), language)
                show_sources(refused, reading.operands.facts)
                return Solution(refused, reading.probability, reading)
            continue
        if reading.ignored and reading.operation != "lookup":
            answer.doubt = answer.label("ignored", words=[f"“{each}”" for each in reading.ignored])
        if same := next((each for each in found if each.answer and _agree(each.answer, answer)), None):
            same.probability += reading.probability
        else:
            found.append(Solution(answer, reading.probability, reading))
    found.sort(key=lambda each: -each.probability)
    close = sum(each.probability for each in found[:2] if each.probability >= _CLOSE)
    if not found or close < UNSURE or not found[0].answer:
        return Solution(None, sum(each.probability for each in readings if _reads_a_table(each)))
    # Hundreds of faint readings add up, though none of them is a rival.
    if found[0].probability >= _LIKELY:
        faint = sum(each.probability for each in readings if each.probability < _FAINT)
        found[0].probability /= 1 - faint
    if not found[0].is_sure:
        facts = found[0].reading.operands.facts if found[0].reading else ()
        # A search shows a row or a sentence just as well.
        is_lookup = found[0].reading and found[0].reading.operation == "lookup"
        if is_lookup or any(isinstance(fact, ProseFigure) for fact in facts):
            return Solution(None, tabular)
        rival = next((each.answer for each in found[1:2] if each.probability >= _CLOSE), None)
        _mark_unsure(found[0].answer, rival)
    return found[0]


def _reads_a_table(reading: TableReading) -> bool:
    operands = reading.operands
    return bool(operands.queries) or any(not isinstance(fact, ProseFigure) for fact in operands.facts)


def refusal(reason: str, language: str) -> WorkedAnswer:
    answer = WorkedAnswer(language, doubt=reason)
    answer.claims.append(Claim(text=answer.label("refused", reason=reason), reason=reason))
    return answer


def _agree(first: WorkedAnswer, second: WorkedAnswer) -> bool:
    """A table's own "3.6%" agrees with a computed 3.57%."""
    a, b = first.value, second.value
    if isinstance(a, Decimal) and isinstance(b, Decimal) and first.computed != second.computed:
        return abs(a - b) <= Decimal("0.05") and abs(a) > 1
    return bool(a == b)


def mark_doubt(answer: WorkedAnswer, reason: str) -> None:
    """The figures stay, marked, for a person to hold against the rows."""
    for claim in answer.claims:
        if claim.verdict == "supported":
            claim.verdict, claim.reason = "unchecked", reason
    answer.claims[0].text = answer.label("unsure", reading=answer.claims[0].text) + f" {reason}"


def _mark_unsure(answer: WorkedAnswer, rival: WorkedAnswer | None) -> None:
    if rival:
        other = rival.claims[0].model_copy(
            update={"text": answer.label("rival", reading=rival.claims[0].text)}
        )
        if other.calculation:
            other.calculation.more_rows = []
        shown = {claim.text for claim in answer.claims}
        rows = [claim for claim in rival.claims[1:] if claim.verdict == "quoted"]
        offset = answer.claims[-1].block + 1
        if len(rows) < 6 and not all(claim.text in shown for claim in rows):
            answer.claims += [claim.model_copy(update={"block": claim.block + offset}) for claim in rows]
        answer.claims.insert(1, other.model_copy(update={"block": -1}))
        answer.passages |= rival.passages
    mark_doubt(answer, answer.doubt or answer.label("check_rows"))
