"""The Symbol and Wingdings fonts draw other characters than their codes stand for."""

import re
from functools import lru_cache


def _table(*ranges: tuple[int, str]) -> dict[int, str]:
    """Office writes a code either plainly or moved to U+F000."""
    codes = {first + at: character for first, row in ranges for at, character in enumerate(row)}
    return codes | {0xF000 + code: character for code, character in codes.items()}


_SYMBOL = _table(
    (0x20, " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_"),
    (0x60, "‾αβχδεφγηιϕκλµνοπθρστυϖωξψζ{|}∼"),
    (0xA0, "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑"),
    (0xF1, "⟩∫"),
)
_WINGDINGS = _table(
    (0x20, " ✏✂✁"),
    (0x28, "☎✆✉✉"),
    (0x36, "⌛"),
    (0x3F, "✍✍✌👌👍👎☜☞☝☟✋☺😐☹💣☠⚐⚑✈☼💧❄"),
    (0x6C, "●❍■□☐❑❒⬧⧫◆❖⬥☒"),
    (0x80, "⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿"),
    (0x9E, "·•▪○○○◉◎○▪☐▲✦★✶✴✹✵"),
    (0xD5, "⌫⌦◄➢▲▼"),
    (0xDF, "←→↑↓↖↗↙↘←→↑↓↖↗↙↘⇦⇨⇧⇩⬄⇳"),
    (0xFB, "✗✓☒☑"),
)
_WINGDINGS_2 = _table((0x4F, "✗✓☒☑☒☒⊗⊗"), (0x97, "•●○○"), (0xA2, "■☐☐☐"), (0x2A, "☐"), (0x30, "☐"))
_WINGDINGS_3 = _table((0x21, "←→↑↓"), (0x66, "←→↑↓"), (0x70, "▲▼△▽◀▶◁▷"), (0x7D, "▸"))
_WEBDINGS = _table((0x33, "◀▶▲▼"), (0x61, "✓"), (0x63, "☐"), (0x67, "■"), (0x6E, "●"), (0x72, "✗"))
_DINGBATS = _table((0x33, "✓✔✕✖✗✘"), (0x48, "★"), (0x6C, "●❍■❏❐❑❒▲▼◆❖"))
_FONTS = {
    **dict.fromkeys(("symbol", "symbolmt", "standardsymbolsps"), _SYMBOL),
    **dict.fromkeys(("wingdings", "wingdings1"), _WINGDINGS),
    **dict.fromkeys(("zapfdingbats", "dingbats"), _DINGBATS),
    "wingdings2": _WINGDINGS_2,
    "wingdings3": _WINGDINGS_3,
    "webdings": _WEBDINGS,
}
_NOT_THE_NAME = re.compile(r"^[A-Z]{6}\+|,.*|[-\s\"']|Regular")
_MOVED = re.compile("[\uf020-\uf0ff]")
# Where no font is named: the codes that documents nearly always take from Wingdings, and else Symbol.
_LIKELIEST = {code: character for code, character in _SYMBOL.items() if code > 0xFF} | {
    code: _WINGDINGS[code]
    for code in (0xF06F, 0xF076, 0xF0A7, 0xF0A8, 0xF0D8, 0xF0E0, *range(0xF0FB, 0xF0FF))
}


@lru_cache(maxsize=500)
def _table_of(font: str) -> dict[int, str] | None:
    return _FONTS.get(_NOT_THE_NAME.sub("", font).lower())


def is_symbol_font(font: str) -> bool:
    return _table_of(font) is not None


def from_symbol_font(text: str, font: str = "") -> str:
    """Unicode for text set in `font`. Text in an ordinary font stays as it is."""
    if table := _table_of(font):
        return text.translate(table)
    return text.translate(_LIKELIEST) if not text.isascii() and _MOVED.search(text) else text
