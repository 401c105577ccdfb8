"""Kill -9 a model run at 30 random points. Each is resumed and compared with a run that was left alone.

Usage: python benchmarks/kills.py
"""

import random
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from sourcebook import Sourcebook
from support.author import author
from support.handbook import EXAMPLES
from support.kills import finished, kill_after, repeated
from support.scripted import ScriptedServer

KILLS, DELAY = 30, 0.2
QUESTION = (
    "When may a field party leave the station? What happens if it misses a radio check? "
    "How is a seriously ill person evacuated in winter? How much fuel is kept in reserve?"
)

if __name__ == "__main__":
    chance = random.Random(0)
    with (
        tempfile.TemporaryDirectory() as home,
        ScriptedServer(author, DELAY) as server,
        Sourcebook(home, local_models=False) as book,
    ):
        book.add(EXAMPLES)
        settings = server.settings | {"cache": False}
        whole = book.ask_with_trace(QUESTION, **settings)
        calls, same, again, waited = len(server.requests), 0, 0, 0.0
        for number in range(KILLS):
            server.requests.clear()
            moment = chance.uniform(0.05, whole["payload"]["metrics"]["total_latency"])
            killed = kill_after(2, moment, home, "ask", QUESTION, thread_id=f"t{number}", **settings)
            same += finished(book, f"t{number}", **settings)["answer"] == whole["answer"]
            twice = repeated(server.requests)
            assert len(server.requests) == calls + len(twice)
            again += len(twice)
            waited = max([waited, *(killed - request.ended for request in twice)])
    print(f"{same} of {KILLS} resumed runs gave the same report; each needs {calls} calls of {DELAY} s")
    print(f"{again} calls were repeated; the oldest had been answered {waited * 1000:.0f} ms before its kill")
