"""What a release stored opens whole in every later one. Never rewrite a released fixture."""

import json
import shutil
from pathlib import Path

import pytest

from support.handbook import assert_exact, edit

HOMES = sorted(Path(__file__).with_name("fixtures").glob("home-*.zip"))


@pytest.fixture(params=HOMES, ids=lambda path: path.stem)
def old(request, open_book):
    shutil.unpack_archive(request.param)
    return open_book(local_models=True)


def test_its_library_opens_and_needs_no_new_index(old):
    assert "140 euros" in old.search("What may a night's lodging cost?", mode="naive")[0].text
    synced = old.add()
    assert (len(synced.unchanged), synced.added, synced.updated, synced.removed) == (5, [], [], [])


def test_its_report_opens_exports_and_refreshes(old):
    stored = json.loads(Path("versions.json").read_text("utf-8"))
    assert [old.show("finished", version=number) for number in (1, 2)] == stored
    assert old.events("finished")[-1]["data"] == stored[1]
    assert [note["text"] for note in old.memories()] == ["Write for auditors"]
    old.export("finished", "report.html")
    assert "27 days" in Path("report.html").read_text("utf-8")

    edit(Path("handbook/expenses.md"), "140 euros", "175 euros")
    third = old.refresh("finished")
    assert third["payload"]["version"] == 3 and "175 euros" in third["answer"]
    assert_exact(old, third)


def test_its_paused_runs_go_on(old, model):
    assert "payroll" in old.resume("asking", "Mercury Bank")["answer"]
    assert "140 euros" in old.resume("approving", {"action": "accept"}, **model.settings)["answer"]
    assert "Understanding" not in [request.schema for request in model.requests]
