"""A document keeps its identity, is stored once, and is never lost by a guess."""

import os
import random
import shutil
from pathlib import Path

import pytest

from sourcebook.errors import NotFoundError, ReadError, UsageError
from sourcebook.library import files, reading, syncing
from sourcebook.report.export import export
from sourcebook.report.labels import PHRASES
from support.libraries import finish, found, library_of, names, open_library, start, write
from support.reports import TRAVEL, long_report, quoted, result_of, short_report

DOCS = {"fees.md": "The fee is 40 euros.", "crew/leave.md": "Leave is 30 days.", "logo.md": "Tern Bay."}


def texts(library, scope=None):
    return sorted(library.text(info.document) for info in library.documents(scope))


def point(link, target):
    Path(link).unlink(missing_ok=True)
    Path(link).symlink_to(target)


def test_an_id_outlasts_an_edit_a_rename_and_a_move_and_is_never_used_again():
    library = library_of(DOCS)
    ids = {info.name: info.id for info in library.documents()}
    library.add(write("docs", {"fees.md": "The fee is 50 euros."}))
    Path("docs/fees.md").rename("docs/crew/prices.md")
    library.sync()
    library.add(Path("docs").rename("papers"))
    info = library.document(ids["fees.md"])
    assert (info.name, info.title, info.folder) == ("crew/prices.md", "prices", "papers/crew")
    Path("papers/logo.md").unlink()
    library.sync()
    library.add(write("papers", {"new.md": "New."}))
    assert library.count([ids["logo.md"]]) == 0


@pytest.mark.parametrize("with_home", [True, False])
def test_paths_from_before_a_move_still_mean_their_documents(with_home):
    library = open_library("old/home" if with_home else "home")
    library.add(docs := write("old/docs", DOCS))
    library.close()
    Path("old").rename("new")
    library = open_library("new/home" if with_home else "home")
    if not with_home:
        library.sync([str(docs)])
        with pytest.raises(NotFoundError, match="old/docs: it cannot be reached"):
            library.require([str(docs)])
        library.add("new/docs")
    for _ in range(2):
        assert len(library.sync([str(docs)]).unchanged) == 3
        library.require([str(docs)])
        assert library.document(docs / "fees.md").path == str(Path("new/docs/fees.md").absolute())


def test_a_copy_of_a_project_reads_the_copy():
    library = open_library("one/home")
    library.add(docs := write("one/docs", DOCS))
    library.close()
    shutil.copytree("one", "two")
    write("two/docs", {"fees.md": "The fee is 50 euros."})
    copy = open_library("two/home")
    assert copy.sync([str(docs)]).updated == [str(Path("two/docs/fees.md").absolute())]
    assert open_library("one/home").sync().updated == []
    copy.add(docs)
    assert [text for text in texts(copy) if "fee" in text] == ["The fee is 40 euros.", "The fee is 50 euros."]


def test_a_home_that_moves_alone_does_not_adopt_its_new_neighbour():
    library = open_library("one/home")
    library.add(write("one/docs", DOCS))
    library.close()
    write("two/docs", {"fees.md": "Another matter altogether."})
    Path("one/home").rename("two/home")
    assert len(open_library("two/home").sync().unchanged) == 3


@pytest.mark.parametrize("unplug", [lambda: Path("docs").rename("unplugged"), lambda: shutil.rmtree("docs")])
def test_a_missing_folder_is_kept_beside_another_with_the_same_names(unplug):
    library = library_of(DOCS)
    unplug()
    result = library.add(write("other", DOCS | {"fees.md": "The fee is 99 euros."}))
    assert (len(result.added), result.removed, library.count()) == (3, [], 6)


def test_a_folder_that_was_copied_whole_and_then_deleted_has_moved():
    library = library_of(DOCS)
    shutil.copytree("docs", "papers")
    shutil.rmtree("docs")
    assert (len(library.add("papers").unchanged), library.count(), library.unread()) == (3, 3, [])


@pytest.mark.parametrize("sync", [("add", "current"), ("sync",), ("sync", ["current"]), ("catch_up",)])
def test_a_link_that_is_pointed_elsewhere_is_followed(sync):
    write(".", {"v1/fees.md": "40 euros.", "v1/old.md": "Gone.", "v2/fees.md": "50 euros."})
    point("current", "v1")
    library = open_library()
    library.add("current")
    before = library.document("fees.md").id
    point("current", "v2")
    getattr(library, sync[0])(*sync[1:])
    assert texts(library) == texts(library, ["current"]) == ["50 euros."]
    assert library.document("fees.md").id == before


def test_a_folder_added_by_its_own_name_stays_when_a_link_leaves_it():
    write(".", {"v1/fees.md": "40 euros.", "v2/fees.md": "50 euros."})
    point("current", "v1")
    library = open_library()
    library.add("current", "v1")
    point("current", "v2")
    library.sync(["current"])
    assert (texts(library), texts(library, ["current"])) == (["40 euros.", "50 euros."], ["50 euros."])


@pytest.mark.parametrize("seed", range(12))
def test_a_linked_file_is_stored_once_and_is_in_the_scope_of_each_link(seed):
    write(".", {"shared/a.md": "Alpha.", "shared/sub/b.md": "Beta.", "x/x.md": "Ex.", "y/y.md": "Why."})
    for link, target in {"x/l.md": "../shared/a.md", "x/all": "../shared/sub", "y/all": "../shared"}.items():
        point(link, target)
    reached = {"x": ["Alpha.", "Beta.", "Ex."], "y": ["Alpha.", "Beta.", "Why."], "y/all/sub": ["Beta."]}
    reached |= {"shared": ["Alpha.", "Beta."], "x/l.md": ["Alpha."], "shared/sub": ["Beta."]}
    library, added = open_library(), []
    for path in random.Random(seed).sample(sorted(reached), 4):
        library.add(path)
        added.append(path)
        assert texts(library) == sorted({text for place in added for text in reached[place]}), added
        assert {place: texts(library, [place]) for place in added} == {p: reached[p] for p in added}
    write("shared/sub", {"b.md": "Gamma."})
    library.add(scope := next(place for place in added if "Beta." in reached[place]))
    assert "Gamma." in texts(library, [scope]) and "Beta." not in texts(library)
    assert library.check() == []


def test_an_edit_is_caught_up_with_or_named_while_another_add_runs(monkeypatch):
    monkeypatch.setattr("sourcebook.library.store._PATIENCE_SECONDS", 0.05)
    library = library_of(DOCS)
    write("docs", {"fees.md": "The fee is 50 euros."})
    seen = []
    open_library().add(write("more", {"a.md": "A."}), progress=lambda *_: seen.append(library.catch_up()))
    assert "fees.md" in seen[0]
    assert (library.catch_up(), library.text("fees.md")) == ([], "The fee is 50 euros.")


def test_a_touched_file_is_compared_once(monkeypatch):
    monkeypatch.setattr(files, "_COARSEST_CLOCK_NS", 0)
    library, compared, content_hash = library_of(DOCS), [], files.content_hash
    monkeypatch.setattr(files, "content_hash", lambda path: compared.append(path.name) or content_hash(path))
    os.utime("docs/fees.md", (1, 1))
    assert (library.catch_up(), library.catch_up(), compared) == ([], [], ["fees.md"])


def test_a_snapshot_does_not_see_what_another_process_renames_and_adds():
    library = library_of(DOCS)
    with library.snapshot() as frozen:
        finish(start('os.rename("docs/fees.md", "docs/prices.md"); library().add("docs")'))
        assert (found(library, "fee"), found(frozen, "fee")) == (["prices.md"], ["fees.md"])
        assert frozen.passages("fees.md")[0].text == DOCS["fees.md"]


@pytest.mark.parametrize("format", ["md", "html", "docx", "pdf", "csv"])
def test_our_own_reports_are_left_out_unless_named(format):
    short = short_report([quoted(TRAVEL, TRAVEL.text[:30])], TRAVEL)
    reports = {"long": long_report(), "short": short}
    languages = PHRASES if format == "md" else ["zh"]
    reports |= {code: short.model_copy(update={"language": code}) for code in languages}
    saved = {f"{name}.{format}": export(result_of(report), format) for name, report in reports.items()}
    library = open_library()
    result = library.add(write("docs", saved | {"log.md": "Searched 3 documents. Found nothing."}))
    assert (names(library), [note.name for note in result.left_out]) == (["log.md"], sorted(saved))
    library.spare(Path(f"docs/long.{format}"))

    library.add(f"docs/long.{format}")
    write("docs", {f"long.{format}": saved[f"short.{format}"]})
    library.sync()
    assert names(library) == ["log.md", f"long.{format}"]


def test_no_source_may_be_written_over():
    write(".", {"outside.md": "Linked.", "free.md": "Free.", "given/a.md": "Given."})
    point(write("docs", DOCS) / "link.md", "../outside.md")
    library = library_of({})
    write("docs", {"unsynced.md": "New.", "result.json": "{}"})
    for source in ("docs/fees.md", "docs/crew/../fees.md", "docs/unsynced.md", "outside.md", "given/a.md"):
        with pytest.raises(UsageError, match="is one of the sources"):
            library.spare(Path(source), ["given"])
    for other in ("free.md", "docs/new.md", "docs/result.json"):
        library.spare(Path(other))


def test_a_new_reader_changes_the_text_but_not_the_document(monkeypatch):
    library = library_of(DOCS)
    old, read_file = library.document("fees.md"), reading.read_file

    def new_reader(path, settings):
        if path.name == "logo.md":
            raise ReadError("it could not be parsed")
        for document in read_file(path, settings):
            document.text = document.text.upper()
            yield document

    monkeypatch.setattr(reading, "read_file", new_reader)
    monkeypatch.setattr(syncing, "INDEX_VERSION", syncing.INDEX_VERSION + 1)
    result = library.sync()
    assert (len(result.unchanged), texts(library)) == (
        3,
        ["LEAVE IS 30 DAYS.", "THE FEE IS 40 EUROS.", "Tern Bay."],
    )
    assert "its text is kept" in result.failed[0].reason
    assert library.document("fees.md").earlier_versions == [old.version]
    library.add(write("docs", {"fees.md": "The fee is 50 euros."}))
    assert library.document("fees.md").earlier_versions == []


def test_a_released_library_that_may_not_be_written_is_searched(public):
    shutil.unpack_archive(Path(__file__).parents[1] / "fixtures/home-1.zip", public)
    [file] = public.rglob("libraries/default.db")
    before = file.read_bytes()
    file.chmod(0o444)
    file.parent.chmod(0o555)
    code = f"""
        lose_privileges()
        print(library({os.fspath(file.parents[1])!r}).search("hotel")[0].name)
    """
    assert (finish(start(code, public)), file.read_bytes()) == (["expenses.md"], before)
