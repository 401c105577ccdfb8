import pytest

from sourcebook.reasoning.protocol import Turn
from sourcebook.reasoning.quotes.conversation import read

EARLIER = [Turn(question="How much leave is there for employees?", answer="", sections=["Leave", "Hotels"])]


@pytest.mark.parametrize(
    ("message", "route"),
    [
        ("Hello!", "chat"),
        ("thanks, bye", "chat"),
        ("你好", "chat"),
        ("Hi, how long is leave?", "quick"),
        ("Help with a lost laptop", "quick"),
        ("Who were they, and what did they do?", "quick"),
        ("How long is leave, and which hotels are reimbursed?", "research"),
        ("Which contracts lack an audit clause?", "research"),
        ("Write a report on leave", "research"),
        ("Investigate the outage", "research"),
    ],
)
def test_routing(message, route):
    assert read(message, []).route == route


@pytest.mark.parametrize(
    ("message", "understood"),
    [
        ("and for contractors?", "How much leave is there for contractors?"),
        ("What about interns?", "How much leave is there for interns?"),
        ("When does it expire?", "When does it expire? (leave employees)"),
        ("and who approves that?", "Who approves that? (leave employees)"),
    ],
)
def test_a_follow_up_is_made_to_stand_alone(message, understood):
    reading = read(message, EARLIER)
    assert (reading.query, reading.follows_up) == (understood, True)


@pytest.mark.parametrize(
    ("earlier", "message", "understood"),
    [
        ("What must Skua Air insure?", "what about Blue Petrel?", "What must Blue Petrel insure?"),
        ("Who supplies the food?", "and the fuel?", "Who supplies the fuel?"),
        ("Who approves the leave?", "and interns?", "Who approves the leave for interns?"),
        ("What does Acme pay?", "and in March?", "What does Acme pay in March?"),
    ],
)
def test_a_new_case_takes_the_place_of_its_like(earlier, message, understood):
    assert read(message, [Turn(question=earlier, answer="")]).query == understood


def test_a_chinese_follow_up_swaps_its_subject():
    assert (
        read("那实习生呢？", [Turn(question="员工的年假有多少天？", answer="")]).query
        == "实习生的年假有多少天？"
    )


def test_a_follow_up_looks_past_small_talk():
    history = [*EARLIER, Turn(question="thanks", answer="You are welcome.")]
    assert read("and for contractors?", history).query == "How much leave is there for contractors?"


@pytest.mark.parametrize(
    "message",
    ["Can we delete an account?", "Is it possible to book a hotel?", "Does Mercury Bank publish its fees?"],
)
def test_a_fresh_question_inherits_nothing(message):
    reading = read(message, EARLIER)
    assert (reading.query, reading.follows_up, reading.revision) == (message, False, None)


@pytest.mark.parametrize(
    ("message", "sections", "scale"),
    [
        ("make section 2 shorter", [2], 0.5),
        ("drop the hotels section", [2], 0),
        ("expand the first part", [1], 2),
        ("shorter please", [], 0.5),
        ("把第二部分缩短一点", [2], 0.5),
    ],
)
def test_a_request_to_reshape_the_report(message, sections, scale):
    [edit] = read(message, EARLIER).revision.edits
    assert (edit.sections, edit.scale) == (sections, scale)
