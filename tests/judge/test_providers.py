"""Asking an endpoint that behaves as real providers do."""

import json
import secrets
import socket
import threading
import time
from email.utils import formatdate
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
import tenacity

from delegate_verify import Question, Response, UndecidableError
from delegate_verify.hosts.api import ProviderError, read_completion
from delegate_verify.judge import retries
from delegate_verify.judge.asking import put
from delegate_verify.judge.endpoint import ask_endpoint

RESET = "reset"
SCHEMA = {"type": "object"}


def completion(content="Ruled.", finish_reason="stop", refusal=None, **usage):
    choice = {"message": {"content": content, "refusal": refusal}, "finish_reason": finish_reason}
    return 200, {"choices": [choice], "usage": usage}


def failure(status, **headers):
    return status, {"error": {"message": "not now"}}, headers


def long_text(words):
    """No earlier test has sent its start."""
    return secrets.token_hex(4) + " tide" * words


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.requests.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
        reply = self.server.replies.pop(0) if self.server.replies else completion()
        if reply == RESET:
            return
        status, body, *headers = reply
        self.send_response(status)
        for name, value in dict(*headers).items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body.encode() if isinstance(body, str) else json.dumps(body).encode())

    def log_message(self, *_):
        pass


class Provider(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.requests, self.replies, self.model = [], [], secrets.token_hex(4)

    def ask(self, *replies, text="Is it done?", timeout=30):
        """It gives these replies, and then a plain answer."""
        self.replies = list(replies)
        question = Question("Rule.", text, SCHEMA, self.model, timeout)
        return put(partial(ask_endpoint, f"http://127.0.0.1:{self.server_port}/v1"), question)

    @property
    def schemas_sent(self):
        return ["response_format" in request for request in self.requests]


@pytest.fixture
def provider(monkeypatch):
    monkeypatch.setattr(retries, "_backoff", tenacity.wait_none())
    with Provider() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    "trouble",
    [
        *map(failure, (429, 500, 503, 529)),
        failure(429, retry_after="soon"),
        RESET,
        (200, {"error": {"code": 502, "message": "the upstream failed"}}),
        (200, {"choices": [{"message": {"content": "Rul"}, "error": {"code": "server_error"}}]}),
    ],
)
def test_a_failure_that_may_pass_is_tried_again_with_the_schema(provider, trouble):
    assert provider.ask(trouble, trouble).text == "Ruled."
    assert provider.schemas_sent == [True] * 3


@pytest.mark.parametrize(
    ("trouble", "cause"),
    [
        *((failure(status), f"answered {status}") for status in (401, 402, 403, 413, 424)),
        ((200, {"error": {"code": 402, "message": "no credit left"}}), "no credit left"),
        ((200, "<html>Sign in</html>"), "did not answer with a chat completion"),
        ((200, {"choices": []}), "did not answer with a chat completion"),
        (completion(None, "length"), "length limit before it began"),
        (completion('{"verdict": "me', "length"), "cut off"),
        (completion(None, refusal="I will not."), "refused: I will not."),
        (completion("", "content_filter"), "withheld"),
        (completion(" "), "empty"),
    ],
)
def test_a_lasting_failure_is_named_and_not_tried_again(provider, trouble, cause):
    with pytest.raises(UndecidableError, match=cause):
        provider.ask(trouble)
    assert len(provider.requests) == 1


def test_a_provider_that_stays_down_is_given_up_on(provider):
    with pytest.raises(UndecidableError, match=r"answered 503.*not now"):
        provider.ask(*[failure(503)] * 9)
    assert len(provider.requests) == 5


def test_a_server_that_is_not_running_is_named():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        ask = partial(ask_endpoint, f"http://127.0.0.1:{closed.getsockname()[1]}")
        with pytest.raises(UndecidableError, match="could not be reached"):
            put(ask, Question("", "", {}, "", 30))


def test_retry_after_is_waited_for(provider):
    started = time.monotonic()
    assert provider.ask(failure(429, retry_after="0.4")).text == "Ruled."
    assert time.monotonic() - started >= 0.4


@pytest.mark.parametrize("retry_after", ["3600", formatdate(time.time() + 36_000, usegmt=True)], ids=["s", "date"])
def test_a_wait_past_the_deadline_is_not_begun(provider, retry_after):
    with pytest.raises(UndecidableError, match="answered 429"):
        provider.ask(failure(429, retry_after=retry_after))
    assert len(provider.requests) == 1


def test_a_later_attempt_gets_only_the_time_that_is_left():
    timeouts = []

    def busy_once(question):
        timeouts.append(question.timeout)
        if len(timeouts) == 1:
            raise ProviderError("busy", 429)
        return "Ruled."

    assert put(busy_once, Question("", "", {}, "", 30)) == Response("Ruled.")
    assert timeouts[0] == 30
    assert timeouts[1] <= 29.5


@pytest.mark.parametrize("status", [400, 404, 422])
def test_a_refused_schema_is_paid_for_once(provider, status):
    assert [provider.ask(failure(status)).text, provider.ask().text] == ["Ruled."] * 2
    assert provider.schemas_sent == [True, False, False]


def test_the_schema_is_kept_if_leaving_it_out_did_not_help(provider):
    with pytest.raises(UndecidableError, match="answered 400"):
        provider.ask(failure(400), failure(400))
    provider.ask()
    assert provider.schemas_sent == [True, False, True]


def test_parts_are_joined_without_the_thinking(provider):
    parts = [
        {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]},
        {"type": "reasoning", "text": "Hm."},
        {"type": "text", "text": "Ru"},
        {"type": "text", "text": "led."},
    ]
    assert provider.ask(completion(parts, total_tokens=9))[:2] == ("Ruled.", 9)


def test_a_client_librarys_object_is_read_like_json():
    choice = SimpleNamespace(message=SimpleNamespace(content="Rul"), finish_reason="length")
    usage = SimpleNamespace(prompt_tokens=7, total_tokens=9)
    assert read_completion(SimpleNamespace(choices=[choice], usage=usage), "it") == Response("Rul", 9, 7, "length")


@pytest.mark.parametrize(
    ("text", "tokens_read"),
    [(long_text(5_000), 2_051), (long_text(20_000), 10_000), (long_text(4_000), 4_096), ("潮水" * 9_000, 2_048)],
    ids=["half a context", "an odd context", "a little over", "no spaces"],
)
def test_a_prompt_that_was_silently_cut_gives_no_answer(provider, text, tokens_read):
    with pytest.raises(UndecidableError, match="OLLAMA_CONTEXT_LENGTH"):
        provider.ask(completion(prompt_tokens=tokens_read), text=text)


@pytest.mark.parametrize(
    ("text", "usage"),
    [
        *((long_text(5_000), {"prompt_tokens": count}) for count in (0, 1, 100, 5_010)),
        (long_text(5_000), {"prompt_tokens": 600, "cache_read_input_tokens": 4_500}),
        (long_text(1_600), {"prompt_tokens": 2_048}),
        (long_text(500) + "=" * 40_000, {"prompt_tokens": 1_200}),
    ],
    ids=["0", "1", "100", "a thrifty tokenizer", "a cache", "just fits", "long runs"],
)
def test_a_low_count_with_another_cause_is_no_cut(provider, text, usage):
    assert provider.ask(completion(**usage), text=text).text == "Ruled."


def test_a_cache_that_counts_only_the_new_part_of_a_round_is_no_cut(provider):
    first_round = long_text(5_000)
    provider.ask(completion(prompt_tokens=5_010), text=first_round)
    assert provider.ask(completion(prompt_tokens=710), text=first_round + " more" * 700).text == "Ruled."


def test_a_local_endpoint_is_not_reached_through_a_proxy(provider, monkeypatch):
    with Provider() as proxy:
        monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{proxy.server_port}")
        for name in ("NO_PROXY", "no_proxy", "http_proxy"):
            monkeypatch.delenv(name, raising=False)
        assert provider.ask(timeout=5).text == "Ruled."
