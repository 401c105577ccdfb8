"""Try the prompts on a model that has no API: each request becomes a file, and waits for a reply file.

Usage: python relay.py FOLDER short|long

Write FOLDER/N.reply from FOLDER/N.request alone. The exchange is kept beside this file, for the replay test.
"""

import itertools
import json
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from sourcebook import Sourcebook
from support.handbook import EXAMPLES
from support.scripted import ScriptedServer

QUESTIONS = {
    "short": "How late must a field party be before a search begins?",
    "long": "What went wrong in the Tern Glacier incident, which rules changed because of it, "
    "and how would an injured person be evacuated today?",
}


def relay(folder, exchanges):
    numbers = itertools.count(1)

    def respond(request):
        name = folder / str(next(numbers))
        shape = json.dumps(request.body.get("response_format", "text"))
        name.with_suffix(".request").write_text(f"{request.system}\n\n{request.user}\n\n{shape}\n", "utf-8")
        while not name.with_suffix(".reply").exists():
            time.sleep(0.2)
        reply = name.with_suffix(".reply").read_text("utf-8").strip()
        exchanges.append({"system": request.system, "user": request.user, "reply": reply})
        return reply

    return respond


if __name__ == "__main__":
    folder, kind, exchanges = Path(sys.argv[1]), sys.argv[2], []
    folder.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as home, ScriptedServer(relay(folder, exchanges)) as server:
        book = Sourcebook(home, request_timeout=3600, worker_max_concurrency=6, **server.settings)
        result = book.ask_with_trace(QUESTIONS[kind], sources=[EXAMPLES])
        book.close()
    record = {
        "note": "The replies are model-written, each from its request alone.",
        "question": QUESTIONS[kind],
        "exchanges": exchanges,
    }
    Path(__file__).with_name(f"{kind}.json").write_text(
        json.dumps(record, ensure_ascii=False, indent=1), "utf-8"
    )
    print(result["answer"], *result["payload"]["report"]["findings"], result["payload"]["metrics"], sep="\n")
