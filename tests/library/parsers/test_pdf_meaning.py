"""What a PDF shows by position, drawing, font or annotation reads as people see it."""

import base64
import random

import pytest

from sourcebook.errors import ReadError
from sourcebook.library.splitting import split
from support.files import lines, pdf, read
from support.pdfs import flowing, in_font, line, marking, rect, table, with_extras

LEASE = "The tenant shall pay the rent on the first day of each month, and keep the garden in good order."


def text_of(*items, **extras):
    return read(with_extras(list(items), **extras), ".pdf", ocr=False).text


def typeset(source):
    return read(pytest.importorskip("typst").compile(source.encode()), ".pdf", ocr=False)


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ([("It costs $450",), ("1", 6, 4), (" a year.",)], "It costs $450 ¹ a year."),
        ([("It costs $450",), ("12", 6, 4), (", or less.",)], "It costs $450 ¹², or less."),
        ([("It costs $450",), ("1", 10, 4), (" a year.",)], "It costs $450 ¹ a year."),
        ([("A room of 40 m",), ("2", 6, 4), (" is let.",)], "A room of 40 m² is let."),
        ([("Up to 10",), ("-6", 6, 4), (" is lost.",)], "Up to 10⁻⁶ is lost."),
        ([("Add H",), ("2", 6, -2), ("O on the 1",), ("st", 6, 4), (".",)], "Add H₂O on the 1st."),
        ([("Cut 2",), ("1", 6, 4), ("/",), ("4", 6, -1), (" inches.",)], "Cut 2 1/4 inches."),
        (
            [("Give 50 ",), ("m", 10, 0, "S"), ("g at ",), ("-", 10, 0, "S"), ("20 °C.",)],
            "Give 50 µg at −20 °C.",
        ),
        ([("Keep ",), ("\xb3 \xb1 \xb4", 10, 0, "S"), (" apart.",)], "Keep ≥ ± × apart."),
        ([("Insured ",), ("\xfe", 10, 0, "W"), (" Bonded ",), ("\xa8", 10, 0, "W")], "Insured ☑ Bonded ☐"),
    ],
)
def test_shifted_text_and_symbol_fonts_keep_their_meaning(parts, expected):
    assert text_of(flowing(72, 120, *parts)) == expected


def test_a_mark_that_is_drawn_last_stays_with_its_figure():
    page = [
        (72, 120, "It costs $450"),
        (138, 120, "a year."),
        (72, 160, "Tax is extra."),
        (130.5, 116, "1", 6),
    ]
    assert text_of(*page) == "It costs $450 ¹ a year.\n\nTax is extra."


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("She takes $1/4$ of it.", "She takes 1/4 of it."),
        ("She takes $2 1/2$ shares.", "She takes 2 1/2 shares."),
        ("$ r = (a + b)/(c - 1) $", "r = (a + b)/(c − 1)"),
        ('$ "Refund" = "Days left"/365 times "Fee" $', "Refund = (Days left)/365 × Fee"),
        ("Her share is $ 3/4 $ of it.", "Her share is 3/4 of it."),
        ("So $x^2 + y_1 = sqrt(a + b)$ holds.", "So x² + y₁ = √(a + b) holds."),
        ("#align(center)[#underline[Annex A] \\ Fees]", "Annex A Fees"),
    ],
)
def test_equations_are_linear(formula, expected):
    assert " ".join(typeset(formula).text.split()) == expected


def test_struck_text_is_marked_and_underlined_text_is_not():
    document = typeset(
        "#set page(width: 9cm)\nPay within #strike[30]#underline[60] days.\n\n"
        "#strike[The seller may charge interest on all late payments from the first day. It may also sue.]"
    )
    assert document.text == (
        "Pay within [deleted: 30] 60 days.\n\n[deleted: The seller may charge interest on all late payments "
        "from the first day.] [deleted: It may also sue.]"
    )


def test_a_reviewer_strikes_text_but_a_grid_line_does_not():
    page = [(72, 120, "Pay in 30 days."), (200, 200, "Target"), line(72, 197, 500, 197)]
    strike = marking("StrikeOut", 101, 111, 114, 123)
    assert text_of(*page, annotations=[strike]) == "Pay in [deleted: 30] days.\n\nTarget"


def test_comments_are_marked_and_follow_their_page():
    notes = [
        marking("Highlight", 101, 111, 140, 123, "/T (Ann) /Contents (Make it 60.)"),
        f"/Subtype /Text {rect(300, 100, 320, 120)} /Contents (Ask legal.)",
        f"/Subtype /Text /F 2 {rect(300, 100, 320, 120)} /Contents (Hidden.)",
    ]
    data = with_extras([(72, 120, "Pay in 30 days.")], "Audits are yearly.", annotations=notes)
    assert read(data, ".pdf").text.split("\n\n") == [
        "Pay in 30 days.",
        "[comment by Ann on “30 days”: Make it 60.]",
        "[comment: Ask legal.]",
        "Audits are yearly.",
    ]


def entry(name, box, value, more=""):
    return f"/Subtype /Widget /FT /Tx /T ({name}) /V ({value}) /DA (/F0 10 Tf) {rect(*box)} {more}"


def box(name, x, y, state):
    looks = "/AP << /N << /Yes 900 0 R /Off 900 0 R >> >>"
    place = rect(x, y - 9, x + 10, y + 1)
    return f"/Subtype /Widget /FT /Btn /T ({name}) /V /{state} /AS /{state} {looks} {place}"


def test_form_values_stand_beside_their_labels():
    page = [
        *[(72, 100, "Name:"), (300, 100, "Phone:")],
        (72, 140, "Home town"),
        *[(72, 200, "Insured?"), (165, 200, "Yes"), (215, 200, "No")],
        (72, 240, "I paid ______________ euros in May."),
        *[(72, 280, "Region"), (72, 320, "Remarks:")],
    ]
    fields = [
        entry("a", (120, 89, 280, 103), "Robin Example"),
        entry("b", (340, 89, 480, 103), "555 0100"),
        entry("c", (72, 143, 280, 158), "Leeds"),
        *[box("d", 150, 200, "Off"), box("e", 200, 200, "Yes")],
        entry("f", (101, 229, 177, 243), "412.50"),
        "/Subtype /Widget /FT /Ch /Ff 131072 /T (g) /Opt [[(N) (North)] [(S) (South)]] /V (S) "
        + rect(150, 269, 280, 283),
        entry("h", (150, 309, 280, 323), ""),
        entry("i", (72, 400, 280, 415), "B-17", "/TU (Locker)"),
        entry("j", (72, 450, 280, 465), "unseen", "/F 2"),
    ]
    assert text_of(*page, annotations=fields).split("\n\n") == [
        "Name: Robin Example Phone: 555 0100",
        "Home town: Leeds",
        "Insured? ☐ Yes ☒ No",
        "I paid 412.50 euros in May.",
        "Region: South",
        "Remarks:",
        "Locker: B-17",
    ]


def test_form_values_in_a_table_stay_in_their_cells():
    page = table([("Item", "Count", "Price"), ("Nails",), ("Glue",)], (72, 200, 300), step=16)
    fields = [
        entry(f"f{x}{y}", (x, y - 11, x + 80, y + 3), value)
        for x, y, value in [(200, 136, 4), (300, 136, 12), (200, 152, 1), (300, 152, 7)]
    ]
    assert (
        text_of(*page, annotations=fields) == "| Item | Count | Price |\n| Nails | 4 | 12 |\n| Glue | 1 | 7 |"
    )


@pytest.mark.parametrize("shift", [1, 3, 7, 13, 23])
def test_a_font_that_maps_to_other_letters_is_named(shift):
    data = with_extras(
        [(72, 80, "The lease runs for a year."), in_font("C", 72, 120, LEASE.encode())], shift=shift
    )
    document = read(data, ".pdf", ocr=False)
    assert document.text == "The lease runs for a year."
    assert document.problems == [(1, "part of the page's text is garbled, and the ocr setting is off")]


def test_a_font_that_maps_to_other_letters_is_read_by_ocr():
    pytest.importorskip("rapidocr")
    data = with_extras([in_font("C", 72, 120, LEASE.encode())])
    with pytest.raises(ReadError, match="garbled"):
        read(data, ".pdf", ocr=False)
    assert "pay the rent on the first day" in read(data, ".pdf").text


@pytest.mark.parametrize(
    "text",
    [
        "Najemca zobowiazuje sie placic czynsz w kazdym miesiacu, a wynajmujacy utrzymywac dach i rynny.",
        "Vuokralainen maksaa vuokran kunkin kuukauden ensimmäisenä päivänä ja pitää pihan hyvässä kunnossa.",
        "Bydd y tenant yn talu'r rhent ar ddiwrnod cyntaf pob mis ac yn cadw'r ardd mewn cyflwr da.",
        "AAPL MSFT GOOG NVDA JPM XOM KO PG WMT CVX BRK UNH HD ABBV MRK PFE TMO CSCO QCOM TXN IBM GE F GM",
        " ".join(base64.b64encode(random.Random(size).randbytes(size)).decode() for size in range(6, 40, 3)),
    ],
)
def test_other_languages_and_codes_are_not_garbled(text):
    assert read(pdf(text), ".pdf", ocr=False).problems == []


@pytest.mark.parametrize(("x", "every"), [(40, 1), (56, 1), (400, 1), (40, 5)])
def test_line_numbers_in_the_margin_go(x, every):
    body = lines((LEASE + " ") * 12, width=55)
    numbers = [(x, y, str(at)) for at, (_, y, _) in enumerate(body, 1) if at % every == 0]
    assert read(pdf(sorted(numbers + body, key=lambda item: item[1::-1])), ".pdf").text == " ".join(
        [LEASE] * 12
    )


def test_a_table_keeps_the_numbers_of_its_rows():
    rows = [("No", "Task"), *((str(n), f"Check the roof of building {n} for leaks") for n in range(1, 7))]
    assert read(pdf(table(rows, (72, 120))), ".pdf").tables[0].rows == [list(row) for row in rows[1:]]


@pytest.mark.parametrize("style", ["{}", "- {} -", "Page {} of 300", "Annual report {}", "F-{}"])
def test_printed_page_numbers_are_labels(style):
    pages = [
        [(72, 120, f"Rule {'ABCD'[at]} applies."), (280, 760, style.format(211 + at))] for at in range(4)
    ]
    document = read(pdf("A cover.", *pages), ".pdf")
    prefix = "F-" * style.startswith("F")
    assert document.page_labels == {2 + at: f"{prefix}{211 + at}" for at in range(4)}
    assert "21" not in document.text


def test_the_files_own_labels_come_first_and_equal_ones_are_left_out():
    pages = [[(72, 120, f"Rule {'ABC'[at]} applies."), (280, 760, str(at + 1))] for at in range(3)]
    assert read(pdf(*pages), ".pdf").page_labels == {}
    labels = "/PageLabels << /Nums [0 << /S /r >> 2 << /S /D /St 3 >>] >>"
    assert read(with_extras(*pages, catalog=labels), ".pdf").page_labels == {1: "i", 2: "ii"}


def sections(*paragraphs):
    """Each paragraph is a number, set off by a tab, and its text."""
    page, y = [], 100
    for number, text in paragraphs:
        body = lines(text, 110, y, width=80)
        page += [(72, y, number)] * bool(number) + body
        y += 13 * len(body) + 12
    document = read(pdf(page), ".pdf")
    return [(" > ".join(piece.headings), document.text[piece.start : piece.end]) for piece in split(document)]


def test_each_run_in_clause_opens_its_own_section():
    assert sections(
        ("5.", "DUTIES"),
        ("5.1", f"Rent. {LEASE}"),
        ("5.2", "Repairs."),
        ("(A)", "Roof. The landlord mends the roof."),
        ("(B)", "Drains and Gutters. The tenant clears them."),
        ("5.3", "The tenant may keep one cat. It must be indoors."),
        ("5.4", "Notice periods: Either party gives a month."),
        ("6.", "Governing Law. The law of Ontario applies."),
    ) == [
        ("5. DUTIES > 5.1 Rent", LEASE),
        ("5. DUTIES > 5.2 Repairs > (A) Roof", "The landlord mends the roof."),
        ("5. DUTIES > 5.2 Repairs > (B) Drains and Gutters", "The tenant clears them."),
        ("5. DUTIES > 5.3", "The tenant may keep one cat. It must be indoors."),
        ("5. DUTIES > 5.4 Notice periods", "Either party gives a month."),
        ("6. Governing Law", "The law of Ontario applies."),
    ]


def test_lists_stay_lists():
    steps = [("1.", "Close the valve. Wait a minute."), ("2.", "Drain the tank. Use a bucket.")]
    items = [("(A)", "375 units in the first year"), ("(B)", "750 units in the second year")]
    [(headings, text)] = sections(("", "Do this:"), *steps, *items)
    assert headings == ""
    assert "1. Close the valve. Wait a minute.\n2. Drain the tank. Use a bucket.\n(A) 375 units" in text


def test_a_list_of_labelled_points_opens_no_sections():
    points = [("1.", "Speed: It is quick."), ("2.", "Price: It is cheap."), ("3.", "Size: It is small.")]
    assert [headings for headings, _ in sections(("", "It has three merits:"), *points, ("", LEASE))] == [""]


def test_page_numbers_left_in_the_middle_of_a_page_go():
    page = []
    for at in range(4):
        page += lines(f"and so part {at} of it goes on " * 20, y=60 + 170 * at, width=65)
        page += [(280, 205 + 170 * at, f"-{at + 1}-")]
    assert read(pdf(page), ".pdf").text + " " == "".join(
        f"and so part {at} of it goes on " * 20 for at in range(4)
    )


def test_the_ligatures_of_a_tex_bitmap_font_are_letters():
    assert text_of(
        flowing(72, 100, ("The \x1crst \x10e\x1eciency\x11 test found a \x1daw on pages 3\x155.",))
    ) == ("The first “efficiency” test found a flaw on pages 3–5.")
