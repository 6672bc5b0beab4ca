"""Begin to finish, with 50 events, in a small and a large repository."""

from __future__ import annotations

import itertools
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from subprocess import PIPE

import delegate_verify
from benchmarks.common import REPORT, Figure, compare, events, make_repository
from delegate_verify import Verifier

RELEASE = "22d8f66"
ROOT = Path(__file__).resolve().parent.parent
# The core loads the installed adapters, so each side needs its own.
SOURCES = ("shared_verify", "hermes_plugin", "openclaw_adapter")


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


def release(scratch: Path) -> Path:
    """Returns a folder with the released source, from this repository's history."""
    archive = subprocess.run(["git", "archive", RELEASE, *SOURCES], cwd=ROOT, capture_output=True, check=True)
    subprocess.run(["tar", "-x", "-C", scratch], input=archive.stdout, check=True)
    return scratch


@contextmanager
def in_a_process(checkout: Path, folder: Path) -> Iterator[Callable[[], None]]:
    """Gives a function that has one delegation made by that checkout's core."""
    repository = make_repository(folder / "repository", 1_000)
    sources = os.pathsep.join(str(checkout / source) for source in SOURCES)
    env = os.environ | {"PYTHONPATH": sources, "DELEGATE_VERIFY_HOME": str(folder / "home")}
    command = [sys.executable, "-m", "benchmarks.delegation", str(repository)]
    with subprocess.Popen(command, cwd=ROOT, env=env, stdin=PIPE, stdout=PIPE, text=True) as worker:

        def delegate() -> None:
            print(file=worker.stdin, flush=True)
            if not (worker.stdout and worker.stdout.readline().startswith(str(checkout))):
                raise RuntimeError(f"the core in {checkout} made no delegation")

        yield delegate


def measure(scratch: Path) -> Iterator[Figure]:
    with in_a_process(ROOT, scratch / "ours") as ours, in_a_process(release(scratch), scratch / "theirs") as theirs:
        ratio, now, then = compare(ours, theirs, rounds=101)
    detail = f"{now * 1000:.0f} ms against {then * 1000:.0f} ms"
    yield Figure("begin to finish, 1,000 files", ratio, 1.5, f"x the release {RELEASE}", detail)
    large = make_repository(scratch / "large", 50_000)

    def git_status() -> None:
        subprocess.run(["git", "status"], cwd=large, capture_output=True, check=True)

    ratio, whole, status = compare(delegating(large), git_status, rounds=15)
    detail = f"{whole * 1000:.0f} ms against {status * 1000:.0f} ms"
    yield Figure("begin to finish, 50,000 files", ratio, 3, "x one git status", detail)


if __name__ == "__main__":
    delegate_once = delegating(Path(sys.argv[1]))
    for _ in sys.stdin:
        delegate_once()
        print(delegate_verify.__file__, flush=True)
