"""Small talk, follow-ups and requests to reshape the last report."""

import re
from collections.abc import Callable, Sequence
from typing import Literal

from ...evidence import Evidence
from ...language.detect import language_of
from ...language.questions import Part, as_part, is_question, points_back, split, subject, subject_terms
from ...language.sentences import sentences
from ...language.terms import terms
from ..protocol import Edit, Reading, Revision, Turn
from .intent import is_broad, needs_research
from .phrases import phrase

Search = Callable[[str], Sequence[Evidence]]

_PREPOSITION = r"(?:for|in|on|at|to|by|with|from|under|during|after|before|if|when) "
_CLOSING_CASE = re.compile(rf"(?P<stem>.+) (?P<case>{_PREPOSITION}[\w-]+(?: [\w-]+){{0,3}})\??", re.I)
_ITEM_BREAK = re.compile(r"[,;] | (?:and|or) ")
_SMALL_TALK = {
    "thanks": r"(?:many )?thanks?(?: you)?(?: (?:very|so) much| a lot)?(?: for (?:that|(?:the|your) help))?"
    r"|thx|cheers|ok(?:ay)?|great|perfect|got it|that helps|非常感谢|谢谢你?|多谢|感谢|好的|明白了",
    "goodbye": r"(?:good ?)?bye|see you(?: later)?|good night|再见|拜拜",
    "hello": r"(?:hi|hello|hey|greetings)(?: there)?|good (?:morning|afternoon|evening|day)"
    r"|how are you(?: doing| today)?|how(?:'s| is) it going|who are you|what (?:are you|can you do)|help"
    r"|[你您]好[吗啊]?|嗨|早上好|下午好|晚上好|你是谁|你能做什么|在吗",
}
_ANY_SMALL_TALK = "|".join(_SMALL_TALK.values())
_PLEASANTRY = re.compile(
    rf"(?:{_ANY_SMALL_TALK})(?:\s*[,.!?，。！？:;—]+\s*|\s*$| (?=(?:{_ANY_SMALL_TALK})\b))", re.I
)
_ELLIPSIS = re.compile(
    r"(?:(?:and|but|so) )?(?:what|how) about (?P<a>.+)|(?:and|but|same|also) (?P<b>.+)"
    r"|那么?(?P<c>.+?)呢?|(?P<d>.{1,12})呢",
    re.I,
)
# A new case takes the place of its like: a name of a name, and "the fuel" of a closing "the food".
_SAME_KIND = (r"[A-Z]\w+(?: [A-Z0-9]\w*)*", r"the \w+$")
_MORE = re.compile(r"(?:tell me |say )?more(?: details?)?|go on|elaborate|why(?: not)?|继续|为什么", re.I)
_SCALES = {
    0.0: r"\b(?:drop|remove|delete|omit|leave out)\b|删除|删掉|去掉",
    0.5: r"\b(?:shorte[rn]|briefer|condense|trim|cut|more (?:concise|briefly))\b|短|精简|简洁|简略",
    2.0: r"\b(?:longer|lengthen|expand|more detail(?:s|ed)?)\b|长一[点些]|加长|扩写|展开|详细",
}
_REVISING = frozenset(
    terms(
        """make drop remove delete omit leave out shorter shorten briefer condense trim cut more concise
        briefly longer lengthen expand detail detailed section part answer report bit little lot down half
        whole last one"""
    )
)
_REVISING_ZH = re.compile(
    r"删除|删掉|去掉|缩短|精简|简[洁略短]|加长|扩写|展开|详细|一[点些下]|报告|回答|最后一?|部分"
    r"|[把将请再更写改得短长第节章和些点]"
)
_SUMMARY = re.compile(r"\b(?:executive )?(?:summary|abstract)\b|摘要|概要", re.I)
_NEXT_EDIT = re.compile(
    r"(?:[,;.] +(?:and |then |also )*| and (?:then |also )?)(?=(?:please )?"
    r"(?:add|drop|remove|delete|omit|move|make|shorten|condense|trim|cut|expand|lengthen)\b)"
    r"|[，；。](?:并且?|然后|再)?(?=.)",
    re.I,
)
_POLITE = r"(?:(?:please|can you|could you|also|now) )*"
_ADD = re.compile(
    rf"{_POLITE}(?:add|include) (?:an? |one )?(?:new |short )?(?:section|part) (?:on|about|for|covering) (.+)"
    r"|请?(?:增加|添加|补充|加)一?个?[节章]?关于(.+?)(?:的(?:部分|章节|内容))?",
    re.I,
)
_MOVE = re.compile(
    rf"{_POLITE}(?:move|put) (.+?) (?:(?:to|at) the (?P<end>top|start|beginning|front|end|bottom)"
    r"|(?P<edge>first|last)|(?P<side>before|after) (?P<other>.+))",
    re.I,
)
_ORDINALS = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"]
_CARDINALS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_NUMBERS = {
    word: number
    for words in (_ORDINALS, _CARDINALS, "一二三四五六七八九十")
    for number, word in enumerate(words, 1)
}
_NUMBER = re.compile(
    rf"(\d{{1,3}})(?:st|nd|rd|th)?|\b({'|'.join(_ORDINALS)})\b"
    rf"|(?:section|part|and) ({'|'.join(_CARDINALS)})\b|第([一二三四五六七八九十])",
    re.I,
)


def read(message: str, history: Sequence[Turn], search: Search = lambda query: []) -> Reading:
    question = _without_pleasantries(message.strip())
    if not question:
        return Reading(route="chat", query=message)
    earlier = next((turn for turn in reversed(history) if _without_pleasantries(turn.question)), None)
    if earlier and (revision := _revision(question, earlier)):
        return Reading(route="research", query=earlier.question, follows_up=True, revision=revision)
    query = (earlier and _standing_alone(question, earlier, search)) or question
    route = "research" if needs_research(query) else "quick"
    return Reading.model_validate({"route": route, "query": query, "follows_up": query != question})


def reply(message: str, language: str) -> str:
    kinds = (
        kind for kind, words in _SMALL_TALK.items() if re.search(rf"(?<![a-z])(?:{words})", message, re.I)
    )
    return phrase(next(kinds, "hello"), language)


def _without_pleasantries(message: str) -> str:
    start = 0
    while match := _PLEASANTRY.match(message, start):
        start = match.end()
    return message[start:]


def _revision(message: str, earlier: Turn) -> Revision | None:
    """Every clause must be an edit, or the message is a question."""
    edits = [_edit(clause.rstrip(".?!。？！ "), earlier) for clause in _NEXT_EDIT.split(message)]
    return Revision(edits=[edit for edit in edits if edit]) if all(edits) else None


def _edit(clause: str, earlier: Turn) -> Edit | None:
    if added := _ADD.fullmatch(clause):
        topic = added[1] or added[2]
        return Edit(action="add", title=topic[0].upper() + topic[1:], instruction=topic)
    if moved := _MOVE.fullmatch(clause):
        sections, other = _sections_named(moved[1], earlier), _sections_named(moved["other"] or "", earlier)
        if not sections or (moved["side"] and not other):
            return None
        before = other[0] + (moved["side"].lower() == "after") if other else 1
        last = (moved["end"] or moved["edge"] or "").lower() in ("end", "bottom", "last")
        return Edit(
            action="move", sections=sections, before=0 if last or before > len(earlier.sections) else before
        )
    scale = next((scale for scale, words in _SCALES.items() if re.search(words, clause, re.I)), None)
    if scale is None or re.match(r"(?:what|which|who|when|where|why|how|is|are|does)\b", clause, re.I):
        return None
    summary, sections = bool(_SUMMARY.search(clause)), _sections_named(_SUMMARY.sub(" ", clause), earlier)
    if sections is None or (scale == 0 and not (sections or summary)):
        return None
    action: Literal["rewrite", "drop"] = "rewrite" if scale else "drop"
    return Edit(action=action, sections=sections, summary=summary, scale=scale, instruction=clause)


def _sections_named(text: str, earlier: Turn) -> list[int] | None:
    numbers = ["".join(groups).lower() for groups in _NUMBER.findall(text)]
    sections = [_NUMBERS.get(number) or int(number) for number in numbers]
    if re.search(r"\blast (?:section|part|one)\b|最后", text, re.I):
        sections.append(len(earlier.sections))
    # Any other word must name a section, or this is a question such as "can we delete an account?".
    rest = set(subject_terms(_REVISING_ZH.sub(" ", _NUMBER.sub(" ", text)))) - _REVISING
    if rest:
        named = [n for n, title in enumerate(earlier.sections, 1) if rest <= set(terms(title))]
        if not named or not re.search(r"\b(?:section|part)\b|部分|[节章]", text, re.I):
            return None
        sections += named
    return sorted(set(sections))


def _standing_alone(message: str, earlier: Turn, search: Search) -> str | None:
    """A follow-up with what it leaves unsaid, or None for a fresh question."""
    text = message.rstrip("?？.。!！ ")
    topic = " ".join(dict.fromkeys(subject(earlier.question).replace("(", "").replace(")", "").split()))
    if _MORE.fullmatch(text):
        return Part(message, topic).query
    if match := _ELLIPSIS.fullmatch(text):
        new = next(filter(None, match.groups()))
        if not is_question(new):
            return _best_fit(split(earlier.question), new, search)
        if len(subject_terms(new)) < 3 or points_back(new):
            return Part(new[0].upper() + new[1:] + message[len(text) :], topic).query
        return None
    first = split(message)[0]
    if first.context or as_part(message).context:
        return None
    if not subject_terms(first.asked) or _leans_on_earlier(first.asked):
        return Part(message, topic).query
    return None


def _leans_on_earlier(asked: str) -> bool:
    """Whether a pronoun comes before anything in the question that it could stand for."""
    if is_broad(asked) and re.search(r"\b(?:these|this) \w+|这些", asked):
        return False
    if language_of(asked) == "zh":
        return points_back(asked[:3])
    if re.search(r"\bis it \w+ to\b|\bit takes? to\b", asked, re.I):
        return False
    words = asked.split()
    for count in range(1, len(words) + 1):
        if points_back(" ".join(words[:count])) and (words[count - 1] != "that" or count < 5):
            before = words[: count - 1]
            named = any(word[0].isupper() and word != "I" for word in before[1:])
            return not named and len(subject_terms(" ".join(before))) < 3
    return False


def _best_fit(parts: Sequence[Part], case: str, search: Search) -> str:
    """The part, asked of the new case, that the documents bear out best. With no such sign, the last."""
    new, fits = set(subject_terms(case)), {}
    for part in reversed(parts):
        reading = _with_case(part, case)
        asked = set(subject_terms(reading)) - new
        shares = {
            sentence: len(asked & words) / len(asked)
            for passage in search(reading)
            for sentence in sentences(passage.text)
            if asked and new <= (words := set(terms(" ".join([*passage.headings[-1:], sentence]))))
        }
        if shares and (closing := _CLOSING_CASE.fullmatch(part.asked)):
            # "On foot" replaces "for a snowmobile" if the documents give them as separate items of one list.
            old = set(subject_terms(closing["case"]))
            items = [set(terms(item)) for item in _ITEM_BREAK.split(max(shares, key=shares.__getitem__))]
            holds = {(old <= item, new <= item) for item in items}
            if old and {(True, False), (False, True)} <= holds and closing["case"] in reading:
                reading = _with_case(Part(closing["stem"], part.context), case)
        fits[reading] = max(shares.values(), default=0)
    return max(fits, key=fits.__getitem__)


def _with_case(last: Part, case: str) -> str:
    """The last question, asked of a new case: "... for staff?" and "for contractors"."""
    asked = last.asked.rstrip("?？")
    if language_of(case) == "zh":
        case = re.sub(r"^对于?|的$", "", case)
        _, joint, rest = asked.partition("的")
        return (
            Part(f"{case}的{rest}？", last.context).query
            if joint
            else Part(f"{case}？", subject(asked)).query
        )
    lead = re.match(_PREPOSITION, case, re.I)
    word = lead[0].lower() if lead else "for "
    stem, found, old = asked.rpartition(f" {word}")
    if found and subject_terms(stem) and len(old.split()) <= 4:
        asked = stem
    elif not lead:
        for kind in _SAME_KIND:
            if re.fullmatch(kind, case) and len(olds := list(re.finditer(rf"(?<= ){kind}", asked))) == 1:
                return Part(f"{asked[: olds[0].start()]}{case}{asked[olds[0].end() :]}?", last.context).query
    return Part(f"{asked} {case if lead else word + case}?", last.context).query
