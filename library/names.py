"""Find the entities that one document names, without a language model.

The result depends on that document alone, so a library that was edited equals one built afresh.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from ..language.terms import HAN, STOP_WORDS, fold

# In the index, an entity's key follows a mark that says what the passage does with it.
MENTIONS, DEFINES, IS_ABOUT = "@", "#", "="
MAX_WORDS = 16  # in a name; a Chinese character counts as a word

WORD = re.compile(rf"[{HAN}]|[^\W_{HAN}]+")
# The key of a name that means something else in each document.
CROSS_REFERENCE = re.compile(
    r"(?:section|clause|article|schedule|annex|appendix|exhibit|part|chapter|table|figure)s?_(?:\d+|[a-z]|[ivx]+)$"
)
HAS_HAN = re.compile(f"[{HAN}]")

_UPPER = "A-ZÀ-ÖØ-Þ" + "".join(c for c in map(chr, range(0x100, 0x530)) if c.isupper())
_LETTER = rf"[^\W_{HAN}]"
_INITIALS = r"(?:\.[A-Z])+\b\.?|\.(?= [A-Z])|(?<=[SDM])[trs]\."  # the rest of "U.S.", "J." or "Dr."
_REST = rf"(?:{_INITIALS}|{_LETTER}*(?:[-'’&]{_LETTER}+)*)"
_JOINER = r"(?:of the|of|de la|de|del|della|di|da|du|van der|van|von|der|la|le|al|bin|ibn|upon|&) "
_NAME = re.compile(
    rf"[{_UPPER}](?<![^\W{HAN}].)(?<!°.){_REST}"  # opening with a set lets the engine skip ahead
    rf"(?: (?:{_JOINER})?[{_UPPER}]{_REST}){{0,7}}(?: \d{{1,5}}\b(?![.,]\d))?(?![^\W{HAN}])"
)
_ORDINARY_WORDS = """although among another because before between during even every example following
further given hence however instead later like many meanwhile more moreover most much must neither no none
nor not note now once one only other otherwise over please rather see several shall since still therefore
though through thus today true false two under unless unlike until upon use using whereas whether within
without yes yet january february march april may june july august september october november december jan
feb mar apr jun jul aug sep sept oct nov dec monday tuesday wednesday thursday friday saturday sunday
mr mrs ms dr jr inc ltd llc"""
_ORDINARY = STOP_WORDS | frozenset(_ORDINARY_WORDS.split())

_DEFINITION = re.compile(
    r"""["“「]([^"“”「」\n]{2,60})["”」]"""
    r"(?:[)）]| ?(?:means|shall mean|refers? to|is defined|has the meaning|includes|[，,]?(?:是指|系指|指)))"
)
_ABBREVIATION = re.compile(r"\(([A-Z]{2,8})s?\)")
_CHINESE_DEFINITION = re.compile(
    rf"(?:所称|简称为?|又称为?|又名)([{HAN}]{{2,12}}?)(?=[，。；）)]|是指|系指)"
    rf"|(?<![{HAN}])([{HAN}]{{2,12}}?)，?(?:是指|系指)"
)
_CHINESE_QUOTED = re.compile(r"[《〈「『“]([^《》〈〉「」『』“”，。！？\n]{2,16})[》〉」』”]")
# Chinese has no capitals. A name is what stands between a function word and a word for a kind of thing.
_CHINESE_BREAK = re.compile(
    rf"[^{HAN}·]+|一[个家名所种]|位于|前往|来自|以及|属于|担任|加入|成立|毕业|根据|按照|通过|包括|负责|应当|必须|收购|提交|[的了是在和与及或由于为对从向把被将该其这那各并等至到年月经以]"
)
_CHINESE_NAME = re.compile(
    r".{2,12}(?:公司|集团|银行|大学|学院|中学|医院|研究所|研究院|委员会|协会|基金会|政府|法院|中心|博物馆|铁路|机场"
    r"|计划|项目|条例|办法|系统|平台)|^.{2}[省市县]|^.{1,6}(?:·.{1,5})+"
)

_ASIDE = re.compile(r" ?\([^()]*\)|(?<=\w) ?[\"“] ?\w+[\"”](?= [A-Z])")  # brackets, and a nickname
_OPENING = re.compile(
    r"(.{2,120}?)(?: ?[(\[]|, | (?:((?:is|was|are) an?|refers to|means)|is|was|are|were|has|had|became)\b)"
)
_HONORIFIC = re.compile(r"^(?:Sir|Dame|Dr\.?|Prof\.|Professor) |,? (?:[JS]r|Inc|Ltd|LLC|GmbH|plc)\.?$")
_CHINESE_OPENING = re.compile(r"(.{2,20}?)(?:[（(，,：]|是|为|位于|成立于|创立于)")
_ALIAS = re.compile(r"(?:known as|called|also spelled|formerly) (?:the )?[\"“]? ?")
_NUMBERING = re.compile(
    r"^(?:(?:\d+(?:\.\d+)+[.)]?|\d+[.)、]|[A-Z][.)]|[IVX]+\.) *"
    r"|第.{1,5}[章节条] *|[一二三四五六七八九十]+、)"
)
_QUALIFIER = re.compile(r" ?[(（][^()（）]*[)）]$")


@lru_cache(maxsize=100_000)
def key_of(name: str) -> str:
    """One spelling for a name. It is empty for what cannot be one."""
    words = WORD.findall(fold(name))
    if words[:1] == ["the"]:
        del words[0]
    ordinary = all(word in _ORDINARY or word.isdigit() for word in words)
    a_title = len(words) >= 3 and not any(map(str.isdigit, words))  # "As You Were"
    if len(words) > MAX_WORDS or (ordinary and not a_title):
        return ""
    key = "_".join(words)
    return key if 1 < len(key) <= 120 else ""


def subjects(title: str, opening: str) -> list[str]:
    """What a document is about: its title, and the subject of its first sentence."""
    title = title[:200]
    found = [title, _QUALIFIER.sub("", title)]
    if len(halves := re.split(" [–—-] |: |：", title)) == 2:
        found += [half for half in halves if " " in half or HAS_HAN.match(half)]  # "RFC 9110: HTTP Semantics"
    opening = opening[:300].partition("\n")[0]
    if subject := _opening_subject(opening):
        found += [subject, _HONORIFIC.sub("", subject)]
        words = found[-1].split()
        if 3 <= len(words) <= 5 and all(word.istitle() and word.lower() not in STOP_WORDS for word in words):
            found.append(f"{words[0]} {words[-1]}")  # people are mentioned without their middle names
        for alias in _ALIAS.finditer(opening):
            if name := _NAME.match(opening, alias.end()):
                found.append(name[0])
    return found


def _opening_subject(opening: str) -> str:
    if len(HAS_HAN.findall(opening[:40])) > 4:
        match = _CHINESE_OPENING.match(opening)
        plain = (
            match and match[1][0] not in "本该这此为根我在" and not re.search("[。的]|\\d[年月]", match[1])
        )
        return match[1].strip("《》「」“” ") if match and plain else ""
    match = _OPENING.match(_ASIDE.sub("", opening))
    if not match:
        return ""
    subject = match[1].strip("\"“”'` ")
    words = subject.split()
    content = [word for word in words if word.lower() not in _ORDINARY]
    capitals = sum(not word[0].islower() for word in content)
    if not content or (words[0].lower() in _ORDINARY - {"the", "a", "an"} and not match[2]):
        return ""  # "In March, ..." or "This Agreement has ..."
    defined = match[2] and len(words) <= 4 and words[0] == content[0]  # "Permafrost thaw is a ..."
    of_a_kind = (
        len(words) == 3 and words[0] == "The" and words[1].istitle()
    )  # "The Mercury programme was ..."
    return subject if defined or of_a_kind or capitals * 3 >= len(content) * 2 else ""


def heading_name(heading: str) -> str:
    return _NUMBERING.sub("", heading[:200]).strip()


def defined_terms(text: str) -> list[str]:
    found: list[str] = _DEFINITION.findall(text)
    found = [term for term in found if not term[0].islower()] + _ABBREVIATION.findall(text)
    if not text.isascii() and HAS_HAN.search(text):
        found += [named or opening for named, opening in _CHINESE_DEFINITION.findall(text)]
        found = [term.rpartition("所称")[2] for term in found]
    return found


def names_in(texts: Sequence[str]) -> list[list[str]]:
    """The names in each passage of one document."""
    found = [list(_capitalised(text)) for text in texts]
    # Any word has a capital at the start of a sentence: it is a name only if it has one elsewhere too.
    sure = {name for names in found for name, certain in names if certain}
    return [
        [name for name, _ in names if name in sure] + _chinese_names(text)
        for text, names in zip(texts, found, strict=True)
    ]


def _capitalised(text: str) -> Iterator[tuple[str, bool]]:
    for match in _NAME.finditer(text):
        name, distinctive = _trimmed(match[0])
        if name:
            start = match.start()
            before = text[start - 2] if start > 1 else "."
            label = start == 0 or text[start - 1] == "\n" or text[max(0, start - 3) : start] == "\n- "
            if label and text.startswith(": ", match.end()) and " " not in name:
                continue  # "Status: final"
            yield name, distinctive or (text[start - 1] != "\n" and (before.isalnum() or before in ",;)"))


@lru_cache(maxsize=100_000)
def _trimmed(run: str) -> tuple[str, bool]:
    """The name in a run of capitalised words, and whether it is one wherever it stands."""
    words = run[:200].removesuffix("'s").removesuffix("’s").split()
    whole = len(words)
    while words and (words[0].lower().partition("'")[0] in _ORDINARY or words[0].islower()):
        del words[0]
    name = " ".join(words)
    if not key_of(name) or (len(words) > 3 and name.isupper()):
        return "", False
    return name, whole > 1 or not name[1:].islower()


def _chinese_names(text: str) -> list[str]:
    if text.isascii() or not HAS_HAN.search(text):
        return []
    runs = (_CHINESE_NAME.search(run) for run in _CHINESE_BREAK.split(text) if 2 < len(run) <= 20)
    return [*_CHINESE_QUOTED.findall(text), *(run[0] for run in runs if run)]
