"""Proxies and certificates, for every kind of client. The `.test` hosts are only ever named to a proxy."""

import asyncio
import os
import ssl

import pytest
import trustme

from sourcebook.errors import ModelError, ReadError, UsageError
from sourcebook.models.embedding_endpoint import embed_remotely
from sourcebook.models.network import is_loopback, tls_context
from sourcebook.settings import Settings
from sourcebook.sources.tools import Toolbox
from sourcebook.sources.web import Web
from support import mcp_desk
from support.embeddings import embedding_site
from support.gateways import Run
from support.proxies import Proxy
from support.scripted import ScriptedServer, in_turn
from support.sites import Site, html

FEES = {"/fees": html("Fees", "A permit costs 240 euros.")}


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    for name in [*os.environ, "no_proxy"]:
        if name.lower().endswith("_proxy") or name.startswith("SSL_CERT_"):
            monkeypatch.setenv(name, "")  # so that it is restored even if the product sets it
            monkeypatch.delenv(name)
    tls_context.cache_clear()
    yield
    tls_context.cache_clear()


@pytest.fixture
def company(tmp_path):
    """A company's own certificate authority, and the files of a server that it vouches for."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    authority.issue_cert("127.0.0.1", "models.test").private_key_and_cert_chain_pem.write_to_path(
        "server.pem"
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("server.pem")
    return context


def install_authority(monkeypatch):
    """As if it were in the system's store, which no variable names."""
    paths = ssl.get_default_verify_paths()._replace(openssl_cafile=os.path.abspath("authority.pem"))  # noqa: PTH100
    monkeypatch.setattr(ssl, "get_default_verify_paths", lambda: paths)
    tls_context.cache_clear()


def port(server):
    return int(server.origin.rpartition(":")[2])


def read(url):
    return asyncio.run(Web(Settings()).page(url, trusted=True)).text


def embed(url):
    return embed_remotely(["abc"], Settings(embedding_base_url=f"{url}/v1", model_max_attempts=1)).tolist()


def connect_to(url):
    async def work():
        async with Toolbox(Settings(mcp_servers={"desk": {"url": url}}, tool_timeout=120)) as box:
            return box.problems or (await box.call("stock", {"item": "valves"}))[1]

    return asyncio.run(work())


@pytest.mark.parametrize("variable", ["HTTP_PROXY", "all_proxy"])
def test_loopback_never_uses_a_proxy(variable, monkeypatch):
    with ScriptedServer(in_turn("Yes.")) as server, Site(FEES) as site, embedding_site() as vectors:  # noqa: SIM117
        with Proxy(port(server)) as proxy:
            monkeypatch.setenv(variable, f"http://{proxy.host}")
            monkeypatch.setenv("OLLAMA_HOST", f"localhost:{port(server)}")
            assert Run(model="ollama:small").text() == Run(server).text() == "Yes."
            assert "240 euros" in read(f"{site.url}/fees") and embed(vectors.url) == [[3, 1]]
    assert proxy.asked == []


def test_nor_does_it_under_another_integration(monkeypatch):
    with Site() as site, Proxy(site.port) as proxy:
        monkeypatch.setenv("HTTP_PROXY", f"http://{proxy.host}")
        with pytest.raises(ModelError, match="not found"):
            Run(model="anthropic:local", base_url=site.url, api_key="unused").text()
    assert (proxy.asked, site.paths) == ([], ["/v1/messages"])


def test_what_counts_as_loopback():
    assert all(map(is_loopback, ["localhost", "LOCALHOST.", "llm.localhost", "127.8.0.1", "::1", "0.0.0.0"]))
    assert not any(map(is_loopback, ["notlocalhost", "localhost.example.org", "10.0.0.1"]))


@pytest.mark.parametrize(("variable", "scheme"), [("HTTPS_PROXY", "http"), ("ALL_PROXY", "socks5")])
def test_other_hosts_are_reached_through_the_proxy(variable, scheme, company, monkeypatch):
    install_authority(monkeypatch)
    with ScriptedServer(in_turn("Yes."), tls=company) as server, Proxy(port(server)) as proxy:
        monkeypatch.setenv(variable, f"{scheme}://{proxy.host}")
        assert Run(server, base_url="https://models.test/v1").text() == "Yes."
    assert proxy.asked[0].startswith("models.test")


def test_a_proxy_of_an_unknown_kind_is_named(monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "socks://127.0.0.1:1")
    with pytest.raises(UsageError, match=r"ALL_PROXY begins with socks://.*socks5://"):
        Run(model="m", base_url="https://models.test/v1").text()


def test_the_systems_certificates_are_trusted_and_no_others(company, monkeypatch):
    with (
        ScriptedServer(in_turn("Yes."), tls=company) as server,
        Site(FEES, company) as site,
        embedding_site(tls=company) as vectors,
    ):
        clients = {
            "Yes.": Run(server, model_max_attempts=1).text,
            "240 euros": lambda: read(f"{site.url}/fees"),
            "[[3.0, 1.0]]": lambda: str(embed(vectors.url)),
        }
        for client in clients.values():
            with pytest.raises((ModelError, ReadError), match="system's certificates"):
                client()
        install_authority(monkeypatch)
        assert all(expected in client() for expected, client in clients.items())


@pytest.mark.parametrize(("kind", "path"), [("http", "mcp"), ("sse", "sse")])
def test_mcp_trusts_them_too_and_uses_no_proxy_on_loopback(kind, path, company, monkeypatch):
    with mcp_desk.over_http("log", kind, "server.pem") as origin, Site() as site, Proxy(site.port) as proxy:
        monkeypatch.setenv("HTTPS_PROXY", f"http://{proxy.host}")
        assert "CERTIFICATE_VERIFY_FAILED" in connect_to(f"{origin}/{path}")[0]
        install_authority(monkeypatch)
        assert connect_to(f"{origin}/{path}") == "The warehouse holds 140 valves."
    assert proxy.asked == []
