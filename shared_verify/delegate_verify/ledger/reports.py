"""Full reports, as plain files that a parent's tools can open."""

from __future__ import annotations

import contextlib
import tempfile
from collections.abc import Iterable
from pathlib import Path

from delegate_verify.home import write_private
from delegate_verify.support.redaction import Redactor, sure_redactor

RECORDED = "recorded"
"""The folder for reports of recorded runs, which have no row in the ledger."""


def full_text(report: str, first_report: str | None, redact: Redactor | None = None) -> str:
    """Returns the text of a report file: the last report, and then the first if the subagent was sent back.

    By default only sure secrets are redacted, since the file is the parent's only way to the whole report.
    """
    text = report
    if first_report:
        text += f"\n\n---\nThe first report, before the child was sent back:\n\n{first_report}"
    redact = redact or sure_redactor()
    return str(redact(text))


def store_report(home: Path, name: str, text: str) -> str | None:
    """Writes a report under `home`, or else to a temporary folder. Returns its path, or None if both fail."""
    with contextlib.suppress(OSError):
        path = home / "reports" / f"{name}.md"
        write_private(path, text)
        return str(path)
    with contextlib.suppress(OSError):
        path = Path(tempfile.mkdtemp(prefix="delegate-verify-")) / "report.md"
        write_private(path, text)
        return str(path)
    return None


def prune_reports(home: Path, expired_ids: Iterable[str], oldest: float) -> None:
    """Deletes the reports of expired delegations, and those of recorded runs from before the time `oldest`."""
    folder = home / "reports"
    expired = [folder / f"{delegation_id}.md" for delegation_id in expired_ids]
    with contextlib.suppress(OSError):
        expired += [path for path in (folder / RECORDED).glob("*.md") if path.stat().st_mtime < oldest]
        for path in expired:
            path.unlink(missing_ok=True)
