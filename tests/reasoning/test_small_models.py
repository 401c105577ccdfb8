"""Models that are small, or have a small context."""

import re

import pytest

from sourcebook.errors import ModelError
from sourcebook.reasoning.model.prompting import prompt, tagged
from support.author import author, is_writing, sources
from support.handbook import SIMPLE, THREE_PARTS, claims_of


@pytest.mark.parametrize(
    ("reply", "shown"),
    [
        ("<inference>It is 25 days [E1].</inference>", "It is 25 days [E1]."),
        ('<question>How long?</question>\n<source key="E1" from="Leave">25 days.</source>', "25 days."),
        ("<answer>One.</answer><note>Two <E2>.</note><|im_end|>", "One. Two [E2]."),
        ("Use the ‹table> or <table> element.", "Use the <table> or <table> element."),
        ("If a<b and c>d, or 3 < 4 > 2, see <https://a.example>.", None),
    ],
)
def test_only_tags_that_were_given_as_text_stay_in_a_reply(reply, shown):
    request = prompt("write", {"question": "How long?"}, [tagged("source", "The <table> element")])
    assert request.clean(reply) == (shown or reply)


def test_no_tag_reaches_any_part_of_a_report(book, model):
    def respond(request):
        reply = author(request)
        if request.schema == "PlannedOutline":
            reply["title"] = "<title>Findings</title>"
            reply["sections"][0]["title"] += "</heading>"
        if request.schema == "Understanding":
            reply["assumptions"] = ["<assumption>The current rules</assumption>"]
        return reply if request.schema else f"<inference>{reply}</inference>"

    model.respond = respond
    answer = book.ask(THREE_PARTS, **model.settings)
    assert "25 days" in answer and not re.search("inference|title|heading|assumption>|<", answer)


def test_a_repeated_question_and_keys_before_the_sentences_still_give_the_answer(book, model):
    def respond(request):
        if not is_writing(request):
            return author(request)
        [key] = [key for key, text in sources(request).items() if "25 days" in text]
        return f"{SIMPLE}\n{key}: Employees receive 25 days of annual leave each year"

    model.respond = respond
    [claim] = claims_of(book.ask_with_trace(SIMPLE, **model.settings))
    assert claim["text"].startswith("Employees receive 25 days") and claim["citations"]


def test_a_plan_is_bounded_by_its_schema(book, model):
    book.ask(THREE_PARTS, planner_max_tasks=4, **model.settings)
    tasks = model.requests[0].body["response_format"]["json_schema"]["schema"]["properties"]["tasks"]
    types = tasks["items"]["properties"]["task_type"]["enum"]
    assert tasks["maxItems"] == 4 and "hybrid_search" in types and "web_search" not in types


@pytest.mark.parametrize(
    "plan",
    [
        "First I would search.",
        {"tasks": ["Look up leave"]},
        {"tasks": []},
        {"tasks": [{"task_id": "1", "task_type": "depth", "description": "Leave"}]},
    ],
    ids=["prose", "wrong shape", "no task", "no valid task"],
)
def test_three_unusable_plans_give_way_to_one_task(book, model, plan):
    model.respond = lambda request: plan if request.schema == "Understanding" else author(request)
    is_invalid = "depth" in str(plan)  # of the right shape, which `strict_plan_signal` rejects
    result = book.ask_with_trace(THREE_PARTS, strict_plan_signal=not is_invalid, **model.settings)
    assert [request.schema for request in model.requests].count("Understanding") == 3
    assert result["payload"]["execution_records"][0]["inputs"]["query"] == THREE_PARTS
    assert "25 days" in result["answer"] and result["answer"].count("no usable plan") == 1


FEE = "What is the crane permit fee?"


@pytest.fixture
def rules(tmp_path):
    """Three long passages, each with a figure at its end."""
    (tmp_path / "rules").mkdir()
    for number, port in enumerate(["Alta", "Bergen", "Cork"], 1):
        filler = "".join(f"In {port} crane permit {n} is reviewed in week {n + number}. " for n in range(11))
        text = f"# {port}\n\n{filler}The crane permit fee in {port} is {number}40 euros."
        (tmp_path / "rules" / f"{port}.md").write_text(text)
    return tmp_path / "rules"


def test_evidence_that_did_not_fit_is_read_before_the_sources_are_called_silent(open_book, model, rules):
    model.respond = lambda request: "NONE" if len(model.requests) == 1 else author(request)
    result = open_book(context_tokens=1100, **model.settings).ask_with_trace(FEE, sources=[rules])
    first, second = (set(sources(request).values()) for request in filter(is_writing, model.requests))
    assert first and second and not first & second
    assert any("euros" in claim["text"] for claim in claims_of(result))


def test_evidence_that_cannot_fit_is_an_error_and_not_silence(open_book, model, rules):
    model.respond = lambda request: author(request) if "euros" in request.user else "NONE"
    with pytest.raises(ModelError, match="does not fit the model's context"):
        open_book(context_tokens=512, **model.settings).ask(FEE, sources=[rules])


def test_a_simple_answer_is_still_given_in_a_small_context(book, model):
    assert "25 days" in book.ask(SIMPLE, context_tokens=700, **model.settings)
