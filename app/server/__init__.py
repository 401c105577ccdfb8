"""One process that serves the HTTP and WebSocket API, and the web page."""

from .listening import serve

__all__ = ["serve"]
