"""`/verify undo ID`, which shows what would happen, and `/verify undo ID yes`, which does it."""

from __future__ import annotations

from delegate_verify.changes.undo.restore import plan, restore
from delegate_verify.changes.undo.store import Store
from delegate_verify.errors import InputError
from delegate_verify.ledger.lookup import LAST
from delegate_verify.lifecycle.chat_turn import Chat
from delegate_verify.lifecycle.undoing import account_of, record_of

_MOST_LINES = 10


def undo(chat: Chat, text: str) -> str:
    """Previews taking back a child's file changes, or does it if the text has an id and "yes". "redo" reverses it."""
    words = [word.removeprefix("--") for word in text.lower().split()]
    is_confirmed, redo = "yes" in words, "redo" in words
    names = [word for word in words if word not in ("yes", "redo")]
    if len(names) > 1:
        raise InputError("use /verify undo ID to see what would happen, and /verify undo ID yes to do it")
    entry, store = chat.entry(names[0] if names else LAST), Store()
    record = record_of(entry, store)
    # Another child may have finished since the preview, so only an id is confirmed.
    has_an_id = bool(names) and LAST not in names[0]
    if is_confirmed and has_an_id:
        chat.require_the_user()
        done = restore(record, store, redo=redo)
        back = f"To take this back: /verify undo {record.id}{'' if redo else ' redo'} yes"
        lines = account_of(done, record, entry, is_done=True, most=_MOST_LINES)
        return "\n".join([*lines, back] if done.steps else lines).strip()
    planned = plan(record, store, redo=redo)
    lines = account_of(planned, record, entry, is_done=False, most=_MOST_LINES)
    if planned.steps:
        lines.append(f"Nothing has changed yet. To go ahead: /verify undo {record.id}{' redo' if redo else ''} yes")
    return "\n".join(lines).strip()
