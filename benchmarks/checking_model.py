"""A chat model as judge and editor: subtle errors stopped, and true sentences changed.

python benchmarks/checking_model.py SHARED CACHE (--model NAME | --relay FOLDER)

Each of six documents gives a section: all its true sentences and three false ones, shuffled.
With --relay, each request becomes FOLDER/N.request, and waits for FOLDER/N.reply.
"""

import asyncio
import random
import sys
from contextlib import ExitStack
from pathlib import Path

from checking_cases import NATURAL, Cache, natural, written
from fit_checker import parser
from langgraph.store.memory import InMemoryStore

from sourcebook.checking.checker import Checker
from sourcebook.checking.repair import KeyedDraft, check_drafts
from sourcebook.models.gateway import Gateway
from sourcebook.models.local import LocalModels
from sourcebook.reasoning.model.editor import ModelEditor
from sourcebook.settings import load_settings
from sourcebook.storage.run_store import RunStore

DOCUMENTS = ("VNUE", "MARTIN", "note-11", "note-42", "gifts", "pep-0013")
ERRORS = 3


def sections(data, cache):
    cases = [
        (source, case)
        for name in NATURAL
        for (source, _, _), case in zip(written(name), natural(data, name, cache), strict=True)
    ]
    for document in DOCUMENTS:
        own, rng = [case for source, case in cases if document in source], random.Random(document)
        subtle = [case for case in own if case.kind not in ("true", "silent")]
        chosen = [*(case for case in own if case.kind == "true"), *rng.sample(subtle, ERRORS)]
        yield rng.sample(chosen, len(chosen))


async def outcomes(section, checker, editor):
    """(is true, is published unchanged, is ticked) for each sentence."""
    passages = sorted({e.key: e for case in section for e in case.evidence}.values(), key=lambda e: e.start)
    keyed = {f"E{number}": item for number, item in enumerate(passages, 1)}
    draft = "\n\n".join(f"{case.claim} [E1-E{len(keyed)}]" for case in section)
    [written] = await check_drafts([KeyedDraft("s", draft, keyed)], checker, editor)
    verdicts = {claim.text: claim.verdict for claim in written.claims}
    return [(c.kind == "true", c.claim in verdicts, verdicts.get(c.claim) == "supported") for c in section]


async def measure(drafts, settings):
    calls = RunStore(InMemoryStore(), "benchmark").journal("checking", 1).calls
    async with Gateway(settings, calls, print) as gateway:
        checker, editor = Checker(LocalModels(settings)), ModelEditor(gateway)
        done = await asyncio.gather(*(outcomes(section, checker, editor) for section in drafts))
    true, false = ([row for rows in done for row in rows if row[0] == side] for side in (True, False))
    print(f"errors stopped: {sum(not kept for _, kept, _ in false)} of {len(false)}")
    print(f"true sentences changed or removed: {sum(not kept for _, kept, _ in true)} of {len(true)}")
    print(f"true sentences ticked: {sum(ticked for _, _, ticked in true)} of {len(true)}")


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--model")
    options.add_argument("--relay", type=Path)
    arguments = options.parse_args()
    drafts = list(sections(arguments.shared / "data", Cache(arguments.cache)))
    with ExitStack() as stack:
        given = {"model": arguments.model}
        if arguments.relay:
            sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
            from replay.relay import relay

            from support.scripted import ScriptedServer

            arguments.relay.mkdir(exist_ok=True)
            server = stack.enter_context(ScriptedServer(relay(arguments.relay, [])))
            given = server.settings | {"request_timeout": 3600, "worker_max_concurrency": len(DOCUMENTS)}
        asyncio.run(measure(drafts, load_settings(**given)))
