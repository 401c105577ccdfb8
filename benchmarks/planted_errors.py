"""Errors planted by rule in true sentences. It shares no code with the checker."""

import calendar
import random
import re
from itertools import pairwise

MONTHS = list(calendar.month_name)[1:]
UNITS = [
    ["hours", "days", "weeks", "months", "years"],
    ["miles", "km", "feet", "metres"],
    ["million", "billion"],
    ["公里", "米", "厘米"],
    ["小时", "分钟", "天"],
]
CLAUSES = {
    "en": [
        ", which caused a public outcry",
        " because of a shortage of funds",
        " and was later sold to a rival",
        ", according to an independent audit",
        " after a lengthy legal dispute",
        ", unless the weather is bad",
        " with the help of foreign investors",
        " and pays a small fee",
    ],
    "zh": ["，并因此获得了政府奖励", "，但随后遭到强烈反对", "，原因是资金短缺", "，这引起了媒体的广泛关注"],
}
NAME = re.compile(rf"(?<=[a-z,] )(?!(?:{'|'.join(MONTHS)})\b)[A-Z][a-z]{{2,}}(?: [A-Z][a-z]+)*")
YEAR = re.compile(r"(?<![\d,.])(?:1[5-9]|20)\d\d(?![\d,])")


def is_chinese(text):
    return bool(re.search("[\u4e00-\u9fff]{4}", text))


def put(sentence, match, text):
    return sentence[: match.start()] + text + sentence[match.end() :]


def number(sentence, passage, rng):
    """Half the time, another number of the same passage."""
    pattern = re.compile(r"(?<![\dA-Za-z,.])\d{1,3}(?![\dA-Za-z]|[,.]\d)")
    if match := pattern.search(sentence):
        others = sorted(set(pattern.findall(passage)) - set(pattern.findall(sentence)))
        borrow = others and rng.random() < 0.5
        return put(sentence, match, rng.choice(others) if borrow else str(int(match[0]) + rng.randint(1, 9)))
    return None


def unit(sentence, passage, rng):
    for group in UNITS:
        if match := re.search(rf"(?:(?<=\d )|(?<=\d))(?:{'|'.join(group)})(?![a-z])", sentence):
            return put(sentence, match, rng.choice([name for name in group if name != match[0]]))
    return None


def date(sentence, passage, rng):
    if (match := re.search("|".join(MONTHS), sentence)) and rng.random() < 0.5:
        return put(sentence, match, rng.choice([month for month in MONTHS if month not in sentence]))
    if match := YEAR.search(sentence):
        others = sorted(set(YEAR.findall(passage)) - set(YEAR.findall(sentence)))
        borrow = others and rng.random() < 0.5
        return put(sentence, match, rng.choice(others) if borrow else str(int(match[0]) + rng.randint(1, 9)))
    return None


def name(sentence, passage, rng):
    if match := NAME.search(sentence):
        others = sorted({n for n in NAME.findall(passage) if not any(w in sentence for w in n.split())})
        strangers = ["Helena Marsh", "Portugal", "Nakamura", "Redwood Group"]
        return put(sentence, match, rng.choice(others if others and rng.random() < 0.5 else strangers))
    return None


def negation(sentence, passage, rng):
    if match := re.search(r"(?<= )(?:not|never) (?!only|limited)|不(?=[能会是再可得])", sentence):
        return put(sentence, match, "")
    if match := re.search(
        r" (?:is|are|was|were|can|will|must|may|should) |(?<!不)(?=位于|属于|可以)", sentence
    ):
        return put(sentence, match, f"{match[0]}not " if match[0] else "不")
    return None


def roles(sentence, passage, rng):
    """Two names change places around a verb or a preposition."""
    names = list(NAME.finditer(sentence))
    for first, second in pairwise(names):
        between = sentence[first.end() : second.start()]
        directed = re.search(r"\w{3}ed\b|\b(?:by|to|from)\b", between)
        mutual = re.search(r"[,;(]|\b(?:and|or|married|called|named)\b", between)
        if directed and not mutual and first[0] not in second[0] and second[0] not in first[0]:
            return sentence[: first.start()] + second[0] + between + first[0] + sentence[second.end() :]
    return None


def addition(sentence, passage, rng):
    if is_chinese(sentence):
        return f"{sentence.rstrip('。')}{rng.choice(CLAUSES['zh'])}。"
    return f"{sentence.rstrip('. ')}{rng.choice(CLAUSES['en'])}."


def without_a_detail(sentence, passage, rng):
    """The passage with one of the sentence's names or years cut out, and nothing in its place."""
    title = passage.split("\n")[0]
    shared = [each for each in NAME.findall(sentence) + YEAR.findall(sentence) if each in passage]
    if not (details := [each for each in shared if not any(word in title for word in each.split())]):
        return None
    words = "|".join(rng.choice(details).split())
    return re.sub(rf"(?: (?:in|of|at|by|on|from|with|to|and))?(?: the)?(?: ?\b(?:{words})\b)+", "", passage)


PLANTS = [number, unit, date, name, negation, roles, addition]


def planted(pairs, seed, a_kind):
    rng, cases = random.Random(seed), []
    for plant in PLANTS:
        made = [(plant.__name__, plant(s, p, rng), p) for s, p in rng.sample(pairs, min(len(pairs), 5000))]
        cases += [case for case in made if case[1]][:a_kind]
    return cases
