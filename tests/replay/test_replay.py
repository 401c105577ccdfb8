"""A capable model's own replies, played back. To record them again, use relay.py.

Each writer is given the passages that it had then, so a change to ranking does not disturb them.
`site-policy` holds those of GitHub's policies (github/site-policy, CC0) that the briefing's writers read.
"""

import json
import re
from pathlib import Path

import pytest

from sourcebook.nodes.run import Run
from sourcebook.reasoning.model.gathering import Gatherer
from support.author import field, to_judge
from support.checking import WITH_MODEL
from support.handbook import EXAMPLES, assert_exact, claims_of

HERE = Path(__file__).parent


def judgements(request, recorded):
    sentences, lines = to_judge(request)
    numbers = {text: number for number, text in reversed(lines.items())}
    return [
        recorded[text] | {"number": number, "lines": [numbers[line] for line in recorded[text]["lines"]]}
        for number, text in sentences.items()
    ]


@pytest.fixture
def replay(open_book, model, monkeypatch):
    def run(name, documents):
        recording = json.loads((HERE / f"{name}.json").read_text("utf-8"))

        def respond(request):
            if request.schema == "Judgements":
                return {"judgements": judgements(request, recording["judgements"])}
            if (
                request.schema == "Queries"
            ):  # a search on words alone may be weak where the recorded one was not
                return {"queries": []}
            reply = recording["replies"][request.schema or "text"][field(request, "question")]
            return re.sub(r'"documents": \[[\d, ]*\]', '"documents": []', reply)  # of another catalogue

        async def as_recorded(gatherer, sections, known):
            evidence = []
            for section in sections:
                own = [passages[place] for place in recording["evidence"][section.question]]
                section.evidence, evidence = [item.key for item in own], evidence + own
            return evidence

        model.respond = respond
        book = open_book(**model.settings)
        book.add(documents)
        library = book._library
        passages = {f"{p.name}:{p.start}": p for d in book.documents() for p in library.passages(d.document)}
        monkeypatch.setattr(Gatherer, "for_sections", as_recorded)
        monkeypatch.setattr(Gatherer, "for_gaps", lambda *_: [])  # what they found is among the recorded
        monkeypatch.setattr(Run, "checker", WITH_MODEL)
        result = book.ask_with_trace(recording["question"])
        assert result["payload"]["status"] == "completed"
        assert_exact(book, result)
        return result

    return run


def test_the_short_answer(replay, model):
    current, old = claims_of(replay("short", EXAMPLES))[:2]
    assert "60 minutes" in current["text"] and not current["superseded"]
    assert "120 minutes" in old["text"] and old["superseded"]
    assert [request.schema for request in model.requests] == [None, "Judgements"]


def test_the_briefing_is_the_published_sample(replay, model):
    result = replay("briefing", HERE / "site-policy")

    def body(text):
        return text[text.index("# Risks") : text.index("## Not answered")]

    sample = (EXAMPLES.parent / "sample-report.md").read_text("utf-8")
    assert body(result["answer"]) == body(sample)
    assert 1700 <= sum(len(claim["text"].split()) for claim in claims_of(result)) <= 2300
    checks = [request for request in model.requests if request.schema == "Judgements"]
    assert len(checks) <= len(model.requests) / 4
    shown = (EXAMPLES.parents[1] / "README.md").read_text("utf-8").split("## A sample")[1].split("\n## ")[0]
    quoted = re.findall("^> (.+)", shown, re.M)
    assert quoted and all(line in sample for line in quoted)
