"""The documents and places that a question names: a file, folder, company, year, code, clause or page."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice, pairwise
from pathlib import PurePosixPath

from ..language.terms import HAN, STOP_WORDS, fold, terms
from ..library.catalog import Entry
from ..library.organisations import short_name
from ..library.parsers import SUFFIXES
from ..library.periods import named_period, years_in
from ..library.view import View
from .vocabulary import Vocabulary

_TOKEN = re.compile(rf"[{HAN}]|[^\W_{HAN}]+(?:&[^\W_]+)?")
_FILE = re.compile(r"(?<![\w./-])[\w][\w./-]*(\.[A-Za-z]{2,5})\b", re.ASCII)
_FOLDER = re.compile(
    r"(?i)(?:the )?([\w-]+) (?:folder|directory)\b|\b(?:folder|directory) ([\w-]+)|([\w-]+)/(?!\S)"
)
_PERIOD = re.compile(
    r"(?i)(?<![\w./-])(?:(?:q[1-4](?: of)? ?)?(?:(?:fy|fiscal(?: year)?|financial year) ?'?(?:19|20)?\d\d"
    r"|(?:19|20)\d\d)(?: ?q[1-4])?)(?![\w/]|[.-]\d)",
    re.ASCII,
)
_CODE = re.compile(r"(?<![\w./-])[A-Za-z]+(?:[-_/]?[A-Za-z]+)*[-_/]?\d[\w]*(?:[-_/]\w+)*", re.ASCII)
_CODE_DIGITS = 3
_CLAUSE = re.compile(
    r"(?i)(?:\b(clause|section|sec|article|art|paragraph|para|rule|regulation|item|note|chapter)\.? ?|§ ?)"
    r"(\d{1,3}(?:\.\d+)*[a-z]?)\b(?:\(\w{1,4}\))*|第 ?(\w{1,5}?) ?条"
)
_PAGE = re.compile(r"(?i)\b(?:page|pg\.?|p\.) ?(\d{1,4})\b|第 ?(\d{1,4}) ?页")
_BEFORE = re.compile(r"(?i)\b(?:(?:in|of|for|at|on|from|under|per|during|as of) )?(?:the )?\Z")
_BEFORE_A_SUBJECT = re.compile(
    r"(?i)(?:^|\n|[.?] |\b(?:do|does|did|is|was|has|had|can|will|[cw]ould|should|may|might|must|that|if) )\Z"
)
_LONG_DOCUMENT = 15  # passages
_LONGEST_NAME = 8  # tokens


@dataclass
class Limits:
    """What is left of a question, and of the scope, once the names in it are understood."""

    text: str
    entries: list[Entry]
    narrowed: bool = False
    dated: set[str] = field(default_factory=set)  # documents of the period that is named
    less_likely: set[str] = field(default_factory=set)  # documents beside a likelier issue, or a named one
    names_a_period: bool = False
    codes: list[str] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)  # codes and files that the scope lacks
    location: str = ""  # a clause or a page, as it was typed
    places: list[int] | None = None  # the only passages to consider


def limits_of(text: str, view: View, entries: list[Entry], vocabulary: Vocabulary) -> Limits:
    limits = Limits(text, entries)
    _by_file(limits, view)
    _by_folder(limits)
    _by_organisation(limits, view, vocabulary)
    _by_period(limits)
    _by_code(limits, view)
    _by_location(limits, view)
    limits.narrowed = len(limits.entries) < len(entries)
    return limits


def without(text: str, words: str, pronoun: bool = False) -> str:
    """The text without these words and their preposition. A `pronoun` keeps a sentence about a name whole."""
    pattern = rf"(?<![A-Za-z0-9]){re.escape(words)}(['’]s?|的|)(?![A-Za-z0-9])"
    done, *rest = re.split(pattern, text)
    for possessive, piece in zip(rest[::2], rest[1::2], strict=True):
        if pronoun and possessive.startswith(("'", "’")):
            done += f"their{piece}"
        elif pronoun and _BEFORE_A_SUBJECT.search(done):
            done += f"they{piece}"
        else:
            done = _BEFORE.sub("", done) + piece
    return re.sub(r" (?=[ ?,.])|\(\s*\)", "", done).strip(" ,:")


def holds_code(text: str, code: str) -> bool:
    """Case and separators do not matter: "inv 2025 1077" is INV-2025-1077."""
    parts = re.findall(r"[A-Za-z]+|\d+", code)
    return bool(re.search(rf"(?i)(?<![a-z0-9]){'[-_/. ]?'.join(parts)}(?![a-z0-9]|[-/]\d)", text))


def holds_its_like(text: str, code: str) -> bool:
    """Whether it has a code of the same form."""
    return bool(re.search(re.sub(r"\d+", r"\\d+", re.escape(code)), text, re.IGNORECASE))


def _by_file(limits: Limits, view: View) -> None:
    typed = [match[0] for match in _FILE.finditer(limits.text) if match[1].lower() in SUFFIXES]
    if not typed and "_" not in limits.text:
        return
    named: dict[str, list[Entry]] = defaultdict(list)
    lower = limits.text.lower()
    for entry in limits.entries:
        path = PurePosixPath(entry.name.lower())
        for name in (str(path), path.name, *([path.stem] if "_" in path.stem else [])):
            if name in lower and (
                found := re.search(rf"(?i)(?<![\w-]){re.escape(name)}(?![\w-])", limits.text)
            ):
                named[found[0]].append(entry)
                break
    # "archive/rules.md" does not also name "rules.md".
    for name in [name for name in named if any(other.endswith(f"/{name}") for other in named)]:
        del named[name]
    for name in named:
        limits.text = without(limits.text, name)
    if named:
        limits.entries = [entry for entries in named.values() for entry in entries]
    limits.unknown += [name for name in typed if name in limits.text and not len(view.phrase(terms(name)))]


def _by_folder(limits: Limits) -> None:
    for match in _FOLDER.finditer(limits.text):
        folder = (match[1] or match[2] or match[3]).lower()
        if inside := [entry for entry in limits.entries if folder in entry.folder.lower().split("/")]:
            limits.text, limits.entries = without(limits.text, match[0]), inside


def _by_organisation(limits: Limits, view: View, vocabulary: Vocabulary) -> None:
    """Leaves out other organisations' documents. One that belongs to none may bear on any."""
    names, whole, owned = view.layout.derived.get(
        "organisations", lambda: _organisations(view.catalog.entries)
    )
    tokens, inside = list(_TOKEN.finditer(limits.text)), {entry.id for entry in limits.entries}
    found: dict[str, set[int]] = {}
    reached = 0
    for start in range(len(tokens)):
        for end in range(min(len(tokens), start + _LONGEST_NAME), max(start, reached), -1):
            typed = limits.text[tokens[start].start() : tokens[end - 1].end()]
            theirs = names.get(_squashed(typed), set()) & inside
            if not theirs or not terms(typed):
                continue
            is_marked = typed.istitle() and (start or limits.text.startswith(("'", "’"), len(typed)))
            # "Long" may be short for "Long Night Larder". A plain "long" is not, though "amazon" is a name.
            is_plain = end == start + 1 and not is_marked and vocabulary.is_word(typed)
            if not is_plain or (_squashed(typed) in whole and vocabulary.is_name(typed)):
                found[typed], reached = theirs, end
                break
    if not found:
        return
    named = set[int]().union(*found.values())
    mentioning = {view.entry(at).id for typed in found for at in view.phrase(terms(typed)).tolist()}
    limits.entries = [
        entry
        for entry in limits.entries
        if entry.id in named or entry.id not in owned or (entry.id in mentioning and not _is_report(entry))
    ]
    kept = [entry for entry in limits.entries if entry.id in named]
    # A company's own report needs no name. Nor does a contract that has it only in its preamble.
    [typed, *others] = found
    is_report = len(kept) == len(limits.entries) and all(map(_is_report, kept))
    if not others and (is_report or _only_labels(typed, kept, view)):
        limits.text, mentioning = without(limits.text, typed, pronoun=True), set()
    limits.less_likely |= {entry.document for entry in limits.entries if entry.id not in named | mentioning}


def _only_labels(name: str, entries: list[Entry], view: View) -> bool:
    ids, passages = {entry.id for entry in entries}, sum(entry.passages for entry in entries)
    places = (at for at in view.phrase(terms(name)).tolist() if view.entry(at).id in ids)
    uses = sum(name.lower() in view.row(at).text.lower() for at in islice(places, _LONG_DOCUMENT**2))
    return passages >= _LONG_DOCUMENT and uses < min(passages, _LONG_DOCUMENT**2) / 5


def _organisations(entries: Iterable[Entry]) -> tuple[dict[str, set[int]], set[str], set[int]]:
    """The documents that each name stands for, the names that are not cut short, and the documents
    that belong to some organisation."""
    names: dict[str, set[int]] = defaultdict(set)
    whole, owned = set[str](), set[int]()
    for entry in (entry for entry in entries if entry.row is None):
        parties = [short_name(name) for name in entry.metadata.get("organisations", [])]
        label = _squashed(f"{entry.name} {entry.title}")
        if _is_report(entry):
            tickers = [alias for alias in entry.metadata.get("aliases", []) if alias not in parties]
            file = re.match(r"[^\W_]+", PurePosixPath(entry.name).name)
            # A file's first word counts only if it is the issuer's own: "JPMORGAN_2022", not "Report_2022".
            is_own = file and not file[0].isdigit() and _squashed(file[0])[:3] in _squashed("".join(parties))
            parties = [*parties[:1], *tickers, *([file[0]] if file and is_own else [])]
        elif len(parties) < 2 and not any(_squashed(party) in label for party in parties):
            continue
        whole.update(map(_squashed, parties))
        for party in parties:
            words = [word for word in _TOKEN.findall(party) if word.lower() not in STOP_WORDS]
            forms = {"".join(words[:count]) for count in range(1, len(words) + 1)}
            if len(words) > 1 and party.isascii():
                forms |= {joint.join(word[0] for word in words) for joint in ("", "n")}
            for form in {party, *(form for form in forms if len(form) > 2 or "&" in party)}:
                names[_squashed(form)].add(entry.id)
                owned.add(entry.id)
    return dict(names), whole, owned


def _by_period(limits: Limits) -> None:
    """Of a series of documents, keeps the issues that are named. With none named, the latest is likeliest."""
    typed = _PERIOD.findall(limits.text)
    named = {
        each: years_in(re.sub(r"(?i)fiscal(?: year)? ?|financial year ?|fy ?'", "FY", each)) for each in typed
    }
    years = {year for each in named.values() for year in each}
    quarter = next(filter(None, (named_period(each).quarter for each in typed)), None)
    series: dict[object, list[Entry]] = defaultdict(list)
    for entry in limits.entries:
        if entry.row is None and entry.metadata.get("years") and (years or _is_report(entry)):
            issuer = entry.metadata.get("organisations", [])[:1] if _is_report(entry) else []
            series[_squashed(short_name(issuer[0]) if issuer else re.sub(r"\d", "", entry.title))].append(
                entry
            )
    reports = [entry for issues in series.values() for entry in issues if _is_report(entry)]
    if years and not any(years.intersection(entry.metadata["years"]) for entry in reports):
        # A report also gives the figures of the years before it.
        later = [year for entry in reports for year in entry.metadata["years"] if year > max(years)]
        reported = {min(later)} if later else set()
    else:
        reported = years
    dropped = set()
    for issues in series.values():
        periodic = _is_report(issues[0])
        wanted = reported if periodic else years
        # A report that came out in a year also says what is expected of it.
        kept = [e for e in issues if wanted & {*e.metadata["years"], int((e.date or "0")[:4])}]
        limits.dated |= {entry.document for entry in kept}
        if kept or (periodic and wanted):
            dropped |= {entry.id for entry in issues} - {entry.id for entry in kept}
        fits = {entry.document: _fit(entry, years, quarter) for entry in kept or issues if _is_report(entry)}
        limits.less_likely |= {document for document, fit in fits.items() if fit < max(fits.values())}
    limits.entries = [entry for entry in limits.entries if entry.id not in dropped]
    limits.names_a_period = bool(years) and any(map(_is_report, limits.entries))
    is_settled = len(years) == 1 and all(entry.document in limits.dated for entry in limits.entries)
    for each in sorted(named, key=len, reverse=True):
        if is_settled and years == reported and not limits.less_likely:
            limits.text = without(limits.text, each)
        elif named[each]:
            limits.text = limits.text.replace(each, re.sub(r"(?i)fy ?'?\d+", str(named[each][0]), each))


def _fit(entry: Entry, years: set[int], quarter: int | None) -> tuple[bool, int]:
    own = entry.metadata.get("quarter")
    is_the_span = own == quarter if quarter else own in (None, 4)
    return is_the_span, max(years.intersection(entry.metadata["years"]) or entry.metadata["years"][:1])


def _by_code(limits: Limits, view: View) -> None:
    holders: set[int] = set()
    for code in dict.fromkeys(_CODE.findall(limits.text)):
        is_period = _PERIOD.fullmatch(code) or re.fullmatch(
            r"(?i)(?:[a-z]+|[qh]\d)[-_/](?:fy)?(?:19|20)\d\d", code
        )
        if sum(map(str.isdigit, code)) < _CODE_DIGITS or (is_period and code[:1].islower()):
            continue
        runs = re.findall(r"[A-Za-z]+|\d+", code)
        spellings = {" ".join(terms(joint.join(runs))) for joint in ("", " ")} | {" ".join(terms(code))}
        spellings |= {" ".join(terms(" ".join([a + b, *runs[2:]]))) for a, b in list(pairwise(runs))[:1]}
        found = {view.entry(at).id for words in spellings for at in view.phrase(words.split()).tolist()}
        found |= {entry.id for entry in limits.entries if holds_code(entry.name.replace("_", " "), code)}
        if found := found & {entry.id for entry in limits.entries}:
            limits.codes.append(code)
            holders |= found
        elif not is_period and not re.fullmatch(r"(?i)(?:usd|eur|gbp|top|[vx])-?\d+[km]?", code):
            limits.unknown.append(code)
    if holders:
        limits.entries = [entry for entry in limits.entries if entry.id in holders]


def _by_location(limits: Limits, view: View) -> None:
    inside = {entry.id: entry for entry in limits.entries}
    places: list[int] = []
    if match := _PAGE.search(limits.text):
        number = match[1] or match[2]
        for entry in (entry for entry in inside.values() if entry.pages):
            pages = [page for page, label in entry.page_labels.items() if label == number] + [int(number)]
            query = "SELECT id FROM passages WHERE document = ? AND page IN (?, ?) ORDER BY start"
            ids = [id_ for (id_,) in view.db.execute(query, (entry.id, pages[0], pages[-1]))]
            places += view.layout.place_of[ids].tolist()
    elif match := _CLAUSE.search(limits.text):
        opens = clause_opening(match[0])
        words = terms(match[0] if match[3] else match[2])
        rows = {at: view.row(at) for at in view.phrase(words).tolist() if view.entry(at).id in inside}
        places = [at for at, row in rows.items() if opens.search(row.headings)]
        if not places or "." in (match[2] or ""):
            places = sorted({*places, *(at for at, row in rows.items() if opens.search(row.text))})
    if match and places:
        limits.text, limits.location, limits.places = without(limits.text, match[0]), match[0], places


def clause_opening(location: str) -> re.Pattern[str]:
    """Finds the heading or the line with which a clause begins. For a page it finds nothing."""
    match = _CLAUSE.fullmatch(location)
    if not match:
        return re.compile("(?!)")
    if match[3]:
        return re.compile(rf"(?m)^\W*{re.escape(location)}")
    word = rf"(?:{match[1][:3]}\w*\.?|§) ?" if match[1] else r"(?:section|§) ?"
    return re.compile(rf"(?im)^[ *#-]*(?:{word})?{re.escape(match[2])}(?![\w,%]|\.\d)")


def _is_report(entry: Entry) -> bool:
    """Whether it is an organisation's report on itself."""
    return "fiscal_year" in entry.metadata or bool(re.search(r"(?i). form \d+-[A-Z]", entry.title))


def _squashed(name: str) -> str:
    return re.sub(r"[\W_]+", "", re.sub(r"\band\b", "", fold(name)))
