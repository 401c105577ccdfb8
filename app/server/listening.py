"""Bind the port, and serve until interrupted."""

import gc
import socket
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

import uvicorn

from ...errors import SourcebookError, UsageError
from ...settings import load_settings
from .application import application
from .guard import is_loopback
from .workspace import Workspace

MIN_TOKEN_CHARS = 16
_SECONDS_TO_FINISH_REQUESTS = 2


def serve(settings: Mapping[str, Any], host: str = "127.0.0.1", port: int = 8000) -> None:
    """Port 0 picks a free one. The address is written to standard error."""
    with listening(settings, host, port) as (server, listener):
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        print(f"sourcebook is at {address} (API reference: {address}/docs)", file=sys.stderr, flush=True)
        gc.freeze()  # or every full collection walks all that was imported, while requests wait
        with suppress(KeyboardInterrupt):  # how a server is meant to be stopped
            server.run([listener])


@contextmanager
def listening(
    settings: Mapping[str, Any], host: str, port: int
) -> Iterator[tuple[uvicorn.Server, socket.socket]]:
    chosen = load_settings(**settings).anchored()
    token = chosen.server_token.get_secret_value() if chosen.server_token else None
    if token is None and not is_loopback(host):
        raise UsageError(
            f"Serving on '{host}' would open your documents to the network. "
            "Set SOURCEBOOK_SERVER_TOKEN to a long secret first."
        )
    if token is not None and (len(token) < MIN_TOKEN_CHARS or not token.isascii()):
        raise UsageError(f"`server_token` should be at least {MIN_TOKEN_CHARS} ASCII characters.")
    with _bound(host, port) as listener, Workspace(chosen) as workspace:
        config = uvicorn.Config(
            application(workspace, host),
            loop="asyncio",
            log_level="warning",
            server_header=False,
            ws_max_size=4096,  # clients have nothing to say on a WebSocket
            ws_per_message_deflate=False,
            timeout_graceful_shutdown=_SECONDS_TO_FINISH_REQUESTS,
        )
        yield uvicorn.Server(config), listener


def _bound(host: str, port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise UsageError(f"A port is a number from 0 to 65535, not {port}.")
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=1024
        )
    except OSError as error:
        raise SourcebookError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Choose another with --port or --host."
        ) from error
    # Connections inherit this. Without it a reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
