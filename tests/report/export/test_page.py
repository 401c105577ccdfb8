import shutil

import pytest
from playwright.sync_api import sync_playwright

from sourcebook.report.export import export
from sourcebook.report.structure import Change
from support.reports import (
    CONTRACT,
    HOSTILE,
    OLD_TRAVEL,
    hostile_report,
    long_report,
    passage,
    quoted,
    result_of,
    short_report,
)

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a result's page offline. It must log nothing, and ask for nothing but itself."""
    file, events, pages = tmp_path / "report.html", [], []

    def open_page(result, **options):
        file.write_bytes(export(result, "html"))
        pages.append(page := browser.new_page(offline=True, **options))
        page.on("request", lambda request: events.append(request.url))
        page.on("console", lambda message: events.append(message.text))
        page.on("pageerror", events.append)
        page.goto(file.as_uri())
        return page

    yield open_page
    for page in pages:
        page.close()
    assert set(events) == {file.as_uri()}


def highlighted(page):
    return page.locator("aside mark").all_text_contents()


def test_a_sentence_opens_its_passage_and_a_citation_all_that_it_covers(show):
    page = show(result_of(long_report()))
    page.locator(".claim", has_text="A search begins an hour").click()
    # The passage starts with an emoji, which is one code point and two of a browser's units.
    assert highlighted(page) == ["A missed call starts a search after 60 minutes."]
    assert "field-travel.pdf · p. 3" in page.inner_text("aside")
    assert "The log is kept in the radio room." in page.inner_text("aside")
    text = page.locator("main").bounding_box()
    assert text["x"] + text["width"] <= page.locator("aside").bounding_box()["x"]

    page.locator("figure .cite").first.click()
    assert len(highlighted(page)) == 3
    page.locator(".claim", has_text="Sledges").click()
    assert highlighted(page) == []
    assert "not supported by the sources" in page.inner_text("aside")


def test_the_keyboard_opens_and_closes_it(show):
    page = show(result_of(short_report([quoted(CONTRACT, CONTRACT.text)], CONTRACT)))
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert highlighted(page) == [CONTRACT.text]
    page.keyboard.press("Escape")
    assert page.is_hidden("aside")
    assert page.text_content(":focus") == CONTRACT.text


def test_on_a_phone_the_sentence_stays_in_view_and_print_drops_the_panel(show):
    page = show(result_of(long_report()), viewport={"width": 360, "height": 700})
    sentence = page.locator(".claim", has_text="180,000")
    sentence.click()
    box = sentence.bounding_box()
    assert 0 <= box["y"] <= page.locator("aside").bounding_box()["y"] - box["height"]
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.emulate_media(media="print")
    assert page.is_hidden("aside")


def test_without_scripts_a_citation_leads_to_its_reference(show):
    page = show(result_of(long_report()), java_script_enabled=False)
    page.locator(".cite").first.click()
    assert page.inner_text(":target") == "[1] Leaving the station, p. 3"
    assert "field-travel.pdf" in page.inner_text("li:has(:target)")


def test_a_row_is_shown_under_its_header_and_a_long_passage_is_cut(show):
    header = passage("t.md", "Tanks", "Sizes", "| Tank | Litres |", start=0)
    rows = passage("t.md", "Tanks", "Sizes", "| North | 9 |\n" + "| South | 7 |\n" * 5000, lead=header)
    page = show(
        result_of(short_report([quoted(rows, "| North | 9 |", form="row", cells=["North", "9"])], rows))
    )
    page.locator(".claim").first.click()
    assert page.locator("aside td").first.inner_text() == "Tank"
    assert highlighted(page) == [" North ", " 9 "]
    assert page.locator("aside tr").count() < 100


def test_markup_from_a_source_stays_text(show):
    report = hostile_report()
    change = Change(kind="changed", section_id="s1", old=report.claims[3], new=report.claims[0])
    page = show(result_of(report, changes=[change.model_dump(mode="json")]))
    for number, text in enumerate(HOSTILE[:4]):
        page.locator("figure p .claim").nth(number).dispatch_event("click")
        assert highlighted(page) == [text]
        assert page.locator("img, a:not([href^='#'])").count() == 0
    assert page.locator("script").count() == 1
    assert page.title().startswith(HOSTILE[0])


def test_the_redline_shows_each_change_with_its_quotes(show):
    report = long_report()
    changes = [
        Change(
            kind="changed", section_id="s1", old=quoted(OLD_TRAVEL, OLD_TRAVEL.text), new=report.claims[3]
        ),
        Change(kind="added", section_id="s1", new=report.claims[6]),
        Change(kind="withdrawn", section_id="s2", old=quoted(CONTRACT, CONTRACT.text)),
    ]
    page = show(result_of(report, version=2, changes=[change.model_dump(mode="json") for change in changes]))
    assert page.locator(".changes del").all_text_contents() == ["6", CONTRACT.text]
    assert page.locator(".changes ins").all_text_contents() == ["4", report.claims[6].text]
    assert page.locator(".changes dd").all_text_contents()[:2] == [
        "“Parties call in every 6 hours.” archive/field-travel.md",
        "“Parties call in every 4 hours.” field-travel.pdf · p. 3",
    ]
    assert page.locator("article figure ins").all_text_contents() == ["4"]
    assert "Version 2" in page.inner_text("header")
