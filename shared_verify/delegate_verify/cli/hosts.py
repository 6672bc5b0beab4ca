"""Choosing the hosts that a command works on."""

from __future__ import annotations

from delegate_verify import plugins
from delegate_verify.errors import InputError
from delegate_verify.hosts.base import Host
from delegate_verify.support.fields import suggestion


def known_hosts() -> dict[str, Host]:
    """Returns every adapter's host by its name, whether or not that host is installed."""
    return {host.name: host for host in reversed(plugins.collect("delegate_verify_hosts"))}


def choose_hosts(name: str | None) -> list[Host]:
    """Returns the host with this name, or for None every host that is on this machine."""
    hosts = known_hosts()
    if name is None:
        return [host for _, host in sorted(hosts.items()) if host.is_present()]
    if name.lower() not in hosts:
        raise InputError(f"unknown host {name!r}; {suggestion(name, sorted(hosts))}")
    return [hosts[name.lower()]]


def no_host_found() -> str:
    """Returns the message for a machine on which no host is installed."""
    return f"no host was found on PATH (looked for {' and '.join(sorted(known_hosts()))})"
