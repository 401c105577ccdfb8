"""Try the prompts on a model that has no API: each request becomes a file, and waits for a reply file.

Usage: python relay.py FOLDER QUESTION DOCUMENTS [FOLLOW_UP...]

Write FOLDER/N-HASH.reply from FOLDER/N-HASH.request alone. A request that was answered in an earlier
run gets that reply. FOLDER/recording.json is what the replay test plays back.
"""

import itertools
import json
import sys
import time
from pathlib import Path
from unittest.mock import patch

sys.path.insert(0, str(Path(__file__).parents[1]))
sys.path.insert(0, str(Path(__file__).parents[2] / "benchmarks"))

from model_cache import cache_models

from sourcebook import Sourcebook
from sourcebook.evidence import digest
from sourcebook.reasoning.model.writing import Writer
from support.author import field, to_judge
from support.scripted import ScriptedServer


def relay(folder, recording):
    numbers = itertools.count(1 + len(list(folder.glob("*.request"))))

    def respond(request):
        key = digest(request.system, request.user)[:6]
        if not any(folder.glob(f"*-{key}.request")):
            shape = json.dumps(request.body.get("response_format", "text"))
            text = f"{request.system}\n\n{request.user}\n\n{shape}\n"
            (folder / f"{next(numbers)}-{key}.request").write_text(text, "utf-8")
        while not (answered := list(folder.glob(f"*-{key}.reply"))):
            time.sleep(0.2)
        reply = answered[0].read_text("utf-8").strip()
        record(request, reply, recording)
        return reply

    return respond


def record(request, reply, recording):
    """A judgement is kept by the text of its sentence and lines, since their numbers may change."""
    if request.schema != "Judgements":
        recording["replies"].setdefault(request.schema or "text", {})[field(request, "question")] = reply
        return
    sentences, lines = to_judge(request)
    for each in json.loads(reply)["judgements"]:
        quoted = {"lines": [lines[number] for number in each.get("lines", [])]}
        recording["judgements"][sentences[each.pop("number")]] = each | quoted


def noting_evidence(recording):
    write = Writer.section

    async def section(writer, brief, plan, evidence):
        recording["evidence"][plan.question] = [f"{item.name}:{item.start}" for item in evidence.values()]
        return await write(writer, brief, plan, evidence)

    return patch.object(Writer, "section", section)


if __name__ == "__main__":
    folder, question, documents, *follow_ups = Path(sys.argv[1]), *sys.argv[2:]
    note = "The replies are model-written, each from its request alone."
    recording = {"note": note, "question": question, "replies": {}, "judgements": {}, "evidence": {}}
    folder.mkdir(exist_ok=True)
    cache_models(folder / "models.db")
    options = {"request_timeout": 3600, "worker_max_concurrency": 8, "cache": False}
    with (
        noting_evidence(recording),
        ScriptedServer(relay(folder, recording)) as server,
        Sourcebook(folder / "home", **options, **server.settings) as book,
    ):
        thread = None
        for number, message in enumerate([question, *follow_ups], 1):
            before = len(server.requests)
            payload = book.ask_with_trace(message, sources=[documents], thread_id=thread)["payload"]
            thread = payload["thread_id"]
            for extension in ("md", "json"):
                book.export(thread, folder / f"report-{number}.{extension}")
            if number == 1:
                text = json.dumps(recording, ensure_ascii=False, indent=1, sort_keys=True)
                (folder / "recording.json").write_text(f"{text}\n", "utf-8")
            calls = [request.schema or "text" for request in server.requests[before:]]
            print(*payload["report"]["findings"], payload["metrics"], calls, sep="\n", flush=True)
