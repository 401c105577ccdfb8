import datetime
import re
from pathlib import Path

import pytest

from sourcebook.errors import ModelError, UsageError
from support.author import author
from support.scripted import Reply
from support.sites import Served, Site, html, results

FEE = "The harbour permit fee is 240 euros a year."
QUESTION = "What is the harbour permit fee?"
PLAN = [{"task_id": "w", "task_type": "web_search", "description": QUESTION}]


@pytest.fixture
def site():
    filler = [f"Ferry number {n} leaves from the north pier when the tide allows it. " * 5 for n in range(60)]
    with Site({"/fees": html("Harbour guide", *filler, FEE)}) as site:
        site.pages["/search"] = results(f"{site.url}/fees")
        yield site


def ask(book, **options):
    result = book.ask_with_trace(
        QUESTION, **{"plan": PLAN, "web": True, "report_type": "short_answer"} | options
    )
    return result["answer"], result["payload"], result["payload"]["execution_records"][0]


def test_quote_mode_cites_the_page_itself_with_url_and_date(open_book, site):
    answer, payload, record = ask(open_book(**site.settings))
    assert payload["status"] == "completed"
    citation = payload["report"]["claims"][0]["citations"][0]
    assert (citation["quote"], citation["document"]) == (FEE, f"{site.url}/fees")
    assert f"{site.url}/fees" in answer and datetime.date.today().isoformat() in answer
    assert "snippet" not in answer and "Ferry" not in answer
    assert [call["tool"] for call in record["tool_calls"]] == ["web_search", "read_page"]


def test_the_planner_uses_the_web_when_it_is_on(open_book, site):
    assert FEE in open_book(**site.settings).ask(QUESTION, web=True)


def test_without_web_nothing_is_requested(book, site):
    assert book.ask_with_trace(QUESTION, **site.settings)["payload"]["status"] == "no_evidence"
    for parameters in ({}, {"urls": [f"{site.url}/fees"]}):
        with pytest.raises(UsageError, match="--web"):
            ask(book, web=False, plan=[PLAN[0] | {"parameters": parameters}], **site.settings)
    assert site.visits == []


def test_a_url_given_as_a_source_is_read_and_nothing_is_searched(open_book, site):
    assert FEE in open_book(searxng_url=site.url).ask(QUESTION, sources=[f"{site.url}/fees"])
    assert site.paths == ["/robots.txt", "/fees"]


def test_a_given_url_that_cannot_be_read_is_named(open_book, site):
    result = open_book().ask_with_trace(QUESTION, sources=[f"{site.url}/gone"])
    assert result["payload"]["status"] == "partial" and "HTTP 404" in result["answer"]


def test_a_plans_url_is_not_trusted(open_book, site):
    plan = [PLAN[0] | {"parameters": {"urls": [f"{site.url}/fees"]}}]
    _, _, record = ask(open_book(searxng_url=site.url), plan=plan)
    assert "private address" in record["error"] and site.visits == []


def test_pages_that_cannot_be_read_are_reported_and_the_rest_used(open_book, site):
    with Site({"/fees": html("Private", FEE)}) as private:
        site.pages["/search"] = results(f"{private.url}/fees", f"{site.url}/gone", f"{site.url}/fees")
        answer, payload, _ = ask(open_book(**site.settings))
    unread = {each["name"]: each["reason"] for each in payload["report"]["searched"]["unread"]}
    assert "private address" in unread[f"{private.url}/fees"] and "404" in unread[f"{site.url}/gone"]
    assert FEE in answer and private.visits == []
    assert site.paths.count("/robots.txt") == 1


def test_a_failed_search_differs_from_no_hits(open_book, site):
    book = open_book(**site.settings, task_max_attempts=2)
    site.pages["/search"] = results()
    nothing, payload, record = ask(book)
    assert (payload["status"], record["tool_calls"][0]["result"]) == ("no_evidence", "no hits")
    site.pages["/search"] = Served(status=503)
    failed, payload, record = ask(book)
    assert (payload["status"], record["status"], record["metadata"]["attempts"]) == ("partial", "failed", 2)
    assert "search failed" in failed and "search failed" not in nothing


def test_tavilys_copy_stands_in_for_a_page_that_fails_but_not_for_a_forbidden_one(open_book, site):
    site.pages["/robots.txt"] = Served("User-agent: *\nDisallow: /fees")
    site.pages["/search"] = results(f"{site.url}/fees", f"{site.url}/gone", raw_content=FEE)
    book = open_book(tavily_url=site.url, tavily_api_key="tvly-0123456789", web_allowed_hosts=[site.host])
    _, _, record = ask(book)
    assert [evidence["document"] for evidence in record["evidence"]] == [f"{site.url}/gone"]
    assert any("engine's copy" in call["result"] for call in record["tool_calls"])


def test_a_resume_fetches_nothing_twice(open_book, site, model):
    """The evidence is weak, so the task asks for a new wording, and fails half way."""
    site.pages["/fees"] = html("Harbour guide", "The harbour freezes in winter.")
    model.respond = lambda request: Reply.error(402, "Insufficient Balance")
    book = open_book(**site.settings, **model.settings)
    with pytest.raises(ModelError) as raised:
        ask(book)
    assert raised.value.task_id == "w"
    model.respond = author
    book.resume(raised.value.thread_id)
    targets = [visit.target for visit in site.visits]
    assert len(targets) == len(set(targets)) and "/fees" in targets


def test_the_examples_in_the_docs_run(capsys):
    text = (Path(__file__).parents[2] / "docs" / "sources.md").read_text("utf-8")
    for example in re.findall(r"```python\n(.*?)```", text, re.S):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("SOURCEBOOK_LOCAL_MODELS", "false")
            exec(example, {})
    assert capsys.readouterr().out.count("240 euros") >= 2
