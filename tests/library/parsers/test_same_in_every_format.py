"""One text, one workbook and one deck, each saved by LibreOffice in every format of its kind.

The fixture also holds the flat OpenDocument files that they were saved from.
"""

import random
import zipfile
from pathlib import Path

import pytest

from sourcebook.errors import ReadError
from support.files import read, zipped

SAMPLES = zipfile.ZipFile(Path(__file__).parents[2] / "fixtures" / "office-samples.zip")
INLINE = [
    "The fee is $450 ¹ for 20 m² and CO₂.",
    "Pay within [deleted: 30] 60 days.",
    "The dose is 50 µg at −20 °C ☑ done.",
    "托盘将于星期四八点到达。Café “ok”.",
]
TABLE = (
    "| Room | Weekday Member | Weekday Guest | Weekend Member | Weekend Guest |\n"
    "| 大厅 | 20 | 30 | 35 | 50 |\n| Studio | 10 |  | Included | Included |"
)
COMMENT = ": The insurer refuses this.] [comment: Ask again.]"
NEW = ["terms.doc", "terms.rtf", "terms.odt", "staff.xls", "staff.ods", "plan.ppt", "plan.odp"]


def sample(name, **settings):
    return read(SAMPLES.read(name), Path(name).suffix, **settings)


@pytest.mark.parametrize("suffix", [".docx", ".doc", ".rtf", ".odt"])
def test_a_text(suffix):
    document = sample("terms" + suffix)
    # LibreOffice stores no tick box's state in RTF, and an equation in .doc as an object.
    boxes = "[tick box] Yes [tick box] No" if suffix == ".rtf" else "☐ Yes ☒ No"
    share = "[embedded object]" if suffix == ".doc" else "1/4"
    assert document.text.split("\n\n") == [
        "# Service terms",
        *INLINE,
        "Liability is capped at 50,000 euros.",
        "Give five days.",
        "Working days only.",
        f"Stores cards? {boxes}. Risk: High",
        f"Each heir gets {share} of it. See the site.",
        "[comment by Ann Lee on “Liability is capped at 50,000 euros”" + COMMENT,
        "## 7. Audit Rights",
        "  7.1 The customer may inspect:\n    (a) the ledgers;\n    (b) the invoices.\n"
        "  7.2 Costs are shared.",
        "## Hire",
        TABLE,
        "After the table.",
        "Boxed text.",
        "- one\n- two",
    ]
    assert document.left_out == ["embedded objects (1)"] * (suffix == ".doc") + ["hidden text"]
    assert document.tables[0].columns[4].path == ["Weekend", "Guest"]


@pytest.mark.parametrize("suffix", [".xlsx", ".xls", ".ods"])
def test_a_workbook(suffix):
    document = sample("staff" + suffix)
    assert TABLE in document.text
    assert document.tables[1].rows == [
        *([f"O{at}", text, "12.5%", "2024-03-01"] for at, text in enumerate(INLINE)),
        ["[deleted: Birch Ink]", "Approved", "", ""],
    ]
    assert document.text.endswith(COMMENT) and "HIDDEN" not in document.text
    assert document.left_out == [
        "hidden row 6 of sheet 'Staff'",
        "hidden column E of sheet 'Staff'",
        "hidden sheet 'Working'",
    ]


@pytest.mark.parametrize("suffix", [".pptx", ".ppt", ".odp"])
def test_a_deck(suffix):
    document = sample("plan" + suffix)
    lines = [line for line in INLINE if suffix != ".ppt" or "deleted" not in line]  # .ppt cannot strike out
    for part in (*lines, "Not before May.", "[comment by Ann Lee" + COMMENT, TABLE):
        assert part in document.text
    assert "HIDDEN" not in document.text and document.left_out == ["hidden slide 2"]
    assert (document.title, [page for _, page in document.pages]) == ("Plan", [1, 3])


@pytest.mark.parametrize(
    ("name", "suffix"),
    [("terms.rtf", ".doc"), ("terms.docx", ".doc"), ("terms.doc", ".docx"), ("staff.xlsx", ".xls")],
)
def test_a_file_is_read_as_what_it_is(name, suffix):
    assert read(SAMPLES.read(name), suffix).text == sample(name).text


def test_a_web_page_or_tabbed_text_exported_as_xls():
    for data in ("<table><tr><td>A<td>B<tr><td>x<td>1</table>", "A\tB\nx\t1\n".encode("utf-16")):
        assert read(data, ".xls").text == "| A | B |\n| x | 1 |"


@pytest.mark.parametrize("name", NEW)
def test_damage_and_size_are_named(name):
    data, suffix = SAMPLES.read(name), Path(name).suffix
    for broken in (data[: len(data) // 2], random.Random(0).randbytes(3000)):
        with pytest.raises(ReadError, match="damaged"):
            read(broken, suffix)
    with pytest.raises(ReadError, match="max_file_mb"):
        sample(name, max_file_mb=0.001)


def patched(name, old, new):
    data = SAMPLES.read(name)
    assert data.count(old) == 1
    return data.replace(old, new)


def test_encryption_is_named():
    word = bytearray(SAMPLES.read("terms.doc"))
    word[word.index(b"\xec\xa5") + 11] |= 1
    locked = zipped({"content.xml": "?", "META-INF/manifest.xml": "<manifest:encryption-data/>"})
    for data, suffix in [
        (bytes(word), ".doc"),
        (patched("staff.xls", b"\xe1\x00\x02\x00\xb0\x04", b"\x2f\x00\x02\x00\x00\x00"), ".xls"),
        (patched("plan.ppt", b"\x5f\xc0\x91\xe3", b"\xdf\xc4\xd1\xf3"), ".ppt"),
        *((locked, suffix) for suffix in (".odt", ".ods", ".odp")),
    ]:
        with pytest.raises(ReadError, match="encrypted: it needs a password"):
            read(data, suffix)


def test_a_format_that_is_not_read_comes_with_advice():
    with pytest.raises(ReadError, match=r"save it as \.xlsx"):
        read(b"PK", ".numbers")
