"""Try the prompts on a model that has no API: each request becomes a file, and waits for a reply file.

Usage: python relay.py FOLDER short|long
       python relay.py FOLDER QUESTION DOCUMENTS [FOLLOW_UP...]

Write FOLDER/N-HASH.reply from FOLDER/N-HASH.request alone. A request that was answered in an earlier
run gets that reply. The exchange of `short` or `long` is kept beside this file, for the replay test,
and any other in FOLDER.
"""

import itertools
import json
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from sourcebook import Sourcebook
from sourcebook.evidence import digest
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
        key = digest(request.system, request.user)[:6]
        if not any(folder.glob(f"*-{key}.reply")):
            shape = json.dumps(request.body.get("response_format", "text"))
            text = f"{request.system}\n\n{request.user}\n\n{shape}\n"
            (folder / f"{next(numbers)}-{key}.request").write_text(text, "utf-8")
        while not (answered := list(folder.glob(f"*-{key}.reply"))):
            time.sleep(0.2)
        reply = answered[0].read_text("utf-8").strip()
        exchanges.append({"system": request.system, "user": request.user, "reply": reply})
        return reply

    return respond


if __name__ == "__main__":
    folder, asked, exchanges = Path(sys.argv[1]), sys.argv[2], []
    question, documents = QUESTIONS.get(asked, asked), sys.argv[3] if sys.argv[3:] else EXAMPLES
    kept = Path(__file__).with_name(f"{asked}.json") if asked in QUESTIONS else folder / "exchange.json"
    folder.mkdir(exist_ok=True)
    options = {"request_timeout": 3600, "worker_max_concurrency": 8, "cache": False}
    with (
        ScriptedServer(relay(folder, exchanges)) as server,
        Sourcebook(folder / "home", **options, **server.settings) as book,
    ):
        thread = None
        for number, message in enumerate([question, *sys.argv[4:]], 1):
            result = book.ask_with_trace(message, sources=[documents], thread_id=thread)
            payload, thread = result["payload"], result["payload"]["thread_id"]
            for extension in ("md", "json"):
                book.export(thread, folder / f"report-{number}.{extension}")
            record = {
                "note": "The replies are model-written, each from its request alone.",
                "question": question,
                "exchanges": exchanges,
            }
            kept.write_text(json.dumps(record, ensure_ascii=False, indent=1), "utf-8")
            print(*payload["report"]["findings"], payload["metrics"], sep="\n", flush=True)
