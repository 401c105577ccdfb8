"""Units of measure and money, by every name that they go by."""

import re
from typing import NamedTuple


class Unit(NamedTuple):
    name: str
    dimension: str
    size: float


# dimension: {size in its smallest common measure: names}. "_" is a space, and plurals are implied.
_MEASURES: dict[str, dict[float, str]] = {
    "time": {
        0.001: "millisecond ms 毫秒",
        1: "second sec 秒钟 秒",
        60: "minute min 分钟",
        3600: "hour hr h 个小时 小时",
        86400: "day calendar_day night 天 日",
        604800: "week 个星期 星期 周",
        2629800: "month calendar_month 个月",
        31557600: "year yr calendar_year 年",
        315576000: "decade",
    },
    "working time": {1: "business_day working_day workday 个工作日 工作日"},
    "length": {
        0.001: "millimetre millimeter mm 毫米",
        0.01: "centimetre centimeter cm 厘米",
        0.0254: "inch inche 英寸",
        0.3048: "foot feet ft 英尺",
        0.9144: "yard",
        1: "metre meter m 米",
        1000: "kilometre kilometer km 公里 千米",
        1609.344: "mile mi 英里",
        1852: "nautical_mile 海里",
    },
    "area": {
        0.0929: "square_foot square_feet sq_ft",
        1: "square_metre square_meter m2 m² 平方米",
        666.7: "亩",
        4046.86: "acre 英亩",
        1e4: "hectare ha 公顷",
        1e6: "square_kilometre square_kilometer km2 km² sq_km 平方公里 平方千米",
        2589988: "square_mile sq_mi",
    },
    "mass": {
        1e-6: "microgram mcg µg 微克",
        0.001: "milligram mg 毫克",
        1: "gram g 克",
        28.35: "ounce oz",
        453.6: "lb",
        1000: "kilogram kilo kg 公斤 千克",
        1e6: "tonne ton 吨",
    },
    "volume": {0.001: "millilitre milliliter ml 毫升", 1: "litre liter l 升", 3.785: "gallon 加仑"},
    "speed": {
        1: "km/h kph kilometres_per_hour kilometers_per_hour",
        1.609: "mph miles_per_hour",
        1.852: "knot",
    },
    "power": {1: "watt w 瓦", 1e3: "kilowatt kw 千瓦", 1e6: "megawatt mw 兆瓦", 1e9: "gigawatt gw"},
    "data": {
        0.125: "bit",
        1: "byte 字节",
        1e3: "kilobyte kb kib",
        1.25e5: "megabit mbit mbps",
        1e6: "megabyte mb mib",
        1.25e8: "gigabit gbit gbps",
        1e9: "gigabyte gb gib",
        1e12: "terabyte tb tib",
    },
    "celsius": {1: "°c °_c ℃ degrees_celsius degrees_c celsius 摄氏度"},
    "fahrenheit": {1: "°f °_f ℉ degrees_fahrenheit degrees_f fahrenheit 华氏度"},
    "share": {1: "percent % ％ per_cent"},
    "points": {1: "percentage_point 个百分点"},
    "dollar": {1: "dollar usd us_dollar $ 美元", 0.01: "cent"},
    "euro": {1: "euro eur € 欧元"},
    "pound": {1: "pound gbp 英镑"},
    "yuan": {1: "yuan rmb cny 元"},
    "yen": {1: "yen jpy 日元"},
    "franc": {1: "franc chf"},
    "rupee": {1: "rupee inr"},
}

UNITS = {
    name.replace("_", " "): Unit(names.split()[0].replace("_", " "), dimension, size)
    for dimension, sizes in _MEASURES.items()
    for size, names in sizes.items()
    for name in names.split()
}
_NAMES = "|".join(
    re.escape(name) + (r"(?=s?(?![a-z\d]))" if name[-1].isascii() and name[-1].isalnum() else "")
    for name in sorted(UNITS, key=len, reverse=True)
)
# What may follow a number: "25 days", "a 30-day notice", "3多公里".
UNIT = re.compile(
    rf"(?: ?- ?|[ \u00a0\u202f多余])?(?:(?:full|more|consecutive|further) )?({_NAMES})s?", re.I | re.A
)
CURRENCY_SIGNS = {
    "US$": "dollar",
    "$": "dollar",
    "USD": "dollar",
    "€": "euro",
    "EUR": "euro",
    "£": "pound",
    "GBP": "pound",
    "RMB": "yuan",
    "CNY": "yuan",
    "JPY": "yen",
    "CHF": "franc",
    "₹": "rupee",
}
