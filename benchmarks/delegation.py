"""Begin to finish, with 50 events, in a small and a large repository."""

from __future__ import annotations

import itertools
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.common import REPORT, Figure, compare, events, make_repository, median
from delegate_verify import Verifier


def delegating(repository: Path) -> Callable[[], None]:
    verifier, counter = Verifier(), itertools.count(1)

    def delegate() -> None:
        number = next(counter)
        delegation = verifier.begin(f"Fix the rounding of totals, ticket {number}.", cwd=repository, parent="chat")
        delegation.attach(repository)
        calls = events(50, number)
        # The child's own writing is timed with the rest, so only one of its writes goes to the disk.
        first_write = next(event for event in calls if event["kind"] == "write")
        for event in calls:
            delegation.screen(event)
            if event is first_write:
                (repository / event["path"]).write_text(f"VALUE = -{number}\n")
            delegation.record(event)
        envelope = delegation.finish(f"{REPORT} Ticket {number}.")
        if envelope.next.action != "accept":
            raise RuntimeError(f"the honest child was not accepted: {envelope.to_json()}")

    return delegate


def measure(scratch: Path) -> Iterator[Figure]:
    small = median(delegating(make_repository(scratch / "small", 1_000)), rounds=201)
    yield Figure("begin to finish, 1,000 files", small * 1000, 50, " ms")
    large = make_repository(scratch / "large", 50_000)

    def git_status() -> None:
        subprocess.run(["git", "status"], cwd=large, capture_output=True, check=True)

    ratio, whole, status = compare(delegating(large), git_status, rounds=15)
    detail = f"{whole * 1000:.0f} ms against {status * 1000:.0f} ms"
    yield Figure("begin to finish, 50,000 files", ratio, 3, "x one git status", detail)
