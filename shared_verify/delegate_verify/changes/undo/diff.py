"""A record's steps as a unified diff, within bounds."""

from __future__ import annotations

import difflib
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
    """Returns what happened to the path, in a word or two."""
    before, after = step.before, step.after
    if MISSING in (before, after):
        kind = after.kind if before == MISSING else before.kind
        return ("added" if before == MISSING else "deleted") + ("" if kind == "file" else f" {kind}")
    if before.kind != after.kind:
        return f"{before.kind} to {after.kind}"
    return "modified" if before.content != after.content else f"mode {before.mode:o} to {after.mode:o}"


def diff_of(step: Step, store: Store, redact: Callable[[str], str] = str) -> Iterator[str]:
    """Yields a heading and the changed lines. Each side is redacted whole, since a secret may span lines."""
    before, after, path = step.before, step.after, visible(redact(step.path), keep="")
    yield f"=== {path}: {describe(step)}" + (" (by timing)" if step.by_timing else "")
    if before.kind == after.kind == "file" and before.mode != after.mode and before.content != after.content:
        yield f"mode {before.mode:o} to {after.mode:o}"
    if before.content == after.content:
        return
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
    if state.kind != "file":
        return f"link to {state.content}\n" if state.kind == "link" else ""
    if state.size > limits.DIFF_FILE_BYTES:
        return None
    data = b"".join(store.read(state.content))
    return None if b"\0" in data or data.startswith(b"%PDF-") else decode(data)


def _lines(text: str) -> list[str]:
    *whole, last = text.split("\n")
    return [f"{line}\n" for line in whole] + ([last] if last else [])


def _hunks(old: list[str], new: list[str]) -> Iterator[str]:
    """Comparing takes time by the square of the lines, so a long stretch that differs is shown as replaced."""
    start = max(shared_start(old, new) - _CONTEXT, 0)
    end = max(shared_start(old[start:][::-1], new[start:][::-1]) - 2 * _CONTEXT, 0)
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    if max(len(old), len(new)) > _MOST_COMPARED_LINES:
        groups = [[("replace", 0, len(old), 0, len(new))]]
    else:
        groups = [list(group) for group in difflib.SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT)]
    for group in groups:
        yield f"@@ -{_range(start, group[0][1], group[-1][2])} +{_range(start, group[0][3], group[-1][4])} @@\n"
        for action, old_from, old_to, new_from, new_to in group:
            if action == "equal":
                yield from (f" {line}" for line in old[old_from:old_to])
                continue
            yield from (f"-{line}" for line in old[old_from:old_to])
            yield from (f"+{line}" for line in new[new_from:new_to])


def _range(offset: int, first: int, end: int) -> str:
    return f"{offset + first + (1 if end > first else 0)},{end - first}"
