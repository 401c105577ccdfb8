"""The small local models, and an embedding endpoint in place of one of them."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from sourcebook.models.local import LocalModels
from sourcebook.settings import Settings
from support.handbook import EXAMPLES, claims_of

TEXTS = ["Visitors park behind the canteen.", "Staff are reimbursed for rail fares within a month."]


@pytest.fixture
def models():
    return LocalModels(Settings())


@pytest.fixture
def endpoint(models):
    """Serves the local model's vectors by OpenAI's protocol."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
            data = [{"index": at, "embedding": row} for at, row in enumerate(models.embed(texts).tolist())]
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"data": data}).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1"
        server.shutdown()


def test_an_answer_in_other_words_is_told_from_no_answer(models):
    unrelated, answer = models.read("Do we get train tickets paid back?", TEXTS)
    assert answer > unrelated


def test_the_multilingual_models_match_across_languages(models):
    question = "Werden Zugfahrkarten erstattet?"
    asked, *vectors = models.embed([question, *TEXTS], multilingual=True)
    for unrelated, answer in (
        models.rerank(question, TEXTS, multilingual=True),
        [asked @ v for v in vectors],
    ):
        assert answer > unrelated


@pytest.mark.slow
def test_a_brief_is_as_good_with_an_embedding_endpoint(open_book, endpoint):
    book = open_book(local_models=True, embedding_base_url=endpoint, embedding_model="served")
    result = book.ask_with_trace("Who leads a search, and what is her salary?", sources=[EXAMPLES])
    assert any("Safety Officer" in claim["text"] for claim in claims_of(result))
    [gap] = result["payload"]["report"]["gaps"]
    assert gap.startswith("What is her salary?")
