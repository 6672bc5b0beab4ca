"""Asking any OpenAI-compatible endpoint."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial
from typing import Any

import httpx

from delegate_verify.errors import UndecidableError
from delegate_verify.judge.addresses import is_local_address
from delegate_verify.judge.completions import read_completion
from delegate_verify.judge.question import ProviderError, Question, Response
from delegate_verify.judge.retries import with_schema_unless_refused
from delegate_verify.support.redaction import note_host_secret
from delegate_verify.support.text import shorten

KEY_VARIABLE = "DELEGATE_VERIFY_JUDGE_KEY"
_DROPPED = (httpx.ReadError, httpx.WriteError, httpx.RemoteProtocolError)
_read_secret: Callable[[str], str | None] = os.getenv


def read_judge_key_with(read_secret: Callable[[str], str | None]) -> None:
    """Has the key read from the host's store of secrets, by its variable's name and anew for each request."""
    global _read_secret
    _read_secret = read_secret


def judge_key() -> str:
    """Returns the judge endpoint's API key, and registers it as a secret to be redacted from now on."""
    key = (_read_secret(KEY_VARIABLE) or "").strip()
    note_host_secret(key)
    return key


def ask_endpoint(base_url: str, question: Question) -> Response | str:
    """Puts a question to an OpenAI-compatible base URL, and again without the schema if that is refused."""
    url = httpx.URL(base_url)
    url = url.copy_with(path=f"{url.path.rstrip('/').removesuffix('/chat/completions')}/chat/completions")
    return with_schema_unless_refused(f"{question.model} at {url}", partial(_post, url), question)


def _post(url: httpx.URL, question: Question) -> Response:
    """Sends one request, and returns the answer. Each kind of failure raises the error that the retries go by."""
    key = judge_key()
    headers = {"authorization": f"Bearer {key}"} if key else {}
    # A local model is never reached through a proxy. A transport of our own turns only that off.
    transport = httpx.HTTPTransport() if is_local_address(str(url)) else None
    try:
        with httpx.Client(headers=headers, timeout=question.timeout, transport=transport) as client:
            reply = client.post(url, json=_body_of(question))
    except _DROPPED as error:
        raise ConnectionResetError(f"{url.host} dropped the connection: {error}") from None
    except httpx.TimeoutException:
        raise UndecidableError(f"{url.host} did not answer within {question.timeout:.3g} s") from None
    except httpx.TransportError as error:
        raise UndecidableError(f"{url.host} could not be reached: {error}") from None
    if not reply.is_success:
        message = f"{url.host} answered {reply.status_code}: {shorten(reply.text, 120)}"
        raise ProviderError(message, reply.status_code, reply.headers.get("retry-after"))
    try:
        completion = reply.json()
    except ValueError:
        completion = None
    return read_completion(completion, url.host)


def _body_of(question: Question) -> dict[str, Any]:
    """Returns the JSON body of a chat completion request."""
    messages = [{"role": "system", "content": question.instructions}, {"role": "user", "content": question.text}]
    body: dict[str, Any] = {"messages": messages}
    if question.model:
        body["model"] = question.model
    if question.schema:
        schema = {"name": "verdict", "schema": question.schema, "strict": True}
        body["response_format"] = {"type": "json_schema", "json_schema": schema}
    return body
