"""A run that a release left unfinished goes on in every later one. Never rewrite a released fixture."""

import shutil
from pathlib import Path

import pytest

from support.author import is_writing
from support.handbook import edit, fact, statuses
from support.stopped import PHASES, ROUTER

HOMES = sorted(Path(__file__).with_name("fixtures").glob("stopped-*.zip"))
FACTS = ("25 days", "140 euros", "2 hours")


@pytest.fixture(params=HOMES, ids=lambda path: path.stem)
def old(request, open_book):
    shutil.unpack_archive(request.param)
    return open_book()


def test_from_each_phase(old):
    for phase in PHASES:
        result = old.resume(phase)
        assert [fact for fact in FACTS if fact not in result["answer"]] == [], phase
        assert result["payload"]["status"] == "completed" and old.show(phase) == result
        assert len(old.runs(phase)) == 1


def test_inside_a_fan_out_nothing_finished_is_done_again(old, model):
    ran = []

    async def work(task, context):
        ran.append((task.task_id, list(context.dependencies)))
        return fact(task.task_id)

    old.register_executor("work", work)
    assert set(statuses(old.resume("in execute")).values()) == {"completed"} and ran == [("b", ["a"])]
    answer = old.resume("in write", **model.settings)["answer"]
    assert all(fact in answer for fact in FACTS) and sum(map(is_writing, model.requests)) == 2


def test_among_a_routers_steps(old, open_book):
    routed = open_book(router=ROUTER)
    for phase in ("left", "right", "execute", "proceed", "sign"):
        answer = routed.resume(f"routed {phase}")["answer"]
        assert "25 days" in answer and answer.count("Signed.") == 1, phase
    edit(Path("handbook/leave.md"), "25 days", "28 days")
    answer = routed.refresh("routed")["answer"]
    assert "28 days" in answer and answer.count("Signed.") == 1


def test_past_a_cap_and_in_a_revision(old, model):
    result = old.resume("capped", max_run_tokens=100_000, **model.settings)
    assert (result["payload"]["status"], len(old.runs("capped"))) == ("completed", 1)
    answer = old.resume("revising")["answer"]
    assert "140 euros" in answer and "2 hours" not in answer


def test_in_a_refresh(old, model):
    payload = old.refresh("refreshing", **model.settings)["payload"]
    assert payload["version"] == 2 and {change["kind"] for change in payload["changes"]} == {"changed"}
    assert all("16 characters" in change["new"]["text"] for change in payload["changes"])
    assert "14 characters" in old.show("refreshing", version=1)["answer"]
