import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from sourcebook.library.parsers import pdf_workers
from sourcebook.library.parsers.progress import reporting_pages
from support.files import pdf, picture, read

PAGES = [f"Rule number {number} applies to the hall." for number in range(60)]
DATA = pdf(*PAGES[:30], picture("Scan"), None, *PAGES[30:])
TEXT = "\n\n".join(PAGES)


@pytest.fixture
def workers(monkeypatch):
    """The workers that have read a page. The caller pauses after its first page until one has."""
    helped = []
    receive = pdf_workers._Worker.receive

    def recording(worker):
        page = receive(worker)
        helped.extend([worker] * bool(page))
        return page

    monkeypatch.setattr(pdf_workers, "cores", lambda: 2)
    monkeypatch.setattr(pdf_workers._Worker, "receive", recording)
    return helped


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def read_with_help(workers, then=lambda: None):
    seen = []

    def listener(done, total):
        seen.append((done, total))
        if done == 1:
            wait_for(lambda: workers)
            then()

    wait_for(lambda: not pdf_workers._pool._busy)
    with reporting_pages(listener):
        return read(DATA, ".pdf", ocr=False), seen


def test_workers_share_the_pages_and_progress_counts_each(workers):
    document, seen = read_with_help(workers)
    assert document.text == TEXT
    assert [page for page, _ in document.problems] == [31, 32]
    assert seen == [(done, 62) for done in range(1, 63)]


def test_no_page_is_lost_with_a_worker(workers, caplog):
    read_with_help(workers)
    wait_for(lambda: not pdf_workers._pool._busy)
    workers[0]._process.kill()
    assert read(DATA, ".pdf", ocr=False).text == TEXT
    wait_for(lambda: "reads PDF pages failed" in caplog.text)


def test_a_cancelled_read_frees_its_workers_and_idle_ones_end(workers, monkeypatch):
    def cancel():
        raise KeyboardInterrupt

    monkeypatch.setattr(pdf_workers, "_IDLE_SECONDS", 0.05)
    with pytest.raises(KeyboardInterrupt):
        read_with_help(workers, cancel)
    wait_for(lambda: workers[0]._process.poll() is not None)


def test_threads_read_at_once(workers):
    with ThreadPoolExecutor(3) as threads:
        assert set(threads.map(lambda _: read(DATA, ".pdf", ocr=False).text, range(3))) == {TEXT}


def test_a_script_with_no_main_guard_runs_once():
    Path("rules.pdf").write_bytes(pdf(*PAGES))
    Path("script.py").write_text(
        "import time\n"
        "from pathlib import Path\n"
        "from sourcebook.library.parsers import pdf_workers, read_file\n"
        "from sourcebook.settings import Settings\n"
        "with open('runs', 'a') as runs: runs.write('x')\n"
        "pdf_workers.cores = lambda: 2\n"
        "print(len(next(read_file(Path('rules.pdf'), Settings())).pages))\n"
        "while pdf_workers._pool._busy: time.sleep(0.01)\n"
        "print(len(pdf_workers._pool._idle))\n"
    )
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True, timeout=120)
    assert (done.stdout.split(), done.stderr, Path("runs").read_text()) == (["60", "1"], "", "x")
