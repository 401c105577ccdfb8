import socket

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from sourcebook.app.server import serve as serve_for_good
from sourcebook.app.server.guard import MAX_BODY_BYTES
from sourcebook.app.server.listening import listening
from sourcebook.errors import SourcebookError, UsageError
from support.handbook import SIMPLE

TOKEN = "a-token-of-enough-length"


def socket_status(client, host=None, **options):
    """The handshake's status. It always goes to the test's own server, whatever Host it gives."""
    address = client.base_url
    try:
        with (
            socket.create_connection((address.host, address.port)) as line,
            connect(f"ws://{host or address.netloc.decode()}/ws/s", sock=line, **options),
        ):
            return 101
    except InvalidStatus as refusal:
        return refusal.response.status_code


def test_a_foreign_host_or_origin_is_refused_over_http_and_websocket(serve):
    client = serve(files=None, server_allowed_hosts=["books.example"])
    port = client.base_url.port
    for host, allowed in [
        *((host, True) for host in (f"localhost:{port}", f"[::1]:{port}", "books.example")),
        *((host, False) for host in ("other.example", f"127.0.0.1.other.example:{port}")),
    ]:
        assert client.get("/health", headers={"host": host}).status_code == (200 if allowed else 403), host
        assert socket_status(client, host) == (101 if allowed else 403), host
    for origin, allowed in [
        *((origin, True) for origin in (client.url, "https://books.example")),
        *((origin, False) for origin in ("https://other.example", "null", f"http://127.0.0.1:{port + 1}")),
    ]:
        assert client.get("/runs", headers={"origin": origin}).status_code == (200 if allowed else 403), (
            origin
        )
        assert socket_status(client, origin=origin) == (101 if allowed else 403), origin


def test_with_a_token_every_route_that_holds_data_needs_it(serve):
    client = serve(files=None, server_token=TOKEN)
    routes = client.ok("GET", "/openapi.json")["paths"]
    unguarded = {
        path
        for path, methods in routes.items()
        for method in methods
        for headers in ({}, {"authorization": "Bearer wrong"})
        if client.request(method, path, headers=headers).status_code != 401
    }
    assert unguarded == {"/health", "/login"}
    assert socket_status(client) == 401
    bearer = {"authorization": f"Bearer {TOKEN}"}
    assert client.get("/runs", headers=bearer).status_code == 200
    assert socket_status(client, additional_headers=bearer) == 101

    assert client.post("/login", json={"token": "wrong"}).status_code == 401
    cookie = client.post("/login", json={"token": TOKEN}).headers["set-cookie"]
    assert "HttpOnly" in cookie and "SameSite=strict" in cookie and TOKEN not in cookie
    assert client.get("/runs").status_code == 200


def test_it_will_not_start_open_to_the_network_or_on_a_taken_port(tmp_path):
    home = {"home": tmp_path / "home"}
    with pytest.raises(UsageError, match="SOURCEBOOK_SERVER_TOKEN"), listening(home, "0.0.0.0", 0):
        pass
    with pytest.raises(UsageError, match="at least 16"):
        serve_for_good(home | {"server_token": "short"}, "127.0.0.1", 0)
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(SourcebookError, match="--port"):
        serve_for_good(home, "127.0.0.1", taken.getsockname()[1])


def test_a_request_cannot_name_a_path_an_endpoint_or_a_command(client, tmp_path):
    session = client.ask(SIMPLE)["payload"]["thread_id"]
    forbidden = {
        "sources": [str(tmp_path)],
        "home": str(tmp_path),
        "skills_dir": str(tmp_path),
        "mcp_config": str(tmp_path),
        "model": "openai:gpt-4.1-mini",
        "base_url": client.url,
        "mcp_servers": {"desk": {"command": "true"}},
        "settings": {"home": str(tmp_path)},
    }
    for path, body in [
        *((path, {"message": SIMPLE}) for path in ("/chat/agentic", "/runs")),
        *((f"/sessions/{session}/{verb}", {}) for verb in ("resume", "refresh")),
        ("/verify", {"text": SIMPLE}),
    ]:
        for name, value in forbidden.items():
            reply = client.post(path, json=body | {name: value})
            assert (reply.status_code, name in reply.json()["detail"]) == (422, True)


def test_bad_input_is_refused_in_a_sentence_and_starts_nothing(client):
    for body, word in [
        ({"message": "  "}, "empty"),
        ({"message": "x" * 8001}, "8000"),
        ({"message": SIMPLE, "session_id": "a/b"}, "session_id"),
        ({"message": SIMPLE, "planner_max_tasks": 0}, "planner_max_tasks"),
        ([SIMPLE], "body"),
    ]:
        reply = client.post("/runs", json=body)
        assert reply.status_code in (400, 422) and word in reply.json()["detail"]
    for content in (b"{", b'{"message": "\\ud800"}', b"\xff"):
        assert client.post(
            "/runs", content=content, headers={"content-type": "application/json"}
        ).is_client_error
    assert client.ok("GET", "/runs")["runs"] == []


def test_bodies_and_uploads_have_limits_even_without_a_declared_length(serve, tmp_path):
    client = serve(files=None, max_file_mb=2)
    large = b" " * (MAX_BODY_BYTES + 1)
    for content in (large, iter([large])):
        reply = client.post("/runs", content=content, headers={"content-type": "application/json"})
        assert (reply.status_code, "1,000,000" in reply.json()["detail"]) == (413, True)
    reply = client.post("/documents", files={"files": ("big.txt", large * 3)})
    assert (reply.status_code, "2 MB" in reply.json()["detail"]) == (413, True)
    assert client.upload({"fits.txt": b"A sentence." + large})["added"] == ["fits.txt"]
    assert not list(tmp_path.rglob("big.txt"))
