"""The worst time and memory of `delegate-verify check` on input made to be slow."""

from __future__ import annotations

import json
import os
import subprocess
import time
from collections.abc import Callable, Iterator
from multiprocessing import get_context
from pathlib import Path

from benchmarks.common import Figure, Json
from delegate_verify import limits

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


COUNT = {"type": "count", "min": 1}
UNIQUE = COUNT | {"unique_by": "id"}
SECTIONS = {"type": "file", "sections": "Summary"}
WIDE = "😀"
"""One such character makes Python keep four bytes for each of the text's."""


def numbered(row: str, times: int) -> str:
    return "".join(row.replace("N", str(number)) for number in range(times))


# A file's name, its text and the check on it. Most are just within a limit, where the work is greatest.
FILES: dict[str, tuple[str, Callable[[], str], Json]] = {
    "3.8 MiB of headings": ("a.md", lambda: "# a\n" * 996_000, SECTIONS),
    "the most headings": ("a.md", lambda: "# a\n" * limits.HEADINGS_BLOCKS, SECTIONS),
    "nested lists": ("a.md", lambda: "- - - - - - - a\n" * (limits.HEADINGS_BLOCKS // 8), SECTIONS),
    "lazy quotes": ("a.md", lambda: "> " * 15 + "a\n" * (limits.HEADINGS_BLOCKS - 20), SECTIONS),
    "link definitions": ("a.md", lambda: "[a\n" * limits.HEADINGS_BLOCKS, SECTIONS),
    "unclosed HTML headings": ("a.html", lambda: "<h1>" * (limits.HEADINGS_CHARS // 4), SECTIONS),
    "a 60 MB table": ("a.csv", lambda: "1,2\n" * 15 * MILLION, COUNT),
    "the most rows": ("a.csv", lambda: f"id,b,c,{WIDE}\n" + numbered("N,name N,ab,cdefghij\n", 999_999), UNIQUE),
    "the most cells": ("a.csv", lambda: "ab," * limits.FILE_CELLS, {"type": "file", "format": "csv"}),
    "the most lines": ("a.txt", lambda: numbered(f"N {WIDE} and some more words\n", 999_999), UNIQUE),
    "the most JSON values": ("a.json", lambda: "[" + numbered('{"id":"N"},', 499_000) + f'"{WIDE * 3}"]', UNIQUE),
    "long JSON values": ("a.json", lambda: "[" + numbered(f'"N{WIDE}{"a" * 19}",', 999_000) + "1]", UNIQUE),
    "the most JSON lines": ("a.jsonl", lambda: numbered('{"id":N,"a":[1,2]}\n', limits.FILE_JSON_LINES), UNIQUE),
    "dense YAML": (
        "a.yaml",
        lambda: "[" + "a," * (limits.FILE_YAML_CHARS // 2 - 1),
        {"type": "file", "format": "yaml"},
    ),
    "dense TOML": ("a.toml", lambda: "a=[" + "1," * 500_000 + "]", {"type": "file", "format": "toml"}),
    "the most words": ("a.txt", lambda: "ab " * (limits.SEARCHED_CHARS // 3), {"type": "covers", "items": "a"}),
    "the largest text": ("a.txt", lambda: WIDE + "ab\r\n" * 8 * MILLION, {"type": "file", "contains": "c d"}),
}


def write_cases(scratch: Path) -> Iterator[str]:
    """Lays out each case in turn, and gives its name."""
    for name, (run, contract) in CASES.items():
        (scratch / "run.json").write_text(run)
        (scratch / "contract.yaml").write_text(contract)
        yield name
    (scratch / "run.json").write_text(says("Done."))
    for name, (file, text, check) in FILES.items():
        # In a process of its own, since a command's peak memory starts from the peak of the process that runs it.
        writer = get_context("fork").Process(target=lambda file=file, text=text: (scratch / file).write_text(text()))
        writer.start()
        writer.join()
        (scratch / "contract.yaml").write_text(json.dumps({"verify": check | {"path": file}}))
        yield name


def measure(scratch: Path) -> Iterator[Figure]:
    times, memory = {}, {}
    for name in write_cases(scratch):
        command = ["timeout", "60", "delegate-verify", "check", "run.json", "--contract", "contract.yaml", "--json"]
        command += ["--workspace", "."] if name in FILES else []
        start = time.perf_counter()
        with (scratch / "output").open("w+") as output:
            process = subprocess.Popen(command, cwd=scratch, stdout=output, stderr=output)
            usage = os.wait4(process.pid, 0)[2]
        times[name], memory[name] = time.perf_counter() - start, usage.ru_maxrss / 1000
        if "Traceback" in (scratch / "output").read_text():
            raise RuntimeError(f"{name} ended in a traceback")
    slowest, largest = (sorted(found, key=found.__getitem__, reverse=True) for found in (times, memory))
    detail = ", ".join(f"{name} {times[name]:.1f} s" for name in slowest[:6])
    yield Figure(f"the slowest of {len(times)} bad inputs", times[slowest[0]], 5, " s", detail)
    yield Figure(f"the largest of {len(times)} bad inputs", memory[largest[0]], 500, " MB", largest[0])
