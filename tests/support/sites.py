"""A web site on loopback, which is a SearXNG and a Tavily too."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


@dataclass
class Served:
    body: bytes | str | dict = b""
    type: str = "text/html; charset=utf-8"
    status: int = 200
    headers: dict = field(default_factory=dict)
    drip: float = 0.0  # seconds between one byte and the next


def html(title, *paragraphs):
    body = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)
    return Served(f"<html><head><title>{title}</title></head><body><main>{body}</main></body></html>")


def redirect(location):
    return Served(status=302, headers={"location": location})


def results(*urls, **fields):
    hits = [
        {"url": url, "title": "A hit", "content": "A snippet, which is never evidence.", **fields}
        for url in urls
    ]
    return Served({"results": hits, "unresponsive_engines": []}, "application/json")


@dataclass
class Visit:
    target: str
    headers: dict
    body: dict | None


class Site:
    """`pages` maps a path to what is Served there, or to a function that returns it."""

    def __init__(self, pages=None, tls=None):
        self._tls = tls
        self.pages, self.visits = dict(pages or {}), []
        self.closing = threading.Event()

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.site = self
        self.port = self._server.server_port
        self.host = f"127.0.0.1:{self.port}"
        if self._tls:
            self._server.socket = self._tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"{'https' if self._tls else 'http'}://{self.host}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    @property
    def paths(self):
        return [urlsplit(visit.target).path for visit in self.visits]

    @property
    def settings(self):
        return {"searxng_url": self.url, "web_allowed_hosts": [self.host]}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site, sent = self.server.site, self.rfile.read(int(self.headers.get("content-length", 0)))
        site.visits.append(
            Visit(self.path, {k.lower(): v for k, v in self.headers.items()}, json.loads(sent or "null"))
        )
        served = site.pages.get(urlsplit(self.path).path, Served("Not found", status=404))
        served = served() if callable(served) else served
        body = json.dumps(served.body) if isinstance(served.body, dict) else served.body
        body = body.encode() if isinstance(body, str) else body
        try:
            self.send_response(served.status)
            for name, value in {"content-type": served.type, **served.headers}.items():
                self.send_header(name, value)
            self.end_headers()
            while served.drip and body and not site.closing.wait(served.drip):
                self.wfile.write(body[:1])
                body = body[1:]
            self.wfile.write(body)
        except ConnectionError:
            pass  # the client reached one of its limits

    do_POST = do_GET

    def log_message(self, *_):
        pass
