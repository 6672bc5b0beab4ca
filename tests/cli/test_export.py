"""The OpenTelemetry export, against a receiver on loopback."""

import queue
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from opentelemetry import trace
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.semconv._incubating.attributes import gen_ai_attributes as gen_ai
from opentelemetry.semconv.attributes.error_attributes import ERROR_TYPE

from delegate_verify import Verifier

PATIENCE = 60
HOST = """
import sys
from delegate_verify import Verifier
{before}
verifier = Verifier({{"otlp_endpoint": sys.argv[1] or None}})
print(*(verifier.begin("Greet.").finish("Hello.").status for _ in range(2)))
{after}
"""


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.requests.append((self.path, self.headers, body))
        if self.path == "/v1/logs":
            for resource in ExportLogsServiceRequest.FromString(body).resource_logs:
                for event in resource.scope_logs[0].log_records:
                    self.server.events.put(event)
        else:
            for resource in ExportTraceServiceRequest.FromString(body).resource_spans:
                for span in resource.scope_spans[0].spans:
                    self.server.spans.put(span)
        self.send_response(self.server.status_for_logs if self.path == "/v1/logs" else 200)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def collector():
    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.requests, server.spans, server.url = [], queue.Queue(), f"http://127.0.0.1:{server.server_port}"
        server.events, server.status_for_logs = queue.Queue(), 200
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def values(span):
    return {pair.key.removeprefix("delegate_verify."): pair.value for pair in span.attributes}


def run_host(endpoint, before="", after=""):
    script = HOST.format(before=before, after=after)
    done = subprocess.run([sys.executable, "-c", script, endpoint], capture_output=True, text=True, timeout=PATIENCE)
    assert (done.returncode, done.stdout) == (0, "success success\n"), done.stderr
    return done.stderr


def test_a_verdict_is_one_span_with_none_of_the_models_text(collector, settings, delegate, monkeypatch):
    monkeypatch.setenv("DELEGATE_VERIFY_OTLP_HEADERS", "x-team=shop")
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_HEADERS", "x-host-key=for-another-collector")
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_TRACES_HEADERS", "x-host-key=for-another-collector")
    settings(f"otlp_endpoint: {collector.url}")
    provider = trace.get_tracer_provider()
    envelope = delegate("All tests pass, private words.", goal="A private task.", output="1 failed in 0.1s private")
    span = collector.spans.get(timeout=PATIENCE)
    found = values(span)
    assert [found[name].string_value for name in ("id", "status", "host", "model")] == [
        envelope.id,
        "failure",
        "hermes",
        "small-1",
    ]
    assert [code.string_value for code in found["codes"].array_value.values] == ["claim.tests"]
    assert span.status.code == span.status.STATUS_CODE_ERROR
    assert span.start_time_unix_nano < span.end_time_unix_nano
    collector.events.get(timeout=PATIENCE)
    assert [path for path, _, _ in collector.requests] == ["/v1/traces", "/v1/logs"]
    for _, headers, body in collector.requests:
        assert (headers["x-team"], headers["x-host-key"]) == ("shop", None)
        assert b"private" not in body
        assert b"pytest" not in body
    assert trace.get_tracer_provider() is provider


def test_a_verdict_is_an_agents_span_with_an_event_that_scores_it(collector, settings, delegate):
    settings(f"otlp_endpoint: {collector.url}")
    delegate("All tests pass.", output="1 failed in 0.1s")
    span, event = collector.spans.get(timeout=PATIENCE), collector.events.get(timeout=PATIENCE)
    names = (gen_ai.GEN_AI_OPERATION_NAME, gen_ai.GEN_AI_REQUEST_MODEL, ERROR_TYPE)
    assert [values(span)[name].string_value for name in names] == ["invoke_agent", "small-1", "failure"]
    assert (span.name, span.kind) == ("delegation", span.SPAN_KIND_INTERNAL)
    assert (event.event_name, event.trace_id, event.span_id) == (
        "gen_ai.evaluation.result",
        span.trace_id,
        span.span_id,
    )
    assert {name: getattr(value, value.WhichOneof("value")) for name, value in values(event).items()} == {
        gen_ai.GEN_AI_EVALUATION_NAME: "delegate-verify",
        gen_ai.GEN_AI_EVALUATION_SCORE_LABEL: "failure",
        gen_ai.GEN_AI_EVALUATION_SCORE_VALUE: 0,
        gen_ai.GEN_AI_EVALUATION_EXPLANATION: "claim.tests",
    }


def test_a_collector_of_traces_alone_is_offered_events_once(collector, caplog):
    collector.status_for_logs = 404
    verifier = Verifier({"otlp_endpoint": collector.url})
    for _ in range(3):
        verifier.begin("Greet.").finish("Hello.")
        assert ERROR_TYPE not in values(collector.spans.get(timeout=PATIENCE))
    assert [path for path, _, _ in collector.requests].count("/v1/logs") == 1
    assert "not exporting" not in caplog.text


def test_spans_nest_as_their_delegations_do(collector):
    verifier = Verifier({"otlp_endpoint": f"{collector.url}/v1/traces"})
    top = verifier.begin("Plan.")
    middle = verifier.begin("Do a part.", parent=top)
    for delegation in (verifier.begin("Do a detail.", parent=middle), middle, top, top, verifier.begin("Other.")):
        delegation.finish("Hello.")
    top.finish("Hello again.")
    third, second, first, other, again = (collector.spans.get(timeout=PATIENCE) for _ in range(5))
    assert [span.parent_span_id for span in (third, second, first, again)] == [
        second.span_id,
        first.span_id,
        b"",
        first.span_id,
    ]
    assert again.span_id != first.span_id
    assert third.trace_id == second.trace_id == first.trace_id == again.trace_id != other.trace_id
    assert {path for path, _, _ in collector.requests} <= {"/v1/traces", "/v1/logs"}


def test_it_is_off_unless_configured():
    assert run_host("", after="assert 'opentelemetry' not in sys.modules") == ""


def test_spans_are_flushed_at_exit(collector):
    patient = f"from delegate_verify import limits; limits.SPAN_FLUSH_SECONDS = {PATIENCE}"
    assert run_host(collector.url, before=patient) == ""
    assert collector.spans.qsize() == 2


def test_a_collector_that_never_answers_holds_up_neither_a_verdict_nor_the_exit():
    endless = "from delegate_verify.ledger import export; export._SEND_SECONDS = 3600"
    with socket.create_server(("127.0.0.1", 0)) as silent:
        assert "Traceback" not in run_host(f"http://127.0.0.1:{silent.getsockname()[1]}", before=endless)


def test_a_missing_extra_is_warned_of_once(collector):
    warnings = run_host(collector.url, before="sys.modules['opentelemetry'] = None")
    assert warnings.count("Install delegate-verify[otel]") == 1
    assert not collector.requests
