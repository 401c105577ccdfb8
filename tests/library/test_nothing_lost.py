import json
import random
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from sourcebook.errors import StorageError
from sourcebook.retrieval import Retriever
from support.libraries import everything, finish, found, library_of, names, open_library, start, write

NAMES = ["Kestrel Freight", "Osprey Bank", "Heron Fund", "Tern Bay", "Auk Holdings", "海燕航运公司"]
QUERIES = ["Who audits Kestrel Freight?", "osprey bank pays", "海燕航运公司的供应商"]


def prose(chance, paragraphs=3):
    def sentence():
        first, second = chance.sample(NAMES, 2)
        return f"{first} {chance.choice(['audits', 'pays', 'owns', 'was sued by'])} {second}."

    sections = [f"## {chance.choice(NAMES)}\n\n{sentence()} {sentence()}" for _ in range(paragraphs)]
    return "\n\n".join(sections[: chance.randint(1, paragraphs)])


def edit(chance, root, step):
    """Do one of the things that people do to a folder, and return where the folder now is."""
    files = sorted(root.rglob("*.md"))
    somewhere = root / chance.choice(["", "a", "a/b"]) / f"{chance.randrange(5)}.md"
    somewhere.parent.mkdir(parents=True, exist_ok=True)
    action = chance.choice(["write"] * 4 + ["rows"] * 2 + ["delete", "rename", "copy", "spoil", "move"])
    if action == "rows":
        ids = chance.sample(range(6), 4)
        for name, own in ("r.jsonl", ids[:2]), ("s.jsonl", ids[2:]):
            rows = [{"id": i, "title": NAMES[i], "text": prose(random.Random(i + step % 2))} for i in own]
            (root / name).write_text("\n".join(map(json.dumps, rows)))
    elif action == "write" or not files:
        somewhere.write_text(prose(chance), "utf-8")
    elif action == "delete":
        chance.choice(files).unlink()
    elif action == "rename":
        chance.choice(files).replace(somewhere)
    elif action == "copy":
        somewhere.write_bytes(chance.choice(files).read_bytes())
    elif action == "spoil":
        chance.choice(files).write_bytes(b"")
    else:
        return root.rename(root.with_name(f"docs{step}"))
    return root


@pytest.mark.parametrize("seed", range(8))
def test_any_edits_leave_the_library_equal_to_a_fresh_one(seed):
    chance, library = random.Random(seed), open_library()
    root = write("docs", {"first.txt": "Tern Bay is a harbour."})
    library.add(root)
    for step in range(25):
        root = edit(chance, root, step)
        if chance.random() < 0.2 and (documents := library.documents()):
            library.remove(chance.choice(documents).document)
        library.add(root)
        Retriever(library).search(chance.choice(QUERIES), mode="local")  # so that a stale cache would show
    fresh = open_library("fresh")
    fresh.add(root)
    assert everything(library, QUERIES) == everything(fresh, QUERIES)
    assert library.check() == []


@pytest.mark.parametrize("seed", range(3))
def test_any_unicode_keeps_its_spans_exact(seed):
    chance = random.Random(seed)
    bits = [
        *"aZ9é中文ß İ😀\u0301\u200d\u2028\ufb01אب。.\"'(《》",
        " Word",
        " ",
        "\n",
        "\n\n## ",
        "\r\n",
        "\n- ",
    ]
    files = {f"{i}.md": "Word " + "".join(chance.choices(bits, k=2500)) for i in range(4)}
    library = library_of(files)
    passages = [
        p for mode in ("auto", "local", "global") for p in Retriever(library).search("Word 中文", 20, mode)
    ]
    passages += [p for community in library.communities() for p in community.summary]
    assert passages
    for passage in passages + [p.lead for p in passages if p.lead]:
        assert library.text(passage.document)[passage.start : passage.end] == passage.text


def corpus(count=60):
    chance = random.Random(0)
    return write("docs", {f"{i}.md": prose(chance, 8) for i in range(count)})


def test_a_kill_at_any_moment_leaves_a_library_that_goes_on():
    chance, counts = random.Random(1), []
    root = corpus(150)
    for _ in range(4):
        child = start("""
            from sourcebook.library import syncing
            syncing._SECONDS_A_TRANSACTION = 0.002
            library().add("docs", progress=lambda stage, *_: stage == "reading" and print(flush=True))
        """)
        for _ in range(20):
            child.stdout.readline()
        time.sleep(chance.random() / 200)
        child.kill()
        child.communicate()
        assert open_library().check() == []
        counts.append(open_library().count())
        write(root, {f"{chance.randrange(20)}.md": prose(chance)})
    assert counts[0] > 0
    library, fresh = open_library(), open_library("fresh")
    assert len(library.add(root).added) == 150 - counts[-1]
    fresh.add(root)
    assert everything(library, QUERIES) == everything(fresh, QUERIES)


def test_two_processes_add_at_once_while_a_third_reads():
    corpus()
    library = open_library()
    children = [start("print(len(library().add('docs').added))") for _ in range(2)]
    while any(child.poll() is None for child in children):
        for passage in library.search(QUERIES[0]):
            assert library.text(passage.document)[passage.start : passage.end] == passage.text
        time.sleep(0.02)
    assert sorted(int(finish(child)[0]) for child in children) == [0, 60]
    assert (library.count(), len(library.search(QUERIES[0])), library.check()) == (60, 5, [])


def test_a_reader_does_not_wait_for_a_write():
    library = library_of({"a.md": "Diesel."})
    with library._store.writing("texts") as db:
        db.execute("DELETE FROM postings")
        assert found(open_library(), "diesel") == ["a.md"]


def test_threads_share_one_library():
    library = open_library()
    library.add(corpus(10))

    def work(number):
        library.add(write(f"more{number}", {"x.md": f"Zebra{number} grazes."}))
        return len(library.search(f"zebra{number}")), len(library.communities()) > 0

    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(work, range(12))) == {(1, True)}


def test_a_full_disk_is_named_and_loses_nothing():
    library_of({"old.txt": "Diesel."}).close()
    corpus(300)
    child = start("""
        import resource
        resource.setrlimit(resource.RLIMIT_FSIZE, (150_000, 150_000))
        try:
            library().add("docs")
        except StorageError as error:
            print(error)
    """)
    assert "default.db" in (message := finish(child)[0]) and "full" in message
    library = open_library()
    assert (found(library, "diesel"), library.check()) == (["old.txt"], [])
    library.add("docs")
    assert library.count() == 301


def test_a_read_only_home_is_searched_and_refuses_changes(public):
    library = open_library(public / "home")
    library.add(write(public / "docs", {"a.md": "Diesel."}))
    library.close()
    write(public / "more", {"b.md": "Petrol."})
    for path in (public / "home/libraries").iterdir():
        path.chmod(0o444)
    (public / "home/libraries").chmod(0o555)
    code = """
        lose_privileges()
        print(library().search("diesel")[0].name, len(library().add("docs").unchanged), library().check())
        try:
            library().add("more")
        except StorageError as error:
            print(error)
    """
    first, refusal = finish(start(code, public))
    assert first == "a.md 1 []"
    assert "default.db" in refusal and "read-only" in refusal


def test_what_may_not_be_read_is_reported_and_kept(public):
    code = """
        lose_privileges()
        Path("docs/locked").mkdir(parents=True)
        for name in "a.md", "b.md", "locked/c.md":
            Path("docs", name).write_text("Diesel.")
        library().add("docs")
        Path("docs/b.md").write_text("Petrol, now.")
        for name in "a.md", "b.md", "locked":
            Path("docs", name).chmod(0)
        print([fault.name for fault in library().add("docs").failed])
        print([passage.name for passage in library().search("diesel")])
        for name in "a.md", "b.md", "locked":
            Path("docs", name).chmod(0o755)
        print(library().add("docs").failed, library().count())
    """
    assert finish(start(code, public)) == ["['a.md', 'b.md', 'locked']", "['a.md', 'locked/c.md']", "[] 3"]


def test_a_damaged_library_is_named_and_never_overwritten():
    library_of({"a.md": "Diesel."}).close()
    file = Path("home/libraries/default.db")
    damaged = file.read_bytes()[:8192].ljust(file.stat().st_size, b"\xa5")
    file.write_bytes(damaged)
    for use in lambda library: library.search("diesel"), lambda library: library.add("docs"):
        library = open_library()
        with pytest.raises(StorageError, match=r"default\.db is damaged"):
            use(library)
        library.close()
    assert "default.db is damaged" in open_library().check()[0]
    assert file.read_bytes() == damaged


def test_check_finds_an_index_that_lost_a_passage():
    library = library_of({"a.md": "Diesel."})
    with library._store.writing("texts") as db:
        db.execute("DELETE FROM postings")
    assert "1 passages missing from the index" in library.check()[0]


def test_removing_gives_the_space_back_and_leaves_no_text_behind():
    library = open_library()
    library.add(corpus(300), write("kept", {"a.md": "Diesel."}))
    library.close()
    file = Path("home/libraries/default.db")
    before = file.stat().st_size
    library.remove("docs")
    library.close()
    assert names(library) == ["a.md"]
    assert file.stat().st_size < before / 4
    assert b"kestrel" not in file.read_bytes().lower()


def test_a_home_that_is_deleted_and_made_again_is_noticed():
    library = library_of({"a.md": "Diesel."})
    assert found(library, "diesel") == ["a.md"]
    shutil.rmtree("home")
    library_of({"a.md": "Petrol."})
    assert (found(library, "diesel"), found(library, "petrol")) == ([], ["a.md"])
    assert open_library().check() == []
