"""Whether search finds each sample file's phrase, and how fast text formats are read.

Usage: python benchmarks/formats.py SHARED_FOLDER
"""

import json
import re
import sqlite3
import sys
import tempfile
import time
from pathlib import Path

from sourcebook.library import Library
from sourcebook.library.parsers import read_file
from sourcebook.library.splitting import split
from sourcebook.retrieval import Retriever
from sourcebook.settings import Settings


def words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold()))


def phrases(data: Path) -> bool:
    rows = [json.loads(line) for line in (data / "formats.jsonl").read_text("utf-8").splitlines()]
    found = 0
    with tempfile.TemporaryDirectory() as home:
        library = Library(Settings(home=Path(home), local_models=False))
        for failure in library.add(data / "formats", vectors=False).failed:
            print("unread:", failure)
        for row in rows:
            passages = Retriever(library).search(row["phrase"], k=5)
            ranks = [
                rank
                for rank, passage in enumerate(passages, 1)
                if Path(passage.document).name == row["file"] and words(row["phrase"]) in words(passage.text)
            ]
            found += bool(ranks)
            print(f"{f'rank {ranks[0]}' if ranks else 'MISSED':8}{row['file']}")
        library.close()
    print(f"{found} of {len(rows)} phrases are whole in one of the first five passages")
    return found == len(rows)


def speed(folder: Path) -> None:
    paths = sorted(folder.glob("*.rst"))
    start = time.process_time()
    database = sqlite3.connect(":memory:")
    database.execute("CREATE VIRTUAL TABLE plain USING fts5(text)")
    database.executemany("INSERT INTO plain VALUES (?)", ((path.read_text("utf-8"),) for path in paths))
    database.commit()
    plain = time.process_time() - start
    settings, start = Settings(), time.process_time()
    pieces = sum(len(split(document)) for path in paths for document in read_file(path, settings))
    ours = time.process_time() - start
    print(f"{len(paths)} files into {pieces} passages: {ours:.2f} s of CPU")
    print(f"plain FTS5 index: {plain:.2f} s; ratio {ours / plain:.1f}")


if __name__ == "__main__":
    shared = Path(sys.argv[1]) / "data"
    speed(shared / "corpora" / "peps")
    sys.exit(0 if phrases(shared) else 1)
