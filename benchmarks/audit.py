"""`audit` against proof-of-done 0.1.1, each as a whole command, on the same records in its own format.

Set RUNS to a JSON Lines file of recorded runs to use those in place of generated ones.
"""

from __future__ import annotations

import json
import os
import subprocess
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks.common import REPORT, Figure, Json, compare, events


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


def commands_for(records: list[Json], folder: Path) -> list[Callable[[], None]]:
    """Ours and theirs."""
    (folder / "sessions").mkdir(parents=True)
    (folder / "runs.jsonl").write_text("".join(json.dumps(run) + "\n" for run in records))
    for number, run in enumerate(records):
        (folder / f"sessions/{number}.jsonl").write_text(as_transcript(run))
    # pip compiles what it installs and leaves an editable install as source, so both get a bytecode cache.
    env = os.environ | {"HOME": str(folder), "PYTHONPYCACHEPREFIX": str(folder), "PYTHONDONTWRITEBYTECODE": ""}

    def audit(command: str, read_them_all: Callable[[str], bool]) -> None:
        done = subprocess.run(command.split(), cwd=folder, env=env, capture_output=True, text=True)
        if not read_them_all(done.stdout):
            raise RuntimeError(f"`{command}` did not read every record: {done.stderr}")

    count = len(records)
    return [
        partial(audit, "delegate-verify audit runs.jsonl --json", lambda out: out.count("\n") == count),
        partial(audit, "proof-of-done audit sessions --source claude-code", lambda out: f"sessions: {count}" in out),
    ]


def measure(scratch: Path) -> Iterator[Figure]:
    once = runs()
    tenfold = [run | {"id": f"{run['id']}-{copy}"} for copy in range(10) for run in once]
    for name, records, rounds in (("once", once, 25), ("tenfold", tenfold, 5)):
        ratio, *times = compare(*commands_for(records, scratch / name), rounds=rounds)
        ours, theirs = (time / len(records) * 1000 for time in times)
        detail = f"{ours:.1f} ms against {theirs:.1f} ms a run"
        yield Figure(f"audit of {len(records):,} runs", ratio, 1, "x proof-of-done", detail)
