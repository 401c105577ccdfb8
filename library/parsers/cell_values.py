"""A cell's value as its number format shows it."""

import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache

from openpyxl.styles.numbers import is_date_format, is_timedelta_format
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel

_TOKEN = re.compile(r'"([^"]*)"|\\(.)|\[\$([^-\]]*)[^\]]*\]|\[[^\]]*\]|[_*].|([#0?][#0?,.]*|\.[#0?]+)|(.)')
_ROUNDING = Context(prec=400, rounding=ROUND_HALF_UP)
_LAST_DAY = 2_957_000  # about the year 9999


@lru_cache(maxsize=1000)
def _date_kind(number_format: str) -> tuple[bool, bool]:
    return is_date_format(number_format), is_timedelta_format(number_format)


def stored_number(number: float, number_format: str, from_1904: bool) -> str:
    """Excel stores a date as a count of days, and only its format tells."""
    is_date, is_duration = _date_kind(number_format)
    if is_date and 0 <= number < _LAST_DAY:
        return shown(from_excel(number, MAC_EPOCH if from_1904 else WINDOWS_EPOCH, is_duration), None)
    return _number(number, "General" if is_date else number_format)


def shown(value: object, number_format: str | None) -> str:
    """Dates are in ISO form, since how Excel shows them depends on the reader's country."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime):
        return (
            value.date().isoformat()
            if value.time() == time()
            else f"{value.date()} {shown(value.time(), None)}"
        )
    if isinstance(value, time):
        return value.isoformat("seconds" if value.second else "minutes")
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    if isinstance(value, int | float):
        return _number(value, number_format or "General")
    return str(value)


def _number(value: float, number_format: str) -> str:
    general = str(value) if isinstance(value, int) else f"{value:.15g}"
    if number_format == "General":
        return general
    sections = number_format.split(";")
    own_sign = (
        value < 0 and len(sections) > 1 and bool(re.search(r"[-(]", re.sub(r"\[.*?\]|_.", "", sections[1])))
    )
    tokens = _TOKEN.findall(sections[own_sign])
    patterns = [token[3] for token in tokens if token[3]]
    if (
        not patterns
        or any(token[4] in ("E", "e", "/") for token in tokens)
        or re.search(r"\[[<>=]", number_format)
    ):
        return general
    number = abs(Decimal(general)) * 100 ** sum(token[4] == "%" for token in tokens)
    if len(patterns) > 1:  # digits in groups, such as a telephone number
        slots = "".join(patterns)
        if slots.strip("0#") or value < 0 or len(general) > len(slots) or not general.isdigit():
            return general
        digits = iter(general.zfill(slots.count("0")).rjust(len(slots)))
        parts = ["".join(next(digits) for _ in token[3]) or "".join(token) for token in tokens]
    else:
        parts = [_digits(number, token[3]) if token[3] else "".join(token) for token in tokens]
    return ("-" if value < 0 and not own_sign else "") + "".join(parts).strip()


def _digits(number: Decimal, pattern: str) -> str:
    trimmed = pattern.rstrip(",")
    number /= 1000 ** (len(pattern) - len(trimmed))
    whole, _, fraction = trimmed.partition(".")
    rounded = number.quantize(Decimal(1).scaleb(-min(len(fraction), 30)), context=_ROUNDING)
    units, _, decimals = format(rounded, ",f" if "," in whole else "f").partition(".")
    decimals = decimals.rstrip("0").ljust(fraction.count("0"), "0")
    return units.zfill(whole.count("0")) + (f".{decimals}" if decimals else "")
