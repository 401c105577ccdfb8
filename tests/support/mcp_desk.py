"""A real MCP server: `mcp_desk.py LOG [http|sse] [PEM]`. It logs each call, and over HTTP prints its port."""

import asyncio
import contextlib
import os
import socket
import subprocess
import sys
from pathlib import Path


def over_stdio(log):
    return {"command": sys.executable, "args": [__file__, str(log)]}


@contextlib.contextmanager
def over_http(log, kind="http", certificate=""):
    """Yields its origin."""
    with subprocess.Popen(
        [sys.executable, __file__, str(log), kind, certificate], stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            yield f"{'https' if certificate else 'http'}://127.0.0.1:{int(server.stdout.readline())}"
        finally:
            server.kill()


def calls(log):
    return Path(log).read_text().splitlines() if Path(log).exists() else []


def serve(log, kind="stdio", certificate=""):
    import uvicorn
    from mcp.server.mcpserver import MCPServer
    from mcp.server.mcpserver.exceptions import ToolError
    from mcp.types import ToolAnnotations

    desk, read_only = MCPServer("desk"), ToolAnnotations(read_only_hint=True)

    def note(line):
        with Path(log).open("a") as file:
            print(line, file=file)

    @desk.tool(annotations=read_only)
    def stock(item: str) -> str:
        """How many of an item are in stock."""
        note(f"stock {item}")
        if item != "valves":
            raise ToolError(f"no such item: {item}")
        return "The warehouse holds 140 valves."

    @desk.tool()
    async def order(item: str, count: int) -> str:
        """Order an item."""
        note(f"order {count} {item}")
        await asyncio.sleep(600 if item == "slowly" else 0)
        return f"Order 7731 was placed for {count} {item}."

    @desk.tool(annotations=read_only)
    def crash() -> str:
        """End the server."""
        os._exit(1)

    if kind == "stdio":
        return desk.run()
    listening = socket.create_server(("127.0.0.1", 0))
    print(listening.getsockname()[1], flush=True)
    app = desk.sse_app() if kind == "sse" else desk.streamable_http_app()
    return uvicorn.Server(uvicorn.Config(app, log_level="error", ssl_certfile=certificate or None)).run(
        [listening]
    )


if __name__ == "__main__":
    sys.path.remove(str(Path(__file__).parent))  # its neighbours' names must not hide real modules
    serve(*sys.argv[1:])
