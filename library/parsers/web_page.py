"""HTML without the site around it."""

import re

from .characters import clean, unwrap
from .dates import parse_date
from .document import Block, Content
from .headings import promote_headings
from .html_styles import HIDDEN_ROWS, apply_styles
from .inline import Element
from .markup import html_blocks, parse_html, text_of

_ROLES = {"navigation", "banner", "contentinfo", "search", "menu", "menubar", "dialog", "alertdialog"}
_CHROME_NAME = re.compile(
    r"(?:^|[\s_-])(?:nav|navbar|navigation|navbox|menu|breadcrumbs?|sidebar|toc|pagination|footer|share|social"
    r"|skip|related|editsection|headerlink|noprint|sr-only|visually-hidden|advert|ads"
    r"|(?:cookie|consent)s?[_-]?(?:banner|bar|notice|popup|consent))(?:$|[\s_-])",
    re.IGNORECASE,
)
_DATE_NAMES = (
    "article:modified_time",
    "datemodified",
    "article:published_time",
    "datepublished",
    "date",
    "dc.date",
)


def read_web_page(html: str) -> Content:
    root = parse_html(html)
    meta = {
        (tag.get("property") or tag.get("name") or tag.get("itemprop") or "").lower(): tag.get("content", "")
        for tag in root.iter("meta")
    }
    title = unwrap(meta.get("og:title") or root.findtext("head/title") or "")
    dates = [meta.get(name, "") for name in _DATE_NAMES] + root.xpath("//article//header//time/@datetime")[:1]
    has_hidden_rows = apply_styles(root)
    blocks = page_blocks(_main_content(root))
    # The page's own heading is the title without the site's name.
    heading = next((block.text for block in blocks if block.kind == "heading" and block.level == 1), "")
    title = heading if heading and (heading in title or not title) else title
    date = next(filter(None, map(parse_date, dates)), None)
    return Content(blocks, clean(title), date, left_out=[HIDDEN_ROWS] * has_hidden_rows)


def page_blocks(element: Element) -> list[Block]:
    blocks = [block for block in html_blocks(element) if block.text]
    promote_headings(blocks, numbered=sum(block.kind == "heading" for block in blocks) < 2)
    return blocks


def _main_content(root: Element) -> Element:
    for element in list(root.iter("script", "style", "button", "noscript", "dialog", "nav")):
        if element.tag != "button" or element.getparent().tag not in ("h2", "h3", "h4", "dt"):
            _drop(element)
    marked = root.xpath("//main | //*[@role='main']")
    main = max(marked, key=lambda element: len(text_of(element))) if marked else root
    if not text_of(main):
        main = root
    total = len(text_of(main))
    waiting = list(main)
    while waiting:
        element = waiting.pop()
        if _is_chrome(element, total, in_main=main is not root):
            _drop(element)
        elif element.tag not in ("table", "pre"):
            waiting += element
    return main


def _drop(element: Element) -> None:
    element.clear(keep_tail=True)


def _is_chrome(element: Element, total: int, in_main: bool) -> bool:
    tag, role = element.tag, element.get("role")
    named = _CHROME_NAME.search(f"{element.get('class', '')} {element.get('id', '')}")
    framing = (
        tag in ("header", "footer", "aside")
        and not in_main
        and not element.xpath("ancestor::article | ancestor::section")
    )
    if not (named or framing or role in _ROLES or tag == "ul") or tag in (
        "body",
        "section",
        "article",
        "h1",
        "h2",
        "h3",
    ):
        return False
    length = len(text_of(element))
    linked = sum(len(text_of(link)) for link in element.iter("a") if link.get("href"))
    if not (named or framing or role in _ROLES):  # a bare list of links is a menu, unless text leads into it
        before = element.getprevious()
        led_in = (
            in_main
            or (before is not None and before.tag in ("p", "h1", "h2", "h3", "h4"))
            or element.getparent().tag == "li"
        )
        return not led_in and length < total / 2 and linked + len(element) >= length > 0
    if element.find(".//h1") is not None and linked < length / 2:
        return False
    # A name alone proves little: "share-capital" may be a clause, and "has-sidebar" the whole page.
    if framing or role in _ROLES:
        return length < 0.9 * total
    return length < total / 2 and (
        linked >= 0.3 * length
        or bool(re.search("(?i)cookie|consent|footer|sr-only|hidden|edit", named[0] if named else ""))
    )
