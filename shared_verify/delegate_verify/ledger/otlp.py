"""Verdicts as OpenTelemetry messages. Importing this needs the `otel` extra.

By the GenAI conventions, each verdict is an agent's span and an event that scores it.
"""

from __future__ import annotations

import hashlib
import os
import socket
from collections.abc import Iterable

from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord
from opentelemetry.proto.trace.v1.trace_pb2 import Span
from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.trace import ReadableSpan
from opentelemetry.sdk.util.instrumentation import InstrumentationScope
from opentelemetry.trace import SpanContext, Status, StatusCode, TraceFlags

from delegate_verify.ledger.spans import VerdictSpan

_SERVICE = "delegate-verify"
_SCORES = {"success": 1.0, "partial": 0.5, "failure": 0.0}
_TRACE_ID_BYTES = 16
_SPAN_ID_BYTES = 8


def traces_of(spans: Iterable[VerdictSpan]) -> ExportTraceServiceRequest:
    """Returns the request that sends these spans to a collector."""
    return encode_spans([_sdk_span(span) for span in spans])


def _sdk_span(span: VerdictSpan) -> ReadableSpan:
    """Returns a finished SDK span. It is built with no tracer, so that the host's provider and sampler play no part."""
    status = span.attributes["delegate_verify.status"]
    machine = Resource({"service.name": _SERVICE, "host.name": socket.gethostname(), "process.pid": os.getpid()})
    return ReadableSpan(
        "delegation",
        _span_context(span.root, span.name),
        parent=_span_context(span.root, span.parent) if span.parent else None,
        resource=machine.merge(OTELResourceDetector().detect()),
        attributes=span.attributes,
        status=Status(StatusCode.OK) if status == "success" else Status(StatusCode.ERROR, status),
        start_time=int(span.started_at * 1e9),
        end_time=int(span.finished_at * 1e9),
        instrumentation_scope=InstrumentationScope(_SERVICE),
    )


def _span_context(root: str, name: str) -> SpanContext:
    """Returns trace and span ids hashed from names, so that a span can refer to a parent that is not yet sent."""
    return SpanContext(
        trace_id=_hash_to_number(root, _TRACE_ID_BYTES),
        span_id=_hash_to_number(name, _SPAN_ID_BYTES),
        is_remote=False,
        trace_flags=TraceFlags(TraceFlags.SAMPLED),
    )


def _hash_to_number(name: str, size: int) -> int:
    """Returns a trace or span id of `size` bytes, which is always the same for the same name."""
    return int.from_bytes(hashlib.blake2b(name.encode(), digest_size=size).digest())


def evaluations_of(traces: ExportTraceServiceRequest) -> ExportLogsServiceRequest:
    """Returns the request that sends an evaluation event for each span. Such events are log records."""
    logs = ExportLogsServiceRequest()
    for by_resource in traces.resource_spans:
        resource_logs = logs.resource_logs.add(resource=by_resource.resource)
        for by_scope in by_resource.scope_spans:
            resource_logs.scope_logs.add(scope=by_scope.scope, log_records=map(_evaluation, by_scope.spans))
    return logs


def _evaluation(span: Span) -> LogRecord:
    """Returns the `gen_ai.evaluation.result` event for a span: its status as a score, and its finding codes."""
    values = {attribute.key: attribute.value for attribute in span.attributes}
    status = values["delegate_verify.status"].string_value
    attributes = {
        "gen_ai.evaluation.name": AnyValue(string_value=_SERVICE),
        "gen_ai.evaluation.score.label": AnyValue(string_value=status),
        "gen_ai.evaluation.score.value": AnyValue(double_value=_SCORES[status]),
    }
    if "delegate_verify.codes" in values:
        codes = [code.string_value for code in values["delegate_verify.codes"].array_value.values]
        attributes["gen_ai.evaluation.explanation"] = AnyValue(string_value=", ".join(codes))
    return LogRecord(
        event_name="gen_ai.evaluation.result",
        time_unix_nano=span.end_time_unix_nano,
        observed_time_unix_nano=span.end_time_unix_nano,
        trace_id=span.trace_id,
        span_id=span.span_id,
        attributes=[KeyValue(key=key, value=value) for key, value in attributes.items()],
    )
