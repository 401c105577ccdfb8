"""The page loses nothing in silence, says what is happening, and works by keyboard and touch."""

import re

from playwright.sync_api import expect

from support.author import author, is_writing
from support.files import pdf
from support.handbook import FILES, SIMPLE, THREE_PARTS
from support.pages import ask, assert_accessible, button, drop, sentence, tab_to
from support.scripted import Reply
from support.servers import Gate, served


def press(page, control, key="Enter"):
    tab_to(page, control)
    page.keyboard.press(key)


def choose(page, control, path):
    with page.expect_file_chooser() as chooser:
        press(page, control)
    chooser.value.set_files(path)


def test_an_upload_outlives_a_reload_and_a_new_copy_replaces_the_old(serve, visit, handbook, tmp_path):
    page, held = visit(client := serve(files=None, max_file_mb=0.01)), []
    (handbook / "big.md").write_text("words " * 5000)
    (handbook / "tool.exe").write_text("MZ")
    page.route(re.compile(r"/documents\?.*on_conflict"), lambda route: held.append(route))
    choose(page, button(page, "Choose a folder"), handbook)
    page.get_by_label("Question", exact=True).press_sequentially(SIMPLE)
    expect(page.locator(".note")).to_contain_text("still to be read")
    page.reload()
    expect(page.get_by_label("Question", exact=True)).to_have_value(SIMPLE)
    page.keyboard.press("Enter")
    expect(button(page, "Ask")).to_be_disabled()
    assert_accessible(page)
    assert client.ok("GET", "/runs")["runs"] == []
    page.unroute_all()  # which lets the held request through
    expect(sentence(page, "25 days")).to_be_visible()
    for text in ("handbook/big.md", "over the limit", "handbook/tool.exe", "Library: default"):
        expect(page.locator(".turn")).to_contain_text(text)

    report, copy = page.url, tmp_path / "leave.md"
    copy.write_text(FILES["leave.md"].replace("25 days", "28 days"))
    drop(page, copy)
    expect(page.get_by_text("already has handbook/leave.md")).to_be_visible()
    page.reload()
    expect(button(page, "Keep both")).to_be_visible()
    assert_accessible(page)
    press(page, button(page, "Replace"))
    expect(page.locator(".files [data-icon=check]")).to_have_count(1)
    (damaged := tmp_path / "leave.pdf").write_text("not a PDF")
    choose(page, button(page, "Replace handbook/leave.md"), damaged)
    expect(page.get_by_text("the earlier copy is kept")).to_be_visible()

    press(page, button(page, "Rename library"))
    page.get_by_role("dialog").get_by_label("Name").fill("staff")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Library", exact=True)).to_have_value("staff")
    press(page, button(page, "New library"))
    page.keyboard.type("other\n")
    expect(page.get_by_text("This library is empty")).to_be_visible()

    page.goto(report)
    expect(page.locator(".notice")).to_contain_text("handbook/leave.md was changed")
    expect(page.locator(".claim.stale")).to_contain_text("25 days")
    expect(page.get_by_label("Library", exact=True)).to_have_value("staff")
    press(page, button(page, "Bring it up to date"))
    expect(page.locator(".report ins").first).to_have_text("28")
    expect(page.locator(".notice")).to_have_count(0)
    assert_accessible(page)
    page.get_by_role("link", name="New question").click()
    expect(page.get_by_label("Library", exact=True)).to_have_value("other")


def test_by_keyboard_alone_options_and_plan_edits_outlive_a_reload(client, visit):
    page = visit(client, "#/library")
    expect(button(page, "New library")).to_be_visible()
    for key in ("Tab", "Enter", "Tab"):
        page.keyboard.press(key)
    expect(page.get_by_label("Library", exact=True)).to_be_focused()  # the skip link passed the sidebar

    press(page, page.get_by_role("link", name="New question"))
    press(page, button(page, "Options"))
    press(page, page.get_by_label("Approve the plan first"), "Space")
    page.get_by_label("Most tasks").fill("99")
    page.reload()
    ask(page, THREE_PARTS)
    expect(page.get_by_role("alert")).to_contain_text("Most tasks")
    expect(page.get_by_label("Most tasks")).to_be_focused()
    page.get_by_label("Most tasks").fill("6")
    page.keyboard.press("Enter")

    page.get_by_label("Task 2", exact=True).fill("  ")
    page.get_by_label("Type of task 3").select_option("reflection")
    page.reload()
    expect(page.locator(".tasks")).to_contain_text("Searches nothing")
    press(page, button(page, "Run the plan"))
    expect(page.locator(".card .fault")).to_contain_text(re.compile("task 2 is blank.*task 3 is a"))
    assert_accessible(page)
    press(page, button(page, "Reject"))
    expect(page.locator(".work summary")).to_contain_text("Plan rejected")

    ask(page, SIMPLE)
    press(page, button(page, "Run the plan"))
    press(page, sentence(page, "25 days"))
    expect(page.locator("#panel mark")).to_contain_text("25 days")
    assert_accessible(page)
    press(page, export := page.locator("summary", has_text="Export"))
    with page.expect_download():
        press(page, page.get_by_role("button", name="Markdown"))
    expect(export).to_be_focused()


def test_a_dropped_draft_is_checked_and_its_verdicts_never_go_stale(client, visit, tmp_path):
    text = "Receipts must be submitted within 30 days. Passwords must be at least 6 characters long."
    (memo := tmp_path / "memo.md").write_text(text)
    page = visit(client, "#/check")
    expect(box := page.get_by_label("Draft", exact=True)).to_be_focused()
    drop(page, memo)
    expect(verdicts := page.get_by_text("1 of 2 sentences supported")).to_be_visible()
    assert len(client.ok("GET", "/documents")["documents"]) == len(FILES)
    page.reload()
    expect(verdicts).to_be_visible()
    assert_accessible(page)
    box.press("x")
    expect(page.get_by_text("The draft has changed")).to_be_visible()
    expect(verdicts).to_be_hidden()
    box.press("Backspace")
    client.upload({"memo.md": text})
    page.reload()
    expect(page.get_by_text("The library has changed")).to_be_visible()
    drop(page, memo)
    expect(page.get_by_text("memo.md is this draft")).to_be_visible()
    expect(verdicts).to_be_visible()


def test_each_retry_is_told_without_markup_and_is_gone_after_a_stop(serve, visit, model):
    page, gate, failed = visit(serve(**model.settings)), Gate(model), []
    proxy = Reply.error(502, "<html><head><title>Bad Gateway</title></head><body>nginx</body></html>")

    def fail_once(request):
        if is_writing(request) and not failed:
            failed.append(request)
            return proxy
        return gate(request)

    model.respond = fail_once
    ask(page, SIMPLE)
    expect(page.locator(".notice")).to_contain_text(re.compile("“Bad Gateway”.*try 2 of 5"))
    expect(page.locator(".notice")).not_to_contain_text("<")
    assert_accessible(page)
    press(page, button(page, "Stop"))
    expect(page.locator(".notice")).to_have_text([re.compile("Stopped")])
    model.respond = author
    gate.open()
    press(page, button(page, "Resume"))
    expect(sentence(page, "25 days")).to_be_visible()
    expect(page.locator(".notice")).to_have_count(0)


def test_on_a_phone_a_highlight_is_in_view_and_goes_on_overleaf(serve, visit):
    filler = " ".join(f"Rule {number} concerns the car park and nothing else." for number in range(85))
    first = f"{filler} Visitors must sign the gate book on arrival and must"
    client = serve(files={"rules.pdf": pdf(first, "hand back the orange badge before leaving.")})
    thread = client.ask("What must visitors sign on arrival?")["payload"]["thread_id"]
    page = visit(
        client, f"#/s/{thread}", viewport={"width": 360, "height": 700}, has_touch=True, is_mobile=True
    )
    sentence(page, "gate book").tap()
    expect(page.get_by_alt_text("Page 2 of rules.pdf")).to_be_attached()
    expect(page.locator(".band").first).to_be_in_viewport(ratio=1)
    assert_accessible(page)
    sizes = page.locator("button:visible, summary:visible, select:visible").evaluate_all(
        "controls => controls.map(control => Math.min(control.offsetWidth, control.offsetHeight))"
    )
    assert min(sizes) >= 44
    page.set_viewport_size({"width": 1366, "height": 650})
    sentence(page, "gate book").tap()
    expect(page.locator(".band").first).to_be_in_viewport(ratio=1)


def test_signing_in_cannot_be_escaped_is_asked_again_and_can_be_undone(visit, tmp_path):
    settings = {"home": tmp_path / "home", "local_models": False}

    def sign_in(token):
        page.get_by_label("Token").fill(token)
        page.keyboard.press("Enter")

    with served(**settings, server_token=(token := "a-token-of-enough-length")) as client:
        client.headers["authorization"], port = f"Bearer {token}", client.base_url.port
        client.upload(FILES)
        page = visit(client, f"#/s/{client.ask(SIMPLE)['payload']['thread_id']}")
        for _ in range(3):
            expect(page.get_by_label("Token")).to_be_focused()
            page.keyboard.press("Escape")
        sign_in(token)
        expect(sentence(page, "25 days")).to_be_visible()
    with served(port, **settings, server_token=(token := "another-token-of-enough-length")):
        sign_in(token)
        expect(page.get_by_text("Reconnecting")).to_have_count(0)
        press(page, button(page, "Sign out"))
        expect(page.get_by_label("Token")).to_be_visible()
        expect(page.locator(".report")).to_have_count(0)
