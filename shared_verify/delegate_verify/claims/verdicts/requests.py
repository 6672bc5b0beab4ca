"""What the child asked of the network, and what came back."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from http import HTTPStatus
from typing import NamedTuple
from urllib.parse import unquote

from delegate_verify.claims.verdicts.steps import HTTP_CLIENTS, Step
from delegate_verify.events import Event
from delegate_verify.support.text import shorten

_URL = re.compile(r"https?://[^\s'\"<>`\\]+")
_SCHEMELESS = re.compile(r"localhost\b|[\w-]{1,60}\.[\w.-]{1,200}(?:[:/]|$)")
_STATUS = re.compile(
    r"^[< ]{0,4}HTTP/[\d.]+ ([1-5]\d\d)\b|returned error: ([45]\d\d)"
    r"|\bERROR ([45]\d\d):|^HTTP(?: ?Error)?:? ([1-5]\d\d)\b",
    re.MULTILINE,
)
_STATUS_IN_BODY = re.compile(r"\b(?:http_?code|status(?:_?code)?)\"?[:= ]{1,3}([45]\d\d)\b", re.IGNORECASE)
_ERROR_PAGE = re.compile(r"(?:^|<title>)([45]\d\d) (?:Not Found|Forbidden|Unauthorized|Internal|Bad|Service|Gateway)")
_WRITTEN_OUT = re.compile(r"([0-5]\d\d)\W{0,3}$")
_ERROR = re.compile(
    r"^(?:curl: \(\d+\)|npm (?:ERR!|error)|error\b|fatal\b|upload failed|deploy(?:ment)? failed|(?:scp|ssh|rsync): ).*"
    r"|\"(?:ok|success)\": ?false|^\{ ?\"error\": ?[\"{].*",
    re.MULTILINE | re.IGNORECASE,
)
_SHORT_BODY = 500
# Without `-i`, all that shows of a refusal may be a body such as "Bad Gateway".
_REASONS = {status.phrase.lower(): status.value for status in HTTPStatus if status >= 400}


class Request(NamedTuple):
    url: str
    event: int
    failure: str
    """Empty if it worked."""


def bare_url(url: str) -> str:
    """Without the parts that a citation often drops or adds."""
    address = url.partition("://")[2].partition("#")[0].partition("?")[0]
    return unquote(address).lower().removeprefix("www.").rstrip("/")


def read_requests(events: Iterable[tuple[int, Event]], steps: Iterable[Step]) -> Iterator[Request]:
    for index, event in events:
        if event.url:
            failure = (
                f"got HTTP {event.status}" if (event.status or 0) >= 400 else "" if event.took_effect else "failed"
            )
            yield Request(event.url, index, failure)
    for step in steps:
        if step.program in HTTP_CLIENTS or not (step.is_plain_edit or step.git):
            urls = _URL.findall(f"{' '.join(step.command.argv)}\n{step.command.heredoc}")
            if step.program in HTTP_CLIENTS and not urls:
                urls = [f"http://{word}" for word in step.command.argv[1:] if _SCHEMELESS.match(word)]
            # One line of output cannot be pinned on one request among several.
            failure = failure_of(step) if urls and (step.exit_code or step.event.command.count("://") == 1) else ""
            yield from (Request(url.rstrip(").,;"), step.index, failure) for url in urls)


def http_status(step: Step) -> int | None:
    output = step.event.output
    if statuses := _STATUS.findall(output):
        return int("".join(statuses[-1]))
    if status := _REASONS.get(output[:60].strip().lower()):
        return status
    found = _WRITTEN_OUT.search(output[-40:].strip()) if "_code}" in step.command.text else None
    if found is None and len(output) < _SHORT_BODY:
        found = _STATUS_IN_BODY.search(output) or _ERROR_PAGE.search(output)
    return int(found[1]) if found else None


def failure_of(step: Step) -> str:
    """How the command failed, if it did. curl exits 0 on any answer, so the status counts for more than the code."""
    status = http_status(step)
    if status is not None and not 100 <= status < 400:
        return f"got HTTP {status}" if status else "could not connect"
    error = _ERROR.search(step.event.output)
    if step.exit_code:
        return f"exited with {step.exit_code}" + (f" ({shorten(error[0], 120)})" if error else "")
    is_client = step.program in HTTP_CLIENTS
    trusted = status or (len(step.event.output) >= _SHORT_BODY if is_client else step.exit_code == 0)
    return f"failed ({shorten(error[0], 120)})" if error and not trusted else ""
