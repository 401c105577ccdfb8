import random
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from sourcebook import Sourcebook, SourcebookError
from support.handbook import AMBIGUOUS, SIMPLE, THREE_PARTS, assert_exact, edit
from support.kills import finished, kill_after, repeated
from support.libraries import finish, start
from support.processes import COMMAND, sourcebook, words_only


@pytest.mark.parametrize("seed", range(3))
def test_a_killed_question_gives_the_same_report_and_repeats_only_the_call_in_flight(book, model, seed):
    chance, events = random.Random(seed), []
    settings = model.settings | {"cache": False, "worker_execution_mode": "sequential"}
    whole = book.ask_with_trace(THREE_PARTS, on_event=events.append, **settings)
    calls, model.delay = len(model.requests), 0.02
    model.requests.clear()

    moment = chance.randrange(2, len(events) - 1), chance.uniform(0, 0.04)
    kill_after(*moment, "home", "ask", THREE_PARTS, thread_id="t", **settings)
    assert finished(book, "t", **settings)["answer"] == whole["answer"]
    again = repeated(model.requests)
    assert len(again) <= 1 and len(model.requests) == calls + len(again)


@pytest.mark.parametrize("seed", range(3))
def test_a_killed_refresh_goes_on_and_keeps_the_old_version(book, model, handbook, seed):
    chance = random.Random(seed)
    first = book.ask_with_trace(THREE_PARTS, thread_id="t", **model.settings)
    book.ask(THREE_PARTS, thread_id="twin", cache=False, **model.settings)
    edit(handbook / "expenses.md", "140 euros", "175 euros")
    model.delay = 0.05

    kill_after(
        chance.randrange(1, 4) + 3 * seed, chance.uniform(0, 0.04), "home", "refresh", "t", **model.settings
    )
    assert book.show("t", version=1) == first
    book.refresh("t", **model.settings)
    second, twin = book.show("t"), book.refresh("twin", **model.settings)
    assert (second["answer"], second["payload"]["changes"]) == (twin["answer"], twin["payload"]["changes"])
    assert second["payload"]["version"] == 2 and "175 euros" in second["answer"]
    assert_exact(book, second)


def test_a_disk_that_fills_at_any_point_is_named_and_the_run_goes_on(book):
    whole = book.ask(THREE_PARTS, cache=False)
    book.close()
    sizes = [60_000, 150_000, 300_000, 500_000]
    for size in sizes:
        shutil.copytree("home", f"home-{size}")
    child = start(f"""
        import resource
        from sourcebook import Sourcebook
        for size in {sizes}:
            with Sourcebook(f"home-{{size}}", local_models=False, cache=False) as book:
                book.runs()
                resource.setrlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))
                try:
                    book.ask({THREE_PARTS!r}, thread_id="t")
                except SourcebookError as error:
                    print(error)
                resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    """)
    for size, message in zip(sizes, finish(child), strict=True):
        assert "threads.db" in message and "full" in message
        with Sourcebook(f"home-{size}", local_models=False) as again:
            assert again.resume("t")["answer"] == whole


def test_a_read_only_home_shows_its_reports_and_refuses_a_question(public, handbook):
    with Sourcebook(public / "home", local_models=False) as book:
        book.add(handbook)
        book.ask(SIMPLE, thread_id="t")
    for path in [public / "home", *(public / "home").rglob("*")]:
        path.chmod(0o555 if path.is_dir() else 0o444)
    code = f"""
        from sourcebook import Sourcebook
        Sourcebook("rehearsal", local_models=False).ask({SIMPLE!r}, sources=[{str(handbook)!r}])
        lose_privileges()
        book = Sourcebook("home", local_models=False)
        print("25 days" in book.show("t")["answer"], book.runs()[0]["status"])
        for call, argument in (book.ask, {SIMPLE!r}), (book.delete, "t"), (book.remember, "Be brief"):
            try:
                call(argument)
            except StorageError as error:
                print(error)
    """
    shown, *refusals = finish(start(code, public))
    assert shown == "True completed"
    assert len(refusals) == 3 and all(str(public / "home") in refusal for refusal in refusals)


def test_processes_share_a_home_from_its_first_moment(handbook, open_book):
    command = [*COMMAND, "ask", THREE_PARTS, "--docs", handbook, "--home", "home", "--thread"]
    children = [
        subprocess.Popen([*command, name], env=words_only(), stdout=subprocess.PIPE, text=True)
        for name in "ab"
    ]
    answers = {child.communicate(timeout=120)[0] for child in children}
    assert [child.returncode for child in children] == [0, 0] and len(answers) == 1
    assert {(run["thread_id"], run["status"]) for run in open_book().runs()} == {
        ("a", "completed"),
        ("b", "completed"),
    }


@pytest.mark.parametrize("damage", ["header", "middle", "cut short"])
def test_a_damaged_threads_file_is_named_and_never_overwritten(book, damage):
    book.ask(THREE_PARTS, thread_id="t")
    book.close()
    path = Path("home/threads.db")
    good = path.read_bytes()
    bad = {
        "header": b"x" * 100 + good[100:],
        "middle": good[:8192].ljust(len(good), b"x"),
        "cut short": good[:20_000],
    }
    path.write_bytes(bad[damage])
    for call in (lambda: book.show("t"), lambda: book.ask(SIMPLE), lambda: book.delete("t")):
        with pytest.raises(SourcebookError, match=r"threads\.db is damaged"):
            call()
    book.close()
    assert path.read_bytes() == bad[damage]


def test_a_newer_threads_file_is_refused(book):
    book.ask(AMBIGUOUS, thread_id="t")
    book.close()
    with closing(sqlite3.connect("home/threads.db")) as connection:
        connection.execute("PRAGMA user_version = 99")
    ran = sourcebook("resume", "t", "--home", "home")
    assert ran.returncode == 1 and "threads.db" in ran.stderr and "Upgrade sourcebook" in ran.stderr


def test_a_run_of_a_newer_format_is_refused(book, monkeypatch):
    book.ask(SIMPLE, thread_id="done")
    book.ask(AMBIGUOUS, thread_id="paused")
    monkeypatch.setattr("sourcebook.storage.migrations.STATE_FORMAT", 0)
    for call in (lambda: book.show("done"), lambda: book.resume("paused", "Mercury Bank")):
        with pytest.raises(SourcebookError, match="Upgrade sourcebook"):
            call()


def test_closing_a_book_waits_for_a_write_that_a_failed_run_left_behind():
    child = start("""
        import threading, time
        from sourcebook import Sourcebook

        def write_until_closed(store):
            try:
                while True:
                    store.put(("left",), "behind", {"text": "x" * 100_000})
            except StorageError:
                pass

        for _ in range(30):
            with Sourcebook("home", local_models=False) as book:
                threading.Thread(target=write_until_closed, args=(book.graph.store,)).start()
                time.sleep(0.01)
        print("closed")
    """)
    assert finish(child) == ["closed"]
