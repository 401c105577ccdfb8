import io
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from PIL import Image, ImageChops

from sourcebook.errors import NotFoundError, ReadError
from sourcebook.library.parsers import ocr
from sourcebook.library.parsers.page_image import draw_page
from support.files import encrypted_pdf, lines, pdf, picture, read


def test_running_text_goes_and_a_sentence_crosses_the_page():
    bodies = [
        [(72, 100, "7. Audit Rights", 10, True), (72, 120, "The customer may inspect until the termi-")],
        [(72, 120, "nation of the contract.")],
        [(72, 120, "Fees are due.")],
    ]
    pages = (
        [(72, 40, "Example Ltd"), *body, (280, 760, f"Page {n} of 3")] for n, body in enumerate(bodies, 1)
    )
    document = read(pdf(*pages), ".pdf")
    assert document.text == (
        "# 7. Audit Rights\n\nThe customer may inspect until the termination of the contract."
        "\n\nFees are due."
    )
    assert [(document.text[at:].split()[0], page) for at, page in document.pages] == [
        ("#", 1),
        ("of", 2),
        ("Fees", 3),
    ]


@pytest.mark.parametrize("drawn_across", [False, True])
def test_columns_are_read_in_turn(drawn_across):
    left, right = "the left side goes on " * 12, "and the right side follows " * 10
    page = lines(left, 72, width=45) + lines(right, 320, width=45)
    page = sorted(page, key=lambda line: line[1]) if drawn_across else page
    assert read(pdf(page), ".pdf").text == (left + right).strip()


def test_a_table_drawn_by_column_goes_on_overleaf():
    def table(*rows):
        return [(72 + 150 * x, 200 + 16 * y, row[x]) for x in range(2) for y, row in enumerate(rows)]

    data = pdf(table(("Item", "Fee"), ("Audit", "12")), table(("Item", "Fee"), ("Travel", "30")))
    assert read(data, ".pdf").text == "| Item | Fee |\n| Audit | 12 |\n| Travel | 30 |"


@pytest.mark.parametrize("subtitle", ["What Each Customer Must Pay", "24 Hour Help Desk Fees"])
def test_a_subtitle_is_text_that_search_can_find(subtitle):
    top = [(72, 60, "Fee Policy", 24), (72, 95, subtitle, 16)]
    document = read(pdf(top + lines("Fees are due in thirty days. " * 8, y=140)), ".pdf")
    assert document.title == "Fee Policy"
    assert document.text.startswith(f"# Fee Policy\n\n{subtitle}\n\nFees")


def test_bad_pages_are_named_and_the_rest_is_kept():
    document = read(pdf("Fees are due.", picture("Scan"), "Ã¤Â¸Ã¦Â" * 8, [], None), ".pdf", ocr=False)
    assert document.text == "Fees are due."
    assert [page for page, _ in document.problems] == [2, 3, 5]
    for (_, cause), word in zip(document.problems, ["scan", "garbled", "damaged"], strict=True):
        assert word in cause


def test_scans_are_read_among_text_pages_and_as_pictures():
    pytest.importorskip("rapidocr")
    scan = picture("The deposit is refunded in May.")
    assert read(pdf("Fees are due.", scan), ".pdf").text == "Fees are due.\n\nThe deposit is refunded in May."
    scan.save("scan.png")
    assert read(Path("scan.png").read_bytes(), ".png").text == "The deposit is refunded in May."


def test_a_scan_names_the_missing_extra(monkeypatch):
    ocr._engine.cache_clear()
    monkeypatch.setitem(sys.modules, "rapidocr", None)
    with pytest.raises(ReadError, match="'ocr' extra"):
        read(pdf(picture("Scan")), ".pdf")


def test_refusals_name_their_cause():
    for data, cause in [
        (encrypted_pdf(), "password"),
        (b"%PDF-1.4 no", "damaged"),
        (pdf("a", "b"), "max_pages"),
    ]:
        with pytest.raises(ReadError, match=cause):
            read(data, ".pdf", max_pages=1)


def test_only_the_quote_is_highlighted_from_any_thread():
    path = Path("fees.pdf")
    path.write_bytes(pdf([(72, 200, "Fees are due."), (72, 400, "Audits are yearly.")]))
    with ThreadPoolExecutor(3) as pool:
        images = pool.map(
            lambda quote: draw_page(path, 1, quote).png, ["", "Audits are yearly.", "Not on this page"]
        )
    plain, marked, absent = (Image.open(io.BytesIO(image)) for image in images)
    box = ImageChops.difference(plain, marked).getbbox()
    assert [edge / 2 for edge in box] == pytest.approx([72, 391, 152, 403], abs=4)
    assert ImageChops.difference(plain, absent).getbbox() is None
    with pytest.raises(NotFoundError):
        draw_page(path, 2, "")
