"""What a person is told about an undo, at the command line and in a chat alike."""

from __future__ import annotations

from collections.abc import Sequence

from delegate_verify.changes.undo.records import Left, Record, Records, Step
from delegate_verify.changes.undo.restore import Plan
from delegate_verify.changes.undo.states import MISSING
from delegate_verify.changes.undo.store import Store
from delegate_verify.errors import InputError
from delegate_verify.facts.left_behind import Effects
from delegate_verify.facts.outside import outside_calls_among
from delegate_verify.ledger.entry import Entry
from delegate_verify.support.text import counted, listed, visible


def record_of(entry: Entry, store: Store) -> Record:
    """Returns the record of a delegation's file changes, or raises `InputError` with the reason why there is none."""
    records, delegation_id = Records(store), entry.summary.id
    if record := records.load(delegation_id):
        return record
    refuse_if_unfinished(delegation_id, store)
    reason = (
        f"there are no copies for {delegation_id}. None are made for a subagent that only reads, on a remote backend, "
        "or with undo_days: 0, and they are removed after undo_days."
    )
    raise InputError(" ".join([reason, *_outside_notes(entry)]))


def refuse_if_unfinished(delegation_id: str, store: Store) -> None:
    """Raises `InputError` for a child that has copies, and no verdict with its changes."""
    records = Records(store)
    if records.has_copies(delegation_id) and records.load(delegation_id) is None:
        raise InputError(
            f"{delegation_id} is still at work, or was cut off before its changes were recorded, so they cannot be "
            f"told from anybody else's. The copies made for it are in {store.contents}, and "
            f"{records.journal(delegation_id)} says which is which."
        )


def account_of(plan: Plan, record: Record, entry: Entry, *, is_done: bool, most: int | None = None) -> list[str]:
    """Returns lines on what an undo would change, or did change if it `is_done`. `most` bounds each list."""
    title = "Changed" if is_done else "This would change"
    lines = _section(f"{title} {counted(len(plan.steps), 'path')} in {record.root}:", [*map(_line, plan.steps)], most)
    if not plan.steps:
        lines.append(f"There is nothing to change in {record.root}.")
    if plan.done_already:
        lines.append(f"Already as wanted: {counted(plan.done_already, 'path')}.")
    if any(step.by_timing for step in plan.steps):
        lines.append("By timing: no call names the path, but it changed while a script of the subagent's ran.")
    lines += _section("Left as it is:", left_lines([*plan.left, *record.left]), most)
    return lines + _section("Out of reach:", [*record.notes, *_outside_notes(entry)], most)


def left_lines(left: Sequence[Left]) -> list[str]:
    """Returns a "path: reason" line for each path that an undo leaves as it is."""
    return [f"{visible(path, keep='')}: {reason}" for path, reason in left]


def _line(step: Step) -> str:
    """Returns what an undo does to one path, such as "remove out/" or "restore a.md (by timing)"."""
    if step.before == MISSING:
        action, state = "remove", step.after
    elif step.after == MISSING:
        action, state = "bring back", step.before
    else:
        action, state = "restore", step.before
    line = f"{action} {step.path}/" if state.kind == "folder" else f"{action} {step.path}"
    return f"{line} (by timing)" if step.by_timing else line


def _section(title: str, lines: list[str], most: int | None) -> list[str]:
    """Returns a title and at most `most` list items, or nothing if there are no lines."""
    if not lines:
        return []
    shown = [f"- {visible(line, keep='')}" for line in lines[:most]]
    rest = [f"- and {len(lines) - len(shown):,} more"] if len(shown) < len(lines) else []
    return [title, *shown, *rest, ""]


def _outside_notes(entry: Entry) -> list[str]:
    """Returns notes on what the child did outside the workspace, which no undo can take back."""
    certain, possible = Effects.of(outside_calls_among(entry.events, {}))
    notes = [f"What it did outside the workspace stays done: {listed(certain)}."] if certain else []
    if possible:
        notes.append(f"Whatever these did outside the workspace stays done: {listed(possible, 5)}.")
    return notes
