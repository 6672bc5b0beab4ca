"""What `diff`, `undo` and the page share."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import islice

from delegate_verify import limits
from delegate_verify.changes.undo.records import Record, Records
from delegate_verify.changes.undo.store import Store
from delegate_verify.ledger.entry import Entry
from delegate_verify.ledger.lookup import look_up
from delegate_verify.ledger.store import Ledger
from delegate_verify.lifecycle.undoing import record_of, refuse_if_unfinished

_TONES = {"=": "heading", "+": "passed", "-": "failed", "@": "open"}


def find_record(name: str, store: Store) -> tuple[Entry, Record]:
    Records(store).prune()
    # A child that was cut off may have no row in the ledger.
    refuse_if_unfinished(name, store)
    entry = look_up(Ledger(), name)
    return entry, record_of(entry, store)


def tone_of(line: str) -> str:
    return _TONES.get(line[:1], "")


def bounded_lines(lines: Iterable[str], most: int) -> Iterator[str]:
    rest = iter(lines)
    for line in islice(rest, most):
        yield line if len(line) <= limits.DIFF_LINE_CHARS else f"{line[: limits.DIFF_LINE_CHARS]}[…]"
    if left_out := sum(1 for _ in rest):
        yield f"[{left_out:,} more lines]"
