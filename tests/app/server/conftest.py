import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import sync_playwright

from support.handbook import FILES
from support.servers import served


@pytest.fixture
def serve(tmp_path):
    """Starts a server on the test's home, with the handbook uploaded unless other `files` are given."""
    with ExitStack() as servers:

        def start(files=FILES, **settings):
            chosen = {"home": tmp_path / "home", "local_models": False, "retry_wait": 0.001} | settings
            client = servers.enter_context(served(**chosen))
            if files:
                client.upload(files)
            return client

        yield start


@pytest.fixture
def client(serve):
    return serve()


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "These tests need Chromium on PATH: apt-get install chromium"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser, serve):
    """Opens a page. The test fails if it throws, breaks the content policy, or asks another host."""
    faults, contexts = [], []

    def open_page(client, place="", **options):
        contexts.append(browser.new_context(reduced_motion="reduce", **options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda request: client.url in request.url or faults.append(request.url))
        page.goto(f"{client.url}/{place}")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []
