"""HTTP requests from the child's machine, only to hosts that the user allowed."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from delegate_verify import limits
from delegate_verify.errors import UndecidableError
from delegate_verify.workspace.base import Workspace

if TYPE_CHECKING:
    from httpx import URL

_CURL_TIMED_OUT = 28
_CURL_MISSING = (None, 126, 127)


class NoAnswerError(Exception):
    """The server refused the connection, broke it off or redirected too often."""


@dataclass(frozen=True)
class HttpAnswer:
    """An HTTP response. `cut` is True if the body is incomplete, and `location` is the target of a redirect."""

    status: int
    body: str = ""
    cut: bool = False
    location: str = ""


def fetch(
    workspace: Workspace, method: str, url: str, allowed_hosts: Sequence[str], accepts: Callable[[int], bool]
) -> HttpAnswer:
    """Sends an `http` check's request, and follows redirects until there is none or `accepts` allows the status.

    The host of every request, redirects included, must be in `allowed_hosts`.
    """
    import httpx  # Slow to load, and few delegations need it.

    deadline = time.monotonic() + limits.HTTP_SECONDS
    try:
        # The parser that picks the host to connect to is the one that picks the host to check.
        address = httpx.URL(url)
        for _ in range(limits.HTTP_REDIRECTS + 1):
            _require_allowed(address, allowed_hosts)
            if workspace.is_local:
                response = _send_with_httpx(method, address, deadline)
            else:
                response = _send_with_curl(workspace, method, address, deadline)
            is_a_redirect = response.status // 100 == 3 and bool(response.location)
            if accepts(response.status) or not is_a_redirect:
                return response
            address = address.join(response.location)
    except (httpx.InvalidURL, UnicodeError) as error:
        raise UndecidableError(f"the address is not valid: {error}") from None
    raise NoAnswerError(f"more than {limits.HTTP_REDIRECTS} redirects")


def _require_allowed(address: URL, allowed_hosts: Sequence[str]) -> None:
    """Raises `UndecidableError` unless the address is HTTP or HTTPS and its host, or host and port, is allowed."""
    host = f"[{address.host}]" if ":" in address.host else address.host
    port = address.port or (443 if address.scheme == "https" else 80)
    names = {address.host, host, f"{host}:{port}"}
    if address.scheme not in ("http", "https") or names.isdisjoint(name.lower() for name in allowed_hosts):
        raise UndecidableError(f"{host}:{port} is not in `allow_hosts`")


def _timeout_error() -> UndecidableError:
    return UndecidableError(f"it did not answer within {limits.HTTP_SECONDS:g} s")


def _send_with_httpx(method: str, address: URL, deadline: float) -> HttpAnswer:
    """Sends one request from this process, and reads the body up to the size limit or the deadline."""
    import httpx  # Slow to load, and few delegations need it.

    body = bytearray()
    # Neither a proxy nor .netrc, and no compression, which could unpack far past the limit.
    client = httpx.Client(trust_env=False, timeout=limits.HTTP_SECONDS, headers={"accept-encoding": "identity"})
    try:
        with client, client.stream(method, address) as answer:
            location = answer.headers.get("location", "")
            if answer.headers.get("content-encoding", "identity") != "identity":
                return HttpAnswer(answer.status_code, cut=True, location=location)
            for chunk in answer.iter_raw():
                body += chunk
                if len(body) > limits.HTTP_BODY_BYTES or time.monotonic() > deadline:
                    break
            text = body.decode(answer.encoding or "utf-8", "replace")
            return HttpAnswer(answer.status_code, text, cut=not answer.is_closed, location=location)
    except httpx.TimeoutException:
        raise _timeout_error() from None
    except httpx.HTTPError as error:
        raise NoAnswerError(str(error) or type(error).__name__) from None


def _send_with_curl(workspace: Workspace, method: str, address: URL, deadline: float) -> HttpAnswer:
    """Sends one request by running curl on the remote machine, whose network may differ from ours."""
    seconds = max(1, round(deadline - time.monotonic()))
    options = ["-q", "-sS", "--globoff", "--noproxy", "*", "--max-time", str(seconds)]
    if method == "HEAD":
        options.append("-I")
    argv = ["curl", *options, "-w", "\\n%{http_code} %{redirect_url}", "--url", str(address.copy_with(userinfo=b""))]
    done = workspace.run(argv, cwd="/", timeout=seconds + 5)
    if done.exit_code in _CURL_MISSING:
        raise UndecidableError("curl could not be run on the subagent's machine")
    if done.exit_code == _CURL_TIMED_OUT:
        raise _timeout_error()
    if done.exit_code:
        raise NoAnswerError(done.stderr.decode("utf-8", "replace").strip() or f"curl exited {done.exit_code}")
    body, _, ending = done.stdout.decode("utf-8", "replace").rpartition("\n")
    status, _, location = ending.partition(" ")
    return HttpAnswer(int(status), body, done.cut, location.strip())
