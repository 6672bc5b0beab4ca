"""Sending each verdict to an OpenTelemetry collector.

All the slow work is done off the host's threads. That includes importing httpx and OpenTelemetry.
"""

from __future__ import annotations

import atexit
import logging
import os
import sys
import threading
from collections import deque
from functools import cache
from http import HTTPStatus
from importlib.util import find_spec
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import urlsplit

from delegate_verify import limits
from delegate_verify.ledger.entry import Entry
from delegate_verify.ledger.spans import VerdictSpan, span_of
from delegate_verify.support.recent import Recent
from delegate_verify.support.redaction import redactor

if TYPE_CHECKING:
    import httpx

_log = logging.getLogger("delegate_verify")
_SEND_SECONDS = 5
_TAKES_ONLY_TRACES = (HTTPStatus.NOT_FOUND, HTTPStatus.METHOD_NOT_ALLOWED, HTTPStatus.NOT_IMPLEMENTED)
_HEADERS_VARIABLE = "DELEGATE_VERIFY_OTLP_HEADERS"
_OTEL_MODULES = ("opentelemetry.sdk", "opentelemetry.exporter.otlp.proto.common")


class ExportProblem(NamedTuple):
    reason: str
    fix: str


def export(entry: Entry, endpoint: str, root_id: str) -> None:
    """Queues a verdict to be sent to the collector at `endpoint`, and returns at once.

    `root_id` is the outermost delegation that this one is nested in, or its own id. It names the trace.
    """
    _sender_for(endpoint).put(entry, root_id)


def export_problem(endpoint: str) -> ExportProblem | None:
    """Returns why this Python cannot send anything to the endpoint, or None if it can try."""
    if not _is_http_url(endpoint):
        return ExportProblem("otlp_endpoint is not an http or https URL", "Write it like http://localhost:4318.")
    if not _has_the_otel_extra():
        fix = f"Install delegate-verify[otel] into {sys.prefix}."
        return ExportProblem("otlp_endpoint is set, but the otel extra is missing", fix)
    return None


def _is_http_url(text: str) -> bool:
    """True if the text is an http or https URL with a host, and with no port or a usable one."""
    try:
        address = urlsplit(text)
        has_usable_port = address.port != 0
    except ValueError:
        return False
    return address.scheme in ("http", "https") and bool(address.hostname) and has_usable_port


def _has_the_otel_extra() -> bool:
    """True if the optional OpenTelemetry packages that exporting needs are installed."""
    try:
        return all(find_spec(module) for module in _OTEL_MODULES)
    except ImportError:
        return False


class _Sender:
    """Sends spans to one collector from a background thread, which runs only while spans are waiting."""

    def __init__(self, endpoint: str) -> None:
        """Starts with an empty queue and no thread, and arranges a last wait for unsent spans at exit."""
        self._endpoint = endpoint
        self._waiting: deque[VerdictSpan] = deque(maxlen=limits.SPANS_WAITING)
        self._verdict_counts: Recent[int] = Recent(limits.SPANS_WAITING)
        self._lock = threading.Lock()
        self._worker: threading.Thread | None = None
        self._client: httpx.Client | None = None
        self._last_warning = ""
        self._takes_logs = True
        atexit.register(self._wait_for_the_worker)

    def put(self, entry: Entry, root_id: str) -> None:
        """Queues a verdict's span, and starts the background thread if it is not running."""
        delegation_id = entry.summary.id
        with self._lock:
            earlier_verdicts = self._verdict_counts.get(delegation_id) or 0
            self._verdict_counts.put(delegation_id, earlier_verdicts + 1)
            self._waiting.append(span_of(entry, root_id, earlier_verdicts))
            if self._worker is not None and self._worker.is_alive():
                return
            self._worker = threading.Thread(target=self._send_waiting, name="delegate-verify-export", daemon=True)
            try:
                self._worker.start()
            except RuntimeError:
                # Python is shutting down, or has no thread to spare. The span waits for the next one.
                self._worker = None

    def _send_waiting(self) -> None:
        """Sends batches until the queue is empty. A batch that fails is logged and dropped."""
        while spans := self._take_waiting():
            try:
                self._send(spans)
            except Exception as error:
                self._warn(repr(error))

    def _take_waiting(self) -> list[VerdictSpan]:
        """Empties the queue and returns its spans. With none, the worker is marked as ended under the same lock."""
        with self._lock:
            spans = list(self._waiting)
            self._waiting.clear()
            if not spans:
                self._worker = None
            return spans

    def _send(self, spans: list[VerdictSpan]) -> None:
        """Posts the spans and then their evaluation events, unless the collector has shown that it takes no logs."""
        if problem := export_problem(self._endpoint):
            self._warn(f"{problem.reason}. {problem.fix}")
            return
        from delegate_verify.ledger.otlp import evaluations_of, traces_of

        traces = traces_of(spans)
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
        """Posts an OTLP body to the collector's path for "traces" or "logs".

        OpenTelemetry's own exporter is not used, since it would add the headers and the client certificate that are
        meant for the host's collector.
        """
        import httpx
        from opentelemetry.util.re import parse_env_headers

        headers = parse_env_headers(os.environ.get(_HEADERS_VARIABLE, ""), liberal=True)
        if self._client is None:
            self._client = httpx.Client(timeout=_SEND_SECONDS)
        return self._client.post(
            _url_for(signal, self._endpoint),
            content=body,
            headers={**headers, "content-type": "application/x-protobuf"},
        )

    def _warn(self, reason: str) -> None:
        """Logs why verdicts are not being exported, unless the last warning said the same."""
        if reason != self._last_warning:
            self._last_warning = reason
            _log.warning("delegate-verify is not exporting verdicts: %s", redactor()(reason))

    def _wait_for_the_worker(self) -> None:
        """Gives the background thread a short time to send what is left when the process exits."""
        if worker := self._worker:
            worker.join(limits.SPAN_FLUSH_SECONDS)


@cache
def _sender_for(endpoint: str) -> _Sender:
    """Returns the process's one sender for an endpoint."""
    return _Sender(endpoint)


def _url_for(signal: str, endpoint: str) -> str:
    """Returns the URL for "traces" or "logs". The endpoint may be the collector's base URL or its traces URL."""
    address = urlsplit(endpoint)
    base_path = address.path.rstrip("/").removesuffix("/v1/traces")
    return address._replace(path=f"{base_path}/v1/{signal}").geturl()
