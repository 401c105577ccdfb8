"""Review tables on the page."""

import json

from playwright.sync_api import expect

from sourcebook.reviews import finder
from support import leases
from support.files import pdf
from support.pages import assert_accessible, button


def column_of(page, number):
    return page.locator(f".grid tbody tr td:nth-of-type({number})")


def test_a_review_is_sorted_filtered_corrected_and_extended(serve, visit, monkeypatch, tmp_path):
    monkeypatch.setitem(finder.THRESHOLDS, "statement", (0.01, 1.0))
    deed = pdf("The rent is $70 for each month.")
    page = visit(client := serve(leases.FILES | {"deed.pdf": deed}), "#/review")
    page.get_by_label("Columns").fill("Rent\nThe tenant may sublet the rooms.")
    button(page, "Review").click()
    expect(button(page, "Add a column")).to_be_enabled()
    expect(page.locator(".work summary")).to_contain_text("8 cells worked out")
    button(page, "Rent").click()
    expect(column_of(page, 1)).to_have_text(["$70", "$950", "$1,200", "$14,000"])
    column_of(page, 1).first.click()
    expect(page.locator("#panel mark")).to_have_text("The rent is $70 for each month.")
    expect(page.locator("#panel .sheet img")).to_be_visible()

    page.get_by_label("Filter by value").fill("birch")
    column_of(page, 1).first.click()
    page.keyboard.press("n")
    expect(page.locator("#panel mark").first).to_have_text("The tenant may not sublet the rooms.")
    page.keyboard.press("c")
    expect(column_of(page, 2)).to_have_text(["Confirmedno"])
    column_of(page, 1).first.click()
    page.keyboard.press("e")
    page.get_by_label("Value", exact=True).fill("<b>$9</b>")
    page.keyboard.press("Enter")
    expect(column_of(page, 1)).to_have_text(["Confirmed<b>$9</b>"])
    page.keyboard.press("x")
    expect(column_of(page, 1)).to_have_text(["ConfirmedNot found"])
    page.keyboard.press("u")
    expect(column_of(page, 1)).to_have_text(["Confirmed<b>$9</b>"])
    button(page, "Undo").click()
    expect(column_of(page, 1)).to_have_text(["$950"])

    button(page, "Add a column").click()
    page.get_by_label("Column", exact=True).fill("Governing law")
    button(page, "Add").click()
    expect(column_of(page, 3)).to_have_text(["Ohio", "Delaware", "Not found", "Not found"])
    expect(button(page, "Add a column")).to_be_enabled()
    (tmp_path / "elm.md").write_text(leases.lease("Elm", "Utah"))
    page.get_by_label("Add documents to the review").set_input_files(tmp_path / "elm.md")
    expect(page.locator(".changes summary")).to_contain_text("3 cells changed")
    page.get_by_label("Filter by outcome").select_option("corrected")
    expect(page.locator(".grid tbody th")).to_have_text(["birch.md"])
    assert_accessible(page)
    session = client.ok("GET", "/sessions")["sessions"][0]["session_id"]
    assert leases.cells_read(client.ok("GET", f"/sessions/{session}/result")) == 3


def test_a_long_review_draws_only_the_rows_in_view_on_a_phone(serve, visit):
    rows = "\n".join(json.dumps({"id": f"{n:03}", "text": f"The rent is ${n + 1}."}) for n in range(200))
    client = serve({"rents.jsonl": rows})
    client.ok("POST", "/reviews", json={"columns": ["Rent", "Pets"], "session_id": "s"})
    page = visit(client, "#/s/s", viewport={"width": 375, "height": 667})
    expect(column_of(page, 1).first).to_have_text("$1")
    page.locator(".grid").evaluate("grid => grid.scrollTo(0, grid.scrollHeight)")
    expect(column_of(page, 1).last).to_have_text("$200")
    assert column_of(page, 1).count() < 40
    assert page.evaluate("document.getElementById('view').scrollWidth <= innerWidth")
