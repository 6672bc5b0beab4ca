"""What the copies for undo add to a delegation, against the same one with `undo_days: 0`."""

from __future__ import annotations

import itertools
import os
import random
import shutil
import statistics
import subprocess
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.common import Figure, events, make_repository, seconds
from delegate_verify import Verifier

_salts = itertools.count(1)


def delegate(folder: Path, undo_days: int) -> None:
    """One file is changed by a write tool, and another by a script."""
    salt = next(_salts)
    delegation = Verifier({"judge": "off", "undo_days": undo_days}).begin("Raise two values.", cwd=folder)
    delegation.attach(folder)
    write = {"kind": "write", "path": f"src/d0/f{salt % 100}.py"}
    script = {"kind": "command", "command": f"python3 raise_{salt}.py"}
    for call, name in ((write, write["path"]), (script, f"src/d1/f{salt % 100}.py")):
        delegation.screen(call)
        (folder / name).write_text(f"VALUE = -{salt}\n")
        delegation.record(call | {"ok": True})
    delegation.finish("Both are raised.")


def added_ms(folder: Path, *, rounds: int, forgotten: Path | None = None) -> float:
    """Returns the median over rounds that time both. `forgotten` is removed before each."""
    differences = []
    for number in range(rounds + 1):
        if forgotten:
            shutil.rmtree(forgotten, ignore_errors=True)
        taken = {}
        for days in (7, 0) if number % 2 else (0, 7):
            taken[days] = seconds(partial(delegate, folder, days))
            put_back(folder)
        differences.append(taken[7] - taken[0])
    return statistics.median(differences[1:]) * 1000


def put_back(folder: Path) -> None:
    if (folder / ".git").exists():
        subprocess.run(["git", "checkout", "-q", "."], cwd=folder, check=True)
    time.sleep(0.03)


def make_folder(folder: Path, files: int) -> Path:
    """Small files, and one in a hundred a document of 3 MB."""
    dice = random.Random(0)
    for number in range(files):
        is_a_document = number % 100 == 99
        path = folder / f"src/d{number // 100}/f{number % 100}.{'pdf' if is_a_document else 'py'}"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(dice.randbytes(3_000_000) if is_a_document else dice.randbytes(2_000).hex().encode())
    return folder


def bytes_saved_for_a_reader(folder: Path, store: Path) -> int:
    delegation = Verifier({"judge": "off"}).begin("Find the rounding.", cwd=folder)
    delegation.attach(folder)
    for event in events(50):
        if event["kind"] == "read" or "grep" in event.get("command", ""):
            delegation.screen(event)
            delegation.record(event)
    delegation.finish("It is in `src/d0/f0.py`.")
    return sum(path.stat().st_size for path in store.rglob("*"))


def measure(scratch: Path) -> Iterator[Figure]:
    store = Path(os.environ["DELEGATE_VERIFY_HOME"], "undo")
    folder = make_folder(scratch / "folder", 2_000)
    yield Figure("saved for a child that only reads", bytes_saved_for_a_reader(folder, store), 0, " bytes")
    first = added_ms(folder, rounds=5, forgotten=store)
    yield Figure("saving in a plain folder of 2,000 files, the first time", first, 1_000, " ms")
    yield Figure("the same afterwards", added_ms(folder, rounds=11), 100, " ms")
    repository = make_repository(scratch / "repository", 50_000)
    yield Figure("saving in a clean repository of 50,000 files", added_ms(repository, rounds=11), 50, " ms")
