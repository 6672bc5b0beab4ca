"""A report whose checks are running. The transcript has only a stub by then, so a crash would take the one copy."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from delegate_verify import Delegation
from delegate_verify.hosts.api import RECORDED, full_text, home_folder, id_for, store_report, well_formed, write_private


def _path(session: str) -> Path:
    # Among the reports with no row in the ledger, where one that is never claimed expires.
    return home_folder() / "reports" / RECORDED / f"{id_for(session)}.md"


def keep(session: str, report: str, delegation: Delegation) -> None:
    if not (session and report and delegation.enforced):
        return
    text = full_text(well_formed(report), None)
    # The budget will not outlast a crash, so it is applied now.
    if delegation.will_withhold(text) and (whole := store_report(home_folder(), delegation.id, text)):
        text = f"[This report is over its budget and was withheld. It is in {whole}]"
    with suppress(OSError):
        write_private(_path(session), text)


def find(session: str) -> str:
    with suppress(OSError):
        return _path(session).read_text("utf-8", "replace")
    return ""


def drop(session: str) -> None:
    with suppress(OSError):
        _path(session).unlink()
