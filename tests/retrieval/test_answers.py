"""The three outcomes, on questions as people type them, with the real local models."""

import pytest

from sourcebook import Sourcebook
from support.handbook import EXAMPLES, assert_exact, claims_of
from support.libraries import write


@pytest.fixture(scope="module")
def station(tmp_path_factory):
    with Sourcebook(tmp_path_factory.mktemp("station")) as book:
        book.add(EXAMPLES)
        yield book


def said(result):
    return " ".join(claim["text"] for claim in claims_of(result))


@pytest.mark.parametrize(
    ("question", "fact"),
    [
        ("snowmobil ice thikness", "45 centimetres"),
        ("deisel reserve", "120,000 litres"),
        ("evacuaton who pays", "Programme pays"),
        ("how much booze can i have", "two drinks a day"),
        ("can i go for a walk by myself", "Nobody may travel alone"),
        ("im pregnant can i still go", "pregnancy"),
        ("spill 50 l who do i tell", "Environmental Officer"),
        ("冬季医疗后送需要多长时间？", "10 to 14 days"),
        ("Wie dick muss das Meereis für ein Schneemobil sein?", "45 centimetres"),
        ("How cold is the ice core freezer kept?", "零下30"),
    ],
)
def test_the_answer_is_found_however_it_is_typed(station, question, fact):
    result = station.ask_with_trace(question)
    assert fact in said(result)
    assert not any(claim["superseded"] for claim in claims_of(result))
    assert_exact(station, result)


def test_the_answering_sentence_comes_first(station):
    assert (
        "10 to 14 days"
        in claims_of(station.ask_with_trace("How long does a winter evacuation take?"))[0]["text"]
    )


def test_scores_are_probabilities(station):
    sure, hopeless = (
        station.search(q)[0].score for q in ("Who leads a search?", "What is the wifi password?")
    )
    assert 1 >= sure > 0.8 and 0 <= hopeless < 0.15


def test_rival_values_are_all_shown_with_their_documents(open_book, tmp_path):
    prices = {"Alder": "8,200", "Birch": "9,950", "Cedar": "7,100"}
    files = {
        f"{name}.md": f"# Offer from {name}\n\nThe total price is EUR {price}."
        for name, price in prices.items()
    }
    answer = open_book(local_models=True).ask(
        "What is the total price?", sources=[write(tmp_path / "docs", files)]
    )
    assert all(f"Offer from {name}" in answer and price in answer for name, price in prices.items())


def test_an_exception_comes_with_its_rule(open_book, tmp_path):
    text = "# Rules\n\nDogs are welcome in the garden. This does not apply in August. Bins go out on Monday."
    result = open_book().ask_with_trace(
        "Are dogs welcome?", sources=[write(tmp_path / "docs", {"a.md": text})]
    )
    assert said(result).startswith("Dogs are welcome in the garden. This does not apply in August.")


def test_a_question_that_names_a_document_embeds_only_that(open_book, tmp_path):
    files = {
        "a.md": "# Pay\n\nSalaries are transferred monthly.",
        "b.md": "# Yard\n\nBicycles are kept here.",
    }
    book = open_book(local_models=True)
    folder = write(tmp_path / "docs", files)
    book.add(folder, vectors=False)
    assert book.search("When are wages paid in a.md?")[0].name == "a.md"
    assert book.add(folder, vectors=False).unembedded == 1


def test_the_answer_says_how_the_question_was_read(station):
    result = station.ask_with_trace("deisel reserve in fuel-and-power.md")
    read = {"corrections": {"deisel": "diesel"}, "documents": ["fuel-and-power.md"]}
    assert result["payload"]["interpretation"] == read and not result["payload"]["leads"]
    assert "Searched 1 document. Read “deisel” as “diesel”. Limited to fuel-and-power.md." in result["answer"]


def test_a_follow_up_is_shown_in_full(book):
    book.ask("How many days of annual leave do employees receive?", thread_id="t")
    read = book.ask_with_trace("and for contractors?", thread_id="t")["payload"]["interpretation"]
    assert "annual leave" in read["question"] and "contractors" in read["question"]


def test_not_found_lists_leads_that_are_not_claims(station):
    result = station.ask_with_trace("What is the wifi password?")
    leads = result["payload"]["leads"]
    assert result["payload"]["status"] == "no_evidence" and not claims_of(result) and leads
    for lead in leads:
        assert station.text(lead["document"])[lead["start"] : lead["end"]] == lead["text"]
        assert lead["name"] in result["answer"]
