"""Whether a call failed or came back empty, by the host, the exit code, the HTTP status or the body."""

from __future__ import annotations

import re
from http import HTTPStatus
from typing import Any

from delegate_verify.errors import InputError
from delegate_verify.events import Event
from delegate_verify.facts.steps import HTTP_CLIENTS, Step
from delegate_verify.support.documents import parse_json
from delegate_verify.support.text import shorten

_STATUS_LINE = re.compile(
    r"^[< ]{0,4}HTTP/[\d.]+ ([1-5]\d\d)\b|returned error: ([45]\d\d)"
    r"|\bERROR ([45]\d\d):|^(?:\w+: )?HTTP(?: ?Error)?:? ([1-5]\d\d)\b",
    re.MULTILINE,
)
_STATUS_IN_BODY = re.compile(
    r"(?i:\b(?:http_?code|status(?:_?code)?)\"?[:= ]{1,3}([45]\d\d)\b)"
    r"|(?:^|<title>)([45]\d\d) (?:Not Found|Forbidden|Unauthorized|Internal|Bad|Service|Gateway|Too Many)"
)
_WRITTEN_OUT = re.compile(r"(?<!\d)([0-5]\d\d)\W{0,3}$")
_ERROR_LINE = re.compile(
    r"^\W{0,3}(?:curl: \(\d+\)|npm (?:ERR!|error)|(?:\w+ )?error(?::| executing| calling)|fatal:|failed to "
    r"|(?:\w+ )?failed(?::|$)|(?:scp|ssh|rsync): ).*",
    re.MULTILINE | re.IGNORECASE,
)
_FOUND_NOTHING = re.compile(r"\W*(?:no|0) (?:\w+ ){0,3}(?:found|results?|matches)\b.{0,80}", re.IGNORECASE)
_TROUBLE = re.compile(r"error|fatal|no such|not found|denied|refused|could not|cannot", re.IGNORECASE)
_NO_ANSWER = re.compile(r"refused|timed out", re.IGNORECASE)
_CUT_OFF_IN_WORDS = re.compile(
    r"timed?[ -]?out|deadline exceeded|conn(?:ection )?(?:reset|closed|lost)|hang up|broken pipe|aborted"
    r"|interrupted|execution cancelled",
    re.IGNORECASE,
)
# curl's timeout, empty reply and broken connection; `timeout`; SIGKILL and SIGTERM.
_CUT_OFF = (28, 52, 56, 124, 137, 143)
# Of systemctl, wget and curl.
_UNREACHABLE = (3, 4, 7, 22, 28, 52, 56)
_SHORT_BODY = 500
_LONGEST_ERROR_BODY = 5_000
# Without `-i`, all that shows of a refusal may be a body such as "Bad Gateway".
_REASONS = {status.phrase.lower(): status.value for status in HTTPStatus if status >= 400}


def tool_failure(event: Event) -> str:
    """Returns how a tool's call failed, or nothing if it worked."""
    if (event.status or 0) >= 400:
        return f"HTTP {event.status}"
    if event.ok is False:
        return _error_in_json(event.output) or shorten(event.output, 80) or "an error"
    opening = _ERROR_LINE.match(event.output) if len(event.output) < _SHORT_BODY else None
    return _error_in_json(event.output) or (shorten(opening[0], 80) if opening else "")


def command_failure(step: Step) -> str:
    """Returns how a command failed. curl exits 0 on any answer, so the status counts for more than the exit code."""
    output = step.event.output
    is_client = step.program in HTTP_CLIENTS
    status = _http_status(step) if is_client or step.exit_code != 0 else None
    if status is not None and not 100 <= status < 400:
        return f"HTTP {status}" if status else "no connection"
    error = _ERROR_LINE.search(output)
    if step.exit_code:
        return f"exit code {step.exit_code}" + (f": {shorten(error[0], 80)}" if error else "")
    is_trusted = bool(status) or len(output) >= _SHORT_BODY if is_client else step.exit_code == 0
    return _error_in_json(output) or (shorten(error[0], 80) if error and not is_trusted else "")


def is_a_negative_answer(step: Step) -> bool:
    """Whether a command exits 1 to give its result, as `diff` and `gh pr checks` do, and not to report trouble."""
    output = step.event.output
    return (
        step.exit_code == 1 and bool(output.strip()) and not _ERROR_LINE.search(output) and not _TROUBLE.search(output)
    )


def is_an_error(event: Event) -> bool:
    """Whether a call gave an error in place of what was asked for."""
    if event.kind == "command":
        return bool(event.exit_code and _TROUBLE.search(event.output[:200]))
    return event.ok is False


def found_it_down(event: Event, step: Step | None) -> bool:
    """Whether a failed request met a server's error or no server at all, and not a refusal such as 401."""
    status = _http_status(step) if step else event.status
    is_unreachable = step.exit_code in _UNREACHABLE if step and not status else False
    return (
        status == 0
        or (status or 0) >= 500
        or is_unreachable
        or _NO_ANSWER.search(event.output[:_SHORT_BODY]) is not None
    )


def has_lost_its_answer(event: Event) -> bool:
    """Whether a failed call ended with no answer, so that what it asked for may have happened all the same."""
    if event.status in (HTTPStatus.BAD_GATEWAY, HTTPStatus.GATEWAY_TIMEOUT) or event.exit_code in _CUT_OFF:
        return True
    return _CUT_OFF_IN_WORDS.search(event.output[:_SHORT_BODY]) is not None


def has_no_result(event: Event) -> bool:
    """Whether nothing says how a call ended, as for one that a crash cut off."""
    return event.ok is None and event.exit_code is None and event.status is None and not event.output


def is_empty(output: str) -> bool:
    """Whether a look-up's answer holds nothing: an empty list, alone or in an object, or words that say so."""
    if len(output) > _SHORT_BODY:
        return False
    value = _json(output)
    if isinstance(value, dict) and value:
        collections = [inner for inner in value.values() if isinstance(inner, list)]
        is_the_result = any(value.get(key) == [] for key in ("results", "items", "data", "hits"))
        return bool(collections) and not any(collections) and (is_the_result or not any(value.values()))
    return value in ([], {}) or _FOUND_NOTHING.fullmatch(output.strip()) is not None


def _http_status(step: Step) -> int | None:
    output = step.event.output
    if statuses := _STATUS_LINE.findall(output):
        return int("".join(statuses[-1]))
    if "_code}" in step.command.text and (written := _WRITTEN_OUT.search(output[-40:].strip())):
        return int(written[1])
    if isinstance(body := _json(output), dict):
        # Its other fields may repeat what was sent.
        output = " ".join(f"{key}={value}" for key, value in body.items() if str(value).isdecimal())
    in_body = _STATUS_IN_BODY.search(output) if len(output) < _SHORT_BODY else None
    return int(in_body[1] or in_body[2]) if in_body else _REASONS.get(output[:60].strip().lower())


def _error_in_json(output: str) -> str:
    # With `curl -i`, the body follows the headers.
    body = _json(output.replace("\r", "").partition("\n\n")[2] if output.startswith("HTTP/") else output)
    if not isinstance(body, dict):
        return ""
    is_refusal = body.get("ok") is False or body.get("success") is False or body.get("status") == "error"
    # GraphQL answers 200 whatever happened.
    if (errors := body.get("errors")) and isinstance(errors, list) and not body.keys() - {"errors", "data"}:
        return "" if body.get("data") else _in_words(errors[0])
    if not (is_refusal or _is_an_error_value(body.get("error")) or body.get("isError")):
        return ""
    return _in_words(body.get("error") or body.get("message") or output)


def _is_an_error_value(error: Any) -> bool:
    """Some services always send the field, and fill it with a zero or a null in words when all is well."""
    code = error.get("code", error) if isinstance(error, dict) else error
    return bool(error) and str(code).lower() not in ("0", "none", "null", "false", "ok")


def _in_words(error: Any) -> str:
    parts = [error[key] for key in ("code", "message") if key in error] if isinstance(error, dict) else []
    return shorten(" ".join(map(str, parts or [error])), 80)


def _json(output: str) -> Any:
    try:
        return parse_json(output) if len(output) < _LONGEST_ERROR_BODY and output.lstrip()[:1] in "[{" else None
    except InputError:
        return None
