"""Proxies on loopback. Whatever host is asked for, they pass the connection to one loopback port."""

import contextlib
import socket
import socketserver
import threading


class Proxy:
    """Speaks HTTP (plain and CONNECT) and SOCKS5. `asked` lists the hosts or URLs that clients named."""

    def __init__(self, port):
        self.port, self.asked = port, []

    def __enter__(self):
        self._server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Handler)
        self._server.daemon_threads, self._server.proxy = True, self
        self.host = f"127.0.0.1:{self._server.server_address[1]}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


class _Handler(socketserver.BaseRequestHandler):
    def handle(self):
        client, proxy = self.request, self.server.proxy
        first = client.recv(65536)
        if first[:1] == b"\x05":
            client.sendall(b"\x05\x00")
            proxy.asked.append(client.recv(512)[5:-2].decode(errors="replace"))
            client.sendall(b"\x05\x00\x00\x01" + bytes(6))
            first = b""
        else:
            method, target, _ = first.split(b" ", 2)
            proxy.asked.append(target.decode())
            if method == b"CONNECT":
                client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
                first = b""
        with socket.create_connection(("127.0.0.1", proxy.port)) as server:
            server.sendall(first)
            threading.Thread(target=_relay, args=(client, server), daemon=True).start()
            _relay(server, client)


def _relay(source, sink):
    with contextlib.suppress(OSError):  # either side may hang up first
        while data := source.recv(65536):
            sink.sendall(data)
        sink.shutdown(socket.SHUT_WR)
