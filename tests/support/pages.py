"""Using the page in a browser."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

expect.set_options(timeout=30_000)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def ask(page, question):
    page.get_by_label("Question", exact=True).fill(question)
    page.keyboard.press("Enter")


def sentence(page, words):
    return page.locator("[data-state=ended] .claim", has_text=words).last


def drop(page, path):
    session, data = (
        page.context.new_cdp_session(page),
        {"items": [], "files": [str(path)], "dragOperationsMask": 1},
    )
    for step in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": step, "x": 600, "y": 400, "data": data})


def tab_to(page, control):
    for _ in range(80):
        if control.evaluate("control => control === document.activeElement"):
            return
        page.keyboard.press("Tab")
    raise AssertionError(f"Tab never reaches {control}")


def assert_accessible(page):
    page.locator("#view").evaluate(
        "view => view.scrollTo(0, view.scrollHeight)"
    )  # clear of the docked composer
    found = Axe().run(
        page, options={"resultTypes": ["violations"], "rules": {"target-size": {"enabled": True}}}
    )
    faults = [
        f"{rule['id']}: {node['html'][:150]} {node['failureSummary']}"
        for rule in found.response["violations"]
        for node in rule["nodes"]
    ]
    assert not faults, "\n".join(faults)
