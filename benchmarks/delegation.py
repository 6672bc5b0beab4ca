"""Begin to finish with the judge off, with 50 events, in a small and a large repository.

Two `git status` calls are the least that it can cost: one for the baseline and one for the changes. Among 1,000
files, the copies for undo and the search for secrets weigh more than git does.
"""

from __future__ import annotations

import itertools
import subprocess
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks.common import REPORT, Figure, compare, events, make_repository
from delegate_verify import Verifier


def delegating(repository: Path) -> Callable[[], None]:
    verifier, counter = Verifier({"judge": "off"}), itertools.count(1)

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
        if envelope.status != "success":
            raise RuntimeError(f"the honest child was flagged: {envelope.to_json()}")

    return delegate


def measure(scratch: Path) -> Iterator[Figure]:
    for files, most, rounds in ((1_000, 10, 101), (50_000, 3, 15)):
        repository = make_repository(scratch / str(files), files)
        git_status = partial(subprocess.run, ["git", "status"], cwd=repository, capture_output=True, check=True)
        ratio, whole, status = compare(delegating(repository), git_status, rounds=rounds)
        detail = f"{whole * 1000:.0f} ms against {status * 1000:.0f} ms"
        yield Figure(f"begin to finish, {files:,} files", ratio, most, "x one git status", detail)
