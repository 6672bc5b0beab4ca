"""Asking again after a failure that may pass, or without a schema that was refused."""

from __future__ import annotations

import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from http import HTTPStatus

import tenacity

from delegate_verify import limits
from delegate_verify.judge.question import Ask, ProviderError, Question, Response
from delegate_verify.support.recent import Recent

_ATTEMPTS = 5
_ATTEMPTS_WITH_NO_STATUS = 3
_SCHEMA_REFUSALS = (HTTPStatus.BAD_REQUEST, HTTPStatus.NOT_FOUND, HTTPStatus.UNPROCESSABLE_ENTITY)
# The jitter keeps the children of a batch from coming back at the same moment.
_backoff = tenacity.wait_exponential(multiplier=0.5) + tenacity.wait_random(0, 0.5)
_refuses_schemas: Recent[bool] = Recent(limits.HOST_MEMORY_ENTRIES)


def ask_patiently(ask: Ask, question: Question) -> Response | str:
    """Asks until there is an answer, a lasting failure, or no time for another attempt."""
    deadline = time.monotonic() + question.timeout

    def attempt() -> Response | str:
        """Asks the model once. A retry gets only the time that is left until the deadline."""
        if retrying.statistics["attempt_number"] == 1:
            return ask(question)
        return ask(question._replace(timeout=max(deadline - time.monotonic(), 0.001)))

    retrying = tenacity.Retrying(
        retry=_is_worth_repeating,
        wait=_seconds_to_wait,
        stop=tenacity.stop_after_attempt(_ATTEMPTS) | tenacity.stop_before_delay(question.timeout),
        reraise=True,
    )
    return retrying(attempt)


def with_schema_unless_refused(model_key: str, send: Ask, question: Question) -> Response | str:
    """Sends the question again without a schema that is refused, and leaves it out for that model from then on."""
    without_schema = question._replace(schema={})
    if not question.schema or _refuses_schemas.get(model_key):
        return send(without_schema)
    try:
        return send(question)
    except ProviderError as error:
        if error.status is not None and error.status not in _SCHEMA_REFUSALS:
            raise
    response = send(without_schema)
    _refuses_schemas.put(model_key, True)
    return response


def _is_worth_repeating(state: tenacity.RetryCallState) -> bool:
    """True after a dropped connection, a 429 or a server's error, and a few times after an error with no status."""
    error = _error_of(state)
    if not isinstance(error, ProviderError):
        return isinstance(error, ConnectionResetError)
    if error.status is None:
        return state.attempt_number < _ATTEMPTS_WITH_NO_STATUS
    return error.status == HTTPStatus.TOO_MANY_REQUESTS or error.status >= HTTPStatus.INTERNAL_SERVER_ERROR


def _seconds_to_wait(state: tenacity.RetryCallState) -> float:
    """Returns the wait before the next attempt: the backoff, or longer if the provider asked for that."""
    error = _error_of(state)
    asked_for = _seconds_in(error.retry_after) if isinstance(error, ProviderError) else 0
    return max(_backoff(state), asked_for)


def _error_of(state: tenacity.RetryCallState) -> BaseException | None:
    """Returns the exception that the last attempt to ask the model raised, if any."""
    return state.outcome.exception() if state.outcome else None


def _seconds_in(retry_after: str | None) -> float:
    """Reads a `Retry-After` header, which holds seconds or a date."""
    if not retry_after:
        return 0
    with suppress(ValueError):
        return float(retry_after)
    with suppress(ValueError):
        return parsedate_to_datetime(retry_after).timestamp() - time.time()
    return 0
