import pytest

from sourcebook.errors import UsageError
from sourcebook.reviews import finder
from support.leases import COLUMNS, LAW, RENT, SUBLET, assert_quotes_are_exact, cells, lease, values
from support.libraries import write


def test_a_correction_survives_a_restart_a_refresh_and_another_column(reviewed, open_book, leases):
    reviewed.correct("t", "alder.md", LAW, value="Iowa")
    reviewed.correct("t", leases / "cedar.md", 3, True, quote="the landlord  lets the Cedar building")
    reviewed.correct("t", "birch.md", RENT, value=None)
    reviewed.correct("t", "alder.md", RENT)
    reviewed.close()
    book = open_book()

    def check(result):
        assert [values(result, LAW)["alder.md"], values(result, SUBLET)["cedar.md"]] == ["Iowa", "yes"]
        assert list(values(result, RENT).values()) == ["$1,200", "not_found", "$14,000"]
        assert [cell["corrected"] for cell in cells(result, RENT).values()] == [True, True, False]
        assert "Iowa (set by a person)" in result["answer"] and "has changed" not in result["answer"]
        assert_quotes_are_exact(book, result)

    check(book.show("t"))
    write(
        leases,
        {"alder.md": lease("Alder").replace("## Rent", "## Pets\n\nNo pets are kept here.\n\n## Rent")},
    )
    check(book.refresh("t"))
    check(book.review(["Premises", *reversed(COLUMNS)], thread_id="t"))
    assert "alder" in book.ask("Which of these are under Iowa law?", thread_id="t")


def test_a_cell_whose_passage_changes_is_flagged_and_keeps_its_value(reviewed, leases):
    reviewed.correct("t", "alder.md", LAW, value="Ohio, USA")
    reviewed.correct("t", "cedar.md", LAW)
    write(
        leases,
        {"alder.md": lease("Alder", "Utah"), "cedar.md": lease("Cedar", "Maine", "$14,000", "2 weeks", "")},
    )
    result = reviewed.refresh("t")
    flagged = [(c["value"], c["reading"]["value"]) for c in cells(result, LAW).values() if c.get("flagged")]
    assert flagged == [("Ohio, USA", "Utah"), (None, "Maine")]
    assert [change["new"]["flagged"] for change in result["payload"]["changes"]] == [True, True]
    reviewed.correct("t", "alder.md", LAW, value="Utah")
    cell = cells(reviewed.show("t"), LAW)["alder.md"]
    assert "flagged" not in cell and "Utah" in cell["citations"][0]["quote"]


def test_a_corrected_document_that_is_deleted_keeps_its_row(reviewed, leases):
    reviewed.correct("t", "alder.md", LAW, value="Iowa")
    (leases / "alder.md").unlink()
    result = reviewed.refresh("t")
    assert (values(result, LAW)["alder.md"], cells(result, LAW)["alder.md"]["flagged"]) == ("Iowa", True)
    assert values(result, RENT)["alder.md"] == "unreadable"


@pytest.mark.parametrize(("change", "followed"), [({}, "found"), ({"value": None}, "not_found")])
def test_unsure_cells_in_the_same_words_follow_a_correction(open_book, leases, monkeypatch, change, followed):
    monkeypatch.setitem(finder.THRESHOLDS, "question", (0.01, 1.0))
    write(
        leases,
        {"birch.md": lease("Birch"), "cedar.md": lease("Cedar", sublet="Nobody sublets without a deed.")},
    )
    book = open_book()
    book.review(["Subletting clause"], sources=[leases], thread_id="t")
    book.correct("t", "alder.md", 0, **change)
    found = cells(book.show("t"), "Subletting clause").values()
    assert [(c["outcome"], c["corrected"]) for c in found] == [
        (followed, True),
        (followed, False),
        ("unsure", False),
    ]
    book.review(["Subletting clause", RENT], thread_id="t")
    book.undo_correction("t", "alder.md", 0)
    assert {c["outcome"] for c in cells(book.show("t"), "Subletting clause").values()} == {"unsure"}


def test_slips_are_refused(reviewed):
    for arguments, message in [
        (("t", "elm.md", 0, "x"), "no row for 'elm.md'"),
        (("t", "alder.md", 4, "x"), "index from 0 to 3"),
        (("t", "alder.md", LAW, "x", "Words that it lacks"), "not in"),
        (("other", "alder.md", 0, "x"), "no thread"),
    ]:
        with pytest.raises(UsageError, match=message):
            reviewed.correct(*arguments)


def test_corrections_are_undone_one_by_one_even_after_a_later_version_holds_them(reviewed):
    reviewed.correct("t", "alder.md", LAW, value="Iowa")
    reviewed.correct("t", "alder.md", LAW, value=None)
    reviewed.review(["Premises", *COLUMNS], thread_id="t")
    assert [reviewed.undo_correction("t", "alder.md", LAW)["value"] for _ in range(2)] == ["Iowa", "Ohio"]
    assert not cells(reviewed.show("t"), LAW)["alder.md"]["corrected"]
    assert "set by a person" not in reviewed.show("t")["answer"]
    with pytest.raises(UsageError, match="no correction to undo"):
        reviewed.undo_correction("t", "alder.md", LAW)
