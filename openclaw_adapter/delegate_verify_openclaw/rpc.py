"""JSON-RPC 2.0 over a pair of streams, one message a line."""

from __future__ import annotations

import itertools
import json
import logging
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from typing import IO, Any

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INTERNAL_ERROR = -32603

Json = dict[str, Any]
_log = logging.getLogger("delegate_verify")


class RpcError(Exception):
    """An error with a JSON-RPC code, which is sent to or was received from the other side."""

    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code


class Server:
    """Answers JSON-RPC requests, and can send requests of its own over the same streams.

    Requests about the same `child` run in the order of their arrival. All others run side by side.
    Methods named in `inline` run before the next line is read, so they must be quick. A request with `copy_to` has its
    answer written to that new file too, for a caller that cannot wait for its event loop.
    """

    def __init__(
        self, methods: Mapping[str, Callable[..., Any]], output: IO[bytes], inline: Iterable[str] = ()
    ) -> None:
        self._methods = {**methods, "ping": lambda: "pong"}
        self._inline = {"ping", *inline}
        self._output = output
        self._output_lock = threading.Lock()
        self._queues: dict[object, deque[Json]] = {}
        self._queues_changed = threading.Condition()
        self._pending_calls: dict[str, Future[Json]] = {}
        self._call_numbers = itertools.count(1)

    def serve(self, lines: Iterable[bytes]) -> None:
        """Handles one JSON message from each line, until the lines end."""
        for line in lines:
            try:
                request = json.loads(line)
            except (ValueError, RecursionError) as error:
                self._send(None, error={"code": PARSE_ERROR, "message": str(error)})
            else:
                self._accept(request)

    def call(self, method: str, params: Json, seconds: float) -> Any:
        """Calls a method of the other side and returns its result. Raises `RpcError` or `TimeoutError`."""
        id = f"{method} {next(self._call_numbers)}"
        self._pending_calls[id] = Future()
        try:
            self._send(id, method=method, params=params)
            answer = self._pending_calls[id].result(seconds)
        finally:
            del self._pending_calls[id]
        if error := answer.get("error"):
            raise RpcError(error["code"], error["message"])
        return answer.get("result")

    def offer(self, methods: Mapping[str, Callable[..., Any]]) -> None:
        """Adds methods that the other side may call."""
        self._methods.update(methods)

    def drain(self, seconds: float) -> bool:
        """Waits for the requests under way to finish. Returns False if the time ran out first."""
        with self._queues_changed:
            return self._queues_changed.wait_for(lambda: not self._queues, seconds)

    def _accept(self, message: Any) -> None:
        """Hands a response to the call that waits for it, and answers or queues a request."""
        if _is_response(message):
            if pending := self._pending_calls.get(str(message.get("id"))):
                pending.set_result(message)
        elif not _is_request(message):
            self._send(None, error={"code": INVALID_REQUEST, "message": "not a request with named parameters"})
        elif message["method"] in self._inline:
            self._answer(message)
        else:
            child = message.get("params", {}).get("child")
            # A request about no child gets a queue of its own.
            self._enqueue(child if isinstance(child, str) else object(), message)

    def _enqueue(self, key: object, request: Json) -> None:
        """Adds a request to the queue under `key`, and starts a thread for that queue if it is new."""
        with self._queues_changed:
            if key not in self._queues:
                self._queues[key] = deque()
                # Not a pool: with every worker in a slow check, the next delegation would have to wait.
                threading.Thread(target=self._answer_queue, args=(key,), daemon=True).start()
            self._queues[key].append(request)

    def _answer_queue(self, key: object) -> None:
        """Answers the requests in one queue in order, and removes the queue once it is empty."""
        while True:
            with self._queues_changed:
                if not self._queues[key]:
                    del self._queues[key]
                    self._queues_changed.notify_all()
                    return
                request = self._queues[key].popleft()
            self._answer(request)

    def _answer(self, request: Json) -> None:
        """Runs a request's method, and sends its result or its error. A request with no id gets no answer."""
        name = request["method"]
        outcome: Json
        try:
            if name not in self._methods:
                raise RpcError(METHOD_NOT_FOUND, f"no method {name}; run `delegate-verify install openclaw` again")
            outcome = {"result": self._methods[name](**request.get("params", {}))}
        except RpcError as error:
            outcome = {"error": {"code": error.code, "message": str(error)}}
        except Exception as error:
            _log.exception("%s failed", name)
            outcome = {"error": {"code": INTERNAL_ERROR, "message": f"{name} failed: {error!r}"}}
        if "copy_to" in request:  # The caller is blocking, and so reads the answer from a file.
            _write_new_file(request["copy_to"], json.dumps(outcome))
        if "id" in request:
            self._send(request["id"], **outcome)

    def _send(self, id: object, **fields: Any) -> None:
        """Writes one JSON-RPC request or response as a line. If the other side has gone, the message is dropped."""
        line = json.dumps({"jsonrpc": "2.0", "id": id, **fields}).encode() + b"\n"
        with self._output_lock, suppress(BrokenPipeError):
            self._output.write(line)
            self._output.flush()


def _is_request(message: Any) -> bool:
    """True if the message names a method, and any parameters are given by name."""
    if not isinstance(message, dict):
        return False
    return isinstance(message.get("method"), str) and isinstance(message.get("params", {}), dict)


def _is_response(message: Any) -> bool:
    """True if the message names no method, and holds a result or an error."""
    if not isinstance(message, dict) or isinstance(message.get("method"), str):
        return False
    return "result" in message or "error" in message


def _write_new_file(path: str, text: str) -> None:
    """Writes an answer to a new private file, for a caller that is blocking. An existing file is left alone."""
    with suppress(OSError), open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
        file.write(text)
