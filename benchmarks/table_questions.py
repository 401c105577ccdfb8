"""Questions with known readings: model-written wordings, filled in from statements, sheets and prose."""

import random
import re
import tomllib
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from table_sheets import Grid, Kind

from sourcebook.evidence import Evidence
from sourcebook.tables.facts import figures_in
from sourcebook.tables.figure_readings import parts_of
from sourcebook.tables.queries import Filter, TableQuery, matching
from sourcebook.tables.question import TableQuestion, words_of
from sourcebook.tables.sources import TableSource, stems

WORDINGS = tomllib.loads((Path(__file__).parent / "questions/table-wordings.toml").read_text("utf-8"))
OTHER_WORDS = {
    "sales": "revenue",
    "revenue": "sales",
    "revenues": "sales",
    "income": "profit",
    "earnings": "profit",
    "expense": "cost",
    "expenses": "costs",
    "cost": "expense",
    "debt": "borrowings",
    "stock": "share",
}
PADDING = ["amount of ", "value of ", "company's ", "reported ", "total ", "net ", "balance of ", "group's "]
STRAY = ["Corvex's ", "Halden ", "underlying ", "segment ", "related ", "consolidated "]
ABSENT = [
    "disputed",
    "fragile",
    "audited",
    "frozen",
    "haunted",
    "Brazilian",
    "damaged",
    "duplicate",
    "late",
    "unsigned",
    "leased",
]
COMPARED = {
    ">": ["over", "above", "more than", "greater than", "exceeding"],
    "<": ["under", "below", "less than"],
    ">=": ["at least"],
    "<=": ["at most", "no more than"],
}
CONNECTIVES = """with where whose having by from in for at of is equals marked as than not other except no
dated made placed please calculate work out much percent year month"""
# Words that change no query, whatever its operation.
NEUTRAL = """please pls thanks tell show give get find need want know see check whats whens r u there many
much number sheet table spreadsheet file list report data row record entry item line overall altogether
currently far got made placed dated marked equals whose having work based calculate out figure yet already
just quick people staff employees dollars euros pounds usd eur gbp
人的了是有吗呢请问我们在笔个条份家名位项张单中里和与或表元为一共
der die das den dem des ein eine ist sind war waren hat haben hatte gibt gab es wir im in am von vom fur bei
mit und oder wie was welche welcher welches bitte wurde wurden"""
# They are kept out of the cues, so that the weights learn what a word that no table has may be.
VERBS = "logged|raised|booked|recorded|received|entered|taken|handled|issued|filed"
PERIODS = {
    "en": [
        ("in {y}", "=", "{y}"),
        ("in March {y}", "=", "{y}-03"),
        ("in sep {y}", "=", "{y}-09"),
        ("in June", "=", "--06"),
        ("in Q3 {y}", "=", "{y}-Q3"),
        ("{y} q2", "=", "{y}-Q2"),
        ("in the second half of {y}", "=", "{y}-H2"),
        ("before {y}", "<", "{y}"),
        ("after 15 May {y}", ">", "{y}-05-15"),
        ("since {y}-02-01", ">=", "{y}-02-01"),
    ],
    "zh": [
        ("{y}年", "=", "{y}"),
        ("{y}年5月", "=", "{y}-05"),
        ("八月份", "=", "--08"),
        ("{y}年上半年", "=", "{y}-H1"),
    ],
    "de": [
        ("{y}", "=", "{y}"),
        ("im Juli {y}", "=", "{y}-07"),
        ("im Dezember", "=", "--12"),
        ("seit {y}", ">=", "{y}"),
    ],
}
SMALL_WORDS = {
    " in {x}": [" of {x}", " for {x}"],
    " of {x}": [" in {x}", " for {x}"],
    " in {b}": [" for {b}", " at {b}", " in the year {b}"],
    "from {a} to {b}": ["between {a} and {b}", "in {b} from {a}", "over the period {a} to {b}"],
    "What was": ["What's", "How much was", "Calculate"],
    "What is": ["What's", "How much is", "Work out"],
    " change ": [" increase or decrease ", " rise or fall "],
}
KINDS_OF_PART = ["item", "category", "component", "segment", "type", "line"]
NONE = frozenset([("none",)])
OPERATION_OF = {
    "passing": "list",
    "latest": "greatest",
    "top": "greatest",
    "earliest": "least",
    "bottom": "least",
    **{name: name for name in ("percent_change", "change_in_average", "greatest_average", "least_average")},
}


@dataclass
class Example:
    question: str
    sources: list[TableSource]
    right: frozenset  # the keys of the readings that are right
    family: str
    wording: str = ""
    origin: str = ""  # the document or the kind of sheet that it is about


def cues() -> frozenset[str]:
    """The stems of the wordings' own words."""
    texts = [text for family in WORDINGS.values() for texts in family.values() for text in texts]
    texts = [re.sub(r"\{\w+\}", " ", text) for text in texts]
    return stems([*texts, CONNECTIVES, NEUTRAL, *KINDS_OF_PART, "value amount reported balance group net"])


def _is_grouped(name, wording):
    return "{g" in wording and name not in ("distinct", "list_values") and not name.endswith("_among")


def vocabulary() -> dict[str, str]:
    """For each operation the stems that its wordings use, and under "*" those that any may."""
    found = defaultdict(frozenset, {"*": stems([NEUTRAL])})
    for name, texts in [*WORDINGS["sheets"].items(), *WORDINGS["grids"].items()]:
        for text in texts:
            key = _operation(name) + " by group" * _is_grouped(name, text)
            found[key] |= stems([re.sub(r"\{\w+\}", " ", text)]) - found["*"]
    return {name: " ".join(sorted(own)) for name, own in found.items() if not name.startswith("none")}


def hurried(question: str, chance: random.Random) -> str:
    """As a busy person types it: in lower case, and without its small words."""
    if chance.random() < 0.4:
        question = re.sub(
            r"(?i)^what(?: is|'s| are| was| were) |\bthe |\bthat are |\bare there\b|[?？]", "", question
        )
        question = " ".join(word if word.isupper() else word.lower() for word in question.split())
    return question


def key_of(operation, facts=(), queries=()):
    """The same for readings that give the same result."""
    if facts:
        in_time = len({fact.years for fact in facts}) > 1
        operation = "change" if operation == "difference" and in_time else operation
        return operation, *sorted(fact.number for fact in facts)
    rows = [
        (id(frame), q.column, q.group_by, q.period, matching(frame, q.filters).tobytes())
        for frame, q in queries
    ]
    return operation, *sorted(rows)


def _operation(name):
    name = re.sub("_(?:from_prior|undated|pair)$", "", name)
    return OPERATION_OF.get(name, name.split("_")[0])


def _pick(family, chance):
    names = list(WORDINGS[family])
    name = chance.choices(names, [len(WORDINGS[family][each]) + 2 for each in names])[0]
    return name, chance.choice(WORDINGS[family][name])


def _varied(wording, chance):
    """Other small words, so that the weights do not depend on them."""
    for usual, others in SMALL_WORDS.items():
        if usual in wording and chance.random() < 0.25:
            wording = wording.replace(usual, chance.choice(others), 1)
    return wording


def _spoken(text, chance):
    """A label as a person would type it."""
    if chance.random() < 0.8:
        text = re.sub(r"\(.*?\)|\[.*?\]|[:⁰¹²³]", "", text)
    words = [word for word in text.split() if not re.fullmatch(r"(?:19|20)\d\d,?", word)]
    if len(words) > 2 and chance.random() < 0.15:
        del words[chance.randrange(len(words))]
    if len(words) > 6 and chance.random() < 0.5:
        words = words[:5]
    if len(words) > 1 and words[0].lower() == "total" and chance.random() < 0.3:
        words = words[1:]
    if chance.random() < 0.15:
        words = [OTHER_WORDS.get(word.lower(), word) for word in words]
    return " ".join(words).lower() if chance.random() < 0.6 else " ".join(words)


def _name(fact, source, chance, plain=False):
    """Enough of a cell's labels to tell it from the others."""
    is_twin = any(f.row.needed == fact.row.needed and f.row.asides != fact.row.asides for f in source.facts)
    name = fact.row.text if is_twin else _spoken(fact.row.text, chance)
    twins = {f.group.text for f in source.facts if f.row.needed == fact.row.needed}
    if fact.group.needed and (len(twins) > 1 or chance.random() < 0.2):
        group = _spoken(fact.group.text, chance)
        name = chance.choice([f"{name} for {group}", f"{group} {name}", f"{name} under {group}"])
    column = " ".join(w.text for w in words_of(fact.column.text) if w.stem in fact.column.needed)
    if column and not plain and len({f.column.needed for f in source.facts if f.years == fact.years}) > 1:
        name = chance.choice([f"{column} {name}", f"{name} for {column}", f"{column} of {name}"])
    if (
        not plain
        and (about := _about(source))
        and chance.random() < (0.8 if fact.row.needed == {"total"} else 0.2)
    ):
        name = chance.choice([f"{name} {about}", f"{about} for {name}", f"{about} from {name}"])
    roll = chance.random() * (0.82 if source.frame.grid.totals and chance.random() < 0.6 else 1)
    if roll < 0.08 and source.nearby:
        name = f"{chance.choice(sorted(source.nearby))} {name}"
    return (chance.choice(PADDING) if roll > 0.82 else chance.choice(STRAY) if roll > 0.77 else "") + name


def _about(source):
    info = source.frame.info
    words = re.findall(r"[A-Za-z]{4,}", " ".join([*info.headings[-1:], info.caption]))
    return " ".join(words[:2]).lower()


def about_statement(source, others, absent, chance):
    """`others` are searched too, and `absent` is not. None if the table cannot bear the wording."""
    name, wording = _pick("statements", chance)
    usable = [f for f in source.facts if f.row.needed and f.number and len(f.years) < 2 and not f.row.years]
    if not usable:
        return None
    totals = [f for f in usable if f.is_total]
    fact = chance.choice(totals if totals and ("total {x}" in wording or chance.random() < 0.15) else usable)
    line = [f for f in usable if f.at[0] == fact.at[0] and f.series == fact.series and f.years]
    line = sorted({f.years: f for f in line}.values(), key=lambda f: f.years)
    column = [f for f in usable if f.at[1] == fact.at[1] and f.row.needed != fact.row.needed]
    column = [f for f in column if (f.amount.unit == "%") == (fact.amount.unit == "%")]
    slots = {"x": _name(fact, source, chance), "n": len(line), "kind": chance.choice(KINDS_OF_PART)}
    slots |= {"about": _about(source), "b": fact.years[0] if fact.years else ""}
    facts = [fact]
    if "{y}" in wording:
        if len(column) < 2:
            return None
        other, third = chance.sample(column, 2)
        totals = [f for f in column if f.is_total and f.at > fact.at]
        other = totals[0] if totals and name in ("share", "ratio") and chance.random() < 0.7 else other
        facts += [other, third] if "{z}" in wording else [other]
        slots |= {"y": _name(other, source, chance, True), "z": _name(third, source, chance, True)}
        beside = [
            f
            for f in usable
            if f.at[0] == fact.at[0] and f.years == fact.years and f.column.needed - fact.column.needed
        ]
        if beside and "{z}" not in wording and fact.column.needed and chance.random() < 0.5:
            facts[1] = chance.choice(beside)
            slots["y"] = _spoken(facts[1].column.text, chance)
    if name == "sum_group":
        facts = [f for f in source.facts if f.at[1] == fact.at[1] and f.group == fact.group]
        if not fact.group.needed or len(facts) < 2 or any(f.is_total for f in facts):
            return None
        slots["x"] = _spoken(fact.group.text, chance)
    elif name.endswith("_part"):
        facts = parts_of([f for f in source.facts if f.at[1] == fact.at[1]])
        if not 2 < len(facts) < 9 or not slots["about"] or len(source.frame.grid.totals) > 1:
            return None
    elif name == "lookup_undated":
        facts = line[-1:] or facts
    elif (name != "lookup" and "{y}" not in wording) or "{a}" in wording:
        if len(line) < 2 + (name == "change_in_average"):
            return None
        at = chance.randrange(1 + (name == "change_in_average"), len(line))
        facts = line[at - 1 : at + 1]
        if name.endswith(("_range", "_all", "_year")) or name == "passing":
            facts = line
        elif name.endswith("_undated"):
            facts = line[-2:]
        elif name in ("change", "percent_change") and chance.random() < 0.2:
            facts = [line[0], line[-1]]
        slots |= {"a": facts[0].years[0], "b": facts[-1].years[0]}
        facts = line[at - 2 : at + 1] if name == "change_in_average" else facts
    slots["compared"] = (
        f"{chance.choice(COMPARED[chance.choice('<>')])} {abs(int(fact.number)) // 10 * 10 + 5:,}"
    )
    right = NONE if name == "none" else frozenset([key_of(_operation(name), facts)])

    roll = chance.random()
    known = {stem for each in (source, *others) for f in each.facts for stem in f.row.stems}
    if roll < 0.1 and (foreign := [f for f in absent.facts if f.row.needed - known]) and "{x}" in wording:
        slots["x"], right = _spoken(chance.choice(foreign).row.text, chance), NONE
    elif roll < 0.13 and slots["b"] and "{b}" in wording:
        slots["b"], right = slots["b"] + 7, NONE
    if not slots["b"]:
        wording = re.sub(r"(?i)(?:(?:in|for|as of|as at|at the end of|during) )?\{b\}[,年]?", "", wording)
    elif chance.random() < 0.15:
        form = chance.choice(["FY{}", "fiscal {}", "fiscal year {}"])
        slots |= {key: form.format(slots[key]) for key in "ab" if key in slots}
    return Example(
        " ".join(_varied(wording, chance).format(**slots).split()),
        [source, *others],
        right,
        "statements",
        wording,
    )


def about_prose(source, others, chance):
    """A statement's figures told in sentences, in one document or in two."""
    name, wording = _pick("statements", chance)
    lines = defaultdict(list)
    for fact in source.facts:
        if (
            0 < len(fact.row.needed) < 5
            and fact.number > 0
            and len(fact.years) == 1
            and not fact.column.needed
        ):
            lines[re.sub(r"[^A-Za-z ]", "", fact.row.text).strip()].append(fact)
    lines = {item: sorted(line, key=lambda f: f.years)[-2:] for item, line in lines.items() if len(line) > 1}
    lines = {item: line for item, line in lines.items() if line[0].years != line[1].years}
    if len(lines) < 3 or name not in (
        "change",
        "percent_change",
        "average_two",
        "sum_two",
        "difference",
        "ratio",
        "share",
        "sum_items",
        "none",
        "lookup",
    ):
        return None
    x, y, z = chance.sample(sorted(lines), 3)
    forms = [
        "{x} was ${q:,} million in {b}, compared with ${p:,} million in {a}.",
        "In {a}, {x} came to ${p:,} million. In {b}, {x} reached ${q:,} million.",
        "We recorded {x} of ${q:,} million and ${p:,} million for {b} and {a}, respectively.",
        "{x} moved by ${d:,} million to ${q:,} million in {b}, from ${p:,} million in {a}.",
    ]
    sentences = []
    for item in chance.sample([x, y, z], 3):
        p, q = lines[item]
        told = {"p": p.number, "q": q.number, "d": abs(q.number - p.number), "a": p.years[0], "b": q.years[0]}
        sentences.append(chance.choice(forms).format(x=item.capitalize(), **told))
    texts = [" ".join(sentences)] if chance.random() < 0.6 else " ".join(sentences).split(". ")
    sources = [_prose(text, f"note-{number % 2}") for number, text in enumerate(texts)]
    others = [each for each in others if not any(f.number == lines[x][1].number for f in each.facts)]
    facts = [lines[x][1], lines[y][1]] if "{y}" in wording else lines[x]
    right = NONE if name in ("none", "lookup") else frozenset([key_of(_operation(name), facts)])
    slots = {
        "x": _spoken(x, chance),
        "y": _spoken(y, chance),
        "a": lines[x][0].years[0],
        "b": lines[x][1].years[0],
    }
    return Example(wording.format(**slots), [*sources, *others[:1]], right, "prose", wording)


def about_each(others, chance):
    """So many things of so much each."""
    things, measure, verb, unit = chance.choice(
        [
            ("silos", "grain capacity", "hold", "tonnes"),
            ("buses", "seating", "carry", "passengers"),
            ("generators", "power output", "deliver", "kilowatts"),
            ("containers", "cargo weight", "weigh", "kilograms"),
            ("reservoirs", "water volume", "store", "gallons"),
            ("licences", "software cost", "cost", "dollars"),
        ]
    )
    count, size = chance.choice(["two", "four", "six", "12", "35"]), chance.randrange(40, 9000)
    text = f"The site uses {size + 311:,} {unit} a month. "
    text += f"For {measure.split()[0]} there are {count} {things} that {verb} {size:,} {unit} each."
    source, wording = _prose(text, "note"), chance.choice(WORDINGS["prose"]["product"])
    right = frozenset([key_of("product", source.facts[1:])])
    if chance.random() < 0.4:
        wording, right = (
            chance.choice(
                [
                    "How many {y} are there?",
                    "What is the {x} of each of the {y}?",
                    "What is the total staff bonus?",
                    "Where are the {y}?",
                ]
            ),
            NONE,
        )
    return Example(wording.format(x=measure, y=things), [source, *others[:1]], right, "prose", wording)


def _prose(text, document):
    return TableSource(
        document, None, figures_in(Evidence(document=document, text=text)), frozenset(), nearby=stems([text])
    )


def _condition(kind: Kind, frame, chance, taken):
    """A filter, as words before the noun, as words after it, and as what the rows are."""
    names = [field.name for field in frame.fields]
    roll = chance.random()
    if kind.compared and roll > 0.6 and kind.compared[0] not in taken:
        (left, right), test = kind.compared, chance.choice("<>")
        said = f"{chance.choice(COMPARED[test])} {chance.choice(['', 'the ', 'their '])}{right.lower()}"
        said = chance.choice([said, said, f"with {left.lower()} {said}"])
        return left, [Filter(names.index(left), test, against=names.index(right))], "", said, said
    if roll < 0.25 and (free := [m for m in kind.measures if m not in taken]):
        header = chance.choice(free)
        low, high, *_ = kind.measures[header]
        test, bound = chance.choice(list(COMPARED)), chance.randint(low, high)
        word, is_alone = _spoken(re.sub("（.*", "", header), chance), len(kind.measures) == 1
        figure = (
            f"{(bound := bound // 1000 * 1000) // 1000}k" if bound > 5000 and roll < 0.1 else f"{bound:,}"
        )
        compared = f"{chance.choice(COMPARED[test])} {figure}"
        forms = [f"with {word} {compared}", f"with {compared} {word}", f"where the {word} is {compared}"]
        forms += [f"{word} {compared}", *[compared] * 2 * (is_alone or (low > 999 and header != "Spent"))]
        filters = [Filter(names.index(header), test, (str(bound),))]
        if kind.language == "zh":
            test, said = chance.choice([(">", "超过{}的"), (">=", "在{}以上的"), ("<", "低于{}的")])
            said = word + said.format(bound)
            return header, [filters[0]._replace(test=test)], said, said, said
        if kind.language == "de":
            test, said = chance.choice([(">", "über"), ("<", "unter")])
            forms, filters = (
                [f"mit {word} {said} {bound}", *[f"{said} {bound} €"] * is_alone],
                [filters[0]._replace(test=test)],
            )
        elif chance.random() < 0.12:
            forms = [f"with {word} between {bound} and {bound + high // 3}"]
            filters = [
                filters[0]._replace(test=">="),
                Filter(names.index(header), "<=", (str(bound + high // 3),)),
            ]
        elif high < 15 and chance.random() < 0.4:
            forms, filters = [f"with {bound} {word}"], [filters[0]._replace(test="=")]
        return header, filters, "", (after := chance.choice(forms)), after
    if roll < 0.44 and kind.date and kind.date not in taken:
        year, (said, test, value) = chance.choice([2022, 2023, 2024]), chance.choice(PERIODS[kind.language])
        header, word = kind.date, ""
        if kind.later_date and chance.random() < 0.4:
            header, word = kind.later_date, kind.later_date.lower().removesuffix(" date") + " "
        elif kind.language == "en":
            verb = chance.choice(VERBS.split("|"))
            word = chance.choice(["", "", "", "dated ", f"with {header.lower()} ", "made ", f"{verb} "])
            if chance.random() < 0.1:
                said = chance.choice(["last month", "this year", "last quarter", "last year"])
                test, value = TableQuestion(said).times[0].tests[0]
        said = word + said.format(y=year)
        return (
            kind.date,
            [Filter(names.index(header), test, (value.format(y=year),))],
            said * (kind.language == "zh"),
            said,
            said,
        )
    if roll < 0.5 and kind.flag and kind.flag not in taken:
        denied = chance.random() < 0.3
        state = ("nicht " if kind.language == "de" else "not ") * denied + kind.flag.lower()
        return (
            kind.flag,
            [Filter(names.index(kind.flag), "!=" if denied else "=", ("yes",))],
            "" if denied else state,
            state if kind.language == "de" else f"that are {state}",
            state,
        )
    header = chance.choice([each for each in kind.categories if each not in taken])
    values = chance.sample(kind.categories[header].split("|"), 1 + (chance.random() < 0.08))
    said = " or ".join(
        value.split()[0] if value.istitle() and chance.random() < 0.3 else value for value in values
    )
    denied, word = chance.random() < 0.08, header.lower()
    if kind.language != "en":
        said = values[0] + chance.choice(["", "的"]) * (kind.language == "zh")
        after = said if kind.language == "zh" else f"{chance.choice(['von', 'für', 'in'])} {said}"
        return header, [Filter(names.index(header), "=", (values[0],))], said, after, values[0]
    state = said if said.islower() else f"{chance.choice(['in', 'from', 'for', 'at', 'with'])} {said}"
    state = "not " * denied + state
    after = [f"that are {state}", state, state] + [
        f"with {word} {said}",
        f"where {word} is {said}",
        f"in the {said} {word}",
    ] * (not denied)
    filters = [Filter(names.index(header), "!=" if denied else "=", tuple(values))]
    return header, filters, "" if denied else said, chance.choice(after), state


def _language_of(wording):
    german = r"Wie|Was|Welche|Zeige|Anzahl|Summe|gesamt|[hH]öchste|Durchschnitt| pro "
    return "zh" if re.search("[一-鿿]", wording) else "de" if re.search(german, wording) else "en"


def _short(header, chance):
    """People often say only the end of a header."""
    header = re.sub("（.*", "", header)
    if chance.random() < 0.5 and len(header) == 4 and not header.isascii():
        return header[2:]
    return header.split()[-1] if header.istitle() and chance.random() < 0.25 else header


def about_sheet(kind: Kind, source, others, chance):
    language, (name, wording) = kind.language, _pick("sheets", chance)
    while _language_of(wording) != language:
        name, wording = _pick("sheets", chance)
    if not kind.date and (name in ("latest", "earliest") or "{a}" in wording):
        return None
    frame = source.frame
    names = [field.name for field in frame.fields]
    group, measure = chance.choice(list(kind.categories)), chance.choice(list(kind.measures))
    if name.endswith("_unnamed"):
        money = [
            m
            for m, (_, _, form, _) in kind.measures.items()
            if re.search("[$£€元]", form + m) or len(kind.measures) == 1
        ]
        if not money:
            return None
        measure = money[0]
    grouped = _is_grouped(name, wording)
    taken = [group] * ("{g" in wording or "{v}" in wording) + [kind.date] * ("{a}" in wording)
    filters, before, after, state = [], [], [], ""
    count = chance.choice([0, 1, 1, 1, 2]) if re.search(r"\{rows?\}", wording) else 0
    for _ in range(
        chance.choice([1, 1, 1, 2 - name.startswith("share")])
        if re.search("{state}|{where}", wording)
        else count
    ):
        if all(each in taken for each in kind.categories):
            break
        header, own, adjective, phrase, said = _condition(kind, frame, chance, taken)
        taken.append(header)
        filters += own
        if "{state}" in wording:
            state = f"{state} and {said}" if state else said
        elif adjective and "{where}" not in wording and (language == "zh" or chance.random() < 0.5):
            before.append(adjective)
        else:
            after.append(phrase if "{where}" not in wording else phrase.replace("that are", "for"))
    is_wrong = chance.random() < 0.1 and language == "en" and bool(re.search(r"\{(?:rows?|state)\}", wording))
    if is_wrong:
        stray = chance.choice(ABSENT)
        state = stray
        (before if chance.random() < 0.5 else after).append(
            stray if chance.random() < 0.7 else f"from {stray.title()}"
        )
    things, thing = kind.things, kind.thing
    if kind.other_names and chance.random() < 0.3:
        things = chance.choice(kind.other_names.split("|"))
    if (
        before
        and not is_wrong
        and before[-1].islower()
        and taken[-1] in ("Role", "Category", "Type", "Use")
        and chance.random() < 0.7
    ):
        thing = before.pop()
        things = f"{thing}s"
    row = chance.randrange(frame.size)
    target = measure if name == "lookup_number" else chance.choice(names[1:])
    v, w = chance.sample(kind.categories[group].split("|"), 2)
    slots = {
        "rows": " ".join([*before, things, *after]),
        "row": " ".join([*before, thing, *after]),
        "things": things,
        "verb": chance.choice(VERBS.split("|")),
        "thing": kind.thing,
        "state": state,
        "where": " ".join(after),
        "m": kind.measures[measure][3]
        if chance.random() < 0.15
        else _spoken(_short(measure, chance), chance),
        "g": _short(group, chance).lower(),
        "gs": group.lower() + "s",
        "t": _spoken(target, chance),
        "id": frame.grid.rows[row][0],
        "d": kind.date.lower(),
        "n": chance.choice(
            ["3", "5", "10", *{"en": ["three", "five"], "zh": "三五", "de": ["drei"]}[language]]
        ),
        "nth": chance.choice(["second", "third"]),
        "owner": chance.choice(
            ["company", "firm", "depot", "school", "business", "site", "council", "plant"]
        ),
        "stray": chance.choice(
            ["tonnes", "litres", "doctors", "radios", "huts", "visitors", "sledges", "signatures"]
        ),
        "v": v,
        "w": w,
        "a": 2022,
        "b": 2023,
    }
    query = TableQuery(filters=tuple(filters))
    if "{m}" in wording or name.endswith("_unnamed"):
        query = query._replace(column=names.index(measure))
    if name in ("distinct", "list_values"):
        query = query._replace(column=names.index(group))
    elif grouped and kind.date and "{g}" in wording and kind.date not in taken and chance.random() < 0.2:
        words = {"en": "month quarter year", "zh": "月 季度 年", "de": "Monat Quartal Jahr"}[language].split()
        slots["g"], period = chance.choice(list(zip(words, ["month", "quarter", "year"], strict=True)))
        query = query._replace(group_by=names.index(kind.date), period=period)
    elif grouped:
        query = query._replace(group_by=names.index(group))
    elif name in ("latest", "earliest"):
        query = query._replace(column=names.index(kind.date))
    elif name.startswith("lookup"):
        query = TableQuery(column=names.index(target), filters=(Filter(0, "=", (slots["id"],)),))
    queries = [query]
    if "{v}" in wording or "{a}" in wording:
        periods = ("2022", "2023")
        if chance.random() < 0.4:
            slots["a"], slots["b"], periods = "Q1 2023", "Q2 2023", ("2023-Q1", "2023-Q2")
        column, values = (
            (names.index(group), (v, w)) if "{v}" in wording else (names.index(kind.date), periods)
        )
        queries = [query._replace(filters=(Filter(column, "=", (value,)),)) for value in values]
    right = {key_of(_operation(name), queries=[(frame, each) for each in queries])}
    if name.startswith("lookup"):
        right |= {key_of("lookup", [f]) for f in source.facts if f.at == (row, names.index(target))}
    # In a longer document, a table's caption and the prose near it have many of a question's words.
    loose = [slots["owner"], slots["stray"], *ABSENT]
    about, nearby = (stems(word for word in loose if chance.random() < share) for share in (0.3, 0.5))
    question = wording.format(**slots)
    if language == "zh":
        question = question.replace(" ", "")
    elif language == "en" and chance.random() < 0.12:
        place = chance.choice(["spring register", "Halden tracker", "annual schedule", "Corvex log"])
        question = f"{question.rstrip('?')} {chance.choice(['in', 'on', 'from'])} the {place}"
        about |= stems([place])
    sources = [replace(source, about=source.about | about, nearby=nearby), *others]
    right = NONE if name == "none" or is_wrong else frozenset(right)
    return Example(hurried(question, chance), sources, right, "sheets", wording)


def about_grid(grid: Grid, source, others, chance):
    """The same result may be read off as cells, or queried as rows."""
    name, wording = _pick("grids", chance)
    if ("{across}" in wording or name.endswith("_row")) and not grid.across:
        return None
    rows, columns, frame = grid.rows.split("|"), grid.columns.split("|"), source.frame
    row, other = chance.sample(range(len(rows)), 2)
    column, base = chance.sample(range(1, len(columns) + 1), 2)
    if "{over}" in wording:
        if grid.across:
            return None
        column, base = 2, 1
    cells, test = {fact.at: fact for fact in source.facts}, chance.choice("<>")
    total, operation = cells.get((len(rows), column)), _operation(name)
    facts, query, right = [cells[row, column]], None, set()
    if name.endswith("_row"):
        facts = [cells[row, at + 1] for at in range(len(columns))]
    elif name.endswith("_column"):
        facts, query = [cells[at, column] for at in range(len(rows))], TableQuery(column=column)
        right |= {key_of("lookup", [total])} if total and operation == "sum" else set()
    elif name == "count":
        facts, query = [], TableQuery()
    elif name.endswith("_compared"):
        facts, query = [], TableQuery(filters=(Filter(column, test, against=base),))
        right.add(key_of(operation, queries=[(frame, query._replace(column=0))]))
    elif name == "share":
        facts, query = (
            [*facts, total] if total else [],
            TableQuery(column=column, filters=(Filter(0, "=", (rows[row],)),)),
        )
    elif name == "lookup":
        query = TableQuery(column=column, filters=(Filter(0, "=", (rows[row],)),))
    elif "{s}" in wording:
        facts.append(cells[other, column])
        query = (
            TableQuery(column=column, filters=(Filter(0, "=", (rows[row], rows[other])),))
            if operation == "sum"
            else None
        )
    else:
        facts.append(cells[row, base])
        right |= {key_of("change", facts)} if operation == "difference" else set()
    right |= {key_of(operation, facts)} if facts else set()
    right |= {key_of(operation, queries=[(frame, query)])} if query else set()
    slots = {
        "r": rows[row],
        "s": rows[other],
        "c": columns[column - 1],
        "d": columns[base - 1],
        "title": chance.choice([grid.title.lower(), grid.title.lower(), ""]),
        "thing": grid.corner.lower(),
        "things": grid.corner.lower() + "s",
        "across": grid.across,
        "over": chance.choice(COMPARED[test][:2]),
    }
    question = hurried(" ".join(wording.format(**slots).split()), chance)
    if "{title}" not in wording and chance.random() < 0.3:
        question = f"{question.rstrip('?')} {chance.choice(['in', 'on'])} the {grid.title.lower()}"
    return Example(
        question, [source, *others], NONE if name == "none" else frozenset(right), "grids", wording
    )


def shuffled(example: Example, chance: random.Random) -> Example:
    """A search does not always put the right table first."""
    order = sorted(range(len(example.sources)), key=lambda at: chance.random() + (at > 0) * 0.5)
    ranked = [example.sources[at] for at in order]
    example.sources = [
        replace(source, rank=rank if source.frame else 0) for rank, source in enumerate(ranked)
    ]
    return example
