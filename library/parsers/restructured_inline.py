"""The inline markup of reStructuredText, reduced to the words that it shows."""

import re

from .characters import unwrap

# Every branch starts with a literal, which lets the regex engine skip plain text quickly.
_MARKUP = re.compile(
    r"``(?!``)(?P<literal>.{1,500}?)``(?!`)"
    r"|:(?P<role>[a-z][\w:+.-]{0,40}):`(?P<target>[^`]{1,500})`"
    r"|`(?<!\w`)(?P<phrase>[^`\s][^`]{0,500})`(?!\w(?<!_))_{0,2}"
    r"|_(?<!\w_)`(?P<anchor>[^`]{1,200})`"
    r"|\*\*(?<![\w*]\*\*)(?P<strong>[^\s*](?:[^*]{0,500}[^\s*])?)\*\*(?!\w)"
    r"|\*(?<![\w*]\*)(?P<emphasis>[^\s*](?:[^*]{0,500}[^\s*])?)\*(?![\w*])"
    r"|\[(?P<note>[#*\w.-]{1,40})\]_"
    r"|_(?<=[^\W_]_)_?(?P<link>)(?=[\s.,;:)]|$)"
    r"|\|(?<!\w\|)(?P<substitution>\w[\w -]{0,40})\|_{0,2}"
    r"|\\(?P<escaped>.)"
)
_DROPPED = "\0"  # stands for a footnote mark until the space before it is gone


def inline_text(text: str, substitutions: dict[str, str]) -> str:
    text = unwrap(text)
    if not ("`" in text or "*" in text or "_" in text or "\\" in text or "|" in text):
        return text

    def shown(match: re.Match[str]) -> str:
        kind = match.lastgroup or ""
        value = match[kind]
        if kind == "target":
            return _role(match["role"], value)
        if kind == "phrase":
            return _label(value)
        if kind == "note":
            return _DROPPED if value[0] in "#*" or value.isdigit() else f"[{value}]"
        if kind == "substitution":
            return substitutions.get(value, match[0])
        if kind == "link":  # a dunder name is no link
            word = text[max(0, match.start() - 60) : match.start()].rpartition(" ")[2]
            return match[0] if "__" in word or word.startswith("_") else ""
        if kind in ("strong", "emphasis"):
            return inline_text(value, substitutions)
        return value.strip()

    return _MARKUP.sub(shown, text).replace(" " + _DROPPED, "").replace(_DROPPED, "").strip()


def _label(text: str) -> str:
    if text.endswith(">") and "<" in text:
        label, _, address = text[:-1].rpartition("<")
        return label.strip() or address
    return text


def _role(role: str, text: str) -> str:
    if text.endswith(">") and " <" in text:
        return _label(text)
    if role in ("pep", "rfc"):
        return f"{role.upper()} {text.partition('#')[0].lstrip('0') or '0'}"
    if role in ("sup", "superscript"):
        return "^" + text
    return text.rpartition(".")[2] if text.startswith("~") else text.removeprefix("!")
