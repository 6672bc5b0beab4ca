"""What each of a child's tool calls costs."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from benchmarks.common import Figure, events, make_repository, seconds
from delegate_verify import Verifier

CONTRACT = {"boundaries": {"allow": "src/**", "deny": "src/secret/**"}, "stop_when": {"command": "git push *"}}


def measure(scratch: Path) -> Iterator[Figure]:
    repository = make_repository(scratch / "repository", 200)
    delegation = Verifier().begin("Fix the rounding.", CONTRACT, cwd=repository)
    delegation.attach(repository)

    def cost(calls: list[dict[str, object]]) -> float:
        return (
            seconds(lambda: [(delegation.screen(call), delegation.record(call)) for call in calls]) / len(calls) * 1000
        )

    cost(events(50))
    yield Figure("screen and record, mixed calls", cost(events(2_000, 1)), 0.5, " ms")
    commands = [call for call in events(2_000, 2) if call["kind"] == "command"]
    yield Figure("screen and record, shell commands never seen before", cost(commands), 0.5, " ms")
