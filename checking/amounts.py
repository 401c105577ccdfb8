"""Where each of a claim's figures comes from, and the figures that come from nowhere."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import takewhile

from ..library.parsers.figures import stated_scale
from .alignment import Alignment
from .arithmetic import Operand, Step, derivations
from .figures import Figure
from .statements import Statement
from .tables import FigureCell
from .units import UNITS
from .words import Word, key_of, keys_of, words_of

_SMALL_COUNT = 12  # a writer may count a list, or bring a factor such as "over 4 years"
_MOST_MENTIONS = 200
_REACH = 50  # words on each side of a figure
_RATE_REACH = 6


@dataclass(frozen=True, eq=False)
class Mention:
    """A figure in the evidence."""

    text: str
    figure: Figure
    statement: Statement
    word: Word | None = None
    cell: FigureCell | None = None


@dataclass
class ClaimedAmount:
    """A figure in the claim."""

    word: Word
    figure: Figure
    source: Mention | None = None  # the same figure, perhaps rounded or in another unit
    rival: Mention | None = None  # the figure of its kind that fits the claim's words best, of the others
    margin: float = 0.0  # how much better the rival fits
    step: Step | None = None  # the arithmetic that gives it
    inputs: tuple[Mention | None, ...] = ()  # where the evidence has each of the step's operands
    meant: bool = False  # the step is no coincidence, or this is a factor that the claim brings to one
    known: bool = False  # the evidence has it, or it follows from the evidence
    contrary: Statement | None = None  # the statement that gives another figure for it
    mismatch: str = ""  # why it is certainly not what the evidence gives


def trace_amounts(alignment: Alignment, own_factors: bool = False) -> list[ClaimedAmount]:
    """With `own_factors`, a calculation may bring a small figure of its own."""
    amounts = [ClaimedAmount(word, word.figure) for word in alignment.words if word.figure and word.counts]
    if not amounts:
        return []
    ordered = dict.fromkeys([*alignment.chosen, *alignment.candidates, *alignment.statements])
    mentions = [mention for statement in ordered for mention in _mentions(statement)]
    homes = {a.word: [m for m in mentions if _gives(m, a.figure, alignment.claim)] for a in amounts}
    taken = {mention for each in homes.values() for mention in each}
    near = {*alignment.chosen, *alignment.candidates}
    spare = [m for m in mentions if m.statement in near and m not in taken][:_MOST_MENTIONS]
    for amount in amounts:
        company = _company(amount.word, alignment.words)
        own, rivals = (
            homes[amount.word][:_MOST_MENTIONS],
            [m for m in spare if _alike(amount.figure, m.figure)],
        )
        fits = {mention: _fit(company, mention) for mention in (*own, *rivals)}
        amount.source, amount.rival = (
            max(each, key=fits.__getitem__, default=None) for each in (own, rivals)
        )
        amount.known = bool(own) or _in_context(amount.figure, alignment)
        if amount.source and amount.rival:
            amount.margin = fits[amount.rival] - fits[amount.source]
        if own and all(mention.cell for mention in own):
            wrong = [_other_cell(mention, spare, alignment) for mention in own]
            if all(wrong) and (right := wrong[own.index(amount.source or own[0])]):
                amount.contrary, amount.mismatch = right.statement, _cell_mismatch(right, amount)
                amount.source, amount.known = None, False  # a calculation may still explain it
                mentions = [mention for mention in mentions if mention not in own]
    _derive(amounts, mentions, alignment, own_factors)
    for amount in amounts:
        amount.mismatch = "" if amount.known else amount.mismatch or _absence(amount, mentions, alignment)
    return amounts


def _mentions(statement: Statement) -> Iterator[Mention]:
    cells = statement.piece.cells
    yield from (Mention(cell.text, cell.figure, statement, cell=cell) for cell in cells)
    in_cells = {cell.unscaled.value for cell in cells}
    for word in statement.piece.words:
        if (figure := word.figure) and (isinstance(figure.value, str) or abs(figure.value) not in in_cells):
            yield Mention(word.text, figure, statement, word)


def _gives(mention: Mention, figure: Figure, claim: str) -> bool:
    if mention.cell is None:
        if figure.unit and not mention.figure.unit and mention.text.isalpha():  # "two" are not two weeks
            return figure.equals(mention.figure) and key_of(figure.unit) in mention.statement.piece.keys
        return figure.rounds(mention.figure)
    if isinstance(figure.value, str) or figure.is_year:
        return figure.value == mention.cell.unscaled.value
    figure = replace(figure, value=abs(figure.value))
    if (
        (figure.unit == "percent") != (mention.figure.unit == "percent")
        and figure.unit
        and mention.figure.unit
    ):
        return False
    as_printed = mention.cell.maybe_unscaled or stated_scale(claim) or figure.unit == "percent"
    return figure.rounds(mention.figure) or bool(as_printed and figure.rounds(mention.cell.unscaled))


def _alike(mine: Figure, theirs: Figure) -> bool:
    if mine.is_date or theirs.is_date:
        return mine.unit == theirs.unit and mine.is_year == theirs.is_year
    large = not isinstance(theirs.value, str) and abs(theirs.value) >= 1000 and mine.unit != "percent"
    return not theirs.loose and (mine.dimension == theirs.dimension or (large and not theirs.unit))


def _in_context(figure: Figure, alignment: Alignment) -> bool:
    texts = {f"{s.topic}; {s.piece.lead}; {s.evidence.date or ''}" for s in alignment.statements}
    return any(word.figure and figure.rounds(word.figure) for text in texts for word in words_of(text))


def _other_cell(mention: Mention, spare: Sequence[Mention], alignment: Alignment) -> Mention | None:
    """A cell of the same row or column whose header or label the claim names, instead of this one's."""
    own, home = mention.cell, mention.statement
    if own is None:
        return None
    wanted = {word.key for word in alignment.words if word.kind != "small"}
    for other in spare:
        if other.cell is None or other.statement.evidence.document != home.evidence.document:
            continue
        if (own.figure.unit == "percent") != (other.figure.unit == "percent"):
            continue
        if other.statement is home:
            named, rival = (_header_keys(cell.column) for cell in (own, other.cell))
            if named & wanted < rival & wanted and named - rival - wanted and not _compares(alignment):
                return other
        elif other.cell.column == own.column:
            label, rival = keys_of(own.row), keys_of(other.cell.row)
            if rival and rival <= wanted and label and not (label - rival) & wanted and label - wanted:
                return other
    return None


def _header_keys(header: str) -> set[str]:
    return {word.key for word in words_of(header) if word.kind != "small"}


def _compares(alignment: Alignment) -> bool:
    """ "Sales in 2024 were up from $5 million" names one column, and rightly gives another's figure."""
    return any(
        word.plain in ("from", "than", "compared", "versus", "vs", "against") for word in alignment.words
    )


def _cell_mismatch(right: Mention, amount: ClaimedAmount) -> str:
    place = ", ".join(filter(None, [right.cell.row, right.cell.column])) if right.cell else ""
    return f"The source gives {right.text} for {place}, not {amount.word.text}."


def _derive(
    amounts: Sequence[ClaimedAmount], mentions: Sequence[Mention], alignment: Alignment, own: bool
) -> None:
    keys = {word.key for word in alignment.words}
    claimed = {a.word: Operand(a.word.text, a.figure, per=_per(a.word, alignment.words)) for a in amounts}
    for amount in [*amounts, *amounts][: 2 * _SMALL_COUNT]:  # a result may stand before its steps
        if amount.known or (_is_small(amount.figure) and not amount.figure.unit):
            continue
        shown = {
            _operand(a.source) if a.source and a.source.figure.unit else claimed[a.word]: a.source
            for a in amounts
            if a.known and not (a.source and a.source.cell)
        }
        unknown = [a for a in amounts if not a.known and a is not amount]
        found = []
        for at, pool in enumerate(_pools(amount, mentions, alignment, own)):
            sources = ({} if amount.contrary else shown) | {_operand(mention): mention for mention in pool}
            rates = {UNITS[each.per].dimension for each in sources if each.per}
            factors = [a for a in unknown if a.figure.dimension in rates or (own and _is_small(a.figure))]
            for factor in (None, *factors):
                brought = [claimed[factor.word]] if factor else []
                found += [
                    (step, sources, factor)
                    for step in derivations(claimed[amount.word], [*brought, *sources])
                    if own or not factor or step.operation == "cost"
                    if not at or (step.is_meant(keys) and _starts_from(step, alignment.chosen))
                ]
        if found:
            amount.step, sources, factor = max(found, key=lambda each: _promise(each[0], keys))
            amount.inputs = tuple(map(sources.get, amount.step.operands))
            for each in filter(None, [amount, factor]):
                each.known, each.meant = True, amount.step.is_meant(keys)


def _pools(
    amount: ClaimedAmount, mentions: Sequence[Mention], alignment: Alignment, own: bool
) -> Iterator[list[Mention]]:
    """The figures that a calculation may start from: the closest statements', then their passages'."""
    if amount.contrary:  # a figure in the wrong cell is excused only by arithmetic on the right row
        yield [m for m in mentions if m.statement is amount.contrary]
        return
    near = dict.fromkeys([*alignment.chosen, *alignment.candidates[: 3 if own else 1]])
    yield [m for m in mentions if m.statement in near]
    for passage in {s.evidence.key: s.evidence for s in [*near, *alignment.candidates[:3]]}.values():
        beside = (m for m in mentions if m.statement.evidence is passage)
        yield [m for m in beside if not m.statement.piece.is_row or _is_named(m, alignment)]


def _starts_from(step: Step, chosen: Sequence[Statement]) -> bool:
    """Whether a step on a table uses one of the rows that the claim is about."""
    cells = {each.cell for each in step.operands if each.cell}
    return not cells or any(cells.intersection(statement.piece.cells) for statement in chosen)


def _is_named(mention: Mention, alignment: Alignment) -> bool:
    label = keys_of(mention.cell.row) if mention.cell else set()
    return 2 * len(label & alignment.subject) >= len(label) > 0


def _promise(step: Step, keys: set[str]) -> tuple[bool, int]:
    """Of the steps that give a figure: one that is meant, on the cells that the claim names."""
    places = (keys_of(f"{each.cell.row}; {each.cell.column}") for each in step.operands if each.cell)
    names = set[str]().union(*places)
    return step.is_meant(keys), len(names & keys) - len(names - keys)


def _operand(mention: Mention) -> Operand:
    per = _per(mention.word, mention.statement.piece.words) if mention.word else ""
    return Operand(mention.text, mention.figure, mention.cell, per)


def _per(word: Word, words: tuple[Word, ...]) -> str:
    """The unit that a figure is a rate of: "$50 for each further day", "300 litres of fuel a year"."""
    at = words.index(word) + 1
    after = [w.plain for w in takewhile(lambda other: not other.figure, words[at : at + _RATE_REACH])]
    for at, each in enumerate(after):
        if each in ("a", "an", "each", "per", "every"):
            return next((UNITS[name].name for name in after[at + 1 : at + 3] if name in UNITS), "")
    return ""


def _is_small(figure: Figure) -> bool:
    return not figure.is_date and figure.value in range(_SMALL_COUNT + 1)


def _absence(amount: ClaimedAmount, mentions: Sequence[Mention], alignment: Alignment) -> str:
    """Empty where a true sentence could have the figure: a count, or a date or scale given elsewhere."""
    figure, rival, said = amount.figure, amount.rival, amount.word.text
    beside = rival is not None and rival.statement is alignment.chosen[0] and alignment.coverage >= 0.5
    counted = _is_small(figure) and not figure.unit and said.isalpha()
    if counted or (not beside and (figure.is_date or _is_small(figure))):
        return ""
    if isinstance(figure.value, float):
        unsigned = replace(figure, value=abs(figure.value))
        for mention in mentions:
            cell = mention.cell
            if cell and cell.figure != cell.unscaled:
                if any(unsigned.rounds(each) for each in _at_scales(cell.unscaled, 1, 1e3, 1e6, 1e9)):
                    amount.contrary = mention.statement
                    return f"With its table's scale, the source's figure is {cell.text}, not {said}."
            elif mention.statement.piece.is_row and isinstance(mention.figure.value, float):
                printed = replace(mention.figure, value=abs(mention.figure.value))
                if any(unsigned.rounds(each) for each in _at_scales(printed, 1e3, 1e6, 1e9)):
                    return ""
        cells = [m.cell for m in mentions if m.cell and _is_named(m, alignment)]
        keys = {word.key for word in alignment.words}
        for scale in (1e3, 1e6, 1e9):  # a calculation on a table that does not give its scale
            scaled = [
                Operand("", next(_at_scales(c.figure, scale)), c) for c in cells if c.figure == c.unscaled
            ]
            if any(step.is_meant(keys) for step in derivations(Operand(said, figure), scaled)):
                return ""
    if rival and beside:
        amount.contrary = rival.statement
        return _cell_mismatch(rival, amount) if rival.cell else f"The source says {rival.text}, not {said}."
    return f"The sources do not give {said}."


def _at_scales(figure: Figure, *scales: float) -> Iterator[Figure]:
    return (Figure(0, 0, float(figure.value) * scale, figure.unit) for scale in scales)


def _fit(mine: Mapping[str, float], mention: Mention) -> float:
    """How alike the company of two figures is: the words that both have, the nearer the better."""
    if mention.word:
        theirs = _company(mention.word, mention.statement.piece.words)
    else:
        names = f"{mention.cell.row}; {mention.cell.column}" if mention.cell else ""
        theirs = dict.fromkeys(keys_of(names), 0.8)
    context = mention.statement.context
    return sum(weight * theirs.get(key, 0.25 * (key in context)) for key, weight in mine.items())


@lru_cache(maxsize=1024)
def _company(word: Word, words: tuple[Word, ...]) -> dict[str, float]:
    at, weights = words.index(word), dict[str, float]()
    for side in (words[max(0, at - _REACH) : at][::-1], words[at + 1 : at + _REACH]):
        distance, clause = 0.0, word.clause
        for other in side:
            distance += 2 * (other.clause != clause) + 2 * (other.plain in ("and", "or", "和"))
            clause = other.clause
            if other.counts:
                weights[other.key] = max(weights.get(other.key, 0), 0.2 + 0.8 * 0.65**distance)
                distance += 0.5 if other.is_han else 1
    return weights
