"""Telling an endpoint on the user's own machine or network from one on the internet."""

from __future__ import annotations

import socket
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import urlsplit

# `.internal` covers host.docker.internal and host.containers.internal, and `.ts.net` is a Tailscale network.
_PRIVATE_SUFFIXES = (".localhost", ".localdomain", ".local", ".internal", ".lan", ".home", ".home.arpa", ".ts.net")


def is_local_address(url: str) -> bool:
    """True if a URL is on the user's own machine or network. It goes by the URL's text, and looks no name up."""
    host = host_of(url)
    if not host:
        return False
    if address := _as_address(host):
        return not address.is_global
    # A name with no dot is `localhost`, a container's service or a machine on the same network.
    return "." not in host or host.endswith(_PRIVATE_SUFFIXES)


def host_of(url: str) -> str:
    """Returns the host of an HTTP URL, and nothing for any other text."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return ""
    return (parts.hostname or "").rstrip(".") if parts.scheme in ("http", "https") else ""


def _as_address(host: str) -> IPv4Address | IPv6Address | None:
    """Returns a host as an IP address, so that a private one can be told from a public one, or None for a name."""
    try:
        # Unlike `ip_address`, `inet_aton` reads short forms such as 127.1.
        return ip_address(host if ":" in host else socket.inet_aton(host))
    except (OSError, ValueError):
        return None
