"""Whether a document is in force, by what it says of itself and by where it is kept."""

import re
from pathlib import PurePosixPath
from typing import NamedTuple

from ..evidence import Status
from ..language.terms import terms

_WORDS: dict[Status, str] = {
    "superseded": "superseded|replaced|旧版本?",
    "deprecated": "deprecated|obsolete|withdrawn|outdated|retired|expired|rescinded|repealed|revoked"
    "|已?废止|已?作废|已失效",
    "archived": "archived|已?归档",
    "draft": "draft|草案|草稿|征求意见稿",
}
_ALL = "|".join(_WORDS.values())
_LATIN = "|".join(word for word in _ALL.split("|") if word.isascii())
_HAN = "|".join(word for word in _ALL.split("|") if not word.isascii()).replace("已?归档", "已归档")

_FOLDER = re.compile(rf"(?i)(?:z+[-_ ]|[\W_\d]*)({_ALL}|archives?|old|drafts|(?:old|previous)[-_ ]versions?)")
# A label, and not a subject as in "NFL Draft" or "Retired Staff".
_LABEL = re.compile(
    rf"(?i:(?:[(\[]|[-–—:,] )(?:{_LATIN}|old)(?: v?[\d.]+| version)?(?:[)\]]|$)|^(?:{_LATIN})(?::| [-–—]))"
    rf"|\b(?:{_LATIN.upper()})\b|{_HAN}"
)
_FILE_ENDING = re.compile(rf"(?i)(?<!\d{{4}}[-_ ]\w{{3}})[-_. ](?:{_LATIN}|old|bak)(?:[-_. ]?v?\d+)?$")
_FIELD = re.compile(
    rf"(?im)^[^\w\n]*(?:(?:document )?status\W+(?:{_ALL}|rejected)"
    r"(?:\W*$| (?:by|on|as of|since)\b.*| [-–—(].*)"
    rf"|(?:superseded|replaced)[- ]by\b.*|状态\W+(?:{_HAN}))"
    rf"|(?-i:^[^\w\n]*(?:{_LATIN.upper()}|Draft|Deprecated|Archived)(?:\W*$|:.*| [-–—].*))"
)
_STATEMENT = re.compile(
    r"(?i) (?:is|are|was|were|has been|have been) (?:now |hereby )?"
    rf"(?:(?:{_LATIN})\b|an? (?:\w+ )?draft\b|no longer (?:in force|in effect|in use|valid|current))"
    rf"|(?<=本)(?:文件|版本?|办法|制度|规定|守则|手册|政策)(?:已|为)经?(?:{_HAN}|失效|归档)"
)
_SUBJECT = re.compile(r"(?:^|[.!?:\]] )\W*((?:[^.!?:\]]|[.](?! ))*)$")
_SELF = re.compile(
    r"(?i)(?:this|these) (?:\w+ ){0,2}(?:version|document|policy|page|edition|procedure|guide|guidelines"
    r"|handbook|manual|agreement|standard|terms|rules|proposal|specification|article|memo|notice|list)"
)
_OPENING, _FIELDS = 2500, 1200
_LONGEST_REASON = 200


class StatusFinding(NamedTuple):
    status: Status = "current"
    reason: str = ""  # the words or the folder that say so


def stated_status(title: str, text: str) -> StatusFinding:
    """What the title, a field or a sentence near the top says of the document itself."""
    if label := _LABEL.search(title):
        return StatusFinding(_status(label[0]), f"its title is “{title[:_LONGEST_REASON]}”")
    if field := _FIELD.search(text, 0, _FIELDS):
        return _says(field[0], field[0])
    for verb in _STATEMENT.finditer(text, 0, _OPENING):
        line = text[text.rfind("\n", 0, verb.start()) + 1 : verb.start()]
        subject = match[1] if (match := _SUBJECT.search(line[-300:])) else ""
        if not verb[0].isascii() or _means_itself(subject, title):
            rest = re.split(r"[.!?](?:\s|$)|[。\n]", text[verb.start() : verb.end() + _LONGEST_REASON])[0]
            return _says(verb[0], subject + rest)
    return StatusFinding()


def status_by_name(name: str) -> StatusFinding:
    """What a relative path says: a folder of old versions, or a label in the file's name."""
    path = PurePosixPath(name)
    for folder in reversed(path.parts[:-1]):
        if is_status_folder(folder):
            return StatusFinding(_status(folder), f"it is in the folder “{folder}”")
    if label := _LABEL.search(path.stem) or (path.suffix and _FILE_ENDING.search(path.stem)):
        return StatusFinding(_status(label[0]), f"its file is named “{path.name}”")
    return StatusFinding()


def is_status_folder(folder: str) -> bool:
    return bool(_FOLDER.fullmatch(folder))


def _means_itself(subject: str, title: str) -> bool:
    """True of "This policy" and of the document's own title, and not of a thing that it describes."""
    words, named = set(terms(subject)), set(terms(title))
    if subject.lower().startswith(("this ", "these ")):
        return bool(_SELF.fullmatch(subject)) or (subject.split()[-1].isupper() and words <= named)
    return len(words) > 1 and words <= named and len(words) * 3 > len(named) * 2


def _says(label: str, words: str) -> StatusFinding:
    quoted = " ".join(words.replace("|", " ").split()).strip("#-* ")
    return StatusFinding(_status(label), f"it says “{quoted[:_LONGEST_REASON]}”")


def _status(label: str) -> Status:
    found = [(match.start(), s) for s, words in _WORDS.items() if (match := re.search(words, label.lower()))]
    if found:
        return min(found)[1]
    return "archived" if re.search("(?i)archive|old|bak|previous", label) else "deprecated"
