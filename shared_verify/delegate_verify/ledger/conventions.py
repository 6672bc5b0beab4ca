"""A verdict in the terms of OpenTelemetry's GenAI conventions: an agent's span, and an event that scores it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from delegate_verify.ledger.entry import Summary

if TYPE_CHECKING:
    from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
    from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
    from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord
    from opentelemetry.proto.trace.v1.trace_pb2 import Span

_SCORES = {"success": 1.0, "partial": 0.5, "failure": 0.0}


def agent_attributes(summary: Summary) -> dict[str, str]:
    """The conversation's id is left out, since OpenClaw's can hold a phone number."""
    return {
        "gen_ai.operation.name": "invoke_agent",
        "gen_ai.request.model": summary.model,
        "error.type": "" if summary.status == "success" else summary.status,
    }


def evaluations_of(traces: ExportTraceServiceRequest) -> ExportLogsServiceRequest:
    """Returns an event for each span. The conventions' events are log records, and not part of the span."""
    from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest

    logs = ExportLogsServiceRequest()
    for by_resource in traces.resource_spans:
        resource_logs = logs.resource_logs.add(resource=by_resource.resource)
        for by_scope in by_resource.scope_spans:
            resource_logs.scope_logs.add(scope=by_scope.scope, log_records=map(_evaluation, by_scope.spans))
    return logs


def _evaluation(span: Span) -> LogRecord:
    from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
    from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord

    values = {attribute.key: attribute.value for attribute in span.attributes}
    status = values["delegate_verify.status"].string_value
    attributes = {
        "gen_ai.evaluation.name": AnyValue(string_value="delegate-verify"),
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
