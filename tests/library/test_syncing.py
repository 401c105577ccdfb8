import json
import os
import shutil
from pathlib import Path

import pytest

from sourcebook.errors import NotFoundError, UsageError
from sourcebook.library import files, reading, syncing
from support.libraries import found, library_of, names, open_library, write

DOCS = {
    "fuel.md": "# Fuel\n\nDiesel is stored in the north tank.",
    "crew/leave.md": "# Leave\n\nWinter staff get forty days.",
    "crew/pay.txt": "Wages are paid monthly.",
}
ALL = sorted(DOCS)


@pytest.fixture
def reads(monkeypatch):
    """The names of the files that were really read."""
    seen, read_file = [], reading.read_file
    monkeypatch.setattr(reading, "read_file", lambda path, s: seen.append(path.name) or read_file(path, s))
    return seen


def rows(**texts):
    return "\n".join(json.dumps({"id": key, "title": key, "text": text}) for key, text in texts.items())


def test_add_reports_and_reads_only_what_changed(reads):
    library = library_of(DOCS)
    docs = write("docs", {"fuel.md": "# Fuel\n\nPetrol is kept outside.", "new.md": "Sledges need wax."})
    (docs / "crew/pay.txt").unlink()
    os.utime(docs / "crew/leave.md")
    reads.clear()
    result = library.add("docs")
    assert (result.added, result.updated, result.removed, result.unchanged) == tuple(
        [str(docs / name)] for name in ("new.md", "fuel.md", "crew/pay.txt", "crew/leave.md")
    )
    assert sorted(reads) == ["fuel.md", "new.md"]
    assert found(library, "diesel wages") == []
    assert found(library, "petrol") == ["fuel.md"]


@pytest.mark.parametrize("clock", [0, files._COARSEST_CLOCK_NS])
def test_an_edit_that_keeps_size_and_mtime_is_noticed(monkeypatch, clock):
    monkeypatch.setattr(files, "_COARSEST_CLOCK_NS", clock)
    library, path = library_of(DOCS), Path("docs/crew/pay.txt")
    before = path.stat()
    while not clock and path.stat().st_ctime_ns == before.st_ctime_ns:
        path.touch()
    path.write_text("Wages are paid nightly.")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert len(library.add("docs").updated) == 1


def test_a_file_that_became_unreadable_is_listed_and_no_longer_found():
    library = library_of(DOCS, max_file_mb=0.001)
    write("docs", {"fuel.md": "Diesel. " * 200})
    result = library.add("docs")
    assert [(fault.name, "max_file_mb" in fault.reason) for fault in result.failed] == [("fuel.md", True)]
    assert found(library, "diesel") == []
    assert library.unread() == result.failed == library.add("docs").failed
    assert library.unread([str(Path("docs/crew").absolute())]) == []
    assert len(open_library(max_file_mb=1).add("docs").added) == 1
    assert library.unread() == []


def test_a_moved_folder_is_not_read_again(reads):
    library = library_of(DOCS)
    moved = Path("docs").rename("papers").absolute()
    write(moved, {"crew/pay.txt": "Wages are paid weekly."})
    reads.clear()
    result = library.add(moved)
    assert reads == ["pay.txt"]
    assert (len(result.unchanged), len(result.updated), result.added, result.removed) == (2, 1, [], [])
    assert [info.document for info in library.documents()] == [str(moved / name) for name in ALL]


def test_a_project_moved_with_its_home_needs_no_add():
    library = open_library("old/home")
    library.add(write("old/docs", DOCS))
    library.close()
    Path("old").rename("new")
    library = open_library("new/home")
    assert library.search("diesel")[0].document == str(Path("new/docs/fuel.md").absolute())
    assert len(library.sync().unchanged) == 3


def test_a_missing_folder_is_not_taken_for_another_that_shares_a_file():
    library = library_of(DOCS)
    Path("docs").rename("unplugged")
    library.add(write("other", {"fuel.md": DOCS["fuel.md"]}))
    assert names(library) == ["crew/leave.md", "crew/pay.txt", "docs/fuel.md", "other/fuel.md"]


@pytest.mark.parametrize("order", [("docs/fuel.md", "docs/crew", "docs"), ("docs", "docs/crew", "link")])
def test_overlapping_sources_give_each_document_once(order, reads):
    write("docs", DOCS)
    Path("link").symlink_to("docs")
    library = open_library()
    for path in order:
        library.add(path)
    assert names(library) == ALL
    assert len(reads) == 3
    assert len(open_library("second").add(*order).added) == 3


def test_adding_a_subfolder_syncs_it_alone():
    library = library_of(DOCS | {"crew-old.md": "Bunks were shared."})
    for name in "fuel.md", "crew-old.md", "crew/pay.txt":
        Path("docs", name).unlink()
    assert [Path(path).name for path in library.add("docs/crew").removed] == ["pay.txt"]


def test_an_unreachable_folder_deletes_nothing():
    library = library_of(DOCS)
    Path("docs").rename("unplugged")
    with pytest.raises(UsageError, match="docs"):
        library.add("docs")
    assert "cannot be reached" in library.sync().failed[0].reason
    Path("docs").mkdir()  # an empty mount point
    assert "unmounted" in library.add("docs").failed[0].reason
    assert names(library) == ALL
    Path("docs").rmdir()
    Path("unplugged").rename("docs")
    assert (len(library.sync().unchanged), library.unread()) == (3, [])


def test_a_linked_subfolder_that_is_unreachable_deletes_nothing():
    write("docs", {"a.md": "Alpha."}).joinpath("share").symlink_to(write("drive", {"b.md": "Beta."}))
    library = library_of({})
    Path("drive").rename("unplugged")
    assert [fault.name for fault in library.add("docs").failed] == ["share"]
    assert names(library) == ["a.md", "share/b.md"]


def test_deleting_the_last_files_is_a_deletion():
    library = library_of(DOCS)
    library.add(write(".", {"single.md": "Alone."}) / "single.md")
    shutil.rmtree("docs/crew")
    for name in "docs/fuel.md", "single.md":
        Path(name).unlink()
    assert len(library.sync().removed) == 4
    assert library.search("diesel") == library.communities() == []


def test_clutter_does_no_harm():
    junk = [
        ".git/x.md",
        "._fuel.md",
        "~$fuel.docx",
        "node_modules/x.md",
        "home/report.md",
        "logo.svg",
        "a.py",
    ]
    docs = write("docs", DOCS | dict.fromkeys(junk, "Junk."))
    write(".", {"neighbour.md": "Junk."})
    os.mkfifo(docs / "pipe.txt")
    for link, target in {"up": "..", "self": ".", "loop": "loop", "a.md": "fuel.md", "b.md": "none"}.items():
        (docs / link).symlink_to(target)
    library = open_library("docs/home")
    assert library.add(docs).failed == []
    assert names(library) == ALL


def test_a_hidden_file_added_by_name_stays_in_sync():
    library = library_of(DOCS | {".drafts/plan.md": "Buy huskies."})
    library.add("docs/.drafts")
    write("docs", {".drafts/plan.md": "Buy ponies."})
    library.add("docs")
    assert found(library, "ponies") == [".drafts/plan.md"]


def test_a_name_that_is_not_utf8_can_be_shown_opened_and_removed():
    library = library_of({os.fsdecode(b"caf\xe9.txt"): "Espresso.", "tea.txt": "Oolong."})
    passage = library.search("espresso")[0]
    assert json.loads(passage.model_dump_json())["name"] == "caf\\xe9.txt"
    assert library.text(passage.document) == "Espresso."
    assert library.remove(passage.document) == [passage.document]
    assert library.sync().added == []


def test_a_name_cannot_break_a_line_or_steer_the_terminal():
    library = library_of({"a\nb\x1b[2J.txt": "Espresso."})
    (passage,) = library.search("espresso")
    assert passage.name == "a\\x0ab\\x1b[2J.txt"
    assert Path(passage.document).read_text() == library.text(passage.name) == "Espresso."
    assert library.remove(passage.name) == [passage.document]


def test_a_file_without_a_suffix_is_text_when_it_is_named():
    library = library_of({"README": "Espresso.", "tea.txt": "Oolong."})
    assert found(library, "espresso") == []
    library.add("docs/README")
    assert found(library, "espresso") == ["README"]


def test_unsupported_documents_are_named():
    library = library_of(DOCS | {"minutes.WPD": b"\xffWPC"})
    assert [(fault.name, ".wpd" in fault.reason) for fault in library.unread()] == [("minutes.WPD", True)]
    with pytest.raises(UsageError, match=r"only \.wpd"):
        library.add(write("old", {"a.wpd": "x"}))
    assert library.add(write(".", {"a.bin": "x"}) / "a.bin").failed[0].name == "a.bin"


@pytest.mark.parametrize("bad", ["missing", "", "empty", "a\0b", "x" * 5000])
def test_one_bad_path_adds_nothing(bad):
    Path("empty").mkdir()
    library = open_library()
    with pytest.raises(UsageError):
        library.add(write("docs", DOCS), bad)
    assert library.count() == 0


def test_rows_are_documents_and_only_edited_rows_change():
    library = library_of({"a.jsonl": rows(x="Walrus.", y="Petrel.", z="Krill.")})
    write("docs", {"a.jsonl": rows(x="Walrus.", y="Skua.", w="Orca.") + "\nnot json"})
    result = library.add("docs")
    assert (result.added, result.updated, result.removed, result.unchanged) == (["w"], ["y"], ["z"], ["x"])
    assert "line 4" in result.failed[0].reason
    assert library.search("skua")[0].document == "y"
    assert found(library, "walrus skua", scope=["x"]) == ["x"]


def test_an_id_in_use_is_refused_until_it_is_free():
    library = library_of({"b.jsonl": rows(x="Walrus.", y="Petrel.")})
    write("docs", {"a.jsonl": rows(x="Impostor.", z="Krill.")})
    assert [(f.name, f.reason[-1]) for f in library.add("docs").failed] == [("a.jsonl", "x")]
    assert (library.text("x"), library.text("z")) == ("Walrus.", "Krill.")
    write("docs", {"b.jsonl": rows(y="Petrel.")})
    assert (library.add("docs").failed, library.text("x")) == ([], "Impostor.")


@pytest.mark.parametrize(
    ("item", "left"),
    [
        ("docs/crew", ["fuel.md", "x", "y"]),
        ("fuel.md", [*ALL[:2], "x", "y"]),
        ("x", [*ALL, "y"]),
        ("docs", []),
    ],
)
def test_what_is_removed_stays_out_until_it_is_added(item, left):
    library = library_of(DOCS | {"a.jsonl": rows(x="Walrus.", y="Petrel.")})
    assert len(library.remove(item)) == 5 - len(left)
    library.sync()
    assert names(library) == left
    assert len(library.add("docs").added) == 5 - len(left)
    assert library.check() == []


def test_removing_something_unknown_removes_nothing():
    library = library_of(DOCS)
    for unknown in "nothing.md", "":
        with pytest.raises(NotFoundError):
            library.remove("fuel.md", unknown)
    assert names(library) == ALL


def test_an_unread_file_can_be_removed_by_its_name():
    library = library_of(DOCS | {"old/minutes.wpd": "x"})
    library.remove("old/minutes.wpd")
    assert library.sync().failed == []


def test_named_libraries_are_isolated():
    library_of(DOCS, library="one")
    assert open_library(library="two").search("diesel") == []


def test_a_new_index_version_reads_everything_again(monkeypatch, reads):
    library = library_of(DOCS)
    monkeypatch.setattr(syncing, "INDEX_VERSION", syncing.INDEX_VERSION + 1)
    assert len(library.add("docs").unchanged) == 3
    assert len(reads) == 6


def test_the_fingerprint_follows_its_scope():
    library = library_of(DOCS)
    crew = [str(Path("docs/crew").absolute())]
    before = library.fingerprint(), library.fingerprint(crew)
    library.add(write("docs", {"fuel.md": "Petrol."}))
    assert (library.fingerprint() == before[0], library.fingerprint(crew) == before[1]) == (False, True)


def test_progress_reaches_its_total():
    steps = []
    open_library().add(write("docs", DOCS), progress=lambda *step: steps.append(step))
    assert [step[1:] for step in steps if step[0] == "reading"] == [(0, 3), (1, 3), (2, 3), (3, 3)]


def test_many_files_named_one_by_one():
    paths = sorted(write("docs", {f"{number}.txt": f"Note {number}." for number in range(300)}).iterdir())
    library = open_library()
    assert len(library.add(*paths).added) == len(library.sync(list(map(str, paths))).unchanged) == 300
    assert len(library.remove(*paths)) == 300
