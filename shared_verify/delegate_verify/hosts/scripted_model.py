"""A stand-in for a model, so that a real host can be driven with no key and no network."""

from __future__ import annotations

import json
import secrets
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

MODEL_NAME = "scripted"
CONTEXT_TOKENS = 200_000

Json = dict[str, Any]


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: Json = field(default_factory=dict)
    id: str = field(default_factory=lambda: f"call{secrets.token_hex(8)}")


@dataclass(frozen=True)
class HttpError:
    status: int
    message: str = "the scripted provider refused the request"


Reply = str | ToolCall | Sequence[ToolCall] | HttpError


@dataclass(frozen=True)
class Request:
    """What a host sent: `body` as it came, and its conversation in the chat-completions shape."""

    body: Json
    messages: list[Json]
    tools: dict[str, Json]
    """The JSON Schema of each offered tool's arguments, by the tool's name."""

    def texts(self, *roles: str) -> list[str]:
        """The text of each message from one of these roles, or from any."""
        return [_text_of(message) for message in self.messages if not roles or message.get("role") in roles]

    def text(self, *roles: str) -> str:
        return "\n".join(self.texts(*roles))

    @property
    def turn(self) -> int:
        """How often the model has already spoken in this conversation."""
        return len(self.texts("assistant"))


def _text_of(message: Json) -> str:
    content = message.get("content") or ""
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)


class ChatCompletions:
    """One wire format. Another provider's is a subclass."""

    path = "/chat/completions"

    def read(self, body: Json) -> Request:
        functions = [tool["function"] for tool in body.get("tools") or []]
        return Request(body, body["messages"], {each["name"]: each.get("parameters", {}) for each in functions})

    def whole(self, text: str, calls: Sequence[ToolCall]) -> Json:
        message: Json = {"role": "assistant", "content": None if calls else text}
        for index, call in enumerate(calls):
            function = {"name": call.name, "arguments": json.dumps(call.arguments)}
            entry = {"index": index, "id": call.id, "type": "function", "function": function}
            message.setdefault("tool_calls", []).append(entry)
        return {
            "id": f"chatcmpl-{secrets.token_hex(8)}",
            "object": "chat.completion",
            "created": 0,
            "model": MODEL_NAME,
            "choices": [{"index": 0, "message": message, "finish_reason": "tool_calls" if calls else "stop"}],
            "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
        }

    def stream(self, text: str, calls: Sequence[ToolCall]) -> Iterator[str]:
        """Server-sent events, each without its closing blank line."""
        whole = self.whole(text, calls)
        answer, choice = whole | {"object": "chat.completion.chunk"}, whole["choices"][0]
        for delta, reason in ((choice["message"], None), ({}, choice["finish_reason"])):
            yield "data: " + json.dumps(answer | {"choices": [{"index": 0, "delta": delta, "finish_reason": reason}]})
        yield "data: [DONE]"


class ScriptedModel:
    """An OpenAI-compatible server on loopback, for the length of a `with` block.

    `script` is called for each request, on that request's own thread, and may wait. If it raises, the host gets a 400
    and the error is raised again when the block ends.
    """

    def __init__(self, script: Callable[[Request], Reply], wire: ChatCompletions | None = None) -> None:
        self.script = script
        self.wire = wire or ChatCompletions()
        self.requests: list[Request] = []
        self._errors: list[Exception] = []

    def __enter__(self) -> Self:
        self._server = _Server(self)
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()
        if self._errors:
            raise self._errors[0]

    def answer(self, data: bytes) -> tuple[int, str, str]:
        """The status, content type and body of the response to one request."""
        try:
            request = self.wire.read(json.loads(data))
            self.requests.append(request)
            reply = self.script(request)
        except Exception as error:
            self._errors.append(error)
            reply = HttpError(400, f"the script failed: {error!r}")
        if isinstance(reply, HttpError):
            return reply.status, "application/json", json.dumps({"error": {"message": reply.message}})
        text = reply if isinstance(reply, str) else ""
        calls = [] if isinstance(reply, str) else [reply] if isinstance(reply, ToolCall) else reply
        if request.body.get("stream"):
            return 200, "text/event-stream", "".join(f"{event}\n\n" for event in self.wire.stream(text, calls))
        return 200, "application/json", json.dumps(self.wire.whole(text, calls))


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, model: ScriptedModel) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.model = model


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def do_GET(self) -> None:
        if self.path.endswith("/v1/models"):
            listing = {"object": "list", "data": [{"id": MODEL_NAME, "context_length": CONTEXT_TOKENS}]}
            self._respond(200, "application/json", json.dumps(listing))
        else:
            self._respond(404, "application/json", "{}")

    def do_POST(self) -> None:
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.path.partition("?")[0].endswith(self.server.model.wire.path):
            self._respond(*self.server.model.answer(data))
        else:
            self._respond(404, "application/json", "{}")

    def _respond(self, status: int, content_type: str, body: str) -> None:
        data = body.encode()
        # A host that timed out or was interrupted has hung up.
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, format: str, *args: Any) -> None:
        """Requests are kept, not printed."""
