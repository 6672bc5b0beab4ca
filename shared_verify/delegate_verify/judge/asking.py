"""Putting one question to a model, within its deadline."""

from __future__ import annotations

import queue
import threading
from contextvars import copy_context

from delegate_verify.errors import UndecidableError
from delegate_verify.judge.question import Ask, Question, Response
from delegate_verify.support.redaction import redactor
from delegate_verify.support.text import shorten, well_formed


def put(ask: Ask, question: Question) -> Response:
    """Returns the model's whole answer, or raises `UndecidableError` with the cause."""
    results: queue.SimpleQueue[Response | str | BaseException] = queue.SimpleQueue()

    def work() -> None:
        try:
            results.put(ask(question))
        except (Exception, SystemExit) as error:
            results.put(error)

    # A host's timeout may be for each of several attempts, so this keeps its own.
    # The thread is a daemon, since one that hangs must not keep the host from exiting.
    threading.Thread(target=copy_context().run, args=(work,), name="delegate-verify-judge", daemon=True).start()
    try:
        result = results.get(timeout=question.timeout)
    except queue.Empty:
        raise UndecidableError(f"it did not answer within {question.timeout:g} s") from None
    if isinstance(result, BaseException):
        raise UndecidableError(describe_trouble(result))
    return Response(result) if isinstance(result, str) else result


def describe_trouble(error: BaseException) -> str:
    text = str(error) if isinstance(error, UndecidableError) else f"{type(error).__name__}: {error}"
    return shorten(redactor()(well_formed(text)), 200)
