"""Ten times the input may cost twelve times the time, and memory may not grow.

Changed files and scripts grow by less than ten times, since the text of only 200 files is read.
"""

from __future__ import annotations

import gc
import itertools
import subprocess
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import psutil

from benchmarks.common import REPORT, Figure, compare, events, make_repository
from delegate_verify import Verifier, verify
from delegate_verify.ledger.statistics import Statistics
from delegate_verify.ledger.store import Ledger

_salts = itertools.count()


def with_events(count: int) -> None:
    verify({"final_message": REPORT, "events": events(count, next(_salts))})


def with_paragraphs(count: int) -> None:
    salt = next(_salts)
    paragraph = "Step {}: I read the module, which parses prices. I changed `src/d0/f0.py`, and all tests pass.\n\n"
    verify({"final_message": "".join(paragraph.format(f"{salt}.{n}") for n in range(count)), "events": events(15)})


def with_output(lines: int) -> None:
    salt = next(_salts)
    output = "".join(f"row {salt}.{number}: an order of ${number:,}.50 from Example Ltd\n" for number in range(lines))
    calls = [
        {"kind": "command", "command": f"./orders --page {page}", "exit_code": 0, "output": output}
        for page in range(20)
    ]
    report = 'The total is $9,876,543.21. The page says: "no order is late this month".'
    verify({"goal": "Add up the orders.", "final_message": report, "events": calls})


def with_changed_files(repository: Path, count: int) -> None:
    delegation, salt = Verifier().begin("Raise every value.", cwd=repository), next(_salts)
    delegation.attach(repository)
    for number in range(count):
        call = {"kind": "write", "path": f"src/d{number // 100}/f{number % 100}.py"}
        delegation.screen(call)
        (repository / call["path"]).write_text(f"VALUE = {salt}.{number}\n")
        delegation.record(call | {"ok": True})
    delegation.finish("Every value is raised.")
    subprocess.run(["git", "checkout", "-q", "."], cwd=repository, check=True)


def with_scripts(repository: Path, count: int) -> None:
    """No call names the file that it writes, so each change is attributed by its time."""
    delegation, salt = Verifier().begin("Raise every value.", cwd=repository), next(_salts)
    delegation.attach(repository)
    for number in range(count):
        call = {"kind": "command", "command": f"python3 tools/raise_{salt}_{number}.py", "id": str(number)}
        delegation.screen(call)
        (repository / f"src/d{number // 100}/f{number % 100}.py").write_text(f"VALUE = {salt}.{number}\n")
        delegation.record(call | {"exit_code": 0, "output": "raised"})
    delegation.finish("Every value is raised.")
    subprocess.run(["git", "checkout", "-q", "."], cwd=repository, check=True)


def tenfold(name: str, work: Callable[[int], object], size: int) -> Figure:
    ratio = compare(partial(work, size * 10), partial(work, size), rounds=7).ratio
    return Figure(f"ten times the {name}", ratio, 12, "x the time", f"{size:,} to {size * 10:,}")


def measure(scratch: Path) -> Iterator[Figure]:
    yield tenfold("events", with_events, 1_000)
    yield tenfold("report's paragraphs", with_paragraphs, 200)
    yield tenfold("output", with_output, 100)
    repository = make_repository(scratch / "repository", 1_000)
    yield tenfold("changed files", partial(with_changed_files, repository), 100)
    yield tenfold("scripts that write files", partial(with_scripts, repository), 100)
    verifier, resident = Verifier(), {}
    for number in range(1, 11_001):
        delegation = verifier.begin(f"Fix ticket {number}.", parent=f"chat{number}")
        delegation.attach(None, session=f"child{number}")
        delegation.link(f"key{number}")
        for event in events(5 if number % 2 else 1, number):
            delegation.record(event)
        delegation.finish(f"{REPORT} Ticket {number}.")
        if number in (1_000, 11_000):
            gc.collect()
            resident[number] = psutil.Process().memory_info().rss / 1e6
    detail = f"{resident[1_000]:.1f} MB to {resident[11_000]:.1f} MB"
    yield Figure("memory over 10,000 delegations", resident[11_000] / resident[1_000], 1.05, "x", detail)
    ledgers = {10_000: Ledger(), 1_000: Ledger(scratch / "small")}
    for summary in itertools.islice(ledgers[10_000].summaries(), 1_100):
        if entry := ledgers[10_000].entry(summary.id):
            ledgers[1_000].save(entry)
    ratio, _, _ = compare(
        *(lambda size=size: Statistics(ledgers[size].summaries()).to_dict() for size in (10_000, 1_000)), rounds=7
    )
    yield Figure("ten times the ledger's rows, for stats", ratio, 12, "x the time", "1,100 to 11,000")
