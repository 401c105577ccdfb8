"""A real sourcebook server on loopback, and a client for it."""

import json
import threading
from contextlib import contextmanager

import httpx
from websockets.sync.client import connect

from sourcebook.app.server.listening import listening

from .author import author, is_writing
from .processes import until

ENDINGS = ("paused", "final_response", "error")


class Client(httpx.Client):
    def __init__(self, url, **options):
        super().__init__(base_url=url, timeout=60, trust_env=False, **options)
        self.url = url

    def ok(self, method, path, **options):
        response = self.request(method, path, **options)
        assert response.is_success, response.text
        return response.json() if response.content else None

    def ask(self, message, **options):
        return self.ok("POST", "/chat/agentic", json={"message": message, **options})

    def start(self, message, **options):
        return self.ok("POST", "/runs", json={"message": message, **options})["session_id"]

    def upload(self, files, **params):
        return self.ok("POST", "/documents", files=[("files", item) for item in files.items()], params=params)

    def events(self, session_id, after=0):
        return self.ok("GET", f"/sessions/{session_id}/events", params={"after": after})["events"]

    def status(self, session_id):
        return self.ok("GET", f"/sessions/{session_id}")["runs"][0]["status"]

    def until_idle(self, session_id):
        until(lambda: self.ok("GET", f"/sessions/{session_id}")["state"] == "idle")

    def socket(self, session_id, after=0, **options):
        address = f"{self.url.replace('http', 'ws', 1)}/ws/{session_id}?after={after}"
        return connect(address, proxy=None, max_size=None, close_timeout=1, **options)


def read_until(socket, *types):
    events = [json.loads(socket.recv(60))]
    while events[-1]["type"] not in (types or ENDINGS):
        events.append(json.loads(socket.recv(60)))
    return events


def stored(events):
    return [event for event in events if "seq" in event]


@contextmanager
def served(port=0, **settings):
    with listening(settings, "127.0.0.1", port) as (server, listener):
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            with Client(url) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()


class Gate:
    """A faithful model that holds back the sections whose prompt has some words, until it is opened."""

    def __init__(self, model, words=""):
        self._words, self._opened, self.held = words, threading.Event(), []
        model.respond = self

    def __call__(self, request):
        if is_writing(request) and self._words in request.user.partition("<question>")[2].partition("<")[0]:
            self.held.append(request)
            self._opened.wait(60)
        return author(request)

    def until_reached(self, count=1):
        until(lambda: len(self.held) >= count)

    def open(self):
        self._opened.set()
