"""How long a report and its parts are meant to be."""

import re

from ...language.terms import HAN
from ...plans import ReportType
from ...settings import Settings
from .effort import EFFORTS

LONG_ENOUGH = 0.85  # of the length asked for
_SHORT_ANSWER_WORDS = 120
_SUMMARY_SHARE, _ADVICE_SHARE = 0.16, 0.1
_WORDS_A_STATEMENT = 17
_TOKENS_A_WORD = 2.4  # with its citation keys, and room to run over


def target_words(settings: Settings, report_type: ReportType, sections: int) -> int:
    long = EFFORTS[settings.effort].section_words * sections
    return settings.words or (long if report_type == "long_document" else _SHORT_ANSWER_WORDS)


def summary_words(settings: Settings, report_words: int, recommends: bool = False) -> int:
    share = _SUMMARY_SHARE + _ADVICE_SHARE * recommends
    return min(max(round((settings.words or report_words) * share), 30), round(3000 * share))


def statements_in(words: int) -> int:
    """A model cannot count words, and falls short of a length that is given only in them."""
    return max(1, round(words / _WORDS_A_STATEMENT))


def reply_tokens(words: int) -> int:
    return round(words * _TOKENS_A_WORD) + 100


def count_words(text: str) -> int:
    return len(re.findall(rf"[{HAN}]|[^\s{HAN}]*[^\W{HAN}][^\s{HAN}]*", text))
