"""Arguments as people give them, and what they are told afterwards."""

import asyncio
import time
from uuid import uuid4

import pytest

from sourcebook.errors import UsageError
from support.author import author
from support.handbook import SIMPLE, THREE_PARTS, edit
from support.servers import Gate


def test_paths_iterables_and_uuids_are_accepted(book, handbook, tmp_path):
    thread = uuid4()
    assert "25 days" in book.ask(SIMPLE, sources=handbook.glob("l*.md"), thread_id=thread)
    assert book.show(thread)["payload"]["thread_id"] == book.runs(thread)[0]["thread_id"] == str(thread)
    (draft := tmp_path / "draft.md").write_text("Passwords must be at least 14 characters long.")
    [claim] = book.verify(draft, sources=handbook.glob("s*.md"))
    assert claim.citations[0].name == "security.md"
    for typed, meant in (("docs", "sources"), ("thread", "thread_id")):
        with pytest.raises(UsageError, match=f"Did you mean '{meant}'"):
            book.ask(SIMPLE, **{typed: "x"})


def test_only_adding_creates_a_library(open_book, handbook, tmp_path):
    book, file = open_book(library="typo"), tmp_path / "home/libraries/typo.db"
    assert book.documents() == book.unread() == book.search("leave") == []
    with pytest.raises(UsageError, match="The library 'typo' is empty"):
        book.ask(SIMPLE)
    assert not file.exists()
    book.add(handbook)
    assert file.exists() and "25 days" in book.ask(SIMPLE)


def test_unfinished_work_is_named_in_its_own_words(book):
    async def broken(task, context):
        raise KeyError("dial")

    book.register_executor("gauge", broken)
    plan = [
        {"task_id": "x71", "task_type": "gauge", "description": "Read the gauge"},
        {"task_id": "x72", "task_type": "hybrid_search", "description": SIMPLE, "depends_on": ["x71"]},
    ]
    answer = book.ask(SIMPLE, plan=plan)
    assert "depends on “Read the gauge”" in answer and "x7" not in answer


@pytest.mark.parametrize("with_model", [False, True])
def test_a_shorter_report_does_not_cite_what_is_gone(book, handbook, model, with_model):
    options = {"thread_id": "t", **(model.settings if with_model else {})}
    revision = {"kind": "revise", "question": "", "sections": [], "scale": 0.5}
    model.respond = lambda request: revision if request.schema == "FollowUp" else author(request)
    book.ask(THREE_PARTS, **options)
    book.remove(handbook / "expenses.md")
    edit(handbook / "leave.md", "25 days", "28 days")
    shorter = book.ask("make it shorter", **options)
    assert "2 hours" in shorter and "140 euros" not in shorter and "25 days" not in shorter
    assert "Refresh the report to bring it up to date: expenses.md, leave.md" in shorter


def test_the_total_time_includes_work_before_a_stop(book, model):
    gate = Gate(model)

    async def stop_while_writing():
        asking = asyncio.create_task(book.aask(SIMPLE, thread_id="t", **model.settings))
        await asyncio.to_thread(gate.until_reached)
        await asyncio.sleep(1)
        asking.cancel()
        await asyncio.wait([asking])

    asyncio.run(stop_while_writing())
    gate.open()
    began = time.monotonic()
    total = book.resume("t", **model.settings)["payload"]["metrics"]["total_latency"]
    assert total > time.monotonic() - began
