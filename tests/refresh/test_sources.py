"""What a user gets when sources move, are copied or linked, or are read by a newer reader."""

import shutil
from contextlib import ExitStack
from pathlib import Path

import pytest

from sourcebook import Sourcebook, SourcebookError
from sourcebook.library import Library, reading, syncing
from support.handbook import THREE_PARTS, assert_exact, claims_of, edit, write_handbook
from support.libraries import finish, start

HOTEL = "How much is reimbursed for hotel stays?"


@pytest.fixture
def at():
    with ExitStack() as stack:
        yield lambda home: stack.enter_context(Sourcebook(home, local_models=False))


def changes(result):
    return {(change["kind"], "175 euros" in change["new"]["text"]) for change in result["payload"]["changes"]}


def test_an_export_never_writes_over_a_source(book, handbook):
    book.ask(HOTEL, sources=[handbook], thread_id="t", library="other")
    before = (handbook / "expenses.md").read_bytes()
    with pytest.raises(SourcebookError, match="is one of the sources"):
        book.export("t", handbook / "expenses.md")
    assert (handbook / "expenses.md").read_bytes() == before


def test_a_report_saved_among_the_documents_vouches_for_nothing(book, handbook):
    book.ask(HOTEL, sources=[handbook], thread_id="t")
    for _ in range(2):
        book.export("t", handbook / "report.md")
    edit(handbook / "expenses.md", "140 euros", "175 euros")
    [claim] = book.verify("Hotel stays are reimbursed up to 140 euros a night.")
    assert claim.verdict == "unsupported"
    assert [note.name for note in book.add().left_out] == ["report.md"]


def test_a_project_that_moves_with_its_home_has_not_changed(at):
    with at("old/home") as book:
        first = book.ask_with_trace(THREE_PARTS, sources=[write_handbook(Path("old/docs"))], thread_id="t")
    Path("old").rename("new")
    book = at("new/home")
    second = book.refresh("t")
    assert (second["payload"]["changes"], second["answer"]) == ([], first["answer"])
    edit(Path("new/docs/expenses.md"), "140 euros", "175 euros")
    assert changes(book.refresh("t")) == {("changed", True)}


def test_a_folder_that_cannot_be_found_makes_no_new_version(book, handbook):
    first = book.ask_with_trace(THREE_PARTS, sources=[handbook], thread_id="t")
    moved = handbook.rename("moved")
    with pytest.raises(SourcebookError, match="handbook: it cannot be reached"):
        book.refresh("t")
    assert book.show("t") == first
    book.add(moved)
    second = book.refresh("t")
    assert second["payload"]["changes"] == []
    assert_exact(book, second)


def test_a_copy_of_the_project_reads_the_copy(at):
    with at("one/home") as book:
        book.ask(THREE_PARTS, sources=[write_handbook(Path("one/docs"))], thread_id="t")
    shutil.copytree("one", "two")
    edit(Path("two/docs/expenses.md"), "140 euros", "175 euros")
    assert changes(at("two/home").refresh("t")) == {("changed", True)}
    assert at("one/home").refresh("t")["payload"]["changes"] == []


def test_a_link_to_a_new_version_gives_that_version(open_book):
    book = open_book()
    edit(write_handbook(Path("v2")) / "expenses.md", "140 euros", "175 euros")
    Path("current").symlink_to(write_handbook(Path("v1")))
    assert "140 euros" in book.ask(THREE_PARTS, sources=["current"], thread_id="t")
    Path("current").unlink()
    Path("current").symlink_to("v2")
    assert changes(book.refresh("t")) == {("changed", True)}
    for answer in (book.ask(HOTEL), book.ask(HOTEL, sources=["current"])):
        assert "175 euros" in answer and "140 euros" not in answer
    assert len(book.documents()) == 5


def test_a_question_with_no_sources_sees_an_edit_or_is_warned_of_it(book, handbook, monkeypatch):
    monkeypatch.setattr("sourcebook.library.store._PATIENCE_SECONDS", 0.05)
    book.add(handbook)
    assert "140 euros" in book.ask(HOTEL)
    edit(handbook / "expenses.md", "140 euros", "175 euros")
    answers = []
    book.add(
        write_handbook(Path("more")) / "leave.md",
        progress=lambda *_: answers or answers.append(book.ask(HOTEL)),
    )
    assert "may be out of date: expenses.md" in answers[0]
    assert "175 euros" in book.ask(HOTEL)


def test_a_refresh_has_one_view_while_another_process_renames_and_adds(book, handbook, monkeypatch):
    book.ask(THREE_PARTS, sources=[handbook], thread_id="t")
    edit(handbook / "expenses.md", "140 euros", "175 euros")
    passages, renamed = Library.passages, []

    def interrupted(library, document):
        if not renamed:
            renamed.append((handbook / "expenses.md").rename(handbook / "costs.md"))
            finish(start(f"library({str(book._settings.home)!r}).sync()"))
        return passages(library, document)

    monkeypatch.setattr(Library, "passages", interrupted)
    second = book.refresh("t")
    assert renamed and changes(second) == {("changed", True)} and "costs.md" not in second["answer"]
    third = book.refresh("t")
    assert third["payload"]["changes"] == [] and "costs.md" in third["answer"]


def test_a_new_reader_is_no_change_and_old_quotes_stay(book, handbook, monkeypatch):
    first = book.ask_with_trace(THREE_PARTS, sources=[handbook], thread_id="t")
    read_file = reading.read_file

    def new_reader(path, settings):
        for document in read_file(path, settings):
            document.text = document.text.replace(" days", " days ¹").replace("2 hours", "2 h")
            yield document

    monkeypatch.setattr(reading, "read_file", new_reader)
    monkeypatch.setattr(syncing, "INDEX_VERSION", syncing.INDEX_VERSION + 1)
    assert book.outdated("t") == {"claims": [], "tasks": {}} and "25 days ¹" in book.text("leave.md")
    second = book.refresh("t")
    assert (second["payload"]["version"], second["answer"]) == (1, first["answer"])

    edit(handbook / "expenses.md", "140 euros", "175 euros")
    third = book.refresh("t")
    edited = {c["name"] for change in third["payload"]["changes"] for c in change["new"]["citations"]}
    assert edited == {"expenses.md"}
    assert any("25 days of annual leave" in claim["text"] for claim in claims_of(third))
