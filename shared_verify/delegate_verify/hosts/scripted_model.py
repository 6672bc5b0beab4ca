"""A stand-in for a model, so that a real host can be driven with no key and no network."""

from __future__ import annotations

import json
import secrets
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple, Self

MODEL_NAME = "scripted"
CONTEXT_TOKENS = 200_000

Json = dict[str, Any]


@dataclass(frozen=True)
class ToolCall:
    """A reply in which the scripted model calls a tool."""

    name: str
    arguments: Json = field(default_factory=dict)
    id: str = field(default_factory=lambda: f"call{secrets.token_hex(8)}")


@dataclass(frozen=True)
class HttpError:
    """A reply in which the scripted provider refuses the request."""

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
        """Returns the text of each message from one of these roles, or of every message if no role is given."""
        return [_text_of(message) for message in self.messages if not roles or message.get("role") in roles]

    def text(self, *roles: str) -> str:
        """Returns the messages from these roles, or all messages, as one text for a script to search."""
        return "\n".join(self.texts(*roles))

    @property
    def turn(self) -> int:
        """How often the model has already spoken in this conversation."""
        return len(self.texts("assistant"))


def _text_of(message: Json) -> str:
    """Returns a message's text, whether its content is a string or a list of parts."""
    content = message.get("content") or ""
    if isinstance(content, str):
        return content
    return "\n".join(part.get("text", "") for part in content)


class _Response(NamedTuple):
    status: int
    body: str
    content_type: str = "application/json"


class ChatCompletions:
    """OpenAI's chat-completions wire format. Another provider's format is a subclass."""

    path = "/chat/completions"

    def read(self, body: Json) -> Request:
        """Returns the conversation and the offered tools in a request's body."""
        functions = [tool["function"] for tool in body.get("tools") or []]
        schemas = {function["name"]: function.get("parameters", {}) for function in functions}
        return Request(body, body["messages"], schemas)

    def whole(self, text: str, calls: Sequence[ToolCall]) -> Json:
        """Returns the body of a response that is not streamed. It holds the calls, or if there are none, the text."""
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
        """Yields a streamed response as server-sent events, each without its closing blank line."""
        response = self.whole(text, calls)
        (choice,) = response["choices"]
        content = {"index": 0, "delta": choice["message"], "finish_reason": None}
        end = {"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}
        for part in (content, end):
            yield "data: " + json.dumps(response | {"object": "chat.completion.chunk", "choices": [part]})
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
        """Starts the server on a free loopback port in a background thread, and sets `url` for the host to use."""
        self._server = _Server(self)
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        """Stops the server, and raises the first error from the script, which would be lost on its own thread."""
        self._server.shutdown()
        self._server.server_close()
        if self._errors:
            raise self._errors[0]

    def answer(self, data: bytes) -> _Response:
        """Records one request, asks the script for its reply, and returns that as an HTTP response."""
        try:
            request = self.wire.read(json.loads(data))
            self.requests.append(request)
            reply = self.script(request)
        except Exception as error:
            self._errors.append(error)
            reply = HttpError(400, f"the script failed: {error!r}")
        if isinstance(reply, HttpError):
            return _Response(reply.status, json.dumps({"error": {"message": reply.message}}))
        text = ""
        calls: Sequence[ToolCall] = []
        if isinstance(reply, str):
            text = reply
        elif isinstance(reply, ToolCall):
            calls = [reply]
        else:
            calls = reply
        if request.body.get("stream"):
            events = "".join(f"{event}\n\n" for event in self.wire.stream(text, calls))
            return _Response(200, events, "text/event-stream")
        return _Response(200, json.dumps(self.wire.whole(text, calls)))


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, model: ScriptedModel) -> None:
        """Listens on a free loopback port, and keeps the scripted model for the request handlers to ask."""
        super().__init__(("127.0.0.1", 0), _Handler)
        self.model = model


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def do_GET(self) -> None:
        """Answers a request for the list of models, from which hosts learn the size of the context."""
        if self.path.endswith("/v1/models"):
            listing = {"object": "list", "data": [{"id": MODEL_NAME, "context_length": CONTEXT_TOKENS}]}
            self._respond(_Response(200, json.dumps(listing)))
        else:
            self._respond(_Response(404, "{}"))

    def do_POST(self) -> None:
        """Answers a request for a completion with the script's reply."""
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.path.partition("?")[0].endswith(self.server.model.wire.path):
            self._respond(self.server.model.answer(data))
        else:
            self._respond(_Response(404, "{}"))

    def _respond(self, response: _Response) -> None:
        """Sends the response, unless the host has hung up because it timed out or was interrupted."""
        data = response.body.encode()
        with suppress(ConnectionError):
            self.send_response(response.status)
            self.send_header("Content-Type", response.content_type)
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, format: str, *args: Any) -> None:
        """Prints nothing, where the base class would log each request on stderr."""
