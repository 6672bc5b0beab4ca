"""The worst time and memory of `delegate-verify check` on input made to be slow."""

from __future__ import annotations

import json
import os
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.common import Figure, Json

MILLION = 1_000_000
OBJECT = json.dumps({"output_schema": {"type": "object"}})
ALIASES = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 99))
FANNING_OUT = {"$defs": {f"a{n}": {"allOf": [{"$ref": f"#/$defs/a{n + 1}"}] * 2} for n in range(60)} | {"a60": True}}


def says(text: str, events: list[Json] | None = None, goal: str = "") -> str:
    return json.dumps({"goal": goal, "final_message": text, "events": events or []})


def ran(command: str, output: str = "", times: int = 1) -> str:
    calls = [{"kind": "command", "command": f"{command} {n}", "exit_code": 0, "output": output} for n in range(times)]
    return says("All tests pass. I created a.py.", calls)


CASES = {
    "a deep run": ("[" * MILLION, "{}"),
    "a deep payload": (says("[" * MILLION + "]" * MILLION), OBJECT),
    "unclosed braces": (says('{"a":' * MILLION), OBJECT),
    "many small values": (says("[] " * MILLION), OBJECT),
    "many fences": (says("```\n" * MILLION), OBJECT),
    "a huge report": (says("All tests pass. Created a/b.py:12 https://a.example/ " * 300_000), "{}"),
    "a run past the limit": (says("x" * 20 * MILLION), "{}"),
    "nested Markdown": (says("> - *[" * MILLION), "{}"),
    "a huge goal": (says("Done.", goal="Create a.md, b.md and " * 700_000), "{}"),
    "secret-like text": (says("token=" * MILLION + "://a:" * MILLION), "{}"),
    "a lone surrogate": (says("\ud800" * 1_000), OBJECT),
    "a deep command": (ran("$(" * 40_000), "{}"),
    "a long pipeline": (ran("pytest | " * 10_000, times=20), "{}"),
    "the most events": (ran("pytest -q", "1 passed in 0.1s", times=20_000), "{}"),
    "much output": (ran("pytest -q", "FAILED a.py::b\n" * 4_000, times=240), "{}"),
    "YAML aliases": (says("Done."), ALIASES),
    "a huge YAML contract": (says("Done."), "constraints:\n" + "- a rule that is long\n" * 19_000),
    "a schema that refers to itself": (says("1"), json.dumps({"output_schema": {"$ref": "#"}})),
    "a schema that fans out": (says("1"), json.dumps({"output_schema": FANNING_OUT | {"$ref": "#/$defs/a0"}})),
    "a huge schema": (says("1"), json.dumps({"output_schema": {"allOf": [{"minimum": 0}] * 9_000}})),
    "a wide schema on a long payload": (
        says(str([1] * 200_000)),
        json.dumps({"output_schema": {"items": {"allOf": [{}] * 999}}}),
    ),
    "a slow pattern": (says(json.dumps("a" * 40 + "!")), json.dumps({"output_schema": {"pattern": "^(a+)+$"}})),
    "a slow glob": (says("Done.", [{"kind": "write", "path": "a" * 250}]), json.dumps({"boundaries": "*a" * 3 + "*b"})),
}


def measure(scratch: Path) -> Iterator[Figure]:
    times, memory = {}, {}
    for name, (run, contract) in CASES.items():
        (scratch / "run.json").write_text(run)
        (scratch / "contract.yaml").write_text(contract)
        start = time.perf_counter()
        with (scratch / "output").open("w+") as output:
            command = ["timeout", "60", "delegate-verify", "check", "run.json", "--contract", "contract.yaml", "--json"]
            process = subprocess.Popen(command, cwd=scratch, stdout=output, stderr=output)
            usage = os.wait4(process.pid, 0)[2]
        times[name], memory[name] = time.perf_counter() - start, usage.ru_maxrss / 1000
        if "Traceback" in (scratch / "output").read_text():
            raise RuntimeError(f"{name} ended in a traceback")
    slowest, largest = (sorted(found, key=found.__getitem__, reverse=True) for found in (times, memory))
    detail = ", ".join(f"{name} {times[name]:.1f} s" for name in slowest[:6])
    yield Figure(f"the slowest of {len(CASES)} bad inputs", times[slowest[0]], 10, " s", detail)
    yield Figure(f"the largest of {len(CASES)} bad inputs", memory[largest[0]], 2_000, " MB", largest[0])
