"""Each verdict as an OpenTelemetry span. All the slow work, the imports too, is done off the host's threads."""

from __future__ import annotations

import atexit
import hashlib
import logging
import os
import posixpath
import socket
import sys
import threading
from collections import deque
from dataclasses import dataclass
from functools import cache
from http import HTTPStatus
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from delegate_verify import limits
from delegate_verify.ledger.conventions import agent_attributes, evaluations_of
from delegate_verify.ledger.entry import Entry
from delegate_verify.support.recent import Recent
from delegate_verify.support.redaction import redactor

if TYPE_CHECKING:
    import httpx
    from opentelemetry.sdk.trace import ReadableSpan

_log = logging.getLogger("delegate_verify")
_SERVICE = "delegate-verify"
_SEND_SECONDS = 5
_TAKES_ONLY_TRACES = (HTTPStatus.NOT_FOUND, HTTPStatus.METHOD_NOT_ALLOWED, HTTPStatus.NOT_IMPLEMENTED)
_HEADERS_VARIABLE = "DELEGATE_VERIFY_OTLP_HEADERS"


@dataclass(frozen=True)
class _Span:
    name: str
    """What its id is made from, so that a nested delegation can name a parent that has not finished."""
    parent: str | None
    root: str
    started_at: float
    finished_at: float
    attributes: dict[str, Any]


def export_problem(endpoint: str) -> tuple[str, str] | None:
    """Why nothing can be sent from this Python, and the fix."""
    try:
        address = urlsplit(endpoint)
        is_url = address.scheme in ("http", "https") and bool(address.hostname) and address.port != 0
    except ValueError:
        is_url = False
    if not is_url:
        return "otlp_endpoint is not an http or https URL", "Write it like http://localhost:4318."
    try:
        if find_spec("opentelemetry.sdk") and find_spec("opentelemetry.exporter.otlp.proto.common"):
            return None
    except ImportError:
        pass
    return "otlp_endpoint is set, but the otel extra is missing", f"Install delegate-verify[otel] into {sys.prefix}."


def export(entry: Entry, endpoint: str, root_id: str) -> None:
    """`root_id` is the outermost delegation that this one is nested in, or its own id."""
    _sender(endpoint).put(entry, root_id)


def _attributes(entry: Entry) -> dict[str, Any]:
    """No text that a model wrote. Even an error quotes the report, so findings go by their codes."""
    summary, envelope = entry.summary, entry.envelope
    values = {
        **summary.model_dump(include={"id", "status", "host", "model", "ending", "enforced", "repairs", "codes"}),
        **summary.model_dump(include={"retry_of", "result_tokens", "read_tokens"}),
        **envelope.verification.model_dump(include={"assertions_checked", "assertions_passed", "basis"}),
        "project": posixpath.basename(summary.project),
        "next": envelope.next.action,
    }
    attributes = {f"delegate_verify.{name}": value for name, value in values.items()} | agent_attributes(summary)
    return {name: value for name, value in attributes.items() if value not in (None, "", [])}


class _Sender:
    def __init__(self, endpoint: str) -> None:
        self._endpoint = endpoint
        self._waiting: deque[_Span] = deque(maxlen=limits.SPANS_WAITING)
        self._verdicts: Recent[int] = Recent(limits.SPANS_WAITING)
        self._lock = threading.Lock()
        self._worker: threading.Thread | None = None
        self._client: httpx.Client | None = None
        self._last_warning = ""
        self._takes_logs = True
        atexit.register(self._flush)

    def put(self, entry: Entry, root_id: str) -> None:
        summary = entry.summary
        with self._lock:
            earlier = self._verdicts.get(summary.id) or 0
            self._verdicts.put(summary.id, earlier + 1)
            # A delegation that is judged again gets another span, beneath its first.
            name, parent = (f"{summary.id}/{earlier}", summary.id) if earlier else (summary.id, summary.parent_id)
            self._waiting.append(
                _Span(name, parent, root_id, summary.started_at, summary.finished_at, _attributes(entry))
            )
            if self._worker is None or not self._worker.is_alive():
                self._worker = threading.Thread(target=self._work, name="delegate-verify-export", daemon=True)
                try:
                    self._worker.start()
                except RuntimeError:
                    # Python is shutting down, or has no thread to spare. The span waits for the next one.
                    self._worker = None

    def _work(self) -> None:
        while spans := self._take():
            try:
                self._send(spans)
            except Exception as error:
                self._warn(repr(error))

    def _take(self) -> list[_Span]:
        with self._lock:
            spans = list(self._waiting)
            self._waiting.clear()
            if not spans:
                self._worker = None
            return spans

    def _send(self, spans: list[_Span]) -> None:
        if problem := export_problem(self._endpoint):
            self._warn(". ".join(problem))
            return
        from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans

        traces = encode_spans([_readable(span) for span in spans])
        answer = self._post("traces", traces.SerializeToString())
        if not answer.is_success:
            self._warn(f"the collector at {self._endpoint} answered {answer.status_code}")
            return
        if self._takes_logs:
            answer = self._post("logs", evaluations_of(traces).SerializeToString())
            self._takes_logs = answer.status_code not in _TAKES_ONLY_TRACES
        if self._takes_logs and not answer.is_success:
            self._warn(f"the collector at {self._endpoint} took the spans, but answered {answer.status_code} to events")
        else:
            self._last_warning = ""

    def _post(self, signal: str, body: bytes) -> httpx.Response:
        import httpx
        from opentelemetry.util.re import parse_env_headers

        # OpenTelemetry's own exporter would add the headers and the client certificate of the host's collector.
        headers = parse_env_headers(os.environ.get(_HEADERS_VARIABLE, ""), liberal=True)
        self._client = self._client or httpx.Client(timeout=_SEND_SECONDS)
        return self._client.post(
            _url_for(signal, self._endpoint),
            content=body,
            headers={**headers, "content-type": "application/x-protobuf"},
        )

    def _warn(self, reason: str) -> None:
        if reason != self._last_warning:
            self._last_warning = reason
            _log.warning("delegate-verify is not exporting verdicts: %s", redactor()(reason))

    def _flush(self) -> None:
        if worker := self._worker:
            worker.join(limits.SPAN_FLUSH_SECONDS)


_sender = cache(_Sender)


def _url_for(signal: str, endpoint: str) -> str:
    address = urlsplit(endpoint)
    return address._replace(path=address.path.rstrip("/").removesuffix("/v1/traces") + f"/v1/{signal}").geturl()


def _readable(span: _Span) -> ReadableSpan:
    """Built whole, with no tracer, so that the host's own provider and sampler play no part."""
    from opentelemetry.sdk.resources import OTELResourceDetector, Resource
    from opentelemetry.sdk.trace import ReadableSpan
    from opentelemetry.sdk.util.instrumentation import InstrumentationScope
    from opentelemetry.trace import SpanContext, Status, StatusCode, TraceFlags

    def context(name: str) -> SpanContext:
        return SpanContext(_number(span.root, 16), _number(name, 8), False, TraceFlags(TraceFlags.SAMPLED))

    status = span.attributes["delegate_verify.status"]
    machine = Resource({"service.name": _SERVICE, "host.name": socket.gethostname(), "process.pid": os.getpid()})
    return ReadableSpan(
        "delegation",
        context(span.name),
        parent=context(span.parent) if span.parent else None,
        resource=machine.merge(OTELResourceDetector().detect()),
        attributes=span.attributes,
        status=Status(StatusCode.OK) if status == "success" else Status(StatusCode.ERROR, status),
        start_time=int(span.started_at * 1e9),
        end_time=int(span.finished_at * 1e9),
        instrumentation_scope=InstrumentationScope(_SERVICE),
    )


def _number(name: str, size: int) -> int:
    return int.from_bytes(hashlib.blake2b(name.encode(), digest_size=size).digest())
