import sqlite3
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from sourcebook.errors import StorageError
from sourcebook.storage.database import open_database, storage_errors, transaction

FIRST = "CREATE TABLE notes (text); -- one; two\nINSERT INTO notes VALUES ('a;b');"
SECOND = "ALTER TABLE notes ADD COLUMN seen DEFAULT 0"
PATH = Path("new folder/what? 100%.db")


def test_a_new_file_is_made_with_its_folder_and_settings():
    db = open_database(PATH, [FIRST], "notes")
    values = [db.execute(f"PRAGMA {name}").fetchone()[0] for name in ("journal_mode", "auto_vacuum")]
    assert values == ["wal", 2]
    assert PATH.exists()


def test_only_the_missing_migrations_run():
    open_database(PATH, [FIRST], "notes").close()
    db = open_database(PATH, [FIRST, SECOND], "notes")
    assert db.execute("SELECT * FROM notes").fetchall() == [("a;b", 0)]


def test_a_failed_migration_leaves_the_old_format():
    open_database(PATH, [FIRST], "notes").close()
    with pytest.raises(StorageError):
        open_database(PATH, [FIRST, f"{SECOND}; nonsense"], "notes")
    assert open_database(PATH, [FIRST], "notes").execute("SELECT * FROM notes").fetchall() == [("a;b",)]


def test_many_openers_migrate_once():
    with ThreadPoolExecutor(8) as pool:
        connections = list(pool.map(lambda _: open_database(PATH, [FIRST, SECOND], "notes"), range(8)))
    assert connections[0].execute("SELECT count(*) FROM notes").fetchone() == (1,)


def newer():
    open_database(PATH, [FIRST, SECOND], "notes").close()


def foreign():
    db = sqlite3.connect(PATH)
    db.execute("CREATE TABLE theirs (x)")
    db.close()


def truncated():
    open_database(PATH, [FIRST], "notes").close()
    PATH.write_bytes(PATH.read_bytes()[:5000])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (newer, "newer"),
        (foreign, "not a sourcebook notes file"),
        (truncated, "damaged"),
        (lambda: PATH.write_bytes(b"not a database" * 100), "damaged"),
        (lambda: PATH.write_bytes(b"x"), "damaged"),
    ],
)
def test_a_file_that_cannot_be_used_is_named_and_left_alone(make, message):
    PATH.parent.mkdir()
    make()
    before = PATH.read_bytes()
    with pytest.raises(StorageError, match=message) as raised:
        open_database(PATH, [FIRST], "notes")
    assert PATH.name in str(raised.value)
    assert PATH.read_bytes() == before


def test_a_full_disk_is_named_and_the_transaction_undone():
    db = open_database(PATH, [FIRST], "notes")
    db.execute("PRAGMA max_page_count = 5")
    with pytest.raises(StorageError, match="disk is full"), storage_errors(PATH), transaction(db):
        db.execute("DELETE FROM notes")
        db.execute("INSERT INTO notes VALUES (zeroblob(100000))")
    assert db.execute("SELECT * FROM notes").fetchall() == [("a;b",)]


def test_a_folder_that_cannot_be_made_is_named():
    Path("new folder").write_text("a file")
    with pytest.raises(StorageError, match="new folder"):
        open_database(PATH, [FIRST], "notes")
