"""Small files that readers often get wrong, each folder as a library.

python benchmarks/cases.py SHARED [NAME...]

A case holds if its strings are, or are not, in the answer to its question; with no question, in the text as
read. Those named `ask-*` test answering and not reading, and are counted apart.
"""

import json
import sys
import tempfile
from pathlib import Path
from typing import Any

from sourcebook import Sourcebook
from sourcebook.errors import SourcebookError


def faults(case: dict[str, Any], folder: Path, home: str) -> list[str]:
    with Sourcebook(home, case["name"]) as book:
        try:
            unread = book.add(folder, vectors=bool(case["question"])).failed
        except SourcebookError as error:
            return [str(error)]
        if case["question"]:
            text = book.ask(case["question"])
        else:
            text = "\n".join(book.text(info.document) for info in book.documents())
    found = [f"lacks {wanted!r}" for wanted in case["must_contain"] if wanted not in text]
    found += [f"holds {wrong!r}" for wrong in case["must_not_contain"] if wrong in text]
    return found and found + [f"{item.name}: {item.reason}" for item in unread]


def main(folder: Path, names: list[str]) -> bool:
    cases = [json.loads(line) for line in (folder / "cases.jsonl").read_text("utf-8").splitlines()]
    held: dict[str, list[bool]] = {"reading": [], "answering": []}
    with tempfile.TemporaryDirectory() as home:
        for case in cases:
            if not names or case["name"] in names:
                found = faults(case, folder / case["name"], home)
                held["answering" if case["name"].startswith("ask-") else "reading"].append(not found)
                print(f"{'FAILS' if found else 'holds'}  {case['name']:24}{'; '.join(found)}", flush=True)
    for kind, outcomes in held.items():
        print(f"{kind}: {sum(outcomes)} of {len(outcomes)} hold")
    return all(held["reading"])


if __name__ == "__main__":
    sys.exit(0 if main(Path(sys.argv[1]) / "data/cases", sys.argv[2:]) else 1)
