import pytest

from support.author import author, sources
from support.kills import finished, kill_after, repeated
from support.leases import COLUMNS, LAW, NOTICE, RENT, assert_quotes_are_exact, cells, lease, values
from support.libraries import write


def many(folder, count):
    return write(folder, {f"{number:02}.md": lease(f"Block {number}") for number in range(count)})


def test_one_call_reads_a_document_and_a_long_one_by_its_candidates(open_book, model, leases):
    filler = "".join(
        f"\n\n## Room {n}\n\n" + f"The walls of room {n} are painted white. " * 20 for n in range(60)
    )
    write(leases, {"alder.md": lease("Alder") + filler})
    book = open_book(**model.settings)
    result = book.review(COLUMNS, sources=[leases])
    assert len(model.requests) == 3 and max(len(sources(request)) for request in model.requests) < 25
    assert list(values(result, LAW).values()) == ["Ohio", "Delaware", "not_found"]
    assert list(values(result, NOTICE).values()) == ["30 days", "6 months", "2 weeks"]
    assert_quotes_are_exact(book, result)


@pytest.mark.parametrize(
    ("change", "reason"),
    [({"quote": "The rent is $5."}, "quote is not in"), ({"value": "$5"}, "value is not written")],
)
def test_what_the_document_does_not_say_is_never_found(open_book, model, leases, change, reason):
    model.respond = lambda request: {"cells": [cell | change for cell in author(request)["cells"]]}
    book = open_book(**model.settings)
    result = book.review([RENT], sources=[leases])
    assert all(c["outcome"] == "unsure" and reason in c["reason"] for c in cells(result, RENT).values())
    assert_quotes_are_exact(book, result)


def test_a_column_that_the_model_skips_is_asked_again(open_book, model, leases):
    model.respond = lambda request: {"cells": author(request)["cells"][:1]}
    result = open_book(**model.settings).review([LAW, RENT], sources=[leases / "alder.md"])
    assert values(result, RENT) == {"alder.md": "$1,200"}


def test_the_cost_is_told_first_and_a_cap_loses_nothing(open_book, model, tmp_path):
    book, events = open_book(**model.settings), []
    paused = book.review(COLUMNS, sources=[many(tmp_path / "many", 20)], thread_id="t", approve=True)
    estimate = paused["payload"]["pending"][0]["data"]["estimate"]["tokens"]
    assert not model.requests
    capped = book.resume("t", "accept", max_run_tokens=9000, on_event=events.append)
    assert any("estimated cost" in event["data"]["message"] for event in events if event["type"] == "warning")
    assert capped["payload"]["status"] == "partial"
    assert set(values(capped, LAW).values()) == {"Ohio", "unreadable"}
    result = book.resume("t", max_run_tokens=10**6)
    assert set(values(result, LAW).values()) == {"Ohio"} and len(model.requests) == 20
    metrics = result["payload"]["metrics"]
    assert 0.5 < estimate / (metrics["input_tokens"] + metrics["output_tokens"]) < 2.5


def test_a_killed_review_goes_on_without_reading_a_document_twice(open_book, model, tmp_path):
    model.delay, settings = 0.05, model.settings | {"worker_max_concurrency": 1}
    folder = str(many(tmp_path / "many", 12))
    kill_after(18, 0, tmp_path / "home", "review", COLUMNS, sources=[folder], thread_id="t", **settings)
    assert 2 < len(model.requests) < 12
    result = finished(open_book(**settings), "t")
    assert list(values(result, LAW).values()) == ["Ohio"] * 12 and len(repeated(model.requests)) <= 1
