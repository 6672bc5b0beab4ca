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
    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code


class Server:
    """Requests about the same `child` run in the order of their arrival. All others run side by side.

    Methods named in `inline` run before the next line is read, so they must be quick. A request with `copy_to` has its
    answer written to that new file too, for a caller that cannot wait for its event loop.
    """

    def __init__(
        self, methods: Mapping[str, Callable[..., Any]], output: IO[bytes], inline: Iterable[str] = ()
    ) -> None:
        self._methods = {**methods, "ping": lambda: "pong"}
        self._inline = {"ping", *inline}
        self._output = output
        self._writing = threading.Lock()
        self._queues: dict[object, deque[Json]] = {}
        self._changed = threading.Condition()
        self._asked: dict[str, Future[Json]] = {}
        self._numbers = itertools.count(1)

    def serve(self, lines: Iterable[bytes]) -> None:
        for line in lines:
            try:
                request = json.loads(line)
            except (ValueError, RecursionError) as error:
                self._send(None, error={"code": PARSE_ERROR, "message": str(error)})
            else:
                self._accept(request)

    def call(self, method: str, params: Json, seconds: float) -> Any:
        """Asks the other side. Raises `RpcError` or `TimeoutError`."""
        id = f"{method} {next(self._numbers)}"
        self._asked[id] = Future()
        try:
            self._send(id, method=method, params=params)
            answer = self._asked[id].result(seconds)
        finally:
            del self._asked[id]
        if error := answer.get("error"):
            raise RpcError(error["code"], error["message"])
        return answer.get("result")

    def offer(self, methods: Mapping[str, Callable[..., Any]]) -> None:
        self._methods.update(methods)

    def drain(self, seconds: float) -> bool:
        """Wait for the requests under way."""
        with self._changed:
            return self._changed.wait_for(lambda: not self._queues, seconds)

    def _accept(self, request: Any) -> None:
        is_request = isinstance(request, dict) and isinstance(request.get("method"), str)
        if isinstance(request, dict) and not is_request and request.keys() & {"result", "error"}:
            if waiting := self._asked.get(str(request.get("id"))):
                waiting.set_result(request)
        elif not is_request or not isinstance(request.setdefault("params", {}), dict):
            self._send(None, error={"code": INVALID_REQUEST, "message": "not a request with named parameters"})
        elif request["method"] in self._inline:
            self._answer(request)
        else:
            child = request["params"].get("child")
            self._enqueue(child if isinstance(child, str) else object(), request)

    def _enqueue(self, key: object, request: Json) -> None:
        with self._changed:
            if key not in self._queues:
                self._queues[key] = deque()
                # Not a pool: with every worker in a slow check, the next delegation would have to wait.
                threading.Thread(target=self._work, args=(key,), daemon=True).start()
            self._queues[key].append(request)

    def _work(self, key: object) -> None:
        while True:
            with self._changed:
                if not self._queues[key]:
                    del self._queues[key]
                    self._changed.notify_all()
                    return
                request = self._queues[key].popleft()
            self._answer(request)

    def _answer(self, request: Json) -> None:
        name = request["method"]
        outcome: Json
        try:
            if name not in self._methods:
                raise RpcError(METHOD_NOT_FOUND, f"no method {name}; run `delegate-verify install openclaw` again")
            outcome = {"result": self._methods[name](**request["params"])}
        except RpcError as error:
            outcome = {"error": {"code": error.code, "message": str(error)}}
        except Exception as error:
            _log.exception("%s failed", name)
            outcome = {"error": {"code": INTERNAL_ERROR, "message": f"{name} failed: {error!r}"}}
        if "copy_to" in request:
            _write_new(request["copy_to"], json.dumps(outcome))
        if "id" in request:
            self._send(request["id"], **outcome)

    def _send(self, id: object, **outcome: Any) -> None:
        line = json.dumps({"jsonrpc": "2.0", "id": id, **outcome}).encode() + b"\n"
        with self._writing, suppress(BrokenPipeError):
            self._output.write(line)
            self._output.flush()


def _write_new(path: str, text: str) -> None:
    with suppress(OSError), open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
        file.write(text)
