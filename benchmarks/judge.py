"""What the judge costs in tokens, and what a look-up costs in our own time. The model is scripted."""

from __future__ import annotations

import json
import statistics
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.common import REPORT, Figure, Json, events, make_repository
from delegate_verify import Question, Settings, Verifier, verify
from delegate_verify.support.text import count_tokens

RULING = json.dumps({"requirements": [{"what": "rounding", "ruling": "unknown"}]})
LOOK_UPS = {
    "file": {"tool": "file", "target": "orders.csv", "from": 500_000},
    "search": {"tool": "search", "query": "customer 20000|refund"},
    "diff": {"tool": "diff"},
    "sql": {"tool": "sql", "query": 'select sum(amount) from "orders.csv"'},
}


def tokens_of_each_call(calls: int, answer: str) -> list[int]:
    """The instructions and the answer's schema count too."""
    tokens = []

    def model(question: Question) -> str:
        tokens.append(count_tokens(question.instructions + question.text + json.dumps(question.schema) + answer))
        return answer

    verify({"goal": "Fix the rounding of totals.", "final_message": REPORT, "events": events(calls)}, ask=model)
    return tokens


def look_up_seconds(repository: Path, request: Json) -> float:
    """Returns the time between the model's request and its next question, on a file of 1 MB that the child wrote."""
    asked_at = []

    def model(question: Question) -> str:
        asked_at.append(time.perf_counter())
        return json.dumps({"look": [request]}) if len(asked_at) == 1 else RULING

    orders = repository / "orders.csv"
    orders.unlink(missing_ok=True)
    delegation = Verifier({"drafting": False}, ask=model).begin("Export the orders to orders.csv.", cwd=repository)
    delegation.attach(repository)
    call = {"kind": "command", "command": "./export > orders.csv"}
    delegation.screen(call)
    rows = (f"{number},customer {number},2026-03-{number % 28 + 1:02},{number % 97}.50\n" for number in range(27_500))
    orders.write_text("id,name,day,amount\n" + "".join(rows))
    delegation.record(call | {"exit_code": 0})
    delegation.finish("I wrote orders.csv.")
    first, second = asked_at
    return second - first


def measure(scratch: Path) -> Iterator[Figure]:
    [short] = tokens_of_each_call(6, RULING)
    yield Figure("a run of 6 calls, in its one call", short, 2_500, " tokens")
    greedy = json.dumps({"look": [{"tool": "call", "target": f"c{start}-c{start + 99}"} for start in (1, 901, 1_901)]})
    rounds = tokens_of_each_call(2_000, greedy)
    detail = f"{len(rounds)} rounds, the first of {rounds[0]:,}"
    yield Figure(
        "a run of 2,000 calls, looking all it may", sum(rounds), Settings().judge_max_tokens, " tokens", detail
    )
    repository = make_repository(scratch / "repository", 200)
    for name, request in LOOK_UPS.items():
        times = [look_up_seconds(repository, request) for _ in range(10)]
        yield Figure(f"a {name} look-up on 1 MB of text", statistics.median(times[1:]) * 1000, 100, " ms")
