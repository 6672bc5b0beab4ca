"""Keeps a report on disk while its checks run. The transcript has only a stub by then, so a crash would lose it."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from delegate_verify import Delegation
from delegate_verify.hosts.api import RECORDED, full_text, home_folder, id_for, store_report, well_formed, write_private


def _path(session: str) -> Path:
    """Returns the file for a session's report. It is among the reports with no ledger row, so it expires if left."""
    return home_folder() / "reports" / RECORDED / f"{id_for(session)}.md"


def keep(session: str, report: str, delegation: Delegation) -> None:
    """Saves an enforced child's report until its verdict, in case of a crash. One over budget becomes a pointer."""
    if not session or not report:
        return
    if not delegation.enforced:
        return
    text = full_text(well_formed(report), None)  # This redacts secrets.
    # The budget will not outlast a crash, so it is applied now.
    if delegation.will_withhold(text):
        stored_at = store_report(home_folder(), delegation.id, text)
        if stored_at:
            text = f"[This report is over its budget and was withheld. It is in {stored_at}]"
    with suppress(OSError):
        write_private(_path(session), text)


def find(session: str) -> str:
    """Returns the report that is held for a session, or "" if there is none."""
    with suppress(OSError):
        return _path(session).read_text("utf-8", "replace")
    return ""


def drop(session: str) -> None:
    """Deletes the report that is held for a session, if there is one."""
    with suppress(OSError):
        _path(session).unlink()
