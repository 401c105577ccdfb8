"""Readings that name single figures: one cell, two to compare, or a row or column of them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, combinations

from .facts import Cell, Fact, ProseFigure
from .labels import Label, Match, match
from .periods import part_of_year
from .question import QuestionWord, TableQuestion
from .readings import Features, Operands, Operation, Wording
from .row_readings import is_sheet
from .sources import TableSource

_SINGLES, _PAIRED, _LINES = 12, 9, 4
_MOST_OPERANDS = 60
_AGAINST = ("vs", "versus", "against", "than", "over", "compar", "from", "比")
_OF_MANY: list[Operation] = ["sum", "average", "greatest", "least"]
_OF_TWO: list[Operation] = ["change", "percent_change", "difference", "ratio", "share", "product"]


@dataclass(eq=False)
class Named:
    """A figure, and the question's words for it."""

    fact: Fact
    source: TableSource
    row: Match
    group: Match
    column: Match
    years: tuple[int, ...]
    score: float
    outmatched: bool = False  # another row of its table has the same words of the question, and fits better

    @property
    def mask(self) -> int:
        return self.row.mask | self.group.mask | self.column.mask


def figure_readings(wording: Wording, sources: Sequence[TableSource]) -> Iterator[Operands]:
    everything = _named(wording.question, sources)
    best = sorted(everything, key=lambda each: -each.score)
    best = [each for each in best if each.score > -3][:60]
    _compare_rows(everything)
    seen: set[frozenset[Named]] = set()
    for kind, members in _sets(wording.question, best, everything):
        if 0 < len(members) <= _MOST_OPERANDS and (key := frozenset(members)) not in seen:
            seen.add(key)
            yield _operands(wording, kind, members)


def _named(question: TableQuestion, sources: Sequence[TableSource]) -> list[Named]:
    matches: dict[Label, Match] = {}
    found = []
    for source in sources:
        about = (
            sum(1 << at for stem in source.about for at in question.places.get(stem, ())) & question.content
        )
        for fact in source.facts:
            for label in (fact.row, fact.group, fact.column):
                if label not in matches:
                    matches[label] = match(label, question)
            row, group, column = matches[fact.row], matches[fact.group], matches[fact.column]
            years = fact.years or ((source.year,) if source.year else ())
            mask = (row.mask | group.mask | column.mask) & ~question.year_mask
            # Only decides which figures are worth a full look.
            score = mask.bit_count() + 0.6 * (row.similar | column.similar).bit_count()
            score += 0.4 * (about & ~mask).bit_count() + row.whole + 0.5 * column.whole + 0.2 * row.adjacent
            score -= (
                0.5 * min(row.missed, 4) + 0.5 * min(column.missed, 3) + 0.02 * source.rank + 0.1 * row.aside
            )
            score += (
                1.5 * any(year in question.years for year in years) + 0.001 * max(years, default=2000) - 2
            )
            score += 0.4 if _is_total(fact) else -1.5 * (source.frame is None)
            found.append(Named(fact, source, row, group, column, years, score))
    return found


def _compare_rows(everything: list[Named]) -> None:
    named = [each for each in everything if each.row.mask and each.source.frame]
    whole = {(each.source, each.row) for each in named if each.row.whole}
    worse = {
        (source, row): any(
            own is source
            and other.mask & row.mask == row.mask
            and (other.mask != row.mask or not row.whole or row.aside > other.aside)
            for own, other in whole
        )
        for source, row in {(each.source, each.row) for each in named}
    }
    for each in named:
        each.outmatched = worse[each.source, each.row]


def _is_total(fact: Fact) -> bool:
    return isinstance(fact, Cell) and fact.is_total


def _sets(
    question: TableQuestion, best: list[Named], everything: list[Named]
) -> Iterator[tuple[str, list[Named]]]:
    cells = [each for each in best if isinstance(each.fact, Cell)]
    yield from (("one", [each]) for each in cells[:_SINGLES])

    series: defaultdict[object, list[Named]] = defaultdict(list)
    for each in everything:
        series[each.fact.series].append(each)
    leaders = list({each.fact.series: each for each in reversed(cells)}.values())
    leaders.sort(key=lambda each: -each.score)
    for leader in leaders[:_LINES]:
        yield from _over_time(question, leader, series[leader.fact.series])

    # Two items that a question names compete for its words, so each item's best figures get a place.
    paired = dict.fromkeys([*cells[:_PAIRED], *leaders[:_PAIRED]])
    for leader in leaders[:2]:
        own = [each for each in everything if each.source is leader.source]
        totals = [each for each in own if _is_total(each.fact) and _column(each) == _column(leader)]
        paired |= dict.fromkeys(sorted(totals, key=lambda each: -each.score)[:2])
        yield from _along(leader, own)
    prose = [each for each in best if isinstance(each.fact, ProseFigure)][:6]
    for a, b in combinations([*paired, *prose], 2):
        if _comparable(a, b) and not (_is_another_total(question, a, b) or _is_another_total(question, b, a)):
            yield "pair", [a, b]


def _row(each: Named) -> object:
    return (each.source, each.fact.at[0]) if isinstance(each.fact, Cell) else each


def _column(each: Named) -> object:
    return (each.source, each.fact.at[1]) if isinstance(each.fact, Cell) else each


def _comparable(a: Named, b: Named) -> bool:
    if a.source is b.source and a.source.frame:
        if _row(a) == _row(b) or _column(a) == _column(b):
            return True
        return all(each.row.whole or _is_total(each.fact) for each in (a, b)) and a.years == b.years
    if a.fact.number == b.fact.number or not (a.mask and b.mask):
        return False
    return a.years == b.years or a.mask == b.mask or not (a.source.frame or b.source.frame)


def _is_another_total(question: TableQuestion, total: Named, part: Named) -> bool:
    """In "rent due in 2025 out of total rent", the total is the part's own, and not that of all rows."""
    if total.fact.row.needed != {"total"} or not total.row.mask or _row(total) == _row(part):
        return False
    after = question.words[total.row.mask.bit_length() :][: len(part.fact.row.needed)]
    return bool(after) and {word.stem for word in after} == part.fact.row.needed - set(
        total.fact.column.stems
    )


def _over_time(
    question: TableQuestion, leader: Named, series: list[Named]
) -> Iterator[tuple[str, list[Named]]]:
    """One item in several periods. Other tables, in any document, give the periods that its own lacks."""
    own = sorted((each for each in series if each.source is leader.source), key=lambda each: -each.score)
    rows = [each for each in own if _row(each) == _row(leader)]
    own = rows if len(rows) > 1 else own
    periods = {each.years: each for each in reversed(own)}
    if len(periods) < len(own):  # months or quarters of one year
        yield "all periods", own
    series = [each for each in series if each.source.issuer == leader.source.issuer]
    everywhere = {each.years: each for each in sorted(series, key=lambda each: each.score)} | periods
    years, latest = question.years, sorted(periods.values(), key=lambda each: each.years)

    def within(wanted: Sequence[int]) -> list[Named]:
        return [each for key, each in everywhere.items() if key and set(key) <= set(wanted)]

    if len(years) > 1:
        span = range(min(years), max(years) + 1)
        yield from (
            (kind, found)
            for kind, found in (("named", within(years)), ("range", within(span)))
            if len(found) > 1
        )
    elif years and len(found := within([years[0] - 1, years[0]])) == 2:
        yield "prior", found
    if len(years) == 2 and len(found := within([*years, min(years) - 1])) == 3:
        yield "range and prior", found
    if len(latest) > 1:
        yield "all periods", latest
        yield "latest two", latest[-2:]


def _along(leader: Named, table: list[Named]) -> Iterator[tuple[str, list[Named]]]:
    """The parts in a figure's column or row, without their totals."""
    frame = leader.source.frame
    column = [each for each in table if _column(each) == _column(leader) and each.years == leader.years]
    if len(named := [each for each in column if each.row.whole]) > 2:
        masks = [each.row.mask for each in named]
        named = [e for e in named if not any(e.row.mask & m == e.row.mask != m for m in masks)]
        if len(named) > 2:
            yield "named rows", named
    kept = set(parts_of([each.fact for each in column[: 2 * _MOST_OPERANDS]]))
    parts = [each for each in column if each.fact in kept]
    if frame and not is_sheet(frame) and len(parts) > 1:
        yield "column", parts
    if leader.fact.group.text and len(group := [e for e in parts if e.fact.group == leader.fact.group]) > 1:
        yield "group", group
    row = [each for each in table if _row(each) == _row(leader) and "total" not in each.fact.column.stems]
    row = [
        each for each in row if each.fact.amount.unit == leader.fact.amount.unit or not each.fact.amount.unit
    ]
    if len(named := [each for each in row if each.column.whole and each.years == leader.years]) > 2:
        yield "named columns", named
    if len(row := [each for each in row if each.years == leader.years]) > 2:
        yield "row", row


def parts_of(column: Sequence[Fact]) -> list[Fact]:
    """Leaves out total rows, and any row that is the sum of those above it, whatever it is called."""
    parts: list[Fact] = []
    for fact in column:
        sums = list(accumulate(part.number for part in reversed(parts)))[1:]
        is_item = not isinstance(fact, Cell) or fact.frame.body[fact.at[0]]
        if is_item and not (fact.number and fact.number in sums):
            parts.append(fact)
    return parts


def _operands(wording: Wording, kind: str, members: list[Named]) -> Operands:
    question, prose = wording.question, any(isinstance(each.fact, ProseFigure) for each in members)
    in_time = len({each.years for each in members}) == len(members) > 1 and all(e.years for e in members)
    shared = members[0].mask & members[-1].mask
    own = [each.mask & ~shared for each in members]
    places = [(mask & -mask).bit_length() or len(question.words) + 1 for mask in own]
    order = sorted(range(len(members)), key=lambda at: (members[at].years if in_time else (), places[at]))
    between = question.words[min(places) : max(places)] if len(members) == 2 else ()
    if kind not in ("column", "group", "row"):
        members, own, places = ([each[at] for at in order] for each in (members, own, places))  # type: ignore[assignment]

    axes = {"column": ("column",), "group": ("group", "column"), "row": ("row", "group")}
    used = axes.get(kind, ("row", "group", "column"))
    matches: dict[str, list[Match]] = {axis: [getattr(each, axis) for each in members] for axis in used}
    label = similar = 0
    for each_match in (m for found in matches.values() for m in found):
        label, similar = label | each_match.mask, similar | each_match.similar
    label &= ~question.year_mask
    roles = {"label": label, "similar": similar & ~label}
    comparison = next((c for c in question.figures if not c.is_plain and not c.mask & label), None)
    rank, rank_mask, ordinal = question.rank(label | sum(time.mask for time in question.times))
    if comparison and len(members) > 1:
        roles["comparison"] = comparison.mask
    elif rank_mask and len(members) > 1 and (rank <= len(members)):
        roles["rank" if rank < len(members) or ordinal else "size"] = rank_mask
    prefix = "prose " if prose else "cell "
    features = wording.features(roles, (each.source for each in members), prefix)
    features |= _label_features(matches, members, prefix) | _time_features(question, kind, members)
    features[f"{prefix}words used"] = min(6, (label & question.content).bit_count()) / 3
    features["similar words"] = (similar & ~label).bit_count()
    if len(members) == 2:
        features |= _pair_features(members, own, in_time, kind in ("named", "range", "prior"))
    features[f"set {kind if len(members) != 2 or kind in axes else 'of two'}"] = 1
    features["many"] = len(members) > 2

    operations: list[Operation] = ["lookup"] if len(members) == 1 else [*_OF_MANY]
    if comparison and len(members) > 1:
        operations = ["list"]
    elif len(members) == 2:
        operations += [each for each in _OF_TWO if each != ("difference" if in_time else "")]
    elif len(members) == 3 and in_time and kind != "all periods":
        operations.append("change_in_average")
    if "average" in operations and in_time and any(len(each.years) > 1 for each in members):
        operations = [each for each in operations if "average" not in each]  # periods of unlike lengths
    if len(members) > 2 and len({(each.source, each.fact.amount.scale) for each in members}) > len(
        {each.source for each in members}
    ):  # one table's millions and its amounts per share
        operations = [each for each in operations if each not in ("sum", "average")]
    if "sum" in operations and _adds_a_total_to_its_part(members):
        operations.remove("sum")
    return Operands(
        operations,
        features,
        [each.fact for each in members],
        comparison=comparison,
        rank=rank if "rank" in roles else 1,
        ordinal=ordinal,
        in_order=any(word.text == "as" for word in between) and not in_time,
        spare=[w for w in question.words if w.year in set(question.years) - _years_of(members)]
        if "year missing" in features
        else (),
        base_is_last=not in_time and _base_is_last(members, between),
    )


def _base_is_last(members: list[Named], between: Sequence[QuestionWord]) -> bool:
    """A change runs from the earlier month or quarter, and otherwise from the B of "A against B"."""
    parts = ["".join(map(part_of_year, (*e.fact.column.stems, *e.fact.row.stems))) for e in members]
    if all(parts) and parts[0] != parts[-1]:
        return parts[0] > parts[-1]
    return any(word.stem in _AGAINST for word in between)


def _label_features(matches: dict[str, list[Match]], members: list[Named], prefix: str) -> Features:
    features = Features()
    for axis, found in matches.items():
        labels = [getattr(each.fact, axis) for each in members]
        needed = [m for m, label in zip(found, labels, strict=True) if label.needed]
        if needed:
            features[f"{axis} least recall"] = min(m.recall for m in needed)
            features[f"{axis} whole"] = all(m.whole for m in needed)
            features[f"{axis} missed"] = min(4, max(m.missed for m in needed)) / 2
            features[f"{axis} unnamed"] = any(not (m.mask or m.similar) for m in needed)
        features[f"{prefix}{axis} adjacent"] = min(3, *(m.adjacent for m in found)) / 2
        features[f"{prefix}{axis} words"] = min(4, *(m.mask.bit_count() for m in found)) / 2
    if "row" in matches:
        bare = [each for each in members if not (each.row.mask or each.row.similar)]
        features["unnamed total"] = bool(bare) and all(_is_total(each.fact) for each in bare)
        features["row outmatched"] = all(each.outmatched for each in members)
        features["row says more"] = any(each.row.aside for each in members)
        features["row with no name"] = any(not each.fact.row.text for each in members)
    features["column named by the row's words"] = any(each.row.mask & each.column.mask for each in members)
    features["totals"] = sum(_is_total(each.fact) for each in members) / len(members)
    units = {each.fact.amount.unit for each in members}
    features["percentages"] = units == {"%"}
    features["column of percentages not named"] = any(
        "percent" in each.fact.column.stems and not each.column.whole for each in members
    )
    features["unlike units"] = len(units - {""}) > 1 or ("%" in units and len(units) > 1)
    for fact in (each.fact for each in members):
        if isinstance(fact, ProseFigure):
            features["prose"] = 1
            features["prose change"] = features.get("prose change") or fact.follows == "by"
    return features


def _years_of(members: list[Named]) -> set[int]:
    return {year for each in members for year in each.years + each.fact.row.years + each.fact.group.years}


def _time_features(question: TableQuestion, kind: str, members: list[Named]) -> Features:
    asked, held = set(question.years), {year for each in members for year in each.years}
    held_too = _years_of(members)
    available = {year for fact in members[0].source.facts for year in fact.years}
    if not asked:
        if not available:
            return {}
        state = "all" if held >= available else "latest" if max(available) in held else "earlier"
        return {f"no year asked, {state}": 1}
    features = Features()
    if asked - held_too:
        features["year missing" if available else "year not stated"] = len(asked - held_too)
    if extra := held - asked:
        inside = min(asked) < min(extra) and max(extra) < max(asked)
        before = extra == {min(asked) - 1}
        features["years between" if inside else f"year before {len(asked)}" if before else "other years"] = 1
    elif len(asked) > 1 and (available - held) & set(range(min(asked), max(asked))):
        gap = question.words[question.year_mask.bit_length() - 2].text
        is_range = gap != "and" or "between" in question.places
        features["skips years of a range" if is_range else "skips years of a list"] = 1
    return features


def _pair_features(members: list[Named], own: list[int], in_time: bool, continued: bool) -> Features:
    a, b = members
    place = "row" if _row(a) == _row(b) else "column" if _column(a) == _column(b) else "table"
    if a.source is not b.source:
        place = "document" if a.source.document == b.source.document else "library"
    if continued:  # one row, carried on in another table
        place = "row"
    features: Features = {f"pair in one {place}": 1}
    if in_time:
        features[
            "pair in time" if a.fact.series == b.fact.series and a.mask == b.mask else "pair differs twice"
        ] = 1
    else:
        features[f"pair with {sum(map(bool, own))} named apart"] = 1
        if isinstance(a.fact, Cell) and isinstance(b.fact, Cell) and place == "row":
            features["pair of neighbours"] = abs(a.fact.at[1] - b.fact.at[1]) == 1
        features["part and total"] = _is_total(a.fact) != _is_total(b.fact)
    if isinstance(a.fact, ProseFigure) and isinstance(b.fact, ProseFigure):
        together = a.source is b.source and a.fact.sentence == b.fact.sentence
        features["one sentence"] = together
        features["count and each"] = together and a.fact.is_each != b.fact.is_each
    elif (a.source.frame is None) != (b.source.frame is None):
        features["prose and table"] = 1
    return features


def _adds_a_total_to_its_part(members: list[Named]) -> bool:
    cells = [each.fact for each in members if isinstance(each.fact, Cell)]
    for total in (cell for cell in cells if cell.is_total):
        above = max((row for row in total.frame.grid.totals if row < total.at[0]), default=-1)
        for cell in cells:
            if cell.frame is total.frame and cell.at[1] == total.at[1] and above < cell.at[0] < total.at[0]:
                return True
    return False
