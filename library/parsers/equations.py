"""Equations on one line, as people type them: 1/4, x², √(a+b). Tags come without their namespaces."""

import re

from .inline import SUBSCRIPTS, SUPERSCRIPTS, Element

_ATOM = re.compile(r"[-−]?(?:[\d.,]+|[^\W\d]\w*)|\([^()]*\)")
_INVISIBLE = re.compile("[\u2061-\u2064]")


def fraction(numerator: str, denominator: str) -> str:
    return f"{_grouped(numerator)}/{_grouped(denominator)}"


def _grouped(text: str) -> str:
    text = text.strip()
    return text if _ATOM.fullmatch(text) else f"({text})"


def _scripts(base: str, lower: str, upper: str) -> str:
    if lower := lower.strip():
        base += lower.translate(SUBSCRIPTS) if lower.isdecimal() else f"_{_grouped(lower)}"
    if upper := upper.strip():
        base += upper.translate(SUPERSCRIPTS) if re.fullmatch(r"[-−]?\d+", upper) else f"^{_grouped(upper)}"
    return base


def _root(degree: str, text: str) -> str:
    return (
        f"{_grouped(text)}^(1/{_grouped(degree)})"
        if degree.strip() not in ("", "2")
        else f"√{_grouped(text)}"
    )


def _in_a_row(parts: list[tuple[str, bool]]) -> str:
    """Each part comes with whether it is a fraction or a power, which must not run into a neighbour."""
    text, open_ended = "", False
    for part, is_compound in parts:
        if part[:1].isalnum() and text[-1:].isalnum() and (open_ended or (is_compound and part[0].isdigit())):
            text += " "
        if part:
            text, open_ended = text + part, is_compound and part[-1].isascii()
    return text


def from_omml(element: Element) -> str:
    """Office's equation markup."""

    def part(name: str) -> str:
        return "".join(map(from_omml, element.findall(name)))

    def setting(name: str, default: str) -> str:
        found = element.find(f"*/{name}")
        return default if found is None else str(found.get("val", ""))

    match element.tag:
        case "t":
            return _INVISIBLE.sub("", element.text or "")
        case "f" if setting("type", "") == "noBar":
            return f"{part('num')}, {part('den')}"
        case "f":
            return fraction(part("num"), part("den"))
        case "sSup" | "sSub" | "sSubSup":
            return _scripts(part("e"), part("sub"), part("sup"))
        case "sPre":
            return _scripts("", part("sub"), part("sup")) + part("e")
        case "limLow":
            return _scripts(part("e"), part("lim"), "")
        case "limUpp":
            return _scripts(part("e"), "", part("lim"))
        case "rad":
            return _root(part("deg"), part("e"))
        case "nary":
            return f"{_scripts(setting('chr', '∫'), part('sub'), part('sup'))} {part('e')}"
        case "d":
            inside = setting("sepChr", ", ").join(map(from_omml, element.findall("e")))
            return setting("begChr", "(") + inside + setting("endChr", ")")
        case "func":
            return f"{part('fName')} {part('e')}"
        case "acc" | "bar":
            return part("e") + setting("chr", "\u0302" if element.tag == "acc" else "\u0305")
        case "m" | "eqArr" | "mr":
            items = [from_omml(child) for child in element if child.tag in ("mr", "e")]
            return (", " if element.tag == "mr" else "; ").join(items)
    return _in_a_row([(from_omml(child), child.tag in ("f", "sSup", "sSub", "rad")) for child in element])


def from_mathml(element: Element) -> str:
    tag = element.tag.rpartition(":")[2]
    if tag.startswith("annotation") or tag == "mphantom":
        return ""
    if not len(element):
        return " " if tag == "mspace" else _INVISIBLE.sub("", " ".join((element.text or "").split()))
    parts = [from_mathml(child) for child in element]
    first, second, third = [*parts, "", ""][:3]
    match tag:
        case "mfrac":
            return fraction(first, second)
        case "msup" | "mover":
            return _scripts(first, "", second)
        case "msub" | "munder" | "msubsup" | "munderover":
            return _scripts(first, second, third)
        case "msqrt":
            return _root("", "".join(parts))
        case "mroot":
            return _root(second, first)
        case "mfenced":
            return f"{element.get('open', '(')}{', '.join(parts)}{element.get('close', ')')}"
        case "mtable" | "mtr":
            return ("; " if tag == "mtable" else ", ").join(parts)
    compound = ("mfrac", "msup", "msub", "msubsup", "munderover", "msqrt", "mtext")
    return _in_a_row(
        [(part, child.tag.endswith(compound)) for part, child in zip(parts, element, strict=True)]
    )
