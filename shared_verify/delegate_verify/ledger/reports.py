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
    """By default it loses only sure secrets, since such a file is the parent's only way to the whole report."""
    earlier = f"\n\n---\nThe first report, before the child was sent back:\n\n{first_report}" if first_report else ""
    return str((redact or sure_redactor())(report + earlier))


def store_report(home: Path, name: str, text: str) -> str | None:
    """None if it can be stored nowhere."""
    with contextlib.suppress(OSError):
        write_private(path := home / "reports" / f"{name}.md", text)
        return str(path)
    with contextlib.suppress(OSError):
        write_private(path := Path(tempfile.mkdtemp(prefix="delegate-verify-")) / "report.md", text)
        return str(path)
    return None


def prune_reports(home: Path, expired_ids: Iterable[str], oldest: float) -> None:
    folder = home / "reports"
    with contextlib.suppress(OSError):
        stale = [path for path in (folder / RECORDED).glob("*.md") if path.stat().st_mtime < oldest]
        for path in [*(folder / f"{name}.md" for name in expired_ids), *stale]:
            path.unlink(missing_ok=True)
