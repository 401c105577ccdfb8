"""Readings that query a sheet's rows: which to keep, what to measure, and what to group them by."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, pairwise, product

from .amounts import is_currency, read_amount, same_unit
from .formulas import QueryError
from .frame import Field, Frame
from .labels import Match, label_of, match
from .periods import bounds
from .queries import Filter, Period, TableQuery, matching
from .question import Comparison, QuestionWord, TableQuestion, bits, words_of
from .readings import Features, Operands, Operation, Wording
from .sources import TableSource, stems

_MOST_INDEXED = 3000  # distinct values. Among more, only a whole value is recognised
_LONGEST_VALUE = 8  # words
_MOST_FILTER_SETS = 12
_LEAST_PART = 0.3  # of a value, unless its column is named too
_GROUPING = ("by", "per", "each", "pro", "nach", "各", "每", "按")
_YES = frozenset(["yes", "y", "true", "x", "☒", "✓", "ja", "是"])
_NO = frozenset(["no", "n", "false", "", "☐", "nein", "否"])
_BLANK = frozenset(["no", "without", "missing", "blank", "empty", "lack"])
_PERIODS: dict[str, Period] = {
    **dict.fromkeys(("month", "monat", "月"), "month"),
    **dict.fromkeys(("quarter", "quartal", "季"), "quarter"),
    **dict.fromkeys(("year", "annual", "jahr", "年"), "year"),
}
_OR = ("or", "oder", "或")
_THOUSANDS_POINT = re.compile(r"(?<![\d.])([1-9]\d{0,2})\.(\d{3})(?![\d ])")


@dataclass
class Option:
    """One way to take some of the question's words as a filter."""

    mask: int
    filters: tuple[Filter, ...] = ()
    features: Features = field(default_factory=dict)
    header: int = 0  # the words that name its column
    role: str = "value"


def is_sheet(frame: Frame) -> bool:
    """Its rows are things of one kind, which a statement's lines are not."""
    dated = sum(bool(label_of(each.column.name).years) for each in frame.fields[1:])
    worded = sum(each.kind != "number" for each in frame.fields)
    plain = not frame.grid.groups and len(frame.grid.totals) < 2
    return (
        frame.grid.has_header
        and frame.size > 1
        and (worded > 1 or (dated < 2 and plain and bool(frame.fields[0].column.name)))
    )


def with_denials(text: str, sources: Sequence[TableSource]) -> str:
    """Reads "unpaid" as "not paid", where the sheets have only the second word."""
    fields = [each for s in sources if s.frame and is_sheet(s.frame) for each in s.frame.fields]

    def is_held(word: str) -> bool:
        own = stems([word])
        return any(
            own <= stems([f.name]) or (f.kind == "text" and own <= _indexed(f)[1].keys()) for f in fields
        )

    return re.sub(
        r"(?i)\bun-?([a-z]{4,})\b",
        lambda m: f"not {m[1]}" if is_held(m[1]) and not is_held(m[0]) else m[0],
        text,
    )


def row_readings(wording: Wording, sources: Sequence[TableSource]) -> Iterator[Operands]:
    sheets = [
        SheetReader(wording, source, source.frame)
        for source in sources
        if source.frame and is_sheet(source.frame)
    ]
    for sheet in sheets:
        wording.labelled |= sheet.mentioned
    readings = {sheet: list(sheet.readings()) for sheet in sheets}
    yield from (each for found in readings.values() for each in found)
    for at, first in enumerate(sheets):
        for second in sheets[at + 1 :]:
            if [f.name for f in first.frame.fields] == [f.name for f in second.frame.fields]:
                yield from first.readings(second)


class SheetReader:
    def __init__(self, wording: Wording, source: TableSource, frame: Frame) -> None:
        self.wording, self.question, self.source, self.frame = wording, wording.question, source, frame
        self.headers = [match(label_of(each.column.name), self.question) for each in frame.fields]
        self.cues = sum(1 << at for at, word in enumerate(self.question.words) if word.stem in wording.cues)
        titles, question = stems([source.rows]), self.question
        titled = {at for stem in titles for at in question.places.get(stem, ())}
        titled |= {question.similar[stem] for stem in titles & question.similar.keys()}
        self.titled = sum(1 << at for at in titled) & question.content & ~question.year_mask
        self.choices = [
            *self._values(),
            *self._states(),
            *self._figures(),
            *self._relations(),
            *self._times(),
        ]
        self.values = sum(
            {1 << at for c in self.choices for o in c if "whole value" in o.features for at in bits(o.mask)}
        )
        self.mentioned = 0
        for mask in [
            *(m.mask for m in self.headers),
            *(o.mask for c in self.choices for o in c if o.role == "value"),
        ]:
            self.mentioned |= mask & self.question.content

    def readings(self, other: "SheetReader | None" = None) -> Iterator[Operands]:
        """With `other`, a sheet of the same columns, readings that compare or join the two."""
        sets = [[o for o in options if o.filters] for options in islice(product(*self.choices), 200)]
        sets = [options for options in sets if _disjoint([option.mask for option in options])]
        sets.sort(
            key=lambda options: (
                -sum(o.mask.bit_count() + o.features.get("value recall", 1) + bool(o.header) for o in options)
            )
        )
        for options in sets[:_MOST_FILTER_SETS]:
            filters = _merged([each for option in options for each in option.filters])
            try:
                count = int(matching(self.frame, filters).sum())
            except QueryError:  # a figure in another currency than the column's
                continue
            yield from self._with(options, filters, count, other)

    def _with(
        self, options: list[Option], filters: tuple[Filter, ...], count: int, other: "SheetReader | None"
    ) -> Iterator[Operands]:
        taken = sum(option.mask for option in options)
        free = [m._replace(mask=m.mask & ~taken, similar=m.similar & ~taken) for m in self.headers]
        named = [f for f in self.frame.fields if free[f.index].mask or free[f.index].similar]
        named = sorted(named, key=lambda f: -free[f.index].recall)[:4]
        numeric = [f for f in self.frame.fields if f.kind != "text"]
        filtered = {each.column for each in filters}
        is_named = any(free[f.index].mask and f.index not in filtered for f in numeric if f.kind == "number")
        unnamed = [] if is_named else numeric[:4]
        groups: list[tuple[Field | None, Period | None, int]] = [(None, None, 0)]
        groups += [(f, None, free[f.index].mask | free[f.index].similar) for f in named if self._may_group(f)]
        for stem, period in _PERIODS.items():
            for at in self.question.places.get(stem, ())[:1]:
                dates = [f for f in numeric if f.kind == "date" and not free[f.index].mask >> at & 1]
                groups += [(f, period, 1 << at | free[f.index].mask & ~self.titled) for f in dates]
        for measure, (group, period, group_mask) in product(dict.fromkeys([None, *named, *unnamed]), groups):
            if group and (other or measure is group or (measure and measure.kind == "date")):
                continue
            column, group_by = (each.index if each else None for each in (measure, group))
            query = TableQuery(column=column, filters=filters, group_by=group_by, period=period)
            yield from self._operands(query, options, free, group_mask, count, other)

    def _operands(
        self,
        query: TableQuery,
        options: list[Option],
        free: list[Match],
        group_mask: int,
        count: int,
        other: "SheetReader | None",
    ) -> Iterator[Operands]:
        question, fields = self.question, self.frame.fields
        measure = None if query.column is None else fields[query.column]
        own = free[measure.index] if measure else Match()
        if own.mask and own.mask == group_mask:
            return
        roles: dict[str, int] = defaultdict(int)
        features: Features = defaultdict(float)
        for option in options:
            roles[option.role] |= option.mask
            for name, value in option.features.items():
                features[name] += value
        kind = measure.kind if measure else "none"
        roles[f"{kind} column"], roles["group"], roles["similar"] = own.mask, group_mask, own.similar
        for option in options:
            roles["filter column"] |= option.header
        subject = next(
            (f for f in fields if f.is_unique and f.kind != "date" and (f.kind == "text" or not f.index)),
            None,
        )
        named = free[subject.index] if subject else Match()
        roles["rows"] = (
            named.mask | (named.similar & ~own.similar) | (self.titled & ~self.cues & ~own.similar)
        )
        rank, rank_mask, ordinal = question.rank(
            sum({1 << at for m in roles.values() for at in bits(m)}) | question.year_mask
        )
        roles["rank"] = rank_mask

        sources = [self.source, other.source] if other else [self.source]
        found = self.wording.features({role: mask for role, mask in roles.items() if mask}, sources, "sheet ")
        found |= {**features, "sheet": 1, f"measure {kind}": 1, "grouped": query.group_by is not None}
        found[f"sheet matches {min(count, 2)}"] = 1
        found["rows named"] = bool(roles["rows"])
        found["filtered"] = bool(query.filters)
        found["unanchored"] = not (query.filters or group_mask or own.mask or own.similar)
        found["sheet of one text column"] = sum(f.kind != "number" for f in fields) < 2
        found["nothing named"] = not (
            any(o.role == "value" for o in options) or own.mask or roles["rows"] or group_mask
        )
        found["all rows, and words left over"] = not query.filters and any(
            f"any <{kind}>" in found for kind in ("caption", "nearby", "unknown", "other label")
        )
        if query.group_by is not None:
            found[f"grouped, measure {kind}"] = 1
            before = question.words[: (group_mask & -group_mask).bit_length() - 1][-2:]
            found["group announced"] = any(word.text in _GROUPING for word in before)
            found["period of a later date"] = bool(query.period) and any(
                f.kind == "date" for f in fields[: query.group_by]
            )
            found["group recall"] = 1 if query.period else free[query.group_by].recall
        if measure:
            found |= self._measure_features(measure, own, query)
            found["caption, and a whole measure"] = "any <caption>" in found and found["measure whole"]
        years = {question.words[at].year for at in bits(question.year_mask & ~sum(o.mask for o in options))}
        stated = {source.year for source in sources} | {
            y for f in [measure] if f for y in label_of(f.name).years
        }
        found["sheet year missing"] = len(years - stated)
        found["sheet year stated"] = len(years & stated)
        noun = self._noun(roles["value"] | roles["rows"] | roles["filter column"] | own.mask)

        spare = self._spare(roles, options, sources, stated)

        operations = _operations(kind, query, count)
        if other:
            pair = sorted([self, other], key=lambda sheet: (sheet.source.year or 0, sheet.frame.info.name))
            found["two sheets"] = 1
            if kind in ("none", "number"):
                both: list[Operation] = [
                    "change",
                    "percent_change",
                    "difference",
                    "ratio",
                    "sum" if measure else "count",
                ]
                yield Operands(
                    both, found, queries=[(sheet.frame, query) for sheet in pair], noun=noun, spare=spare
                )
            return
        yield Operands(
            operations,
            found,
            queries=[(self.frame, query)],
            rank=rank,
            ordinal=ordinal,
            noun=noun,
            spare=spare,
        )
        if kind in ("none", "number") and query.group_by is None and (halves := _halves(query)):
            compared: list[Operation] = ["change", "percent_change", "difference", "ratio"]
            yield Operands(
                compared,
                found | {"two sets of rows": 1},
                queries=[(self.frame, q) for q in halves],
                spare=spare,
            )

    def _spare(
        self, roles: dict[str, int], options: list[Option], sources: list[TableSource], years: set[int | None]
    ) -> list[QuestionWord]:
        """The words that a reading does nothing with. A figure that ignores one may be of the wrong rows."""
        words = self.question.words
        exact = [mask for role, mask in roles.items() if role != "similar"] + [self.titled & ~self.values]
        guessed = sum({1 << at for at in self.question.similar.values()}) & ~sum(o.mask for o in options)
        used = {words[at].stem for mask in exact for at in bits(mask & ~guessed)}
        # In "took more than 250 minutes", the verb only leads to the comparison.
        leads = {next(bits(o.mask)) - 1 for o in options if o.role == "comparison" and o.header > o.mask}
        titles = {stem for source in sources for stem in source.about}
        spare = [
            words[at]
            for at in bits(self.question.content)
            if words[at].stem not in used
            and (at not in leads or self.values >> at & 1)
            and (words[at].stem not in titles or self.values >> at & 1)
            and (not words[at].year or words[at].year not in years)
        ]
        for a, b in pairwise(sorted(options, key=lambda option: option.mask)):
            if a.filters[0].column != b.filters[0].column:  # a query has no "or" between two columns
                between = words[a.mask.bit_length() : next(bits(b.mask))]
                spare += [word._replace(stem="") for word in between if word.text in _OR]
        return spare

    def _may_group(self, column: Field) -> bool:
        """Figures are for measuring, unless the question says to group by them."""
        before = self.question.words[max(0, self.headers[column.index].place - 1)].text
        return not column.is_unique and (column.kind != "number" or before in _GROUPING)

    def _measure_features(self, measure: Field, own: Match, query: TableQuery) -> Features:
        rivals = [f for f in self.frame.fields if f.kind == measure.kind]
        found: Features = {"measure recall": own.recall, "measure whole": own.whole and bool(own.mask)}
        found["measure is unique text"] = measure.kind == "text" and measure.is_unique
        found["measure is filtered"] = any(each.column == measure.index for each in query.filters)
        found["measure similar"] = bool(own.similar)
        found["measure is a later date"] = measure.kind == "date" and measure is not rivals[0]
        if not own.mask:
            is_money = measure.kind == "number" and any(map(is_currency, measure.numbers.units))
            which = "alone" if len(rivals) == 1 else "money" if is_money else "one of several"
            found[f"measure unnamed, {which}"] = 1
            cues = (self.question.words[at].stem for at in bits(self.cues & self.question.content))
            found |= {f"word {stem}, unnamed {measure.kind}": 1 for stem in cues}
        return found

    def _noun(self, mask: int) -> str:
        """The first run of words that the sheet accounts for, if it ends in a plural."""
        run = mask & ~(mask + (mask & -mask))
        words = self.question.text[slice(*self.question.span(run))] if run else ""
        return words if words.endswith("s") and not words.endswith(("ss", "us")) else ""

    def _values(self) -> Iterator[list[Option]]:
        """For each run of words that is, or is in, a cell: the columns that it could be of."""
        question, found = self.question, defaultdict[int, list[Option]](list)
        for each in (f for f in self.frame.fields if f.kind == "text" or (f.is_unique and not f.index)):
            for mask, (codes, recall) in _mentions(each, question).items():
                header = self.headers[each.index].mask
                if recall < 1 and not mask & ~header & ~self.cues:
                    continue
                if recall < _LEAST_PART and not header & ~mask:  # one word of a note says too little
                    continue
                # "Not open or closed" denies both, and "not paid by Ann" only the first.
                is_listed = mask > 1 and question.words[next(bits(mask)) - 1].text in ("or", "nor")
                denied = question.negation(mask, 0 if is_listed else question.content & ~self.cues & ~header)
                values = tuple(each.cells[code] for code in codes)
                features = {
                    "value recall": recall,
                    "whole value" if recall == 1 else "part of a value": 1,
                    "value in long text": recall < 0.34,
                    "value words": min(3, mask.bit_count()) / 2,
                    "value as typed": _squashed(question.text[slice(*question.span(mask))]).removesuffix("s")
                    in {_squashed(value).removesuffix("s") for value in values[:9]},
                    "value is a cue": not mask & ~self.cues,
                    "value is a header": any(mask & m.mask == mask for m in self.headers),
                    "value's column named": bool(header & ~mask),
                    "value is in every row": len(codes) >= len(each.used),
                }
                condition = Filter(each.index, "!=" if denied else "=", values)
                found[mask].append(Option(mask, (condition,), dict(features), header & ~mask | denied))
        whole = [mask for mask, options in found.items() if any("whole value" in o.features for o in options)]
        kept = [mask for mask in found if not any(mask & other == mask != other for other in whole)]
        for mask in sorted(
            sorted(kept, key=lambda m: (m not in whole, -m.bit_count()))[:5], key=lambda m: m & -m
        ):
            yield [*sorted(found[mask], key=lambda o: -o.features["value recall"])[:3], Option(0)]

    def _states(self) -> Iterator[list[Option]]:
        """A column of yes and no is named for what it says, and any column may be asked to be empty."""
        for each, header in zip(self.frame.fields, self.headers, strict=True):
            if not header.mask:
                continue
            denied, cells = (
                self.question.negation(header.mask, self.question.content & ~self.cues),
                {each.cells[c].lower() for c in each.used[:9]},
            )
            before = [
                at
                for at in range(max(0, header.place - 2), header.place)
                if self.question.words[at].text in _BLANK
            ]
            if cells <= _YES | _NO and cells & _YES:
                yes = tuple(cell for cell in each.cells if cell.lower() in _YES)
                yield [
                    Option(
                        header.mask | denied, (Filter(each.index, "!=" if denied else "=", yes),), {"flag": 1}
                    ),
                    Option(0),
                ]
            elif before:
                blank: tuple[str, ...] = ("",)
                if each.kind == "number":  # "no sick days" is a zero too
                    zeros = each.codes[each.numbers.known & (each.numbers.values == 0)]
                    blank += tuple(each.cells[code] for code in set(zeros.tolist()))
                yield [
                    Option(header.mask | 1 << before[0], (Filter(each.index, "=", blank),), {"blank": 1}),
                    Option(0),
                ]

    def _figures(self) -> Iterator[list[Option]]:
        columns = [f for f in self.frame.fields if f.kind == "number"]
        for comparison in self.question.figures[:3]:
            # "More than 10 orders" counts rows, and is no figure in a column.
            noun = 1 << comparison.mask.bit_length()
            counts = comparison.amount and not comparison.amount.unit and comparison.amount.scale == 1
            if counts and self.titled & noun and not any(self.headers[f.index].mask for f in columns):
                continue
            options = [self._compared(comparison, each, columns) for each in columns]
            options = [
                o for o in options if not comparison.is_plain or "comparison beside its column" in o.features
            ]
            yield [*sorted(options, key=lambda o: -sum(o.features.values()))[:3], Option(0)]

    def _relations(self) -> Iterator[list[Option]]:
        """One column against another, as in "over budget" or "stock below the reorder level"."""
        found = []
        for right, named in zip(self.frame.fields, self.headers, strict=True):
            if right.kind == "text" or not named.mask or not (said := self.question.comparing(named.mask)):
                continue
            for left in (f for f in self.frame.fields if f.kind == right.kind and f is not right):
                own = self.headers[left.index].mask & ~named.mask
                features: Features = {
                    "relation": 1,
                    "relation recall": named.recall,
                    "relation named twice": bool(own),
                    "relation of neighbours": abs(left.index - right.index) == 1,
                    "relation to the left": right.index < left.index,
                }
                condition = Filter(left.index, said[1], against=right.index)
                found.append(Option(said[0] | named.mask, (condition,), features, own, "relation"))
        if found:
            yield [*sorted(found, key=lambda o: -sum(o.features.values()))[:3], Option(0)]

    def _times(self) -> Iterator[list[Option]]:
        columns = [f for f in self.frame.fields if f.kind == "date"]
        for time in self.question.times[:3]:
            yield [*(self._compared(time, each, columns) for each in columns[:3]), Option(0)]

    def _compared(self, comparison: Comparison, column: Field, rivals: list[Field]) -> Option:
        question, header = self.question, self.headers[column.index]
        named, kind = (
            (header.mask | header.similar) & ~self.titled or header.mask * header.whole,
            "comparison" if comparison.amount else "time",
        )
        first, last = next(bits(comparison.mask)), comparison.mask.bit_length()
        gaps = [
            (
                question.content
                & ((1 << first) - (2 << at) if at < first else (1 << max(at, last)) - (1 << last))
            ).bit_count()
            for at in bits(named)
        ]
        features: Features = {kind: 1, f"{kind} on the only column": len(rivals) == 1}
        features["time on a later column"] = not comparison.amount and column is not rivals[0]
        tests = comparison.tests
        if gaps:
            features[f"{kind} beside its column" if min(gaps) == 0 else f"{kind} far from its column"] = 1
            features[f"{kind} column recall"] = header.recall
        if comparison.amount:
            numbers, amount = column.numbers, comparison.amount
            units = [unit for unit in numbers.units if unit]
            unit = amount.unit or (question.words[last].text if last < len(question.words) else "")
            features["comparison in the column's unit"] = any(same_unit(unit, each) for each in units)
            features["comparison by equality"] = comparison.is_plain
            tests = tuple((test, _as_printed(value, column)) for test, value in tests)
            known, last_bound = numbers.values[numbers.known][:2000], read_amount(tests[-1][1]) or amount
            bound = last_bound.number * last_bound.scale / (numbers.scale if last_bound.scale > 1 else 1)
            features["comparison in range"] = bool(len(known)) and numbers.decimal(
                known.min()
            ) <= bound <= numbers.decimal(known.max())
        filters = tuple(Filter(column.index, test, (value,)) for test, value in tests)
        return Option(comparison.mask, filters, features, named, kind)


def _as_printed(value: str, column: Field) -> str:
    """A question's figure in the column's terms: 1.000 may be a thousand, and 50,000 be 50 "in thousands"."""
    numbers = column.numbers
    if column.column.decimal_mark == "," or numbers.places < 3:
        value = _THOUSANDS_POINT.sub(r"\1\2", value)
    amount = read_amount(value)
    if amount and amount.scale == 1 < numbers.scale <= amount.number:
        largest = numbers.decimal(abs(numbers.values).max())
        if amount.number > 10 * largest:
            return f"{amount.unit}{amount.number / numbers.scale:f}"
    return value


def _operations(kind: str, query: TableQuery, count: int) -> list[Operation]:
    extremes: list[Operation] = ["greatest", "least"]
    share: list[Operation] = ["share"] if query.filters else []
    if query.group_by is not None:
        if kind == "number":
            return ["sum", "average", "median", *extremes, "greatest_average", "least_average"]
        return ["distinct"] if kind == "text" else ["count", *extremes]
    if kind == "none":
        return ["count", "list", *share]
    shown: list[Operation] = ["lookup" if count == 1 else "list"]
    if kind == "text":
        return [*shown, "distinct"]
    return [*shown, *extremes] if kind == "date" else [*shown, "sum", "average", "median", *extremes, *share]


def values_named(column: Field, question: TableQuestion) -> list[int]:
    """The cells that the question's words could mean, the fullest matches first."""
    found = sorted(_mentions(column, question).values(), key=lambda each: -each[1])
    return [code for codes, _ in found for code in codes]


def _mentions(column: Field, question: TableQuestion) -> dict[int, tuple[list[int], float]]:
    """Runs of the question's words, each with the cells that hold it and how much of them it is."""
    whole, holding = _indexed(column)
    words, found = question.words, {}
    for start in range(len(words)):
        holders: set[int] | None = None
        for end in range(start + 1, min(len(words), start + _LONGEST_VALUE) + 1):
            mask, typed = (1 << end) - (1 << start), question.text[words[start].start : words[end - 1].end]
            codes = whole.get(_squashed(typed)) or whole.get(" ".join(w.stem for w in words[start:end]))
            # "IT" and "US" are values, but "it" and "us" are not.
            if codes and (mask & question.content or (start and typed in column.cells[:_MOST_INDEXED])):
                if not (
                    column.kind == "text"
                    and read_amount(typed)
                    and any(mask & c.mask and not c.is_plain for c in question.figures)
                ):
                    found[mask] = codes, 1.0
            elif question.content >> start & 1 and question.content >> (end - 1) & 1:
                own = holding.get(words[end - 1].stem, set())
                holders = own if holders is None else holders & own
                if holders and typed[0].isalpha():
                    shortest = min(len(label_of(column.cells[code]).stems) for code in holders)
                    found[mask] = (
                        sorted(holders),
                        min(0.9, (mask & question.content).bit_count() / max(1, shortest)),
                    )
                continue
            if question.content >> (end - 1) & 1:
                own = holding.get(words[end - 1].stem, set())
                holders = own if holders is None else holders & own
    return {
        mask: each
        for mask, each in found.items()
        if not any(mask & other == mask != other and (found[other][1] == 1 or each[1] < 1) for other in found)
    }


def _indexed(column: Field) -> tuple[dict[str, list[int]], dict[str, set[int]]]:
    """Its cells by their whole text, and by each word in them."""
    return column.frame.derived.get(("values", column.index), lambda: _index(column))


def _index(column: Field) -> tuple[dict[str, list[int]], dict[str, set[int]]]:
    whole: dict[str, list[int]] = {}
    holding: dict[str, set[int]] = {}
    for code in column.used:
        cell = column.cells[code]
        if key := _squashed(cell):
            whole.setdefault(key, []).append(code)
        if key and len(column.used) <= _MOST_INDEXED:
            stems = [word.stem for word in words_of(cell)]
            if " ".join(stems) != key:
                whole.setdefault(" ".join(stems), []).append(code)
            for stem in stems:
                holding.setdefault(stem, set()).add(code)
    return whole, holding


_NOT_A_LETTER = re.compile(r"[\W_]+")


def _squashed(text: str) -> str:
    return _NOT_A_LETTER.sub("", text.casefold())


def _disjoint(masks: list[int]) -> bool:
    return sum(masks).bit_count() == sum(mask.bit_count() for mask in masks)


def _merged(filters: list[Filter]) -> tuple[Filter, ...]:
    """Two values of one column are alternatives."""
    merged: dict[object, Filter] = {}
    for each in filters:
        of_any_year = any(value.startswith("--") for value in each.values)  # "in 2024, … in March" is both
        key = each.column, each.test, each.against, of_any_year
        values = (merged[key].values if key in merged else ()) + each.values
        merged[key] = each._replace(values=tuple(dict.fromkeys(values)))
    return tuple(merged.values())


def _halves(query: TableQuery) -> list[TableQuery]:
    """A query for each of two values or periods that the question names."""
    for column in dict.fromkeys(each.column for each in query.filters):
        own = [each for each in query.filters if each.column == column]
        values = [value for each in own for value in each.values]
        if len(values) == 2 and all(values) and [each.test for each in own] in (["="], [">=", "<="]):
            rest = tuple(each for each in query.filters if each.column != column)
            values = sorted(values) if all(map(bounds, values)) else values
            return [query._replace(filters=(*rest, Filter(column, "=", (value,)))) for value in values]
    return []
