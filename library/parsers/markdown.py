"""Markdown, with the front matter and template tags of site generators."""

import re
from html import escape
from urllib.parse import unquote

import pyromark

from .dates import parse_date
from .document import Block, Content
from .headings import promote_headings
from .html_styles import HIDDEN_ROWS, apply_styles
from .markup import BLOCK_TAGS, html_blocks, parse_html

_OPTIONS = (
    pyromark.Options.ENABLE_TABLES
    | pyromark.Options.ENABLE_FOOTNOTES
    | pyromark.Options.ENABLE_STRIKETHROUGH
    | pyromark.Options.ENABLE_WIKILINKS
    | pyromark.Options.ENABLE_GFM
    | pyromark.Options.ENABLE_TASKLISTS
)
_FRONT_MATTER = re.compile(
    r"\s*(---|\+\+\+)[ \t]*\n((?:#.*\n)*[\w\"-]+ ?[:=].*\n(?:.*\n){0,500}?)(?:\1|\.\.\.)[ \t]*(?:\n|$)"
)
_FIELD = re.compile(r"^([\w-]+) ?[:=] *(?:[>|][-+]?)?(.*(?:\n +[^-\s].*)*)", re.MULTILINE)
_DATE_FIELDS = (
    "effective",
    "effectivedate",
    "updated",
    "lastupdated",
    "lastmod",
    "modified",
    "date",
    "published",
    "created",
)
_SUMMARY_FIELDS = ("intro", "summary", "description", "abstract")
_CODE_OR_TAG = re.compile(
    r"```(?s:.*?)(?:```|\Z)|`[^`\n]*`|\{(?:%-?(?P<tag>[^{}]{0,300}?)-?%\}|\{[<%][^{}]{0,300}\}\}"
    r"|\{(?P<value>[^{}]{0,200})\}\}|(?P<attributes>[#:][ .#]?[\w-][^{}\n]{0,80})\}(?=[ \t]*$))",
    re.MULTILINE,
)
_TEMPLATE_MARK = re.compile(r"\{[%{#:]")
_ADMONITION = re.compile(r'^(?:!!!|\?\?\?\+?|:::+) ?(\w*)(?: "?([^"\n]*)"?)?$((?:\n+    .*)*)', re.MULTILINE)
_INLINE_NAMES = """a abbr b big br cite code col colgroup del em font i iframe img input ins kbd mark
picture q s samp script small source span strike strong style sub sup svg tt u var video wbr
select option textarea label math mi mn mo mrow mfrac msup msub msubsup msqrt mroot mtext"""
_UNKNOWN_TAG = re.compile(rf"<(?!!--|/?(?i:{'|'.join([*BLOCK_TAGS, *_INLINE_NAMES.split()])})[\s/>])")
_COMMENT = re.compile(r"<!--(.*?)(?:-->|\Z)", re.DOTALL)
_NOT_A_REMARK = re.compile(r"<|&lt;|\]\(|\w-(?:disable|enable|ignore)")
_LOOSE_BOLD = re.compile(r"\*\*(?=[^\s*a-z0-9/])([^*]{1,300})\*\*")


def read_markdown(text: str) -> Content:
    fields: dict[str, str] = {}
    if front := _FRONT_MATTER.match(text):
        text = text[front.end() :]
        for name, value in _FIELD.findall(front[2]):
            fields[re.sub("[-_]", "", name.lower())] = _without_templates(_unquoted(" ".join(value.split())))
    text = _without_templates(text)
    if "!!!" in text or ":::" in text or "???" in text:
        text = _ADMONITION.sub(_admonition, text)
    summary = "".join(f"{fields[name]}\n\n" for name in _SUMMARY_FIELDS if name in fields)
    # An unknown tag is somebody's <placeholder>.
    html = _UNKNOWN_TAG.sub("&lt;", pyromark.html(summary + text, options=_OPTIONS))
    root = parse_html(_COMMENT.sub(_remark, html) if "<!--" in html else html)
    has_hidden_rows = apply_styles(root)
    for link in root.iter("a"):
        if link.text == "AUTOTITLE":  # stands for the title of the page that it leads to
            link.text = (
                unquote(link.get("href", ""))
                .partition("#")[0]
                .rstrip("/")
                .rpartition("/")[2]
                .replace("-", " ")
            )
    for mark in root.iterfind(".//sup[@class='footnote-reference']"):
        mark.clear(keep_tail=True)
    for mark in root.iterfind(".//sup[@class='footnote-definition-label']"):
        mark.clear(keep_tail=True)
    blocks = html_blocks(root)
    for block in blocks:
        _close_loose_bold(block)
    blocks = [block for block in blocks if block.text]
    promote_headings(
        blocks, numbered=not any(block.kind == "heading" and block.level > 1 for block in blocks)
    )
    dates = (parse_date(fields[name]) for name in _DATE_FIELDS if name in fields)
    date = next(filter(None, dates), None)
    return Content(blocks, fields.get("title", ""), date, left_out=[HIDDEN_ROWS] * has_hidden_rows)


def _remark(match: re.Match[str]) -> str:
    """A comment in prose is kept. A few words are an order to a tool, and tags are old markup."""
    text = match[1]
    is_prose = (len(text.split()) > 3 or not text.isascii()) and not _NOT_A_REMARK.search(text)
    return f'<remark text="{escape(text)}"></remark>' if is_prose else ""


def _unquoted(value: str) -> str:
    if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"":
        return value[1:-1].replace("''", "'").replace('\\"', '"')
    return value


def _without_templates(text: str) -> str:
    return _CODE_OR_TAG.sub(_template, text) if _TEMPLATE_MARK.search(text) else text


def _template(match: re.Match[str]) -> str:
    """Logic goes. A value that only the site knows is shown as a gap, so that the sentence stays whole."""
    if match[0][0] == "`":
        return match[0]
    words = (match["tag"] or "").split()
    name = words[1] if len(words) > 1 and words[0] == "data" else match["value"]
    if not name:
        return ""
    return "\\[" + re.sub("[-_]", " ", name.partition("|")[0].strip().rpartition(".")[2]) + "\\]"


def _admonition(match: re.Match[str]) -> str:
    return f"\n{match[2] or ''}\n" + match[3].replace("\n    ", "\n")


def _close_loose_bold(block: Block) -> None:
    """CommonMark leaves the stars in "**Note:**text" and in most Chinese, where the writer meant bold."""
    if "**" in block.text and block.kind != "code":
        block.text = _LOOSE_BOLD.sub(r"\1", block.text)
