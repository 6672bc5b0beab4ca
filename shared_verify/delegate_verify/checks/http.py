"""The `http` check: a URL answers with the wanted status and text."""

from __future__ import annotations

import re
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import BeforeValidator, Field, field_validator

from delegate_verify.checks.base import Check
from delegate_verify.checks.context import Context
from delegate_verify.errors import UndecidableError
from delegate_verify.events import Event
from delegate_verify.outcome import Evidence, Outcome, Verdict
from delegate_verify.plugins import hookimpl
from delegate_verify.shell import outside_effect, parse
from delegate_verify.support.fields import Word, as_list
from delegate_verify.support.literal import Texts, absent
from delegate_verify.support.text import listed, shorten
from delegate_verify.workspace.web import HttpAnswer, NoAnswerError, fetch

# "200", "2xx" or "200-299"
_STATUS_OR_RANGE = re.compile(r"(?P<first>[1-5](?:\d\d|xx))(?: ?- ?(?P<last>[1-5]\d\d))?")
# "HTTP/1.1 200", as `curl -i` or `curl -v` prints it.
_STATUS_LINE = re.compile(r"^(?:< )?HTTP/[\d.]+ (\d{3})", re.MULTILINE)
# The status with which `curl -w %{http_code}` ends its output.
_WRITTEN_OUT = re.compile(r"([1-5]\d\d)\s*\Z")
Statuses = Annotated[tuple[str, ...], BeforeValidator(as_list, json_schema_input_type=int | str | list[int | str])]


def _status_range(status: str) -> range:
    """Returns the HTTP statuses that "200", "2xx" or "200-299" stands for. Raises `ValueError` for anything else."""
    match = _STATUS_OR_RANGE.fullmatch(status.lower())
    if match is None:
        raise ValueError(f"{shorten(status, 40)!r} should be a status such as 200, 2xx or 200-299")
    lowest = int(match["first"].replace("x", "0"))
    highest = int(match["last"] or match["first"].replace("x", "9"))
    return range(lowest, highest + 1)


class HttpCheck(Check):
    type: Literal["http"] = "http"
    url: Word
    method: Literal["GET", "HEAD"] = "GET"
    status: Statuses = Field(("200-299",), min_length=1)
    contains: Texts = Field((), description="Literal text that the body must hold.")

    @field_validator("url")
    @classmethod
    def _is_web_address(cls, url: str) -> str:
        """Refuses a URL that is not http or https, or that has no host or an invalid port."""
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError(f"{shorten(url, 80)!r} should start with http:// or https:// and name a host")
        return url

    @field_validator("status")
    @classmethod
    def _are_statuses(cls, statuses: tuple[str, ...]) -> tuple[str, ...]:
        """Refuses an entry that is no HTTP status or range, and a range such as 299-200 that holds none."""
        if not all(map(_status_range, statuses)):
            raise ValueError("a range of statuses should go upwards")
        return statuses

    def describe(self) -> str:
        """Returns the demand on the URL, for the child's brief and for a finding's fix."""
        body = f" and contains {', '.join(map(repr, self.contains))}" if self.contains else ""
        return f"{self.url} answers {' or '.join(self.status)}{body}; fetch it last (curl -i) to confirm"

    def evaluate(self, context: Context) -> Outcome:
        """Returns whether the URL answers as it should. If it may not be fetched here, the child's request decides."""
        try:
            workspace = context.require_site().workspace
            response = fetch(workspace, self.method, self.url, context.settings.allow_hosts, self._accepts)
        except NoAnswerError as error:
            reason = f"{self.url} should answer, but did not: {shorten(str(error))}"
            return Outcome(Verdict.FAILED, "http.unreachable", self.url, reason, f"Make {self.url} answer.", "rerun")
        except UndecidableError as error:
            index, response = self._recorded_response(context, str(error))
            return self._judge_response(response, "recorded", index)
        return self._judge_response(response, "rerun")

    def _accepts(self, status: int) -> bool:
        """True if an HTTP status is among those that the check wants."""
        return any(status in _status_range(wanted) for wanted in self.status)

    def _judge_response(self, response: HttpAnswer, evidence: Evidence, index: int | None = None) -> Outcome:
        """Returns whether a response has the wanted status and text. `index` is the number of the call that got it."""

        def outcome(verdict: Verdict, code: str, seen: str) -> Outcome:
            """Returns a finding about the URL. `seen` ends a sentence that begins with it."""
            fix = f"See that {self.describe()}."
            return Outcome(verdict, code, self.url, f"{self.url} {seen}", fix, evidence, index, response.body[:2000])

        if not self._accepts(response.status):
            seen = f"should answer {' or '.join(self.status)}, but answered {response.status}"
            return outcome(Verdict.FAILED, "http.status", seen)
        if missing := listed(map(repr, absent(self.contains, response.body))):
            if response.cut:
                raise UndecidableError(f"{missing} is not in the part of the page that was seen")
            return outcome(Verdict.FAILED, "http.contains", f"should contain {missing}, but does not")
        return outcome(Verdict.PASSED, "http", f"answered {response.status}")

    def _recorded_response(self, context: Context, why_not_fetched: str) -> tuple[int, HttpAnswer]:
        """Returns the number of the child's last request for the URL since its last edit, and the response.

        Raises `UndecidableError`, beginning with `why_not_fetched`, if no such request shows a status.
        """
        address = self.url.rstrip("/")
        last_edit = max((edit.event for edit in context.edits), default=0)
        for index in reversed(range(last_edit, len(context.events))):
            event = context.events[index]
            if event.blocked:
                continue
            if event.kind == "fetch" and event.url.rstrip("/") == address:
                if not event.status and not event.ok:
                    break
                return index, HttpAnswer(event.status or 200, event.output, cut=True)
            if event.kind == "command" and _runs_curl_on(event.command, address):
                status = _status_printed_by_curl(event)
                if status is None:
                    raise UndecidableError(f"{why_not_fetched}, and the subagent's own request shows no status")
                return index, HttpAnswer(status, event.output, cut=True)
        raise UndecidableError(f"{why_not_fetched}, and the subagent did not fetch it after its last edit")


def _runs_curl_on(line: str, address: str) -> bool:
    """True if the child's shell line curls this URL (given with no trailing slash), and so may serve as evidence."""
    curls = [command for command in parse(line).commands if command.argv[0] == "curl"]
    return any(word.rstrip("/") == address for curl in curls for word in curl.argv)


def _status_printed_by_curl(call: Event) -> int | None:
    """Returns the last HTTP status in the output of a call that is one curl command and only reads, or else None."""
    commands = parse(call.command).commands
    if len(commands) != 1 or outside_effect(call.command):
        return None
    pattern = _WRITTEN_OUT if "{http_code}" in commands[0].text else _STATUS_LINE
    statuses = pattern.findall(call.output)
    return int(statuses[-1]) if statuses else None


@hookimpl
def delegate_verify_checks() -> list[type[Check]]:
    """Registers `http` as a type of check that a contract's `verify` list may use."""
    return [HttpCheck]
