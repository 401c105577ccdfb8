"""A real HTTP server that speaks OpenAI's two chat APIs and says what a test tells it to."""

import json
import threading
import time
import uuid
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from sourcebook.models.tokens import count_tokens

KEY = "sk-scripted-0123456789abcdef"
_LENGTH_FIELDS = ("max_tokens", "max_completion_tokens", "max_output_tokens")


@dataclass
class Request:
    body: dict
    headers: dict
    path: str
    started: float = field(default_factory=time.monotonic)
    ended: float | None = None
    output_tokens: int = 0

    @property
    def on_responses(self):
        return urlsplit(self.path).path.endswith("/responses")

    @property
    def messages(self):
        return self.body["input" if self.on_responses else "messages"]

    def said_by(self, role):
        return "\n\n".join(m.get("content") or "" for m in self.messages if m.get("role") == role)

    @property
    def system(self):
        return self.said_by("system")

    @property
    def user(self):
        return self.said_by("user")

    @property
    def tool_results(self):
        if self.on_responses:
            return [m["output"] for m in self.messages if m["type"] == "function_call_output"]
        return [m["content"] for m in self.messages if m["role"] == "tool"]

    @property
    def schema(self):
        if self.on_responses:
            return self.body.get("text", {}).get("format", {}).get("name")
        return self.body.get("response_format", {}).get("json_schema", {}).get("name")

    @property
    def max_tokens(self):
        return next(filter(None, map(self.body.get, _LENGTH_FIELDS)), None)

    @property
    def input_tokens(self):
        """The messages, and the schema and tools too, as a provider bills them."""
        attached = [self.body[name] for name in ("response_format", "tools") if name in self.body]
        return sum(4 + count_tokens(str(m.get("content") or "")) for m in self.messages) + sum(
            count_tokens(json.dumps(each, separators=(",", ":"), ensure_ascii=False)) for each in attached
        )


@dataclass
class Reply:
    content: str | dict | None = None
    tool_calls: list = field(default_factory=list)  # (name, arguments)
    finish_reason: str | None = None
    message: dict = field(default_factory=dict)  # further fields, such as refusal
    call_fields: dict = field(default_factory=dict)  # further fields of each tool call
    usage: dict | None = field(default_factory=dict)  # overrides the counts; None sends no usage
    status: int = 200
    body: dict | list | str | None = None  # sent in place of a completion
    headers: dict = field(default_factory=dict)
    delay: float = 0.0
    drop: bool = False  # hang up half way through the body

    @classmethod
    def error(cls, status, message, headers=None, **fields):
        return cls(status=status, body={"error": {"message": message, **fields}}, headers=headers or {})


def in_turn(*replies):
    """A `respond` that gives these replies in order, and then the last one for ever."""
    waiting = list(replies)
    return lambda request: waiting.pop(0) if len(waiting) > 1 else waiting[0]


class ScriptedServer:
    """`respond` takes a Request and returns text, a dict (sent as JSON content) or a Reply."""

    def __init__(self, respond, delay=0.0, tls=None):
        self.respond, self.delay, self._tls = respond, delay, tls
        self.requests = []
        self._errors = []
        self._closing = threading.Event()

    def __enter__(self):
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.script = self
        if self._tls:
            self._server.socket = self._tls.wrap_socket(self._server.socket, server_side=True)
        self.origin = f"{'https' if self._tls else 'http'}://127.0.0.1:{self._server.server_port}"
        # Ports come round again, and the gateway remembers what each address refused.
        self.url = f"{self.origin}/{uuid.uuid4().hex[:8]}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()
        if self._errors:
            raise self._errors[0]

    @property
    def settings(self):
        return {"model": "openai:gpt-4.1-mini", "base_url": self.url, "api_key": KEY}

    @property
    def most_at_once(self):
        return max(
            sum(other.started <= each.started < (other.ended or float("inf")) for other in self.requests)
            for each in self.requests
        )

    def _answer(self, request):
        self.requests.append(request)
        try:
            reply = self.respond(request)
        except Exception as error:  # a fault in the test's own script, raised when the server closes
            self._errors.append(error)
            reply = Reply.error(400, f"the script failed: {error!r}")
        reply = reply if isinstance(reply, Reply) else Reply(reply)
        self._closing.wait(self.delay + reply.delay)
        make = _response if request.on_responses else _completion
        body = make(request, reply) if reply.body is None else reply.body
        request.ended = time.monotonic()
        return reply, (body if isinstance(body, str) else json.dumps(body)).encode()


def _text(value):
    return json.dumps(value, ensure_ascii=False) if isinstance(value, dict) else value


def _completion(request, reply):
    message = {"role": "assistant", "content": _text(reply.content), **reply.message}
    calls = [{"name": name, "arguments": _text(arguments)} for name, arguments in reply.tool_calls]
    if calls:
        turn = len(request.body["messages"])
        message["tool_calls"] = [
            {"id": f"call_{turn}_{n}", "type": "function", "function": call, **reply.call_fields}
            for n, call in enumerate(calls)
        ]
    request.output_tokens = count_tokens((message["content"] or "") + "".join(c["arguments"] for c in calls))
    finish = reply.finish_reason or ("tool_calls" if calls else "stop")
    body = {
        "id": "chatcmpl-scripted",
        "object": "chat.completion",
        "created": 0,
        "model": request.body["model"],
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
    }
    if reply.usage is not None:
        usage = {
            "prompt_tokens": request.input_tokens,
            "completion_tokens": request.output_tokens,
        } | reply.usage
        body["usage"] = {"total_tokens": usage["prompt_tokens"] + usage["completion_tokens"]} | usage
    return body


def _response(request, reply):
    turn = len(request.messages)
    output = [{"type": "reasoning", "id": f"rs_{turn}", "summary": [], "encrypted_content": f"sealed-{turn}"}]
    if reply.content:
        text = {"type": "output_text", "text": _text(reply.content), "annotations": []}
        output.append({"type": "message", "id": f"msg_{turn}", "role": "assistant", "content": [text]})
    for n, (name, arguments) in enumerate(reply.tool_calls):
        ids = {"id": f"fc_{turn}_{n}", "call_id": f"call_{turn}_{n}"}
        output.append({"type": "function_call", "name": name, "arguments": _text(arguments), **ids})
    request.output_tokens = count_tokens(_text(reply.content) or "")
    usage = {"input_tokens": request.input_tokens, "output_tokens": request.output_tokens}
    cut_off = reply.finish_reason == "length"
    return {
        "id": f"resp_{turn}",
        "object": "response",
        "model": request.body["model"],
        "status": "incomplete" if cut_off else "completed",
        "incomplete_details": {"reason": "max_output_tokens"} if cut_off else None,
        "output": output,
        "usage": usage | {"total_tokens": sum(usage.values())},
    }


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        length = int(self.headers["content-length"])
        sent = self.rfile.read(length)
        if len(sent) < length:
            return  # the client was killed
        headers = {name.lower(): value for name, value in self.headers.items()}
        reply, body = self.server.script._answer(Request(json.loads(sent), headers, self.path))
        try:
            self.send_response(reply.status)
            for name, value in {
                "content-type": "application/json",
                "content-length": len(body),
                **reply.headers,
            }.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body[: len(body) // 2] if reply.drop else body)
        except ConnectionError:
            pass  # the client gave up, as some tests mean it to

    def log_message(self, *_):
        pass
