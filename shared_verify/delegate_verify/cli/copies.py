"""Finding a subagent's saved file changes and showing their diff, for `diff`, `undo` and the HTML report."""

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

_TONE_BY_FIRST_CHARACTER = {"=": "heading", "+": "passed", "-": "failed", "@": "open"}


def find_record(name: str, store: Store) -> tuple[Entry, Record]:
    """Returns the named delegation and the record of its file changes, after deleting expired copies.

    Raises `InputError` if the name is unknown, the subagent has not finished, or no copies were saved.
    """
    Records(store).prune()
    # This comes first, since a subagent that was cut off may have no row in the ledger.
    refuse_if_unfinished(name, store)
    entry = look_up(Ledger(), name)
    return entry, record_of(entry, store)


def tone_of(line: str) -> str:
    """Returns the style key for a diff line, such as "passed" (green) for an added one, or "" for an unchanged one."""
    return _TONE_BY_FIRST_CHARACTER.get(line[:1], "")


def bounded_lines(lines: Iterable[str], most: int) -> Iterator[str]:
    """Yields the first `most` lines of a diff with long ones cut, and then a count of the lines left out."""
    rest = iter(lines)
    for line in islice(rest, most):
        yield line if len(line) <= limits.DIFF_LINE_CHARS else f"{line[: limits.DIFF_LINE_CHARS]}[…]"
    if left_out := sum(1 for _ in rest):
        yield f"[{left_out:,} more lines]"
