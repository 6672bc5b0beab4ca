"""Shows the steps of an undo record as a unified diff, within limits on size."""

from __future__ import annotations

import difflib
import io
from collections.abc import Callable, Iterator

from delegate_verify import limits
from delegate_verify.changes.undo.records import Step
from delegate_verify.changes.undo.states import MISSING, State, reason_of
from delegate_verify.changes.undo.store import Store
from delegate_verify.support.documents import decode
from delegate_verify.support.text import shared_start, visible

_CONTEXT = 3
_MOST_COMPARED_LINES = 5_000


def describe(step: Step) -> str:
    """Returns what happened to the path in a few words, such as `added`, `deleted folder` or `mode 644 to 755`."""
    before, after = step.before, step.after
    if before == MISSING:
        return "added" if after.kind == "file" else f"added {after.kind}"
    if after == MISSING:
        return "deleted" if before.kind == "file" else f"deleted {before.kind}"
    if before.kind != after.kind:
        return f"{before.kind} to {after.kind}"
    if before.content != after.content:
        return "modified"
    return f"mode {before.mode:o} to {after.mode:o}"


def diff_of(step: Step, store: Store, redact: Callable[[str], str] = str) -> Iterator[str]:
    """Yields a heading and the diff lines of one step. Each side is redacted whole, since a secret may span lines."""
    before, after, path = step.before, step.after, visible(redact(step.path), keep="")
    yield f"=== {path}: {describe(step)}" + (" (by timing)" if step.by_timing else "")
    if before.content == after.content:
        return
    if before.kind == after.kind == "file" and before.mode != after.mode:
        yield f"mode {before.mode:o} to {after.mode:o}"
    try:
        old, new = _text(before, store), _text(after, store)
    except OSError as error:
        yield f"[not shown: {reason_of(error)}]"
        return
    if old is None or new is None:
        yield f"[binary or large: {before.size:,} bytes before, {after.size:,} after]"
        return
    yield "--- /dev/null" if before == MISSING else f"--- a/{path}"
    yield "+++ /dev/null" if after == MISSING else f"+++ b/{path}"
    for line in _hunks(_lines(redact(old)), _lines(redact(new))):
        yield line.removesuffix("\n")
        if not line.endswith("\n"):
            yield "\\ No newline at end of file"


def _text(state: State, store: Store) -> str | None:
    """Returns the text to show for one side of a diff, or None for a binary or large file."""
    if state.kind == "link":
        return f"link to {state.content}\n"
    if state.kind != "file":
        return ""
    if state.size > limits.DIFF_FILE_BYTES:
        return None
    data = b"".join(store.read(state.content))
    if b"\0" in data or data.startswith(b"%PDF-"):
        return None
    return decode(data)


def _lines(text: str) -> list[str]:
    """Returns the lines with their endings. As in git, and unlike `str.splitlines`, only a line feed ends a line."""
    return io.StringIO(text, newline="\n").readlines()


def _hunks(old: list[str], new: list[str]) -> Iterator[str]:
    """Yields the hunks of a unified diff between two lists of lines.

    Comparing takes quadratic time, so the common start and end are cut off first, and a middle that is still long is
    shown as replaced.
    """
    start = max(shared_start(old, new) - _CONTEXT, 0)
    end = max(shared_start(old[start:][::-1], new[start:][::-1]) - 2 * _CONTEXT, 0)
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    if max(len(old), len(new)) > _MOST_COMPARED_LINES:
        groups = [[("replace", 0, len(old), 0, len(new))]]
    else:
        groups = [list(group) for group in difflib.SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT)]
    for group in groups:
        _, old_start, _, new_start, _ = group[0]
        _, _, old_end, _, new_end = group[-1]
        yield f"@@ -{_hunk_range(start, old_start, old_end)} +{_hunk_range(start, new_start, new_end)} @@\n"
        for action, old_from, old_to, new_from, new_to in group:
            if action == "equal":
                yield from (f" {line}" for line in old[old_from:old_to])
                continue
            yield from (f"-{line}" for line in old[old_from:old_to])
            yield from (f"+{line}" for line in new[new_from:new_to])


def _hunk_range(offset: int, first: int, end: int) -> str:
    """Returns `start,count` for a hunk's header. Lines count from 1, and an empty range names the line before it."""
    count = end - first
    start = offset + first + 1 if count else offset + first
    return f"{start},{count}"
