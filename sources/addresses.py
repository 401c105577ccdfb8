"""Which addresses a URL from a search result, a redirect or a model may reach. No network is used here."""

import ipaddress
from collections.abc import Iterable

# IPv6 ranges whose last 32 bits are the IPv4 address really reached: mapped, compatible and NAT64.
_CARRIERS = [ipaddress.IPv6Network(each) for each in ("::ffff:0:0/96", "::/96", "64:ff9b::/96")]
_GLOBAL_UNICAST = ipaddress.IPv6Network("2000::/3")
# Not public, though some versions of Python say so. The last is Azure's host agent.
_SPECIAL = [ipaddress.IPv4Network(each) for each in ("192.0.0.0/24", "192.88.99.0/24", "168.63.129.16/32")]


def is_public(address: str) -> bool:
    try:
        ip = ipaddress.ip_address(address)
    except ValueError:
        return False
    if isinstance(ip, ipaddress.IPv4Address):
        return ip.is_global and not ip.is_multicast and not any(ip in network for network in _SPECIAL)
    if any(ip in network for network in _CARRIERS):
        return is_public(str(ipaddress.IPv4Address(int(ip) & 0xFFFFFFFF)))
    return ip.is_global and ip in _GLOBAL_UNICAST and not ip.sixtofour and not ip.teredo


def is_allowed(host: str, port: int, allowed: Iterable[str]) -> bool:
    """Whether `web_allowed_hosts` names this host: as `host`, `host:port` or `*.domain`."""
    host = host.lower().rstrip(".")
    written = f"[{host}]" if ":" in host else host
    return any(
        entry in (host, written, f"{written}:{port}") or (entry.startswith("*.") and host.endswith(entry[1:]))
        for entry in (each.strip().lower() for each in allowed)
    )
