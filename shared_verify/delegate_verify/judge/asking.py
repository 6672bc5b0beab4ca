"""Puts one question to a model, and waits no longer than its deadline."""

from __future__ import annotations

import queue
import threading
from contextvars import copy_context

from delegate_verify.errors import UndecidableError
from delegate_verify.judge.cut_prompts import tokens_sent, was_cut
from delegate_verify.judge.question import Ask, Question, Response
from delegate_verify.judge.retries import ask_patiently
from delegate_verify.support.redaction import redactor
from delegate_verify.support.text import shorten, well_formed

_OUT_OF_TOKENS = ("length", "max_tokens", "model_length", "model_context_window_exceeded")
_WITHHELD = ("content_filter", "refusal")


def put(ask: Ask, question: Question) -> Response:
    """Returns the model's whole answer, or raises `UndecidableError` with the cause."""
    response = _within_the_deadline(ask, question)
    if was_cut(question, response.prompt_tokens):
        raise UndecidableError(
            f"the model read only {response.prompt_tokens:,} of about {tokens_sent(question):,} tokens; "
            "give it a longer context (for Ollama, set OLLAMA_CONTEXT_LENGTH)"
        )
    if flaw := _flaw_in(response):
        raise UndecidableError(flaw)
    return response


def _flaw_in(response: Response) -> str:
    """Returns why the response is not a whole answer, or "" if it is one."""
    is_empty, stop_reason = not response.text.strip(), response.stop_reason.lower()
    if stop_reason in _OUT_OF_TOKENS:
        if is_empty:
            return "the model reached its length limit before it began to answer"
        return "its answer was cut off at the model's length limit"
    if response.refusal:
        return f"the model refused: {shorten(redactor()(well_formed(response.refusal)), 120)}"
    if stop_reason in _WITHHELD:
        return f"the provider withheld the answer ({stop_reason})"
    if stop_reason == "error":
        return "its answer broke off with an error"
    return "its answer was empty" if is_empty else ""


def _within_the_deadline(ask: Ask, question: Question) -> Response:
    """Asks on another thread, with retries. Any failure, or no answer in time, raises `UndecidableError`."""
    results: queue.SimpleQueue[Response | str | BaseException] = queue.SimpleQueue()

    def work() -> None:
        """Asks the model, and hands the answer or the exception to the thread that waits."""
        try:
            results.put(ask_patiently(ask, question))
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
    """Returns a failure as one short line with no secrets."""
    text = str(error) if isinstance(error, UndecidableError) else f"{type(error).__name__}: {error}"
    return shorten(redactor()(well_formed(text)), 200)
