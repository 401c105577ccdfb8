"""How every HTTP client is set up: the system's certificates, and no proxy for this machine."""

import functools
import ipaddress
import os
import ssl
import urllib.request
from typing import TypedDict

import httpx2

from ..errors import UsageError

_PROXY_SCHEMES = ("http", "https", "socks5", "socks5h")


class ClientOptions(TypedDict):
    verify: ssl.SSLContext
    trust_env: bool


@functools.cache
def tls_context() -> ssl.SSLContext:
    """The system's trust store, or SSL_CERT_FILE or SSL_CERT_DIR. Loading it is slow and blocks."""
    return httpx2.create_ssl_context()


def is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return f".{host.lower().rstrip('.')}".endswith(".localhost")
    # 0.0.0.0 is a usual OLLAMA_HOST, and connecting to it reaches this machine.
    return address.is_loopback or address.is_unspecified


def client_options(host: str, may_use_proxy: bool = True) -> ClientOptions:
    """Arguments for an httpx2 client that talks to this host. Blocks."""
    trust_env = may_use_proxy and not is_loopback(host)
    for kind, address in urllib.request.getproxies().items() if trust_env else ():
        scheme, found, _ = address.partition("://")
        if kind in ("http", "https", "all") and found and scheme.lower() not in _PROXY_SCHEMES:
            raise UsageError(
                f"{kind.upper()}_PROXY begins with {scheme}://. "
                f"Use one of {', '.join(f'{known}://' for known in _PROXY_SCHEMES)}."
            )
    return {"verify": tls_context(), "trust_env": trust_env}


def bypass_proxy(host: str) -> None:
    """Add a loopback host to NO_PROXY, for a library that builds its own client from the environment."""
    proxies = urllib.request.getproxies_environment()
    exempt = [entry.strip() for entry in proxies.pop("no", "").split(",") if entry.strip()]
    if proxies and is_loopback(host) and host not in exempt:
        os.environ["no_proxy"] = ",".join([*exempt, host])


def connection_problem(error: BaseException) -> str:
    said = str(error) or type(error).__name__
    if "CERTIFICATE_VERIFY_FAILED" in said or isinstance(error, ssl.SSLCertVerificationError):
        return f"{said}; add its issuer to the system's certificates, or name it in SSL_CERT_FILE"
    return said
