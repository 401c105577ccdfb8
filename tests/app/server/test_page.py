"""The page as a person uses it, in Debian's Chromium."""

import re

import pytest
from playwright.sync_api import expect

from support import mcp_desk
from support.author import author, is_writing
from support.files import pdf
from support.handbook import AMBIGUOUS, EXAMPLES, FILES, SIMPLE, THREE_PARTS, statuses
from support.pages import ask, button, drop, sentence
from support.scripted import Reply, in_turn
from support.servers import Gate


def latest_result(client):
    session = client.ok("GET", "/sessions")["sessions"][0]["session_id"]
    return client.ok("GET", f"/sessions/{session}/result")


def test_from_upload_through_clarification_and_plan_editing_to_a_citation_and_export(serve, visit, handbook):
    page = visit(client := serve(files=None))
    (handbook / "broken.pdf").write_text("not a PDF")
    page.get_by_label("Add documents").set_input_files(sorted(handbook.iterdir()))
    expect(page.get_by_text("5 documents in this library")).to_be_visible()
    expect(page.locator(".unread")).to_contain_text("broken.pdf")

    button(page, "Options").click()
    page.get_by_label("Approve the plan first").check()
    page.get_by_label("Execution").select_option("sequential")
    page.get_by_label("Report type").select_option("long_document")
    ask(page, AMBIGUOUS)
    button(page, "Mercury Bank").click()

    task = page.get_by_label("Task 1", exact=True)
    task.fill("How much is reimbursed for hotel stays?")
    while button(page, "Remove task 2").count():
        button(page, "Remove task 2").click()
    for description in ("A task to be removed", "What does Mercury Bank charge for a transfer?"):
        button(page, "Add a task").click()
        page.keyboard.insert_text(description)
    button(page, "Task 3 waits for task 2").click()
    button(page, "Task 3 waits for task 1").click()
    expect(button(page, "Task 1 waits for task 3")).to_be_disabled()
    button(page, "Remove task 2").click()
    button(page, "Run the plan").click()

    sentence(page, "140 euros").click()
    expect(page.locator("#panel mark")).to_have_text("Hotel stays are reimbursed up to 140 euros a night.")
    expect(page.locator("#panel")).to_contain_text("expenses.md")
    expect(page.locator(".exchanges")).to_contain_text("Mercury Bank")
    graph = latest_result(client)["payload"]["planner"]["task_graph"]
    first, second = graph["nodes"]
    assert (graph["execution_mode"], second["depends_on"]) == ("sequential", [first["task_id"]])

    page.get_by_text("Export").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Markdown").click()
    assert download.value.suggested_filename.endswith(".md")
    assert "12 euros" in download.value.path().read_text()


def test_a_reload_in_mid_run_loses_nothing_and_the_run_stops_and_resumes(serve, visit, model):
    page, gate = visit(serve(**model.settings)), Gate(model, "laptop")
    ask(page, THREE_PARTS)
    for _ in range(2):
        expect(page.locator("[data-state=running] .report")).to_contain_text("140 euros")
        expect(page.locator("[data-part=pending]")).to_contain_text(["laptop"])
        expect(page.locator(".node[data-status=completed]")).to_have_count(3)
        page.reload()

    page.locator(".node", has_text="hotel").click()
    for part in ("Attempts", "Tokens", "Reflection", "Tool calls", "140 euros"):
        expect(page.locator("#panel")).to_contain_text(part)
    button(page, "Timeline").click()
    expect(page.locator(".timeline .track i:visible")).to_have_count(6)

    button(page, "Stop").click()
    expect(page.locator(".notice")).to_contain_text("Stopped")
    page.reload()
    gate.open()
    button(page, "Resume").click()
    expect(sentence(page, "2 hours")).to_be_visible()
    expect(page.locator(".turn")).to_have_count(1)


def test_a_lost_connection_is_told_and_made_good(serve, visit, model):
    client, gate, lines = serve(**model.settings), Gate(model), []
    page = visit(client)
    page.route_web_socket(re.compile("/ws/"), lambda line: lines.append((line, line.connect_to_server())))
    page.reload()
    ask(page, SIMPLE)
    expect(page.locator(".work")).to_contain_text("Writing")
    lines[0][0].close()
    gate.open()
    expect(sentence(page, "25 days")).to_be_visible()
    assert len(lines) == 2 and not lines[1][0].url.endswith("after=0")
    expect(page.locator(".turn")).to_have_count(1)


def test_a_refresh_shows_a_redline_and_the_old_version_stays_readable(client, visit):
    page = visit(client, f"#/s/{client.ask(THREE_PARTS)['payload']['thread_id']}")
    button(page, "Refresh").click()
    expect(page.get_by_text("Up to date")).to_be_visible()

    client.upload({"leave.md": FILES["leave.md"].replace("25 days", "28 days")})
    button(page, "Refresh").click()
    expect(page.locator(".report del").first).to_have_text("25")
    expect(page.locator(".report ins").first).to_have_text("28")
    expect(page.locator(".changes dd").first).to_contain_text("25 days")
    page.get_by_label("Show changes").uncheck()
    expect(page.locator(".report del").first).to_be_hidden()

    page.reload()
    page.get_by_label("Version").select_option("1")
    sentence(page, "receive 25 days").click()
    expect(page.locator("#panel mark")).to_contain_text("25 days")


def test_a_pdf_from_a_dropped_folder_opens_on_its_page(client, visit, tmp_path):
    (folder := tmp_path / "site").mkdir()
    (folder / ".hidden.md").write_text("Not a document.")
    (folder / "rules.pdf").write_bytes(
        pdf("An opening page.", "Visitors must sign the gate book on arrival.")
    )
    page = visit(client, "#/library")
    button(page, "New library").click()
    page.get_by_role("dialog").get_by_label("Name").fill("site rules")
    page.keyboard.press("Enter")
    expect(page.get_by_text("This library is empty")).to_be_visible()
    drop(page, folder)
    expect(page.locator(".files li")).to_have_text([re.compile("site1 document"), re.compile("2 pages")])

    page.get_by_role("link", name="New question").click()
    ask(page, "What must visitors sign on arrival?")
    sentence(page, "gate book").click()
    picture = page.get_by_alt_text("Page 2 of site/rules.pdf")
    expect(picture).to_have_js_property("naturalWidth", 1224)

    page.get_by_role("link", name="Library").click()
    button(page, "Remove site/rules.pdf").click()
    button(page, "Remove").click()
    expect(page.get_by_text("This library is empty")).to_be_visible()
    page.go_back()
    sentence(page, "gate book").click()
    expect(page.locator("#panel")).to_contain_text("The page cannot be shown")
    expect(page.locator("#panel mark")).to_contain_text("gate book")


def test_markup_in_documents_names_and_questions_stays_text(serve, visit):
    tag = "<img src=x onerror=alert(1)>"
    text = (
        f"🧊 Ice comes first. The freezer code is written as {tag} on the door, where all staff can read it."
    )
    page = visit(serve(files={f"{tag}.txt": text}))
    ask(page, tag)
    expect(page.locator("[data-state=ended] .question, [data-state=paused] .question")).to_have_text(tag)
    ask(page, "What is the freezer code?")
    sentence(page, "freezer code").click()
    expect(page.locator("#panel mark").first).to_have_text(text.partition("first. ")[2])
    expect(page.locator("#panel")).to_contain_text(f"{tag}.txt")
    expect(page.locator(".history")).to_contain_text(tag)
    expect(page.locator("img:not(.brand img)")).to_have_count(0)
    with pytest.raises(Exception, match="TrustedHTML"):
        page.evaluate("document.body.innerHTML = '<b>live</b>'")


def test_a_draft_is_checked_and_read_by_keyboard(client, visit):
    page = visit(client, "#/check")
    expect(page.get_by_label("Draft", exact=True)).to_be_focused()
    page.keyboard.insert_text(
        "Receipts must be submitted within 30 days. Passwords must be at least 6 characters long."
    )
    page.keyboard.press("Control+Enter")
    expect(page.get_by_text("1 of 2 sentences supported")).to_be_visible()
    button(page, "Check").focus()
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#panel mark")).to_contain_text("30 days")
    page.keyboard.press("ArrowDown")
    expect(page.locator("#panel .badge")).to_contain_text("not supported")
    page.keyboard.press("Escape")
    expect(page.locator("#panel")).to_be_hidden()
    expect(page.locator(".verdicts .unsupported")).to_be_focused()


def test_on_a_phone_in_the_dark_in_chinese_behind_a_token(serve, visit):
    client = serve(files=None, server_token=(token := "a-token-of-enough-length"))
    client.headers["authorization"] = f"Bearer {token}"
    client.upload({"年假.md": "# 休假制度\n\n员工每年享有十五天年假。病假需要医生证明。"})
    page = visit(client, viewport={"width": 360, "height": 700}, color_scheme="dark", has_touch=True)
    for attempt in ("wrong", token):
        page.get_by_label("Token").fill(attempt)
        page.keyboard.press("Enter")
        expect(page.get_by_text("not this server's token")).to_have_count(int(attempt == "wrong"))

    box = page.get_by_label("Question", exact=True)
    box.fill("员工每年")
    box.dispatch_event("keydown", {"key": "Enter", "isComposing": True})
    ask(page, "员工每年享有几天年假？")
    sentence(page, "十五天").tap()
    expect(page.locator("#panel mark")).to_have_text("员工每年享有十五天年假。")
    expect(page.locator("#panel mark")).to_be_in_viewport()
    assert len(client.ok("GET", "/runs")["runs"]) == 1
    assert page.locator("#view").evaluate("view => view.scrollWidth <= view.clientWidth")
    expect(page.locator("body")).to_have_css("background-color", "rgb(22, 25, 28)")
    button(page, "Menu").tap()
    button(page, "Switch between light and dark").tap()
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(253, 252, 249)")


def test_a_figure_opens_to_its_cells_and_a_follow_up_shows_how_it_was_read(serve, visit):
    sheet = "Invoice,Amount,Status\nA1,120,overdue\nA2,75,paid\nA3,30,overdue\n"
    page = visit(serve({"invoices.csv": sheet, "ice.md": (EXAMPLES / "field-travel.md").read_text("utf-8")}))
    ask(page, "What is the total amount of overdue invoices?")
    sentence(page, "150").click()
    expect(page.locator("#panel .calculation")).to_have_text("120 + 30 = 150")
    expect(page.locator("#panel td mark")).to_have_text(["120", "30"])

    ask(page, "How thick must sea ice be for a snowmobile?")
    expect(sentence(page, "45 centimetres")).to_be_visible()
    ask(page, "and on foot?")
    expect(page.locator(".reading").last).to_have_text("Read as: How thick must sea ice be on foot?")


def test_effort_is_chosen_with_the_question_and_again_beside_its_estimate(serve, visit, model):
    page = visit(client := serve(**model.settings))
    button(page, "Options").click()
    page.get_by_label("Effort").select_option("thorough")
    page.get_by_label("Approve the plan first").check()
    ask(page, THREE_PARTS)
    effort = page.get_by_label("Effort for this plan")
    expect(effort).to_have_value("thorough")
    expect(effort.locator("option")).to_have_text([re.compile(r"\w+: about [\d,]+ tokens")] * 3)
    effort.select_option("quick")
    button(page, "Run the plan").click()
    expect(sentence(page, "140 euros")).to_be_visible()
    assert "researcher" not in {call["role"] for call in latest_result(client)["payload"]["calls"]}


def test_a_fault_a_follow_up_the_history_and_deleting(serve, visit, model):
    page = visit(serve(**model.settings))
    model.respond = lambda request: Reply.error(401, "Wrong key") if is_writing(request) else author(request)
    ask(page, SIMPLE)
    expect(page.get_by_role("alert").filter(has_text="Wrong key")).to_be_visible()
    model.respond = author
    button(page, "Resume").click()
    expect(sentence(page, "25 days")).to_be_visible()
    ask(page, "How long must passwords be?")
    expect(sentence(page, "14 characters")).to_be_in_viewport()

    address = page.url
    page.get_by_role("link", name="New question").click()
    page.get_by_role("link", name=SIMPLE).click()
    expect(page.locator(".turn .report")).to_have_count(2)
    button(page, "Delete this session").click()
    button(page, "Delete").click()
    expect(page.get_by_text("Your questions will be kept here")).to_be_visible()
    page.goto(address)
    expect(page.get_by_text("This session does not exist")).to_be_visible()


def test_a_queued_question_waits_in_sight_and_a_cap_can_be_raised(serve, visit, model):
    client, gate = serve(**model.settings, server_max_runs=1), Gate(model)
    client.start("How long must passwords be?")
    page = visit(client)
    button(page, "Options").click()
    page.get_by_label("Cost cap").fill("0.00001")
    ask(page, THREE_PARTS)
    expect(page.get_by_text("Queued. It begins")).to_be_visible()
    gate.open()
    page.get_by_label("New cost cap").fill("1")
    button(page, "Resume").click()
    expect(sentence(page, "140 euros")).to_be_visible()
    expect(page.locator(".notice, .turn + .turn")).to_have_count(0)


def test_a_tool_call_is_edited_before_it_is_allowed(serve, visit, model, tmp_path):
    client = serve(**model.settings, mcp_servers={"desk": mcp_desk.over_stdio(log := tmp_path / "calls")})
    step = in_turn(Reply(tool_calls=[("order", {"item": "valves", "count": 60})]), "Done.")
    model.respond = lambda request: step(request) if "tools" in request.body else author(request)
    plan = [{"task_id": "t", "task_type": "tool", "description": "Order valves"}]
    page = visit(client, f"#/s/{client.start('Order valves', plan=plan)}")
    page.get_by_label("Arguments of order").fill('{"item": "valves", "count": 6}')
    button(page, "Allow").click()
    expect(page.locator(".turn")).to_have_attribute("data-state", "ended")
    assert mcp_desk.calls(log) == ["order 6 valves"]
    assert statuses(latest_result(client)) == {"t": "completed"}


def test_the_reference_lists_every_route(serve, visit):
    page = visit(client := serve(files=None), "docs")
    routes = client.ok("GET", "/openapi.json")["paths"]
    expect(page.locator("summary code")).to_have_text([path for path in routes for _ in routes[path]])
    page.get_by_text("/chat/agentic").click()
    expect(page.locator("details[open]")).to_contain_text("session_id")
