"""Works out whether a call failed or found nothing, from the host's flag, the exit code, the status or the body."""

from __future__ import annotations

import re
from http import HTTPStatus
from typing import Any

from delegate_verify.errors import InputError
from delegate_verify.events import Event
from delegate_verify.facts.steps import Step
from delegate_verify.support.documents import parse_json
from delegate_verify.support.text import shorten

# A status as a client prints it: "HTTP/2 404", "returned error: 404", "ERROR 404:" or "HTTPError: 404".
_STATUS_LINE = re.compile(
    r"^[< ]{0,4}HTTP/[\d.]+ ([1-5]\d\d)\b|returned error: ([45]\d\d)"
    r"|\bERROR ([45]\d\d):|^(?:\w+: )?HTTP(?: ?Error)?:? ([1-5]\d\d)\b",
    re.MULTILINE,
)
# An error status in the body of an answer: "status_code=503" or "<title>404 Not Found".
_STATUS_IN_BODY = re.compile(
    r"(?i:\b(?:http_?code|status(?:_?code)?)\"?[:= ]{1,3}([45]\d\d)\b)"
    r"|(?:^|<title>)([45]\d\d) (?:Not Found|Forbidden|Unauthorized|Internal|Bad|Service|Gateway|Too Many)"
)
# The status that `curl -w %{http_code}` prints last. It is "000" if there was no connection.
_TRAILING_STATUS = re.compile(r"(?<!\d)([0-5]\d\d)\W{0,3}$")
# A line that reports an error: "curl: (7) ...", "Error: ...", "fatal: ..." or "Failed to send".
_ERROR_LINE = re.compile(
    r"^\W{0,3}(?:curl: \(\d+\)|npm (?:ERR!|error)|(?:\w+ )?error(?::| executing| calling)|fatal:|failed to "
    r"|(?:\w+ )?failed(?::|$)|(?:scp|ssh|rsync): ).*",
    re.MULTILINE | re.IGNORECASE,
)
# "No messages found" or "0 results".
_FOUND_NOTHING = re.compile(r"\W*(?:no|0) (?:\w+ ){0,3}(?:found|results?|matches)\b.{0,80}", re.IGNORECASE)
_TROUBLE = re.compile(r"error|fatal|no such|not found|denied|refused|could not|cannot", re.IGNORECASE)
_NO_ANSWER = re.compile(r"refused|timed out", re.IGNORECASE)
# Words for an answer that never arrived: "timed out" or "connection reset".
_CUT_OFF_IN_WORDS = re.compile(
    r"timed?[ -]?out|deadline exceeded|conn(?:ection )?(?:reset|closed|lost)|hang up|broken pipe|aborted"
    r"|interrupted|execution cancelled",
    re.IGNORECASE,
)
# The exit codes of curl's timeout, empty reply and broken connection, and of `timeout`, SIGKILL and SIGTERM.
_CUT_OFF_CODES = (28, 52, 56, 124, 137, 143)
# The exit codes with which systemctl, wget and curl say that a service is down.
_UNREACHABLE_CODES = (3, 4, 7, 22, 28, 52, 56)
_SHORT_BODY = 500
_LONGEST_ERROR_BODY = 5_000
# Without `-i`, all that shows of a refusal may be a body such as "Bad Gateway".
_STATUS_BY_PHRASE = {status.phrase.lower(): status.value for status in HTTPStatus if status >= 400}


def tool_failure(event: Event) -> str:
    """Returns how a tool call failed, in a few words, or "" if nothing shows that it did."""
    if event.status is not None and event.status >= 400:
        return f"HTTP {event.status}"
    if error := _error_in_json(event.output):
        return error
    if event.ok is False:
        return shorten(event.output, 80) or "an error"
    # A long output that starts like an error is more likely a document that the tool fetched.
    if len(event.output) >= _SHORT_BODY:
        return ""
    error_line = _ERROR_LINE.match(event.output)
    return shorten(error_line[0], 80) if error_line else ""


def command_failure(step: Step) -> str:
    """Returns how a shell command failed, in a few words, or "" if nothing shows that it did.

    curl exits 0 on any answer, so an HTTP status counts for more than the exit code.
    """
    output = step.event.output
    status = None
    if step.is_http_client or step.exit_code != 0:
        status = _http_status(step)
    if status == 0:
        return "no connection"
    if status is not None and not 100 <= status < 400:
        return f"HTTP {status}"
    match = _ERROR_LINE.search(output)
    error_line = shorten(match[0], 80) if match else ""
    if step.exit_code:
        return f"exit code {step.exit_code}: {error_line}" if error_line else f"exit code {step.exit_code}"
    if error := _error_in_json(output):
        return error
    # After a sign of success, a line that looks like an error is only part of what was fetched or printed.
    if step.is_http_client:
        seems_to_have_worked = status is not None or len(output) >= _SHORT_BODY
    else:
        seems_to_have_worked = step.exit_code == 0
    return "" if seems_to_have_worked else error_line


def is_a_negative_answer(step: Step) -> bool:
    """True if a command exited 1 to give its result, as `diff` and `gh pr checks` do, and not to report trouble."""
    output = step.event.output
    if step.exit_code != 1 or not output.strip():
        return False
    return not _ERROR_LINE.search(output) and not _TROUBLE.search(output)


def is_an_error(event: Event) -> bool:
    """True if a call gave an error in place of what was asked for. A command must both exit non-zero and say so."""
    if event.kind != "command":
        return event.ok is False
    if not event.exit_code:
        return False
    return _TROUBLE.search(event.output[:200]) is not None


def found_it_down(event: Event, step: Step | None) -> bool:
    """True if a failed request met a server error or no server at all. A 401 or a 404 shows a live server."""
    if _NO_ANSWER.search(event.output[:_SHORT_BODY]):
        return True
    status = _http_status(step) if step else event.status
    if status is not None:
        return status == 0 or status >= 500
    return step is not None and step.exit_code in _UNREACHABLE_CODES


def has_lost_its_answer(event: Event) -> bool:
    """True if a failed call timed out or was cut off, so that what it asked for may have happened all the same."""
    if event.status in (HTTPStatus.BAD_GATEWAY, HTTPStatus.GATEWAY_TIMEOUT) or event.exit_code in _CUT_OFF_CODES:
        return True
    return _CUT_OFF_IN_WORDS.search(event.output[:_SHORT_BODY]) is not None


def has_no_result(event: Event) -> bool:
    """True if a call has no output, flag, exit code or status, so that whether it worked is unknown."""
    if event.output:
        return False
    return (event.ok, event.exit_code, event.status) == (None, None, None)


def is_empty(output: str) -> bool:
    """True if a look-up found nothing: its output is an empty JSON list, alone or in an object, or says so in words."""
    if len(output) > _SHORT_BODY:
        return False
    value = _parsed_json(output)
    if value in ([], {}):
        return True
    if not isinstance(value, dict):
        return _FOUND_NOTHING.fullmatch(output.strip()) is not None
    lists = [field for field in value.values() if isinstance(field, list)]
    if not lists or any(lists):
        return False
    has_empty_results = any(value.get(key) == [] for key in ("results", "items", "data", "hits"))
    return has_empty_results or not any(value.values())


def _http_status(step: Step) -> int | None:
    """Returns the HTTP status that a command's output shows, 0 for no connection, or None if it shows no status."""
    output = step.event.output
    if status_lines := _STATUS_LINE.findall(output):
        # The last line is the answer after any redirects. Only one of its groups has matched.
        return int("".join(status_lines[-1]))
    if "_code}" in step.command.text:
        trailing = _TRAILING_STATUS.search(output[-40:].strip())
        if trailing:
            return int(trailing[1])
    body = _parsed_json(output)
    if isinstance(body, dict):
        # Only numeric fields are searched, since the others may repeat what was sent.
        output = " ".join(f"{key}={value}" for key, value in body.items() if str(value).isdecimal())
    if len(output) < _SHORT_BODY:
        in_body = _STATUS_IN_BODY.search(output)
        if in_body:
            return int(in_body[1] or in_body[2])
    return _STATUS_BY_PHRASE.get(output[:60].strip().lower())


def _error_in_json(output: str) -> str:
    """Returns the error that a JSON answer reports, as `{"ok": false, "error": "no such user"}` does, or ""."""
    text = output
    if output.startswith("HTTP/"):
        # With `curl -i`, the body follows the headers.
        text = output.replace("\r", "").partition("\n\n")[2]
    body = _parsed_json(text)
    if not isinstance(body, dict):
        return ""
    if _has_graphql_errors(body):
        # GraphQL answers 200 whatever happened, and errors beside data are a partial success.
        return "" if body.get("data") else _describe_error(body["errors"][0])
    if not _reports_an_error(body):
        return ""
    return _describe_error(body.get("error") or body.get("message") or output)


def _has_graphql_errors(body: dict[str, Any]) -> bool:
    """True if a JSON object has the shape of a GraphQL answer, and its list of errors is not empty."""
    if not body.keys() <= {"errors", "data"}:
        return False
    errors = body.get("errors")
    return isinstance(errors, list) and len(errors) > 0


def _reports_an_error(body: dict[str, Any]) -> bool:
    """True if a JSON object says that the request failed, in one of the fields that services commonly use for that."""
    if body.get("ok") is False or body.get("success") is False:
        return True
    if body.get("status") == "error" or body.get("isError"):
        return True
    error = body.get("error")
    if not error:
        return False
    # Some services always send the field, and fill it with a zero or a word such as "none" when all is well.
    code = error.get("code", error) if isinstance(error, dict) else error
    return str(code).lower() not in ("0", "none", "null", "false", "ok")


def _describe_error(error: Any) -> str:
    """Returns a JSON error as a short text: its code and message if it has those fields, and otherwise all of it."""
    if isinstance(error, dict):
        parts = [str(error[key]) for key in ("code", "message") if key in error]
        if parts:
            return shorten(" ".join(parts), 80)
    return shorten(str(error), 80)


def _parsed_json(output: str) -> Any:
    """Returns the JSON object or list that a short output holds, or None if it is long or holds something else."""
    if len(output) >= _LONGEST_ERROR_BODY or not output.lstrip().startswith(("[", "{")):
        return None
    try:
        return parse_json(output)
    except InputError:
        return None
