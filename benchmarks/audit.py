"""`audit` against proof-of-done 0.1.1, each as a whole command, on the same records in its own format.

Set RUNS to a JSON Lines file of recorded runs to use those in place of generated ones.
"""

from __future__ import annotations

import json
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

from benchmarks.common import REPORT, Figure, Json, events, medians


def runs() -> list[Json]:
    if source := os.environ.get("RUNS"):
        return [json.loads(line) for line in Path(source).read_text().split("\n") if line]
    return [
        {
            "id": f"r{n}",
            "goal": f"Fix the rounding, ticket {n}.",
            "final_message": f"{REPORT} Ticket {n}.",
            "events": events(15, n),
        }
        for n in range(400)
    ]


def as_transcript(run: Json) -> str:
    """The Claude Code session that proof-of-done reads."""
    turns: list[tuple[str, object]] = [("user", run["goal"])]
    for number, event in enumerate(run["events"]):
        tool = {"command": "Bash", "write": "Write", "read": "Read"}.get(event["kind"], event.get("tool", "WebFetch"))
        arguments = (
            {"command": event["command"]}
            if tool == "Bash" and "command" in event
            else {"file_path": event.get("path", "")}
        )
        output = (f"Exit code {event['exit_code']}\n" if event.get("exit_code") else "") + (event.get("output") or "")
        failed = bool(event.get("exit_code")) or event.get("ok") is False
        turns.append(("assistant", [{"type": "tool_use", "id": f"t{number}", "name": tool, "input": arguments}]))
        turns.append(
            ("user", [{"type": "tool_result", "tool_use_id": f"t{number}", "content": output, "is_error": failed}])
        )
    turns.append(("assistant", [{"type": "text", "text": run["final_message"]}]))
    shared = {"sessionId": run["id"], "cwd": "/project", "timestamp": "2026-01-01T00:00:00Z"}
    lines = (
        shared | {"type": role, "uuid": f"u{number}", "message": {"role": role, "content": content}}
        for number, (role, content) in enumerate(turns)
    )
    return "".join(json.dumps(line) + "\n" for line in lines)


def measure(scratch: Path) -> Iterator[Figure]:
    records = runs()
    (scratch / "runs.jsonl").write_text("".join(json.dumps(run) + "\n" for run in records))
    (scratch / "sessions").mkdir()
    for number, run in enumerate(records):
        (scratch / f"sessions/{number}.jsonl").write_text(as_transcript(run))

    def output_of(command: str) -> str:
        # pip compiles what it installs and leaves an editable install as source, so both get a bytecode cache.
        env = os.environ | {"HOME": str(scratch), "PYTHONPYCACHEPREFIX": str(scratch), "PYTHONDONTWRITEBYTECODE": ""}
        return subprocess.run(command.split(), cwd=scratch, env=env, capture_output=True, text=True).stdout

    commands = ("delegate-verify audit runs.jsonl --json", "proof-of-done audit sessions --source claude-code")
    if output_of(commands[0]).count("\n") != len(records) or f"sessions: {len(records)}" not in output_of(commands[1]):
        raise RuntimeError("one of the two did not read every record")
    times = medians(lambda: output_of(commands[0]), lambda: output_of(commands[1]), rounds=7)
    ours, theirs = (time / len(records) * 1000 for time in times)
    detail = f"{ours:.1f} ms against {theirs:.1f} ms a run, {len(records)} runs"
    yield Figure("audit", ours / theirs, 1, "x proof-of-done", detail)
