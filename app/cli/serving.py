"""The commands that start a server."""

from argparse import Namespace

from .options import open_book, settings_of
from .output import DONE


def serve(args: Namespace) -> int:
    from .. import server

    server.serve(settings_of(args), args.host, args.port)
    return DONE


def mcp(args: Namespace) -> int:
    from ..mcp_server import mcp_server

    with open_book(args) as book:
        mcp_server(book).run(show_banner=False)
    return DONE
