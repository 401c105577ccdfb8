import asyncio
import datetime
import gzip
from urllib.parse import parse_qs, urlsplit

import pytest

from sourcebook.errors import ReadError, SourcebookError, TransientError
from sourcebook.settings import Settings
from sourcebook.sources import fetching
from sourcebook.sources.web import Web
from support.sites import Served, Site, html, redirect, results

FEE = "The permit fee is 240 euros a year."
TAVILY_KEY = "tvly-0123456789abcdef"


@pytest.fixture
def site():
    with Site({"/fees": html("Permit fees", FEE)}) as site:
        yield site


def read(url, trusted=True, **settings):
    return asyncio.run(Web(Settings(**settings)).read(url, trusted))


def search(query="permit fee", **settings):
    return asyncio.run(Web(Settings(**settings)).search(query))


def test_a_page_is_cited_by_its_final_url_and_the_day_it_was_read(site):
    site.pages["/old"] = redirect("fees#top")
    [passage] = read(f"http://reader:secret@{site.host}/old")
    assert (passage.text, passage.title, passage.kind) == (FEE, "Permit fees", "web")
    assert passage.document == passage.name == f"{site.url}/fees"
    assert passage.date == datetime.date.today().isoformat()
    assert site.paths == ["/robots.txt", "/old", "/fees"]


def pdf(text):
    stream = f"BT /F1 12 Tf 72 700 Td ({text}) Tj ET"
    font = "<</Font<</F1<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R/Resources{font}>>",
        f"<</Length {len(stream)}>>stream\n{stream}\nendstream",
    ]
    numbered = "".join(f"{number} 0 obj\n{each}\nendobj\n" for number, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{numbered}trailer<</Root 1 0 R>>\n%%EOF".encode()


def test_a_pdf_is_known_by_its_content(site):
    site.pages["/download"] = Served(pdf(FEE), "application/octet-stream")
    assert [(p.text, p.page) for p in read(f"{site.url}/download")] == [(FEE, 1)]


@pytest.mark.parametrize(
    ("served", "text"),
    [
        (Served(gzip.compress(f"<p>{FEE}</p>".encode()), headers={"content-encoding": "gzip"}), FEE),
        (
            Served("<p>许可费为每年二百元。</p>".encode("gbk"), "text/html; charset=GB2312"),
            "许可费为每年二百元。",
        ),
        (Served("It costs €5.".encode("cp1252"), "text/plain; charset=ISO-8859-1"), "It costs €5."),
        (Served(FEE, "text/plain; charset=nonsense"), FEE),
    ],
)
def test_encodings(site, served, text):
    site.pages["/page"] = served
    assert read(f"{site.url}/page")[0].text == text


@pytest.mark.parametrize(
    ("served", "reason"),
    [
        (Served("Gone", status=404), "HTTP 404"),
        (Served(b"\0\1", "video/mp4"), "video/mp4"),
        (Served("x" * 200_000), "web_max_mb"),
        (Served(gzip.compress(b"x" * 5_000_000), headers={"content-encoding": "gzip"}), "web_max_mb"),
        (Served(gzip.compress(FEE.encode())[:-12], headers={"content-encoding": "gzip"}), "before its end"),
        (Served("Half", headers={"content-length": "99"}), "could not be fetched"),
        (redirect("/page"), "redirects more than 5"),
        (redirect("file:///notes.txt"), "not an http"),
    ],
)
def test_what_cannot_be_read_says_why(site, served, reason):
    site.pages["/page"] = served
    with pytest.raises(ReadError, match=reason):
        read(f"{site.url}/page", web_max_mb=0.1)


def test_the_time_limit_is_for_the_whole_page(site):
    site.pages["/page"] = Served("x" * 1000, drip=0.05)
    with pytest.raises(ReadError, match="web_timeout"):
        read(f"{site.url}/page", web_timeout=0.3)


@pytest.mark.parametrize(
    ("robots", "allowed"),
    [
        (Served("User-agent: *\nDisallow: /fe*s$"), False),
        (Served("User-agent: sourcebook\nDisallow: /fees\n\nUser-agent: *\nAllow: /"), False),
        (Served("User-agent: *\nDisallow: /\nAllow: /fees\nAllow: /old"), True),
        (Served("User-agent: other\nDisallow: /"), True),
        (Served(status=503), False),
    ],
)
def test_robots_txt_is_respected_after_a_redirect_too(site, robots, allowed):
    site.pages |= {"/robots.txt": robots, "/old": redirect("/fees")}
    if allowed:
        assert read(f"{site.url}/old")[0].text == FEE
    else:
        with pytest.raises(ReadError, match=r"robots\.txt"):
            read(f"{site.url}/old")
    assert ("/fees" in site.paths) == allowed


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_a_url_that_the_user_did_not_give_reaches_no_private_address(site, host):
    url = f"http://{host}:{site.port}/fees"
    with pytest.raises(ReadError, match="private address"):
        read(url, trusted=False)
    assert site.visits == []
    assert read(url, trusted=False, web_allowed_hosts=[host])[0].text == FEE


@pytest.mark.parametrize("path", ["/page", "/robots.txt"])
@pytest.mark.parametrize("trusted", [True, False])
def test_trust_does_not_follow_a_redirect(site, path, trusted):
    with (
        Site({path: redirect(f"{site.url}/fees")}) as first,
        pytest.raises(ReadError, match="private address"),
    ):
        read(f"{first.url}/page", trusted, web_allowed_hosts=[] if trusted else [first.host])
    assert site.visits == []


def test_the_address_that_was_checked_is_the_one_connected_to(site, monkeypatch):
    """Only the check can resolve this name, so a second look-up would fail."""

    async def resolve(host, port):
        return ["127.0.0.1"]

    monkeypatch.setattr(fetching, "resolve", resolve)
    monkeypatch.setattr(fetching, "is_public", lambda address: True)
    [passage] = read(f"http://permits.invalid:{site.port}/fees", trusted=False)
    assert passage.document == f"http://permits.invalid:{site.port}/fees"
    assert site.visits[-1].headers["host"] == f"permits.invalid:{site.port}"


def test_searxng(site):
    site.pages["/search"] = results(
        "http://a.test/1", "http://a.test/1#x", "http://a.test/2", "http://a.test/3"
    )
    hits = search("fees & 费用?", searxng_url=f"{site.url}/", web_results=2)
    assert [(hit.url, hit.text) for hit in hits] == [("http://a.test/1", ""), ("http://a.test/2", "")]
    assert parse_qs(urlsplit(site.visits[0].target).query) == {"q": ["fees & 费用?"], "format": ["json"]}
    site.pages["/search"] = results()
    assert search(searxng_url=site.url) == []


def test_tavily(site):
    site.pages["/search"] = results("http://a.test/1", raw_content=FEE)
    [hit] = search("fee " * 200, tavily_url=site.url, tavily_api_key=TAVILY_KEY)
    assert hit.text == FEE and len(site.visits[0].body["query"]) < 400
    assert site.visits[0].headers["authorization"] == f"Bearer {TAVILY_KEY}"


@pytest.mark.parametrize(
    ("engine", "served", "kind", "words"),
    [
        ("searxng", Served(status=403), SourcebookError, "search.formats"),
        ("searxng", Served(status=502), TransientError, "HTTP 502"),
        ("searxng", Served("<html>Welcome</html>"), SourcebookError, "in JSON"),
        (
            "searxng",
            Served({"results": [], "unresponsive_engines": [["brave", "timeout"]]}),
            TransientError,
            "brave",
        ),
        (
            "tavily",
            Served({"detail": {"error": f"Bad {TAVILY_KEY}"}}, status=401),
            SourcebookError,
            "tavily_api_key",
        ),
        ("tavily", Served({"detail": {"error": "Upgrade"}}, status=432), SourcebookError, "Upgrade"),
        ("tavily", Served(status=429), TransientError, "HTTP 429"),
    ],
)
def test_a_failed_search_is_not_an_empty_one(site, engine, served, kind, words):
    site.pages["/search"] = served
    with pytest.raises(SourcebookError, match=f"search failed.*{words}") as raised:
        search(**{f"{engine}_url": site.url}, tavily_api_key=TAVILY_KEY)
    assert raised.type is kind and TAVILY_KEY not in str(raised.value)
