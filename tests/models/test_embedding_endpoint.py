import pytest

from sourcebook.app.cli import main
from sourcebook.errors import ModelError
from sourcebook.models import embedding_endpoint
from sourcebook.models.embedding_endpoint import embed_remotely
from sourcebook.settings import Settings
from support.embeddings import embedding_site
from support.sites import Served, Site

TEXTS = ["x" * length for length in range(1, 46)]
KEY = "embedding-key-0123456789"


@pytest.fixture(autouse=True)
def nothing_learned(monkeypatch):
    monkeypatch.setattr(embedding_endpoint, "_batch_sizes", {})


def lengths(url, **settings):
    settings = Settings(embedding_base_url=url, embedding_api_key=KEY, retry_wait=0.001, **settings)
    return embed_remotely(TEXTS, settings)[:, 0].tolist()


@pytest.mark.parametrize(
    ("refusal", "sizes"),
    [
        ("<400> Value error, batch size is invalid, it should not be larger than 10.", [32, 10]),
        ("Too many inputs.", [32, 16, 8]),
    ],
)
def test_a_refused_batch_is_made_smaller_once(refusal, sizes):
    with embedding_site(most=10, refusal=refusal) as site:
        assert lengths(f"{site.url}/v1") == lengths(f"{site.url}/v1") == list(range(1, 46))
    sent = [len(visit.body["input"]) for visit in site.visits]
    assert sent[: len(sizes)] == sizes and max(sent[len(sizes) :]) == sizes[-1]


@pytest.mark.parametrize("operation", ["", "/", "/embeddings"])
def test_an_azure_address_keeps_its_query_at_the_end(operation):
    with embedding_site("/openai/deployments/small/embeddings") as site:
        lengths(f"{site.url}/openai/deployments/small{operation}?api-version=2024-10-21")
    assert site.visits[0].target == "/openai/deployments/small/embeddings?api-version=2024-10-21"
    assert site.visits[0].headers["api-key"] == KEY


@pytest.mark.parametrize(
    ("served", "words", "requests"),
    [
        (Served("Busy", status=503), "HTTP 503: Busy", 3),
        (Served("Later", status=429, headers={"retry-after": "3600"}), "HTTP 429", 1),
        (Served({"error": {"message": f"Bad key {KEY}"}}, status=401), r"Bad key \[key\]", 1),
        (Served({"error": {"message": "No such model"}}, status=400), "No such model", 6),
        (Served("<html>Welcome</html>"), "not a list of embeddings", 1),
    ],
)
def test_a_failure_is_named_and_retried_only_if_it_may_pass(served, words, requests):
    with Site({"/embeddings": served}) as site, pytest.raises(ModelError, match=words):
        lengths(site.url, model_max_attempts=3)
    assert len(site.visits) == requests


def test_the_doctor_sends_a_whole_batch(capsys):
    with embedding_site(most=10) as site:
        main(["doctor", "--set", f"embedding_base_url={site.url}/v1", "--set", "local_models=false"])
    assert len(site.visits[0].body["input"]) == 32 and "2 dimensions" in capsys.readouterr().out
