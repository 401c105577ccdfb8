import random
import re

import pytest

from sourcebook.language.questions import MOST_PARTS, Part, as_part, split, subject
from sourcebook.plans import Task
from sourcebook.reasoning.questions import uncovered_parts


@pytest.mark.parametrize(
    ("question", "asked"),
    [
        (
            "Who signs, when is it due, and how do we pay?",
            ["Who signs?", "When is it due?", "How do we pay?"],
        ),
        ("Who signs the lease? Where are keys kept?", ["Who signs the lease?", "Where are keys kept?"]),
        (
            "What is the cap for paid and for free plans?",
            ["What is the cap for paid plans?", "What is the cap for free plans?"],
        ),
        (
            "What is the notice for staff and for outside contractors?",
            ["What is the notice for staff?", "What is the notice for outside contractors?"],
        ),
        (
            "Who must be told, how quickly, and what is logged?",
            ["Who must be told and how quickly?", "What is logged?"],
        ),
        (
            "Who is told of a leak, and within how many hours must we reply?",
            ["Who is told of a leak?", "Within how many hours must we reply?"],
        ),
        (
            "Who holds the keys, and if she leaves, who gets them?",
            ["Who holds the keys?", "If she leaves, who gets them?"],
        ),
        ("Who signs? I also need to know when rent is due.", ["Who signs?", "When rent is due?"]),
        ("Who signs? Also the price of keys.", ["Who signs?", "The price of keys"]),
        ("Who signs? Also, the lease is old. Who pays?", ["Who signs?", "Who pays?"]),
        ("Tell me: 1) the rent 2) the deposit and 3) who signs", ["The rent", "The deposit", "Who signs?"]),
        ("Compare the lease and the licence on rent", ["Lease: rent", "Licence: rent"]),
        ("Describe travel, meals and hotels", ["Travel", "Meals", "Hotels"]),
        ("年假有多少天，病假怎么申请？", ["年假有多少天？", "病假怎么申请？"]),
        ("请比较年假和病假的区别", ["年假", "病假"]),
    ],
)
def test_a_question_is_taken_apart(question, asked):
    assert [part.asked for part in split(question)] == asked


@pytest.mark.parametrize(
    "question",
    [
        "When and where was the treaty signed?",
        "What are the terms and conditions?",
        "Who is the manager who approves travel and expenses?",
        "Which office, which opened last, has a canteen?",
        "Our lease ends in May; can we stay on?",
        "Does a fine for speeding or for parking on the pavement count as a travel expense?",
        "研究与开发的预算是多少？",
    ],
)
def test_one_question_stays_whole(question):
    assert split(question) == [Part(question)]


def test_every_part_keeps_the_situation():
    parts = split("My laptop was stolen. Whom do I tell, and do I get a new one?")
    assert [part.context for part in parts] == ["My laptop was stolen"] * 2


def test_a_later_condition_holds_only_for_the_rest_of_its_sentence():
    parts = split("We rent a van. Who insures it? And if we buy one, who pays and when is it serviced?")
    assert [(part.asked, part.context) for part in parts] == [
        ("Who insures it?", "We rent a van"),
        ("If we buy one, who pays?", "We rent a van"),
        ("When is it serviced?", "We rent a van; if we buy one"),
    ]


def test_separate_questions_do_not_borrow_each_others_words():
    assert [part.context for part in split("How long is leave? When must a laptop be reported?")] == ["", ""]


@pytest.mark.parametrize(
    ("question", "needs_the_first_answer"),
    [
        ("Which firm delivers the fuel, and what insurance must it hold?", True),
        ("Who leads the search, and what training does she need?", True),
        ("哪家公司运送燃料，它的保额是多少？", True),
        ("When may a party leave, and what happens if it misses a call?", False),
        ("How much do we pay the airline, and can we check its books?", False),
        ("Our car was towed. Who has the keys, and is it insured?", False),
    ],
)
def test_only_a_pronoun_for_an_answer_makes_a_part_wait(question, needs_the_first_answer):
    second = split(question)[1]
    assert second.refers_back is needs_the_first_answer
    assert second.context


@pytest.mark.parametrize("part", [Part("Who pays?", "The ship is late"), Part("谁付款？", "船晚点了")])
def test_a_part_survives_being_a_query(part):
    assert as_part(part.query) == part


def test_the_subject_drops_asking_words_only():
    assert subject("How long is the notice period?") == "notice period"
    assert subject("Write a report on fuel") == "fuel"
    assert subject("When must we report a spill?") == "report spill"


def test_a_plan_that_skips_a_part_is_noticed_and_a_paraphrase_is_not():
    def plan(*wordings):
        return [Task(task_id=text, task_type="hybrid_search", description=text) for text in wordings]

    question = "How long is annual leave? Which hotels are reimbursed?"
    assert uncovered_parts(question, plan("annual leave")) == ["Which hotels are reimbursed?"]
    assert uncovered_parts(question, plan("annual leave", "lodging allowance")) == []


def test_any_text_gives_a_bounded_number_of_parts():
    pieces = [
        *re.findall(r"\w+", "what who and or for if it compare with each the 什么 和"),
        *",:;?.()\n，？",
    ]
    generator = random.Random(7)
    for _ in range(1500):
        question = " ".join(["leave", *generator.choices(pieces, k=generator.randint(1, 30))])
        parts = split(question)
        assert 1 <= len(parts) <= MOST_PARTS, question
        assert all(part.asked.strip() for part in parts), question
