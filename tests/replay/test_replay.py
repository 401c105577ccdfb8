"""A capable model's own replies, played back. After a change to a prompt, record them again with relay.py."""

import json
import re
from pathlib import Path

from support.handbook import EXAMPLES, assert_exact, claims_of

HERE = Path(__file__).parent
KEYED = re.compile(r'<source key="(E\d+)"[^>]*>(.*?)</source>', re.S)
LISTED = re.compile(r"^D(\d+)\. (.{1,40})", re.M)
NUMBERED = re.compile(r"^(\d+)\. (.*)$", re.M)


def subject(user):
    return re.findall(r"<question>.*?</question>", user)


def renumbered(exchange, user):
    """Scores differ a little between processors, so the same passages may come in another order."""
    reply = exchange["reply"]
    if '"documents"' in reply:
        reply = recatalogued(exchange, user)
    if '"judgements"' in reply:
        return rejudged(exchange, user)
    now = {text: key for key, text in KEYED.findall(user)}
    moved = {key: now.get(text, "E0") for key, text in KEYED.findall(exchange["user"])}
    if '"passages"' in reply:
        outline = json.loads(reply)
        for section in outline["sections"]:
            section["passages"] = [int(moved[f"E{number}"][1:]) for number in section["passages"]]
        return outline
    return re.sub(r"\bE\d+\b", lambda key: moved.get(key[0], key[0]), reply)


def recatalogued(exchange, user):
    """Documents are matched by their line in the catalogue."""
    now = {line: number for number, line in LISTED.findall(user)}
    moved = {number: now[line] for number, line in LISTED.findall(exchange["user"])}
    return re.sub(
        r'(?<="documents":\[)[\d,]+',
        lambda numbers: ",".join(moved[number] for number in numbers[0].split(",")),
        exchange["reply"],
    )


def rejudged(exchange, user):
    """Sentences and source lines are matched by their text."""
    moves = []
    for then, now in zip(exchange["user"].split("</sentences>"), user.split("</sentences>"), strict=True):
        numbers = {text: int(number) for number, text in NUMBERED.findall(now)}
        moves.append({int(number): numbers.get(text, 0) for number, text in NUMBERED.findall(then)})
    reply = json.loads(exchange["reply"])
    for each in reply["judgements"]:
        each.update(number=moves[0][each["number"]], lines=[moves[1][line] for line in each["lines"]])
    return reply


def replayed(kind, open_book, model):
    record = json.loads((HERE / f"{kind}.json").read_text("utf-8"))

    def respond(request):
        asked = [
            e
            for e in record["exchanges"]
            if (e["system"], subject(e["user"])) == (request.system, subject(request.user))
        ]
        assert asked, f"This request was not recorded:\n{request.system}\n{request.user}"
        return renumbered(
            max(asked, key=lambda e: len(set(e["user"].split()) & set(request.user.split()))), request.user
        )

    model.respond = respond
    book = open_book(local_models=True, **model.settings)
    result = book.ask_with_trace(record["question"], sources=[EXAMPLES])
    assert result["payload"]["status"] == "completed"
    assert_exact(book, result)
    return result


def test_the_short_answer(open_book, model):
    result = replayed("short", open_book, model)
    current, old = claims_of(result)[:2]
    assert "60 minutes" in current["text"] and not current["superseded"]
    assert "120 minutes" in old["text"] and old["superseded"]
    assert [request.schema for request in model.requests] == [None, "Judgements"]


def test_the_long_report_is_the_published_sample(open_book, model):
    result = replayed("long", open_book, model)
    assert [
        finding for finding in result["payload"]["report"]["findings"] if finding["repair"] == "removed"
    ] == []

    def lines(text):
        return {
            re.sub(r"\[\d+\]", "", line.removeprefix("> "))
            for line in text.splitlines()
            if "] " in line + " "
        }

    sample = (EXAMPLES.parent / "sample-report.md").read_text("utf-8")
    shown = (EXAMPLES.parents[1] / "README.md").read_text("utf-8").split("## A sample")[1].split("\n## ")[0]
    assert lines(sample) == lines(result["answer"])
    assert set() < lines(shown) <= lines(sample)
