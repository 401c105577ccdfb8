"""A run does what the user said: in a plan's edit, in an answer to its question, and in a follow-up."""

import pytest

from support.author import is_writing
from support.handbook import EXAMPLES, SIMPLE, claims_of, task

FUEL = "Which firm delivers the fuel, and what insurance must it hold?"
FLIGHTS = "Who are evacuation flights flown by?"


@pytest.fixture
def station(open_book):
    book = open_book()
    book.add(EXAMPLES)
    return book


def planned(book, question, **options):
    paused = book.ask_with_trace(question, thread_id="t", approve=True, **options)
    return paused["payload"]["pending"][0]["data"]["plan"]


def test_a_dependent_task_follows_the_rewording_of_the_one_before(station):
    plan = planned(station, FUEL)
    plan[0]["description"] = FLIGHTS
    result = station.resume("t", {"action": "edit", "plan": plan})
    report, second = result["payload"]["report"], result["payload"]["planner"]["task_graph"]["nodes"][1]
    assert "fuel" not in f"{report['question']} {report['outline']['title']} {second}".lower()
    answer = next(c for c in claims_of(result) if c["section_id"] == report["sections"][-1]["section_id"])
    assert "insurance" in answer["text"] and answer["citations"][0]["name"] == "contracts/air-services.md"


@pytest.mark.parametrize("kept", [slice(1, 2), slice(0, 2)], ids=["removed", "unlinked"])
def test_a_task_keeps_nothing_of_one_that_it_no_longer_waits_for(station, kept):
    plan = planned(station, FUEL)[kept]
    plan[-1]["depends_on"] = []
    result = station.resume("t", {"action": "edit", "plan": plan})
    assert "fuel" not in str(result["payload"]["planner"]["task_graph"]["nodes"][-1])


def test_the_writer_of_a_short_answer_sees_the_edited_task(book, model):
    plan = planned(book, SIMPLE, **model.settings)
    plan[0]["description"] = "How long must passwords be?"
    assert "14 characters" in book.resume("t", {"action": "edit", "plan": plan}, **model.settings)["answer"]
    assert not any(SIMPLE in request.user for request in model.requests if is_writing(request))


def test_a_reflection_is_no_part_of_the_question(book):
    plan = [*planned(book, SIMPLE), task("r", "reflection", ["t1"], description="Judge the findings")]
    result = book.resume("t", {"action": "edit", "plan": plan})
    assert "25 days" in result["answer"] and "Judge" not in result["answer"]


@pytest.mark.parametrize(
    ("reply", "bank", "planet"),
    [
        ("both", True, True),
        ("not the bank", False, True),
        ("the bank, not the planet", True, False),
        ("", True, True),
    ],
)
def test_a_short_question_about_an_ambiguous_name_asks_back(open_book, tmp_path, reply, bank, planet):
    (folder := tmp_path / "notes").mkdir()
    (folder / "bank.md").write_text(
        "# Mercury Bank\n\nMercury Bank is a lender that holds our payroll account."
    )
    (folder / "sky.md").write_text("# Mercury\n\nMercury is the smallest planet in the Solar System.")
    book = open_book()
    [pending] = book.ask_with_trace("What is Mercury?", sources=[folder], thread_id="t")["payload"]["pending"]
    assert pending["data"]["choices"] == ["Mercury Bank", "Mercury (planet)"]
    answer = book.resume("t", reply)["answer"]
    assert ("payroll" in answer, "Solar System" in answer) == (bank, planet)
    assert ("Every meaning" in answer) == (reply == "")


def test_a_follow_up_goes_to_the_part_that_it_fits(station):
    question = "How thick must sea ice be for a snowmobile, and how long is the radio log kept?"
    station.ask(question, thread_id="t")
    result = station.ask_with_trace("and on foot?", thread_id="t")
    assert result["payload"]["interpretation"]["question"] == "How thick must sea ice be on foot?"
    assert "30 centimetres" in result["answer"]
