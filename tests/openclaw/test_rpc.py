import io
import json
import subprocess
import sys
import threading

from delegate_verify_openclaw.rpc import Server


def request(id, method, **params):
    return json.dumps({"jsonrpc": "2.0", "id": id, "method": method, "params": params}).encode()


def serve(methods, *lines):
    output = io.BytesIO()
    server = Server(methods, output)
    server.serve(lines)
    assert server.drain(60)
    return [json.loads(line) for line in output.getvalue().splitlines()]


def test_one_childs_requests_keep_their_order_while_another_overtakes():
    released = threading.Event()
    methods = {
        "slow": lambda child: released.wait(30),
        "echo": lambda child: child,
        "free": lambda child: released.set(),
    }
    lines = [request(1, "slow", child="a"), request(2, "echo", child="a"), request(3, "echo", child="b")]
    answers = serve(methods, *lines, request(4, "free", child="b"))
    assert [answer["id"] for answer in answers if answer["id"] != 4] == [3, 1, 2]
    assert next(answer["result"] for answer in answers if answer["id"] == 1) is True


def test_bad_requests_get_errors_and_the_server_goes_on():
    methods = {"fail": lambda child: 1 / 0}
    lines = [b"{", b"[" * 100_000, b"3", request(1, "nothing", child="a"), request(2, "fail", child="a")]
    answers = serve(methods, *lines, request(3, "ping"))
    assert sorted(answer["error"]["code"] for answer in answers if "error" in answer) == [
        -32700,
        -32700,
        -32603,
        -32601,
        -32600,
    ]
    assert {"jsonrpc": "2.0", "id": 3, "result": "pong"} in answers


def test_a_notification_gets_no_answer():
    calls = []
    assert serve({"note": lambda: calls.append(1)}, b'{"jsonrpc": "2.0", "method": "note"}') == []
    assert calls == [1]


def test_nothing_else_can_use_the_protocols_streams():
    script = """
import os
from delegate_verify_openclaw.__main__ import take_standard_streams
requests, responses = take_standard_streams()
print("noise", flush=True)
os.system("cat; echo more noise")
responses.write(requests.read())
responses.flush()
"""
    done = subprocess.run([sys.executable, "-c", script], input=b"message\n", capture_output=True, check=True)
    assert (done.stdout, done.stderr) == (b"message\n", b"noise\nmore noise\n")
