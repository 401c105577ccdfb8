"""Fetching one URL within the limits on address, robots.txt, redirects, size and time."""

import asyncio
import socket
import zlib
from collections import defaultdict
from dataclasses import dataclass
from typing import Any, TypedDict

import httpx2
from protego import Protego

from ..errors import ReadError
from ..models.network import client_options, connection_problem
from ..settings import Settings
from .addresses import is_allowed, is_public

AGENT = "sourcebook"
MOST_REDIRECTS = 5
_ROBOTS_BYTES = 512_000  # as much as RFC 9309 asks a crawler to read


class ForbiddenError(ReadError):
    """A rule forbids fetching it: its address, its scheme or robots.txt."""


class Post(TypedDict):
    json: dict[str, Any]
    headers: dict[str, str]


@dataclass
class Fetched:
    url: httpx2.URL
    status: int
    headers: httpx2.Headers
    body: bytes
    charset: str | None
    whole: bool  # false if it was longer than the limit


def parse_url(address: str, base: httpx2.URL | None = None) -> httpx2.URL:
    try:
        url = (base.join(address.strip()) if base else httpx2.URL(address.strip())).copy_with(fragment=None)
        usable = url.scheme in ("http", "https") and url.host and 0 < _port(url) < 65536
    except (httpx2.InvalidURL, ValueError):
        usable = False
    if not usable:
        raise ForbiddenError("it is not an http or https address")
    return url


def _port(url: httpx2.URL) -> int:
    return url.port if url.port is not None else 443 if url.scheme == "https" else 80


class Fetcher:
    """Every failure is a ReadError that gives the cause alone."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._robots: dict[httpx2.URL, Protego] = {}
        self._asking: defaultdict[httpx2.URL, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def page(self, url: httpx2.URL, trusted: bool) -> Fetched:
        fetched = await self.fetch(url, trusted, robots=True)
        if not 200 <= fetched.status < 300:
            raise ReadError(f"the server answered HTTP {fetched.status}")
        return fetched

    async def fetch(
        self, url: httpx2.URL, trusted: bool, robots: bool = False, post: Post | None = None
    ) -> Fetched:
        """`trusted` means that the user chose the URL, so that its own host may be a private one."""
        megabytes, seconds = self._settings.web_max_mb, self._settings.web_timeout
        try:
            async with asyncio.timeout(seconds):
                fetched = await self._follow(
                    url, url if trusted else None, int(megabytes * 1e6), robots, post
                )
        except TimeoutError:
            raise ReadError(f"it took longer than {seconds:g} s (web_timeout)") from None
        except (httpx2.HTTPError, httpx2.InvalidURL, OSError, UnicodeError, zlib.error) as error:
            raise ReadError(f"it could not be fetched: {connection_problem(error)}") from None
        if not fetched.whole:
            raise ReadError(f"it is over the limit of {megabytes:g} MB (web_max_mb)")
        return fetched

    async def _follow(
        self, url: httpx2.URL, chosen: httpx2.URL | None, limit: int, robots: bool, post: Post | None
    ) -> Fetched:
        for _ in range(MOST_REDIRECTS + 1):
            addresses = await self._addresses(url, chosen)
            if robots and not (await self._rules(url, chosen)).can_fetch(str(url), AGENT):
                raise ForbiddenError("the site's robots.txt forbids it")
            fetched = await _request(url, addresses, limit, post)
            # A POST carries a key, which must not follow a redirect.
            if post or fetched.status not in (301, 302, 303, 307, 308) or "location" not in fetched.headers:
                return fetched
            url = parse_url(fetched.headers["location"], url)
        raise ReadError(f"it redirects more than {MOST_REDIRECTS} times")

    async def _addresses(self, url: httpx2.URL, chosen: httpx2.URL | None) -> list[str]:
        """The checked addresses to connect to. None are needed for a host that the user named."""
        # No port is written for a scheme's usual one, so a move from http to https stays trusted.
        if chosen and (url.host, url.port) == (chosen.host, chosen.port):
            return []
        if is_allowed(url.host, _port(url), self._settings.web_allowed_hosts):
            return []
        addresses = await resolve(url.raw_host.decode(), _port(url))
        if not all(map(is_public, addresses)):
            raise ForbiddenError(f"{url.netloc.decode()} is a private address, and not in web_allowed_hosts")
        return addresses

    async def _rules(self, url: httpx2.URL, chosen: httpx2.URL | None) -> Protego:
        place = url.copy_with(raw_path=b"/robots.txt")
        async with self._asking[place]:
            if place not in self._robots:
                fetched = await self._follow(place, chosen, _ROBOTS_BYTES, False, None)
                if fetched.status >= 500:
                    raise ForbiddenError(f"the site's robots.txt answered HTTP {fetched.status}")
                text = fetched.body.decode("utf-8-sig", "replace") if fetched.status < 300 else ""
                self._robots[place] = await asyncio.to_thread(Protego.parse, text)
        return self._robots[place]


async def resolve(host: str, port: int) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(entry[4][0]) for entry in found))


async def _request(url: httpx2.URL, addresses: list[str], limit: int, post: Post | None) -> Fetched:
    """Connects to the very addresses that were checked, since a second look-up could give others."""
    headers = {"host": url.netloc.decode(), "user-agent": AGENT, "accept-encoding": "gzip"}
    headers |= post["headers"] if post else {}
    *others, last = [url.copy_with(host=address) for address in addresses] or [url]
    # A proxy would look the name up for itself, so only hosts that the user named go through one.
    client = await asyncio.to_thread(lambda: httpx2.AsyncClient(**client_options(url.host, not addresses)))

    async def send(target: httpx2.URL, connect: float | None) -> httpx2.Response:
        request = client.build_request(
            "POST" if post else "GET",
            target,
            headers=headers,
            json=post["json"] if post else None,
            timeout=httpx2.Timeout(None, connect=connect),
            extensions={"sni_hostname": url.raw_host.decode()} if addresses else {},
        )
        return await client.send(request, stream=True)

    async with client:
        for target in others:
            try:
                return await _read(url, await send(target, 3), limit)
            except (httpx2.ConnectError, httpx2.ConnectTimeout):
                continue  # often an IPv6 address on a network without it
        return await _read(url, await send(last, None), limit)


async def _read(url: httpx2.URL, response: httpx2.Response, limit: int) -> Fetched:
    body, received = bytearray(), 0
    encoding = response.headers.get("content-encoding", "").lower()
    unpacker = zlib.decompressobj(zlib.MAX_WBITS | 32) if encoding in ("gzip", "x-gzip", "deflate") else None
    try:
        if encoding in ("br", "zstd"):
            raise ReadError(f"it is compressed with {encoding}, which was not asked for")
        if not response.has_redirect_location:
            async for chunk in response.aiter_raw():
                received += len(chunk)
                body += unpacker.decompress(chunk, limit + 1 - len(body)) if unpacker else chunk
                if max(received, len(body)) > limit:
                    break
    finally:
        await response.aclose()
    whole = max(received, len(body)) <= limit
    if whole and received and unpacker and not unpacker.eof:
        raise ReadError("it stopped before its end")
    return Fetched(
        url, response.status_code, response.headers, bytes(body[:limit]), response.charset_encoding, whole
    )
