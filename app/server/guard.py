"""Who may speak to the server, and how much they may send."""

import hmac
import ipaddress
import socket
from urllib.parse import urlsplit

from fastapi import HTTPException, Response
from fastapi.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ...settings import Settings
from .replies import refusal

MAX_BODY_BYTES = 1_000_000
UPLOAD_PATH, DRAFT_PATH = "/documents", "/verify/file"
_OPEN_PATHS = ("/", "/docs", "/openapi.json", "/health", "/login")  # and /page/: none holds users' data
_FORM_BYTES = 100_000  # room for a form's own headers
_POLICY = (
    "default-src 'self'; img-src 'self' blob:; object-src 'none'; base-uri 'none'; form-action 'self'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"cache-control", b"private, no-cache"),
]


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def is_token(given: str, settings: Settings) -> bool:
    token = settings.server_token
    return token is None or _same(given, token.get_secret_value())


def cookie(connection: HTTPConnection, settings: Settings) -> tuple[str, str]:
    """The name and value that sign a browser in. Cookies ignore ports, so the name holds ours."""
    token = settings.server_token.get_secret_value() if settings.server_token else ""
    return f"sourcebook-{connection.scope['server'][1]}", hmac.digest(token.encode(), b"page", "sha256").hex()


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings, host: str) -> None:
        self._app, self._settings = app, settings
        self._listed = {name.lower() for name in settings.server_allowed_hosts}
        self._own = {host.lower()} | (set() if is_loopback(host) else {socket.gethostname().lower()})

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *_HEADERS]
            await send(message)

        connection = HTTPConnection(scope)
        limit, too_large = self._limit(scope)
        refused = self._refusal(connection)
        if not refused and int(connection.headers.get("content-length", 0)) > limit:
            refused = refusal(413, too_large)
        await (refused or self._app)(scope, _limited(receive, limit, too_large), send_with_headers)
        return None

    def _refusal(self, connection: HTTPConnection) -> Response | None:
        host, origin = connection.headers.get("host", "").lower(), connection.headers.get("origin")
        name = _hostname(f"//{host}")
        if not (is_loopback(name) or name in {*self._own, *self._listed, connection.scope["server"][0]}):
            return refusal(403, "This Host is not the server's. To allow it, set `server_allowed_hosts`.")
        # A proxy in front may rewrite Host, so a listed name is also good as an Origin.
        if origin and origin.lower().partition("://")[2] != host and _hostname(origin) not in self._listed:
            return refusal(403, "Requests from another site's pages are refused.")
        path = connection.scope["path"]
        if path in _OPEN_PATHS or path.startswith("/page/") or self._is_signed_in(connection):
            return None
        message = "Send the server's token, as 'Authorization: Bearer TOKEN'."
        return refusal(401, message, {"WWW-Authenticate": "Bearer"})

    def _is_signed_in(self, connection: HTTPConnection) -> bool:
        scheme, _, given = connection.headers.get("authorization", "").partition(" ")
        if is_token(given.strip() if scheme.lower() == "bearer" else "", self._settings):
            return True
        name, value = cookie(connection, self._settings)
        return _same(connection.cookies.get(name, ""), value)

    def _limit(self, scope: Scope) -> tuple[int, str]:
        if scope["path"] in (UPLOAD_PATH, DRAFT_PATH):
            megabytes = self._settings.max_file_mb
            return (
                int(megabytes * 1e6) + _FORM_BYTES,
                f"An upload may be {megabytes:g} MB at most (`max_file_mb`).",
            )
        return MAX_BODY_BYTES, f"A request may be {MAX_BODY_BYTES:,} bytes at most."


def _limited(receive: Receive, limit: int, too_large: str) -> Receive:
    """A body sent in chunks declares no length, so it is counted as it comes."""
    received = 0

    async def counted() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received > limit:
            raise HTTPException(413, too_large)
        return message

    return counted


def _hostname(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


def _same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode())
