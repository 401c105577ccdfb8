"""A real server with two models.

The 135M model is too small to be trusted, and tests the protocol and the checker. The 1.7B model must answer.
"""

import re
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import pytest

from sourcebook.errors import ModelError, SourcebookError
from support.handbook import SIMPLE, THREE_PARTS, assert_exact, claims_of, task
from support.processes import free_port, sourcebook, until

pytestmark = [pytest.mark.live, pytest.mark.timeout(3600)]
TOOLS = Path(__file__).parents[2] / ".tools" / "live"


@contextmanager
def serving(size, folder):
    port, log = free_port(), folder / "server.log"
    command = [TOOLS / "bin/llama-server", "--model", TOOLS / f"{size}.gguf", "--host", "127.0.0.1"]
    command += ["--port", str(port), "--ctx-size", "4096", "--parallel", "1", "--jinja", "--seed", "1"]
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as server:

        def serves():
            assert server.poll() is None, log.read_text()
            with suppress(httpx.TransportError):
                return httpx.get(f"http://127.0.0.1:{port}/health").is_success

        try:
            until(serves, 900)
            yield {"model": size, "base_url": f"http://127.0.0.1:{port}/v1"}
        finally:
            server.kill()


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    with serving("135M", tmp_path_factory.mktemp("tiny")) as settings:
        yield settings


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    with serving("1.7B", tmp_path_factory.mktemp("small")) as settings:
        yield settings | {"temperature": 0.2}  # at the server's default of 0.8 it rambles


def test_the_doctor_reaches_it(llama):
    ran = sourcebook("doctor", "--model", llama["model"], "--base-url", llama["base_url"])
    assert ran.returncode == 0 and "135M answers" in ran.stdout, ran.stdout


SEARCHES = [task(f"t{n}", "hybrid_search", description=q) for n, q in enumerate(THREE_PARTS.split("? "))]


@pytest.mark.parametrize(
    ("question", "options"),
    [
        (SIMPLE, {}),
        (THREE_PARTS, {"assumptions": ["The current policies"]}),
        (THREE_PARTS, {"plan": SEARCHES}),
    ],
    ids=["short", "long", "long from a given plan"],
)
def test_whatever_it_writes_ends_in_a_checked_answer_or_a_typed_error(
    open_book, handbook, llama, question, options
):
    book = open_book(
        local_models=True,
        request_timeout=600,
        timeout=180,
        planner_max_tasks=3,
        worker_execution_mode="sequential",
        **llama,
    )
    try:
        result = book.ask_with_trace(question, sources=[handbook], **options)
    except SourcebookError as error:
        print(error)
        assert isinstance(error, ModelError) or "could not make a valid plan" in str(error)
        assert question != SIMPLE, "plain text is within any model's reach"
        assert error.node and book.runs(error.thread_id)[0]["status"] == "failed"
        return
    print(result["answer"], result["payload"]["report"]["findings"], result["payload"]["metrics"])
    assert result["payload"]["status"] in ("completed", "partial", "no_evidence")
    assert result["payload"]["metrics"]["model_calls"] > 0
    for claim in claims_of(result):
        assert claim["verdict"] in ("quoted", "supported", "inference")
        assert claim["citations"] or claim["verdict"] == "inference"
        for cited in claim["citations"]:
            assert book.text(cited["document"])[cited["start"] : cited["end"]] == cited["quote"]


@pytest.mark.parametrize(
    ("question", "facts"),
    [
        (SIMPLE, ["25"]),
        ("i left my work laptop on the train, who do i tell and how fast", ["2 hours|two hours"]),
        ("How much is reimbursed for a hotel night, and how long must a password be?", ["140", "14 "]),
    ],
    ids=["plain", "lay", "two parts"],
)
def test_a_small_model_gives_a_checked_answer(open_book, handbook, small, question, facts):
    book = open_book(local_models=True, request_timeout=3000, worker_execution_mode="sequential", **small)
    result = book.ask_with_trace(question, sources=[handbook])
    print(result["answer"], result["payload"]["metrics"], sep="\n")
    assert result["payload"]["status"] == "completed"
    checked = " ".join(c["text"] for c in claims_of(result) if c["verdict"] in ("quoted", "supported"))
    assert all(re.search(fact, checked) for fact in facts)
    assert not re.search(r"</?\w+>", result["answer"].replace("\\", ""))
    assert_exact(book, result)
