import pytest

from support.handbook import task
from support.libraries import write

FILES = {
    "a.md": "# Kestrel Lamp\n\nThe Kestrel Lamp was designed by Odile Marchetti.",
    "b.md": "# Odile Marchetti\n\nOdile Marchetti grew up in Trieste and studied glassmaking.",
    "c.md": "# Payroll\n\nSalaries are transferred on the last working day of each month.",
    "d.md": "# Parking\n\nBicycles are kept in the yard behind the Harbour Office.",
}


@pytest.fixture
def run(open_book, tmp_path):
    def run(*plan, **settings):
        book = open_book(auto_generate_report=False, reflection_allow_retry=False, **settings)
        book.add(write(tmp_path / "docs", FILES))
        return book.ask_with_trace("Find out", plan=list(plan))["payload"]["execution_records"][-1]

    return run


def names(record):
    return [item["name"] for item in record["evidence"]]


@pytest.mark.parametrize("task_type", ["naive_search", "hybrid_search"])
def test_meaning_finds_what_shares_no_word(run, task_type):
    assert (
        names(run(task("t", task_type, description="When are wages paid?"), local_models=True))[0] == "c.md"
    )


def test_words_alone_return_nothing_unrelated(run):
    assert names(run(task("t", "hybrid_search", description="Where are bicycles kept?"))) == ["d.md"]


def test_a_chain_reaches_a_passage_that_the_question_does_not_match(run):
    question = "Where is the designer of the Kestrel Lamp from?"
    assert "b.md" not in names(run(task("t", "hybrid_search", description=question)))
    record = run(task("t", "chain_exploration", description=question))
    paths = {call["result"]: call["arguments"]["path"] for call in record["tool_calls"]}
    assert paths["b.md"] == ["Odile Marchetti"]


def test_a_local_search_names_the_neighbours(run):
    record = run(task("t", "local_search", description="Odile Marchetti", entities=["Odile Marchetti"]))
    assert set(names(record)) == {"a.md", "b.md"}
    assert "Kestrel Lamp" in record["tool_calls"][0]["result"]


def test_a_global_search_reports_on_every_community(run):
    record = run(task("t", "global_search", description="What are the main themes?"))
    assert len(record["tool_calls"]) > 1 and {"a.md", "d.md"} <= set(names(record))


def test_a_search_uses_the_names_that_its_dependency_found(run):
    second = {"description": "Where is she from?"}
    assert not names(run(task("two", "hybrid_search", **second)))
    first = task("one", "hybrid_search", description="Who designed the lamp?")
    assert "b.md" in names(run(first, task("two", "hybrid_search", ["one"], **second)))


def test_a_task_may_name_a_document_to_read_but_only_one_in_scope(open_book, tmp_path):
    folder = write(tmp_path / "docs", FILES)
    book = open_book(auto_generate_report=False)
    book.add(folder)
    plan = [task("t", "hybrid_search", parameters={"document": "c.md"})]
    assert names(book.ask_with_trace("Read", plan=plan)["payload"]["execution_records"][0]) == ["c.md"]
    outside = book.ask_with_trace("Read", plan=plan, sources=[folder / "a.md"])
    assert "no document 'c.md'" in outside["payload"]["execution_records"][0]["error"]
