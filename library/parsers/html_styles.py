"""What an HTML page's tags, styles and form controls make of its text, written into the text itself."""

import re
from collections.abc import Iterable

from .characters import clean, unwrap
from .equations import from_mathml
from .inline import Element, deleted, lowered, raised, tick_box
from .symbol_fonts import from_symbol_font

HIDDEN_ROWS = "hidden table rows"

_NOT_FOR_SCREEN = re.compile(r"/\*.*?(?:\*/|\Z)|@media[^{}]{0,300}\{(?:[^{}]*\{[^{}]*\})*[^{}]*\}", re.DOTALL)
_CLASS_SELECTOR = re.compile(r"\w*\.[\w-]+")
_STRUCK = re.compile(r"text-decoration[\w-]*:[^;]*line-through")
_RAISED = re.compile(r"vertical-align:\s*super")
# A shift of a pixel only lines text up.
_SHIFTED_UP = re.compile(r"(?=.*position:\s*relative)(?=.*(?<!-)\btop:\s*-(?:[2-9]|\d\d|0?\.[2-9]\d*em))")
_LOWERED = re.compile(r"vertical-align:\s*sub\b")
_SMALL_AND_HIGH = re.compile(
    r"(?=.*vertical-align:\s*(?:text-)?top)(?=.*font-size:\s*(?:[5-8]\d%|0?\.[5-8]\d*em|smaller))"
)
_HIDDEN = re.compile(r"display:\s*none|visibility:\s*(?:hidden|collapse)")
_FONT = re.compile(r"font-family:\s*([^;]+)")
_INLINE = ("span", "font", "a", "small", "i", "b", "em")
_TYPED = ("text", "number", "date", "email", "tel", "url", "time", "month")


def apply_styles(root: Element, style_sheets: Iterable[str] = ()) -> bool:
    """Marks hidden, struck, raised and lowered elements with the tags' own means. Says if rows are hidden."""
    rules: dict[str, str] = {}
    for sheet in [*style_sheets, *(style.text or "" for style in root.iter("style"))]:
        for rule in _NOT_FOR_SCREEN.sub("", sheet).split("}"):
            selectors, _, declarations = rule.partition("{")
            for selector in map(str.strip, selectors.split(",")):
                if _CLASS_SELECTOR.fullmatch(selector):
                    rules[selector] = f"{rules.get(selector, '')[-2000:]};{declarations}"
    has_hidden_rows = False
    for element in root.xpath(".//*[@style or @class or @hidden]"):
        tag = element.tag
        names = [f"{prefix}.{name}" for name in element.get("class", "").split() for prefix in ("", tag)]
        own = element.get("style", "")[:2000].lower()
        style = ";".join([*(rules[name].lower() for name in names if name in rules), own]).replace("\n", " ")
        # A class that hides a block often serves a tab or a fold, which the reader can open.
        hides = _HIDDEN.search(style if tag in ("tr", *_INLINE) else own) or element.get("hidden") in (
            "",
            "hidden",
        )
        if hides and element.get("role") != "tabpanel" and not _holds_the_page(element):
            has_hidden_rows |= tag == "tr"
            element.clear(keep_tail=True)
            element.tag = "span" if tag in ("td", "th") else tag  # a hidden cell takes no column
        elif style:
            if _STRUCK.search(style):
                element.set("struck", "")
            if font := _FONT.search(style):
                element.set("face", font[1])
            if tag in _INLINE and (
                _RAISED.search(style) or _SHIFTED_UP.match(style) or _SMALL_AND_HIGH.match(style)
            ):
                element.tag = "sup"
            elif tag in _INLINE and _LOWERED.search(style):
                element.tag = "sub"
    return has_hidden_rows


def _holds_the_page(element: Element) -> bool:
    """Some pages are hidden until their script has run."""
    return element.tag == "body" or next(element.iter("main"), None) is not None


def write_meaning(root: Element, block_tags: frozenset[str]) -> None:
    for element in root.xpath(".//*[@face]"):
        element.text = element.text and from_symbol_font(element.text, element.get("face"))
        for inner in element.iter(*_INLINE):
            if inner is not element and inner.text and not len(inner) and inner.get("face") is None:
                inner.text = from_symbol_font(inner.text, element.get("face"))
    for element in list(root.iter("math", "input", "select", "textarea", "sup", "sub")):
        if element.tag == "math":
            _replace(element, from_mathml(element))
        elif element.tag == "sup":
            _replace(element, raised(_plain(element), _text_before(element, block_tags)))
        elif element.tag == "sub":
            _replace(element, lowered(_plain(element)))
        else:
            _replace(element, _control(element))
    for element in root.xpath(".//del | .//s | .//strike | .//*[@struck]"):
        _strike(element, block_tags)


def _plain(element: Element) -> str:
    return "".join(element.itertext())


def _replace(element: Element, text: str) -> None:
    del element[:]
    element.text = text


def _text_before(element: Element, block_tags: frozenset[str]) -> str:
    """Enough of the line to tell a power from a footnote mark."""
    text = ""
    for _ in range(10):
        previous, parent = element.getprevious(), element.getparent()
        if len(text) > 3 or parent is None or element.tag in block_tags:
            break
        if previous is None:
            text, element = (parent.text or "") + text, parent
        else:
            text, element = (
                ("" if previous.tag in block_tags else _plain(previous)) + (previous.tail or "") + text,
                previous,
            )
    return text[-20:]


def _control(element: Element) -> str:
    if element.tag == "select":
        return f" {', '.join(map(_plain, element.iterfind('.//option[@selected]')))} "
    if element.tag == "textarea":
        return f" {_plain(element)} "
    kind = element.get("type", "text").lower()
    if kind in ("checkbox", "radio"):
        return f" {tick_box(element.get('checked') is not None)} "
    return f" {element.get('value', '')} " if kind in _TYPED else ""


def _strike(element: Element, block_tags: frozenset[str]) -> None:
    """Struck paragraphs, items and cells stay apart, each with its mark."""
    if not any(inner.tag in block_tags for inner in element.iterdescendants()):
        text = _plain(element)
        _replace(element, text if unwrap(clean(text)).startswith("[deleted: ") else deleted(text))
        return
    element.text = deleted(element.text or "")
    for child in element:
        _strike(child, block_tags)
        child.tail = deleted(child.tail or "")
