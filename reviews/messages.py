"""The messages that ask for a review, or for another column of one."""

import re

from ..language.questions import is_question
from ..language.sentences import sentences

_EACH = (
    r"(?:each|every|all)(?: one)?(?: of)?(?: (?:the|these|those|our|my))?(?: [\w-]+){0,2}? "
    r"(?:doc(?:ument)?|file|pdf|contract|agreement|nda|lease|polic(?:y|ie)|report|paper|stud(?:y|ie)"
    r"|proposal|article|memo|invoice|filing|resume|cv)s?"
)
_GIVE = (
    r"(?:please |can you |could you )?(?:(?:give|show|tell|get)(?: me| us)?|list|extract|find|state"
    r"|pull(?: out)?|tabulate|i (?:need|want)|what(?:['’]s| is| are)"
    r"|(?:make|build|create|give me) a table (?:of|with|showing))"
)
_REVIEWS = [
    re.compile(pattern, re.I | re.S)
    for pattern in (
        rf"(?:for|in|from|across) {_EACH}[,:]? ?(?:{_GIVE}\b:?|(?<=[,:] ))\s*(?P<list>.+)",
        rf"{_GIVE} (?P<list>.+?),? (?:for|of|in|from|across) {_EACH}[.?]?",
        rf"(?:review|check|go through) {_EACH}(?: for\b:?|:)\s*(?P<list>.+)",
        r"(?:请)?(?:列出|给出|提取)每[一]?[份个](?:合同|协议|文档|文件|报告)的(?P<list>.+)",
    )
]
_ANOTHER = re.compile(
    r"(?:please |also |now )*add (?:a |another |one more |the )?columns?(?: for| on| with| called|:)? (.+)",
    re.I | re.S,
)
_SEPARATOR = re.compile(r"\s*(?:[,;，、；\n]\s*(?:and )?| and (?!conditions)|[和及])\s*(?![^(]*\))")
_SUMMARY = re.compile(r"\b(?:summary|overview|(?:main|key) (?:points|themes|topics))\b", re.I)


def columns_asked_for(message: str) -> list[str]:
    """Those of "For each contract give the term and the price". None for any other message."""
    match = next(filter(None, (pattern.fullmatch(message.strip()) for pattern in _REVIEWS)), None)
    return _listed(match["list"]) if match and not _SUMMARY.search(match["list"]) else []


def columns_to_add(message: str) -> list[str]:
    match = _ANOTHER.fullmatch(message.strip())
    return _listed(match[1]) if match else []


def _listed(text: str) -> list[str]:
    if len(asked := sentences(text)) > 1 and all(each.endswith(("?", "？")) for each in asked):
        return asked
    items = (item.strip(" .?。？\"“”'-*") for item in _SEPARATOR.split(text))
    names = (re.sub(r"(?i)^(?:the|its|their|an?) ", "", item) for item in items if re.search(r"\w", item))
    return [name[0].upper() + name[1:] + "?" * (is_question(name) and name.count(" ") > 1) for name in names]
