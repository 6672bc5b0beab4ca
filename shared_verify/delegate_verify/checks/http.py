"""A URL answers as it should."""

from __future__ import annotations

import re
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import BeforeValidator, Field, field_validator

from delegate_verify.checks.base import Check
from delegate_verify.checks.context import Context
from delegate_verify.errors import UndecidableError
from delegate_verify.outcome import Evidence, Outcome, Verdict
from delegate_verify.plugins import hookimpl
from delegate_verify.support.fields import Word, as_list
from delegate_verify.support.literal import Texts, absent
from delegate_verify.support.text import listed, shorten
from delegate_verify.workspace.web import HttpAnswer, NoAnswerError, fetch

_STATUS_LINE = re.compile(r"^(?:< )?HTTP/[\d.]+ (\d{3})", re.MULTILINE)
_WRITTEN_OUT = re.compile(r"([1-5]\d\d)\s*\Z")
Statuses = Annotated[tuple[str, ...], BeforeValidator(as_list, json_schema_input_type=int | str | list[int | str])]


def _range(status: str) -> range:
    if not (parts := re.fullmatch(r"([1-5](?:\d\d|xx))(?: ?- ?([1-5]\d\d))?", status.lower())):
        raise ValueError(f"{shorten(status, 40)!r} should be a status such as 200, 2xx or 200-299")
    return range(int(parts[1].replace("x", "0")), int(parts[2] or parts[1].replace("x", "9")) + 1)


class HttpCheck(Check):
    type: Literal["http"] = "http"
    url: Word
    method: Literal["GET", "HEAD"] = "GET"
    status: Statuses = Field(("200-299",), min_length=1)
    contains: Texts = Field((), description="Literal text that the body must hold.")

    @field_validator("url")
    @classmethod
    def _is_web_address(cls, url: str) -> str:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError(f"{shorten(url, 80)!r} should start with http:// or https:// and name a host")
        return url

    @field_validator("status")
    @classmethod
    def _are_statuses(cls, statuses: tuple[str, ...]) -> tuple[str, ...]:
        if not all(map(_range, statuses)):
            raise ValueError("a range of statuses should go upwards")
        return statuses

    def describe(self) -> str:
        body = f" and contains {', '.join(map(repr, self.contains))}" if self.contains else ""
        return f"{self.url} answers {' or '.join(self.status)}{body}; fetch it last (curl -i) to confirm"

    def evaluate(self, context: Context) -> Outcome:
        def accepts(status: int) -> bool:
            return any(status in _range(wanted) for wanted in self.status)

        index = None
        evidence: Evidence = "rerun"
        try:
            workspace = context.require_site().workspace
            response = fetch(workspace, self.method, self.url, context.settings.allow_hosts, accepts)
        except NoAnswerError as error:
            reason = f"{self.url} should answer, but did not: {shorten(str(error))}"
            return Outcome(Verdict.FAILED, "http.unreachable", self.url, reason, f"Make {self.url} answer.", evidence)
        except UndecidableError as error:
            index, response = self._recorded(context, str(error))
            evidence = "recorded"

        def outcome(verdict: Verdict, code: str, seen: str) -> Outcome:
            fix = f"See that {self.describe()}."
            return Outcome(verdict, code, self.url, f"{self.url} {seen}", fix, evidence, index, response.body[:2000])

        if not accepts(response.status):
            seen = f"should answer {' or '.join(self.status)}, but answered {response.status}"
            return outcome(Verdict.FAILED, "http.status", seen)
        if missing := absent(self.contains, response.body):
            if response.cut:
                raise UndecidableError(f"{listed(map(repr, missing))} is not in the part of the page that was seen")
            return outcome(
                Verdict.FAILED, "http.contains", f"should contain {listed(map(repr, missing))}, but does not"
            )
        return outcome(Verdict.PASSED, "http", f"answered {response.status}")

    def _recorded(self, context: Context, why_not_fetched: str) -> tuple[int, HttpAnswer]:
        from delegate_verify.shell import outside_effect, parse

        address = self.url.rstrip("/")
        last_edit = max((edit.event for edit in context.edits), default=-1)
        for index, event in reversed(list(enumerate(context.events))[max(last_edit, 0) :]):
            if event.kind == "fetch" and event.url.rstrip("/") == address and not event.blocked:
                if status := event.status or (200 if event.ok else None):
                    return index, HttpAnswer(status, event.output, cut=True)
                break
            commands = parse(event.command).commands if event.kind == "command" and not event.blocked else ()
            for command in commands:
                if command.argv[0] == "curl" and address in (word.rstrip("/") for word in command.argv):
                    statuses = (_WRITTEN_OUT if "{http_code}" in command.text else _STATUS_LINE).findall(event.output)
                    if statuses and len(commands) == 1 and not outside_effect(event.command):
                        return index, HttpAnswer(int(statuses[-1]), event.output, cut=True)
                    raise UndecidableError(f"{why_not_fetched}, and the child's own request does not show a status")
        raise UndecidableError(f"{why_not_fetched}, and the child did not fetch it after its last edit")


@hookimpl
def delegate_verify_checks() -> list[type[Check]]:
    return [HttpCheck]
