"""Which documents are out of date, and which speak of the same things."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import PurePosixPath

from ..evidence import Evidence
from ..library.status import is_status_folder
from .words import keys_of

_RETIRED = r"archived|superseded|obsolete|deprecated|withdrawn|outdated|retired|expired|rescinded|repealed"
_RETIRED_HAN = "已?废止|已?作废|已失效|已归档|旧版本?|草案|草稿|征求意见稿"
_REPLACES = re.compile(r"(?i)\b(?:this \w+|it) (?:replaces|supersedes) ([^.]{3,120})")
_VERSION = re.compile(r"(?i)(?<![a-z])(?:v|ver|version|rev|revision|edition)[-_. ]?(\d+(?:\.\d+)*)|第(\d+)版")
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?:[-_.]\d\d){0,2}(?!\d)年?版?")
_EDITION = keys_of(f"{_RETIRED.replace('|', ' ')} archive draft old new current final latest copy version")
# Each issue of these replaces the last.
_STANDING = keys_of(
    """policy handbook guide guideline manual rule procedure terms standard code faq specification price
    tariff rate schedule charter protocol 制度 办法 规定 守则 手册 政策"""
)
# Each issue of these is about its own period or event.
_PERIODIC = re.compile(
    r"(?i)\b(?:report|minutes|meeting|results|invoice|budget|review|newsletter|notes|log|update|memo|letter"
    r"|accounts|agenda|survey)s?\b|报告|纪要|年报"
)
_CONTRACT = re.compile(
    r"(?i)\b(?:agreement|contract|terms|lease|licen[cs]e|order|invoice|quote)s?\b|合同|协议"
)
_GENERIC = _STANDING | keys_of("memo note notice summary overview document readme index")


def superseded(evidence: Sequence[Evidence]) -> set[str]:
    """Documents that are an archive or a draft, say that they are replaced, or have a later version here."""
    passages = defaultdict(list)
    for item in evidence:
        if item.kind == "document":
            passages[item.document].append(item)
    old = {document for document, items in passages.items() if items[0].status != "current"}
    current = [items for document, items in passages.items() if document not in old]
    families = defaultdict(list)
    for first, *_ in current:
        families[_family(first)].append(first)
    for family in families.values():
        latest, by_title = _latest(family), defaultdict(list)
        for item in family:
            by_title[item.title].append(item)
        for alike in by_title.values():
            rivals = [*latest, *_latest(alike)]
            old |= {item.document for item in alike if any(_is_earlier(item, rival) for rival in rivals)}
    return old | _replaced(current)


def _latest(family: Sequence[Evidence]) -> list[Evidence]:
    """The last by version, by date and by year. Comparing with these alone keeps the work linear."""

    def year(item: Evidence) -> str:
        return max(_YEAR.findall(f"{item.title} {item.name}"), default=(item.date or "")[:4])

    return [max(family, key=_version), max(family, key=lambda item: item.date or ""), max(family, key=year)]


def _version(item: Evidence) -> list[int]:
    found = _VERSION.search(f"{item.title} {item.name}")
    return [int(part) for part in (found[1] or found[2]).split(".")] if found else []


def _replaced(documents: Sequence[Sequence[Evidence]]) -> set[str]:
    """Those that another names in a sentence such as "It replaces the Travel Policy of 2021"."""
    sayings = defaultdict(list)
    for item in (item for items in documents for item in items):
        for named in _REPLACES.findall(item.text):
            sayings[named, _subject(_title(item))].append(item)
    subjects = [(first, _subject(_title(first))) for first, *_ in documents] if sayings else []
    counts = Counter(key for _, subject in subjects for key in subject)
    by_rarest_word = defaultdict(list)
    for first, subject in subjects:
        if len(subject) > 1:
            by_rarest_word[min(subject, key=counts.__getitem__)].append(first)
    return {
        other.document
        for (named, _), saying in sayings.items()
        for key in keys_of(named)
        for other in by_rarest_word[key]
        if _is_named(other, named, saying[0]) or _is_named(other, named, saying[-1])
    }


def are_versions(first: Evidence, second: Evidence) -> bool:
    if _family(first)[0] != _family(second)[0] or not _family(first)[0]:
        return False
    if {first.status, second.status} != {"current"}:
        return True
    return _family(first) == _family(second) and (_is_earlier(first, second) or _is_earlier(second, first))


def have_one_subject(first: Evidence, second: Evidence, said: set[str]) -> bool:
    """Whether one sentence, with these words, would mean the same in both.

    It would not in two contracts, in the rules of two countries, or in the reports of two years.
    """
    titles = _title(first), _title(second)
    if all(map(_CONTRACT.search, titles)):
        return False
    periods = [(_YEAR.findall(title), item.date) for title, item in zip(titles, (first, second), strict=True)]
    if periods[0][0] != periods[1][0] and all(years for years, _ in periods):
        return False
    if periods[0] != periods[1] and _family(first) == _family(second) and _PERIODIC.search(titles[0]):
        return False
    if _family(first)[0] == _family(second)[0] and _family(first) != _family(second):
        return False  # one title in two folders
    for ours, theirs in (titles, (" ".join(first.headings[-1:]), " ".join(second.headings[-1:]))):
        mine, other = keys_of(ours) - _GENERIC, keys_of(theirs) - _GENERIC
        own = mine - other - said, other - mine - said
        if all(own) and (mine & other or _names(first, own[0]) or _names(second, own[1])):
            return False
    return True


def _names(item: Evidence, keys: set[str]) -> bool:
    """Whether the text treats these words of its title as a name."""
    body = re.sub(r"(?m)^#.*", "", item.text)
    written = [word for word in re.findall(r"[^\W\d]+", body) if keys_of(word) & keys]
    return bool(written) and all(word[0].isupper() for word in written)


def _title(item: Evidence) -> str:
    return item.title or re.sub("[-_]", " ", PurePosixPath(item.name).stem)


def _subject(text: str) -> frozenset[str]:
    bare = re.sub(_RETIRED_HAN, "", _YEAR.sub(" ", _VERSION.sub(" ", text)))
    return frozenset(keys_of(bare.replace("_", " ")) - _EDITION)


def _family(item: Evidence) -> tuple[frozenset[str], frozenset[str]]:
    """Its title and its folder, without what tells one version from another."""
    folders = [part for part in PurePosixPath(item.name).parts[:-1] if not is_status_folder(part)]
    return _subject(_title(item)), _subject(" ".join(folders))


def _is_earlier(first: Evidence, second: Evidence) -> bool:
    """Of two documents of one family."""
    labels = [f"{item.title} {item.name}" for item in (first, second)]
    versions = _version(first), _version(second)
    if not _family(first)[0]:
        return False
    if all(versions) and versions[0] != versions[1]:
        return versions[0] < versions[1]
    years = [max(_YEAR.findall(label), default="") for label in labels]
    standing = not _STANDING.isdisjoint(_family(first)[0])
    if _PERIODIC.search(_title(first)) or not (standing or first.title == second.title):
        return False
    if first.date and second.date:
        return first.date < second.date
    ours, theirs = (
        year[:4] or (item.date or "")[:4] for year, item in zip(years, (first, second), strict=True)
    )
    return bool(ours and theirs) and (ours, years[0]) < (theirs, years[1]) and (ours < theirs or all(years))


def _is_named(other: Evidence, named: str, by: Evidence) -> bool:
    """Whether "replaces the Travel Policy of 2021" means this document."""
    subject, years = _subject(_title(other)), _YEAR.findall(named)
    if other.document == by.document or len(subject) < 2 or not subject <= keys_of(named):
        return False
    if years:
        return years[0][:4] in f"{other.title} {other.name} {other.date}"
    return subject != _subject(_title(by))
