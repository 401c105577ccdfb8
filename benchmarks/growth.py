"""How a run grows with the library, and how much a small one stores.

Usage: python benchmarks/growth.py
"""

import tempfile
import time
from pathlib import Path

from sourcebook import Sourcebook

EXAMPLES = Path(__file__).parents[1] / "examples" / "documents"
TWO_PARTS = "How thick must sea ice be for a snowmobile, and how much diesel is kept in reserve?"
SURVEY = [{"task_id": "all", "task_type": "each_document", "description": "right to audit"}]


def stored_bytes(home):
    return sum(path.stat().st_size for path in home.glob("threads.db*"))


def survey(folder, count):
    """Processor seconds and stored bytes of one question put to each of `count` documents."""
    (documents := folder / "documents").mkdir(parents=True)
    for number in range(count):
        clause = f"The buyer has the right to audit depot {number} every {number % 12 + 2} months."
        text = f"# Supply agreement {number}\n\nThe supplier delivers {number + 5} crates a week.\n\n"
        (documents / f"agreement-{number}.md").write_text(text + clause * (number % 2))
    with Sourcebook(folder / "home", local_models=False, cache=False) as book:
        book.add(documents)
        book.ask("Hello")
        started = time.process_time()
        report = book.ask_with_trace("Which agreements give a right to audit?", plan=SURVEY)["payload"][
            "report"
        ]
        seconds = time.process_time() - started
    assert sum(claim["form"] == "row" for claim in report["claims"]) == count
    return seconds, stored_bytes(folder / "home")


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        survey(folder / "warm", 10)
        (few, few_bytes), (many, many_bytes) = survey(folder / "few", 200), survey(folder / "many", 2000)
        print(f"each_document, 2,000 documents against 200: {many / few:.1f} times the processor time")
        print(f"({many:.1f} s and {few:.2f} s), and {many_bytes / few_bytes:.1f} times the stored bytes")
        with Sourcebook(folder / "home") as book:
            book.ask(TWO_PARTS, sources=[EXAMPLES])
        print(f"a two-part run stores {stored_bytes(folder / 'home') / 1000:.0f} KB")


if __name__ == "__main__":
    main()
