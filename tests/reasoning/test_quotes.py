"""Quote mode as a newcomer meets it: the example documents, and the real local models."""

import re

import pytest

from sourcebook import Sourcebook
from sourcebook.errors import ModelError
from support.handbook import EXAMPLES, assert_exact, claims_of

DEMO = re.search(r"^Q \?= (.+)$", (EXAMPLES.parents[1] / "Makefile").read_text(), re.M)[1]


@pytest.fixture(scope="module")
def station(tmp_path_factory):
    with Sourcebook(tmp_path_factory.mktemp("station")) as book:
        book.add(EXAMPLES)
        yield book


@pytest.fixture(scope="module")
def demo(station):
    return station.ask_with_trace(DEMO)


def said(result, section_id=None):
    return " ".join(c["text"] for c in claims_of(result) if section_id in (None, c["section_id"]))


def tasks(result):
    return result["payload"]["planner"]["task_graph"]["nodes"]


def report(result):
    return result["payload"]["report"]


def test_the_demo_answers_each_part_under_its_own_heading(station, demo):
    assert_exact(station, demo)
    assert [task["depends_on"] for task in tasks(demo)] == [[], [], []]
    assert "approval of the Station Leader" in said(demo, "s1")
    assert "every 10 minutes" in said(demo, "s2")
    assert "10 to 14 days" in said(demo, "s3")
    assert not report(demo)["gaps"]
    assert "appendix" not in said(demo) and "frostbite" not in said(demo)


def test_the_demo_opens_with_a_title_and_the_direct_answers(demo):
    assert report(demo)["outline"]["title"] == "Field party"
    summary = [claim["text"] for claim in claims_of(demo) if claim["section_id"] == "abstract"]
    assert len(summary) == 3 and "every 10 minutes" in summary[1] and "10 to 14 days" in summary[2]


def test_a_reference_to_another_document_is_followed(demo):
    assert "60 minutes late" in said(demo, "s2")


def test_the_archive_is_quoted_only_when_asked_about(station, demo):
    assert not any(claim["superseded"] for claim in claims_of(demo))
    assert "40 centimetres" in said(station.ask_with_trace("How thick did sea ice have to be in 2021?"))


def test_no_point_is_made_twice(demo):
    texts = [claim["text"] for claim in claims_of(demo) if claim["section_id"] != "abstract"]
    assert len(texts) == len(set(texts))


def test_lay_words_find_a_formal_answer(station):
    question = "The ship is late. What does the carrier owe us, and what if it cannot get through at all?"
    result = station.ask_with_trace(question)
    assert report(result)["outline"]["title"] == "The ship is late"
    assert "$15,000" in said(result) and "ice edge" in said(result)


def test_meaning_counts_before_a_folder_is_embedded(open_book):
    book = open_book(local_models=True)
    book.add(EXAMPLES, vectors=False)
    assert "ultraviolet" in said(book.ask_with_trace("How is sewage cleaned, and who owns the cargo ship?"))


@pytest.mark.parametrize("question", ["What is the wifi password?", "站上可以养宠物吗？"])
def test_a_question_without_an_answer_is_declined(station, question):
    result = station.ask_with_trace(question)
    assert result["payload"]["status"] == "no_evidence" and not claims_of(result)


def test_a_passage_that_only_names_the_subject_is_marked(station):
    [gap] = report(station.ask_with_trace("Who built the Main Building?"))["gaps"]
    assert "no passage clearly answers this" in gap


def test_a_part_without_an_answer_does_not_pass_for_answered(station):
    result = station.ask_with_trace("How much do we pay the airline, and who is its chief executive?")
    assert "$1,400,000" in said(result)
    answered = [each["title"] for each in report(result)["outline"]["sections"] if not each["doubtful"]]
    assert answered == ["How much do we pay the airline?"] and "chief executive" in result["answer"]


def test_a_doubtful_answer_says_so(station):
    result = station.ask_with_trace(
        "I am spending the winter there. How much internet data do I get, and can I bring my guitar?"
    )
    sections = report(result)["outline"]["sections"]
    assert "2 gigabytes" in said(result, "s1")
    assert [section["doubtful"] for section in sections] == [False, True]
    assert [section["title"].endswith("(closest passages)") for section in sections] == [False, True]
    assert not said(result, "abstract")


@pytest.mark.parametrize(
    ("question", "fact", "gap"),
    [
        ("How often is the backup radio tested, and who made it?", "backup", "Who made it?"),
        ("Who leads a search, and what is her salary?", "Safety Officer", "What is her salary?"),
    ],
)
def test_a_passage_on_the_subject_does_not_pass_for_an_answer(station, question, fact, gap):
    result = station.ask_with_trace(question)
    assert fact in said(result)
    marked = [each["title"] for each in report(result)["outline"]["sections"] if each["doubtful"]]
    assert any(each.startswith(gap) for each in [*report(result)["gaps"], *marked])


def test_a_part_in_other_words_gets_its_own_passage(station):
    result = station.ask_with_trace("How much data do I get, and how would I hear of a death in the family?")
    assert "Bad news is given in private" in said(result, "s2")


@pytest.fixture
def allotment(open_book, tmp_path):
    (rules := tmp_path / "rules.md").write_text(
        "# Allotment rules\n\n## Sheds\n\nA shed may be no larger than 2.4 m by 1.8 m. "
        "A tenant must get written "
        "permission from the committee before building a shed.\n\n## Water\n\nThe water is turned off in "
        "winter. Sprinklers are banned. Leaks must be reported to the warden.\n"
    )
    book = open_book(local_models=True)
    book.add(rules)
    return book


def test_a_rule_of_three_words_is_quoted(allotment):
    assert "Sprinklers are banned." in allotment.ask("Are sprinklers banned?")


def test_a_doubtful_part_does_not_take_the_answer_of_a_later_one(allotment):
    result = allotment.ask_with_trace(
        "My shed burned down. Will the association pay for it, and do I need permission to build a shed?"
    )
    [section] = [each for each in report(result)["sections"] if "permission" in each["title"]]
    assert "written permission" in said(result, section["section_id"])


def test_each_section_of_a_given_outline_is_searched_for(station):
    result = station.ask_with_trace("I am new here. What should I know?", outline=["Alcohol", "Fuel spills"])
    assert {"Alcohol", "Fuel spills"} <= {task["description"] for task in tasks(result)}
    assert [section["title"] for section in report(result)["sections"]] == ["Alcohol", "Fuel spills"]


def test_a_missing_reader_is_named_with_the_way_out(open_book):
    book = open_book(local_models=True, reader_model="./nowhere")
    with pytest.raises(ModelError, match=r"reader_model \./nowhere.*local_models = false"):
        book.ask("Who leads a search, and when does it begin?", sources=[EXAMPLES])


def test_a_cell_comes_with_its_header(station):
    value, header, *rows = claims_of(station.ask_with_trace("What is the range of Walrus 1?"))
    assert f"{rows[0]['cells'][header['cells'].index('Range (km)')]} km" in value["text"]
    assert "Range (km)" in header["cells"] and rows[0]["cells"][0] == "Walrus 1"
    assert len(rows) <= 3


def test_a_chinese_question_gets_a_chinese_brief(station):
    result = station.ask_with_trace("冰芯冷库的温度是多少，停电了怎么办？")
    assert_exact(station, result)
    assert "零下30摄氏度" in said(result, "s1") and "雪洞" in said(result, "s2")


def test_a_survey_takes_its_sections_from_the_documents_headings(station):
    result = station.ask_with_trace("Write a report on fuel")
    titles = [section["title"] for section in report(result)["sections"]]
    assert titles[0] == "Overview" and {"Fuel spills", "Fuel transfer"} <= set(titles)
    assert "Insurance and liability" not in titles


def test_a_comparison_quotes_each_side(station):
    result = station.ask_with_trace("Compare Skua Air and Blue Petrel Shipping on termination")
    assert "12 months" in said(result, "s1") and "18 months" in said(result, "s2")


def test_a_part_waits_for_the_answer_that_it_refers_to(station):
    result = station.ask_with_trace("Which company delivers the fuel, and what insurance must it hold?")
    assert [task["depends_on"] for task in tasks(result)] == [[], ["t1"]]
    assert "pollution insurance" in said(result)


def test_follow_ups_stay_on_their_subject(station):
    station.ask("Who supplies the food?", thread_id="food")
    answer = said(station.ask_with_trace("How much do we pay them?", thread_id="food"))
    assert answer.startswith("We shall pay the Supplier $265,000")


@pytest.mark.parametrize(
    ("question", "task_type"),
    [
        ("Which contracts lack an audit clause?", "each_document"),
        ("What are the main themes?", "global_search"),
        ("Who is the Station Doctor?", "local_search"),
        ("What is the insurance of the firm that flew the patient of Tern Glacier?", "chain_exploration"),
        ("Explain in depth why the rescue was slow", "deep_research"),
        ("Investigate why the rescue was slow", "deeper_research"),
        ("What about rubbish?", "naive_search"),
        ("How thick must sea ice be?", "hybrid_search"),
    ],
)
def test_the_planner_chooses_among_the_task_types(station, question, task_type):
    paused = station.ask_with_trace(question, approve=True, report_type="long_document")
    assert tasks(paused)[0]["task_type"] == task_type


def test_a_named_document_is_summarised_chapter_by_chapter(station):
    result = station.ask_with_trace("Summarise the field travel policy")
    titles = [section["title"] for section in report(result)["sections"]]
    assert titles[:3] == ["Overview", "Weather conditions", "Leaving the station"]
    assert {c["name"] for claim in claims_of(result) for c in claim["citations"]} == {"field-travel.md"}


@pytest.mark.parametrize(("question", "fact"), [("冷库什么时候报警？", "22"), ("冰芯保存在多少度？", "30")])
def test_chinese_asking_words_do_not_count_against_an_answer(open_book, question, fact):
    assert fact in open_book().ask(question, sources=[EXAMPLES])
