import pytest

from sourcebook.library.names import defined_terms, heading_name, key_of, names_in, subjects


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "The Bank of Erewhon pays Ingrid van Aalst. Then it waits.",
            ["Bank of Erewhon", "Ingrid van Aalst"],
        ),
        ("Under ISO 27001, Kestrel's auditor is Élan & Fils.", ["ISO 27001", "Kestrel", "Élan & Fils"]),
        ("Payment is late. Osprey objects, and we sue Osprey.", ["Osprey", "Osprey"]),
        ("On Monday 3 March it was -30 °C. Everyone left.", []),
        ("Status: final\nCall PyObject_New or x_Value.", []),
        ("THE SOFTWARE IS PROVIDED WITHOUT ANY WARRANTY", []),
        ("燃料由海燕航运公司运送，见《极地运输办法》。", ["极地运输办法", "海燕航运公司", "极地运输办法"]),
    ],
)
def test_names(text, expected):
    assert names_in([text]) == [expected]


@pytest.mark.parametrize(
    ("opening", "subject"),
    [
        ("Ingrid Maria Aalst (born 1961) is a pilot.", "Ingrid Aalst"),
        ('Sir Tomas "Tom" Aalst was a pilot.', "Tomas Aalst"),
        ("Kestrel Freight Ltd is a carrier.", "Kestrel Freight"),
        ("Her Last Winter is a 1950 film.", "Her Last Winter"),
        ("Sea ice is a hazard.", "Sea ice"),
        ("Tern Bay, also known as Port Tern, lies north.", "Port Tern"),
        ("海燕航运公司（简称海燕）是一家船运企业。", "海燕航运公司"),
    ],
)
def test_the_opening_gives_the_subject(opening, subject):
    assert subject in subjects("Note", opening)


@pytest.mark.parametrize(
    "opening", ["In March, the ship was late.", "All staff are paid monthly.", "本办法是为规范运输而制定的。"]
)
def test_an_ordinary_opening_gives_none(opening):
    assert set(subjects("Note", opening)) == {"Note"}


def test_a_title_gives_its_parts():
    assert {"RFC 9110", "HTTP Semantics"} <= set(subjects("RFC 9110: HTTP Semantics", ""))
    assert "Mercury" in subjects("Mercury (planet)", "")


def test_defined_terms():
    text = '“Cargo” means goods. Osprey Bank (the "Lender") joins the Polar Trust (PT). He said "Stop" twice.'
    assert defined_terms(text) == ["Cargo", "Lender", "PT"]
    assert set(defined_terms("本办法所称危险货物，是指易燃物品。海燕航运（以下简称“承运人”）")) == {
        *["危险货物", "承运人"]
    }


def test_spellings_share_a_key():
    assert key_of("The Zürich-Nord FUND") == key_of("zurich nord fund") != ""
    assert [heading_name(h) for h in ("4.2 Fees", "B. Fees", "第三章 费用")] == ["Fees", "Fees", "费用"]


@pytest.mark.parametrize("unit", ["A", "A ", "A.", "Aa-", "A of ", '"A', "(", "所称", "海·", "《"])
def test_repetition_does_not_blow_up(unit):
    text = unit * 30_000 + "_"
    found = [*names_in([text])[0], *defined_terms(text), *subjects(text, text)]
    assert all(len(name) <= 300 for name in found)
