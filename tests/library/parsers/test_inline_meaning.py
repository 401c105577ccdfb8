import io
import zipfile

import openpyxl
import pytest
from openpyxl.comments import Comment

from sourcebook.library.parsers import is_comment
from sourcebook.library.splitting import LONGEST, split
from support.files import docx, read, saved, zipped


@pytest.mark.parametrize("suffix", [".html", ".md"])
@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("$450<sup>1</sup>, $10<sup>2</sup> or 7%<sup>a</sup>", "$450 ¹, $10 ² or 7% [a]"),
        ("3×10<sup>8</sup> m s<sup>-1</sup> on 12 km<sup>2</sup>", "3×10⁸ m s⁻¹ on 12 km²"),
        ("the 1<sup>st</sup> of (1+r)<sup>n</sup> and CO<sub>2</sub>", "the 1st of (1+r)^n and CO₂"),
        ('pay 450<span style="position:relative;top:-3pt">1</span>', "pay 450 ¹"),
        ('in <span style="text-decoration: line-through">30</span> 60', "in [deleted: 30] 60"),
        ("so <del>No dogs. No cats.</del> ok", "so [deleted: No dogs.] [deleted: No cats.] ok"),
        ('50 <font face="Symbol">m</font>g <span style="font-family:Wingdings">þ</span>', "50 µg ☑"),
        ("get <math><mn>1</mn><mfrac><mn>1</mn><mn>4</mn></mfrac></math>", "get 1 1/4"),
        ('so <input type="checkbox"> Yes <input type="radio" checked> No', "so ☐ Yes ☒ No"),
        ('by <input value="Ann"> <select><option>A<option selected>B</select>', "by Ann B"),
    ],
)
def test_markup(html, text, suffix):
    assert read(html, suffix).text == text


def test_a_book_takes_raised_and_struck_text_from_its_style_sheet():
    book = {
        "META-INF/container.xml": '<container><rootfile full-path="p.opf"/></container>',
        "p.opf": '<package><item id="c" href="c.xhtml"/><itemref idref="c"/></package>',
        "s.css": "span.up { vertical-align: super } .old, .gone { text-decoration: line-through }",
        "c.xhtml": '<link href="s.css"/><p>45<span class="up">1</span></p><ul class="gone"><li>A</li></ul>',
    }
    assert read(zipped(book), ".epub").text == "45 ¹\n\n- [deleted: A]"


def test_hidden_rows_of_a_page_are_left_out_and_named():
    document = read("<table><tr><th>A<th>B<tr hidden><td>x<td>55<tr><td>x<td>95</table>", ".html")
    assert (document.text, document.left_out) == ("| A | B |\n| x | 95 |", ["hidden table rows"])


def test_markdown_tick_boxes_and_comments():
    text = "<!-- omit in toc -->\n- [x] Signed <!-- Legal has not seen this -->\n- [ ] Paid"
    assert read(text, ".md").text == "- ☒ Signed\n- ☐ Paid\n\n[comment: Legal has not seen this]"


def field(instruction, settings=""):
    return (
        f'<w:r><w:fldChar w:fldCharType="begin"><w:ffData>{settings}</w:ffData></w:fldChar></w:r>'
        f'<w:r><w:instrText>{instruction}</w:instrText></w:r><w:r><w:fldChar w:fldCharType="end"/></w:r>'
    )


def math(tag, **parts):
    inner = (
        f"<w:{name}>{x if '<' in x else f'<w:r><w:t>{x}</w:t></w:r>'}</w:{name}>" for name, x in parts.items()
    )
    return f"<w:{tag}>{''.join(inner)}</w:{tag}>"


@pytest.mark.parametrize(
    ("xml", "text"),
    [
        (f"<w:oMath>{math('f', num='a+b', den=math('rad', e='2'))}</w:oMath>", "(a+b)/(√2)"),
        (f"<w:oMath>{math('sSup', e=math('d', e='1+r'), sup='12')}</w:oMath>", "(1+r)¹²"),
        (field(r"EQ \f(1,4)"), "1/4"),
        (field(r'SYMBOL 163 \f "Symbol" \s 12'), "≤"),
        (field("FORMCHECKBOX", '<w:checkBox><w:default w:val="1"/></w:checkBox>'), "☒"),
        ('<w:r><w:rPr><w:rFonts w:ascii="Symbol"/></w:rPr><w:t>D</w:t></w:r>', "Δ"),
        ('<w:r><w:rPr><w:rStyle w:val="Old"/></w:rPr><w:t>30</w:t></w:r>', "[deleted: 30]"),
        (
            "<w:sdt><w:sdtPr><w:showingPlcHdr/></w:sdtPr><w:r><w:t>Choose</w:t></w:r></w:sdt>",
            "[not filled in]",
        ),
    ],
)
def test_word(xml, text):
    styles = '<w:style w:styleId="Old"><w:rPr><w:strike/></w:rPr></w:style>'
    assert read(docx(f"<w:p>{xml}</w:p>", styles=styles), ".docx").text == text


def test_rtf_as_word_writes_it():
    box = r"{\field{\*\fldinst FORMCHECKBOX {\*\formfield{\fftype1\ffres%d\ffdefres0}}}{\fldrslt}}"
    text = (
        r"{\rtf1\ansi\ansicpg1252\deff0{\fonttbl{\f0 Arial;}{\f1\fcharset134 SimSun;}{\f2\fcharset2 Symbol;}}"
        r"{\f1\'cd\'d0\'c5\'cc} caf\'e9 \u8364? 5 {\f2 m}g{\deleted  old}\par "
        f"{box % 25}Yes {box % 1}No\\par"
        r"\trowd\clmgf\cellx900\clmrg\cellx1800\cellx2700\intbl Who\cell\cell Fee\cell\row"
        r"\trowd\cellx900\cellx1800\cellx2700\intbl Ann\cell Lee\cell - 5\cell\row\pard End.}"
    )
    assert read(text, ".rtf").text == (
        "托盘 café € 5 µg\n\n☐ Yes ☒ No\n\n| Who | Who | Fee |\n| Ann | Lee | - 5 |\n\nEnd."
    )


def test_rtf_from_a_chinese_word_has_western_and_chinese_bytes():
    fonts = r"{\rtf1\ansicpg936{\fonttbl{\f0\fcharset0 Arial;}{\f13\fcharset134 SimSun;}}"
    text = r"\dbch\af13\hich\f0 r\'e9sum\'e9 \dbch \'cd\'d0\'c5\'cc}"
    assert read(fonts + text, ".rtf").text == "résumé 托盘"


def test_a_sheet_with_a_tick_box_and_a_thread_of_comments():
    book = openpyxl.Workbook()
    for row in (["Check", "State"], ["Backups"]):
        book.active.append(row)
    archive = zipfile.ZipFile(io.BytesIO(saved(book)))
    links = "".join(
        f'<Relationship Id="{k}" Type="a/{k}" Target="/{k}"/>' for k in ("vmlDrawing", "threadedComment")
    )
    parts = {name: archive.read(name) for name in archive.namelist()} | {
        "xl/worksheets/_rels/sheet1.xml.rels": f"<Relationships>{links}</Relationships>",
        "vmlDrawing": "<xml><v:shape><v:textbox><div>Done<br></div></v:textbox>"
        '<x:ClientData ObjectType="Checkbox">'
        "<x:Anchor>1, 2, 0, 18, 2, 5, 2, 1</x:Anchor><x:Checked>1</x:Checked></x:ClientData></v:shape></xml>",
        "threadedComment": '<all><threadedComment ref="A2"><text>Weekly?</text></threadedComment></all>',
    }
    assert read(zipped(parts), ".xlsx").text.endswith(
        "| Backups | ☒ Done |\n\n[comment on “Backups”: Weekly?]"
    )


def test_a_comment_has_passages_of_its_own_and_each_is_marked():
    book = openpyxl.Workbook()
    for row in (["Item", "Cap"], ["Liability", 50_000]):
        book.active.append(row)
    book.active["B2"].comment = Comment("Ann:\n" + "The cap should be lower than this. " * 60, "Ann")
    document = read(saved(book), ".xlsx")
    table, *comments = (document.text[piece.start : piece.end] for piece in split(document))
    assert table.endswith("| Liability | 50000 |") and not is_comment(table)
    assert comments[0].startswith("[comment by Ann on “Liability: 50000”: The cap")
    assert len(comments) > 1 and all(is_comment(text) and len(text) <= LONGEST for text in comments)
