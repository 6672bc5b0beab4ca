"""Asking any OpenAI-compatible endpoint."""

from __future__ import annotations

import os
from http import HTTPStatus
from typing import Any

import httpx

from delegate_verify.errors import UndecidableError
from delegate_verify.judge.question import Question, Response
from delegate_verify.support.text import shorten

KEY_VARIABLE = "DELEGATE_VERIFY_JUDGE_KEY"
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


def ask_endpoint(base_url: str, question: Question) -> Response:
    url = httpx.URL(base_url)
    url = url.copy_with(path=f"{url.path.rstrip('/').removesuffix('/chat/completions')}/chat/completions")
    messages = [{"role": "system", "content": question.instructions}, {"role": "user", "content": question.text}]
    request: dict[str, Any] = {"messages": messages, **({"model": question.model} if question.model else {})}
    shape = {"type": "json_schema", "json_schema": {"name": "verdict", "schema": question.schema, "strict": True}}
    key = os.environ.get(KEY_VARIABLE, "").strip()
    headers = {"authorization": f"Bearer {key}"} if key else {}
    # A local model is never reached through a proxy.
    with httpx.Client(headers=headers, timeout=question.timeout, trust_env=url.host not in _LOOPBACK) as client:
        reply = client.post(url, json=request | {"response_format": shape})
        if reply.status_code == HTTPStatus.BAD_REQUEST and "format" in reply.text:
            # Some providers refuse a schema, and the instructions state the shape too.
            reply = client.post(url, json=request)
    if not reply.is_success:
        raise UndecidableError(f"{url.host} answered {reply.status_code}: {shorten(reply.text, 120)}")
    try:
        body = reply.json()
        return Response(body["choices"][0]["message"]["content"] or "", (body.get("usage") or {}).get("total_tokens"))
    except (ValueError, LookupError, TypeError, AttributeError):
        raise UndecidableError(f"{url.host} did not answer with a chat completion") from None
