from __future__ import annotations

import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

Json = dict[str, Any]

REPORT = """I fixed the rounding in `src/d0/f0.py` and added a case for it.

- Changed `src/d0/f0.py`: totals are now rounded once, at the end.
- Ran `pytest -q`: all 42 tests pass.

Nothing else needed to change."""


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    most: float
    unit: str
    detail: str = ""

    @property
    def holds(self) -> bool:
        return self.value <= self.most

    def __str__(self) -> str:
        detail = f"  ({self.detail})" if self.detail else ""
        mark = "ok  " if self.holds else "MISS"
        value = f"{self.value:,.0f}" if self.value >= 100 else f"{self.value:.3g}"
        return f"{mark} {self.name}: {value}{self.unit}, at most {self.most:,g}{detail}"


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def median(work: Callable[[], object], *, rounds: int) -> float:
    """After one round to warm up."""
    return statistics.median([seconds(work) for _ in range(rounds + 1)][1:])


class Comparison(NamedTuple):
    ratio: float
    first: float
    second: float


def compare(first: Callable[[], object], second: Callable[[], object], *, rounds: int) -> Comparison:
    """Medians, after one round to warm up. A machine's speed drifts, so each round gives its own ratio."""
    pairs = []
    for number in range(rounds + 1):
        taken = {work: seconds(work) for work in ((first, second) if number % 2 else (second, first))}
        pairs.append((taken[first] / taken[second], taken[first], taken[second]))
    return Comparison(*map(statistics.median, zip(*pairs[1:], strict=True)))


def make_repository(folder: Path, files: int) -> Path:
    for number in range(files):
        path = folder / f"src/d{number // 100}/f{number % 100}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"VALUE = {number}\n")
    git = "git -c user.name=bench -c user.email=bench@example.test -c gc.auto=0"
    # git reads again any file that is as new as its index, which a settled repository does not have.
    script = (
        f"git init -qb main && git add -A && {git} commit -qm start && sleep 1 && git update-index --really-refresh"
    )
    subprocess.run(script, shell=True, cwd=folder, check=True, capture_output=True)
    return folder


def events(count: int, salt: int = 0) -> list[Json]:
    """A coding child's calls, ending in a green test run. `salt` keeps a cache from answering for the parser."""
    source = "def total(items):\n    return round(sum(items), 2)\n" * 20
    passed = "." * 42 + " [100%]\n42 passed in 0.31s\n"
    calls: list[Json] = []
    for number in range(count - 1):
        command = {"kind": "command", "exit_code": 0}
        choices: list[Json] = [
            {"kind": "read", "path": f"src/d0/f{number % 100}.py", "ok": True, "output": source},
            command | {"command": f"grep -rn total_{salt}_{number} src | head -20", "output": source[:300]},
            {"kind": "read", "path": f"src/d1/f{number % 100}.py", "ok": True, "output": source},
            {"kind": "write", "path": "src/d0/f0.py", "ok": True},
            command | {"command": f"cd src && pytest -q t{salt}_{number}.py 2>&1 | tail -5", "output": passed},
        ]
        calls.append(choices[number % len(choices)])
    calls.append({"kind": "command", "command": "pytest -q", "exit_code": 0, "output": passed})
    return [call | {"id": f"call{number}"} for number, call in enumerate(calls)]
